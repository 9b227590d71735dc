"""The fewest entries of a build list, by a mechanism that works on every route of the operator."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..base.bitset import positions
from ..graph import ColumnGraph
from ..model import Column, Mechanism
from ..toolchain.build import PICKED_BY_COMPILED_TYPE, GraphFault
from ..toolchain.buildlist import BuildList
from ..toolchain.entries import NULL
from ..validate.promise import broken_promises
from .budget import Budget
from .cover import cover_sets
from .list_search import ListPlan, ListSearch

_UNLIKE_IN_GRAPHS = GraphFault(
    "in graph mode a call would lose its binary, or get another one with no evidence",
    "give each declared column an entry with all of its tensors",
    0,
)


def evidence_columns(listing: BuildList, by_width: bool) -> list[Column]:
    """The entries, in order, and then the other columns that they serve or could come to serve."""
    entries = [entry.column for entry in listing.binaries]
    others = [column for column, _ in (*listing.folds, *listing.key_sharers)] + (
        listing.reachable_by_width() if by_width else []
    )
    known = set(entries)
    return entries + [column for column in dict.fromkeys(others) if column not in known]


def mechanism_for(listing: BuildList, routes: Sequence[str]) -> Mechanism:
    """The strongest mechanism that every route reads, and that does not undo what the file already uses."""
    if listing.custom_key or listing.mismatch or listing.overlaps or listing.op in PICKED_BY_COMPILED_TYPE:
        return "none"
    if "launcher" not in routes and not listing.flags:
        return "query"
    partly_flagged = any(
        e.column.types[row] and row not in e.by_width for e in listing.binaries for row in listing.flags
    )
    if partly_flagged:
        return "none"
    if "generated" not in routes and not any(entry.listed for entry in listing.binaries):
        return "dtype_byte"
    return "delete_duplicate"


def varying_attributes(listing: BuildList) -> frozenset[int]:
    """The attributes whose values are not the same in all entries."""
    values = zip(*(entry.attributes for entry in listing.binaries))
    return frozenset(place for place, column in enumerate(values) if len({each.value for each in column}) > 1)


def needless_values(listing: BuildList) -> frozenset[int]:
    """The attributes whose values no lookup needs.

    In key mode 0 those are all. Where the mode is inferred, null for all of them may make it 0. Otherwise only numbers
    may be null, and not beside a tensor list, since the inferred mode also decides how that is passed. Null must not
    give two entries one key, unless they become equal.
    """
    places = varying_attributes(listing)
    if not places or any(entry.static for entry in listing.binaries):
        return frozenset()
    if listing.ignores_attributes:
        return places
    values = list(zip(*(entry.attributes for entry in listing.binaries)))
    given = frozenset(at for at, column in enumerate(values) if any(each.value != NULL for each in column))
    if not listing.with_nulls(given).ignores_attributes:
        given = frozenset(at for at in given if all(each.is_number for each in values[at]))
    nulled = listing.with_nulls(given)
    rivals = positions(nulled.contested_keys()).values()
    apart = all(len({nulled.binaries[at].identity for at in group}) == 1 for group in rivals)
    return given if apart and not listing.tensor_lists else frozenset()


def best_entries(
    listing: BuildList,
    evidence: ColumnGraph,
    mechanisms: Collection[Mechanism],
    budget: Budget,
    inert_attributes: bool = False,
) -> ListPlan:
    """`evidence` is on `evidence_columns`. With `inert_attributes`, their values do not reach the compiled code."""
    number = len(listing.binaries)
    if listing.mismatch:
        return ListPlan(range(number), number, ideal=number)
    plan = _best_plan(listing, frozenset(), evidence, mechanisms, budget)
    if inert_attributes and "delete_duplicate" in mechanisms and (places := needless_values(listing)):
        relaxed = _best_plan(listing, places, evidence, mechanisms, budget)
        if relaxed.binaries < plan.binaries:
            return relaxed
        return replace(plan, refusal=plan.refusal or relaxed.refusal)
    return plan


def _best_plan(
    listing: BuildList,
    needless: frozenset[int],
    evidence: ColumnGraph,
    mechanisms: Collection[Mechanism],
    budget: Budget,
) -> ListPlan:
    """The best plan that graph mode allows, if the values of the attributes in `needless` do not count."""
    number = len(listing.binaries)
    unchanged = ListPlan(range(number), number, ideal=number)
    search = ListSearch(listing.with_nulls(needless), evidence, budget)
    if all(hosts == 1 << entry for entry, hosts in enumerate(search.hosts)):
        return unchanged
    ideal = cover_sets(search.hosts, budget).binaries
    duplicates = search.within_keys(listing.flags, "delete_duplicate")
    options = [duplicates, search.identical()] if "delete_duplicate" in mechanisms else []
    if "query" in mechanisms and (listed := search.across_keys()).binaries < duplicates.binaries:
        options.append(listed)
    if "dtype_byte" in mechanisms:
        options += search.by_width(duplicates.binaries, ideal)
    nulls = frozenset() if listing.ignores_attributes else needless
    ranked = sorted([unchanged, *(replace(option, nulls=nulls) for option in options)], key=lambda plan: plan.binaries)
    refusals: list[GraphFault] = []
    while ranked[0] is not unchanged and (fault := _lost_in_graphs(listing, ranked[0], evidence, bool(needless))):
        refusals.append(fault)
        del ranked[0]
    best = ranked[0]
    bound = min(best.binaries, ideal if search.cut_short else min(option.lower_bound for option in ranked))
    return replace(best, ideal=min(ideal, best.binaries), lower_bound=bound, refusal=next(iter(refusals), None))


def _lost_in_graphs(listing: BuildList, plan: ListPlan, evidence: ColumnGraph, inert: bool) -> GraphFault | None:
    """A graph that finds every entry by its key does as the other routes do. Otherwise the checker has to tell."""
    after = plan.applied(listing)
    if all(len(b.graph_keyed) == len(b.binaries) and b.graph_flags == b.flags for b in (listing, after)):
        return None
    if not broken_promises(listing, after, evidence.may_run_on, (), inert_attributes=inert):
        return None
    if (fault := after.graph_fault) is None:
        return _UNLIKE_IN_GRAPHS
    cause = f"a graph would match exactly, and lose what is folded: {fault.cause}"
    return fault._replace(cause=cause, at=sorted(set(plan.targets))[fault.at])
