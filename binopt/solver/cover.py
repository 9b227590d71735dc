"""The plain case, where each column can be sent anywhere on its own: a minimum dominating set.

Most real problems fall into parts that one binary serves whole. Those are answered in closed form; the rest go to
CP-SAT as a set cover.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from operator import add, and_, ne, or_
from typing import TYPE_CHECKING, NamedTuple

from ..base.bitset import bits, lowest, members, positions
from .budget import Budget
from .sets import disjoint, greedy_cover, minimal, one_of_each_kind, packing, parts

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from . import cpsat

Labels = Sequence[Hashable]

_FEW_PAIRS = 64  # up to here, plain Python is quicker than numpy
_MOST_EDGES = 30_000  # above this, the count is still proven, but the edits are only made few rather than fewest


class CoverColumn(NamedTuple):
    """Columns that must go to one binary together."""

    hosts: int  # the set of the binaries that may serve them; not empty
    asks: Sequence[Labels] = ()  # what each of them asks for now; one edit per label that has to change


@dataclass
class Cover:
    targets: list[int]  # per guest
    lower_bound: int = 0
    fewest_edits: bool = True

    @property
    def binaries(self) -> int:
        return len(set(self.targets))


def cover_sets(sets: Sequence[int], budget: Budget) -> Cover:
    """The fewest binaries, and then the earliest, where edits play no part."""
    return solve_cover([CoverColumn(hosts) for hosts in sets], [()] * max(sets, default=0).bit_length(), budget)


def solve_cover(guests: Sequence[CoverColumn], labels: Sequence[Labels], budget: Budget) -> Cover:
    """The fewest binaries, then the fewest edits, then the earliest binaries. `labels` are those of the binaries."""
    cover, distances = Cover([0] * len(guests)), Distances(labels)
    for part in parts([guest.hosts for guest in guests]):
        _Part({index: guests[index] for index in part}, distances, budget, cover).solve()
    return cover


class Distances:
    """How many edits it takes to send a guest to a binary."""

    def __init__(self, labels: Sequence[Labels]) -> None:
        self.labels = labels
        self._codes: dict[Hashable, int] = {}

    @cached_property
    def _matrix(self) -> NDArray[np.int32]:
        import numpy as np

        coded = [[self._codes.setdefault(label, len(self._codes)) for label in row] for row in self.labels]
        return np.array(coded, dtype=np.int32)

    def edits(self, guest: CoverColumn, hosts: list[int]) -> list[int]:
        if not guest.asks:
            return [0] * len(hosts)
        if len(hosts) * len(guest.asks) <= _FEW_PAIRS:
            return [sum(sum(map(ne, ask, self.labels[host])) for ask in guest.asks) for host in hosts]
        offered = self._matrix[hosts]
        changes = [(offered != [self._codes.get(label, -1) for label in ask]).sum(axis=1) for ask in guest.asks]
        return [int(number) for number in reduce(add, changes)]


class _Part:
    def __init__(self, guests: dict[int, CoverColumn], distances: Distances, budget: Budget, cover: Cover) -> None:
        self._guests, self._distances, self._budget, self._cover = guests, distances, budget, cover

    def solve(self) -> None:
        sets = [guest.hosts for guest in self._guests.values()]
        if reduce(and_, sets):
            self._send_together(list(self._guests))
            self._cover.lower_bound += 1
            return
        needs = minimal(sets, self._budget)
        useful = reduce(or_, needs)  # a binary outside every minimal set is spare in any answer
        self._guests = {index: guest._replace(hosts=guest.hosts & useful) for index, guest in self._guests.items()}
        if useful.bit_count() == len(needs) and disjoint(needs):
            self._send_to_nearest(useful)
            self._cover.lower_bound += len(needs)
        else:
            self._search(needs, useful)

    def _send_together(self, indexes: list[int]) -> None:
        """To the one binary that takes the fewest edits."""
        common = reduce(and_, (self._guests[index].hosts for index in indexes))
        best = lowest(common)
        if common.bit_count() > 1 and (asks := [ask for index in indexes for ask in self._guests[index].asks]):
            asked, labels = Counter(pair for ask in asks for pair in enumerate(ask)), self._distances.labels
            best = max(members(common), key=lambda host: sum(map(asked.__getitem__, enumerate(labels[host]))))
        for index in indexes:
            self._cover.targets[index] = best

    def _send_to_nearest(self, built: int) -> None:
        for index, guest in self._guests.items():
            hosts = members(guest.hosts & built)
            edits = self._distances.edits(guest, hosts) if len(hosts) > 1 else [0]
            self._cover.targets[index] = hosts[edits.index(min(edits))]

    def _search(self, needs: list[int], useful: int) -> None:
        exact = sum(guest.hosts.bit_count() for guest in self._guests.values()) <= _MOST_EDGES
        built, bound, settled = self._minimise(needs, useful, exact)
        self._send_to_nearest(built)
        self._cover.lower_bound += max(bound, packing(needs))
        if not settled:
            self._cover.fewest_edits = False
            indexes = list(self._guests)
            for group in positions(self._cover.targets[index] for index in indexes).values():
                self._send_together([indexes[at] for at in group])

    def _minimise(self, needs: list[int], useful: int, exact: bool) -> tuple[int, int, bool]:
        """The binaries to build, a lower bound on their number, and whether they take the fewest edits."""
        greedy = greedy_cover(needs)  # first, so that there is an answer when time runs out
        from . import cpsat

        if self._budget.is_spent():
            return greedy, 0, False
        candidates = members(useful) if exact else one_of_each_kind(needs)
        model = cpsat.Model()
        built = {host: model.new_bool_var("") for host in candidates}
        offered = bits(candidates)
        for hosts in needs:
            if self._budget.is_spent():
                return greedy, 0, False
            model.add_bool_or([built[host] for host in members(hosts & offered)])
        order = list(built.values())
        edits = self._edits(model, built) if exact else None
        search = cpsat.minimise(model, cpsat.total(order), edits, order, self._budget)
        found = [] if search.chosen is None else [bits(h for h in built if built[h].index in search.chosen)]
        return min((*found, greedy), key=int.bit_count), search.bound, search.settled

    def _edits(self, model: cpsat.Model, built: dict[int, cpsat.Var]) -> cpsat.Expression:
        """A guest pays each step up to the next distance until a binary at that distance is built."""
        from . import cpsat

        steps, weights = [], []
        for guest in self._guests.values():
            hosts = members(guest.hosts)
            rings = sorted(positions(self._distances.edits(guest, hosts)).items())
            passed: list[cpsat.Var] = []
            for (distance, ring), (further, _) in pairwise(rings):
                steps.append(model.new_bool_var(""))
                weights.append(further - distance)
                model.add_bool_or([steps[-1], *(~step for step in passed), *(built[hosts[at]] for at in ring)])
                passed = steps[-1:]
        return cpsat.total(steps, weights)
