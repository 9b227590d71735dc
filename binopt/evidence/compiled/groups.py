"""Which columns are worth compiling."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from itertools import combinations, islice
from typing import NamedTuple

from ...base.bitset import positions
from ...base.dtypes import DTYPES
from ...model import Column
from ..views import KernelView, TypeUse

_MOST_PAIRS = 1000  # of one group, whose obstacles are named


class Groups(NamedTuple):
    alike: list[list[int]]  # only uses in the kernel's code keep the columns of each apart
    held: dict[tuple[int, int], TypeUse]  # columns that would be in one group, but for a use outside the code


def candidates(columns: Sequence[Column], seen: KernelView) -> Groups:
    """Groups of columns whose types have equal widths."""
    # If no two columns are equal, the source may have been read only in part, and more tensors may be seen.
    all_apart = len(set(seen.classes or ())) == len(set(columns))
    rows = range(len(columns[0].types)) if all_apart and columns else sorted({use.row for use in seen.type_uses})
    return grouped(columns, seen, lambda at: tuple([_width(columns[at].types[row]) for row in rows]))


def grouped(columns: Sequence[Column], seen: KernelView, key: Callable[[int], Hashable]) -> Groups:
    """One column from each class of the source, grouped by `key`, by formats, and by all that lies outside the code."""
    outside = [(use, _told_apart(use, columns)) for use in seen.type_uses if use.kind != "code"]
    firsts = [members[0] for members in positions(seen.classes or ()).values()]
    found = Groups([], {})
    for group in _split(firsts, lambda at: (key(at), columns[at].formats)):
        found.alike.extend(_split(group, lambda at: tuple(marks[at] for _, marks in outside)))
        for one, other in islice(combinations(group, 2), _MOST_PAIRS if outside else 0):
            if use := next((use for use, marks in outside if marks[one] != marks[other]), None):
                found.held[one, other] = use
    return found


def _split(columns: Sequence[int], key: Callable[[int], Hashable]) -> list[list[int]]:
    """The parts with two or more columns."""
    return [[columns[at] for at in part] for part in positions(map(key, columns)).values() if len(part) > 1]


def _told_apart(use: TypeUse, columns: Sequence[Column]) -> Sequence[Hashable]:
    return use.classes or [column.types[use.row] for column in columns]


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
