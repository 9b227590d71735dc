"""The solver's problem: tables, the query entries behind their columns, and what each column may run on."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_

from ..base.bitset import bits, positions, sets_by
from ..model import Column, Io, Tensor
from ..toolchain.queries import Key, Outcome, evaluate_asked, first_equal, lookup_keys
from ..toolchain.table import Slot, Table


@dataclass(frozen=True)
class QueryVariable:
    """A query that could be written. Tensors that come from one piece of text have one variable."""

    place: Hashable
    types: tuple[str, ...]
    now: tuple[str, ...]  # what it asks for at present; the types themselves if there is no query

    @property
    def varies(self) -> bool:
        """Whether there is anything to choose."""
        return len({*self.types, *self.now}) > 1

    def __hash__(self) -> int:
        return hash(self.place)  # the lists can have thousands of entries


QueryEntry = tuple[QueryVariable, int]
Values = dict[QueryVariable, list[str]]  # a variable that is absent stays as it is


def place_of(tensor: Tensor, io: Io, soc: str | None) -> Hashable:
    return tensor.origin.site or (io, tensor.name, soc)


def variable_of(slot: Slot, io: Io) -> QueryVariable:
    return QueryVariable(place_of(slot.tensor, io, slot.soc), slot.types, slot.query or slot.types)


@dataclass(frozen=True, eq=False)
class TableProblem:
    """A table, which may stand for several SoCs that have the very same one."""

    table: Table
    now: Outcome
    allowed: Sequence[int]  # per column, the set of the binaries that may serve it
    weight: int = 1

    @cached_property
    def variables(self) -> tuple[QueryVariable | None, ...]:
        return tuple(slot and variable_of(slot, param.io) for slot, param in zip(self.table.slots, self.table.params))

    @cached_property
    def names(self) -> list[int]:
        return first_equal(self.table.columns)

    @cached_property
    def keys(self) -> list[Key]:
        return lookup_keys(self.table)

    @cached_property
    def by_key(self) -> dict[Key, list[int]]:
        return positions(self.keys)

    @cached_property
    def allowed_for_key(self) -> dict[Key, int]:
        """The columns of one key cannot be told apart at run time, so a binary must suit them all."""
        return {key: reduce(and_, (self.allowed[c] for c in columns)) for key, columns in self.by_key.items()}

    @cached_property
    def asked(self) -> Sequence[Column]:
        return self.table.asked or self.table.columns

    @cached_property
    def has_format_query(self) -> bool:
        return any(asked.formats != column.formats for asked, column in zip(self.asked, self.table.columns))

    @cached_property
    def distinct(self) -> int:
        """The set of the columns that are the first of their equals."""
        return bits(set(self.names))

    @cached_property
    def with_type(self) -> list[dict[str | None, int]]:
        """Per row and type, the set of the columns that have it."""
        return [sets_by(column.types[row] for column in self.table.columns) for row in range(len(self.variables))]

    @cached_property
    def with_formats(self) -> dict[tuple[str | None, ...], int]:
        return sets_by(column.formats for column in self.table.columns)

    @property
    def can_save(self) -> bool:
        """False if some binary is indispensable to each key; True promises nothing."""
        alone = {mask for mask in self.allowed_for_key.values() if mask.bit_count() == 1}
        return len(alone) < self.now.binaries

    def entry(self, column: int, row: int) -> QueryEntry | None:
        variable, slot = self.variables[row], self.table.slots[row]
        if variable is None or slot is None:
            return None
        return variable, 0 if slot.axis is None else self.table.coordinates[column][slot.axis]

    def is_fixed(self, row: int, frozen: Collection[Hashable]) -> bool:
        variable = self.variables[row]
        return variable is None or variable.place in frozen

    def outcome(self, values: Mapping[QueryVariable, Sequence[str]]) -> Outcome:
        """What the toolchain builds if the table has a query, and these variables have these values."""
        rows = []
        for row, (variable, slot) in enumerate(zip(self.variables, self.table.slots)):
            if variable is None or slot is None or variable not in values:
                rows.append([column.types[row] for column in self.asked])
            else:
                axis, chosen = slot.axis, values[variable]
                rows.append([chosen[0 if axis is None else picks[axis]] for picks in self.table.coordinates])
        return evaluate_asked(
            self.table, [Column(types, asked.formats) for types, asked in zip(zip(*rows), self.asked)]
        )

    def keeps_promise(self, outcome: Outcome) -> bool:
        """One allowed binary per column, each compiled before, and no query that misses."""
        served = all(len(claims) == 1 and mask >> claims[0] & 1 for claims, mask in zip(outcome.claims, self.allowed))
        repeats = any(len({self.keys[c] for c in job}) < len(job) for job in outcome.jobs.values())
        return served and not repeats and not outcome.undeclared and outcome.jobs.keys() <= self.now.jobs.keys()


@dataclass
class Answer:
    values: Values
    binaries: dict[TableProblem, int]
    bounds: dict[TableProblem, int]
    fewest_edits: bool = True

    @property
    def edits(self) -> int:
        return sum(new != old for variable, values in self.values.items() for new, old in zip(values, variable.now))

    def absorb(self, other: Answer) -> None:
        """Add the answer to an independent problem."""
        self.values |= other.values
        self.binaries |= other.binaries
        self.bounds |= other.bounds
        self.fewest_edits &= other.fewest_edits
