"""Expand an operator into its table for one SoC, as the vendor's `OpDef` library does."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ..base import limits
from ..base.findings import BinoptError, Finding, Span
from ..base.wording import count, hint, series
from ..model import Column, Io, Operator, Param, Tensor, place

POSITION = 0  # the axis of the positional lists; each DataTypeList and FormatList is a further one


class Slot(NamedTuple):
    """The list that a tensor's type query is parallel to."""

    axis: int | None  # None for a list of one
    types: tuple[str, ...]
    query: tuple[str, ...]  # the one in effect, which may be inherited; empty if none
    tensor: Tensor  # the chain that would carry the query
    base: Tensor | None  # the operator's own chain, if `tensor` is a SoC's restatement of it
    soc: str | None  # set if `tensor` belongs to a SoC's config


@dataclass(frozen=True)
class Table:
    op: Operator
    soc: str | None
    params: tuple[Param, ...]
    columns: tuple[Column, ...]
    asked: tuple[Column, ...] | None  # each column with the queries substituted; None if no query is in effect
    slots: tuple[Slot | None, ...]  # per row; None where a tensor cannot carry a query
    tensors: tuple[Tensor, ...]  # per row
    coordinates: tuple[tuple[int, ...], ...]  # per column, the entry that it picks on each axis
    findings: tuple[Finding, ...]

    @cached_property
    def key_rows(self) -> tuple[int, ...]:
        """The rows that enter a lookup key."""
        return tuple(row for row, param in enumerate(self.params) if param.param_type != "optional")

    def index_of(self, row: int) -> int:
        """A tensor's position among the inputs, or among the outputs."""
        return sum(param.io == self.params[row].io for param in self.params[:row])


def socs(op: Operator) -> list[str | None]:
    return [config.soc for config in op.configs] or [None]


def expand(op: Operator, soc: str | None) -> Table:
    """Raises BinoptError if the toolchain rejects the operator on this SoC."""
    return _Expansion(op, soc).table()


@dataclass
class _Side:
    """The types, or the formats, of one tensor on their way to a row."""

    values: Sequence[str]
    is_list: bool
    query: Sequence[str]
    leader: _Row | None = None  # the input whose list this one moves with
    axis: int | None = None  # None: the same in every column


@dataclass
class _Row:
    tensor: Tensor
    io: Io
    types: _Side
    formats: _Side
    value_depend: bool
    base: Tensor | None = None
    soc: str | None = None
    causes: list[str] = field(default_factory=list)  # why it may lack types

    @property
    def scalar(self) -> bool:
        return self.tensor.scalar is not None and self.io == "input"

    @property
    def converted(self) -> bool:
        """Its type comes from `To`."""
        return self.scalar and bool(self.tensor.to_type or self.tensor.to_name) and not self.tensor.follow


