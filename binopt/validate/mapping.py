"""What is wrong with a mapping whatever the kernel does: the documented rules, and the toolchain's silent failures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from ..base.bitset import positions
from ..base.dtypes import DTYPES, KEYLESS
from ..base.findings import Finding, Span
from ..base.wording import count, numbered, series
from ..model import cell, differing_cells, label, place, spell, varying_rows
from ..toolchain.queries import Outcome, first_equal, lookup_key
from ..toolchain.table import Table

MOST_OF_A_KIND = 10  # findings of one code per table; the last one names all the remaining columns


def query_span(table: Table, rows: Sequence[int] = ()) -> Span | None:
    """The line of a query that is in effect: on one of `rows`, if there is one."""
    for row in (*rows, *range(len(table.params))):
        slot = table.slots[row]
        for tensor in (table.tensors[row], *([slot.base] if slot and slot.base else [])):
            if tensor.type_query or tensor.format_query:
                return place(tensor, "type_query" if tensor.type_query else "format_query") or table.op.span
    return table.op.span


def mapping_findings(table: Table, outcome: Outcome) -> list[Finding]:
    return list(_Mapping(table, outcome).findings()) if table.asked else []


def table_notes(table: Table) -> list[Finding]:
    """Oddities of the table itself."""
    notes = []
    op, soc = table.op, table.soc
    if repeats := [(c, first) for c, first in enumerate(first_equal(table.columns)) if c != first]:
        message = series((f"column {c + 1} equals column {first + 1}" for c, first in repeats), 3)
        advice = "equal columns cost no binary; was another type meant?"
        notes.append(
            Finding("equal-columns", message, op.span, advice, op.name, soc, None, tuple(c for c, _ in repeats))
        )
    for row in table.key_rows:
        if names := KEYLESS & {name for column in table.columns for name in (column.types[row], column.formats[row])}:
            tensor = table.tensors[row]
            message = f"{tensor.name} uses {series(sorted(map(str, names)))}, which CANN's key generator does not know"
            advice = "check on a device that those columns find their binaries"
            notes.append(Finding("no-usable-key", message, place(tensor), advice, op.name, soc, tensor.name))
    return notes


class _Mapping:
    def __init__(self, table: Table, outcome: Outcome) -> None:
        self._table, self._outcome = table, outcome
        self._asked = table.asked or table.columns
        self._declared = {column: index for index, column in enumerate(table.columns)}

    def findings(self) -> Iterator[Finding]:
        outcome = self._outcome
        unserved = [column for column, claims in enumerate(outcome.claims) if not claims]
        contested = [column for column, claims in enumerate(outcome.claims) if len(claims) > 1]
        keys = positions(lookup_key(self._table, self._table.columns[column]) for column in contested)
        for groups, rule in (
            ([[column] for column in unserved], self._unserved),
            ([[contested[at] for at in group] for group in keys.values()], self._contested),
            ([[column] for column in outcome.undeclared], self._undeclared),
        ):
            yield from (rule(group) for group in groups[: MOST_OF_A_KIND - 1])
            if rest := groups[MOST_OF_A_KIND - 1 :]:
                last, others = rule(rest[0]), [column for group in rest[1:] for column in group]
                message = last.message + (f"; likewise {numbered(others)}" if others else "")
                yield Finding(
                    last.code, message, last.span, last.help, last.op, last.soc, last.tensor, (*rest[0], *others)
                )
        if not outcome.merged or outcome.binaries >= outcome.binaries_before:
            yield self._saves_nothing()

    def _unserved(self, group: list[int]) -> Finding:
        (column,) = group
        if column in self._outcome.lost and (target := self._declared.get(self._asked[column])) is not None:
            key = lookup_key(self._table, self._table.columns[target])
            winner = next(b for b in self._outcome.jobs if lookup_key(self._table, self._table.columns[b]) == key)
            cause = (
                f"it asks for column {target + 1}, whose job the toolchain skips, because column {winner + 1} has the "
                "same required tensors and is built first"
            )
            advice = f"ask for column {winner + 1} instead, on every tensor, optional ones too"
        elif column in self._outcome.lost:
            cause = "its own job is skipped, because an earlier job has the same required tensors"
            advice = "make it ask for a declared column"
        else:
            cause = "its format query removes its binary, and no other binary gets a key with its formats"
            advice = "remove FormatForBinQuery from required tensors"
        message = f"{self._name(column)} is left with no binary: {cause}"
        return self._finding("column-without-binary", message, advice, group)

    def _contested(self, group: list[int]) -> Finding:
        binaries = series(binary + 1 for binary in self._outcome.claims[group[0]])
        subject = self._name(group[0]) + " is" if len(group) == 1 else f"{numbered(group)} share a lookup key, which is"
        message = f"{subject} claimed by the binaries of columns {binaries}, so which one runs is left to chance"
        if len(group) > 1:
            advice = "columns that differ only in optional tensors must all ask for the same column"
        else:
            advice = "first mend the queries that ask for undeclared columns or other formats"
        return self._finding("column-with-two-binaries", message, advice, group)

    def _undeclared(self, group: list[int]) -> Finding:
        (column,) = group
        table, asked = self._table, self._asked[column]
        changed = differing_cells(table.columns[column], asked)
        gaps = [differing_cells(declared, asked) for declared in table.columns]
        near = min(range(len(gaps)), key=lambda c: (sum(row in changed for row in gaps[c]), len(gaps[c])))
        rows = gaps[near]
        message = (
            f"column {column + 1} asks for {spell(table.params, asked, self._shown(changed + rows))}, which is not "
            f"declared, so it is compiled as declared; the nearest is column {near + 1}, which has "
            f"{spell(table.params, table.columns[near], rows)}"
        )
        advice = f"set {series(self._entry(column, row) for row in changed)} back"
        mendable = all(table.slots[row] and asked.formats[row] == table.columns[near].formats[row] for row in rows)
        if mendable and not set(rows) & set(changed):
            wanted = series(f"{label(table.params, row)} for {cell(table.columns[near], row)}" for row in rows)
            advice = f"to use column {near + 1}'s binary, also query {wanted}; else {advice}"
        return self._finding("query-not-declared", message, advice, group)

    def _saves_nothing(self) -> Finding:
        outcome = self._outcome
        if self._asked == self._table.columns:
            cause = "each equals its own list"
        elif outcome.undeclared:
            cause = "what they ask for is not declared, or is built anyway"
        else:
            cause = "every binary is still asked for (a query is applied once, never along a chain)"
        message = f"the queries fold no columns together: {cause}"
        if outcome.binaries >= outcome.binaries_before:
            message = f"the queries save nothing, leaving {count(outcome.binaries, 'binary')}: {cause}"
        advice = "remove them, or run `binopt suggest` for a mapping that saves"
        return self._finding("query-saves-nothing", message, advice, [])

    def _entry(self, column: int, row: int) -> str:
        table, slot = self._table, self._table.slots[row]
        own = table.columns[column].types[row]
        if slot is None or own is None or own == self._asked[column].types[row]:
            return f"the format query of {label(table.params, row)}"
        at = 0 if slot.axis is None else table.coordinates[column][slot.axis]
        return f"entry {at + 1} of {label(table.params, row)}'s query ({DTYPES[own].enum})"

    @cached_property
    def _varying(self) -> list[int]:
        return varying_rows(self._table.columns)

    def _shown(self, rows: list[int]) -> list[int]:
        return sorted({*rows, *self._varying}) if len(self._varying) <= 4 else sorted(set(rows))

    def _name(self, column: int) -> str:
        return f"column {column + 1} ({spell(self._table.params, self._table.columns[column], self._varying)})"

    def _finding(self, code: str, message: str, advice: str, columns: list[int]) -> Finding:
        table = self._table
        rows = [row for column in columns for row in differing_cells(table.columns[column], self._asked[column])]
        tensor = table.params[rows[0]].name if rows else None
        return Finding(code, message, query_span(table, rows), advice, table.op.name, table.soc, tensor, tuple(columns))
