"""An operator as a package has it: the columns that it declares, and whether each reaches its files on each route."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...base.dtypes import PLAIN_FORMATS
from ...base.findings import Span
from ...model import Column, Param
from ...toolchain.build import Binary, Build
from .lookups import Fault
from .sidecar import Operand, binary_of


class Listed(NamedTuple):
    """A binary that some index names."""

    operands: tuple[Operand, ...]  # empty if nothing says what it is for
    faults: Mapping[str, Fault]  # by the route on which it is not reached


@dataclass(frozen=True)
class PackagedOperator:
    """For one SoC, in one vendor directory."""

    name: str
    soc: str
    span: Span  # of its ops-info, or else of its indexes
    params: tuple[Param, ...]
    columns: tuple[Column, ...]  # the declared ones; with `undeclared`, those that the indexes list
    listed: tuple[Listed, ...]
    undeclared: str | None  # why ops-info gives no columns
    prebuilt: bool  # whether each declared column is meant to have a binary in the package
    own_keys: bool  # the operator makes its own lookup keys, so a binary may serve more columns than it lists
    built_in: bool  # it is one of CANN's own

    @cached_property
    def build(self) -> Build:
        """It has a binary for each of `described`. Only the required tensors are certain to be in a lookup key."""
        return Build(tuple(self._binary(each.operands) for each in self.described), self.columns, op=self.name)

    @cached_property
    def described(self) -> list[Listed]:
        return [each for each in self.listed if each.operands]

    def serving(self, column: Column, routes: Sequence[str] = ("keys", "launcher")) -> list[Listed]:
        """By default with any mechanism: a package does not say whether its callers read queries or DtypeByte.

        If no binary is known to serve the column, those that have lost their types to a fault may be meant for it.
        """
        formats = (
            "ND" if name in PLAIN_FORMATS and name not in offered else name
            for name, offered in zip(column.formats, self._offered_formats)
        )
        call = Column(column.types, tuple(formats))
        found = {at for route in routes for at in self.build.serving(call, route)}
        return [self.described[at] for at in sorted(found)] or self._typeless

    @cached_property
    def _typeless(self) -> list[Listed]:
        return [each for each in self.listed if each.faults and not each.operands]

    @cached_property
    def _offered_formats(self) -> list[set[str | None]]:
        """Per row. A plain layout that no binary has is looked up as ND."""
        return [{each.column.formats[row] for each in self.build.binaries} for row in range(len(self.params))]

    def _binary(self, operands: Sequence[Operand]) -> Binary:
        """With the rows of `params`: an entry may leave out the last tensors of a side."""
        sides = {io: iter([each for each in operands if each.io == io]) for io in ("input", "output")}
        rows = [next(sides[param.io], Operand(param.io)) for param in self.params]
        optional = frozenset(row for row, param in enumerate(self.params) if param.param_type == "optional")
        return binary_of(rows)._replace(optional=optional)
