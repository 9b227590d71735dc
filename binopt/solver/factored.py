"""A table is the product of its positional lists and its DataTypeLists, and so, mostly, is its best mapping.

An entry may ask for another only if that suits every column that has the entry. That much is necessary, so covering
each axis alone gives a lower bound. If the product of the covers keeps the promise, it is optimal.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from functools import reduce
from operator import and_

from ..base.bitset import bits, members, positions
from .budget import Budget
from .cover import Cover, CoverColumn, Distances, solve_cover
from .problem import Answer, QueryVariable, TableProblem

_MOST_PAIRS = 500_000  # of an entry and a skipped job, among which the nearest are chosen


def solve_factored(problem: TableProblem, frozen: Collection[Hashable], budget: Budget) -> Answer | None:
    """None if the table does not factor."""
    axes = _knobs_by_axis(problem, frozen)
    if axes is None:
        return None
    answer = Answer({}, {problem: 1}, {problem: 1}, fewest_edits=len(problem.by_key) == problem.distinct.bit_count())
    for axis, variables in enumerate(axes):
        covered = _cover_axis(problem, axis, variables, budget)
        if covered is None:
            return None
        targets, cover = covered
        answer.values |= {variable: [variable.types[target] for target in targets] for variable in variables}
        answer.binaries[problem] *= cover.binaries
        answer.bounds[problem] *= cover.lower_bound
        answer.fewest_edits &= cover.fewest_edits
    outcome = problem.outcome(answer.values)
    return answer if problem.keeps_promise(outcome) and outcome.binaries == answer.binaries[problem] else None


def _knobs_by_axis(problem: TableProblem, frozen: Collection[Hashable]) -> list[list[QueryVariable]] | None:
    """None unless each variable that matters is free, and turns with one axis only."""
    axis_of: dict[QueryVariable, int] = {}
    for variable, slot in zip(problem.variables, problem.table.slots):
        if variable is None or slot is None or not variable.varies:
            continue
        if slot.axis is None or variable.place in frozen or axis_of.setdefault(variable, slot.axis) != slot.axis:
            return None
    if problem.has_format_query:
        return None
    return [
        [variable for variable in axis_of if axis_of[variable] == axis]
        for axis in range(len(problem.table.coordinates[0]))
    ]


def _cover_axis(
    problem: TableProblem, axis: int, variables: list[QueryVariable], budget: Budget
) -> tuple[list[int], Cover] | None:
    """Per entry of the axis, the entry that it is to ask for."""
    picks = [coordinates[axis] for coordinates in problem.table.coordinates]
    columns_of = positions(picks)
    shadows = _shadows(set(problem.allowed_for_key.values()), picks, columns_of)
    groups = list(positions(problem.keys[columns[0]] for columns in columns_of.values()).values())
    guests = []
    for entries in groups:
        masks = (shadows[problem.allowed_for_key[problem.keys[c]]] for entry in entries for c in columns_of[entry])
        guests.append(
            CoverColumn(reduce(and_, masks), [[variable.now[entry] for variable in variables] for entry in entries])
        )
    if not all(guest.hosts for guest in guests):
        return None
    labels = [[variable.types[entry] for variable in variables] for entry in columns_of]
    cover = solve_cover(guests, labels, budget)
    target_of = {entry: target for entries, target in zip(groups, cover.targets) for entry in entries}
    if len(groups) < len(columns_of):
        formats = [problem.table.columns[columns[0]].formats for columns in columns_of.values()]
        target_of |= _skipped_jobs(groups, guests, cover.targets, formats, Distances(labels))
    return [target_of[entry] for entry in columns_of], cover


def _skipped_jobs(
    groups: Sequence[Sequence[int]],
    guests: Sequence[CoverColumn],
    targets: Sequence[int],
    formats: Sequence[Hashable],
    distances: Distances,
) -> dict[int, int]:
    """Nearer targets for entries that share a lookup key.

    Only one entry of a key has to ask for its binary. The others must not, or the binary would list the key twice.
    They ask for a later column with the key of a binary, since the toolchain skips that job.
    """
    built, labels = set(targets), distances.labels
    skipped: dict[Hashable, list[int]] = defaultdict(list)
    for entries in groups:
        for host in built.intersection(entries):
            for entry in entries:
                if entry > host and (labels[entry], formats[entry]) != (labels[host], formats[host]):
                    skipped[formats[entry]].append(entry)
    stays = {entry for entries in skipped.values() for entry in entries}
    most = _MOST_PAIRS // len(labels)
    moves = {}
    for entries, guest, target in zip(groups, guests, targets):
        extra = {}  # per entry, how many more edits its binary takes than its nearest skipped job
        for entry, ask in zip(entries, guest.asks if len(entries) > 1 else ()):
            if others := [entry] if entry in stays and ask == labels[entry] else skipped[formats[entry]][:most]:
                direct, *edits = distances.edits(CoverColumn(0, [ask]), [target, *others])
                moves[entry] = others[edits.index(min(edits))]
                extra[entry] = direct - min(edits)
        if extra and len(extra) == len(entries):
            del moves[min(extra, key=lambda entry: (formats[entry] != formats[target], extra[entry]))]
    return moves


def _shadows(sets: set[int], picks: list[int], columns_of: dict[int, list[int]]) -> dict[int, int]:
    """For each set of columns, the set of the entries that they pick on the axis."""
    if len(columns_of) == len(picks):
        return {columns: columns for columns in sets}
    having = [bits(columns) for columns in columns_of.values()]
    return {
        columns: bits(entry for entry, mask in enumerate(having) if mask & columns)
        if len(having) < columns.bit_count()
        else bits(picks[column] for column in members(columns))
        for columns in sets
    }
