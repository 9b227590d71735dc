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
from operator import add, and_, or_
from typing import TYPE_CHECKING, NamedTuple

from ..base.bitset import bits, lowest, members, positions
from ..graph import independent_parts
from .budget import Budget

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Labels = Sequence[Hashable]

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
    cover, distances = Cover([0] * len(guests)), _Distances(labels)
    for part in _parts([guest.hosts for guest in guests]):
        _Part({index: guests[index] for index in part}, distances, budget, cover).solve()
    return cover


def greedy_cover(sets: Sequence[int]) -> int:
    """Binaries that meet every set of hosts, each chosen for meeting the most that are left."""
    meets = _overlaps(sets)
    chosen, left = 0, (1 << len(sets)) - 1
    while left:
        best = max(meets, key=lambda host: ((meets[host] & left).bit_count(), -host))
        chosen, left = chosen | 1 << best, left & ~meets[best]
    return chosen


def _overlaps(sets: Sequence[int]) -> dict[int, int]:
    """Per binary, the sets that it is in."""
    meets: dict[int, int] = {}
    for index, hosts in enumerate(sets):
        for host in members(hosts):
            meets[host] = meets.get(host, 0) | 1 << index
    return meets


def _parts(sets: Sequence[int]) -> list[list[int]]:
    """The guests whose hosts overlap, directly or through others."""
    groups = positions(sets)
    if _disjoint(list(groups)):
        return list(groups.values())
    parts = independent_parts((0, lowest(hosts), hosts) for hosts in groups)
    part_of = {host: number for number, part in enumerate(parts) for _, host in part}
    return list(positions(part_of[lowest(hosts)] for hosts in sets).values())


def _disjoint(sets: Sequence[int]) -> bool:
    return sum(hosts.bit_count() for hosts in sets) == reduce(or_, sets, 0).bit_count()


def _minimal(sets: Sequence[int]) -> list[int]:
    """The sets that contain no other: binaries that meet these meet all."""
    kept: list[int] = []
    by_lowest: dict[int, list[int]] = {}
    starts = 0
    for hosts in sorted(dict.fromkeys(sets), key=int.bit_count):
        inside = (other for start in members(hosts & starts) for other in by_lowest[start])
        if not any(other & hosts == other for other in inside):
            kept.append(hosts)
            by_lowest.setdefault(lowest(hosts), []).append(hosts)
            starts |= hosts & -hosts
    return kept


class _Distances:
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
        offered = self._matrix[hosts]
        changes = [(offered != [self._codes.get(label, -1) for label in ask]).sum(axis=1) for ask in guest.asks]
        return [int(number) for number in reduce(add, changes)]


class _Part:
    def __init__(self, guests: dict[int, CoverColumn], distances: _Distances, budget: Budget, cover: Cover) -> None:
        self._guests, self._distances, self._budget, self._cover = guests, distances, budget, cover

    def solve(self) -> None:
        sets = [guest.hosts for guest in self._guests.values()]
        if reduce(and_, sets):
            self._send_together(list(self._guests))
            self._cover.lower_bound += 1
            return
        needs = _minimal(sets)
        useful = reduce(or_, needs)  # a binary outside every minimal set is spare in any answer
        self._guests = {index: guest._replace(hosts=guest.hosts & useful) for index, guest in self._guests.items()}
        if useful.bit_count() == len(needs) and _disjoint(needs):
            self._send_to_nearest(useful)
            self._cover.lower_bound += len(needs)
        else:
            self._search(needs, useful)

    def _send_together(self, indexes: list[int]) -> None:
        """To the one binary that takes the fewest edits."""
        common = reduce(and_, (self._guests[index].hosts for index in indexes))
        asked = Counter(pair for index in indexes for ask in self._guests[index].asks for pair in enumerate(ask))
        labels = self._distances.labels
        best = max(members(common), key=lambda host: (sum(asked[pair] for pair in enumerate(labels[host])), -host))
        for index in indexes:
            self._cover.targets[index] = best

    def _send_to_nearest(self, built: int) -> None:
        for index, guest in self._guests.items():
            hosts = members(guest.hosts & built)
            edits = self._distances.edits(guest, hosts) if len(hosts) > 1 else [0]
            self._cover.targets[index] = hosts[edits.index(min(edits))]

    def _search(self, needs: list[int], useful: int) -> None:
        from . import cpsat

        exact = sum(guest.hosts.bit_count() for guest in self._guests.values()) <= _MOST_EDGES
        candidates = members(useful) if exact else _one_of_each_kind(needs)
        model = cpsat.Model()
        built = {host: model.new_bool_var("") for host in candidates}
        offered = bits(candidates)
        for hosts in needs:
            model.add_bool_or([built[host] for host in members(hosts & offered)])
        edits = None
        if exact:
            steps, weights = [], []
            for guest in self._guests.values():
                # A guest pays each step up to the next distance until a binary at that distance is built.
                hosts_of = members(guest.hosts)
                rings = sorted(positions(self._distances.edits(guest, hosts_of)).items())
                passed: list[cpsat.Var] = []
                for (distance, ring), (further, _) in pairwise(rings):
                    steps.append(model.new_bool_var(""))
                    weights.append(further - distance)
                    model.add_bool_or([steps[-1], *(~step for step in passed), *(built[hosts_of[at]] for at in ring)])
                    passed = steps[-1:]
            edits = cpsat.total(steps, weights)
        order = list(built.values())
        search = cpsat.minimise(model, cpsat.total(order), edits, order, self._budget)

        answers = [] if search.chosen is None else [bits(h for h in built if built[h].index in search.chosen)]
        if not search.proven:
            answers.append(greedy_cover([hosts & offered for hosts in needs]))
        self._send_to_nearest(min(answers, key=int.bit_count))
        self._cover.lower_bound += max(search.bound, _packing(needs))
        if not search.settled:
            self._cover.fewest_edits = False
            indexes = list(self._guests)
            for group in positions(self._cover.targets[index] for index in indexes).values():
                self._send_together([indexes[at] for at in group])


def _one_of_each_kind(needs: Sequence[int]) -> list[int]:
    """The first of each class of binaries that meet exactly the same sets."""
    meets = _overlaps(needs)
    return sorted({meets[host]: host for host in sorted(meets, reverse=True)}.values())


def _packing(needs: Sequence[int]) -> int:
    """A lower bound: sets with no host in common need a binary each."""
    taken = number = 0
    for hosts in needs:
        if not hosts & taken:
            taken, number = taken | hosts, number + 1
    return number
