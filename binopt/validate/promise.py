"""The one checker. Every change that binopt makes takes one build to another, and is compared here first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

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
        place = _PLACES.get(route, f"on the {route} route")
        for call, old, new in self._lookups(route):
            if not new:
                yield Broken(1, f"{place}, {_spell(call)} finds no binary")
            elif len({self.new_code[at] for at in new}) > 1 and not self._competed_before(call, route, new):
                yield Broken(1, f"{place}, {_spell(call)} finds several binaries")
            elif not (self._may_move(call, old, new) if old else self._may_gain(call, route, new)):
                yield Broken(2, f"{place}, {_spell(call)} runs on another binary with no evidence")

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

    def _may_move(self, call: Column, old: Sequence[int], new: Sequence[int]) -> bool:
        """For a call that finds a binary in both builds."""
        for at in old:
            own_binary_is_gone = call in self.before.binaries[at].served and self.old_code[at] not in self._kept
            if own_binary_is_gone and not any(self._replaces(call, at, each) for each in new):
                return False
        return (
            self._runs_the_same_code(old, new[0])
            or self._replaces(call, old[0], new[0])
            or self._moves_with_its_key(call, old[0], new[0])
        )

    def _may_gain(self, call: Column, route: str, new: Sequence[int]) -> bool:
        """For a call that found no binary before."""
        if self._only_its_values_are_new(call, route, new[0]):
            return True
        if keyed := self._found_by_unused_keys(call, route):
            return self._may_move(call, keyed, new) or self._suits(call, new[0])
        return self._suits_one_that_it_finds(call, new)

    def _replaces(self, call: Column, old: int, new: int) -> bool:
        one, other = self._as_compiled(self.before.binaries[old]), self._as_compiled(self.after.binaries[new])
        alike = (one.attributes, one.details, one.tensors) == (other.attributes, other.details, other.tensors)
        return alike and self._suits(call, new)

    def _suits(self, call: Column, at: int) -> bool:
        column, seen = self.after.binaries[at].column, self.after.seen_as(call, at)
        return seen == column or self.may_run_on(seen, column)

    # The exceptions. Each lets a change through with no evidence on the call's types. In the examples, an entry is
    # (x, bias), and bias is optional, so in key mode 0 it is no part of a lookup key.

    def _as_compiled(self, binary: Binary) -> Binary:
        """The entries (int8, axis=0) and (int8, axis=1) have open shapes, and the second is deleted.

        A call with axis=1 finds the first. With inert attributes, that is the code that it ran before.
        """
        return binary.without_values() if self.inert_attributes and not binary.static else binary

    def _competed_before(self, call: Column, route: str, new: Sequence[int]) -> bool:
        """The entries (int8, float32) and (int8, float16) share a key, and both stay.

        A call with int8 finds both, as it did before. So does a call with uint8, once it is folded onto them.
        """
        codes = {self.new_code[at] for at in new}
        calls = (call, self.after.binaries[new[0]].column)
        return any(codes <= {self.old_code[at] for at in self.before.serving(each, route)} for each in calls)

    def _runs_the_same_code(self, old: Sequence[int], new: int) -> bool:
        """The entries (int8, float32) and (int8, float16) share a key, and keep their order.

        The call (int8, float16) finds the first, right or wrong, as it did before.
        """
        winners = old[:1] if self.before.first_wins else old
        return any(self.new_code[new] == self.old_code[at] for at in winners)

    def _moves_with_its_key(self, call: Column, old: int, new: int) -> bool:
        """The entry (uint8, float32) is folded onto (int8, float32), with evidence.

        The call (uint8, float16) has no entry, and ran on the first with no evidence. It now finds the second, which is
        the same code.
        """
        return self._shared_a_key(call, old) and self._replaces(self.before.binaries[old].column, old, new)

    def _only_its_values_are_new(self, call: Column, route: str, new: int) -> bool:
        """The entries (int8, axis=0) and (int8, axis=1) both serve uint8 too, and become one with a null axis.

        The call (uint8, axis=2) found nothing. It now finds the code that uint8 ran on for the other values.
        """
        return any(self.old_code[at] == self.new_code[new] for at in self.before.serving(call, route))

    def _found_by_unused_keys(self, call: Column, route: str) -> list[int]:
        """Two equal entries for int8 serve uint8 too. Their keys repeat, so a graph uses none, until one is deleted.

        In a graph, a call with uint8 found nothing. It is judged as if it had found what those keys led to.
        """
        keyed = self.before.serving(call, "keys") if route == "graph" else []
        return [] if keyed and self._shared_a_key(call, keyed[0]) else keyed

    def _suits_one_that_it_finds(self, call: Column, new: Sequence[int]) -> bool:
        """The entries (int8, float32) and (int8, float16) share a key, and get DtypeByte.

        The call (uint8, float16) found nothing. It has evidence for the second, and now finds both, as that one's does.
        """
        return any(self._suits(call, at) for at in new)

    def _shared_a_key(self, call: Column, at: int) -> bool:
        """Whether the call ran on an entry that does not name it, with no evidence, only since their keys are equal."""
        binary, rows = self.before.binaries[at], self.before.key_rows[at]
        by_key = call not in binary.served and key_on(call, rows, ()) == key_on(binary.column, rows, ())
        return self.before.first_wins and by_key and not self.may_run_on(self.before.seen_as(call, at), binary.column)


def _spell(column: Column) -> str:
    return "(" + ", ".join(name or "absent" for name in column.types) + ")"
