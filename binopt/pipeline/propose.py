"""The best change of each file that decides what an operator builds. Nothing is decided or reported here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ..graph import ColumnGraph
from ..model import Column, Mechanism, Operator, with_queries, without_queries
from ..read.project.builds import attribute_doubt
from ..solver.budget import Budget
from ..solver.list_search import ListPlan
from ..solver.lists import best_entries, evidence_columns, mechanism_for, varying_attributes
from ..solver.queries import Solution, best_queries
from ..toolchain import queries as toolchain
from ..toolchain.buildlist import BuildList
from ..toolchain.project import SocBuild
from ..toolchain.table import expand
from .context import OperatorContext


class Case(NamedTuple):
    """One SoC as it is built now, and the evidence on it."""

    build: SocBuild
    evidence: ColumnGraph


class Move(NamedTuple):
    """A column that would run on another binary than now."""

    evidence: ColumnGraph
    guest: int
    host: int


@dataclass(frozen=True, eq=False)
class QueryProposal:
    """Queries in the definition. They are solved for all SoCs together, whatever --soc says."""

    context: OperatorContext
    op: Operator  # without the queries that its build ignores
    cases: Sequence[Case]
    solution: Solution
    ran_out: bool  # of time

    @property
    def path(self) -> str | None:
        return self.op.span and self.op.span.path

    @cached_property
    def after(self) -> list[SocBuild]:
        if not self.solution.queries:
            return [build for build, _ in self.cases]
        changed = with_queries(self.op, self.solution.queries)
        return [_build(changed, build.table.soc) for build, _ in self.cases]

    @property
    def saved(self) -> int:
        """On the SoCs that were asked for."""
        pairs = (pair for pair in zip(self.cases, self.after) if self.context.settings.wants(pair[1].table.soc))
        return sum(case.build.outcome.binaries - after.outcome.binaries for case, after in pairs)

    def moves(self) -> Iterator[Move]:
        for (now, evidence), new in zip(self.cases, self.after):
            served_now = now.outcome.served_by
            for guest, host in toolchain.folds(new.table, new.outcome):
                if served_now[guest] != host:
                    yield Move(evidence, guest, host)


@dataclass(frozen=True, eq=False)
class ListProposal:
    """An edit of one SoC's `*_binary.json`."""

    context: OperatorContext
    case: Case
    listing: BuildList
    plan: ListPlan
    usable: Mechanism  # by the operator's routes
    restricted: bool  # --mechanism leaves out one that could be used
    attribute_doubt: str | None  # how attribute values might reach the compiled code
    ran_out: bool

    @property
    def path(self) -> str:
        return self.listing.path

    @property
    def inert_attributes(self) -> bool:
        return bool(varying_attributes(self.listing)) and not self.attribute_doubt

    @cached_property
    def after(self) -> BuildList:
        return self.plan.applied(self.listing)

    @property
    def kept(self) -> list[int]:
        return sorted(set(self.plan.targets))

    @property
    def saved(self) -> int:
        return len(self.listing.binaries) - self.plan.binaries

    def moves(self) -> Iterator[Move]:
        return (Move(self.case.evidence, at, target) for at, target in enumerate(self.plan.targets) if at != target)

    def withdrawn(self) -> ListProposal:
        """With every entry in its place."""
        plan = best_entries(self.listing, self.case.evidence, set(), Budget(0), self.inert_attributes)
        return replace(self, plan=replace(plan, ideal=self.plan.ideal))


Proposal = QueryProposal | ListProposal


def propose(context: OperatorContext) -> list[Proposal]:
    """Raises BinoptError."""
    builds, budget = context.builds, Budget(context.settings.time_limit)
    lists: list[ListProposal] = []
    plain: list[Case] = []
    for build in builds.tables:
        if builds.generator.ignores_queries and not context.settings.wants(build.table.soc):
            continue
        if build.listing:
            lists.append(_for_list(context, build, build.listing, budget, lists))
        else:
            plain.append(Case(build, _evidence(context, build, build.table.columns)))
    return [*lists, _for_definition(context, plain, budget)] if plain else [*lists]


def solve(cases: Sequence[Case], budget: Budget) -> Solution:
    return best_queries([(build.table, build.outcome, evidence) for build, evidence in cases], budget)


def _evidence(context: OperatorContext, build: SocBuild, columns: Sequence[Column]) -> ColumnGraph:
    """Objects count only if they are known to be built from this tree."""
    found = context.evidence(build.table.soc, build.table.params, columns)
    is_doubtful = found.objects.classes and not found.objects.verified and not context.settings.trust_objects
    return replace(found, trust_objects=False) if is_doubtful else found


def _for_definition(context: OperatorContext, cases: Sequence[Case], budget: Budget) -> QueryProposal:
    op = context.op
    if context.builds.generator.ignores_queries and any(build.table.asked for build, _ in cases):
        op = without_queries(op)
        cases = [Case(_build(op, build.table.soc), evidence) for build, evidence in cases]
    solution = solve(cases, budget)
    if not context.settings.may_use("query"):
        solution = replace(solution, queries=(), lower_bounds=tuple(now.outcome.binaries for now, _ in cases))
    return QueryProposal(context, op, cases, solution, budget.ran_out)


def _for_list(
    context: OperatorContext, build: SocBuild, listing: BuildList, budget: Budget, others: Sequence[ListProposal]
) -> ListProposal:
    usable = mechanism_for(listing, context.routes.names)
    case = Case(build, _evidence(context, build, evidence_columns(listing, usable == "dtype_byte")))
    offered: set[Mechanism] = set() if usable == "none" else {usable, "delete_duplicate"}
    chosen = set(filter(context.settings.may_use, offered))
    varying = bool(varying_attributes(listing))
    doubt = attribute_doubt(context.tree, context.op, case.evidence.kernel.path) if varying else None

    def question(each: BuildList, evidence: ColumnGraph) -> object:
        return each.source, each.key_mode, each.table.columns, evidence

    # An operator's SoCs often have copies of one list, and one kernel.
    alike = (each for each in others if question(each.listing, each.case.evidence) == question(listing, case.evidence))
    plan = next((each.plan for each in alike), None)
    plan = plan or best_entries(listing, case.evidence, chosen, budget, varying and not doubt)
    return ListProposal(context, case, listing, plan, usable, chosen != offered, doubt, budget.ran_out)


def _build(op: Operator, soc: str | None) -> SocBuild:
    table = expand(op, soc)
    return SocBuild(table, toolchain.evaluate(table), None)
