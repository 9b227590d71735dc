"""`suggest` for the operators of one file: propose, ask the gate, and say what it decided."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..base.findings import BinoptError
from ..read.files.text import STANDARD_INPUT, Text
from ..toolchain.table import socs
from ..validate.routes import build_notes
from .context import OperatorContext
from .describe.lists import describe_list
from .describe.queries import describe_queries
from .describe.reasons import PROTOTYPE_ONLY
from .gate import Decision, decide
from .propose import ListProposal, Proposal, propose
from .results import RunResult


def suggest_operators(contexts: Sequence[OperatorContext], source: Text | None) -> RunResult:
    result = RunResult()
    proposed: dict[OperatorContext, list[Proposal]] = {}
    for context in contexts:
        try:
            proposed[context] = propose(context)
        except BinoptError as failure:
            result.findings.append(replace(failure.finding, op=context.op.name))
    decision = decide([each for proposals in proposed.values() for each in proposals], source)
    result.edits += decision.edits
    for context, proposals in proposed.items():
        result.add(_describe(context, proposals, decision))
    return result


def _describe(context: OperatorContext, proposals: Sequence[Proposal], decision: Decision) -> RunResult:
    op, builds, settings = context.op, context.builds, context.settings
    result = RunResult(findings=[*op.remarks, *builds.failures])
    result.findings += (note for build in builds.tables for note in build_notes(builds, build))
    for proposal in proposals:
        refusal, is_accepted = decision.refusals.get(proposal), proposal in decision.accepted
        if isinstance(proposal, ListProposal):
            own = describe_list(proposal, refusal)
        else:
            own = describe_queries(proposal, refusal)
        remarks = (PROTOTYPE_ONLY,) if op.language == "json" and settings.editing else ()
        for at, best in enumerate(own.suggestions):
            if best.saved and is_accepted and proposal.path != STANDARD_INPUT:
                own.suggestions[at] = replace(best, edits=proposal.path, reasons=(*best.reasons, *remarks))
        result.add(own)
    result.findings += (*context.findings, *context.costs())
    result.findings = [finding for finding in dict.fromkeys(result.findings) if settings.wants(finding.soc)]
    order = socs(op)
    result.suggestions = sorted(
        (s for s in result.suggestions if settings.wants(s.soc)), key=lambda s: order.index(s.soc)
    )
    if sum(best.saved for best in result.suggestions) < settings.min_saving:
        return RunResult(findings=[finding for finding in result.findings if finding.severity != "note"])
    if any("compiled" in (best.basis, *best.evidence) for best in result.suggestions):
        result.proofs += context.proofs()
    return result
