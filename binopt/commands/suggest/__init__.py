"""`suggest` for one operator: the best mapping for each SoC, by the mechanism that its build and routes honour."""

from __future__ import annotations

from dataclasses import replace

from ...base.findings import Finding
from ...read.project.builds import find_builds
from ...read.project.routes import find_routes
from ...solver.budget import Budget
from ...solver.lists import evidence_columns, mechanism_for
from ...toolchain.table import socs
from ...validate.routes import build_notes
from ..context import OperatorContext
from .common import Advice, SuggestContext
from .definition import advise_definition
from .lists import advise_list

__all__ = ["Advice", "advise"]


def advise(context: OperatorContext) -> Advice:
    advice = _advise(context)
    if not advice.rests_on_unverified_objects or context.settings.trust_objects:
        return advice
    op = context.op
    message = "the saving rests on objects whose package ships no kernel sources to hold against the tree's"
    help_line = "pass --trust-objects if the package was built from this very tree"
    if context.settings.editing:
        advice = _advise(context.without_objects())
        advice.findings.append(
            Finding("write-refused", f"{message}, so they are not used", op.span, help_line, op.name)
        )
    else:
        advice.suggestions = [replace(suggestion, edits=None) for suggestion in advice.suggestions]
        advice.findings.append(Finding("no-safe-edit", message, op.span, help_line, op.name))
    return advice


def _advise(context: OperatorContext) -> Advice:
    op = context.op
    builds = find_builds(op)
    advice = Advice(findings=[*op._remarks, *builds.failures])
    routes = find_routes(op, context.config.routes)
    situation = SuggestContext(context, builds, routes, Budget(context.settings.time_limit), advice)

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
    advice.findings = [f for f in dict.fromkeys((*advice.findings, *context.findings)) if context.settings.wants(f.soc)]
    return advice
