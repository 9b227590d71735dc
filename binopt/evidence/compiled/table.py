"""The compiled proof for one table: made by compiling, or taken from the lock."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from ...base.bitset import positions
from ...base.findings import Finding, Span, error
from ...base.wording import count, series
from ...model import Column, Operator, Param
from ...read.files.cache import SourceTree
from ..source import kernel_unit
from ..views import KernelView
from . import lock
from .groups import Groups, candidates, grouped, joined
from .sources import Sources
from .subject import Subject
from .targets import CORES
from .view import REJECTED, CompiledView, Compiler, Difference, Proof, Unknown

_SAME = "the folded columns compile to the same code, apart from the element type of calls that only move data"

_Differences = dict[tuple[int, int], Difference]


@dataclass(frozen=True)
class Table:
    op: Operator
    soc: str | None
    params: Sequence[Param]
    columns: Sequence[Column]
    seen: KernelView
    place: lock.Place
    stored: Mapping[lock.Place, Any]  # see `entries_for`
    tree: SourceTree
    kernel: str | None
    include_paths: Sequence[str]

    def compiled(self, compiler: Compiler) -> CompiledView:
        """Raises BinoptError."""
        gone = self._record(None)
        groups, old = candidates(self.columns, self.seen), self.locked()
        try:
            equal, differences, failures = self._compare(compiler, groups.alike) if groups.alike else ([], {}, {})
        except Unknown as unknown:
            note = self._not_compiled("the kernel", Difference(unknown.span, unknown.reason))
            return CompiledView(findings=(note,), record=gone)
        if old.classes:
            self._require_same_tools(old.classes, failures)
        classes = joined(self.seen, equal)
        names = ({lock.spelled(self.params, self.columns[at]) for at in each} for each in positions(classes).values())
        made = {"clang": compiler.clang.version, "headers": compiler.headers.digest}
        proven = sorted(sorted(each) for each in names if len(each) > 1)
        is_locked = old.classes is not None and len(set(old.classes)) <= len(set(classes))
        return CompiledView(
            classes or None,
            f"with clang {compiler.clang.version}, {_SAME}",
            findings=tuple(self._notes(groups, failures)),
            record=self._record({**made, **self._subject.fields, "classes": proven}, is_locked) if equal else gone,
            differences=_by_class(classes, _obstacles(groups) | differences),
        )

    def locked(self) -> CompiledView:
        """Its `record` is the entry in today's format, and under the operator's own name."""
        if self._counting is None:
            return CompiledView(findings=tuple(self._stale_findings()))
        entry = self.stored[self._counting]
        number = {name: at for at, names in enumerate(entry["classes"]) for name in names}
        source, names = self.seen.classes or (), [lock.spelled(self.params, column) for column in self.columns]
        known = {own: number[name] for own, name in zip(source, names) if name in number}
        # The definition is not locked, and may have gained an InitValue or a tensor list since.
        groups = grouped(self.columns, self.seen, lambda at: known.get(source[at], f"only {at}"))
        classes = joined(self.seen, groups.alike)
        renewed = {
            "clang": entry["clang"],
            "headers": entry["headers"],
            **self._subject.fields,
            "classes": entry["classes"],
        }
        return CompiledView(
            classes,
            f"{lock.NAME} records that, with clang {entry['clang']}, {_SAME}",
            record=self._record(renewed, is_locked=True),
            differences=_by_class(classes, _obstacles(groups)),
        )

    def _compare(
        self, compiler: Compiler, groups: Sequence[Sequence[int]]
    ) -> tuple[list[list[int]], _Differences, dict[int, Difference]]:
        """The columns that are equal, how the others differ, and why some were not compared. Raises Unknown."""
        from .prove import compare

        if self.soc not in CORES:
            known = f"it knows {series(CORES, len(CORES))}"
            raise Unknown(f"binopt cannot compile for {self.soc}; {known}" if self.soc else "name a SoC with --soc")
        equal: list[list[int]] = []
        differences: _Differences = {}
        failures: dict[int, Difference] = {}
        macros = self._sources.macros(self.params, self.columns)
        for unsorted in groups:
            group = sorted(unsorted, key=macros.__getitem__)
            found = compare(compiler, CORES[self.soc], self._sources, [macros[at] for at in group], self.op.name)
            equal += ([group[at] for at in members] for members in found.classes)
            failures |= {group[at]: failure for at, failure in found.failures}
            differences |= {(group[a], group[b]): how for *sides, how in found.differences for a, b in product(*sides)}
        return equal, differences, failures

    def _require_same_tools(self, locked: Sequence[int], failures: Mapping[int, Difference]) -> None:
        """If clang rejects code that it once proved, the tools have changed, and the kernel has not."""
        source = self.seen.classes or ()
        for column, cause in failures.items():
            if cause.how.startswith(REJECTED) and locked.count(locked[column]) > source.count(source[column]):
                message = f"{lock.NAME} has a proof of this very code, but now {cause.how}"
                advice = "use the --headers and the clang that you proved it with, or remove its entry from the lock"
                raise error("compiler-failed", message, cause.span, advice)

    def _notes(self, groups: Groups, failures: Mapping[int, Difference]) -> Iterator[Finding]:
        if failures:
            others = f" and {count(len(failures) - 1, 'other')}" if len(failures) > 1 else ""
            yield self._not_compiled(f"column {min(failures) + 1}{others}", failures[min(failures)])
        elif gap := next((use for use in groups.held.values() if use.kind == "unread"), None):
            yield self._not_compiled("the kernel", Difference(gap.span, f"it {gap.how}"))

    def _not_compiled(self, what: str, cause: Difference) -> Finding:
        return not_compiled(self.op, self.soc, what, cause._replace(span=cause.span or Span(self.seen.path or "")))

    def _record(self, entry: Mapping[str, Any] | None, is_locked: bool = False) -> Proof:
        before = self._counting
        moved_from = before.name if before and before != self.place and before.is_vacant else None
        return Proof(self.place.lock, self.place.name, self.seen.path or "", entry, is_locked, moved_from)

    def _stale_findings(self) -> Iterator[Finding]:
        """The entry of another operator with this name is no concern of this one."""
        for place, cause in self._why_stale.items():
            if place == self.place or place.is_vacant:
                message = f"the compiled proof is stale, and does not count: {cause}"
                yield Finding("lock-stale", message, Span(place.lock), lock.RENEW, self.op.name, self.soc)
                return

    @cached_property
    def _counting(self) -> lock.Place | None:
        """Of the entry that is a proof of today's code."""
        return next((place for place, cause in self._why_stale.items() if cause is None), None)

    @cached_property
    def _why_stale(self) -> dict[lock.Place, str | None]:
        if self.seen.classes is None:
            return dict.fromkeys(self.stored, f"the kernel proves nothing now: {self.seen.unknown}")
        return {place: next(self._subject.changes(place, entry), None) for place, entry in self.stored.items()}

    @cached_property
    def _sources(self) -> Sources:
        unit = kernel_unit(self.tree, self.op, self.soc, self.kernel, self.include_paths)
        return Sources(unit, self.op, self.soc)

    @cached_property
    def _subject(self) -> Subject:
        return Subject(self.op, self.place.home, self._sources)


def not_compiled(op: Operator, soc: str | None, what: str, cause: Difference) -> Finding:
    advice = "nothing is folded on a guess; if you know that the kernel only moves a tensor, declare it with --share"
    if "file not found" in cause.how:
        advice = "add --headers with a checkout of opbase, or with the CANN installation that you build with"
    message = f"{what} could not be compared by compiling: {cause.how}"
    return Finding("compile-unknown", message, cause.span, advice, op.name, soc)


def _obstacles(groups: Groups) -> _Differences:
    return {pair: Difference(use.span, use.how, use.text) for pair, use in groups.held.items()}


def _by_class(classes: Sequence[int], differences: _Differences) -> dict[frozenset[int], Difference]:
    return {frozenset((classes[a], classes[b])): how for (a, b), how in differences.items()}
