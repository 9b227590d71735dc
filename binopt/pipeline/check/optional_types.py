"""Declared types of optional tensors that have no entry in a build list, and run on the binary of another type."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from ...base.findings import Finding, Label, Span
from ...base.wording import count
from ...model import Column, differing_cells, label, spell
from ...toolchain.buildlist import BuildList
from ..context import OperatorContext
from .kernel_text import KernelText


class _Clash(NamedTuple):
    column: Column
    at: int  # the entry that it runs on
    row: int
    how: str  # the kernel sees the row's type
    span: Span


def optional_type_notes(context: OperatorContext, listing: BuildList, text: KernelText) -> Iterator[Finding]:
    """An optional tensor is no part of a lookup key, so the call succeeds. It is wrong if the kernel uses the type."""
    if listing.mismatch or listing.custom_key or not (guests := _guests(listing)):
        return
    settings, table = context.settings, listing.table
    follow = settings.verbose or settings.kernel or context.config.kernel or text.is_small
    if follow:
        clashes = list(_seen_by_kernel(context, listing, guests, text))
    else:
        clashes = list(_named_by_kernel(listing, guests, text, "--verbose finds out whether that matters"))
    if not clashes:
        return
    column, at, row, how, seen_at = min(clashes, key=lambda clash: clash.span.path.count(os.sep))  # nearest the top
    name, compiled = label(table.params, row), listing.binaries[at].column.types[row]
    more = f" (and {count(len(clashes) - 1, 'more column')} like it)" if clashes[1:] else ""
    yield Finding(
        "optional-type-not-listed",
        f"the column with {spell(table.params, column, [row])} has no entry{more}, and runs on entry {at + 1}, which "
        f"has {compiled}: no lookup sees the type of an optional tensor, but the kernel {how}",
        listing.tensor_span(at, row, "dtype"),
        f"check the results; if they are wrong, let the kernel take the type of {name} from the tiling data, or take "
        "the column out of the definition. A further entry would have the same key, and never run",
        table.op.name,
        table.soc,
        table.params[row].name,
        labels=(Label(seen_at, "the type is seen here"),),
        prominent=True,
    )


def _guests(listing: BuildList) -> dict[Column, int]:
    """The columns with no entry, each with the first entry that has its key. Folds are judged elsewhere."""
    if {entry.column for entry in listing.binaries}.issuperset(listing.declared):
        return {}
    listing, first = listing.by_certain_keys, dict[Column, int]()
    for column, at in listing.key_sharers:
        first.setdefault(column, at)
    folded = {column for column, _ in listing.folds} if first else set()
    return {column: at for column, at in first.items() if column not in folded}


def _seen_by_kernel(
    context: OperatorContext, listing: BuildList, guests: dict[Column, int], text: KernelText
) -> Iterator[_Clash]:
    columns = list(dict.fromkeys((*guests, *(listing.binaries[at].column for at in guests.values()))))
    evidence = context.evidence(listing.table.soc, listing.table.params, columns)
    if evidence.kernel.unknown and not evidence.kernel.type_uses:
        yield from _named_by_kernel(listing, guests, text, "it could not be followed further")
    for column, at in guests.items():
        pair = columns.index(column), columns.index(listing.binaries[at].column)
        if not evidence.basis(*pair) and (uses := evidence.type_uses(*pair)):
            yield _Clash(column, at, uses[0].row, uses[0].how, uses[0].span)


def _named_by_kernel(listing: BuildList, guests: dict[Column, int], text: KernelText, caveat: str) -> Iterator[_Clash]:
    rows = {column: differing_cells(column, listing.binaries[at].column) for column, at in guests.items()}
    macros = {row: f"DTYPE_{listing.table.params[row].name.upper()}" for each in rows.values() for row in each}
    mentions = {row: span for row, macro in macros.items() if (span := text.first_mention(macro))}
    for column, at in guests.items():
        if named := [row for row in rows[column] if row in mentions]:
            yield _Clash(column, at, named[0], f"names {macros[named[0]]} ({caveat})", mentions[named[0]])
