"""What is built, and which binary a call finds on each route. A definition, a list and a package each give one."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import ClassVar, NamedTuple

from ..model import Column
from .entries import AttributeValue, TensorForm
from .queries import Outcome
from .table import Table

# The types that DtypeByte makes one. int4 is left out: the key generator keeps it apart, the launcher does not.
WIDTH_CLASSES = (
    ("int8", "uint8", "bool", "hifloat8", "float8_e5m2", "float8_e4m3fn", "float8_e8m0"),
    ("int16", "uint16", "float16", "bfloat16"),
    ("int32", "uint32", "float32", "complex32"),
    ("int64", "uint64", "double", "complex64"),
    ("float4_e2m1", "float4_e1m2"),
    ("float6_e3m2", "float6_e2m3"),
)
WIDTH_CLASS: dict[str | None, tuple[str, ...]] = {name: names for names in WIDTH_CLASSES for name in names}
_BY_WIDTH: dict[str | None, str | None] = {name: names[0] for name, names in WIDTH_CLASS.items()}

# CANN's overflow check picks this operator's binary by the type that it was compiled for.
PICKED_BY_COMPILED_TYPE = frozenset({"NonFiniteCheck"})


class Binary(NamedTuple):
    """Rows are those of the definition."""

    column: Column  # what is compiled
    listed: tuple[Column, ...] = ()  # the columns that its queries name
    by_width: frozenset[int] = frozenset()  # rows with DtypeByte
    optional: frozenset[int] = frozenset()
    attributes: tuple[AttributeValue, ...] = ()
    details: Hashable = ""  # all else that two binaries must have in common to fold
    name: str = ""
    tensors: tuple[TensorForm | None, ...] = ()  # per row, in a build list
    own_key: str = ""  # a simplified_key written by hand

    @property
    def served(self) -> tuple[Column, ...]:
        """Queries replace the binary's own column; they do not add to it."""
        return self.listed or (self.column,)

    @property
    def identity(self) -> Hashable:
        """What stays the same when only the binary's lookup keys change."""
        return self.column, self.attributes, self.details, self.tensors

    @property
    def static(self) -> bool:
        """With no open dimension, tiling runs while the binary is compiled, and sees its types and attribute values."""
        return bool(self.tensors) and all(tensor.static for tensor in self.tensors if tensor)

    def without_values(self) -> Binary:
        return self._replace(attributes=tuple(attribute.blank() for attribute in self.attributes))


class GraphFault(NamedTuple):
    """Why a graph does not find binaries by their lookup keys. It then matches the exact types that were compiled."""

    cause: str
    help: str
    at: int  # the binary at fault
    certain: bool = True  # else it depends on the toolkit, and a change must be safe either way


