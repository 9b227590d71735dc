"""Everything that the compilation of one column can see of that column's types.

The order of the text is not followed. A file counts if any live include may reach it, and a macro if any live code
names it, with each definition that may be in force. That can only add to what is seen. Two columns with equal traces
take the same branches and put the same types into the same places, whatever the toolkit and the build define.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from ...base.findings import Span, error
from ...model import Param
from . import toolkit
from .bindings import Binding, Types
from .conditions import Conditions
from .liveness import Reach
from .retyping import Values
from .source_file import SourceFile
from .survey import Kind, Place, Survey
from .unit import Unit
from .uses import Guard, Manner, Test, Use

_MOST_CONDITIONS = 25_000  # times the columns that differ in the tensors that the kernel names
_MOST_STEPS = 300_000  # likewise


class Trace(NamedTuple):
    seen: dict[Place, Hashable]
    reach: Reach


class Tracer(Survey):
    """Traces the columns of one table, and shares the work on those that are alike."""

    def __init__(
        self, unit: Unit, params: Sequence[Param], bindings: Mapping[str, Binding], target: toolkit.Target
    ) -> None:
        super().__init__(unit, params, bindings, target)
        self._reaches: dict[Hashable, Reach] = {}
        self._walks: dict[Reach, _Walk] = {}  # those that did not depend on the column
        self._traces: dict[Types, Trace] = {}

    def traces(self, columns: Sequence[Types]) -> list[Trace]:
        """Raises BinoptError at once if that would take too long."""
        tested = sorted({row for source in self._tested for row in self.rows_of(source, None)})
        named, branching = (
            len({tuple(types[row] for row in rows) for types in columns}) for rows in (self.rows, tested)
        )
        uses = [use for region in self.regions for use in region.uses]
        conditions = len(self._groups) + len({use.test for use in uses} - {None}) + len(self.retyping.macros)
        directives = sum(len(file.includes) + len(file.chains) for file in self.unit.edges)
        for kinds, number, what, most in (
            (named, conditions, "conditions on their types", _MOST_CONDITIONS),
            (named, len(uses) + len(self.carriers), "uses of their types", _MOST_STEPS),
            (branching, directives, "#if and #include directives", _MOST_STEPS),
        ):
            if kinds * number > most:
                message = f"{kinds:,} columns times {number:,} {what} is more than {most:,}"
                raise error("limit-exceeded", message, Span(self.unit.entries[0].path))
        return list(map(self._trace, columns))

    def _trace(self, types: Types) -> Trace:
        named = tuple(types[row] for row in self.rows)
        if named not in self._traces:
            given = {name: binding.spelling(types) for name, binding in self._certain.items()}
            retyped = self.retyping.apply(given, self.target)
            spelled = retyped or given
            values = {name: value and self.unit.unqualified(value) for name, value in spelled.items()}
            key = (not retyped, *(values.get(source) for source in self._tested))
            if key not in self._reaches:
                self._reaches[key] = Reach(self, values, bool(retyped))
            reach = self._reaches[key]
            walk = self._walks.get(reach) or _Walk(self, reach, values)
            if not walk.outcomes:
                self._walks[reach] = walk
            seen = reach.seen | walk.seen
            for place, manner in walk.named.items():
                value = (spelled if manner == "text" else values).get(place.name, types[place.row])
                seen[place] = (place.kind == "size" and self.unit.size(value or "")) or value
            self._traces[named] = Trace(seen, reach)
        return self._traces[named]


class _Walk:
    """Visits the live uses of one column, and through them the macros."""

    def __init__(self, tracer: Tracer, reach: Reach, values: Values) -> None:
        self._tracer, self._reach = tracer, reach
        self._conditions = Conditions(tracer.expansions, reach.known(values), tracer.target)
        self._passed: dict[Guard, bool] = {}
        self._regions = [region for region in tracer.regions if region.file in reach.files]
        self._queued = set(self._regions)
        self.outcomes: dict[Test, bool | None] = {}
        self.seen: dict[Place, Hashable] = {}  # the choices
        self.named: dict[Place, Manner] = {}  # the places that get a type, or its size
        for file, group in reach.opaque:
            for name in sorted(group.words & tracer.carriers):
                self._name(name, "text", file, group.start, "branch")
        for name, file, offset in tracer.pasted:
            self._name(name, "text", file, offset, "pasted")
        for name in tracer.for_toolkit:
            self._name(name, "text", tracer.unit.macros[name][0].file, tracer.unit.macros[name][0].offset)
        for region in self._regions:
            for use, offset in region.uses.items():
                if reach.is_live(region.file, use.group) and (not use.guard or self._passes(use.guard, region.file)):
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
        if test not in self.outcomes:
            self.outcomes[test] = outcome = self._conditions.constant(test.tokens, file, test.offset)
            for source in self._tracer.sources_of(test.tokens):
                for row in self._tracer.rows_of(source, None):
                    self.seen[Place(file, test.offset, "choice", source, row)] = outcome
        return self.outcomes[test]

    def _name(
        self, name: str, manner: Manner, file: SourceFile, at: int, kind: Kind | None = None, index: int | None = None
    ) -> None:
        """Record what the name brings to this place. An alias counts where it is used; other macros, in their body."""
        tracer = self._tracer
        names = [name]
        for name in names:
            if name in tracer.sources:
                self._source(name, manner, file, at, kind or "type", index if len(names) == 1 else None)
            for macro in self._reach.definitions(name):
                if macro.parameters is None and len(macro.tokens) == 1:
                    names += [alias for alias in macro.tokens if alias in tracer.carriers and alias not in names]
                elif (body := tracer.body(macro, manner == "text")) not in self._queued:
                    self._queued.add(body)
                    self._regions.append(body)

    def _source(self, name: str, manner: Manner, file: SourceFile, at: int, kind: Kind, index: int | None) -> None:
        binding = self._tracer.bindings.get(name)
        if binding is None:
            kind = "key"
        elif kind == "branch" or (binding.numeric and kind == "type"):
            kind = "value"
        elif manner == "size" and binding.certain:
            kind = "size"
        for row in self._tracer.rows_of(name, index):
            if self.named.get(place := Place(file, at, kind, name, row)) != "text":
                self.named[place] = manner
