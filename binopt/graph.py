"""The graph of columns. An edge `a -> b` says that b's binary is right for column a, and its basis says why.

Edges are kept as bit sets. networkx takes 0.4 s to import, so only the functions that use it import it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from .base.bitset import bits, lowest, members, sets_by
from .evidence.compiled import CompiledView
from .evidence.declared import Rules
from .evidence.views import KernelView, ObjectsView, TypeUse
from .model import Basis, Column, Param

if TYPE_CHECKING:
    from networkx import DiGraph

_STRONGEST_FIRST: tuple[Basis, ...] = ("objects", "source", "compiled", "declared", "unproven")


def weakest(bases: Iterable[Basis | None]) -> Basis | None:
    return max((basis for basis in bases if basis), key=_STRONGEST_FIRST.index, default=None)


@dataclass(frozen=True)
class ColumnGraph:
    params: Sequence[Param]
    columns: Sequence[Column]
    rules: Sequence[Rules] | None = None  # per row; None if nothing is declared
    kernel: KernelView = field(default_factory=KernelView)
    objects: ObjectsView = field(default_factory=ObjectsView)
    trust_objects: bool = True  # False: equal objects make no edge
    compiled: CompiledView = field(default_factory=CompiledView)

    def basis(self, guest: int, host: int) -> Basis | None:
        """The strongest evidence for the edge; None if there is no edge."""
        a, b = self.columns[guest], self.columns[host]
        if a.formats != b.formats or self.vetoed(guest, host):
            return None
        for basis, classes in self._proofs.items():
            if self._same(classes, guest, host):
                return basis
        if (rules := self.rules) and all(map(Rules.allows, rules, a.types, b.types)):
            return "declared"
        return None

    def hosts(self, guest: int, both_ways: bool = False) -> int:
        """The set of the columns whose binary may serve this one, its equals included."""
        column = self.columns[guest]
        hosts = self._equal[column]
        for classes, sets in self._proven:
            hosts |= 0 if classes[guest] is None else sets[classes[guest]]
        alike = declared = self._by_formats[column.formats]
        if not self.rules:
            return hosts & alike
        allowed = self._mutual if both_ways else self._allowed
        for row, rules in enumerate(self.rules):
            declared &= allowed[row][column.types[row]]
            if rules.veto:
                alike &= allowed[row][column.types[row]]
        return hosts & alike | declared

    def may_run_on(self, guest: Column, host: Column) -> bool:
        """A column that is not in the graph has no edges."""
        a, b = self._first.get(guest), self._first.get(host)
        return a is not None and b is not None and self.basis(a, b) is not None

    def interchangeable(self, among: int) -> list[tuple[int, ...]]:
        """Disjoint groups of the columns in a set, in each of which every two have edges both ways."""
        groups = []
        while among:
            group, peers = [], among
            while peers:
                group.append(lowest(peers))
                peers &= self.hosts(group[-1], both_ways=True) & ~(1 << group[-1])
            among &= ~bits(group)
            groups.append(tuple(group))
        return [group for group in groups if len(group) > 1]

    def to_networkx(self) -> DiGraph[int]:
        import networkx as nx

        graph: DiGraph[int] = nx.DiGraph()
        graph.add_nodes_from((at, column._asdict()) for at, column in enumerate(self.columns))
        pairs = ((a, b) for a in range(len(self.columns)) for b in members(self.hosts(a)) if a != b)
        graph.add_edges_from((a, b, {"basis": basis}) for a, b in pairs if (basis := self.basis(a, b)))
        return graph

    def differing(self, one: int, other: int) -> list[int]:
        """The rows on which two columns have different types."""
        return [row for row, (a, b) in enumerate(zip(self.columns[one].types, self.columns[other].types)) if a != b]

    def vetoed(self, guest: int, host: int) -> list[int]:
        """The differing rows that have an explicit `none`."""
        a, b = self.columns[guest].types, self.columns[host].types
        return [row for row in self._veto_rows if a[row] != b[row]]

    def objects_differ(self, one: int, other: int) -> bool:
        classes = self.objects.classes
        return classes is not None and None not in (classes[one], classes[other]) and classes[one] != classes[other]

    def type_uses(self, one: int, other: int) -> list[TypeUse]:
        """The places where the kernel tells two columns apart, best first."""
        if self._same(self.kernel.classes, one, other) or self._same(self.compiled.classes, one, other):
            return []
        rows = self.differing(one, other)
        uses = [
            s for s in self.kernel.type_uses if s.row in rows and (not s.classes or s.classes[one] != s.classes[other])
        ]
        if uses and (found := self.compiled.difference(one, other)):
            uses.insert(0, TypeUse(uses[0].row, found.span or uses[0].span, found.how, found.text))
        return uses

    @staticmethod
    def _same(classes: Sequence[int | None] | None, one: int, other: int) -> bool:
        return classes is not None and classes[one] is not None and classes[one] == classes[other]

    @cached_property
    def _veto_rows(self) -> list[int]:
        return [row for row, rules in enumerate(self.rules or ()) if rules.veto]

    @cached_property
    def _first(self) -> dict[Column, int]:
        return {column: at for at, column in reversed(list(enumerate(self.columns)))}

    @cached_property
    def _proofs(self) -> dict[Basis, Sequence[int | None]]:
        """Each kind of proof puts the columns into classes. The strongest comes first."""
        found: dict[Basis, Sequence[int | None] | None] = {
            "objects": self.objects.classes if self.trust_objects else None,
            "source": self.kernel.classes,
            "compiled": self.compiled.classes,
        }
        return {basis: classes for basis, classes in found.items() if classes}

    @cached_property
    def _proven(self) -> list[tuple[Sequence[int | None], dict[int | None, int]]]:
        return [(classes, sets_by(classes)) for classes in self._proofs.values()]

    @cached_property
    def _allowed(self) -> list[dict[str | None, int]]:
        return self._stand_ins(Rules.allows)

    @cached_property
    def _mutual(self) -> list[dict[str | None, int]]:
        return self._stand_ins(lambda rules, a, b: rules.allows(a, b) and rules.allows(b, a))

    def _stand_ins(self, allows: Callable[[Rules, str | None, str | None], bool]) -> list[dict[str | None, int]]:
        """Per row and type, the columns whose type in that row may stand in for it."""
        allowed = []
        for row, rules in enumerate(self.rules or ()):
            having = sets_by(column.types[row] for column in self.columns)
            allowed.append({a: sum(having[b] for b in having if allows(rules, a, b)) for a in having})
        return allowed

    @cached_property
    def _equal(self) -> dict[Column, int]:
        return sets_by(self.columns)

    @cached_property
    def _by_formats(self) -> dict[tuple[str | None, ...], int]:
        return sets_by(column.formats for column in self.columns)


def independent_parts(
    hosts: Iterable[tuple[int, int, int]], ties: Iterable[tuple[int, int, Hashable]] = ()
) -> list[list[tuple[int, int]]]:
    """The `(table, column)` pairs of each part that can be solved alone, in order.

    `hosts` has each column of each table with the set of the columns that may serve it. `ties` has columns with what
    they share with others: a lookup key, or an entry of a query. Columns with the same hosts point at one hub, so the
    graph stays linear in size even when every column may run on every other.
    """
    import networkx as nx

    links = list(ties)
    hubs: dict[tuple[int, int], Hashable] = {}
    reached: dict[int, int] = {}  # per table
    first_set: dict[tuple[int, int], int] = {}  # per column, the first set that held it
    for table, column, mask in hosts:
        if (table, mask) not in hubs:
            hubs[table, mask] = hub = ("hosts", len(hubs))
            known = mask & reached.setdefault(table, 0)
            while known:  # one link stands for all the columns that an earlier hub has tied together
                links.append((table, lowest(known), hub))
                known &= ~first_set[table, lowest(known)]
            for host in members(mask & ~reached[table]):
                links.append((table, host, hub))
                first_set[table, host] = mask
            reached[table] |= mask
        links.append((table, column, hubs[table, mask]))
    graph: nx.Graph[Hashable] = nx.Graph(((table, column), ("through", hub)) for table, column, hub in links)
    columns = {(table, column) for table, column, _ in links}
    return sorted(sorted(columns & part) for part in nx.connected_components(graph))
