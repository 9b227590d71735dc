"""The calls that a change takes a binary from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..model import Column
from ..toolchain.build import Build


class LostCall(NamedTuple):
    route: str  # "generated", "launcher" or "graph"
    column: Column  # None for a tensor that the call leaves out


def lost_calls(before: Build, after: Build, routes: Iterable[str]) -> list[LostCall]:
    """The calls that found a binary and no longer do, unless their column left the definition too.

    The calls are the declared columns and those of the binaries, with their optional tensors and without. Only a
    launcher can make one that is not declared. Graph mode always counts.
    """
    if len({len(column.types) for column in (*before.declared, *after.declared)}) > 1:
        return []  # with another number of tensors, every column has left
    optional = frozenset[int]().union(*(binary.optional for binary in before.binaries))
    served = (column for binary in before.binaries for column in (binary.column, *binary.listed))
    calls = {call: dict.fromkeys((call, _without(call, optional))) for call in (*before.declared, *served)}
    lost = []
    for route in dict.fromkeys((*routes, "graph")):
        for call, forms in calls.items():
            lost_forms = [form for form in forms if _is_lost(before, after, form, route)]
            if not lost_forms:
                continue
            if _is_declared(call, after) or (route == "launcher" and not _is_declared(call, before)):
                lost.append(LostCall(route, lost_forms[0]))
    return list(dict.fromkeys(lost))


def _is_lost(before: Build, after: Build, call: Column, route: str) -> bool:
    """For any of the attribute values that the old binaries were compiled with."""
    old = before.found_by(call, route)
    new = after.found_by(call, route) if old else []
    if not new:
        return bool(old)
    for values in {before.binaries[at].attributes for at in old}:
        comparable = [each.name for each in values] == [each.name for each in after.binaries[new[0]].attributes]
        if comparable and not any(after.accepts(at, values, route) for at in new):
            return True
    return False


def _is_declared(call: Column, build: Build) -> bool:
    rows = [row for row, name in enumerate(call.types) if name]
    return any(_cells(call, rows) == _cells(column, rows) for column in build.declared)


def _cells(column: Column, rows: Sequence[int]) -> list[tuple[str | None, str | None]]:
    return [(column.types[row], column.formats[row]) for row in rows]


def _without(call: Column, rows: frozenset[int]) -> Column:
    types, formats = (tuple(None if row in rows else name for row, name in enumerate(side)) for side in call)
    return Column(types, formats)
