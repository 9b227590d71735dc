"""What advice on a definition and on a build list have in common."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...base.findings import Finding, Span
from ...evidence.views import ObjectsView
from ...graph import ColumnGraph, weakest
from ...model import Basis, Query, ServedBy
from ...rewrite.files import Edit
from ...solver.budget import Budget
from ...toolchain.build import Builds, Routes
from ...toolchain.table import Table
from ..context import OperatorContext
from ..judge import Pair
from ..results import Suggestion
from . import reasons


@dataclass
class Advice:
    suggestions: list[Suggestion] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    queries: tuple[Query, ...] = ()  # to write into the definition
    list_edits: list[Edit] = field(default_factory=list)  # only when editing
    rests_on_unverified_objects: bool = False


class Serving(NamedTuple):
    """Which binary serves each column, and which columns are compiled."""

    served_by: Sequence[ServedBy]
    compiled: Collection[int]


@dataclass(frozen=True)
class SuggestContext:
    context: OperatorContext
    builds: Builds
    routes: Routes
    budget: Budget
    advice: Advice

    def note(self, table: Table, code: str, message: str, help_line: str | None, span: Span | None = None) -> None:
        self.advice.findings.append(Finding(code, message, span or table.op.span, help_line, table.op.name, table.soc))

    def may_write(self, table: Table, assumed: bool) -> bool:
        """Says why not, where that is not plain from the report."""
        if assumed:
            if self.context.settings.editing:
                message = "the saving is only assumed, so it is not written"
                self.note(
                    table, "write-refused", message, "prove it with --kernel or --objects, or declare it with --share"
                )
            return False
        if any(finding.code == "likely-typo" for finding in table.op._remarks) or self.context.has_typos:
            message = "nothing is written while a likely typing mistake stands: it may hide a share or a route"
            self.note(table, "no-safe-edit", message, "mend it first")
            return False
        return True

    def suggestion(
        self,
        table: Table,
        evidence: ColumnGraph,
        now: Serving,
        after: Serving,
        folds: Iterable[Pair],
        old: Iterable[Basis],
    ) -> Suggestion:
        """The part of a suggestion that follows from two mappings. `old` is the evidence for folds outside them."""
        number = len(now.served_by)
        bases: list[Basis | None] = [None] * number
        for column, binary in folds:
            basis = evidence.basis(column, binary)
            is_new = now.served_by[column] != binary
            bases[column] = basis if basis and (is_new or basis != "assumed") else "unproven"
            if is_new and basis == "objects" and not evidence.objects.verified:
                without = replace(evidence, objects=ObjectsView())
                self.advice.rests_on_unverified_objects |= without.basis(column, binary) is None
        new: set[Basis] = {b for c, b in enumerate(bases) if b and now.served_by[c] != after.served_by[c]}
        gone = set(now.compiled) - set(after.compiled)
        sizes = evidence.objects.sizes
        kernel = evidence.kernel
        unknown = (
            len(after.compiled) > 1 and kernel.classes is None and not evidence.objects.classes and not evidence.rules
        )
        if unknown and kernel.unknown and not evidence.assume:
            help_line = "name missing headers with --include-path, or the kernel with --kernel; or declare --share"
            self.note(table, "kernel-unknown", f"no fold is proven: {kernel.unknown}", help_line, kernel.unknown_at)
        obstacles = reasons.obstacles(evidence, after.compiled)
        if gone:
            closing = [f"How it is called: {self.routes.why}."]
        else:
            closing = [] if obstacles or not after.compiled else reasons.in_the_way(evidence, after.compiled)
        return Suggestion(
            path=table.op.span and table.op.span.path,
            op=table.op.name,
            soc=table.soc,
            params=table.params,
            columns=tuple(evidence.columns[:number]),
            served_by=tuple(after.served_by),
            evidence=tuple(bases),
            basis="assumed" if "assumed" in new else weakest((*bases, *old)),
            served_now=tuple(now.served_by),
            binaries_now=len(now.compiled),
            binaries_after=len(after.compiled),
            lower_bound=len(after.compiled),
            status="optimal",
            routes=self.routes.names,
            unknown=unknown and not (evidence.assume and gone),
            bytes_saved=sum(sizes.get(column, 0) for column in gone) if sizes else None,
            reasons=(*reasons.grounds(evidence, new), *closing),
            obstacles=obstacles,
            why_kept=reasons.why_kept(evidence, after.compiled, number) if self.context.settings.explaining else (),
        )
