"""What a table's binaries cost in kernel instances, and how many of those an edit or `binopt wrap` saves."""

from __future__ import annotations

import os
from collections.abc import Collection, Hashable
from dataclasses import replace
from functools import partial

from ...base.bitset import bits, positions
from ...base.findings import BinoptError, Finding
from ...toolchain.project import SocBuild
from ..check.instances import repeats, uncounted
from ..context import OperatorContext
from ..propose import Case
from ..results import Suggestion
from .remedies import Remedies


def with_costs(
    context: OperatorContext, case: Case, best: Suggestion, now: Collection[int], kept: Collection[int]
) -> tuple[Suggestion, list[Finding]]:
    """`now` and `kept` are the columns that are compiled before and after the edit."""
    settings, table = context.settings, case.build.table
    wants_all = settings.verbose or settings.explaining or settings.counting or settings.timings
    if not (wants_all or best.saved or best.blocked) or not settings.wants(table.soc):
        return best, []
    copied, kernel = _copied_by_wrap(case, kept), case.evidence.kernel
    wrappable = min(best.blocked, len(copied))
    best = replace(best, wrappable=wrappable, repeats=repeats(context, table, None), _counting=True)
    if not kernel.path or not now:
        return best, []
    try:
        cost = context.count(table.soc, table.params, best.columns, kernel.entries)
    except BinoptError as failure:
        notes = [uncounted(failure, table.op.name, table.soc)] if wants_all and not best.unknown else []
        return best, notes
    instances = cost.instances

    def instances_of(columns: Collection[int], number: int | None = None) -> int:
        """With a number, of that many of the cheapest."""
        return sum(sorted(instances[column] for column in columns)[:number])

    total, after = instances_of(now), instances_of(kept)
    wrapped = instances_of(_copied_by_wrap(case, now))
    advice = Remedies(best, cost, now, total, total - after, wrapped, partial(_breaks_a_fold, context))
    best = replace(
        best,
        instances_now=total,
        instances_after=after,
        instances_blocked=instances_of(_spare(case, kept), best.blocked) if best.blocked else 0,
        instances_wrappable=instances_of(copied, wrappable),
        repeats=repeats(context, table, cost),
        remedies=advice.ranked(),
        reasons=(*best.reasons[:1], *advice.proofs, *best.reasons[1:]),
        proofs=(*best.proofs, *advice.proofs),
        side_effects=(*best.side_effects, *advice.side_effects),
    )
    return best, advice.notes


def _breaks_a_fold(context: OperatorContext, tensor: str, file: str) -> bool:
    """Whether a guard on the tensor's type in this file takes a key from a fold that exists, on any SoC."""
    for build in context.builds.tables:
        if tensor in _folded_tensors(build):
            sources, _ = context.kernel_sources(build.table.soc)
            if not sources or os.path.abspath(file) in map(os.path.abspath, sources):
                return True
    return False


def _folded_tensors(build: SocBuild) -> set[str]:
    """Those of which one type runs on the binary of another."""
    table, outcome, listing = build
    if listing:
        pairs = [(guest, listing.binaries[at].column) for guest, at in (*listing.folds, *listing.key_sharers)]
    else:
        pairs = [(guest, table.columns[at]) for guest, hosts in zip(table.columns, outcome.claims) for at in hosts]
    return {
        param.name
        for row, param in enumerate(table.params)
        if any(guest.types[row] != host.types[row] for guest, host in pairs)
    }


def _copied_by_wrap(case: Case, compiled: Collection[int]) -> list[int]:
    """Of these binaries, those whose job equals an earlier one by the rules of `binopt wrap`."""
    classes, listing = case.evidence.kernel.classes, case.build.listing
    if classes is None:
        return []
    columns = sorted(compiled)
    jobs: list[Hashable] = [classes[column] for column in columns]
    if listing:
        columns = [at for at in columns if listing.key_mode == "0" or listing.binaries[at].own_key]
        jobs = [(classes[at], listing.binaries[at].tensors, listing.binaries[at].by_width) for at in columns]
    return [columns[at] for group in positions(jobs).values() for at in group[1:]]


def _spare(case: Case, kept: Collection[int]) -> list[int]:
    """The binaries that another one could stand in for."""
    staying, spare = bits(kept), []
    for column in sorted(kept, reverse=True):
        if case.evidence.hosts(column) & staying & ~(1 << column):
            staying &= ~(1 << column)
            spare.append(column)
    return spare
