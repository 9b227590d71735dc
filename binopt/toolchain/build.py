"""What is built, and which binary a call finds on each route. A definition, a list and a package each give one."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

from ..model import Column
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


class Binary(NamedTuple):
    """Rows are those of the definition."""

    column: Column  # what is compiled
    listed: tuple[Column, ...] = ()  # the columns that its queries name
    by_width: frozenset[int] = frozenset()  # rows with DtypeByte
    optional: frozenset[int] = frozenset()
    attributes: str = ""
    details: str = ""  # all else that two binaries must have in common to fold: shapes, match modes, unknown keys
    name: str = ""

    @property
    def served(self) -> tuple[Column, ...]:
        """Queries replace the binary's own column; they do not add to it."""
        return self.listed or (self.column,)

    @property
    def identity(self) -> Hashable:
        """What stays the same when only the binary's lookup keys change."""
        return self.column, self.attributes, self.details


@dataclass(frozen=True)
class Build:
    binaries: tuple[Binary, ...]
    declared: tuple[Column, ...]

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
        """What a lookup compares besides types and formats."""
        return None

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
        return [
            tuple(row for row, name in enumerate(b.column.types) if name and (every or row not in b.optional))
            for b in self.binaries
        ]

    def serving(self, call: Column, route: str, any_format: bool = False) -> list[int]:
        """The binaries that a call finds on a route, in order."""
        by_width = () if route == "generated" else self.flags
        found = {
            at
            for rows, keys in self._index(route).items()
            for at, formats in keys.get(_types(call, rows, by_width), ())
            if any_format or all(formats[row] == call.formats[row] for row in rows)
        }
        return sorted(found)

    def routes_serving(self, declared: Column) -> set[str]:
        return {route for route in ("generated", "launcher") if self.serving(declared, route, self.any_format)}

    def _index(self, route: str) -> _Index:
        """A launcher makes its keys from the columns compiled. The other routes read those that the queries name."""
        if route not in self._indexes:
            index = self._indexes[route] = {}
            for at, (binary, rows) in enumerate(zip(self.binaries, self.key_rows)):
                by_width = binary.by_width if route == "generated" else self.flags
                for column in (binary.column,) if route == "launcher" else binary.served:
                    keys = index.setdefault(rows, {})
                    keys.setdefault(_types(column, rows, by_width), []).append((at, column.formats))
        return self._indexes[route]

    @cached_property
    def _indexes(self) -> dict[str, _Index]:
        return {}


_Index = dict[tuple[int, ...], dict[Hashable, list[tuple[int, tuple[str | None, ...]]]]]


def _types(column: Column, rows: Iterable[int], by_width: Collection[int]) -> Hashable:
    """A key names one integer type for a tensor that is matched by width."""
    types = column.types
    return tuple(WIDTH_CLASS.get(types[row], (types[row],))[0] if row in by_width else types[row] for row in rows)


def key_on(column: Column, rows: Sequence[int], flags: Collection[int]) -> Hashable:
    return _types(column, rows, flags), tuple(column.formats[row] for row in rows)


def defined_build(table: Table, outcome: Outcome) -> Build:
    """A binary's keys have the types of the columns in its job, and its own formats."""
    columns, optional = table.columns, frozenset(range(len(table.params))).difference(table.key_rows)
    binaries = (
        Binary(columns[at], tuple(Column(columns[m].types, columns[at].formats) for m in members), optional=optional)
        for at, members in outcome.jobs.items()
    )
    return Build(tuple(binaries), columns)
