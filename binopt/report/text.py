"""Tables of columns as text, and the output of `check`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..base.findings import Finding
from ..base.paths import shown
from ..base.wording import count
from ..model import ServedBy
from ..pipeline.options import FEW_OPERATORS
from ..pipeline.results import CheckedTable, TableResult
from .findings import print_brief_findings, tally
from .grid import grid
from .socs import across_socs, subject
from .terminal import Piece, Terminal
from .totals import CHANGE_HEADINGS, change_rows, growth

MOST_COLUMNS = 40  # of one table, unless all are asked for


def is_few(tables: Sequence[TableResult]) -> bool:
    return len({(table.path, table.op) for table in tables}) <= FEW_OPERATORS


def binary_cell(column: int, server: ServedBy) -> Piece:
    if server is None or server == "ambiguous":
        return "NONE" if server is None else "SEVERAL", "red"
    return ("own", "dim") if server == column else (f"-> {server + 1}", "green")


def print_columns(out: Terminal, table: TableResult, extra: dict[str, list[Piece]], most: int | None) -> None:
    """A line for each column of the operator: its types, and then the `extra` cells."""
    headings, cells, constant = grid(table.params, table.columns)
    rows = [[str(at + 1), *types, *(values[at] for values in extra.values())] for at, types in enumerate(cells[:most])]
    out.table(["column", *headings, *extra], rows, right=[0])
    if len(rows) < len(table.columns):
        out.line((f"... and {count(len(table.columns) - len(rows), 'more column')}; `binopt explain` shows all", "dim"))
    elif constant:
        out.prose(f"In every column: {'; '.join(constant)}", "dim")


def print_check(out: Terminal, tables: Sequence[CheckedTable], findings: Sequence[Finding], verbose: bool) -> None:
    few = is_few(tables)
    for table, socs in across_socs(tables) if few else ():
        figures = f"{count(len(table.columns), 'column')}, {count(table.binaries, 'binary')}"
        if table.binaries != table.binaries_before:
            figures += f" ({table.binaries_before} without the queries)"
        if table.build_list:
            figures += f"; {shown(table.build_list.path)} decides the build, with {table.build_list.binaries}"
        out.line((subject(table.op, socs), "bold"), f": {figures}")
        if verbose or any(server != column for column, server in enumerate(table.served_by)):
            extra = {"binary": [binary_cell(*pair) for pair in enumerate(table.served_by)]}
            if any(table.evidence):
                extra["evidence"] = [basis or "" for basis in table.evidence]
            print_columns(out, table, extra, MOST_COLUMNS)
            out.line()
    print_brief_findings(out, findings, verbose, few)
    operators = len({(table.path, table.op) for table in tables})
    built = f"Checked {count(operators, 'operator')}, {count(sum(table.built for table in tables), 'binary')}. "
    out.line(built if tables else "", tally(findings))


def print_changes(out: Terminal, changes: Sequence[Mapping[str, Any]]) -> None:
    """The change in binaries and instances since an older revision."""
    if rows := change_rows(changes):
        out.table(CHANGE_HEADINGS, rows, right=[2, 3, 4, 5])
    out.line((growth(changes), "bold"))
