"""What a kernel's build costs besides its columns. No query changes these."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...base.dtypes import DTYPES
from ...base.findings import Finding, Label, Span
from ...base.wording import count, series
from ...model import Column, Param, label, place
from ...read.files.cache import SourceTree
from ...read.project.keymode import implementation_modes
from ...toolchain.table import Table
from .instances import Compilation, compilations
from .keys import TILING_KEY, Keys
from .unit import Unit
from .waste import TypeChoice, Unused, type_choices, unused_arguments

_MANY_INSTANCES = 16  # in one binary
_RELOCATABLE = "--op_relocatable_kernel_binary=true"


@dataclass(frozen=True)
class KernelCost:
    """One kernel, on one SoC, against a list of columns."""

    unit: Unit
    params: Sequence[Param]
    columns: Sequence[Column]
    compiled: Sequence[Compilation]  # per column

    @property
    def instances(self) -> list[int]:
        """Per column, in the binary that is compiled as that column."""
        return [len(each.keys.of(column)) for each, column in zip(self.compiled, self.columns)]

    @property
    def relocatable(self) -> Span | None:
        """The option that has each binary compiled a second time."""
        return next((span for span, option in self.unit.options.harmless if option == _RELOCATABLE), None)

    def type_choices(self) -> list[TypeChoice]:
        return type_choices(self.compiled, self.params, self.columns)

    def unused_arguments(self) -> list[Unused]:
        return list(unused_arguments(self.compiled, self.columns))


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
    selections = [keys for _, keys in compilations(unit, table.op, table.soc, table.params, table.columns)]
    counts = [len(keys.of(column)) for keys, column in zip(selections, table.columns)]
    largest = selections[counts.index(max(counts))]
    if max(counts) >= _MANY_INSTANCES and largest.site and TILING_KEY not in largest.names:
        holds = "each binary holds" if len(set(counts)) == 1 else "a binary holds up to"
        message = f"{holds} {count(max(counts), 'instance')} of the kernel's template, and no query changes that"
        advice = "select only the combinations that the tiling function can choose for a column's types"
        yield Finding("template-instances", message, largest.site.span, advice, table.op.name, table.soc)
    for keys in dict.fromkeys(selections):
        yield from _undeclared_types(keys, table, tables)


def _undeclared_types(keys: Keys, table: Table, tables: Sequence[Table]) -> Iterator[Finding]:
    for name, row in keys.types.items():
        param, tensor = table.params[row], table.tensors[row]
        rows = ((each, at) for each in tables for at, other in enumerate(each.params) if other[:2] == param[:2])
        declared = {column.types[at] for each, at in rows for column in each.columns}
        selected = keys.values(name) - declared
        lacking = [dtype for dtype in DTYPES if dtype in selected]
        if lacking and keys.site:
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
                labels=(Label(keys.site.span, f"selected here, as {name}"),),
                prominent=True,
            )
