"""What a build list serves: its lookup keys, and the declared columns that run on an entry of other types."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..base.findings import Span
from ..model import Column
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


class Entry(NamedTuple):
    """One binary. Rows are those of the definition."""

    column: Column  # what is compiled
    listed: tuple[Column, ...]  # the columns of its dtypeForBinQuery lists; empty with none
    by_width: frozenset[int]  # rows with DtypeByte
    optional: frozenset[int]  # rows that the entry calls optional
    attributes: str
    details: str  # all else that two entries must have in common to fold: shapes, match modes, unknown keys

    @property
    def served(self) -> tuple[Column, ...]:
        """Query lists replace the entry's own column; they do not add to it."""
        return self.listed or (self.column,)


@dataclass(frozen=True)
class BuildList:
    source: bytes  # the file as it was read
    start: Span
    names: tuple[str, ...]  # per entry, its bin_filename
    span: Callable[[int], Span]  # where an entry stands; worked out when asked for
    entries: tuple[Entry, ...]
    key_mode: str  # in mode 0, optional tensors and attributes are no part of a lookup key
    optional_mode: object  # the file's optional_input_mode
    custom_key: bool  # the operator makes its own lookup key
    mismatch: str | None  # why the entries cannot be matched with the definition's tensors

    @property
    def path(self) -> str:
        return self.start.path

    @property
    def optional_in_key(self) -> bool:
        """Whether a lookup may tell optional tensors apart."""
        return self.key_mode != "0" or self.optional_mode == "no_placeholder"


def key_on(column: Column, rows: Iterable[int], flags: Collection[int]) -> Hashable:
    types, formats = column
    return tuple((WIDTH_CLASS.get(types[r], types[r]) if r in flags else types[r], formats[r]) for r in rows)


