"""The macros that the compiler driver defines for a column."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...base.dtypes import DTYPES
from ...model import Operator, Param

Types = tuple[str | None, ...]


class Binding(NamedTuple):
    """One macro and the rows that it may stand for."""

    rows: tuple[int, ...]
    numeric: bool  # ORIG_DTYPE_, a DT_* number; else DTYPE_, a C++ type
    certain: bool  # it stands for its one row, and is undefined where that tensor is absent

    def spelling(self, types: Types) -> str | None:
        """The token that a certain macro expands to; None if it is undefined."""
        name = types[self.rows[0]]
        if name is None:
            return None
        dtype = DTYPES.get(name)
        return (dtype and (dtype.enum if self.numeric else dtype.kernel_type)) or f"unknown${name}"


def bindings(op: Operator, params: Sequence[Param], columns: Sequence[Types]) -> dict[str, Binding]:
    """The driver takes its names from the definition, by position; a build list may spell them otherwise."""
    rows: dict[str, list[int]] = {}
    doubtful = set()
    for io, tensors in (("input", op.inputs), ("output", op.outputs)):
        side = [row for row, param in enumerate(params) if param.io == io]
        inputs = {name: taken[0] for name, taken in rows.items() if taken}
        for position, row in enumerate(side):
            names = {params[row].name.upper(), *(tensor.name.upper() for tensor in tensors[position : position + 1])}
            for name in sorted(names):
                if name not in inputs:
                    taken = [name]
                elif all(types[inputs[name]] is not None for types in columns):
                    taken = [f"{name}_REF"]
                else:  # where the input is absent, the output has the plain name
                    taken = [name, f"{name}_REF"]
                for key in taken:
                    if key in rows or len(names) > 1 or len(taken) > 1:
                        doubtful.add(key)
                    rows.setdefault(key, []).append(row)
        for tensor in tensors[len(side) :]:
            doubtful.add(tensor.name.upper())
            rows.setdefault(tensor.name.upper(), [])
    return {
        prefix + name: Binding(tuple(taken), prefix != "DTYPE_", name not in doubtful)
        for name, taken in rows.items()
        for prefix in ("DTYPE_", "ORIG_DTYPE_")
    }
