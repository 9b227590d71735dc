"""The compiled proof for one table: made by compiling, or taken from the lock."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from ...base.bitset import positions
from ...base.findings import BinoptError, Finding, Span
from ...base.lazy import cached_property
from ...base.wording import count, series
from ...model import Column, Operator, Param
from ...read.files.cache import SourceTree
from ..source import kernel_unit
from ..views import KernelView
from . import lock
from .cache import digest
from .groups import Groups, candidates, grouped, joined
from .sources import Sources, Unknown
from .targets import CORES
from .view import CompiledView, Compiler, Difference, Proof

_SAME = "the folded columns compile to the same code, apart from the element type of calls that only move data"


@dataclass(frozen=True)
class Table:
    op: Operator
    soc: str | None
    params: Sequence[Param]
    columns: Sequence[Column]
    seen: KernelView
    proof: Proof  # as the lock has it now
    tree: SourceTree
    kernel: str | None
    include_paths: Sequence[str]

    def compiled(self, compiler: Compiler) -> CompiledView:
        from .prove import compare

        gone = self.proof._replace(entry=None)
        if self.seen.classes is None:
            return CompiledView(record=gone)  # the source's view says why
        equal: list[list[int]] = []
        groups = candidates(self.columns, self.seen)
        differences = _obstacles(groups)
        failures: dict[int, Difference] = {}
        try:
            if groups.alike and self.soc not in CORES:
                known = f"it knows {series(CORES, len(CORES))}"
                raise Unknown(f"binopt cannot compile for {self.soc}; {known}" if self.soc else "name a SoC with --soc")
            macros = self._sources.macros(self.params, self.columns) if groups.alike else []
            for unsorted in groups.alike:
                group = sorted(unsorted, key=macros.__getitem__)
                found = compare(
                    compiler, CORES[self.soc or ""], self._sources, [macros[at] for at in group], self.op.name
                )
                equal += ([group[at] for at in members] for members in found.classes)
                failures |= {group[at]: failure for at, failure in found.failures}
                differences |= {
                    (group[a], group[b]): how for *sides, how in found.differences for a, b in product(*sides)
                }
        except Unknown as unknown:
            return CompiledView(findings=(self._not_compiled("the kernel", Difference(unknown.span, unknown.reason)),))
        classes = joined(self.seen, equal)
        tools = {"clang": compiler.clang.version, "headers": compiler.headers.digest}
        names = ({lock.spelled(self.params, self.columns[at]) for at in each} for each in positions(classes).values())
        entry = {**tools, **self._inputs, "classes": sorted(sorted(each) for each in names if len(each) > 1)}
        old = self.locked(None).classes if self.proof.entry else None
        is_locked = old is not None and len(set(old)) <= len(set(classes))
        which = f"column {min(failures, default=0) + 1}" + (
            f" and {count(len(failures) - 1, 'other')}" if len(failures) > 1 else ""
        )
        return CompiledView(
            classes,
            f"with clang {compiler.clang.version}, {_SAME}",
            findings=(self._not_compiled(which, failures[min(failures)]),) if failures else (),
            record=self.proof._replace(entry=entry, is_locked=is_locked) if equal else gone,
            differences=_by_class(classes, differences),
        )

    def locked(self, at_best: tuple[int, ...] | None) -> CompiledView:
        entry: Any = self.proof.entry
        try:
            unknown = [f"the kernel proves nothing now: {self.seen.unknown}"] if self.seen.classes is None else []
            cause = next(iter(unknown or lock.changes(self.proof.name, entry, self._inputs)), None)
        except BinoptError as failure:
            cause = failure.finding.message
        if cause:
            message = f"the compiled proof is stale, and does not count: {cause}"
            stale = Finding("lock-stale", message, Span(self.proof.lock), lock.RENEW, self.op.name, self.soc)
            return CompiledView(at_best=at_best, findings=(stale,))
        number = {name: at for at, names in enumerate(entry["classes"]) for name in names}
        source, names = self.seen.classes or (), [lock.spelled(self.params, column) for column in self.columns]
        known = {own: number[name] for own, name in zip(source, names) if name in number}
        # The definition is not locked, and may have gained an InitValue or a tensor list since.
        groups = grouped(self.columns, self.seen, lambda at: known.get(source[at], f"only {at}"))
        classes = joined(self.seen, groups.alike)
        proof = f"{lock.NAME} records that, with clang {entry['clang']}, {_SAME}"
        return CompiledView(classes, proof, differences=_by_class(classes, _obstacles(groups)))

    def _not_compiled(self, what: str, cause: Difference) -> Finding:
        advice = (
            "nothing is folded on a guess; if you know that the kernel only moves a tensor, declare it with --share"
        )
        if "file not found" in cause.how:
            advice = "add --headers with a checkout of opbase, or with the CANN installation that you build with"
        message = f"{what} could not be compared by compiling: {cause.how}"
        return Finding(
            "compile-unknown", message, cause.span or Span(self.seen.path or ""), advice, self.op.name, self.soc
        )

    @cached_property
    def _sources(self) -> Sources:
        unit = kernel_unit(self.tree, self.op, self.soc, self.kernel, self.include_paths)
        return Sources(unit, self.op, self.soc)

    @cached_property
    def _inputs(self) -> dict[str, object]:
        base = os.path.dirname(self.proof.lock)
        files = {os.path.relpath(path, base).replace(os.sep, "/"): each for path, each in self._sources.digests.items()}
        tensors = [[tensor.name for tensor in side] for side in (self.op.inputs, self.op.outputs)]
        return {"files": files, "build": digest(self._sources.build_digest, tensors)}


def _obstacles(groups: Groups) -> dict[tuple[int, int], Difference]:
    return {pair: Difference(use.span, use.how, use.text) for pair, use in groups.held.items()}


def _by_class(
    classes: Sequence[int], differences: Mapping[tuple[int, int], Difference]
) -> dict[frozenset[int], Difference]:
    return {frozenset((classes[a], classes[b])): how for (a, b), how in differences.items()}
