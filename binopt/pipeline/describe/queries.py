"""Suggestions where the definition decides what is built."""

from __future__ import annotations

import os
import shlex
from dataclasses import replace
from functools import partial

from ...base.paths import shown
from ...base.wording import count
from ...emit import emit_chains
from ...evidence.declared import Rules
from ...model import Query, label, with_queries
from ...solver.budget import Budget
from ...solver.cover import cover_sets
from ...solver.problem import TableProblem
from ...solver.queries import allowed_binaries
from ...toolchain import queries as toolchain
from ...toolchain.table import Table
from ...validate.mapping import mapping_findings
from ..check.judge import judge, shared_key_notes
from ..gate.refusal import Refusal, blocked
from ..propose import Case, QueryProposal, solve
from ..results import RunResult
from .costs import with_costs
from .mapping import Mapping, describe_mapping, refusal_findings

_SIDE_QUESTION_SECONDS = 2.0  # for figures that are only reported: the blocked saving, and those of shares
_SIDE_QUESTION_COLUMNS = 1_000

_NEEDS_QUERIES = "The definition then needs a toolkit that has DataTypeForBinQuery, as CANN 8.1 and later do."
_SHARES = {
    "width": "only moves the data: it does not compute on it, compare or cast it, or fill it with anything but zero",
    "any": "never names a DTYPE_ macro, and chooses its code by tiling key",
}
SHARED_BY_SOCS = blocked(
    "one query serves several SoCs, and must be safe and save something on each",
    "restate the tensors in this SoC's own OpAICoreConfig, or get evidence for the others",
)
SHARED_BY_COLUMNS = blocked(
    "one query entry moves several columns at once, and not all of them may move",
    "write the table out with DataType instead of DataTypeList",
)
REPEATED_KEYS = blocked(
    "some columns have the same required tensors, so a query would list their lookup key twice, "
    "and a graph would then drop all keys of the operator",
    "remove the columns that repeat the required tensors of another, if calls do not need them",
)


def describe_queries(proposal: QueryProposal, refusal: Refusal | None) -> RunResult:
    context, solution, result = proposal.context, proposal.solution, RunResult()
    shows_queries = refusal is None or refusal.by_hand
    code = emit_chains(with_queries(proposal.op, solution.queries) if shows_queries else proposal.op)
    after = [build for build, _ in proposal.cases] if refusal else proposal.after
    for case, new, bound in zip(proposal.cases, after, solution.lower_bounds):
        now, evidence = case
        was, becomes = (Mapping(each.outcome.served_by, each.outcome.compiled) for each in (now, new))
        held = partial(_why_held, proposal, case, refusal)
        folds = toolchain.folds(new.table, new.outcome)
        best, notes = describe_mapping(context, case, was, becomes, folds, held)
        number, obstacle = _blocked(proposal, case, best.binaries_after, refusal)
        has_evidence = evidence.rules or evidence.kernel.path or evidence.kernel.expected or context.settings.objects
        best = replace(
            best,
            lower_bound=best.binaries_after if refusal else min(bound, best.binaries_after),
            status="optimal" if refusal or solution.optimal else "feasible",
            mechanism="query" if best.saved else "none",
            blocked=number if obstacle.blocks else 0,
            queries=_in_effect(new.table),
            code=code,
            reasons=best.reasons if has_evidence or refusal else (*best.reasons, *_outlook(case)),
            side_effects=(_NEEDS_QUERIES,) if best.saved and proposal.op.language == "cpp" else (),
            fewest_edits=solution.fewest_edits,
            by_hand=bool(refusal and refusal.by_hand and number),
        )
        best, costs = with_costs(context, case, best, was.compiled, becomes.compiled)
        result.suggestions.append(best)
        result.findings += (
            *notes,
            *refusal_findings(case, best, number, obstacle, now.table.op.span),
            *costs,
            *(finding for finding in new.table.findings if finding.code != "unknown-shape-format-length"),
            *mapping_findings(new.table, new.outcome),
            *(finding for finding in judge(new, evidence).findings if finding.severity != "note"),
            *shared_key_notes(now.table, evidence, toolchain.lookup_keys(now.table), "columns"),
        )
    return result


