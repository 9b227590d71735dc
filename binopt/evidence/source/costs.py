"""Notes on what a kernel's build costs besides its columns. No query changes these."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...base.dtypes import DTYPES
from ...base.findings import Finding, Label
from ...base.wording import count, series
from ...model import label, place
from ...read.files.cache import SourceTree
from ...read.project.keymode import implementation_modes
from ...toolchain.table import Table
from .templates import Selection, read_selection
from .unit import Unit
from .view import tracer_for

_MANY_INSTANCES = 16  # in one binary


def mode_notes(tree: SourceTree, table: Table) -> Iterator[Finding]:
    names, span = implementation_modes(tree, table.op, table.soc)
    if len(names) > 1:
        message = f"each binary is compiled {len(names)} times, once for each implementation mode: {series(names)}"
        advice = "drop the modes that no caller asks for"
        yield Finding("implementation-modes", message, span, advice, table.op.name, table.soc)


def template_notes(unit: Unit, table: Table, tables: Sequence[Table]) -> Iterator[Finding]:
    """`tables` has every SoC's, since they may share one selection. Raises BinoptError."""
    if not any(file.find("ASCENDC_TPL_SEL") for file in unit.edges):
        return
    traces = tracer_for(unit, table.op, table.soc, table.params, table.columns).traces([c.types for c in table.columns])
    reaches = dict.fromkeys(trace.reach for trace in traces)
    read = {reach: found for reach in reaches if (found := read_selection(unit, reach, table.params))}
    if len(read) < len(reaches) or any(reach.gap for reach in reaches):
        return
    chosen = {column: read[trace.reach] for column, trace in zip(table.columns, traces)}
    kinds = {
        (
            id(each),
            *(c.types[row] for row in each.types.values()),
            *(c.formats[row] for row in each.formats.values()),
        ): c
        for c, each in chosen.items()
    }
    counts = {column: chosen[column].instances(column) for column in kinds.values()}
    largest = max(counts, key=counts.__getitem__)
    if counts[largest] >= _MANY_INSTANCES:
        holds = "each binary holds" if len(set(counts.values())) == 1 else "a binary holds up to"
        message = f"{holds} {count(counts[largest], 'instance')} of the kernel's template, and no query changes that"
        advice = "select only the combinations that the tiling function can choose for a column's types"
        span = chosen[largest].span
        yield Finding("template-instances", message, span, advice, table.op.name, table.soc)
    for selection in read.values():
        yield from _undeclared_types(selection, table, tables)


def _undeclared_types(selection: Selection, table: Table, tables: Sequence[Table]) -> Iterator[Finding]:
    for name, row in selection.types.items():
        param, tensor = table.params[row], table.tensors[row]
        rows = ((each, at) for each in tables for at, other in enumerate(each.params) if other[:2] == param[:2])
        declared = {column.types[at] for each, at in rows for column in each.columns}
        selected = {value for group in selection.groups for value in group.get(name, ())}
        if lacking := [dtype for dtype in DTYPES if dtype in selected - declared]:
            message = (
                f"the kernel's templates select {series(lacking)} for {label(table.params, row)}, "
                "but the definition does not declare that, so no binary is built for it"
            )
            advice = (
                "add a column for each type that the operator should take, and remove the others from the selection"
            )
            yield Finding(
                "template-type-undeclared",
                message,
                place(tensor, "types") or table.op.span,
                advice,
                table.op.name,
                table.soc,
                param.name,
                labels=(Label(selection.span, f"selected here, as {name}"),),
                prominent=True,
            )
