"""What suggestions for a definition and for a build list have in common."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...base.findings import Finding, Span
from ...base.wording import count
from ...graph import weakest
from ...model import Basis, ServedBy
from ...read.project.experimental import is_experimental
from ..check.judge import Pair, override_notes
from ..claims import shrink_advice
from ..context import OperatorContext
from ..gate.refusal import Refusal
from ..propose import Case
from ..results import Suggestion
from . import reasons


class Mapping(NamedTuple):
    served_by: Sequence[ServedBy]
    compiled: Collection[int]


def describe_mapping(
    context: OperatorContext,
    case: Case,
    now: Mapping,
    after: Mapping,
    folds: Iterable[Pair],
    held: reasons.Held,
    others: Iterable[Basis] = (),
) -> tuple[Suggestion, list[Finding]]:
    """`folds` are those of the mapping after the change, and `others` is the evidence for any folds outside it."""
    (table, _, _), evidence = case
    kernel, sizes, kept, number = evidence.kernel, evidence.objects.sizes, after.compiled, len(now.served_by)
    bases: list[Basis | None] = [None] * number
    moved: dict[Pair, Basis] = {}
    for column, binary in folds:
        bases[column] = basis = evidence.basis(column, binary) or "unproven"
        if now.served_by[column] != binary:
            moved[column, binary] = basis
    notes = override_notes(table, evidence, [pair for pair, basis in moved.items() if basis == "declared"])

    def note(code: str, message: str, advice: str, span: Span | None = None) -> None:
        notes.append(Finding(code, message, span or table.op.span, advice, table.op.name, table.soc))

    unknown = len(kept) > 1 and kernel.classes is None and not evidence.objects.classes and not evidence.rules
    if unknown and kernel.unknown and (kernel.path or kernel.expected):
        advice = "fix that place, or declare a --share; name missing headers with -I, and a kernel with --kernel"
        note("kernel-unknown", f"no fold is proven: {kernel.unknown}", advice, kernel.unknown_at)
    if not evidence.trust_objects and (twins := _equal_objects(evidence.objects.classes or (), kept)):
        message = (
            f"the objects show that {count(twins, 'more binary')} could go, but are not used: "
            "the package ships no kernel sources to compare with the tree's"
        )
        note("no-safe-edit", message, "pass --trust-objects if the package was built from this very tree")
    might_compile = not evidence.rules and evidence.compiled.may_join(kernel.classes, kept)
    if might_compile:
        message = "types of equal width could share a binary, if the kernel only moves their data"
        note("compile-possible", message, "add --compile to find out; it needs clang")

    proofs, obstacles = reasons.grounds(evidence, set(moved.values())), reasons.obstacles(evidence, kept)
    if gone := set(now.compiled) - set(kept):
        closing = [f"How it is called: {context.routes.why}."]
    else:
        closing = [] if obstacles or not kept else reasons.in_the_way(evidence, kept, after.served_by, held)
    suggestion = Suggestion(
        path=table.op.span and table.op.span.path,
        op=table.op.name,
        soc=table.soc,
        params=table.params,
        columns=tuple(evidence.columns[:number]),
        served_by=tuple(after.served_by),
        evidence=tuple(bases),
        basis=weakest((*bases, *others)),
        served_now=tuple(now.served_by),
        binaries_now=len(now.compiled),
        binaries_after=len(kept),
        lower_bound=len(kept),
        status="optimal",
        routes=context.routes.names,
        experimental=is_experimental(context.tree, table.op),
        unknown=unknown,
        bytes_saved=sum(sizes.get(column, 0) for column in gone) if sizes else None,
        reasons=(*proofs, *closing),
        read=kernel.read,
        trusted=kernel.trusted,
        _might_compile=might_compile,
        proofs=tuple(proofs),
        obstacles=obstacles,
        interchangeable=tuple(evidence.interchangeable((1 << number) - 1)),
        why_kept=reasons.why_kept(evidence, kept, after.served_by, held) if context.settings.explaining else (),
    )
    return suggestion, notes


def refusal_findings(case: Case, best: Suggestion, number: int, refusal: Refusal, file: Span | None) -> list[Finding]:
    """For this many binaries that stay."""
    if not number and refusal.code != "internal-error":
        return []
    table, message, advice = case.build.table, refusal.cause, refusal.help
    if refusal.code == "saving-blocked":
        message = f"{count(number, 'more binary')} could safely go, but {refusal.cause}"
        advice = "; or ".join(filter(None, (*_without_an_edit(case, best), refusal.help)))
    is_prominent = refusal.code == "no-safe-edit" and refusal.blocks
    return [
        Finding(refusal.code, message, refusal.span or file, advice, table.op.name, table.soc, prominent=is_prominent)
    ]


def _without_an_edit(case: Case, best: Suggestion) -> Iterator[str]:
    """`shrink` saves no time, so it is only for what `wrap` leaves, and for a user who asks about a package."""
    if best.wrappable:
        spared = count(best.wrappable, "binary")
        if best.instances_wrappable and best.instances_wrappable != best.wrappable:
            spared += f" and {count(best.instances_wrappable, 'instance')}"
        yield f"`binopt wrap -- BUILD_COMMAND` needs no edit, and spares the compiler {spared}"
    if best.wrappable < best.blocked or case.evidence.objects.classes:
        yield shrink_advice(case.evidence.objects, best.blocked)


def _equal_objects(classes: Sequence[int | None], kept: Collection[int]) -> int:
    built = [classes[column] for column in kept if classes[column] is not None]
    return len(built) - len(set(built))
