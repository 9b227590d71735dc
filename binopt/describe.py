"""Columns in words."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .model import Column, Param


def cell(column: Column, row: int) -> str:
    """A type, with its format unless that is ND."""
    name, layout = column.types[row], column.formats[row]
    return "absent" if name is None else name if layout == "ND" else f"{name}/{layout}"


def label(params: Sequence[Param], row: int) -> str:
    """A tensor's name, with its side if the other side has that name too."""
    param = params[row]
    return f"{param.name} ({param.io})" if sum(other.name == param.name for other in params) > 1 else param.name


def spell(params: Sequence[Param], column: Column, rows: Iterable[int] | None = None, most: int = 6) -> str:
    """'x=int16, y=int16/NC'."""
    chosen = list(range(len(params)) if rows is None else rows)
    return ", ".join(f"{label(params, row)}={cell(column, row)}" for row in chosen[:most]) + ", ..." * (
        len(chosen) > most
    )


def differing_cells(one: Column, other: Column) -> list[int]:
    """The rows on which two columns differ in type or format."""
    pairs = zip(zip(one.types, one.formats), zip(other.types, other.formats))
    return [row for row, (a, b) in enumerate(pairs) if a != b]


def varying_rows(columns: Sequence[Column]) -> list[int]:
    """The rows that tell the columns apart; all of them if none does."""
    rows = range(len(columns[0].types) if columns else 0)
    return [row for row in rows if len({(c.types[row], c.formats[row]) for c in columns}) > 1] or list(rows)
