"""Everything that the compilation of one column can see of that column's types.

The order of the text is not followed. A file counts if any live include may reach it, and a macro if any live code
names it, with each definition that may be in force. That can only add to what is seen. Two columns with equal traces
take the same branches and put the same types into the same places, whatever the SoC and the toolkit define.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from ...model import Param
from . import toolkit
from .bindings import Binding, Types
from .conditions import Conditions
from .files import Group, Macro, SourceFile
from .lexer import occurrences
from .pasting import pasted_names
from .unit import Gap, Unit
from .uses import Guard, Manner, Region, Test, Use

# From the most telling to the least.
Kind = Literal["type", "key", "pasted", "value", "branch", "choice", "size"]

_CARRIER = re.compile(r"DTYPE_\w+|ASCENDC_TPL_(?:IN|OUT)PUT\w*")


class Place(NamedTuple):
    file: SourceFile
    offset: int
    kind: Kind
    name: str  # the driver's macro, or the marker
    row: int


class Trace(NamedTuple):
    seen: dict[Place, Hashable]
    gap: Gap | None


class Tracer:
    """The work that the columns of one table share."""

    def __init__(self, unit: Unit, params: Sequence[Param], bindings: Mapping[str, Binding]) -> None:
        self.unit, self.params, self.bindings = unit, params, bindings
        named = {name for file in unit.edges for name in _carriers_in(file)}
        sources = {*bindings, *toolkit.KEY_MARKERS, *toolkit.KEY_BIASES}
        values = toolkit.KERNEL_TYPES | toolkit.TYPE_NUMBERS.keys()
        self.pasted = pasted_names(unit, unit.dependents(sources), values)
        self.sources = sources & {*named, *(name for name, _, _ in self.pasted)}
        self.carriers = unit.dependents(self.sources)  # the names that may bring a type in
        self.regions = [region for file in unit.edges if (region := Region(unit, file, self.carriers)).uses]
        self._bodies: dict[tuple[Macro, bool], Region] = {}
        self._sources: dict[str, list[str]] = {}
        for source in sorted(self.sources):
            for name in unit.dependents([source]):
                self._sources.setdefault(name, []).append(source)
        self.chains = {
            id(chain): self.sources_of(word for group in chain for word in group.words)
            for file in unit.edges
            for chain in file.chains
            if any(not group.words.isdisjoint(self.carriers) for group in chain)
        }
        self.for_toolkit = [name for name in sorted(self.carriers - self.sources) if self._is_for_toolkit(name)]
        self.rows = sorted({row for source in self.sources for row in self.rows_of(source, None)})
        self._tested = sorted({row for names in self.chains.values() for n in names for row in self.rows_of(n, None)})
        self._reaches: dict[Types, _Reach] = {}

    def trace(self, types: Types) -> Trace:
        key = tuple(types[row] for row in self._tested)
        if key not in self._reaches:
            self._reaches[key] = _Reach(self, types)
        reach = self._reaches[key]
        return Trace(_Walk(self, reach, types).seen, reach.gap)

    def sources_of(self, names: Iterable[str]) -> list[str]:
        return sorted({source for name in names for source in self._sources.get(name, ())})

    def rows_of(self, source: str, index: int | None) -> Sequence[int]:
        if source in self.bindings:
            return self.bindings[source].rows
        side = toolkit.KEY_MARKERS.get(source)
        rows = [row for row, param in enumerate(self.params) if param.io == side]
        return [rows[index]] if index is not None and index < len(rows) else range(len(self.params))

    def body(self, macro: Macro, quoted: bool) -> Region:
        if (macro, quoted) not in self._bodies:
            self._bodies[macro, quoted] = Region(self.unit, macro, self.carriers, quoted)
        return self._bodies[macro, quoted]

    def known(self, types: Types, redefined: Iterable[str]) -> dict[str, str | None]:
        names = (self.sources & self.bindings.keys()).difference(redefined)
        return {name: self.bindings[name].spelling(types) for name in names if self.bindings[name].certain}

    def _is_for_toolkit(self, name: str) -> bool:
        """Something that binopt does not read may expand this macro."""
        macros = self.unit.macros[name]
        if toolkit.SETTING.match(name) or name in toolkit.KERNEL_TYPES or name in toolkit.TYPE_NUMBERS:
            return True
        if toolkit.TENSOR_MACRO.fullmatch(name) or all(macro.parameters is not None for macro in macros):
            return False
        return sum(len(occurrences(file.text, name)) for file in self.unit.edges) <= len(macros)


class _Reach:
    """The files and `#if` groups that may be compiled for a column, and what their conditions saw."""

    def __init__(self, tracer: Tracer, types: Types) -> None:
        self._tracer, self._types = tracer, types
        self.redefined: set[str] = set()
        while True:  # a live #define or #undef of a tensor's macro ends what is known of it, which may bring more alive
            self._conditions = Conditions(tracer.unit, tracer.known(types, self.redefined), tracer.carriers)
            self._live: dict[Group, bool] = {}
            self.seen: dict[Place, Hashable] = {}
            self.opaque: list[tuple[SourceFile, Group]] = []  # conditions that were not understood
            self.files: set[SourceFile] = set()
            self.gap: Gap | None = None
            self._follow_includes()
            macros = (macro for name in tracer.sources for macro in tracer.unit.macros.get(name, ()))
            fresh = {macro.name for macro in macros if self.is_live(macro.file, macro.group)} - self.redefined
            if not fresh:
                return
            self.redefined |= fresh

    def is_live(self, file: SourceFile, group: Group) -> bool:
        if group.parent is None or group is file.guard:
            return file in self.files and (group.parent is None or self._decide_if_tested(file, group))
        if file not in self.files or not self.is_live(file, group.parent):
            return False
        if group not in self._live:
            self._decide(file, group.chain)
        return self._live[group]

    def _decide_if_tested(self, file: SourceFile, guard: Group) -> bool:
        if id(guard.chain) in self._tracer.chains and guard not in self._live:
            self._decide(file, guard.chain)
        return self._live.get(guard, True)

    def _follow_includes(self) -> None:
        unit = self._tracer.unit
        queue = list(unit.roots)
        for file in queue:
            if file in self.files:
                continue
            self.files.add(file)
            for include, files, gap in unit.edges[file]:
                if (files or gap) and self.is_live(file, include.group):
                    queue += files
                    self.gap = self.gap or gap
            for chain in file.chains if self._tracer.chains else ():
                if id(chain) in self._tracer.chains:
                    self.is_live(file, chain[0])

    def _decide(self, file: SourceFile, chain: list[Group]) -> None:
        sources = self._tracer.chains.get(id(chain), ())
        self._live.update(dict.fromkeys(chain, False))
        taken: list[tuple[Hashable, int]] = []
        for group in chain:
            outcome = self._conditions.directive(file, group)
            if outcome is False:
                continue
            stand_in = _first_equal(file, group) if sources else group
            self._live[stand_in] = True
            taken.append((group.start if outcome is None else outcome, stand_in.start))
            if outcome is None:
                self.opaque.append((file, group))
            elif outcome is True:
                break
        for source in sources:
            offset = next(g.start for g in chain if source in self._tracer.sources_of(g.words))
            for row in self._tracer.rows_of(source, None):
                self.seen[Place(file, offset, "branch", source, row)] = tuple(taken)


class _Walk:
    """Visits the live uses of one column, and through them the macros."""

    def __init__(self, tracer: Tracer, reach: _Reach, types: Types) -> None:
        self._tracer, self._reach, self._types = tracer, reach, types
        self._known = tracer.known(types, reach.redefined)
        self._conditions = Conditions(tracer.unit, self._known, tracer.carriers)
        self._outcomes: dict[Test, bool | None] = {}
        self._regions = [region for region in tracer.regions if region.file in reach.files]
        self._queued = set(self._regions)
        self.seen = dict(reach.seen)
        for file, group in reach.opaque:
            for name in sorted(group.words & tracer.carriers):
                self._name(name, "text", file, group.start, "branch")
        for name, file, offset in tracer.pasted:
            self._name(name, "text", file, offset, "pasted")
        for name in tracer.for_toolkit:
            self._name(name, "text", tracer.unit.macros[name][0].file, tracer.unit.macros[name][0].offset)
        for region in self._regions:
            for use, offset in region.uses.items():
                if reach.is_live(region.file, use.group) and self._passes(use.guard, region.file):
                    self._use(use, region.file, offset)

    def _use(self, use: Use, file: SourceFile, offset: int) -> None:
        if use.test is None or self._outcome(use.test, file) is None:
            self._name(use.name, use.manner, file, offset, index=use.index)

    def _passes(self, guard: Guard | None, file: SourceFile) -> bool:
        guards = []
        while guard is not None:
            guards.append(guard)
            guard = guard.outer
        return all(self._outcome(test, file) in (None, wanted) for test, wanted, _ in reversed(guards))

    def _outcome(self, test: Test, file: SourceFile) -> bool | None:
        if test not in self._outcomes:
            self._outcomes[test] = outcome = self._conditions.constant(test.tokens, file, test.offset)
            for source in self._tracer.sources_of(test.tokens):
                for row in self._tracer.rows_of(source, None):
                    self.seen[Place(file, test.offset, "choice", source, row)] = outcome
        return self._outcomes[test]

    def _name(
        self, name: str, manner: Manner, file: SourceFile, at: int, kind: Kind | None = None, index: int | None = None
    ) -> None:
        """Record what the name brings to this place. An alias counts where it is used; other macros, in their body."""
        tracer = self._tracer
        names = [name]
        for name in names:
            if name in tracer.sources:
                self._source(name, manner, Place(file, at, kind or "type", name, 0), index if len(names) == 1 else None)
            for macro in tracer.unit.macros.get(name, ()):
                if not self._reach.is_live(macro.file, macro.group):
                    continue
                if macro.parameters is None and len(macro.tokens) == 1:
                    names += [alias for alias in macro.tokens if alias in tracer.carriers and alias not in names]
                elif (body := tracer.body(macro, manner == "text")) not in self._queued:
                    self._queued.add(body)
                    self._regions.append(body)

    def _source(self, name: str, manner: Manner, place: Place, index: int | None) -> None:
        binding = self._tracer.bindings.get(name)
        size = None
        if binding is None:
            place = place._replace(kind="key")
        elif place.kind == "branch" or (binding.numeric and place.kind == "type"):
            place = place._replace(kind="value")
        elif manner == "size" and binding.certain:
            size = self._tracer.unit.sizes.get(binding.spelling(self._types) or "")
            place = place._replace(kind="size")
        for row in self._tracer.rows_of(name, index):
            self.seen[place._replace(row=row)] = size or self._types[row]


@lru_cache(maxsize=8192)
def _carriers_in(file: SourceFile) -> frozenset[str]:
    """A superset of the driver's macros and markers that the file names."""
    names = frozenset(_CARRIER.findall(file.text))
    return names | {f"ORIG_{name}" for name in names if f"ORIG_{name}" in file.text}


def _first_equal(file: SourceFile, group: Group) -> Group:
    """The first group of the chain that has the same tokens, and so can stand for this one."""
    return _stand_ins(file, group.chain[0])[group]


@lru_cache(maxsize=4096)
def _stand_ins(file: SourceFile, first: Group) -> dict[Group, Group]:
    by_text: dict[Hashable, Group] = {}
    found = {}
    for group in first.chain:
        text = file.text[group.body : group.end]
        lines = tuple(filter(None, (" ".join(line.split()) for line in text.split("\n"))))
        found[group] = by_text.setdefault(lines, group)
    return found
