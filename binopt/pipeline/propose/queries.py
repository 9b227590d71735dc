"""Advice where the definition decides what is built: queries, solved for all SoCs together."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...base.wording import count
from ...emit import emit_chains
from ...evidence.declared import Rules
from ...graph import ColumnGraph
from ...model import Operator, Query, with_queries, without_queries
from ...solver.budget import Budget
from ...solver.cover import cover_sets
from ...solver.problem import TableProblem
from ...solver.queries import Solution, allowed_binaries, best_queries
from ...toolchain import queries as toolchain
from ...toolchain.build import must_suit_graphs
from ...toolchain.project import SocBuild
from ...toolchain.table import Table, expand
from ...validate.mapping import mapping_findings
from ..check.judge import judge, shared_key_notes
from .barriers import (
    REPEATED_KEYS,
    SHARED_BY_COLUMNS,
    SHARED_BY_SOCS,
    Barrier,
    Case,
    find_barrier,
    repeats_keys,
    why_held,
)
from .common import Change, SuggestContext, internal_error
from .reasons import UNPROVEN

_SIDE_QUESTION_SECONDS = 2.0  # for figures that are only reported: the blocked saving, and that of --share any
_SIDE_QUESTION_COLUMNS = 1_000

_NEEDS_QUERIES = "The definition then needs a toolkit that has DataTypeForBinQuery, as CANN 8.1 and later do."


def advise_definition(situation: SuggestContext, cases: Sequence[Case]) -> None:
    op = situation.context.op
    if situation.context.builds.generator.ignores_queries and any(build.table.asked for build, _ in cases):
        op = without_queries(op)
        cases = [(_build(op, build.table.soc), evidence) for build, evidence in cases]
    assumed = cases[0][1].assume
    solution = _solve(cases, situation.budget)
    if not situation.context.settings.may_use("query"):
        solution = replace(solution, queries=(), lower_bounds=tuple(now.outcome.binaries for now, _ in cases))
    barrier = find_barrier(situation.context, bool(solution.queries), situation.context.routes)
    after = _replay(situation, op, solution.queries, cases, barrier) if solution.queries else None
    changed = with_queries(op, solution.queries) if after and not (assumed and barrier) else op
    code = emit_chains(changed)
    if changed is not op and (barrier or assumed):
        text = f"DO NOT APPLY as things stand: {barrier.cause}." if barrier else UNPROVEN
        code = "".join(f"// {line}\n" for line in textwrap.wrap(" ".join(text.split()).replace("\\", "/"), 110)) + code
    if after is None or barrier:
        after = [build for build, _ in cases]
    else:
        saving = (new.table.soc for (now, _), new in zip(cases, after) if new.outcome.binaries < now.outcome.binaries)
        situation.advice.changes.append(Change(op, op.span and op.span.path, tuple(saving), assumed, solution.queries))

    for (now, evidence), new, bound in zip(cases, after, solution.lower_bounds):
        table = now.table
        served, compiled = (now.outcome.served_by, new.outcome.served_by), (now.outcome.compiled, new.outcome.compiled)
        held = partial(why_held, situation, (now, evidence), cases, barrier)
        folds = toolchain.folds(new.table, new.outcome)
        suggestion = situation.suggestion(table, evidence, served, compiled, folds, held=held)
        asked = situation.context.settings.may_use("query") and not assumed
        blocked = _blocked(situation, now, evidence, suggestion.binaries_after, barrier) if asked else 0
        if assumed and not barrier:
            suggestion = replace(suggestion, reasons=(*suggestion.reasons, *_outlook(now, evidence, new)))
        situation.advice.suggestions.append(
            replace(
                suggestion,
                lower_bound=suggestion.binaries_after if barrier else min(bound, suggestion.binaries_after),
                status="optimal" if barrier or solution.optimal else "feasible",
                mechanism="query" if suggestion.saved else "none",
                blocked=blocked,
                queries=_in_effect(new.table),
                code=code,
                side_effects=(_NEEDS_QUERIES,) * bool(suggestion.saved and op.language == "cpp"),
                fewest_edits=solution.fewest_edits,
            )
        )
        keys = toolchain.lookup_keys(table)
        situation.advice.findings += (
            *(finding for finding in new.table.findings if finding.code != "unknown-shape-format-length"),
            *mapping_findings(new.table, new.outcome),
            *(finding for finding in judge(new, evidence).findings if finding.severity != "note"),
            *shared_key_notes(table, evidence, keys, "columns"),
        )


def _build(op: Operator, soc: str | None) -> SocBuild:
    table = expand(op, soc)
    return SocBuild(table, toolchain.evaluate(table), None)


def _solve(cases: Sequence[Case], budget: Budget) -> Solution:
    return best_queries([(build.table, build.outcome, evidence) for build, evidence in cases], budget)


def _replay(
    situation: SuggestContext, op: Operator, queries: Sequence[Query], cases: Sequence[Case], barrier: Barrier | None
) -> list[SocBuild]:
    """The tables with the queries in place, through the checker. Raises BinoptError unless they keep the promise."""
    changed = with_queries(op, queries)
    after = [_build(changed, now.table.soc) for now, _ in cases]
    routes = ("generated",) if barrier else situation.context.routes.names  # blocked code is shown, never written
    graph = not barrier and must_suit_graphs(op, any(evidence.kernel.path for _, evidence in cases))
    for (now, evidence), new in zip(cases, after):
        situation.verify(now.table, now.built(), new.built(), evidence.may_run_on, routes, graph=graph)
        for code in sorted(_complaints(new) - _complaints(now)):
            raise internal_error(now.table, f"line 4 of the promise: it draws {code}")
    return after


def _complaints(build: SocBuild) -> set[str]:
    return {finding.code for finding in (*build.table.findings, *mapping_findings(build.table, build.outcome))}


def _in_effect(table: Table) -> tuple[Query, ...]:
    pairs = zip(table.params, table.slots)
    return tuple(Query(param.name, param.io, slot.query, slot.soc) for param, slot in pairs if slot and slot.query)


def _blocked(
    situation: SuggestContext, now: SocBuild, evidence: ColumnGraph, after: int, barrier: Barrier | None
) -> int:
    """The further binaries that could go if each column could be sent anywhere on its own."""
    table = now.table
    lists = len(table.coordinates[0]) > 1
    coupled = lists or len(situation.context.builds.tables) > 1 or None in table.slots
    barrier = barrier or (REPEATED_KEYS if repeats_keys(table, evidence) else None)
    if after == 1 or not (barrier or (coupled and len(table.columns) <= _SIDE_QUESTION_COLUMNS)):
        return 0
    sets = list(TableProblem(table, now.outcome, allowed_binaries(now.outcome, evidence)).allowed_for_key.values())
    blocked = max(0, after - cover_sets(sets, Budget(_SIDE_QUESTION_SECONDS)).binaries) if all(sets) else 0
    if blocked:
        cause, help_line = barrier or (
            SHARED_BY_SOCS if len(situation.context.builds.tables) > 1 else SHARED_BY_COLUMNS
        )
        situation.blocked(table, evidence, blocked, cause, help_line)
    return blocked


def _outlook(now: SocBuild, evidence: ColumnGraph, new: SocBuild) -> list[str]:
    """With no evidence: what there is to gain, and how to get proof."""
    if now.outcome.binaries == 1:
        return []
    anything = replace(evidence, assume=False, rules=[Rules(frozenset({"any"}))] * len(evidence.params))
    (fewest,) = _solve([(now, anything)], Budget(_SIDE_QUESTION_SECONDS)).binaries
    proof = "For proof, give the kernel (--kernel FILE) or a built package (--objects PACKAGE); or declare a --share."
    if fewest >= new.outcome.binaries:
        return [proof]
    return [f"If the kernel ignores the types altogether, `--share any` leaves {count(fewest, 'binary')}. {proof}"]
