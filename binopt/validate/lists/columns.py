"""Which declared columns a list leaves without a binary, and which of its entries no column asks for."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...base.findings import Finding, Label
from ...base.wording import count, numbered, series
from ...model import Column, differing_cells, label, spell, varying_rows
from ...toolchain.buildlist import BuildList

_PLAIN_FORMATS = ("NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN")  # FormatDefault takes these for ND
_MOST_NAMED = 3  # columns in a message
_MOST_CELLS = 4  # of each


def column_findings(listing: BuildList) -> Iterator[Finding]:
    if listing.optional_in_key and (listing.key_mode != "1" or listing.optional_mode == "gen_placeholder"):
        listing = replace(listing, key_mode="0", optional_mode=None)  # only the required tensors are certain to count
    own = {column for entry in listing.binaries for column in (entry.column, *entry.listed)}
    missing, misformatted = [], []
    for column in dict.fromkeys(listing.declared):
        if column not in own:
            found = {at for route in ("keys", "launcher") for at in listing.serving(column, route, any_format=True)}
            if not found:
                missing.append(column)
            elif all(_wrong_formats(listing, at, column) for at in found):
                misformatted.append((column, min(found)))
    spare = _undeclared(listing)
    if missing:
        yield _missing(listing, missing, spare)
    elif spare:
        shown = spell(listing.table.params, listing.binaries[spare[0]].column, varying_rows(listing.declared), 4)
        message = f"no declared column has the types of {numbered(spare, 'entry')}, such as {shown}"
        advice = "remove what no call needs, or declare it"
        yield Finding("entry-not-declared", message, listing.span(spare[0]), advice)
    if misformatted and not listing.custom_key:
        yield _misformatted(listing, misformatted)


def _wrong_formats(listing: BuildList, at: int, column: Column) -> list[int]:
    """The rows of an entry's key on which it does not answer to the column's format."""
    entry = listing.binaries[at]

    def fits(row: int) -> bool:
        form, asked = entry.tensors[row], column.formats[row]
        mode = form and form.format_mode
        as_nd = mode == "FormatAgnostic" or (mode == "FormatDefault" and asked in _PLAIN_FORMATS)
        return any(each.formats[row] in (asked, "ND" if as_nd else asked) for each in (entry.column, *entry.listed))

    return [row for row in listing.key_rows[at] if not fits(row)]


def _undeclared(listing: BuildList) -> list[int]:
    types = {column.types for column in listing.declared}
    odd = [at for at, entry in enumerate(listing.binaries) if entry.column.types not in types]
    if not odd:
        return []
    routes = ("keys", "launcher")
    asked = {at for c in listing.declared for route in routes for at in listing.serving(c, route, any_format=True)}
    return [at for at in odd if at not in asked]


def _missing(listing: BuildList, columns: Sequence[Column], spare: Sequence[int]) -> Finding:
    table, params = listing.table, listing.table.params
    gaps = [differing_cells(entry.column, columns[0]) for entry in listing.binaries]
    near = min(spare or range(len(gaps)), key=lambda at: len(gaps[at]), default=None)
    rows = varying_rows(listing.declared)
    if near is not None and len(rows) > _MOST_CELLS:
        rows = sorted({*gaps[near], *(varying_rows(columns[:_MOST_NAMED]) if columns[1:] else ())}) or rows
    named = "; ".join(spell(params, column, rows, _MOST_CELLS) for column in columns[:_MOST_NAMED])
    subject = "a declared column has" if len(columns) == 1 else f"{count(len(columns), 'declared column')} have"
    more = "; ..." if len(columns) > _MOST_NAMED else ""
    message = f"{subject} no entry in {os.path.basename(listing.path)}, and so no binary: {named}{more}"
    advice, span = "add an entry for each", listing.start
    if near is not None:
        cells = spell(params, columns[0], gaps[near])
        advice = f"copy entry {near + 1} with {cells} and a new bin_filename{', and so on' if len(columns) > 1 else ''}"
        if spare:
            advice, span = (
                f"no column has the types of entry {near + 1}: give it {cells}, or copy it",
                listing.span(near),
            )
    advice += f"; or take the column out of the definition for {table.soc}"
    labels = (Label(table.op.span, "the definition"),) if table.op.span else ()
    numbers = tuple(listing.declared.index(column) for column in columns)
    intended = listing.custom_key or not listing.binaries or all(_lacks_a_type(table.soc, c) for c in columns)
    code = "column-left-out" if intended else "column-not-listed"
    return Finding(code, message, span, advice, columns=numbers, labels=labels)


def _lacks_a_type(soc: str | None, column: Column) -> bool:
    """A definition often has one table for all SoCs, and leaves it to the lists to omit what a chip cannot do."""
    old = soc is not None and (soc in ("ascend310p", "ascend310b", "ascend910") or soc.startswith("kirin"))
    return old and "bfloat16" in column.types


def _misformatted(listing: BuildList, found: Sequence[tuple[Column, int]]) -> Finding:
    params, (column, at) = listing.table.params, found[0]
    rows, own = _wrong_formats(listing, at, column), listing.binaries[at].column
    asked, has = (series(f"{label(params, row)}={c.formats[row]}" for row in rows) for c in (column, own))
    more = f" ({count(len(found) - 1, 'more column')} likewise)" if found[1:] else ""
    message = f"the definition has {asked}, but entry {at + 1}, which has its types, has {has}{more}"
    needed = own.formats in {each.formats for each in listing.declared}
    advice = f"add an entry with {asked}" if needed else f'set "format" to {asked}'
    advice += '; or, if the kernel ignores the format, use ND with "format_match_mode": "FormatAgnostic"'
    numbers = tuple(listing.declared.index(each) for each, _ in found)
    name = params[rows[0]].name
    span = listing.tensor_span(at, rows[0], "format")
    return Finding("format-not-listed", message, span, advice, tensor=name, columns=numbers)
