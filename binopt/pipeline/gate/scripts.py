"""The reasons not to write that lie in the project's scripts."""

from __future__ import annotations

from ...read.project.scripts import binary_named, build_lists_reused, jobs_told_apart, sources_rewritten
from ..propose import ListProposal, Proposal
from .refusal import Refusal, blocked


def a_script_rewrites_sources(proposal: Proposal) -> Refusal | None:
    if place := sources_rewritten(proposal.context.tree, proposal.context.op):
        cause = "a script rewrites sources in a way that is not followed, so the build may compile other code"
        return blocked(cause, "make that change in the sources, or have the script name each file", place)
    return None


def a_script_reads_the_types(proposal: Proposal) -> Refusal | None:
    if place := jobs_told_apart(proposal.context.tree, proposal.context.op):
        cause = "a script tells compile jobs or binaries apart by their types, and a folded type would have none"
        return blocked(cause, "have the script treat all types alike", place)
    return None


def a_script_uses_the_list(proposal: Proposal) -> Refusal | None:
    if not isinstance(proposal, ListProposal):
        return None
    tree, op = proposal.context.tree, proposal.context.op
    if place := build_lists_reused(tree, op):
        cause = "the build may filter this list, or copy it for another SoC, and the proof does not hold for the result"
        return blocked(cause, "give each SoC a list of its own, and build it as it stands", place)
    kept = {each.name for each in proposal.after.binaries}
    if place := binary_named(tree, op, {each.name for each in proposal.listing.binaries} - kept, kept):
        return blocked("this file names a binary that would no longer be built", "take the name out of it", place)
    return None
