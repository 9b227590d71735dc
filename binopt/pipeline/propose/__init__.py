"""`suggest` for one operator: the best mapping for each SoC, by the mechanism that its build and routes honour."""

from __future__ import annotations

from ...base.stages import Staged
from ...solver.budget import Budget
from ...solver.lists import evidence_columns, mechanism_for
from ...toolchain.table import socs
from ...validate.routes import build_notes
from ..context import OperatorContext
from .common import Advice, Change, SuggestContext
from .lists import advise_list
from .queries import advise_definition

__all__ = ["Advice", "Change", "advise"]


def advise(context: OperatorContext) -> Staged[Advice]:
    op, routes = context.op, context.routes
    yield
    builds = context.builds
    yield
    advice = Advice(findings=[*op.remarks, *builds.failures])
    situation = SuggestContext(context, Budget(context.settings.time_limit), advice)

    # A build list is for one SoC. A query is for all that share it, so those are solved whatever --soc says.
    wanted = [
        build
        for build in builds.tables
        if not builds.generator.ignores_queries or context.settings.wants(build.table.soc)
    ]
    found = []
    for table, _, listing in wanted:
        by_width = listing is not None and mechanism_for(listing, routes.names) == "dtype_byte"
        columns = evidence_columns(listing, by_width) if listing else table.columns
        found.append(context.evidence(table.soc, table.params, columns))
    cases = list(zip(wanted, context.or_assumed(found)))
    costs = context.costs()  # in this stage, while the kernel is still in the cache
    yield
    for build, evidence in cases:
        advice.findings += build_notes(builds, build)
        if build.listing:
            advise_list(situation, build, build.listing, evidence)
    if plain := [(build, evidence) for build, evidence in cases if not build.listing]:
        advise_definition(situation, plain)

    order = socs(op)
    advice.suggestions = sorted(
        (s for s in advice.suggestions if context.settings.wants(s.soc)), key=lambda s: order.index(s.soc)
    )
    advice.findings = [
        f for f in dict.fromkeys((*advice.findings, *context.findings, *costs)) if context.settings.wants(f.soc)
    ]
    return advice
