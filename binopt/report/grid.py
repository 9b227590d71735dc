"""A table of types as people read it: tensors that always agree are one heading, and constant ones stand apart."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..base.bitset import positions
from ..model import Column, Param, cell, label


class Grid(NamedTuple):
    headings: list[str]  # "x, y"
    cells: list[list[str]]  # per column of the operator, one for each heading
    constant: list[str]  # "axis: int32"


def grid(params: Sequence[Param], columns: Sequence[Column]) -> Grid:
    rows = positions(tuple(cell(column, row) for column in columns) for row in range(len(params)))
    named = {cells: ", ".join(label(params, row) for row in group) for cells, group in rows.items() if cells}
    varying = [cells for cells in named if len(set(cells)) > 1] or list(named)
    return Grid(
        [named[cells] for cells in varying],
        [[cells[column] for cells in varying] for column in range(len(columns))],
        [f"{name}: {cells[0]}" for cells, name in named.items() if cells not in varying],
    )
