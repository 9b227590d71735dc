"""The one decision on writing. Every edit, count and piece of advice comes from `decide`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...base.findings import BinoptError
from ...read.files.text import STANDARD_INPUT, Text
from ...rewrite.buildlist import edit_build_list
from ...rewrite.definition import edit_definition
from ...rewrite.edits import Edit
from ..propose import ListProposal, Proposal, QueryProposal
from . import rules, scripts
from .refusal import Refusal

# Why no query can work for the operator. These also explain a saving that the solver did not find.
_FOR_QUERIES = (
    rules.picked_by_compiled_type,
    rules.build_ignores_queries,
    rules.launched_by_hand,
    rules.rejected_on_a_soc,
)
_FOR_EVERY_CHANGE = (
    rules.breaks_the_promise,
    rules.proof_cannot_be_kept,
    rules.is_a_scaffold,
    rules.has_a_typing_mistake,
    rules.is_read_in_part,
    rules.a_config_restates_a_tensor,
    rules.restriction_for_an_unknown_operator,
    rules.veto_that_is_not_in_force,
    rules.share_for_several_operators,
    rules.file_has_other_readers,
    scripts.a_script_uses_the_list,
    rules.definition_is_shared,
    scripts.a_script_rewrites_sources,
    scripts.a_script_reads_the_types,
)


class Decision(NamedTuple):
    refusals: dict[Proposal, Refusal]
    accepted: list[Proposal]  # each saves something, on a SoC that was asked for
    edits: list[Edit]  # only if the settings need them


def decide(proposals: Sequence[Proposal], source: Text | None) -> Decision:
    """For the proposals of the operators in one file, `source`. An operator with no file has only its code to show."""
    decision = Decision({}, [], [])
    for proposal in proposals:
        if refusal := _first_refusal(proposal):
            decision.refusals[proposal] = refusal
    passed = [each for each in proposals if each.saved and each not in decision.refusals]
    passed = [each for each in passed if _saves_enough(each, passed)]
    for proposal in passed:
        if isinstance(proposal, ListProposal):
            _edit_list(proposal, decision)
    if queries := [each for each in passed if isinstance(each, QueryProposal)]:
        _edit_definitions(queries, source, decision)
    return decision


def _first_refusal(proposal: Proposal) -> Refusal | None:
    if isinstance(proposal, QueryProposal):
        for context in (*proposal.context.definitions, proposal.context):
            for check in _FOR_QUERIES:
                if refusal := check(context):
                    return refusal
        if proposal.solution.queries and not proposal.saved:  # they save on a SoC that was not asked for
            return rules.breaks_the_promise(proposal)
    if not proposal.saved:
        return None
    return next(filter(None, (rule(proposal) for rule in _FOR_EVERY_CHANGE)), None)


def _saves_enough(proposal: Proposal, passed: Sequence[Proposal]) -> bool:
    context = proposal.context
    return sum(each.saved for each in passed if each.context is context) >= context.settings.min_saving


def _edit_list(proposal: ListProposal, decision: Decision) -> None:
    try:
        if proposal.context.settings.needs_edits:
            decision.edits.append(edit_build_list(proposal.listing, proposal.kept, proposal.after))
        decision.accepted.append(proposal)
    except BinoptError as failure:
        decision.refusals[proposal] = _by_hand(failure)


def _edit_definitions(proposals: Sequence[QueryProposal], source: Text | None, decision: Decision) -> None:
    """Operators may share a chain, so all are tried together. One that fails does not keep the others from it."""
    context = proposals[0].context
    if source is None or (source.path == STANDARD_INPUT and not context.settings.editing):
        decision.accepted.extend(proposals)
        return
    if source.path.lower().endswith(".json") and not context.settings.needs_edits:  # unlike C++, it takes any query
        decision.accepted.extend(proposals)
        return
    batches, made, text = [list(proposals)], list[QueryProposal](), None
    while batches:
        batch = batches.pop()
        wanted = {each.op.name: each.solution.queries for each in (*made, *batch)}
        try:
            text = edit_definition(source, wanted, context.read_options)
            made += batch
        except BinoptError as failure:
            if len(batch) > 1:
                batches += (batch[len(batch) // 2 :], batch[: len(batch) // 2])
            else:
                decision.refusals[batch[0]] = _by_hand(failure)
    decision.accepted.extend(made)
    if text is not None and context.settings.needs_edits:
        decision.edits.append(Edit(source.path, source.encode(), source.encode(text)))


def _by_hand(failure: BinoptError) -> Refusal:
    finding = failure.finding
    return Refusal(finding.code, finding.message, finding.span, finding.help, by_hand=finding.code == "no-safe-edit")
