"""`check` for one operator: what is built, and all that is wrong with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...base.dtypes import DTYPES
from ...base.findings import Finding
from ...base.wording import count, series
from ...graph import ColumnGraph, weakest
from ...model import Basis, label
from ...read.project.experimental import is_experimental
from ...read.project.list_files import list_file_findings
from ...solver.budget import Budget
from ...toolchain import queries as toolchain
from ...toolchain.project import Builds, SocBuild
from ...toolchain.table import Table
from ...validate.mapping import mapping_findings, query_span, table_notes
from ...validate.routes import build_notes, listing_faults, lost_in_graphs, lost_on_route
from ..context import OperatorContext
from ..results import Calls, CheckedTable, CheckResult, ListedBuild
from .instances import with_instances
from .judge import Verdict, judge, named
from .kernel import kernel_findings
from .socs import soc_findings

_MOST_ENTRIES_NAMED = 3


def check_operator(context: OperatorContext) -> CheckResult:
    op = context.op
    builds = context.builds
    unread = list_file_findings(context.tree, op, builds, lambda: context.routes)
    around = (*unread, *soc_findings(context), *kernel_findings(context))
    findings = [f for f in (*op.remarks, *builds.failures, *around) if context.settings.wants(f.soc)]
    tables = []
    for build in builds.tables:
        if context.settings.wants(build.table.soc):
            tables.append(with_instances(context, build, _check_table(context, builds, build, findings)))
    findings += (table._uncounted for table in tables if table._uncounted)
    if any(table.basis for table in tables) and not builds.generator.ignores_queries and not builds.failures:
        findings += _possible_savings(context)
    if context.settings.strict:
        findings = [replace(each, raised=True) if each.code == "fold-unproven" else each for each in findings]
    return CheckResult(tuple(tables), tuple(dict.fromkeys((*findings, *context.findings, *context.costs()))))


def _check_table(context: OperatorContext, builds: Builds, build: SocBuild, findings: list[Finding]) -> CheckedTable:
    table, outcome, listing = build
    honoured = not builds.generator.ignores_queries
    mapping = mapping_findings(table, outcome) if honoured else []
    findings += (*table.findings, *mapping, *table_notes(table), *build_notes(builds, build))
    own = listed = Verdict({}, [], set())
    in_effect: dict[str, Basis] = {}
    if toolchain.folds(table, outcome) or outcome.undeclared or not outcome.sound:
        evidence = context.evidence(table.soc, table.params, table.columns)
        own = judge(SocBuild(table, outcome), evidence)
        if not builds.generator.ignores_queries:
            in_effect |= named(own, evidence)
            findings += lost_in_graphs(build, has_kernel=evidence.kernel.path is not None)
            if own.unsafe_folds or outcome.undeclared or not outcome.sound:
                findings += _blame(context, build, evidence, own)
    if listing and (folds := listing.folds):
        columns = [entry.column for entry in listing.binaries] + list(dict.fromkeys(column for column, _ in folds))
        evidence = context.evidence(table.soc, table.params, columns)
        listed = judge(build, evidence)
        in_effect |= named(listed, evidence)
        findings += lost_in_graphs(build)
    findings += (*listed.findings, *listing_faults(build, lambda: context.routes))
    findings += own.findings if honoured else ()
    if (own.bases and honoured) or (listing and (listing.flags or listed.bases)):
        findings += lost_on_route(build, context.routes)

    ordinary = outcome.binaries if honoured else outcome.binaries_before
    return CheckedTable(
        path=table.op.span and table.op.span.path,
        op=table.op.name,
        soc=table.soc,
        params=table.params,
        columns=table.columns,
        served_by=outcome.served_by,
        evidence=tuple(weakest(own.bases.get((c, b)) for b in claims) for c, claims in enumerate(outcome.claims)),
        basis=weakest((*own.bases.values(), *listed.bases.values())),
        binaries_before=outcome.binaries_before,
        binaries=outcome.binaries,
        compiled=outcome.compiled,
        built=len(listing.binaries) if listing else ordinary,
        build_list=ListedBuild(listing.path, len(listing.binaries)) if listing else None,
        experimental=is_experimental(context.tree, table.op),
        _calls=_calls(context, build) if context.settings.since else None,
        _folds=in_effect,
    )


def _calls(context: OperatorContext, build: SocBuild) -> Calls:
    built = build.listing.without_file() if build.listing else build.built(context.builds.generator.ignores_queries)
    return Calls(built, context.routes.names)


def _blame(context: OperatorContext, build: SocBuild, evidence: ColumnGraph, verdict: Verdict) -> list[Finding]:
    from ...base.bitset import bits, sets_by
    from ...solver.blame import blame

    table, outcome, _ = build
    keys = toolchain.lookup_keys(table)
    same_key = sets_by(keys)
    allowed = [
        evidence.hosts(c) | same_key[keys[c]] | bits(b for b in claims if (c, b) not in verdict.unsafe_folds)
        for c, claims in enumerate(outcome.claims)
    ]
    found = blame(table, outcome, allowed, Budget(context.settings.time_limit))
    if found is None or len({at for _, at in (*found.conflict, *found.set_back)}) == 1:
        return []  # the finding on that one column says it all

    def name(entries: Sequence[tuple[int, int]], joint: str, mended: bool) -> str:
        slots = [(row, at, slot) for row, at in entries if (slot := table.slots[row])]
        return series(
            (
                f"entry {at + 1} of {label(table.params, row)} {joint} "
                f"ge::{DTYPES[(slot.types if mended else slot.query)[at]].enum}"
                for row, at, slot in slots
            ),
            most=12,
        )

    together = "is" if len(found.conflict) == 1 else "are together"
    message = f"{name(found.conflict, 'asking for', False)} {together} enough to break the mapping"
    advice = f"the smallest repair sets {name(found.set_back, 'back to', True)}"
    if len(found.set_back) > _MOST_ENTRIES_NAMED:
        advice = (
            f"the smallest repair sets {count(len(found.set_back), 'entry')} back: {_repaired(table, found.set_back)}"
        )
    row = found.conflict[0][0]
    span, tensor = query_span(table, [row]), table.params[row].name
    return [Finding("entries-to-blame", message, span, advice, table.op.name, table.soc, tensor)]


def _repaired(table: Table, set_back: Sequence[tuple[int, int]]) -> str:
    """The queries with these entries at their own types again, to be pasted."""
    calls, entries = [], set(set_back)
    for row, slot in enumerate(table.slots):
        if slot and any(row == each for each, _ in entries):
            types = tuple((slot.types if (row, at) in entries else slot.query)[at] for at in range(len(slot.types)))
            listed = ", ".join(f"ge::{DTYPES[name].enum}" for name in types)
            call = "no query" if types == slot.types else f".DataTypeForBinQuery({{{listed}}})"
            calls.append(f"on {label(table.params, row)}, {call}")
    return "; ".join(calls)


def _possible_savings(context: OperatorContext) -> list[Finding]:
    """What `suggest` would write for a mapping that folds already."""
    from ..suggest import suggest_operators

    if not all(outcome.sound for _, outcome, _ in context.builds.tables):
        return []
    tables = {table.soc: table for table, _, _ in context.builds.tables}
    notes = []
    for best in suggest_operators([context], context.source()).suggestions:
        if best.saved:
            message = f"{count(best.binaries_after, 'binary')} would do, {best.saved} fewer than this mapping builds"
            advice = "`binopt suggest` gives the mapping"
            notes.append(Finding("saving-possible", message, query_span(tables[best.soc]), advice, best.op, best.soc))
    return notes
