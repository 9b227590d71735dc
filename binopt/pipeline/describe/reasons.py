"""Why a suggestion is safe, and why it goes no further, in sentences."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from itertools import combinations

from ...base.findings import Span
from ...base.paths import where
from ...base.wording import series
from ...graph import ColumnGraph
from ...model import Basis, ServedBy, differing_cells, label
from ..results import Obstacle

_NEIGHBOURS = 300  # how many other binaries a column is compared with, nearest in the table first

Held = Callable[[int, int], str]  # why a column keeps its binary, although it is safe on another

PROTOTYPE_ONLY = "CANN builds from the C++ definition, not from op.json. If you have one, paste the code there too."


def in_the_way(evidence: ColumnGraph, compiled: Collection[int], served: Sequence[ServedBy], held: Held) -> list[str]:
    """Where nothing folds and no kernel line says why: the cause, by one example."""
    first, *others = sorted(compiled)[:_NEIGHBOURS]
    if not others or not evidence.rules:
        return []
    nearest = min(others, key=lambda other: _distance(evidence, first, other))
    return [f"Column {first + 1}, for one, keeps its binary: {_separation(evidence, first, nearest, served, held)}."]


def grounds(evidence: ColumnGraph, bases: Collection[Basis]) -> list[str]:
    """What the new folds rest on."""
    kernel, objects = evidence.kernel, evidence.objects
    sources = "its kernel sources equal the tree's" if objects.verified else "it ships no kernel sources to compare"
    sentences: dict[Basis, str] = {
        "objects": f"Proof: the package holds the same code for the folded columns; {sources}.",
        "source": f"Proof, from {where(Span(kernel.path or ''))}: {kernel.proof.rstrip('.')}.",
        "compiled": f"Proof, by compiling {where(Span(kernel.path or ''))}: {evidence.compiled.proof}.",
        "declared": "Declared: the shares allow these folds. binopt takes them on trust.",
    }
    return [sentence for basis, sentence in sentences.items() if basis in bases]


def obstacles(evidence: ColumnGraph, compiled: Collection[int]) -> tuple[Obstacle, ...]:
    """For each tensor that keeps binaries apart, the first kernel line that sees it."""
    found: dict[int, Obstacle] = {}
    pairs = combinations(sorted(compiled)[:_NEIGHBOURS], 2) if evidence.compiled.differences else ()
    operations = [use for pair in pairs if evidence.compiled.difference(*pair) for use in evidence.type_uses(*pair)[:1]]
    for type_use in (*operations, *evidence.kernel.type_uses):
        if type_use.row in found:
            continue
        types = {evidence.columns[column].types[type_use.row] for column in compiled}
        told_apart = type_use.classes is None or len({type_use.classes[column] for column in compiled}) > 1
        if len(types) > 1 and told_apart:
            name = label(evidence.params, type_use.row)
            found[type_use.row] = Obstacle(name, type_use.span, type_use.how, type_use.text)
    return tuple(found[row] for row in sorted(found))


def why_kept(
    evidence: ColumnGraph, compiled: Collection[int], served: Sequence[ServedBy], held: Held
) -> tuple[str | None, ...]:
    """Per column that is compiled, what separates it from the nearest other binary."""
    kept = sorted(compiled)
    reasons: list[str | None] = [None] * len(served)
    for at, column in enumerate(kept):
        window = kept[max(0, at - _NEIGHBOURS // 2) : at + _NEIGHBOURS // 2]
        others = [(_distance(evidence, column, other), other) for other in window if other != column]
        reasons[column] = (
            _separation(evidence, column, min(others)[1], served, held) if others else "it is the only binary"
        )
    return tuple(reasons)


def _distance(evidence: ColumnGraph, column: int, other: int) -> tuple[bool, bool, int]:
    a, b = evidence.columns[column], evidence.columns[other]
    return a.formats != b.formats, evidence.basis(column, other) is None, len(differing_cells(a, b))


def _separation(evidence: ColumnGraph, column: int, other: int, served: Sequence[ServedBy], held: Held) -> str:
    a, b = evidence.columns[column], evidence.columns[other]
    params, peer = evidence.params, f"column {other + 1}"
    if a.formats != b.formats:
        return "no other binary has its formats"
    if a == b:
        return f"it has the types of {peer}, but {held(column, other)}"
    if evidence.basis(column, other):
        guests = (at for at, binary in enumerate(served) if binary == column and at != other)
        if (stuck := next((at for at in guests if not evidence.basis(at, other)), None)) is not None:
            return f"safe on {peer}, but it also serves column {stuck + 1}, which is not"
        return f"safe on {peer}, but {held(column, other)}"
    if rows := evidence.vetoed(column, other):
        return f"the share {params[rows[0]].name}:none keeps it from {peer}"
    if type_uses := evidence.type_uses(column, other):
        return (
            f"unlike {peer} in {label(params, type_uses[0].row)}, seen at {where(type_uses[0].span).rsplit('/', 1)[-1]}"
        )
    rows = evidence.differing(column, other)
    if rules := evidence.rules:
        rows = [row for row in rows if not rules[row].allows(a.types[row], b.types[row])]
    names = series((label(params, row) for row in rows), 3)
    if evidence.objects_differ(column, other):
        return f"unlike {peer} in {names}, and built to different code"
    unknown = f"and the kernel proves nothing: {evidence.kernel.unknown or 'it was not read'}"
    return f"unlike {peer} in {names}, " + ("which no share allows" if evidence.rules else unknown)
