"""Suggestions where a `*_binary.json` decides what is built."""

from __future__ import annotations

from dataclasses import replace

from ...base.findings import Finding
from ..check.judge import judge, shared_key_notes
from ..gate.refusal import Refusal
from ..propose import ListProposal
from ..results import RunResult
from .costs import with_costs
from .list_reasons import ListReasons
from .mapping import Mapping, describe_mapping, refusal_findings


def describe_list(proposal: ListProposal, refusal: Refusal | None) -> RunResult:
    proposal = proposal.withdrawn() if refusal else proposal
    context, (build, evidence), listing, plan = proposal.context, proposal.case, proposal.listing, proposal.plan
    table, entries = build.table, range(len(listing.binaries))
    reasons = ListReasons(listing, plan, context.routes, proposal.usable, proposal.restricted, proposal.attribute_doubt)
    existing = judge(build, evidence)
    folds = [(guest, host) for _, guest, host in proposal.moves() if not reasons.is_variant(guest, host)]
    others = list(existing.bases.values())
    if reasons.removed_variants:  # that needs no evidence on types, but needs the kernel
        others.append("source")
    now, after = Mapping(entries, entries), Mapping(plan.targets, proposal.kept)
    best, findings = describe_mapping(context, proposal.case, now, after, folds, reasons.held, others)
    number = 0 if proposal.restricted and not refusal else plan.binaries - plan.ideal
    best = replace(
        best,
        lower_bound=plan.lower_bound,
        status="optimal" if plan.lower_bound == plan.binaries and not proposal.ran_out else "feasible",
        mechanism=plan.mechanism,
        blocked=number if refusal is None or refusal.blocks else 0,
        attribute_variants_removed=reasons.removed_variants,
        reasons=(*best.reasons, *reasons.edit(), *reasons.proofs()),
        proofs=(*best.proofs, *reasons.proofs()),
        side_effects=tuple(reasons.side_effects()),
    )
    best, costs = with_costs(context, proposal.case, best, now.compiled, after.compiled)
    if number or refusal:
        findings += refusal_findings(proposal.case, best, number, refusal or reasons.obstacle(), listing.start)
    findings += costs
    if not refusal and (stay := reasons.remaining_variants()):
        findings.append(Finding("attribute-variants", stay.cause, stay.span, stay.help, table.op.name, table.soc))
    findings += (finding for finding in existing.findings if finding.severity != "note")
    if not listing.custom_key and not listing.mismatch:
        notes = shared_key_notes(table, evidence, listing.exact_keys(listing.flags), "entries")
        findings += (replace(note, span=listing.span(note.columns[0])) for note in notes)
    return RunResult(suggestions=[best], findings=findings)
