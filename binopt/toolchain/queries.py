"""What CANN builds from a table, and which binary then serves each column. No solver."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..model import Column, ServedBy
from .table import Table

Key = tuple[str | None, ...]


@dataclass(frozen=True)
class Outcome:
    """A binary is named by the first column equal to the one that it is compiled as."""

    binaries_before: int  # with no query
    jobs: dict[int, tuple[int, ...]]  # per binary, in build order: the columns that it was asked to serve
    claims: tuple[tuple[int, ...], ...]  # per column: the binaries that claim its lookup key
    undeclared: tuple[int, ...] = ()  # columns whose substitution is no declared column
    lost: tuple[int, ...] = ()  # columns whose job was skipped for repeating a key
    merged: bool = False  # some job has several columns

    @property
    def binaries(self) -> int:
        return len(self.jobs)

    @property
    def compiled(self) -> tuple[int, ...]:
        return tuple(sorted(self.jobs))

    @property
    def served_by(self) -> tuple[ServedBy, ...]:
        return tuple(claims[0] if len(claims) == 1 else "ambiguous" if claims else None for claims in self.claims)

    @property
    def sound(self) -> bool:
        """Every column has exactly one binary."""
        return all(len(claims) == 1 for claims in self.claims)


def lookup_key(table: Table, types_of: Column, formats_of: Column | None = None) -> Key:
    """The types and formats of the required and dynamic tensors."""
    types, formats = types_of.types, (formats_of or types_of).formats
    if len(table.key_rows) == len(types):
        return types + formats
    return tuple([side[row] for side in (types, formats) for row in table.key_rows])


def lookup_keys(table: Table) -> list[Key]:
    return [lookup_key(table, column) for column in table.columns]


def first_equal(columns: Sequence[Column]) -> list[int]:
    """For each column, the first one equal to it."""
    first: dict[Column, int] = {}
    return [first.setdefault(column, index) for index, column in enumerate(columns)]


def folds(table: Table, outcome: Outcome) -> list[tuple[int, int]]:
    """`(column, binary)` wherever a query puts a column on other code than it would run on with no query."""
    if table.asked is None:
        return []
    names, plain = first_equal(table.columns), evaluate_asked(table, None).claims
    return [
        (column, binary)
        for column, claims in enumerate(outcome.claims)
        for binary in claims
        if binary != names[column] and binary not in plain[column]
    ]


def evaluate(table: Table) -> Outcome:
    """The outcome of the table with the queries that it has."""
    return evaluate_asked(table, table.asked)


def evaluate_asked(table: Table, asked: Sequence[Column] | None) -> Outcome:
    """The outcome if each column, with the queries substituted, reads as in `asked`; None is no query at all."""
    columns = table.columns
    keys = lookup_keys(table)
    jobs: dict[int, list[int]] = defaultdict(list)
    undeclared = []
    merged = False
    if asked is not None:
        last = {column: index for index, column in enumerate(columns)}
        for index, target in enumerate(asked):
            if target in last:
                jobs[last[target]].append(index)
            else:
                undeclared.append(index)
        merged = any(len(members) > 1 for members in jobs.values())
        for index in undeclared:
            jobs[index].append(index)
    if not merged:
        for index in range(len(columns)):
            jobs.setdefault(index, [index])

    names = first_equal(columns)
    built: dict[int, tuple[int, ...]] = {}
    built_keys: set[Key] = set()
    claims: dict[Key, list[int]] = defaultdict(list)
    lost: list[int] = []
    for job, members in sorted(jobs.items()):
        if keys[job] in built_keys:
            lost += members
            continue
        built_keys.add(keys[job])
        built[names[job]] = tuple(sorted(members))
        for key in {lookup_key(table, columns[member], columns[job]) for member in members}:
            claims[key].append(names[job])
    per_column = tuple(tuple(claims.get(key, ())) for key in keys)
    return Outcome(len(set(keys)), built, per_column, tuple(undeclared), tuple(sorted(lost)), merged)
