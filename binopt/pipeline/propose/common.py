"""What advice on a definition and on a build list have in common."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...base.findings import BinoptError, Finding, Span
from ...base.wording import count
from ...evidence.views import ObjectsView
from ...graph import ColumnGraph, weakest
from ...model import Basis, Operator, Query, ServedBy
from ...solver.budget import Budget
from ...solver.list_search import ListPlan
from ...toolchain.build import Build
from ...toolchain.buildlist import BuildList
from ...toolchain.table import Table
from ...validate.promise import MayRunOn, broken_promises
from ..check.judge import Pair, override_notes
from ..claims import shrink_advice
from ..context import OperatorContext
from ..results import Suggestion
from . import reasons


class Change(NamedTuple):
    """What `--write` would do to one file for one operator. `writing` decides whether it does."""

    op: Operator
    path: str | None
    socs: tuple[str | None, ...]  # of the suggestions that it makes true
    assumed: bool
    queries: tuple[Query, ...] = ()  # for a definition
    entries: tuple[BuildList, Sequence[int], BuildList] | None = None  # for a list: now, the entries kept, and after


@dataclass
class Advice:
    suggestions: list[Suggestion] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    rests_on_unverified_objects: bool = False


@dataclass(frozen=True)
class SuggestContext:
    context: OperatorContext
    budget: Budget
    advice: Advice
    solved: list[tuple[object, ListPlan]] = field(default_factory=list)  # SoCs often have one list and one kernel

    def note(self, table: Table, code: str, message: str, help_line: str | None, span: Span | None = None) -> None:
        self.advice.findings.append(Finding(code, message, span or table.op.span, help_line, table.op.name, table.soc))

    def blocked(
        self,
        table: Table,
        evidence: ColumnGraph,
        number: int,
        cause: str,
        help_line: str | None,
        span: Span | None = None,
    ) -> None:
        """Report a safe saving that no edit can make. In a built package nothing is blocked."""
        shrink = shrink_advice(evidence.objects, number)
        message = f"{count(number, 'more binary')} could safely go, but {cause}"
        self.note(table, "saving-blocked", message, f"{shrink}; or {help_line}" if help_line else shrink, span)

    def verify(
        self, table: Table, before: Build, after: Build, may_run_on: MayRunOn, routes: Iterable[str], **options: bool
    ) -> None:
        """Raises BinoptError unless the change keeps the promise. The options are those of `broken_promises`."""
        for line, what in broken_promises(before, after, may_run_on, routes, **options):
            raise internal_error(table, f"line {line} of the promise: {what}")

    def suggestion(
        self,
        table: Table,
        evidence: ColumnGraph,
        served: tuple[Sequence[ServedBy], Sequence[ServedBy]],
        compiled: tuple[Collection[int], Collection[int]],
        folds: Iterable[Pair],
        old: Iterable[Basis] = (),
        held: reasons.Held = lambda *_: "no edit can move it",
    ) -> Suggestion:
        """The part that follows from the mappings now and after. `old` is the evidence for folds outside them."""
        (now, after), (built, kept), number = served, compiled, len(served[0])
        bases: list[Basis | None] = [None] * number
        declared: list[Pair] = []
        for column, binary in folds:
            basis = evidence.basis(column, binary)
            is_new = now[column] != binary
            bases[column] = basis if basis and (is_new or basis != "assumed") else "unproven"
            declared += [(column, binary)] * (is_new and basis == "declared")
            if is_new and basis == "objects" and not evidence.objects.verified:
                without = replace(evidence, objects=ObjectsView())
                self.advice.rests_on_unverified_objects |= without.basis(column, binary) is None
        new: set[Basis] = {b for c, b in enumerate(bases) if b and now[c] != after[c]}
        self.advice.findings += override_notes(table, evidence, declared)
        proofs = reasons.grounds(evidence, new)
        gone = set(built) - set(kept)
        sizes = evidence.objects.sizes
        kernel = evidence.kernel
        unknown = len(kept) > 1 and kernel.classes is None and not evidence.objects.classes and not evidence.rules
        if unknown and kernel.unknown and not evidence.assume:
            help_line = "fix that place, or declare a --share; name missing headers with -I, and a kernel with --kernel"
            self.note(table, "kernel-unknown", f"no fold is proven: {kernel.unknown}", help_line, kernel.unknown_at)
        spare = 0
        if (at_best := evidence.compiled.at_best) and kernel.classes and not evidence.rules:
            spare = len({kernel.classes[column] for column in kept}) - len({at_best[column] for column in kept})
            message = f"up to {count(spare, 'more binary')} could go, if the kernel only moves its data"
            if spare:
                self.note(table, "compile-possible", message, "add --compile to find out; it needs clang")
        obstacles = reasons.obstacles(evidence, kept)
        if gone:
            closing = [f"How it is called: {self.context.routes.why}."]
        else:
            closing = [] if obstacles or not kept else reasons.in_the_way(evidence, kept, after, held)
        return Suggestion(
            path=table.op.span and table.op.span.path,
            op=table.op.name,
            soc=table.soc,
            params=table.params,
            columns=tuple(evidence.columns[:number]),
            served_by=tuple(after),
            evidence=tuple(bases),
            basis="assumed" if "assumed" in new else weakest((*bases, *old)),
            served_now=tuple(now),
            binaries_now=len(built),
            binaries_after=len(kept),
            lower_bound=len(kept),
            status="optimal",
            routes=self.context.routes.names,
            unknown=unknown and not (evidence.assume and gone),
            bytes_saved=sum(sizes.get(column, 0) for column in gone) if sizes else None,
            reasons=(*proofs, *closing),
            read=kernel.read,
            trusted=kernel.trusted,
            _might_compile=spare,
            proofs=tuple(proofs),
            obstacles=obstacles,
            interchangeable=() if evidence.assume else tuple(evidence.interchangeable((1 << number) - 1)),
            why_kept=reasons.why_kept(evidence, kept, after, held) if self.context.settings.explaining else (),
        )


def internal_error(table: Table, broken: str) -> BinoptError:
    message = f"binopt's own answer is withheld, since it breaks {broken}"
    return BinoptError(Finding("internal-error", message, table.op.span, "please report this bug", soc=table.soc))
