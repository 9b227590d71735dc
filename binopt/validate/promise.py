"""The one checker. Every change that binopt makes takes one build to another, and is compared here first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..base.lazy import cached_property
from ..model import Column
from ..toolchain.build import PICKED_BY_COMPILED_TYPE, Binary, Build, key_on

MayRunOn = Callable[[Column, Column], bool]  # whether there is evidence for a column on the binary of another

_PLACES = {"graph": "in graph mode", "exact": "in the overflow check"}


class Broken(NamedTuple):
    line: int  # of the promise, as the manual numbers them
    what: str


def broken_promises(
    before: Build,
    after: Build,
    may_run_on: MayRunOn,
    routes: Iterable[str],
    *,
    graph: bool = True,
    inert_attributes: bool = False,
) -> list[Broken]:
    """Empty if every call on every route is as well served as before.

    With `graph`, the callers that cannot be detected count too: graph mode, and CANN's overflow check.
    `inert_attributes` is the evidence that only static shapes could take an attribute's value into the compiled code.
    """
    if after.declared != before.declared:
        return [Broken(1, "the declared columns change")]
    change = _Change(before, after, may_run_on, inert_attributes)
    compiled = set(change.old_code)
    new = (binary for binary, code in zip(after.binaries, change.new_code) if code not in compiled)
    broken = [Broken(3, f"{_spell(binary.column)} was not compiled before") for binary in new]
    if len(after.binaries) > len(before.binaries):
        broken.append(Broken(5, "there are more binaries than before"))
    undetected = ("graph", "exact") if before.op in PICKED_BY_COMPILED_TYPE else ("graph",)
    for route in dict.fromkeys((*routes, *(undetected if graph else ()))):
        broken += change.broken_on(route)
    return list(dict.fromkeys(broken))


@dataclass(frozen=True)
class _Change:
    before: Build
    after: Build
    may_run_on: MayRunOn
    inert_attributes: bool

    @cached_property
    def old_code(self) -> list[Hashable]:
        """Per binary, a value that is equal only for binaries that are compiled alike."""
        return [self._as_compiled(binary).identity for binary in self.before.binaries]

    @cached_property
    def new_code(self) -> list[Hashable]:
        return [self._as_compiled(binary).identity for binary in self.after.binaries]

    @cached_property
    def _kept(self) -> set[Hashable]:
        return set(self.new_code)

    def broken_on(self, route: str) -> Iterator[Broken]:
        for call, old, new in self._lookups(route):
            if not new:
                fault = Broken(1, "finds no binary")
            elif not self._competed_before(call, route, new):
                fault = Broken(1, "finds several binaries")
            elif not self._is_right(call, route, old, new):
                fault = Broken(2, "runs on another binary with no evidence")
            else:
                continue
            yield fault._replace(what=f"{_PLACES.get(route, f'on the {route} route')}, {_spell(call)} {fault.what}")

    def _as_compiled(self, binary: Binary) -> Binary:
        return binary.without_values() if self.inert_attributes and not binary.static else binary

    def _lookups(self, route: str) -> Iterator[tuple[Column, list[int], list[int]]]:
        """Each call that finds a binary in either build, with what it finds in both.

        A call has a column, and the attribute values and absent tensors of a binary that has the column's key.
        """
        builds = self.before, self.after
        served = (column for build in builds for binary in build.binaries for column in (binary.column, *binary.listed))
        for call in dict.fromkeys((*self.before.looked_up, *served)):
            found: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
            for side, build in enumerate(builds):
                for at in build.serving(call, route):
                    found[build.key_variant(build.binaries[at])][side].append(at)
            for sides in found.values():
                values = dict.fromkeys(b.binaries[at].attributes for b, side in zip(builds, sides) for at in side)
                for asked in values:
                    old, new = ([at for at in side if b.accepts(at, asked, route)] for b, side in zip(builds, sides))
                    yield call, old, new

    def _competed_before(self, call: Column, route: str, new: Sequence[int]) -> bool:
        """Several binaries may answer one call only if they did so, for the calls of their own columns, before."""
        codes = {self.new_code[at] for at in new}
        if len(codes) == 1:
            return True
        calls = (call, self.after.binaries[new[0]].column)
        return any(codes <= {self.old_code[at] for at in self.before.serving(each, route)} for each in calls)

    def _is_right(self, call: Column, route: str, old: Sequence[int], new: Sequence[int]) -> bool:
        if not old:
            if any(self.old_code[at] == self.new_code[new[0]] for at in self.before.serving(call, route)):
                return True  # only the attribute values are new
            keyed = self.before.serving(call, "keys") if route == "graph" else []
            if keyed and not self._shared_a_key(call, keyed[0]):  # a graph starts to use the keys that there were
                return self._is_right(call, route, keyed, new) or self._suits(call, new[0])
            return any(self._suits(call, at) for at in new)
        gone = (at for at in old if self.old_code[at] not in self._kept and call in self.before.binaries[at].served)
        if not all(any(self._replaces(call, lost, at) for at in new) for lost in gone):
            return False
        if any(self.new_code[new[0]] == self.old_code[at] for at in (old[:1] if self.before.first_wins else old)):
            return True
        own = self.before.binaries[old[0]].column
        return self._replaces(call, old[0], new[0]) or (
            self._shared_a_key(call, old[0]) and self._replaces(own, old[0], new[0])
        )

    def _replaces(self, call: Column, old: int, new: int) -> bool:
        one, other = self._as_compiled(self.before.binaries[old]), self._as_compiled(self.after.binaries[new])
        alike = (one.attributes, one.details, one.tensors) == (other.attributes, other.details, other.tensors)
        return alike and self._suits(call, new)

    def _suits(self, call: Column, at: int) -> bool:
        column, seen = self.after.binaries[at].column, self.after.seen_as(call, at)
        return seen == column or self.may_run_on(seen, column)

    def _shared_a_key(self, call: Column, at: int) -> bool:
        """A call with no entry of its own and no evidence ran on this one only by its key. It moves with the entry."""
        binary, rows = self.before.binaries[at], self.before.key_rows[at]
        by_key = call not in binary.served and key_on(call, rows, ()) == key_on(binary.column, rows, ())
        return self.before.first_wins and by_key and not self.may_run_on(self.before.seen_as(call, at), binary.column)


def _spell(column: Column) -> str:
    return "(" + ", ".join(name or "absent" for name in column.types) + ")"
