"""Tables that do not factor: split them where nothing couples their columns, and give each part to CP-SAT."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence

from ..bitset import bits, members
from ..graph import ColumnGraph
from .budget import Budget
from .sheets import Answer, Sheet

_MOST_TARGETS = 150_000  # in one part; building a larger model would take longer than any sensible time limit

_Part = dict[tuple[Sheet, int], int]  # per column, the set of the columns that it may ask for


def solve_coupled(
    sheets: Sequence[Sheet], frozen: Collection[Hashable], must_save: Collection[Sheet], budget: Budget
) -> Answer | None:
    """None if no mapping keeps the promise, or none was found in time (`budget.ran_out` tells which)."""
    answer = Answer({}, dict.fromkeys(sheets, 0), dict.fromkeys(sheets, 0))
    targets = {sheet: possible_targets(sheet, frozen) for sheet in sheets}
    for part in _parts(targets, must_save):
        if _is_alone(part):
            for sheet, _ in part:
                answer.binaries[sheet] += 1
                answer.bounds[sheet] += 1
        elif not _solve_part(part, must_save, budget, answer):
            return None
    return answer


def possible_targets(sheet: Sheet, frozen: Collection[Hashable]) -> list[int]:
    """Per column, the set of the columns worth asking for.

    Those are the columns with the key of an allowed binary. A column that shares its key may also ask for a job that
    is lost, since its fellows speak for it; that is offered only where it cannot ask for the same as they do.
    """
    columns = sheet.table.columns
    fixed = [row for row in range(len(sheet.knobs)) if sheet.is_fixed(row, frozen)]
    shared = {key: bits(group) for key, group in sheet.by_key.items() if len(group) > 1}
    crowded = sum(shared.values())
    widened: dict[int, int] = {}
    by_key = {}
    for key, group in sheet.by_key.items():
        allowed = sheet.allowed_for_key[key]
        if allowed not in widened:
            widened[allowed] = allowed | sum({shared[sheet.keys[host]] for host in members(allowed & crowded)})
        unlike = len({(columns[c].formats, *(sheet.asked[c].types[row] for row in fixed)) for c in group}) > 1
        by_key[key] = widened[allowed] | shared.get(key, 0) | (crowded if unlike else 0)
    targets = []
    for key, asked in zip(sheet.keys, sheet.asked):
        mask = sheet.distinct & sheet.with_formats.get(asked.formats, 0)
        for row in fixed:
            mask &= sheet.with_type[row].get(asked.types[row], 0)
        targets.append(mask if sheet.has_format_query else mask & by_key[key])
    return targets


def _parts(targets: dict[Sheet, list[int]], must_save: Collection[Sheet]) -> list[_Part]:
    sheets = list(targets)
    graph = ColumnGraph()
    for number, sheet in enumerate(sheets):
        graph.add_hosts(number, ((column, mask | 1 << column) for column, mask in enumerate(targets[sheet])))
        rows = [row for row, knob in enumerate(sheet.knobs) if knob and knob.varies]
        whole = sheet in must_save or sheet.has_format_query
        for column, key in enumerate(sheet.keys):
            graph.couple(number, column, (number, None if whole else key, "key"))
            for row in rows:
                graph.couple(number, column, sheet.entry(column, row))
    return [{(sheets[n], column): targets[sheets[n]][column] for n, column in part} for part in graph.parts()]


def _is_alone(part: _Part) -> bool:
    """One column per table, which can only stay as it is."""
    return len({sheet for sheet, _ in part}) == len(part) and all(
        mask == 1 << column == sheet.allowed[column] and sheet.asked[column] == sheet.table.columns[column]
        for (sheet, column), mask in part.items()
    )


def _solve_part(part: _Part, must_save: Collection[Sheet], budget: Budget, answer: Answer) -> bool:
    if not all(part.values()):
        return False
    if sum(mask.bit_count() for mask in part.values()) > _MOST_TARGETS:
        budget.ran_out = True
        return False
    from . import cpsat
    from .model import QueryModel

    model = QueryModel({column: members(mask) for column, mask in part.items()})
    model.compile_only_what_was_compiled()
    for sheet in model.built:
        if sheet in must_save:
            model.save_something(sheet)
    edits = -cpsat.total(list(model.kept().values()))
    search = cpsat.minimise(model.model, model.binaries(), edits, model.tie_break(), budget)
    if search.chosen is None:
        return False
    for (knob, at), flags in model.values.items():
        (value,) = (name for name, flag in flags.items() if flag.index in search.chosen)
        answer.values.setdefault(knob, list(knob.now))[at] = str(value)
    for sheet, built in model.built.items():
        number = sum(flag.index in search.chosen for flag in built.values())
        answer.binaries[sheet] += number
        alone = max(1, -(-search.bound // sheet.weight)) if len(model.built) == 1 else 1
        answer.bounds[sheet] += number if search.proven else min(number, alone)
    answer.fewest_edits &= search.settled
    return True