def _in_effect(table: Table) -> tuple[Query, ...]:
    pairs = zip(table.params, table.slots)
    return tuple(Query(param.name, param.io, slot.query, slot.soc) for param, slot in pairs if slot and slot.query)


def _repeats_keys(table: Table) -> bool:
    return len(set(toolchain.lookup_keys(table))) < len(table.columns)


def _blocked(proposal: QueryProposal, case: Case, after: int, refusal: Refusal | None) -> tuple[int, Refusal]:
    """The further binaries that could go if each column could be sent anywhere on its own, and why they stay."""
    (table, now, _), evidence = case
    several_socs = len(proposal.context.builds.tables) > 1
    coupled = several_socs or len(table.coordinates[0]) > 1 or None in table.slots
    refusal = refusal or (REPEATED_KEYS if _repeats_keys(table) else None)
    is_asked = refusal or (coupled and len(table.columns) <= _SIDE_QUESTION_COLUMNS)
    refusal = refusal or (SHARED_BY_SOCS if several_socs else SHARED_BY_COLUMNS)
    if after == 1 or not is_asked or not proposal.context.settings.may_use("query"):
        return 0, refusal
    sets = list(TableProblem(table, now, allowed_binaries(now, evidence)).allowed_for_key.values())
    fewest = cover_sets(sets, Budget(_SIDE_QUESTION_SECONDS)).binaries if all(sets) else after
    return max(0, after - fewest), refusal


def _outlook(case: Case) -> list[str]:
    """With no evidence at all: what each share would give, and when it is true of a kernel."""
    (table, now, _), evidence = case
    path = shlex.quote(shown(table.op.span.path)) if table.op.span and os.path.isfile(table.op.span.path) else "PATH"
    sentences, least = [], now.binaries
    for rule, condition in _SHARES.items():
        declared = replace(evidence, rules=[Rules(frozenset({rule}))] * len(evidence.params))
        (fewest,) = solve([Case(case.build, declared)], Budget(_SIDE_QUESTION_SECONDS)).binaries
        if fewest < least:
            gain = f"{count(fewest, 'binary')} will do"
            sentences.append(f"If the kernel {condition}, {gain}: `binopt suggest {path} --share {rule}`")
            least = fewest
    if not sentences:
        return []
    proof = f"There is no kernel to read. To have binopt prove what can fold: `binopt suggest {path} --kernel FILE`"
    return [proof, *sentences]


def _why_held(proposal: QueryProposal, case: Case, refusal: Refusal | None, column: int, other: int) -> str:
    """Why no query sends a column to a binary that is right for it."""
    (table, _, _), evidence = case
    if refusal:
        return refusal.cause
    if not proposal.context.settings.may_use("query"):
        return "--mechanism leaves queries out"
    rows = evidence.differing(column, other)
    if fixed := [row for row in rows if table.slots[row] is None]:
        return f"{label(table.params, fixed[0])} cannot carry a query"
    axes = {slot.axis for row in rows if (slot := table.slots[row]) and slot.axis is not None}
    picks = table.coordinates
    for at, own in enumerate(picks):
        target = tuple(picks[other][axis] if axis in axes else pick for axis, pick in enumerate(own))
        if all(own[axis] == picks[column][axis] for axis in axes) and not evidence.basis(at, picks.index(target)):
            return f"the same query entry would also move column {at + 1}, which is not safe there"
    for build, theirs in proposal.cases:
        if theirs is not evidence and build.table.coordinates == picks and not theirs.basis(column, other):
            return f"the query would also apply on {build.table.soc}, where there is no evidence for it"
    if _repeats_keys(table):
        return REPEATED_KEYS.cause
    if proposal.ran_out:
        return "the time limit ended the search"
    if len(proposal.cases) > 1:
        return SHARED_BY_SOCS.cause
    return SHARED_BY_COLUMNS.cause if len(picks[0]) > 1 else "a query would leave a lookup key with no binary, or two"