@dataclass(frozen=True)
class Build:
    binaries: tuple[Binary, ...]
    declared: tuple[Column, ...]
    op: str = field(default="", kw_only=True)  # the operator's type

    first_wins: ClassVar[bool] = False  # of several binaries with one key; else the choice is left to chance
    any_format: ClassVar[bool] = False  # whether a declared column counts as served whatever the binary's formats

    @property
    def optional_in_key(self) -> bool:
        """Whether a lookup may tell optional tensors apart."""
        return False

    @property
    def looked_up(self) -> Sequence[Column]:
        """The declared columns as a call presents them."""
        return self.declared

    def key_variant(self, binary: Binary) -> Hashable:
        """What a lookup compares besides types, formats and attributes."""
        return None

    def accepts(self, at: int, attributes: Sequence[AttributeValue], route: str) -> bool:
        """Whether a call with these attribute values may find the binary."""
        return True

    def seen_as(self, declared: Column, at: int) -> Column:
        """A declared column as the code of a binary would meet it."""
        return declared

    @cached_property
    def flags(self) -> frozenset[int]:
        """The rows that are matched by width. The launcher holds one flag per tensor, for all binaries."""
        return frozenset().union(*(binary.by_width for binary in self.binaries))

    @cached_property
    def key_rows(self) -> list[tuple[int, ...]]:
        """Per binary, the rows of its lookup key."""
        every = self.optional_in_key
        return [_present_rows(b.column.types, frozenset() if every else b.optional) for b in self.binaries]

    @property
    def graph_flags(self) -> frozenset[int]:
        """The rows that a graph reduces to their width."""
        return self.flags

    @cached_property
    def graph_fault(self) -> GraphFault | None:
        return self.repeated_key()

    @cached_property
    def graph_keyed(self) -> frozenset[int]:
        """The binaries that a graph can find by their keys."""
        return frozenset(() if self.graph_fault else range(len(self.binaries)))

    def written_keys(self, at: int) -> list[Hashable]:
        """One value for each key that the toolchain writes for a binary."""
        binary = self.binaries[at]
        return [(self.key_variant(binary), key_on(c, self.key_rows[at], binary.by_width)) for c in binary.served]

    def repeated_key(self) -> GraphFault | None:
        """A graph drops all keys of an operator if one of them occurs twice."""
        first: dict[Hashable, int] = {}
        for at in range(len(self.binaries)):
            for key in self.written_keys(at):
                if key in first:
                    return self._repeated(first[key], at)
                first[key] = at
        return None

    def _repeated(self, first: int, second: int) -> GraphFault:
        cause = "columns with the same required tensors are served through a query, so their lookup key is listed twice"
        return GraphFault(cause, "remove the columns that repeat the required tensors of another", second)

    def serving(self, call: Column, route: str, any_format: bool = False) -> list[int]:
        """The binaries that a call finds on a route, in order.

        Besides "generated", "launcher" and "graph", a route may be one half of a graph's lookup: "keys" is by key, as
        if there were no fault, and "exact" is by the types that were compiled.
        """
        if route == "graph":
            keyed = [at for at in self.serving(call, "keys", any_format) if at in self.graph_keyed]
            return keyed or self.serving(call, "exact", any_format)
        by_width = self.flags if route == "launcher" else self.graph_flags if route == "keys" else ()
        found = set()
        for rows, keys in self._index(route).items():
            for at, formats in keys.get(_types(call, rows, by_width), ()):
                if any_format or formats == call.formats or _pick(formats, rows) == _pick(call.formats, rows):
                    found.add(at)
        return sorted(found)

    def found_by(self, call: Column, route: str) -> list[int]:
        """Like `serving`, for a call as it is made: with its own formats, and perhaps without optional tensors."""
        return self.serving(call, route)

    def routes_serving(self, declared: Column) -> set[str]:
        return {route for route in ("generated", "launcher") if self.serving(declared, route, self.any_format)}

    def _index(self, route: str) -> _Index:
        """A launcher makes its keys from the columns compiled. The other routes read those that the queries name."""
        if route not in self._indexes:
            index = self._indexes[route] = {}
            for at, (binary, rows) in enumerate(zip(self.binaries, self.key_rows)):
                by_width = self.flags if route == "launcher" else binary.by_width
                keys = index.setdefault(tuple(range(len(binary.column.types))) if route == "exact" else rows, {})
                for column in (binary.column,) if route in ("launcher", "exact") else binary.served:
                    key = column.types if route == "exact" else _types(column, rows, by_width)
                    keys.setdefault(key, []).append((at, column.formats))
        return self._indexes[route]

    @cached_property
    def _indexes(self) -> dict[str, _Index]:
        return {}


_Index = dict[tuple[int, ...], dict[Hashable, list[tuple[int, tuple[str | None, ...]]]]]


@lru_cache(maxsize=4096)
def _present_rows(types: tuple[str | None, ...], left_out: frozenset[int]) -> tuple[int, ...]:
    return tuple(row for row, name in enumerate(types) if name and row not in left_out)


def _types(column: Column, rows: Sequence[int], by_width: Collection[int]) -> Hashable:
    """A key names one integer type for a tensor that is matched by width."""
    types = column.types
    if not by_width:
        return _pick(types, rows)
    return tuple([_BY_WIDTH.get(types[row], types[row]) if row in by_width else types[row] for row in rows])


def _pick(cells: tuple[str | None, ...], rows: Sequence[int]) -> Hashable:
    """`rows` are in order, so all of them leave the cells as they are."""
    return cells if len(rows) == len(cells) else tuple([cells[row] for row in rows])


def key_on(column: Column, rows: Sequence[int], flags: Collection[int]) -> Hashable:
    return _types(column, rows, flags), _pick(column.formats, rows)


def defined_build(table: Table, outcome: Outcome) -> Build:
    """A binary's keys have the types of the columns in its job, and its own formats."""
    columns, optional = table.columns, frozenset(range(len(table.params))).difference(table.key_rows)
    binaries = (
        Binary(columns[at], tuple(Column(columns[m].types, columns[at].formats) for m in members), optional=optional)
        for at, members in outcome.jobs.items()
    )
    return Build(tuple(binaries), columns, op=table.op.name)
