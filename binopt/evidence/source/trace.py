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

from ...base.findings import Span, error
from ...model import Param
from . import toolkit
from .bindings import Binding, Types
from .conditions import Conditions
from .files import Group, Macro, SourceFile
from .pasting import pasted_names
from .unit import Gap, Unit
from .uses import Guard, Manner, Region, Test, Use

# From the most telling to the least.
Kind = Literal["type", "key", "pasted", "value", "branch", "choice", "size"]

_SocMacros = tuple[tuple[str, str | None], ...]

_MOST_MACROS = 1000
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

    def __init__(self, unit: Unit, params: Sequence[Param], bindings: Mapping[str, Binding], early: bool) -> None:
        self.unit, self.params, self.bindings, self.early = unit, params, bindings, early
        named = {name for file in unit.edges for name in _carriers_in(file)}
        sources = {*bindings, *toolkit.KEY_MARKERS, *toolkit.KEY_BIASES}
        values = toolkit.KERNEL_TYPES | toolkit.TYPE_NUMBERS.keys()
        suspects = unit.dependents(sources)
        if len(suspects - sources) > _MOST_MACROS:
            message = f"more than {_MOST_MACROS:,} macros depend on a tensor's type"
            raise error("limit-exceeded", message, Span(unit.entries[0].path))
        self.pasted = pasted_names(unit, suspects, values)
        self.sources = sources & {*named, *(name for name, _, _ in self.pasted)}
        self.carriers = unit.dependents(self.sources)  # the names that may bring a type in
        self.regions = [region for file in unit.edges if (region := Region(unit, file, self.carriers)).uses]
        self._bodies: dict[tuple[Macro, bool], Region] = {}
        self._sources: dict[str, list[str]] = {}
        for source in sorted(self.sources):
            for name in unit.dependents([source]):
                self._sources.setdefault(name, []).append(source)
        self.chains = {  # those that test a tensor: per source, the first directive that names it
            id(chain): {source: group.start for group in chain[::-1] for source in self.sources_of(group.words)}
            for file in unit.edges
            for chain in file.chains
            if any(not group.words.isdisjoint(self.carriers) for group in chain)
        }
        groups = (group for file in unit.edges for chain in file.chains if id(chain) in self.chains for group in chain)
        tested = {word for group in groups for word in group.words}
        self.for_toolkit = [name for name in sorted(self.carriers - self.sources) if self._is_for_toolkit(name, tested)]
        self.rows = sorted({row for source in self.sources for row in self.rows_of(source, None)})
        self._tested = sorted({row for names in self.chains.values() for n in names for row in self.rows_of(n, None)})
        self.outcomes: dict[Hashable, Hashable] = {}  # of #if conditions, by the values that they can depend on
        self._reaches: dict[tuple[Types, _SocMacros], _Reach] = {}
        self._traces: dict[Types, Trace] = {}

    def trace(self, types: Types, soc: str | None) -> Trace:
        """What is seen holds for any SoC. The SoC only tells whether text that cannot be read may be compiled."""
        named = tuple(types[row] for row in self.rows)
        if named not in self._traces:
            reach = self._reach(types, ())
            self._traces[named] = Trace(_Walk(self, reach, types).seen, reach.gap)
        trace = self._traces[named]
        if not trace.gap:
            return trace
        given = tuple(macro for macro in toolkit.SOC_MACROS.get(soc or "", ()) if macro[0] not in self.unit.macros)
        return trace._replace(gap=self._reach(types, given).gap)

    def _reach(self, types: Types, given: _SocMacros) -> _Reach:
        key = (tuple(types[row] for row in self._tested), given)
        if key not in self._reaches:
            self._reaches[key] = _Reach(self, types, given)
        return self._reaches[key]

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

    def _is_for_toolkit(self, name: str, tested: set[str]) -> bool:
        """Something that binopt does not read may expand this macro."""
        macros = self.unit.macros[name]
        if toolkit.SETTING.match(name) or name in toolkit.KERNEL_TYPES or name in toolkit.TYPE_NUMBERS:
            return True
        if toolkit.TENSOR_MACRO.fullmatch(name) or all(macro.parameters is not None for macro in macros):
            return False
        return name not in self.unit.users and name not in tested and not any(f.find(name) for f in self.unit.edges)


@lru_cache(maxsize=4)
def shared_tracer(
    unit: Unit, params: tuple[Param, ...], bindings: tuple[tuple[str, Binding], ...], early: bool
) -> Tracer:
    """An operator's SoCs often have one kernel."""
    return Tracer(unit, params, dict(bindings), early)


class _Reach:
    """The files and `#if` groups that may be compiled for a column, and what their conditions saw."""

    def __init__(self, tracer: Tracer, types: Types, given: _SocMacros) -> None:
        self._tracer, self._given = tracer, given
        self.redefined: set[str] = set()
        while True:  # a live #define or #undef of a tensor's macro ends what is known of it, which may bring more alive
            self._known = tracer.known(types, self.redefined) | dict(given)
            self._conditions = Conditions(tracer.unit, self._known, tracer.carriers, tracer.early)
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
        if file not in self.files:
            return False
        if group.parent is None or (group is file.guard and id(group.chain) not in self._tracer.chains):
            return True
        if not self.is_live(file, group.parent):
            return False
        if group not in self._live:
            self._decide(file, group.chain)
        return self._live[group]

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
        sources = self._tracer.chains.get(id(chain), {})
        self._live.update(dict.fromkeys(chain, False))
        taken: list[tuple[Hashable, int]] = []
        outcomes, values = self._tracer.outcomes, (self._given, *(self._known.get(source, "") for source in sources))
        for group in chain:
            if (group, values) not in outcomes:
                outcomes[group, values] = self._conditions.directive(file, group)
            outcome = outcomes[group, values]
            if outcome is False:
                continue
            stand_in = _stand_ins(file, chain[0])[group] if sources else group
            self._live[stand_in] = True
            taken.append((("opaque", group.start) if outcome is None else outcome, stand_in.start))
            if outcome is None:
                self.opaque.append((file, group))
            elif outcome is True:
                break
        for source, offset in sources.items():
            for row in self._tracer.rows_of(source, None):
                self.seen[Place(file, offset, "branch", source, row)] = tuple(taken)


class _Walk:
    """Visits the live uses of one column, and through them the macros."""

    def __init__(self, tracer: Tracer, reach: _Reach, types: Types) -> None:
        self._tracer, self._reach, self._types = tracer, reach, types
        self._known = tracer.known(types, reach.redefined)
        self._conditions = Conditions(tracer.unit, self._known, tracer.carriers, tracer.early)
        self._passed: dict[Guard, bool] = {}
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
            self._name(use.name, use.manner, file, offset, index=use.argument)

    def _passes(self, guard: Guard | None, file: SourceFile) -> bool:
        pending = []
        while guard is not None and guard not in self._passed:
            pending.append(guard)
            guard = guard.outer
        passed = guard is None or self._passed[guard]
        for guard in reversed(pending):  # from the outside in: a test in a dead arm sees nothing
            self._passed[guard] = passed = passed and self._outcome(guard.test, file) in (None, guard.wanted)
        return passed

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


@lru_cache(maxsize=4096)
def _stand_ins(file: SourceFile, first: Group) -> dict[Group, Group]:
    """For each group of a chain, the first one that has the same text, and so can stand for it."""
    by_text: dict[Hashable, Group] = {}
    found = {}
    for group in first.chain:
        text = file.text[group.body : group.end]
        lines = tuple(filter(None, (" ".join(line.split()) for line in text.split("\n"))))
        found[group] = by_text.setdefault(lines, group)
    return found
