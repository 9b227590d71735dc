"""All the evidence on one list of columns, as edges: `a -> b` says that b's binary is right for column a."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..bitset import sets_by
from ..model import Column, Param
from ..results import Basis
from .declared import BY_WIDTH, Rules
from .views import KernelView, ObjectsView, Sight

_STRONGEST_FIRST: tuple[Basis, ...] = ("objects", "source", "declared", "assumed", "unproven")


def weakest(bases: Iterable[Basis | None]) -> Basis | None:
    return max((basis for basis in bases if basis), key=_STRONGEST_FIRST.index, default=None)


@dataclass(frozen=True)
class Evidence:
    params: Sequence[Param]
    columns: Sequence[Column]
    rules: Sequence[Rules] | None = None  # per row; None if nothing is declared
    kernel: KernelView = field(default_factory=KernelView)
    objects: ObjectsView = field(default_factory=ObjectsView)
    assume: bool = False  # take types of equal width to be interchangeable

    def basis(self, guest: int, host: int) -> Basis | None:
        """The strongest evidence for the edge; None if there is no edge."""
        a, b = self.columns[guest], self.columns[host]
        if a.formats != b.formats or self.vetoed(guest, host):
            return None
        if self._same(self.objects.classes, guest, host):
            return "objects"
        if self._same(self.kernel.classes, guest, host):
            return "source"
        if (rules := self._rules) and all(map(Rules.allows, rules, a.types, b.types)):
            return "assumed" if self.assume else "declared"
        return None

    def hosts(self, guest: int) -> int:
        """The set of the columns whose binary may serve this one, its equals included."""
        column = self.columns[guest]
        hosts = self._equal[column]
        for classes, sets in ((self.objects.classes, self._by_object), (self.kernel.classes, self._by_source)):
            if classes and classes[guest] is not None:
                hosts |= sets[classes[guest]]
        alike = declared = self._by_formats[column.formats]
        for row, rules in enumerate(self._rules or ()):
            declared &= self._allowed[row][column.types[row]]
            if rules.veto:
                alike &= self._allowed[row][column.types[row]]
        return hosts & alike | (declared if self._rules else 0)

    def differing(self, one: int, other: int) -> list[int]:
        """The rows on which two columns have different types."""
        return [row for row, (a, b) in enumerate(zip(self.columns[one].types, self.columns[other].types)) if a != b]

    def vetoed(self, guest: int, host: int) -> list[int]:
        """The differing rows that have an explicit `none`."""
        return [row for row in self.differing(guest, host) if self.rules[row].veto] if self.rules else []

    def objects_differ(self, one: int, other: int) -> bool:
        classes = self.objects.classes
        return classes is not None and None not in (classes[one], classes[other]) and classes[one] != classes[other]

    def sights(self, one: int, other: int) -> list[Sight]:
        """The places where the kernel tells two columns apart, best first."""
        if self._same(self.kernel.classes, one, other):
            return []
        rows = self.differing(one, other)
        return [
            s for s in self.kernel.sights if s.row in rows and (not s.classes or s.classes[one] != s.classes[other])
        ]

    @staticmethod
    def _same(classes: Sequence[int | None] | None, one: int, other: int) -> bool:
        return classes is not None and classes[one] is not None and classes[one] == classes[other]

    @cached_property
    def _rules(self) -> Sequence[Rules] | None:
        return [BY_WIDTH] * len(self.params) if self.assume else self.rules

    @cached_property
    def _allowed(self) -> list[dict[str | None, int]]:
        """Per row and type, the columns whose type in that row may stand in for it."""
        allowed = []
        for row, rules in enumerate(self._rules or ()):
            having = sets_by(column.types[row] for column in self.columns)
            allowed.append({a: sum(having[b] for b in having if rules.allows(a, b)) for a in having})
        return allowed

    @cached_property
    def _equal(self) -> dict[Column, int]:
        return sets_by(self.columns)

    @cached_property
    def _by_formats(self) -> dict[tuple[str | None, ...], int]:
        return sets_by(column.formats for column in self.columns)

    @cached_property
    def _by_object(self) -> dict[int | None, int]:
        return sets_by(self.objects.classes or ())

    @cached_property
    def _by_source(self) -> dict[int | None, int]:
        return sets_by(self.kernel.classes or ())
