"""The one place that loads OR-Tools: solving goals in order, within a budget, the same way on every run."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ortools.sat.python import cp_model

from .budget import Budget

Model = cp_model.CpModel
Var = cp_model.IntVar
Expression = cp_model.LinearExpr

_LOG = logging.getLogger("binopt.solver")
_TIE_BREAK_WORK = 1.5  # CP-SAT's deterministic time, which does not depend on the machine or its load


class Search(NamedTuple):
    chosen: set[int] | None  # the indexes of the true variables; None if no answer was found
    bound: int  # on the first goal
    proven: bool  # the first goal is at its optimum, or no answer exists
    settled: bool = False  # so are the later goals


def total(variables: Sequence[Var], weights: Sequence[int] | None = None) -> Expression:
    return Expression.sum(variables) if weights is None else Expression.weighted_sum(variables, weights)


def minimise(
    model: Model, first: Expression, second: Expression | None, order: Sequence[Var], budget: Budget
) -> Search:
    """The least `first`; among those the least `second`; among those the earliest variables of `order` true."""
    _LOG.debug("%d variables, %d constraints", len(model.proto.variables), len(model.proto.constraints))
    model.minimize(first)
    solver = _solver(budget)
    status = _solve(solver, model, budget)
    if status == cp_model.INFEASIBLE:
        return Search(None, 0, True)
    if status != cp_model.OPTIMAL:
        chosen = _chosen(solver) if status == cp_model.FEASIBLE else None
        return Search(chosen, max(0, int(solver.best_objective_bound)), False)
    optimum, chosen = round(solver.objective_value), _chosen(solver)
    if second is None:
        return Search(chosen, optimum, True)
    model.add(first == optimum)
    chosen, settled = _break_ties(model, second, order, chosen, budget)
    return Search(chosen, optimum, True, settled)


def _break_ties(
    model: Model, goal: Expression, order: Sequence[Var], start: set[int], budget: Budget
) -> tuple[set[int], bool]:
    model.minimize(goal)
    for index in range(len(model.proto.variables)):
        model.add_hint(model.get_bool_var_from_proto_index(index), index in start)
    solver = _solver(budget, _TIE_BREAK_WORK)
    status = _solve(solver, model, budget)
    if status != cp_model.OPTIMAL:
        return (_chosen(solver) if status == cp_model.FEASIBLE else start), False
    chosen = _chosen(solver)

    # A search that always tries "true" on the next variable in order meets the earliest answer first, provided that
    # nothing removes answers beforehand.
    model.add(goal == round(solver.objective_value))
    model.clear_objective()  # type: ignore[no-untyped-call]
    model.clear_hints()  # type: ignore[no-untyped-call]
    model.add_decision_strategy(order, cp_model.CHOOSE_FIRST, cp_model.SELECT_MAX_VALUE)
    solver = _solver(budget, _TIE_BREAK_WORK)
    solver.parameters.search_branching = cp_model.FIXED_SEARCH
    solver.parameters.cp_model_presolve = False
    solver.parameters.symmetry_level = 0
    if _solve(solver, model, budget) in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return _chosen(solver), True
    return chosen, False


def smallest_conflict(model: Model, switches: Sequence[Var], budget: Budget) -> list[int] | None:
    """The positions of switches that cannot all be on, none of them spare; None if all can, or time ran out."""

    def core(positions: list[int]) -> list[int] | None:
        model.clear_assumptions()
        model.add_assumptions([switches[position] for position in positions])
        solver = _solver(budget)
        if _solve(solver, model, budget) != cp_model.INFEASIBLE:
            return None
        named = set(solver.sufficient_assumptions_for_infeasibility())
        return [position for position in positions if switches[position].index in named]

    blamed = core(list(range(len(switches))))
    for position in reversed(blamed or []):
        if blamed and position in blamed:
            smaller = core([other for other in blamed if other != position])
            blamed = blamed if smaller is None else smaller
    model.clear_assumptions()
    return None if budget.ran_out else blamed


def _solver(budget: Budget, work: float | None = None) -> cp_model.CpSolver:
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1  # several workers would race, and give different answers
    solver.parameters.linearization_level = 2
    solver.parameters.catch_sigint_signal = False
    solver.parameters.max_time_in_seconds = budget.seconds_left()
    if work is not None:
        solver.parameters.max_deterministic_time = work
    return solver


def _solve(solver: cp_model.CpSolver, model: Model, budget: Budget) -> cp_model.CpSolverStatus:
    """Search in a thread, since Python sees Ctrl-C only between its own instructions."""
    with ThreadPoolExecutor(1) as pool:
        try:
            status = pool.submit(solver.solve, model).result()
        finally:
            solver.stop_search()
    work = solver.response_proto.deterministic_time  # the solver's own property needs OR-Tools 9.15
    if status in (cp_model.UNKNOWN, cp_model.FEASIBLE) and work < solver.parameters.max_deterministic_time:
        budget.ran_out = True
    return status


def _chosen(solver: cp_model.CpSolver) -> set[int]:
    return {index for index, value in enumerate(solver.response_proto.solution) if value}