class _Expansion:
    def __init__(self, op: Operator, soc: str | None) -> None:
        self._op, self._soc = op, soc
        self._findings: list[Finding] = []
        self._rows = [self._row(t, "input") for t in op.inputs] + [self._row(t, "output") for t in op.outputs]
        self._follow()
        self._merge_config()

    def table(self) -> Table:
        rows = self._rows
        for row in rows:
            self._apply_conversions(row)
        sizes = self._assign_axes()
        coordinates = tuple(itertools.product(*map(range, sizes)))
        for row in rows:
            self._check_lengths(row, len(coordinates), sizes)
        has_query = any(row.types.query or row.formats.query for row in rows)
        if has_query and not any(row.io == "input" for row in rows):
            message = "the operator has a query and no input, which stops the toolchain's job generator"
            raise self._reject("query-without-inputs", message, rows[0], "type_query", "remove the queries")
        return Table(
            self._op,
            self._soc,
            tuple(_param(row) for row in rows),
            _columns(rows, coordinates, asked=False),
            _columns(rows, coordinates, asked=True) if has_query else None,
            tuple(_slot(row) for row in rows),
            tuple(row.tensor for row in rows),
            coordinates,
            tuple(self._findings),
        )

    def _row(self, tensor: Tensor, io: Io) -> _Row:
        """A chain without the calls that the builder refuses."""
        types = _Side(tensor.types or tensor.type_list, bool(tensor.type_list), tensor.type_query)
        formats = _Side(tensor.formats or tensor.format_list, bool(tensor.format_list), tensor.format_query)
        row = _Row(tensor, io, types, formats, tensor.value_depend is not None)
        for side, call, stem in ((types, "DataType", "type"), (formats, "Format", "format")):
            if side.is_list and len(set(side.values)) < len(side.values):
                twice = Counter(side.values).most_common(1)[0][0]
                row.causes.append(f"its {call}List names {twice} twice, so the call is ignored")
                message = f"{call}List of {tensor.name} names {twice} twice, so the toolchain ignores the call"
                self._report("call-ignored", message, row, f"{stem}_list", f"name {twice} once")
                side.values, side.is_list = (), False
            if side.values and side.query and len(side.query) != len(side.values):
                message = (
                    f"{call}ForBinQuery of {tensor.name} has {count(len(side.query), 'entry')} and its "
                    f"{call}{'List' if side.is_list else ''} has {len(side.values)}, so the toolchain drops the query"
                )
                self._report("query-length-mismatch", message, row, f"{stem}_query", "give it one entry for each")
                side.query = ()
        if tensor.scalar and io == "output":
            message = f"Scalar has no effect on the output {tensor.name}"
            self._report("call-ignored", message, row, "scalar", "remove the call")
        elif (tensor.to_type or tensor.to_name) and not row.converted:
            message = f"To on {tensor.name} is ignored: it needs Scalar or ScalarList before it, and no Follow"
            self._report("call-ignored", message, row, "to_type" if tensor.to_type else "to_name", "remove the call")
        return row

    def _input(self, name: str) -> _Row | None:
        return next((row for row in self._rows if row.io == "input" and row.tensor.name == name), None)

    def _follow(self) -> None:
        """Followers are resolved once, in order, before any SoC's config is merged."""
        resolved: dict[str, tuple[str, str]] = {}
        for row in self._rows:
            name, kind = row.tensor.follow, row.tensor.follow_kind
            if not name:
                continue
            leader = self._leader(row, name, resolved)
            if leader is None:
                continue
            resolved[row.tensor.name] = (leader.tensor.name, kind)
            for own, led, part in ((row.types, leader.types, "dtype"), (row.formats, leader.formats, "format")):
                if kind in ("all", part) and led.values:
                    own.values, own.is_list, own.leader = led.values, led.is_list, leader if led.is_list else None
            if not leader.types.values:
                row.causes.append(f"its leader {leader.tensor.name} has no types at that point")

    def _leader(self, row: _Row, name: str, resolved: dict[str, tuple[str, str]]) -> _Row | None:
        cause, seen = None, set()
        while not cause and name != row.tensor.name and name in resolved:
            if name in seen:
                cause = f"its Follow leads round in a circle through {name}"
            elif resolved[name][1] != row.tensor.follow_kind:
                cause = f"its leader {name} follows another tensor with a different FollowType"
            seen.add(name)
            name = resolved[name][0]
        leader = self._input(name)
        if not cause and (leader is None or leader is row):
            inputs = [other.tensor.name for other in self._rows if other.io == "input" and other is not row]
            cause = f"it follows {name}, which is not another input; {hint(name, inputs)}"
        if cause:
            row.causes.append(cause)
            self._report("call-ignored", f"Follow on {row.tensor.name} is ignored: {cause}", row, "follow")
        return None if cause else leader

    def _merge_config(self) -> None:
        config = next((config for config in self._op.configs if config.soc == self._soc), None)
        if config is None:
            return
        sides: tuple[tuple[Io, Sequence[Tensor]], ...] = (("input", config.inputs), ("output", config.outputs))
        for io, tensors in sides:
            for tensor in tensors:
                new = self._row(tensor, io)
                new.soc = self._soc
                old = next((row for row in self._rows if (row.io, row.tensor.name) == (io, tensor.name)), None)
                if old is None:
                    self._rows.append(new)
                else:
                    self._override(old, new)
        self._rows.sort(key=lambda row: row.io)

    def _override(self, old: _Row, new: _Row) -> None:
        old.value_depend |= new.value_depend
        old.base, old.tensor, old.soc, old.causes = old.tensor, new.tensor, new.soc, new.causes
        if not new.types.values:
            old.causes.append(f"the config for {self._soc} names it without restating its types")
        forced_nd = old.scalar or old.value_depend
        if not new.formats.values and old.formats.values and not forced_nd and not old.formats.leader:
            message = f"the config for {self._soc} names {new.tensor.name} without restating its formats"
            raise self._reject("tensor-without-types", message, old, None, "repeat the Format call in the config")
        for kept, stated in ((old.types, new.types), (old.formats, new.formats)):
            kept.values, kept.is_list, kept.query = stated.values, stated.is_list, stated.query or kept.query

    def _apply_conversions(self, row: _Row) -> None:
        """`To` replaces a tensor's types; `Scalar` and `ValueDepend` replace its formats."""
        name = row.tensor.name
        if row.converted and row.tensor.to_name:
            leader = self._input(row.tensor.to_name)
            if leader is None or (leader.converted and leader.tensor.to_name):
                message = f"{name} takes its type from {row.tensor.to_name}, which is no input with types of its own"
                raise self._reject("tensor-without-types", message, row, "to_name", "name an input in To")
            row.types.values, row.types.leader = (), leader
        elif row.converted and row.tensor.to_type:
            if row.types.query:
                message = f"{name} has To({row.tensor.to_type}), so the toolchain drops its DataTypeForBinQuery"
                self._report("query-dropped", message, row, "type_query", "remove the query")
            row.types = _Side((row.tensor.to_type,), True, ())
        if row.scalar or row.value_depend:
            if row.formats.query:
                message = f"{name} is a scalar or has ValueDepend, so the toolchain drops its FormatForBinQuery"
                self._report("query-dropped", message, row, "format_query", "remove the query")
            row.formats = _Side(("ND",), True, (), row.formats.leader)
        elif not row.formats.values:
            row.formats.values, row.formats.is_list = ("ND",), True
        if not row.types.values and not row.types.leader:
            message = f"{name} has no types: {'; '.join(row.causes) or 'it has no DataType, DataTypeList or Follow'}"
            raise self._reject("tensor-without-types", message, row, None, "give it types, or an input to follow")

    def _assign_axes(self) -> list[int]:
        sizes = [self._positions()]
        sides = [side for row in self._rows for side in (row.types, row.formats)]
        for side in sides:
            if not side.is_list and side.values:
                side.axis = POSITION
            elif not side.leader and len(side.values) > 1:
                side.axis = len(sizes)
                sizes.append(len(side.values))
        followers = sorted(self._rows, key=lambda row: row.converted)  # To may name a follower
        for row in followers:
            if leader := row.types.leader:
                row.types.values, row.types.axis = leader.types.values, leader.types.axis
            if leader := row.formats.leader:
                row.formats.values, row.formats.axis = leader.formats.values, leader.formats.axis
        columns = math.prod(sizes)
        if columns > limits.COLUMNS or columns * len(self._rows) > limits.CELLS:
            size = f"{columns:,}" if columns < 10**15 else "over 10^15"
            message = (
                f"the table expands to {size} columns of {count(len(self._rows), 'tensor')}; "
                f"the limits are {limits.COLUMNS:,} columns and {limits.CELLS:,} cells"
            )
            raise BinoptError(Finding("limit-exceeded", message, self._op.span, op=self._op.name, soc=self._soc))
        return sizes

    def _positions(self) -> int:
        """The one length of all positional lists."""
        lists = [
            (row, name, len(side.values))
            for row in self._rows
            for name, side in (("types", row.types), ("formats", row.formats))
            if side.values and not side.is_list
        ]
        if len(lengths := {length for _, _, length in lists}) < 2:
            return max(lengths, default=1)
        written = [item for item in lists if getattr(item[0].tensor, item[1])] or lists
        usual = Counter(length for _, _, length in written).most_common(1)[0][0]
        odd = [item for item in written if item[2] != usual] or [item for item in lists if item[2] != usual]
        row, name, length = odd[0]
        others = series(dict.fromkeys(f"{r.tensor.name}'s {n}" for r, n, size in lists if size == usual), 3)
        message = f"{row.tensor.name} lists {count(length, name[:-1])}, but {others} have {usual}"
        advice = _lengthening([(each.tensor.name, side, size) for each, side, size in written], max(lengths))
        raise self._reject("lengths-not-aligned", message, row, name, advice)

    def _check_lengths(self, row: _Row, columns: int, sizes: list[int]) -> None:
        """Queries that no builder call measured: those of followers, and inherited ones."""
        for side, name in ((row.types, "type_query"), (row.formats, "format_query")):
            wanted = 1 if side.axis is None else sizes[side.axis]
            if not side.query or len(side.query) == wanted:
                continue
            inherited = row.base is not None and not getattr(row.tensor, name)
            whose = f"the query that {row.tensor.name} inherits" if inherited else f"the query of {row.tensor.name}"
            message = f"{whose} has {count(len(side.query), 'entry')} for a list of {wanted}; the toolchain "
            advice = "give the SoC's config a query of its own" if inherited else f"give it {count(wanted, 'entry')}"
            if len(side.query) < wanted:
                raise self._reject("query-misaligned", message + "reads past its end", row, name, advice)
            self._report("query-misaligned", message + "silently cuts it", row, name, advice)
            side.query = side.query[:wanted]
        if row.formats.query and row.formats.leader and row.formats.axis is not None:
            message = f"{row.tensor.name} follows a FormatList; its format query is indexed by another tensor"
            self._report("query-misaligned", message, row, "format_query", "write the formats out with Format")
        stated = row.tensor if row.tensor.unknown_shape_formats or row.base is None else row.base
        if (length := len(stated.unknown_shape_formats)) not in (0, columns):
            message = (
                f"UnknownShapeFormat of {stated.name} has {count(length, 'entry')} for {count(columns, 'column')}: "
                "the operator builds, then logs errors at start-up"
            )
            advice = f"give it {count(columns, 'entry')}, or remove the call"
            culprit = replace(row, tensor=stated)
            self._report("unknown-shape-format-length", message, culprit, "unknown_shape_formats", advice)

    def _finding(self, code: str, message: str, row: _Row, name: str | None, advice: str | None) -> Finding:
        span: Span | None = place(row.tensor, name) or self._op.span
        return Finding(code, message, span, advice, self._op.name, self._soc, row.tensor.name)

    def _report(self, code: str, message: str, row: _Row, name: str, advice: str | None = None) -> None:
        self._findings.append(self._finding(code, message, row, name, advice))

    def _reject(self, code: str, message: str, row: _Row, name: str | None, advice: str) -> BinoptError:
        return BinoptError(self._finding(code, message, row, name, advice))


