"""The best that each mechanism can do for a build list, on the routes that read it."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_

from ..base.bitset import bits, lowest, positions, sets_by
from ..graph import ColumnGraph
from ..model import Mechanism
from ..toolchain.build import WIDTH_CLASS, GraphFault
from ..toolchain.buildlist import BuildList
from .budget import Budget
from .cover import cover_sets

_MOST_FLAG_GROUPS = 10  # every choice among them is tried

_Class = list[int]  # an entry, and the duplicates that it stands for


@dataclass(frozen=True)
class ListPlan:
    targets: Sequence[int]  # per entry, the entry that is kept for it
    lower_bound: int
    mechanism: Mechanism = "none"
    flags: frozenset[int] = frozenset()  # the rows that get DtypeByte
    nulls: frozenset[int] = frozenset()  # the attributes whose values become null
    ideal: int = 0  # the entries that would do if any mechanism could be used
    refusal: GraphFault | None = None  # why graph mode rules out a better plan

    @property
    def binaries(self) -> int:
        return len(set(self.targets))

    def applied(self, listing: BuildList) -> BuildList:
        return listing.with_nulls(self.nulls).folded(self.targets, self.flags)


class ListSearch:
    def __init__(self, listing: BuildList, evidence: ColumnGraph, budget: Budget) -> None:
        self._listing, self._evidence, self._budget = listing, evidence, budget
        self._index = {column: at for at, column in reversed(list(enumerate(evidence.columns)))}
        self.cut_short = False
        variants = sets_by(listing.variants)
        self.hosts = [evidence.hosts(at) & variants[variant] for at, variant in enumerate(listing.variants)]
        rightly = [(column, at) for column, at in listing.key_sharers if evidence.basis(self._index[column], at)]
        for column, at in (*listing.folds, *rightly):  # what an entry serves goes with it
            self.hosts[at] &= evidence.hosts(self._index[column]) | 1 << at
        for at, entry in enumerate(listing.binaries):
            if any(column.formats != entry.column.formats for column in entry.listed):
                self.hosts[at] = 1 << at  # format queries are checked, never suggested

    @cached_property
    def _groups(self) -> list[list[_Class]]:
        exact = self._listing.exact_keys(self._listing.flags)
        return [self._thinned(group, exact) for group in positions(self._listing.contested_keys()).values()]

    def _thinned(self, group: Sequence[int], exact: Sequence[Hashable]) -> list[_Class]:
        """Entries with one lookup key, without their duplicates. The first wins the lookup, so it stays first."""
        classes: list[_Class] = []
        for entry in group:
            twins = (c for c in classes if exact[c[0]] == exact[entry] and self.hosts[entry] >> c[0] & 1)
            if twin := next(twins, None):
                twin.append(entry)
            else:
                classes.append([entry])
        return classes

    def identical(self) -> ListPlan:
        """An entry is dropped only for one that differs from it in nothing but its name."""
        entries = self._listing.binaries
        first: dict[Hashable, int] = {}
        targets = [first.setdefault(entry._replace(name=""), at) for at, entry in enumerate(entries)]
        return ListPlan(targets, len(first), "delete_duplicate")

    def across_keys(self) -> ListPlan:
        """A kept entry lists the columns that it takes over."""
        return self._cover(self.hosts, self._listing.flags, "query")

    def within_keys(self, flags: frozenset[int], mechanism: Mechanism) -> ListPlan:
        """An entry is dropped only for one that answers the same calls."""
        keys = self._listing.exact_keys(flags)
        same = sets_by(keys)
        return self._cover([hosts & same[key] for hosts, key in zip(self.hosts, keys)], flags, mechanism)

    def _cover(self, hosts: list[int], flags: frozenset[int], mechanism: Mechanism) -> ListPlan:
        """Where several entries still compete for one key they stay as they are, so that no call changes its winner."""
        targets = list(range(len(hosts)))
        for each in (each for group in self._groups for each in group):
            for entry in each:
                targets[entry] = each[0]
        movable = [group[0] for group in self._groups if len(group) == 1]
        offered = bits(each[0] for each in movable)
        cover = cover_sets([reduce(and_, (hosts[entry] for entry in each), offered) for each in movable], self._budget)
        staying = set(cover.targets)
        for each, target in zip(movable, cover.targets):
            for entry in each if each[0] not in staying else ():
                targets[entry] = target
        bound = len(set(targets)) - cover.binaries + cover.lower_bound
        return ListPlan(targets, bound, mechanism, flags - self._listing.flags)

    def by_width(self, to_beat: int, ideal: int) -> Iterator[ListPlan]:
        """The safe choices of tensors to flag, each better than the one before; fewer tensors come first."""
        groups = self._flag_groups()
        self.cut_short = len(groups) > _MOST_FLAG_GROUPS
        groups = groups[:_MOST_FLAG_GROUPS]
        choices = [c for size in range(len(groups)) for c in itertools.combinations(groups, size + 1)]
        for rows in sorted(({row for group in choice for row in group} for choice in choices), key=len):
            flags = self._listing.flags.union(rows)
            if to_beat > ideal and len(set(self._listing.exact_keys(flags))) < to_beat:
                plan = self.within_keys(flags, "dtype_byte")
                if plan.binaries < to_beat and self._is_safe(plan.targets, flags):
                    to_beat = plan.binaries
                    yield plan

    def _flag_groups(self) -> list[set[int]]:
        """The rows worth flagging. Rows with equal types throughout are of use only together.

        A graph gives the tensor lists of one side one match mode, so those go together too.
        """
        listing = self._listing
        keyed = {row for rows in listing.key_rows for row in rows} - listing.flags
        by_types: dict[Hashable, set[int]] = {}
        for row in sorted(keyed):
            types = tuple(entry.column.types[row] for entry in listing.binaries)
            used = set(types) - {None}
            rows = next((side for side in listing.tensor_lists if row in side), [row])
            if all(map(self._has_widths, rows)) and len({WIDTH_CLASS[name] for name in used}) < len(used):
                by_types.setdefault(types, set()).update(rows)
        return list(by_types.values())

    def _has_widths(self, row: int) -> bool:
        columns = (*self._listing.table.columns, *(entry.column for entry in self._listing.binaries))
        return {column.types[row] for column in columns} - {None} <= WIDTH_CLASS.keys()

    def _is_safe(self, targets: Sequence[int], flags: Collection[int]) -> bool:
        """No call may reach a binary that is wrong for it: not an old call, and not a declared one that is new."""
        listing = self._listing
        for keys in (listing.exact_keys, listing.loose_keys):
            before = keys(listing.flags)
            for merged in positions(keys(flags)).values():
                groups = [[merged[at] for at in group] for group in positions(before[e] for e in merged).values()]
                kept = bits(targets[entry] for entry in merged)
                if any(
                    bits(targets[e] for e in group) != kept or targets[group[0]] != lowest(kept) for group in groups
                ):
                    return False
        carried = {(column, targets[entry]) for column, entry in listing.folds}
        return all(
            (column, entry) in carried or self._evidence.basis(self._index[column], entry)
            for column, entry in listing.matched_by_width(flags, sorted(set(targets)))
        )
