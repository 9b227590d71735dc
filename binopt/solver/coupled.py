"""Tables that do not factor: split them where nothing couples their columns, and give each part to CP-SAT."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence

from ..base.bitset import bits, members
from ..graph import independent_parts
from .budget import Budget
from .problem import Answer, TableProblem

_MOST_TARGETS = 150_000  # in one part; building a larger model would take longer than any sensible time limit

_Part = dict[tuple[TableProblem, int], int]  # per column, the set of the columns that it may ask for


def solve_coupled(
    problems: Sequence[TableProblem], frozen: Collection[Hashable], must_save: Collection[TableProblem], budget: Budget
) -> Answer | None:
    """None if no mapping keeps the promise, or none was found in time (`budget.ran_out` tells which)."""
    answer = Answer({}, dict.fromkeys(problems, 0), dict.fromkeys(problems, 0))
    targets = {problem: possible_targets(problem, frozen) for problem in problems}
    for part in _parts(targets, must_save):
        if _is_alone(part):
            for problem, _ in part:
                answer.binaries[problem] += 1
                answer.bounds[problem] += 1
        elif not _solve_part(part, must_save, budget, answer):
            return None
    return answer


def possible_targets(problem: TableProblem, frozen: Collection[Hashable]) -> list[int]:
    """Per column, the set of the columns worth asking for.

    Those are the columns with the key of an allowed binary. A column that shares its key may also ask for a job that
    is lost, since the others of its key speak for it.
    """
    fixed = [row for row in range(len(problem.variables)) if problem.is_fixed(row, frozen)]
    shared = {key: bits(group) for key, group in problem.by_key.items() if len(group) > 1}
    crowded = sum(shared.values())
    widened: dict[int, int] = {}
    by_key = {}
    for key, group in problem.by_key.items():
        allowed = problem.allowed_for_key[key]
        if allowed not in widened:
            widened[allowed] = allowed | sum({shared[problem.keys[host]] for host in members(allowed & crowded)})
        by_key[key] = widened[allowed] | shared.get(key, 0) | (crowded if len(group) > 1 else 0)
    targets = []
    for key, asked in zip(problem.keys, problem.asked):
        mask = problem.distinct & problem.with_formats.get(asked.formats, 0)
        for row in fixed:
            mask &= problem.with_type[row].get(asked.types[row], 0)
        targets.append(mask if problem.has_format_query else mask & by_key[key])
    return targets


def _parts(targets: dict[TableProblem, list[int]], must_save: Collection[TableProblem]) -> list[_Part]:
    problems = list(targets)
    hosts: list[tuple[int, int, int]] = []
    ties: list[tuple[int, int, Hashable]] = []
    for number, problem in enumerate(problems):
        hosts += ((number, column, mask | 1 << column) for column, mask in enumerate(targets[problem]))
        rows = [row for row, variable in enumerate(problem.variables) if variable and variable.varies]
        whole = problem in must_save or problem.has_format_query
        for column, key in enumerate(problem.keys):
            ties.append((number, column, (number, None if whole else key, "key")))
            ties += ((number, column, problem.entry(column, row)) for row in rows)
    parts = independent_parts(hosts, ties)
    return [{(problems[n], column): targets[problems[n]][column] for n, column in part} for part in parts]


def _is_alone(part: _Part) -> bool:
    """One column per table, which can only stay as it is."""
    return len({problem for problem, _ in part}) == len(part) and all(
        mask == 1 << column == problem.allowed[column] and problem.asked[column] == problem.table.columns[column]
        for (problem, column), mask in part.items()
    )


def _solve_part(part: _Part, must_save: Collection[TableProblem], budget: Budget, answer: Answer) -> bool:
    if not all(part.values()):
        return False
    if sum(mask.bit_count() for mask in part.values()) > _MOST_TARGETS:
        budget.ran_out = True
        return False
    from . import cpsat
    from .query_model import QueryModel

    if budget.is_spent():
        return False
    model = QueryModel({column: members(mask) for column, mask in part.items()})
    model.compile_only_what_was_compiled()
    for problem in model.built:
        if problem in must_save:
            model.save_something(problem)
    edits = -cpsat.total(list(model.kept().values()))
    search = cpsat.minimise(model.model, model.binaries(), edits, model.tie_break(), budget)
    if search.chosen is None:
        return False
    for (variable, at), flags in model.values.items():
        (value,) = (name for name, flag in flags.items() if flag.index in search.chosen)
        answer.values.setdefault(variable, list(variable.now))[at] = str(value)
    for problem, built in model.built.items():
        number = sum(flag.index in search.chosen for flag in built.values())
        answer.binaries[problem] += number
        alone = max(1, -(-search.bound // problem.weight)) if len(model.built) == 1 else 1
        answer.bounds[problem] += number if search.proven else min(number, alone)
    answer.fewest_edits &= search.settled
    return True
