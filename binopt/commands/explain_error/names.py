"""From the names in an error to those of the definition: operators, tensors and chips."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from ...base.findings import error
from ...base.wording import nearest, plain_name, series
from ...read.errors.wordings import Failure
from ...toolchain.chips import compute_unit
from .subject import Candidate, Tensors

_CALL_VARIANT = re.compile(r"^Inplace|(?:V\d+|s|Tensor|Scalar|WeightN[zZ])$")
_ALSO_MEANS = {"ascend950": "ascend910_95"}  # its earlier name
_DISTINCTIVE = 3  # so many names of tensors tell an operator, even under another call's name


def soc_of_chip(chip: str, declared: Collection[str]) -> str:
    """A chip's name as AddConfig has it."""
    soc = compute_unit(chip).lower()
    return next((name for name in (chip.lower(), soc, _ALSO_MEANS.get(soc, soc)) if name in declared), soc)


def rows_named(tensors: Tensors, name: str) -> list[int]:
    """By the name that a generated aclnn call gives a tensor, or else by the definition's."""
    inputs, outputs = ([own for own, io in tensors if io == side] for side in ("input", "output"))

    def in_call(own: str, io: str) -> str:
        if own in inputs and own in outputs:
            return f"{own}Ref"
        return own if io == "input" else "out" if len(outputs) == 1 else f"{own}Out"

    wanted = {plain_name(name), plain_name(name.removesuffix("Optional"))}
    rows = [row for row, tensor in enumerate(tensors) if plain_name(in_call(*tensor)) in wanted]
    wanted.add(plain_name(name.removesuffix("Optional").removesuffix("Out")))
    return rows or [row for row, (own, _) in enumerate(tensors) if plain_name(own) in wanted]


def subjects(failure: Failure, operators: Sequence[Candidate], elsewhere: str) -> list[Candidate]:
    """The operators that the failure is about. Raises BinoptError if there is none, or no way to choose."""
    known = [op.name for op in operators]
    names = {operand.name for operand in failure.operands if operand.name and failure.kind == "named"}
    fitting = [op for op in operators if all(rows_named(op.tensors, name) for name in names)]
    mentioned = [failure.op] if failure.op else [*failure.nearby, *(_CALL_VARIANT.sub("", n) for n in failure.nearby)]
    for candidates in (fitting, operators) if len(names) < _DISTINCTIVE or not fitting else (fitting,):
        for name in mentioned:
            if found := [op for op in candidates if plain_name(op.name) == plain_name(name)]:
                return found
    if mentioned and (len(names) < _DISTINCTIVE or not fitting):
        advice = elsewhere
        if not failure.op:
            advice += ". If that call runs an operator of another name, give it with --op"
        if similar := nearest(mentioned[0], known, cutoff=0.8):
            advice += f". The nearest name here is {similar}"
        raise error("not-an-operator", f"the error is about {mentioned[0]}, which is not defined here", help=advice)
    if not fitting:
        message = "no operator here" + (f" has the tensors {series(sorted(names))}" if names and known else "")
        raise error("not-an-operator", message, help=elsewhere)
    fitting = [op for op in fitting if len(op.tensors) == len(failure.operands)] or fitting
    if len(several := dict.fromkeys(op.name for op in fitting)) > 1:
        message = f"the error does not name its operator, and several fit: {series(several)}"
        raise error("bad-setting", message, help="pick one with --op")
    return fitting
