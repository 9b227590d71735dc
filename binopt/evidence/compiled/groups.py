"""Which columns are worth compiling."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache

from ...base.bitset import positions
from ...base.dtypes import DTYPES
from ...model import Column, Operator, Param
from ..source.view import outside_the_source
from ..views import KernelView


def candidates(op: Operator, params: Sequence[Param], columns: Sequence[Column], seen: KernelView) -> list[list[int]]:
    """Groups of columns that only the kernel's use of a type keeps apart, and whose types have equal widths."""
    # If no two columns are equal, the source may have been read only in part, and more tensors may be seen.
    all_apart = len(set(seen.classes or ())) == len(set(columns))
    rows = range(len(params)) if all_apart else sorted({use.row for use in seen.type_uses})
    return grouped(op, params, columns, seen, lambda at: tuple([_width(columns[at].types[row]) for row in rows]))


def grouped(
    op: Operator, params: Sequence[Param], columns: Sequence[Column], seen: KernelView, key: Callable[[int], Hashable]
) -> list[list[int]]:
    """One column from each class of the source, grouped by `key`, by formats, and by all that the driver sees."""
    if seen.classes is None or seen.path is None or len(set(seen.classes)) < 2:
        return []
    outside = [use.classes or range(len(columns)) for use in outside_the_source(op, params, columns, seen.path)]
    firsts = [members[0] for members in positions(seen.classes).values()]
    alike = positions((key(at), columns[at].formats, *(each[at] for each in outside)) for at in firsts)
    return [[firsts[at] for at in group] for group in alike.values() if len(group) > 1]


def joined(seen: KernelView, groups: Iterable[Sequence[int]]) -> tuple[int, ...]:
    """The classes of the source, with those of each group of columns made one."""
    classes = seen.classes or ()
    merged = {classes[column]: classes[group[0]] for group in groups for column in group}
    return tuple(merged.get(number, number) for number in classes)


@cache
def _width(name: str | None) -> int | str | None:
    """A type that a kernel cannot name stands alone."""
    dtype = DTYPES.get(name or "")
    return dtype.bits if dtype and dtype.kernel_type else name
