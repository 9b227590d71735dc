"""Variables, each with every value that it may have, and the joining of the ways that a script may take."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ...base.findings import Span, error
from . import limits
from .values import MARK, causes, is_setting, unknown

Values = tuple[Any, ...]  # strings, or in `functions` their definitions; None: unset
Table = dict[str, Values]
Changes = dict[tuple[int, str], tuple[Table, Values | None]]

UNTOUCHED = "\2"  # among a variable's values: on some way, the project has not set it
TOO_MANY = "a variable may have too many values"
_TOO_MANY_CODE = TOO_MANY.encode().hex()


class Snapshot(NamedTuple):
    variables: Table
    shared: Table  # CACHE{name}, ENV{name} and GLOBAL{property}
    functions: Table


class State:
    """Every write is logged, so that a branch can be undone and then joined with the others."""

    def __init__(self, start: Snapshot, span: Span) -> None:
        self.variables, self.shared, self.functions = map(dict, start)
        self.parents: list[Table] = []
        self.span = span  # of the command that is running
        self.steps = 0
        self._log: list[tuple[Table, str, Values | None]] = []

    def snapshot(self) -> Snapshot:
        return Snapshot(dict(self.variables), dict(self.shared), dict(self.functions))

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > limits.STEPS:
            raise error("limit-exceeded", f"the CMake code takes more than {limits.STEPS:,} steps", self.span)

    def write(self, table: Table, name: str, values: Values | None) -> None:
        self._log.append((table, name, table.get(name)))
        if values is None:
            table.pop(name, None)
        else:
            table[name] = values

    def push(self) -> int:
        """Open the scope of a function or a directory."""
        self.spend(len(self.variables) >> 8)
        self.parents.append(self.variables)
        self.variables = dict(self.variables)
        return self.mark()

    def pop(self, mark: int) -> None:
        self._log[mark:] = [entry for entry in self._log[mark:] if entry[0] is not self.variables]
        self.variables = self.parents.pop()

    def mark(self) -> int:
        return len(self._log)

    def changes(self, mark: int) -> Changes:
        self.spend((len(self._log) - mark) >> 3)
        return {(id(table), name): (table, table.get(name)) for table, name, _ in self._log[mark:]}

    def undo(self, mark: int) -> None:
        while len(self._log) > mark:
            table, name, values = self._log.pop()
            if values is None:
                table.pop(name, None)
            else:
                table[name] = values

    def join(self, ways: Sequence[Changes]) -> list[tuple[Table, str]]:
        """Apply the changes of ways that all began at the present state. Returns the variables that differ now."""
        changed = []
        touched = {key: table for way in ways for key, (table, _) in way.items()}
        self.spend(len(touched) * len(ways) >> 3)
        for key, table in touched.items():
            old = table.get(key[1])
            each = [way[key][1] if key in way else old for way in ways]
            new = self.union([value for values in each for value in values or (UNTOUCHED,)]) if any(each) else None
            if new != old and set(new or ()) != set(old or ()):
                self.write(table, key[1], new)
                changed.append((table, key[1]))
        return changed

    def union(self, values: Iterable[Any]) -> Values:
        """One value that rests on a setting stands for all such. After too many values, a variable stays unknown."""
        found = tuple(dict.fromkeys(values))
        return found if len(found) < 2 else _thinned(found) or (unknown(self.span, TOO_MANY),)


@lru_cache(maxsize=256)
def _thinned(found: Values) -> Values | None:
    """None if there are too many."""
    texts = [value for value in found if isinstance(value, str)]
    marked = [text for text in texts if MARK in text]
    for text in marked:
        if _TOO_MANY_CODE in text:
            return (unknown(*next(cause for cause in causes(text) if cause.reason == TOO_MANY)),)
    if len(settings := list(filter(is_setting, marked))) > 1:
        found = tuple(value for value in found if value not in settings[1:])
    crowded = len(found) > 4 and sum(text.count(";") + 8 * text.count(MARK) for text in texts) > limits.ITEMS
    return None if crowded or len(found) > limits.VALUES else found
