"""A table is the product of its positional lists and its DataTypeLists, and so, mostly, is its best mapping.

An entry may ask for another only if that suits every column that has the entry. That much is necessary, so covering
each axis alone gives a lower bound. If the product of the covers keeps the promise, it is optimal.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable
from functools import reduce
from operator import and_

from ..bitset import bits, members, positions
from .budget import Budget
from .cover import Cover, Guest, solve_cover
from .sheets import Answer, Knob, Sheet


def solve_factored(sheet: Sheet, frozen: Collection[Hashable], budget: Budget) -> Answer | None:
    """None if the table does not factor."""
    axes = _knobs_by_axis(sheet, frozen)
    if axes is None:
        return None
    answer = Answer({}, {sheet: 1}, {sheet: 1}, fewest_edits=len(sheet.by_key) == sheet.distinct.bit_count())
    for axis, knobs in enumerate(axes):
        covered = _cover_axis(sheet, axis, knobs, budget)
        if covered is None:
            return None
        targets, cover = covered
        answer.values |= {knob: [knob.types[target] for target in targets] for knob in knobs}
        answer.binaries[sheet] *= cover.binaries
        answer.bounds[sheet] *= cover.lower_bound
        answer.fewest_edits &= cover.fewest_edits
    outcome = sheet.outcome(answer.values)
    return answer if sheet.keeps_promise(outcome) and outcome.binaries == answer.binaries[sheet] else None


def _knobs_by_axis(sheet: Sheet, frozen: Collection[Hashable]) -> list[list[Knob]] | None:
    """None unless each knob that matters is free, and turns with one axis only."""
    axis_of: dict[Knob, int] = {}
    for knob, slot in zip(sheet.knobs, sheet.table.slots):
        if knob is None or slot is None or not knob.varies:
            continue
        if slot.axis is None or knob.place in frozen or axis_of.setdefault(knob, slot.axis) != slot.axis:
            return None
    if sheet.has_format_query:
        return None
    return [[knob for knob in axis_of if axis_of[knob] == axis] for axis in range(len(sheet.table.coordinates[0]))]


def _cover_axis(sheet: Sheet, axis: int, knobs: list[Knob], budget: Budget) -> tuple[list[int], Cover] | None:
    """Per entry of the axis, the entry that it is to ask for."""
    picks = [coordinates[axis] for coordinates in sheet.table.coordinates]
    columns_of = positions(picks)
    shadows = _shadows(set(sheet.allowed_for_key.values()), picks, columns_of)
    groups = list(positions(sheet.keys[columns[0]] for columns in columns_of.values()).values())
    guests = []
    for entries in groups:
        masks = (shadows[sheet.allowed_for_key[sheet.keys[c]]] for entry in entries for c in columns_of[entry])
        guests.append(Guest(reduce(and_, masks), [[knob.now[entry] for knob in knobs] for entry in entries]))
    if not all(guest.hosts for guest in guests):
        return None
    cover = solve_cover(guests, [[knob.types[entry] for knob in knobs] for entry in columns_of], budget)
    target_of = {entry: target for entries, target in zip(groups, cover.targets) for entry in entries}
    return [target_of[entry] for entry in columns_of], cover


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