def _lengthening(lists: Sequence[tuple[str, str, int]], longest: int) -> str:
    """The short lists must grow, however many they are: to cut a long one would drop columns."""
    short = [(tensor, side) for tensor, side, length in lists if length < longest]
    if not short:  # only a follower is short
        return f"give every list {longest} entries"
    first, *others = dict.fromkeys(tensor for tensor, _ in short)
    advice = f"give {first} {longest} {series(side for tensor, side in short if tensor == first)}"
    if others:
        advice += f", and likewise {series(others)}; repeat an entry that is the same in every column"
    return advice


def _param(row: _Row) -> Param:
    kind = row.tensor.param_type
    return Param(row.tensor.name, row.io, "optional" if kind == "virtual" else kind, row.tensor.init_value)


def _slot(row: _Row) -> Slot | None:
    if row.converted and not row.tensor.to_name:
        return None
    return Slot(row.types.axis, tuple(row.types.values), tuple(row.types.query), row.tensor, row.base, row.soc)


def _columns(rows: list[_Row], coordinates: Sequence[tuple[int, ...]], asked: bool) -> tuple[Column, ...]:
    def spread(side: _Side) -> list[str]:
        values, axis = (side.query if asked and side.query else side.values), side.axis
        return [values[0]] * len(coordinates) if axis is None else [values[picks[axis]] for picks in coordinates]

    if not rows:
        return (Column((), ()),)
    return tuple(map(Column, zip(*(spread(row.types) for row in rows)), zip(*(spread(row.formats) for row in rows))))
