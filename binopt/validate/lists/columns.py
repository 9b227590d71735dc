"""Which declared columns a list leaves without a binary, and which of its entries no column asks for."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from ...base.findings import Finding, Label
from ...base.wording import count, numbered, series
from ...model import Column, differing_cells, label, spell, varying_rows
from ...toolchain.buildlist import BuildList

_MOST_NAMED = 3  # columns in a message
_MOST_CELLS = 4  # of each


def column_findings(listing: BuildList) -> Iterator[Finding]:
    listing = listing.by_certain_keys
    own = {column for entry in listing.binaries for column in (entry.column, *entry.listed)}
    if own == set(listing.declared):
        return
    missing, misformatted = [], []
    for column in dict.fromkeys(listing.declared):
        if column not in own:
            found = {at for route in ("keys", "launcher") for at in listing.serving(column, route, any_format=True)}
            if not found:
                missing.append(column)
            elif all(listing.wrong_formats(at, column) for at in found):
                misformatted.append((column, min(found)))
    spare = _undeclared(listing)
    if missing:
        yield _missing(listing, missing, spare)
    elif spare:
        shown = spell(listing.table.params, listing.binaries[spare[0]].column, varying_rows(listing.declared), 4)
        message = f"no declared column has the types of {numbered(spare, 'entry')}, such as {shown}"
        advice = "declare these types if the operator should take them; until then only a launcher can call the entry"
        yield Finding("entry-not-declared", message, listing.span(spare[0]), advice)
    if misformatted and not listing.custom_key:
        yield _misformatted(listing, misformatted)


def _undeclared(listing: BuildList) -> list[int]:
    types = {column.types for column in listing.declared}
    odd = {at for at, entry in enumerate(listing.binaries) if entry.column.types not in types}
    for route in ("keys", "launcher"):
        for column in listing.declared:
            if odd:
                odd.difference_update(listing.serving(column, route, any_format=True))
    return sorted(odd)


def _missing(listing: BuildList, columns: Sequence[Column], spare: Sequence[int]) -> Finding:
    table, params = listing.table, listing.table.params
    wanted = listing.with_offered_formats(columns[0])
    gaps = [differing_cells(entry.column, wanted) for entry in listing.binaries]
    near = min(range(len(gaps)), key=lambda at: len(gaps[at]), default=None)
    rows = varying_rows(listing.declared)
    if near is not None and len(rows) > _MOST_CELLS:
        rows = sorted({*gaps[near], *(varying_rows(columns[:_MOST_NAMED]) if columns[1:] else ())}) or rows
    named = "; ".join(spell(params, column, rows, _MOST_CELLS) for column in columns[:_MOST_NAMED])
    subject = "a declared column has" if len(columns) == 1 else f"{count(len(columns), 'declared column')} have"
    more = "; ..." if len(columns) > _MOST_NAMED else ""
    message = f"{subject} no entry in {os.path.basename(listing.path)}, and so no binary: {named}{more}"
    advice = "add an entry for each" if near is None else _copy(listing, near, wanted, len(columns))
    advice += f"; or take the column out of the definition for {table.soc}"
    labels = [Label(table.op.span, "the definition")] if table.op.span else []
    if spare:
        odd = min(spare, key=lambda at: len(gaps[at]))
        labels.append(Label(listing.span(odd), "no column has this entry's types, but a launcher may call it"))
    numbers = tuple(listing.declared.index(column) for column in columns)
    intended = listing.custom_key or not listing.binaries or all(_lacks_a_type(table.soc, c) for c in columns)
    code = "column-left-out" if intended else "column-not-listed"
    return Finding(code, message, listing.start, advice, columns=numbers, labels=tuple(labels))


def _copy(listing: BuildList, at: int, column: Column, columns: int) -> str:
    """An entry is never changed into another: a launcher may call it with types that are not declared."""
    entry, params = listing.binaries[at], listing.table.params
    changes = [spell(params, column, differing_cells(entry.column, column), len(params)), "a new bin_filename"]
    if entry.own_key:
        changes.append("its own simplified_key")
    if entry.listed:
        changes.append("no query lists")
    further = ", and so on while a column lacks one" if columns > 1 else ""
    return f"copy entry {at + 1} with {series(changes)}{further}"


def _lacks_a_type(soc: str | None, column: Column) -> bool:
    """A definition often has one table for all SoCs, and leaves it to the lists to omit what a chip cannot do."""
    old = soc is not None and (soc in ("ascend310p", "ascend310b", "ascend910") or soc.startswith("kirin"))
    return old and "bfloat16" in column.types


def _misformatted(listing: BuildList, found: Sequence[tuple[Column, int]]) -> Finding:
    params, (column, at) = listing.table.params, found[0]
    rows, own = listing.wrong_formats(at, column), listing.binaries[at].column
    asked, has = (series(f"{label(params, row)}={c.formats[row]}" for row in rows) for c in (column, own))
    more = f" ({count(len(found) - 1, 'more column')} likewise)" if found[1:] else ""
    message = f"the definition has {asked}, but entry {at + 1}, which has its types, has {has}{more}"
    advice = _copy(listing, at, column, len(found))
    if all(listing.offered_formats[row] <= {"ND", None} for row in rows):  # else the mode would hide the other entries
        names = series((label(params, row) for row in rows), len(rows))
        mode = f'set "format_match_mode": "FormatAgnostic" on {names} in every entry'
        advice = f"if the kernel ignores the format, {mode}; else {advice}"
    numbers = tuple(listing.declared.index(each) for each, _ in found)
    name = params[rows[0]].name
    span = listing.tensor_span(at, rows[0], "format")
    return Finding("format-not-listed", message, span, advice, tensor=name, columns=numbers)
