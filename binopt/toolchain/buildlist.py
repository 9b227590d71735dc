"""What a build list serves: its lookup keys, and the declared columns that run on an entry of other types."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ..base.bitset import class_numbers, positions
from ..base.findings import Span
from ..model import Column
from . import index
from .build import Binary, GraphFault, key_on
from .entries import NULL, AttributeValue, Members

_PLAIN_FORMATS = ("NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN")  # FormatDefault takes these for ND


@dataclass(frozen=True)
class BuildList(index.Listed):
    """A `*_binary.json`. Its entries are the binaries."""

    source: bytes  # the file as it was read
    start: Span
    place: Callable[..., Span]  # from keys and positions in the JSON; worked out when asked for
    mismatch: str | None  # why the entries cannot be matched with the definition's tensors
    others: Members = ()  # of the file's object, besides op_type and op_list
    mode_span: Span | None = None  # where the key mode is set, or what makes it unknown
    mode_doubt: str = ""  # why the key mode is unknown; it then counts as 2

    first_wins = any_format = True

    @property
    def path(self) -> str:
        return self.start.path

    def without_file(self) -> BuildList:
        """A copy that can be sent to another process. Every place in it is the file's start."""
        return replace(self, source=b"", place=partial(_always, self.start))

    def span(self, at: int, *steps: str | int) -> Span:
        """Of an entry, or of a member of it."""
        return self.place("op_list", at, *steps)

    def tensor_span(self, at: int, row: int, key: str) -> Span:
        return self.span(at, f"{self.table.params[row].io}s", self.table.index_of(row), key)

    @property
    def optional_in_key(self) -> bool:
        return self.key_mode != "0" or self.optional_mode == "no_placeholder"

    def key_variant(self, binary: Binary) -> Hashable:
        return self.optional_in_key and tuple(name is None for name in binary.column.types)

    @cached_property
    def by_certain_keys(self) -> BuildList:
        """With optional tensors in the lookup keys only if they are certain to be there."""
        if self.optional_in_key and (self.key_mode != "1" or self.optional_mode == "gen_placeholder"):
            return replace(self, key_mode="0", optional_mode=None)
        return self

    def found_by(self, call: Column, route: str) -> list[int]:
        listing = self.by_certain_keys
        if route == "graph":
            found = [at for at in listing.serving(call, route, any_format=True) if not listing.wrong_formats(at, call)]
        else:
            found = listing.serving(self.with_offered_formats(call), route)
        variant = listing.key_variant(Binary(call))
        return [at for at in found if listing.key_variant(self.binaries[at]) == variant]

    def wrong_formats(self, at: int, column: Column) -> list[int]:
        """The rows of an entry's key on which, in a graph, it does not answer to the column's format."""
        entry = self.binaries[at]

        def fits(row: int) -> bool:
            form, asked = entry.tensors[row], column.formats[row]
            mode = form and form.format_mode
            as_nd = mode == "FormatAgnostic" or (mode == "FormatDefault" and asked in _PLAIN_FORMATS)
            return any(c.formats[row] in (asked, "ND" if as_nd else asked) for c in (entry.column, *entry.listed))

        return [row for row in self.key_rows[at] if not fits(row)]

    @cached_property
    def offered_formats(self) -> list[set[str | None]]:
        """Per row, the formats that entries are compiled for."""
        return [{entry.column.formats[row] for entry in self.binaries} for row in range(len(self.table.params))]

    def with_offered_formats(self, call: Column) -> Column:
        """A launcher takes a format that no entry offers for ND, if one offers that."""
        pairs = zip(call.formats, self.offered_formats)
        formats = ("ND" if name and name not in offered and "ND" in offered else name for name, offered in pairs)
        return Column(call.types, tuple(formats))

    def accepts(self, at: int, attributes: Sequence[AttributeValue], route: str) -> bool:
        if self.ignores_attributes and (at in self.graph_keyed or route not in ("graph", "exact")):
            return True
        own = self.binaries[at].attributes
        return len(own) == len(attributes) and all(
            mine == (asked.blank() if place in self._open_attributes else asked)
            for place, (mine, asked) in enumerate(zip(own, attributes))
        )

    @cached_property
    def ignores_attributes(self) -> bool:
        """Whether no lookup key holds them. A launcher goes by the mode that the key generator records."""
        mode_0 = self.key_mode == "0" or index.acts_as_mode_0(self)
        return mode_0 and not self.custom_key and index.missing_key(self) is None

    @cached_property
    def _open_attributes(self) -> set[int]:
        """The attributes that match any value on every route: numbers that are null in all entries."""
        columns = enumerate(zip(*(entry.attributes for entry in self.binaries)))
        return {place for place, values in columns if all(each.is_number and each.value == NULL for each in values)}

    def with_nulls(self, places: Collection[int]) -> BuildList:
        """With null for the values of these attributes, in every entry."""
        entries = (
            entry._replace(attributes=tuple(a.blank() if at in places else a for at, a in enumerate(entry.attributes)))
            for entry in self.binaries
        )
        return replace(self, binaries=tuple(entries)) if places else self

    @cached_property
    def tensor_lists(self) -> list[list[int]]:
        """The rows of the inputs that are tensor lists, and those of the outputs."""
        rows = sorted({row for forms in self.distinct_forms for row, form in enumerate(forms) if form and form.is_list})
        return [[rows[at] for at in side] for side in positions(self.table.params[row].io for row in rows).values()]

    @cached_property
    def graph_flags(self) -> frozenset[int]:
        """The index gives all tensor lists of one side the match mode of the first."""
        followers = {row: side[0] for side in self.tensor_lists for row in side}
        return frozenset(row for row in range(len(self.table.params)) if followers.get(row, row) in self.flags)

    @cached_property
    def graph_fault(self) -> GraphFault | None:
        faults = index.misnamed(self), index.missing_key(self), index.unlike_entries(self), self.repeated_key()
        return min(filter(None, faults), key=lambda fault: not fault.certain, default=None)

    @cached_property
    def graph_keyed(self) -> frozenset[int]:
        """In mode 0 the key of an entry with an absent tensor has a gap, which no call's key has."""
        entries = () if self.graph_fault else enumerate(self.binaries)
        return frozenset(at for at, e in entries if None not in e.column.types or index.key_mode_of(self, e) != "0")

    def written_keys(self, at: int) -> list[Hashable]:
        entry = self.binaries[at]
        values = self.key_mode != "0" and tuple(a.value for a in entry.attributes if a.in_key)
        rest = tuple(name is None for name in entry.column.types), values
        rows = self._counted_rows(at)
        if index.key_mode_of(self, entry) == "0":
            rows = tuple(row for row in rows if row not in entry.optional)
        return [entry.own_key] if entry.own_key else [(rest, key_on(c, rows, entry.by_width)) for c in entry.served]

    def _counted_rows(self, at: int) -> tuple[int, ...]:
        """The rows that are certain to be in a launcher's key for an entry."""
        every = self.optional_in_key and self.optional_mode != "gen_placeholder"
        rows, optional = self.key_rows[at], self.binaries[at].optional
        return rows if every or optional.isdisjoint(rows) else tuple(row for row in rows if row not in optional)

    def _repeated(self, first: int, second: int) -> GraphFault:
        if first == second:
            return GraphFault("an entry lists one lookup key twice", "list each key once", first)
        cause = f"the entries {self.binaries[first].name} and {self.binaries[second].name} have the same lookup key"
        return GraphFault(cause, "keep one entry for each key, if the kernel allows that", second)

    def folded(self, targets: Sequence[int], flags: Collection[int]) -> BuildList:
        """With only the entries in `targets`, which says what takes each one's place. `flags` get DtypeByte."""
        entries = []
        for kept, group in sorted(positions(targets).items()):
            entry, served = self.binaries[kept], self._served(kept, group, self.flags.union(flags))
            listed = served if len(served) > len(self._served(kept, [kept], self.flags)) else entry.listed
            present = {row for row in flags if entry.column.types[row]}
            entries.append(entry._replace(listed=listed, by_width=entry.by_width | present))
        return replace(self, binaries=tuple(entries))

    def _served(self, kept: int, group: Sequence[int], flags: Collection[int]) -> tuple[Column, ...]:
        """One column for each lookup key of the entries in `group`, the kept entry's first."""
        by_key: dict[object, Column] = {}
        for column in (column for at in (kept, *group) for column in self.binaries[at].served):
            by_key.setdefault(key_on(column, self.key_rows[kept], flags), column)
        return tuple(by_key.values())

    @cached_property
    def variants(self) -> tuple[int, ...]:
        """Per entry, a number for all that is not a type. Entries fold only where this is equal."""
        return class_numbers(
            (
                e.attributes,
                e.details,
                e.tensors,
                e.column.formats,
                frozenset([c.formats for c in (e.column, *e.listed)]),
            )
            for e in self.binaries
        )

    def exact_keys(self, flags: Collection[int]) -> list[Hashable]:
        """Entries with equal exact keys are certain to answer the same calls."""
        keys: list[Hashable] = []
        for entry, rows, variant in zip(self.binaries, self.key_rows, self.variants):
            own = key_on(entry.column, rows, flags)
            keys.append((variant, own, frozenset([key_on(column, rows, flags) for column in entry.listed] or [own])))
        return keys

    def loose_keys(self, flags: Collection[int]) -> list[Hashable]:
        """Entries with equal loose keys may answer the same calls, on some route and in some key mode."""
        rows = [r for r in self.table.key_rows if all(e.column.types[r] and r not in e.optional for e in self.binaries)]
        return [key_on(entry.column, rows, flags) for entry in self.binaries]

    def contested_keys(self) -> list[Hashable]:
        """Entries with equal contested keys compete for the same calls in this file's key mode, and the first wins."""
        keys: list[Hashable] = []
        for at, entry in enumerate(self.binaries):
            counted = self._counted_rows(at)
            served = frozenset(key_on(column, counted, self.flags) for column in entry.served)
            keys.append((served, counted, self.key_mode != "0" and entry.attributes))
        return keys

    @cached_property
    def overlaps(self) -> list[tuple[Column, int, int]]:
        """`(column, entry, entry)` where query lists make two entries that are no duplicates claim one column."""
        if not any(entry.listed for entry in self.binaries):
            return []
        keys, claimed, found = self.contested_keys(), dict[Hashable, int](), []
        for at, entry in enumerate(self.binaries):
            for column in entry.served:
                first = claimed.setdefault((self.variants[at], key_on(column, self.key_rows[at], self.flags)), at)
                if keys[first] != keys[at]:
                    found.append((column, first, at))
        return found

    @cached_property
    def folds(self) -> list[tuple[Column, int]]:
        """`(column, entry)` for each column that the file serves by an entry of other types."""
        if self.mismatch:
            return []
        listed = [(c, at) for at, entry in enumerate(self.binaries) for c in entry.listed if c != entry.column]
        return listed + self.matched_by_width(self.flags, range(len(self.binaries)))

    def matched_by_width(self, flags: Collection[int], kept: Iterable[int]) -> list[tuple[Column, int]]:
        """The declared columns that only `flags` lead to one of the `kept` entries, each as that entry would see it."""
        if not flags:
            return []
        found = [pair for match in self._lookups(flags, kept) for pair in self._matches(*match, flags)]
        return list(dict.fromkeys(found))

    @cached_property
    def key_sharers(self) -> list[tuple[Column, int]]:
        """`(column, entry)` for the declared columns that have an entry's key, and other optional tensors."""
        if self.optional_in_key or not any(entry.optional for entry in self.binaries):
            return []
        listed = {entry.column for entry in self.binaries}
        lookups = self._lookups(self.flags, range(len(self.binaries)))
        pairs = ((self.seen_as(declared, at), at) for declared, _, entries in lookups for at in entries)
        return [pair for pair in dict.fromkeys(pairs) if pair[0] not in listed]

    def _lookups(
        self, flags: Collection[int], kept: Iterable[int]
    ) -> Iterator[tuple[Column, Sequence[int], list[int]]]:
        """Each declared column, with the rows of a key and the entries that it finds by them."""
        by_rows: dict[tuple[int, ...], dict[Hashable, list[int]]] = {}
        for at in kept:
            rows = self.key_rows[at]
            by_rows.setdefault(rows, {}).setdefault(key_on(self.binaries[at].column, rows, flags), []).append(at)
        for declared in self.looked_up:
            for rows, entries in by_rows.items():
                yield declared, rows, entries.get(key_on(declared, rows, flags), [])

    def seen_as(self, declared: Column, at: int) -> Column:
        """A declared column with an entry's formats, and without the tensors that the entry leaves out."""
        own = self.binaries[at].column
        if None not in own.types:
            return Column(declared.types, own.formats)
        return Column(tuple(present and name for name, present in zip(declared.types, own.types)), own.formats)

    def _matches(
        self, declared: Column, rows: Sequence[int], entries: list[int], flags: Collection[int]
    ) -> list[tuple[Column, int]]:
        """Of the entries with the column's key, those that fit its optional tensors too; else all of them."""
        every = range(len(declared.types))
        pairs = [(self.seen_as(declared, at), at) for at in entries]

        def fitting(on: Sequence[int], by_width: Collection[int]) -> list[tuple[Column, int]]:
            return [p for p in pairs if key_on(p[0], on, by_width) == key_on(self.binaries[p[1]].column, on, by_width)]

        if fitting(rows, ()):  # it has a key of its own, so only a flag on an optional tensor can fold it
            return [] if fitting(every, ()) else fitting(every, flags)
        return fitting(every, every) or pairs

    @cached_property
    def looked_up(self) -> list[Column]:
        """The definition's columns as they are looked up: a format that no entry offers is taken for ND."""
        seen_as = {
            formats: tuple(name if name in known else "ND" for name, known in zip(formats, self.offered_formats))
            for formats in {column.formats for column in self.table.columns}
        }
        return list(dict.fromkeys([Column(types, seen_as[formats]) for types, formats in self.table.columns]))

    def reachable_by_width(self) -> list[Column]:
        """Every column that some choice of DtypeByte flags could lead to an entry: evidence is needed for these."""
        every = range(len(self.table.params))
        by_shape: dict[tuple[tuple[int, ...], Hashable], dict[Hashable, int]] = {}
        for at, entry in enumerate(self.binaries):
            shape = (self.key_rows[at], entry.column.formats)
            by_shape.setdefault(shape, {}).setdefault(key_on(entry.column, shape[0], every), at)
        return [
            self.seen_as(declared, entries[key])
            for declared in self.looked_up
            for (rows, _), entries in by_shape.items()
            if (key := key_on(declared, rows, every)) in entries
        ]


def _always(span: Span, *_: object) -> Span:
    return span
