"""The one checker. Every change that binopt makes takes one build to another, and is compared here first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..model import Column
from ..toolchain.build import Binary, Build, key_on

MayRunOn = Callable[[Column, Column], bool]  # whether there is evidence for a column on the binary of another


class Broken(NamedTuple):
    line: int  # of the promise, as the manual numbers them
    what: str


def broken_promises(before: Build, after: Build, may_run_on: MayRunOn, routes: Iterable[str]) -> list[Broken]:
    """Empty if every call on every route is as well served as before. Graph mode cannot be ruled out, so it counts."""
    if after.declared != before.declared:
        return [Broken(1, "the declared columns change")]
    compiled = {binary.identity for binary in before.binaries}
    new = (binary for binary in after.binaries if binary.identity not in compiled)
    broken = [Broken(3, f"{_spell(binary.column)} was not compiled before") for binary in new]
    if len(after.binaries) > len(before.binaries):
        broken.append(Broken(5, "there are more binaries than before"))
    for route in dict.fromkeys((*routes, "graph")):
        broken += _Route(before, after, may_run_on, route).broken()
    return broken


class _Route:
    def __init__(self, before: Build, after: Build, may_run_on: MayRunOn, route: str) -> None:
        self._before, self._after, self._may_run_on, self._route = before, after, may_run_on, route
        self._kept = {binary.identity for binary in after.binaries}

    def broken(self) -> Iterator[Broken]:
        lookups = list(self._lookups())
        rivals: dict[Hashable, set[Hashable]] = defaultdict(set)  # the binaries that competed for a call already
        for group in {tuple(old) for _, old, _ in lookups if len(old) > 1}:
            for at in group:
                rivals[self._before.binaries[at].identity].update(self._before.binaries[i].identity for i in group)
        for call, old, new in lookups:
            found = [self._after.binaries[at].identity for at in new]
            if not new:
                fault = Broken(1, "finds no binary")
            elif len(set(found)) > 1 and not rivals[found[0]].issuperset(found):
                fault = Broken(1, "finds several binaries")
            elif not self._is_right(call, old, new):
                fault = Broken(2, "runs on another binary with no evidence")
            else:
                continue
            yield fault._replace(what=f"on the {self._route} route, {_spell(call)} {fault.what}")

    def _lookups(self) -> Iterator[tuple[Column, list[int], list[int]]]:
        """Each call that finds a binary in either build, with what it finds in both."""
        builds = self._before, self._after
        variants = [[build.key_variant(binary) for binary in build.binaries] for build in builds]
        served = (column for build in builds for binary in build.binaries for column in binary.served)
        for call in dict.fromkeys((*self._before.looked_up, *served)):
            found: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
            for side, build in enumerate(builds):
                for at in build.serving(call, self._route):
                    found[variants[side][at]][side].append(at)
            yield from ((call, old, new) for old, new in found.values())

    def _is_right(self, call: Column, old: Sequence[int], new: Sequence[int]) -> bool:
        had = [self._before.binaries[at] for at in old]
        gone = (binary for binary in had if binary.identity not in self._kept and call in binary.served)
        if not all(any(self._replaces(call, binary, at) for at in new) for binary in gone):
            return False
        winner = self._after.binaries[new[0]]
        if not had:
            return any(self._may_run_on(self._after.seen_as(call, at), self._after.binaries[at].column) for at in new)
        if any(winner.identity == binary.identity for binary in (had[:1] if self._before.first_wins else had)):
            return True
        return self._replaces(call, had[0], new[0]) or (
            self._shared_a_key(call, old[0]) and self._replaces(had[0].column, had[0], new[0])
        )

    def _replaces(self, call: Column, old: Binary, at: int) -> bool:
        new, seen = self._after.binaries[at], self._after.seen_as(call, at)
        alike = (old.attributes, old.details) == (new.attributes, new.details)
        return alike and (seen == new.column or self._may_run_on(seen, new.column))

    def _shared_a_key(self, call: Column, at: int) -> bool:
        """A call with no entry of its own and no evidence ran on this one only by its key. It moves with the entry."""
        binary, rows = self._before.binaries[at], self._before.key_rows[at]
        by_key = call not in binary.served and key_on(call, rows, ()) == key_on(binary.column, rows, ())
        return (
            self._before.first_wins and by_key and not self._may_run_on(self._before.seen_as(call, at), binary.column)
        )


def _spell(column: Column) -> str:
    return "(" + ", ".join(name or "absent" for name in column.types) + ")"