@dataclass(frozen=True)
class Listing:
    build_list: BuildList
    table: Table  # the definition's

    @property
    def entries(self) -> Sequence[Entry]:
        return self.build_list.entries

    @cached_property
    def flags(self) -> frozenset[int]:
        """The rows that are matched by width. The launcher holds one flag per tensor, for all entries."""
        return frozenset().union(*(entry.by_width for entry in self.entries))

    @cached_property
    def key_rows(self) -> list[tuple[int, ...]]:
        """Per entry, the rows of its lookup key."""
        every = self.build_list.optional_in_key
        return [
            tuple(row for row, name in enumerate(e.column.types) if name and (every or row not in e.optional))
            for e in self.entries
        ]

    @cached_property
    def variants(self) -> list[Hashable]:
        """Per entry, all that is not a type. Entries fold only where this is equal."""
        return [
            (e.attributes, e.details, e.column.formats, frozenset(c.formats for c in (e.column, *e.listed)))
            for e in self.entries
        ]

    def exact_keys(self, flags: Collection[int]) -> list[Hashable]:
        """Entries with equal exact keys are certain to answer the same calls."""
        return [
            (variant, frozenset(key_on(column, rows, flags) for column in entry.served))
            for entry, rows, variant in zip(self.entries, self.key_rows, self.variants)
        ]

    def loose_keys(self, flags: Collection[int]) -> list[Hashable]:
        """Entries with equal loose keys may answer the same calls, on some route and in some key mode."""
        rows = [r for r in self.table.key_rows if all(e.column.types[r] and r not in e.optional for e in self.entries)]
        return [key_on(entry.column, rows, flags) for entry in self.entries]

    def contested_keys(self) -> list[Hashable]:
        """Entries with equal contested keys compete for the same calls in this file's key mode, and the first wins."""
        listed = self.build_list
        optional_counts = listed.optional_in_key and listed.optional_mode != "gen_placeholder"
        keys: list[Hashable] = []
        for entry, rows in zip(self.entries, self.key_rows):
            counted = [row for row in rows if optional_counts or row not in entry.optional]
            served = frozenset(key_on(column, counted, self.flags) for column in entry.served)
            keys.append((served, tuple(counted), listed.key_mode != "0" and entry.attributes))
        return keys

    @cached_property
    def overlaps(self) -> list[tuple[Column, int, int]]:
        """`(column, entry, entry)` where query lists make two entries that are no duplicates claim one column."""
        if not any(entry.listed for entry in self.entries):
            return []
        keys, claimed, found = self.contested_keys(), dict[Hashable, int](), []
        for at, entry in enumerate(self.entries):
            for column in entry.served:
                first = claimed.setdefault((self.variants[at], key_on(column, self.key_rows[at], self.flags)), at)
                if keys[first] != keys[at]:
                    found.append((column, first, at))
        return found

    def routes_serving(self, declared: Column) -> set[str]:
        """The routes on which a call with a declared column's types finds an entry."""

        def fits(at: int, served: Column, by_width: Collection[int]) -> bool:
            pairs = ((row, declared.types[row], served.types[row]) for row in self.key_rows[at])
            return all(a == b or (row in by_width and a in WIDTH_CLASS.get(b, ())) for row, a, b in pairs)

        routes = set()
        for at, entry in enumerate(self.entries):
            if fits(at, entry.column, self.flags):
                routes.add("launcher")
            flagged = [declared.types[row] for row in entry.by_width if row in self.key_rows[at]]
            named = all(WIDTH_CLASS.get(name, (name,))[0] == name for name in flagged)  # the key has one type per width
            if named and any(fits(at, served, entry.by_width) for served in entry.served):
                routes.add("generated")
        return routes

    @cached_property
    def folds(self) -> list[tuple[Column, int]]:
        """`(column, entry)` for each column that the file serves by an entry of other types."""
        if self.build_list.mismatch:
            return []
        listed = [(c, index) for index, entry in enumerate(self.entries) for c in entry.listed if c != entry.column]
        return listed + self.matched_by_width(self.flags, range(len(self.entries)))

    def matched_by_width(self, flags: Collection[int], kept: Iterable[int]) -> list[tuple[Column, int]]:
        """The declared columns that only `flags` lead to one of the `kept` entries, each as that entry would see it."""
        if not flags:
            return []
        found = [pair for match in self._lookups(flags, kept) for pair in self._matches(*match, flags)]
        return list(dict.fromkeys(found))

    @cached_property
    def key_sharers(self) -> list[tuple[Column, int]]:
        """`(column, entry)` for the declared columns that have an entry's key, and other optional tensors."""
        if self.build_list.optional_in_key or not any(entry.optional for entry in self.entries):
            return []
        listed = {entry.column for entry in self.entries}
        lookups = self._lookups(self.flags, range(len(self.entries)))
        pairs = ((self.seen_as(declared, at), at) for declared, _, entries in lookups for at in entries)
        return [pair for pair in dict.fromkeys(pairs) if pair[0] not in listed]

    def _lookups(
        self, flags: Collection[int], kept: Iterable[int]
    ) -> Iterator[tuple[Column, Sequence[int], list[int]]]:
        """Each declared column, with the rows of a key and the entries that it finds by them."""
        index: dict[tuple[int, ...], dict[Hashable, list[int]]] = {}
        for at in kept:
            rows = self.key_rows[at]
            index.setdefault(rows, {}).setdefault(key_on(self.entries[at].column, rows, flags), []).append(at)
        for declared in self._declared:
            for rows, entries in index.items():
                yield declared, rows, entries.get(key_on(declared, rows, flags), [])

    def seen_as(self, declared: Column, at: int) -> Column:
        """A declared column with an entry's formats, and without the tensors that the entry leaves out."""
        own = self.entries[at].column
        return Column(tuple(present and name for name, present in zip(declared.types, own.types)), own.formats)

    def _matches(
        self, declared: Column, rows: Sequence[int], entries: list[int], flags: Collection[int]
    ) -> list[tuple[Column, int]]:
        """Of the entries with the column's key, those that fit its optional tensors too; else all of them."""
        every = range(len(declared.types))
        pairs = [(self.seen_as(declared, at), at) for at in entries]

        def fitting(on: Iterable[int], by_width: Collection[int]) -> list[tuple[Column, int]]:
            return [p for p in pairs if key_on(p[0], on, by_width) == key_on(self.entries[p[1]].column, on, by_width)]

        if fitting(rows, ()):  # it has a key of its own, so only a flag on an optional tensor can fold it
            return [] if fitting(every, ()) else fitting(every, flags)
        return fitting(every, every) or pairs

    @cached_property
    def _declared(self) -> list[Column]:
        """The definition's columns as they are looked up: a format that no entry offers is taken for ND."""
        offered = [set(formats) for formats in zip(*(entry.column.formats for entry in self.entries))]
        return list(
            dict.fromkeys(
                Column(column.types, tuple(f if f in known else "ND" for f, known in zip(column.formats, offered)))
                for column in self.table.columns
            )
        )

    def reachable_by_width(self) -> list[Column]:
        """Every column that some choice of DtypeByte flags could lead to an entry: evidence is needed for these."""
        every = range(len(self.table.params))
        index: dict[tuple[tuple[int, ...], Hashable], dict[Hashable, int]] = {}
        for at, entry in enumerate(self.entries):
            shape = (self.key_rows[at], entry.column.formats)
            index.setdefault(shape, {}).setdefault(key_on(entry.column, shape[0], every), at)
        return [
            self.seen_as(declared, entries[key])
            for declared in self._declared
            for (rows, _), entries in index.items()
            if (key := key_on(declared, rows, every)) in entries
        ]
