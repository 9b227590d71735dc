"""Which query entries break a mapping, and the fewest to set back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..base.bitset import members
from ..toolchain.queries import Outcome
from ..toolchain.table import Table
from .budget import Budget
from .problem import QueryEntry, TableProblem

_MOST_TARGETS = 20_000


class Blame(NamedTuple):
    """Entries as `(row, index in the query)`."""

    conflict: list[tuple[int, int]]  # these cannot all stay; without any one of them, the others could
    set_back: list[tuple[int, int]]  # with these at their own types again, the mapping is sound


def blame(table: Table, now: Outcome, allowed: Sequence[int], budget: Budget) -> Blame | None:
    """Each entry may keep its value or return to its own type. None if that cannot mend the mapping."""
    problem = TableProblem(table, now, allowed)
    targets = {}
    for column, (own, asked) in enumerate(zip(table.columns, problem.asked)):
        mask = problem.distinct & problem.with_formats.get(asked.formats, 0)
        for having, *types in zip(problem.with_type, own.types, asked.types):
            mask &= having.get(types[0], 0) | having.get(types[1], 0)
        targets[problem, column] = mask
    if not all(targets.values()) or sum(mask.bit_count() for mask in targets.values()) > _MOST_TARGETS:
        return None
    from . import cpsat
    from .query_model import QueryModel

    model = QueryModel({column: members(mask) for column, mask in targets.items()})
    written: dict[QueryEntry, tuple[int, int]] = {}
    for row, variable in enumerate(problem.variables):
        for at in range(len(variable.types) if variable else 0):
            if variable and variable.now[at] != variable.types[at]:
                written.setdefault((variable, at), (row, at))
    entries = sorted(written, key=lambda entry: written[entry][::-1])
    kept = model.kept()
    switches = [model.model.new_bool_var("") for _ in entries]
    for entry, switch in zip(entries, switches):
        model.model.add(switch == kept.get(entry, 0))

    conflict = cpsat.smallest_conflict(model.model, switches, budget)
    if not conflict:
        return None
    lost = len(switches) - cpsat.total(switches)
    repair = cpsat.minimise(model.model, lost, model.binaries(), switches, budget)
    if repair.chosen is None:
        return None
    set_back = [written[entry] for entry, switch in zip(entries, switches) if switch.index not in repair.chosen]
    return Blame([written[entries[at]] for at in conflict], set_back)
