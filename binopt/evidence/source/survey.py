"""Where a kernel names the types of a table's tensors, whichever column is compiled."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from ...base.findings import Span, error
from ...model import Param
from . import toolkit
from .bindings import Binding
from .expansions import Expansions
from .pasting import pasted_names
from .retyping import Retyping
from .source_file import Group, Macro, SourceFile
from .unit import Unit
from .uses import Region

_MOST_MACROS = 1000
_DRIVER_VALUES = toolkit.KERNEL_TYPES | toolkit.TYPE_NUMBERS.keys()

# From the most telling to the least.
Kind = Literal["type", "key", "pasted", "value", "branch", "choice", "size"]


class Place(NamedTuple):
    file: SourceFile
    offset: int
    kind: Kind
    name: str  # the driver's macro, or the marker
    row: int


class Branches(NamedTuple):
    """What an `#if` chain adds to a reach."""

    live: dict[Group, bool]  # whether each group may be compiled
    certain: list[Group]
    opaque: list[tuple[SourceFile, Group]]
    seen: dict[Place, Hashable]  # a number, equal where the same groups are taken for the same reasons


class _TypedChain(NamedTuple):
    """An `#if` chain that tests a tensor."""

    sources: Sequence[str]
    places: Sequence[Place]  # per source and row, the first directive that names it


class Survey:
    def __init__(
        self, unit: Unit, params: Sequence[Param], bindings: Mapping[str, Binding], target: toolkit.Target
    ) -> None:
        self.unit, self.params, self.bindings, self.target = unit, params, bindings, target
        sources = {*bindings, *toolkit.KEY_MARKERS, *toolkit.KEY_BIASES}
        suspects = unit.dependents(sources)
        if len(suspects - sources) > _MOST_MACROS:
            message = f"more than {_MOST_MACROS:,} macros depend on a tensor's type"
            raise error("limit-exceeded", message, Span(unit.entries[0].path))
        self.pasted = pasted_names(unit, suspects, _DRIVER_VALUES)
        self.sources = sources & {*unit.driver_names, *(name for name, _, _ in self.pasted)}
        self.carriers = unit.dependents(self.sources)  # the names that may bring a type in
        self.expansions = Expansions(unit, self.carriers)
        files = list(unit.edges) if self.sources else []
        self.regions = [region for file in files if (region := Region(unit, file, self.carriers)).uses]
        self._bodies: dict[tuple[Macro, bool], Region] = {}
        self._sources: dict[str, list[str]] = {}
        for source in sorted(self.sources):
            for name in unit.dependents([source]):
                self._sources.setdefault(name, []).append(source)
        self.chains_in = {file: typed for file in files if (typed := list(filter(self._is_typed, file.chains)))}
        self.chains = {id(c): self._typed(file, c) for file, chains in self.chains_in.items() for c in chains}
        self._groups = [group for chains in self.chains_in.values() for chain in chains for group in chain]
        tested = {word for group in self._groups for word in group.words}
        self.for_toolkit = [name for name in sorted(self.carriers - self.sources) if self._is_for_toolkit(name, tested)]
        self.rows = sorted({row for source in self.sources for row in self.rows_of(source, None)})
        self._certain = {name: bindings[name] for name in self.sources & bindings.keys() if bindings[name].certain}
        self.retyping = Retyping(unit, () if self.pasted else self._certain, self.expansions)
        self._tested = sorted({source for chain in self.chains.values() for source in chain.sources})
        self.branches: dict[Hashable, Branches] = {}  # of #if chains, by the values that they can depend on
        self.ways: dict[Hashable, int] = {}  # a number for each way through a chain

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

    def _is_typed(self, chain: list[Group]) -> bool:
        return any(not group.words.isdisjoint(self.carriers) for group in chain)

    def _typed(self, file: SourceFile, chain: list[Group]) -> _TypedChain:
        first = {source: group.start for group in chain[::-1] for source in self.sources_of(group.words)}
        places = [
            Place(file, at, "branch", name, row) for name, at in first.items() for row in self.rows_of(name, None)
        ]
        return _TypedChain(list(first), places)

    def _is_for_toolkit(self, name: str, tested: set[str]) -> bool:
        """Something that binopt does not read may expand this macro."""
        macros = self.unit.macros[name]
        if toolkit.SETTING.match(name) or name in _DRIVER_VALUES:
            return True
        if self.unit.partial or all(macro.parameters is not None for macro in macros):
            return False
        if toolkit.TENSOR_MACRO.fullmatch(name):
            return False
        return name not in self.unit.users and name not in tested and not any(f.find(name) for f in self.unit.edges)
