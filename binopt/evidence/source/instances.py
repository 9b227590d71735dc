"""The instances of a kernel in each binary of a table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...base.lazy import attached
from ...model import Column, Operator, Param
from .keys import Keys, read_tested_keys
from .liveness import Reach
from .precompile import Chip, Precompile, chip_of, uncountable
from .templates import read_selection
from .trace import Tracer
from .unit import Unit
from .view import tracer_for

_CHOOSING_KEYS = re.compile(r"--tiling_key=\d|--kernel-template-input=.")


class Compilation(NamedTuple):
    """Of the binary of one column, and of those that read the same text."""

    run: Precompile
    keys: Keys


def compilations(
    unit: Unit, op: Operator, soc: str | None, params: Sequence[Param], columns: Sequence[Column]
) -> list[Compilation]:
    """One for each column. It shares the work of a proof on the same columns. Raises BinoptError."""
    for span, option in unit.options.harmless:
        if _CHOOSING_KEYS.match(option):
            raise uncountable(f"the option {option.partition('=')[0]} chooses among the keys", span)
    tracer = tracer_for(unit, op, soc, params, columns)
    traces = tracer.traces([column.types for column in columns])
    tests_the_chip, tests_formats = _what_is_tested(unit)
    chip = chip_of(soc) if tests_the_chip else None
    return [
        _compilation(tracer, trace.reach, chip, column.formats if tests_formats else ())
        for column, trace in zip(columns, traces)
    ]


@attached
def _what_is_tested(unit: Unit) -> tuple[bool, bool]:
    """Whether a condition may depend on the chip, and on a format. If not, SoCs and columns share the work."""
    conditions = (group.condition for file in unit.edges for chain in file.chains for group in chain)
    text = " ".join((*conditions, *unit.users))
    return unit.tests_the_soc or "__DAV_" in text, "FORMAT_" in text


@attached
def _compilation(tracer: Tracer, reach: Reach, chip: Chip | None, formats: Sequence[str | None]) -> Compilation:
    """A header that is missing, such as a submodule's, is taken to add no key if the rest of the kernel has some."""
    given = {f"FORMAT_{param.name.upper()}": name and f"FORMAT_{name}" for param, name in zip(tracer.params, formats)}
    run = Precompile(tracer.unit, reach, chip, given)
    keys = read_selection(run, tracer.params) or read_tested_keys(run)
    if reach.gap and not (reach.gap.missing and keys.site):
        raise uncountable(reach.gap.reason, reach.gap.span)
    return Compilation(run, keys)
