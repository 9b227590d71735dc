"""The page of `audit`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....base.bitset import positions
from ....base.wording import count, size
from ....commands.audit import Audit, AuditedOperator
from ....model import Basis, Column, Param
from ..grid import grid
from .markup import Html, join, prose, tag
from .outline import Badge, Flow, PageItem, Report, Stage, Tile, Tone, change, draws_all, soc_names
from .section import Fact, basis_fact, section

_LEGEND: dict[Tone, str] = {"good": "duplicates", "plain": "distinct code"}


def audit_report(result: Audit) -> Report:
    operators = result.operators
    groups = [[operators[at] for at in group] for group in positions(each.op for each in operators).values()]
    groups.sort(key=lambda group: -sum(each.bytes_saved for each in group))
    objects, removable, total, wasted = _sums(operators)
    tiles = [
        Tile(f"{objects:,}", "objects", f"{size(total)}, in {count(len(groups), 'operator')}"),
        Tile(f"{removable:,}", "duplicates", "the same code as another object", "good"),
        Tile(size(wasted), "in duplicates", f"{wasted / max(total, 1):.1%} of the objects' bytes", "good"),
    ]
    if check := result.prediction:
        note = f"{check.missed:,} missed, {check.unknown:,} unknown, {check.wrong:,} wrong"
        tiles.append(Tile(f"{check.predicted:,}", "predicted from source", note, "bad" if check.wrong else "plain"))
    help_line = prose(". To remove the duplicates, give it to `binopt suggest` with --objects.") if removable else None
    return Report(
        f"{removable:,} of {count(objects, 'object')} can go" if removable else "No duplicates",
        tiles,
        "Duplicates, in bytes",
        _LEGEND,
        [_entry(group, draws_all(len(groups))) for group in groups],
        ["The package is ", tag("code", "", result.package), help_line],
    )


def _sums(operators: Sequence[AuditedOperator]) -> tuple[int, int, int, int]:
    figures = ((each.objects, each.removable, each.bytes, each.bytes_saved) for each in operators)
    objects, removable, total, wasted = map(sum, zip(*figures))
    return objects, removable, total, wasted


def _entry(group: Sequence[AuditedOperator], always_draw: bool) -> PageItem:
    objects, removable, total, wasted = _sums(group)
    return PageItem(
        name=group[0].op,
        path=None,
        socs=soc_names(each.soc for each in group),
        figure=change(objects, objects - removable),
        bar={"good": wasted, "plain": total - wasted},
        gain=f"{size(wasted)} of {size(total)}" if removable else "",
        badges=[Badge(size(wasted), "good", "With duplicates")] if removable else [],
        body=join(_section(each, always_draw) for each in group),
    )


def _section(operator: AuditedOperator, always_draw: bool) -> Html:
    """A column for each set of types that an object serves. An object whose sidecar lists none still gets one."""
    width = len(operator.tensors)
    columns: list[Column] = []
    names: list[str] = []
    now: list[int] = []
    after: list[int] = []
    for group in operator.groups:
        kept = len(columns)
        for name in group:
            served = [_fitted(column, width) for column in operator.serves[name] or (Column((), ()),)]
            now += [len(columns)] * len(served)
            after += [kept] * len(served)
            names += [name] * len(served)
            columns += served
    params = [
        Param(name, "output" if name in operator.tensors[:row] else "input", "required")
        for row, name in enumerate(operator.tensors)
    ]
    stages = [Stage("now", operator.objects, now)]
    verdict = f"{change(operator.objects, len(operator.groups))}, {size(operator.bytes)}"
    if operator.removable:
        stages.append(Stage("distinct", len(operator.groups), after))
        verdict += f", of which {size(operator.bytes_saved)} in duplicates"
    evidence: list[Basis | None] = [None if one == other else "objects" for one, other in zip(now, after)]
    flow = Flow(grid(params, columns), stages, evidence)
    return section(
        soc_names([operator.soc]), verdict, flow, _facts(operator), {"object": names}, always_draw=always_draw
    )


def _fitted(column: Column, width: int) -> Column:
    """The sidecars of one directory need not list equally many tensors."""
    blank = (None,) * width
    return Column((column.types + blank)[:width], (column.formats + blank)[:width])


def _facts(operator: AuditedOperator) -> Iterator[Fact]:
    if operator.removable:
        yield basis_fact("objects")
    if check := operator.prediction:
        known = f"The kernel's source predicts {check.predicted:,} of {count(operator.removable, 'duplicate')}."
        yield "Cross-check", f"Unknown, as {check.reason}." if check.reason else known
    yield "Directory", tag("code", "", operator.directory)
