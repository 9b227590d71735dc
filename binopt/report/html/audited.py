"""The page of `audit`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from ...base.bitset import positions
from ...base.wording import count, size
from ...commands.package.audit import Audit, AuditedOperator
from ...commands.package.download import Library
from ...model import Basis, Column, Param
from ..grid import grid
from ..since import change_rows, summary
from ..sizes import extra_copies, named, next_steps, verdict
from .chart import Bar, bars
from .markup import Html, join, tag
from .outline import Badge, Flow, PageItem, Report, Stage, Tile, Tone, change, draws_all, soc_names
from .section import Fact, basis_fact, section

_LEGEND: dict[Tone, str] = {
    "good": "duplicate objects",
    "doubt": "repeated entry functions",
    "held": "further copies of a library",
    "plain": "stored once",
}
_MOST_LIBRARIES = 6


def audit_report(result: Audit) -> Report:
    operators = result.operators
    groups = [[operators[at] for at in group] for group in positions(each.op for each in operators).values()]
    groups.sort(key=lambda group: -sum(each.bytes for each in group))
    objects, removable, total, wasted = _sums(operators)
    whole, saved, across = result.download
    further = f"; {size(across)} across SoCs" if across > saved else ""
    tiles = [
        Tile(size(whole), "package", f"{size(sum(result.contents))} unpacked"),
        Tile(size(saved), "less with shrink", f"{saved / max(whole, 1):.1%} of the package{further}", "good"),
        Tile(f"{objects:,}", "objects", f"{size(total)}, in {count(len(groups), 'operator')}"),
        Tile(f"{removable:,}", "duplicates", f"{size(wasted)}, {wasted / max(total, 1):.1%} of their bytes", "good"),
    ]
    if check := result.prediction:
        note = f"{check.missed:,} missed, {check.unknown:,} unknown, {check.wrong:,} wrong"
        tiles.append(Tile(f"{check.predicted:,}", "predicted from source", note, "bad" if check.wrong else "plain"))
    return Report(
        f"{removable:,} of {count(objects, 'object')} can go" if removable else "No duplicates",
        tiles,
        "The largest operators",
        _LEGEND,
        [_entry(group, draws_all(len(groups))) for group in groups],
        ["The package is ", tag("code", "", result.package), f". {verdict(result)}"],
        breakdown=[
            _changes(result),
            _steps(result),
            bars("Where the bytes go, unpacked", _LEGEND, list(_breakdown(result))),
        ],
    )


def _changes(result: Audit) -> Html | None:
    if result.since is None:
        return None
    items = [
        tag(
            "li",
            "",
            tag("b", "", op),
            f" {soc}: calls {calls or 'unchanged'}, size {grown or 'unchanged'}, instances {keys}",
        )
        for op, soc, calls, grown, keys, _ in change_rows(result.since)
    ]
    heading = tag("h2", "", "Changes")
    return tag("section", "card overview", heading, tag("p", "", summary(result.since)), tag("ul", "findings", items))


def _steps(result: Audit) -> Html | None:
    items = [tag("li", "", _with_commands(step)) for step in next_steps(result)]
    return tag("section", "card overview", tag("h2", "", "Next steps"), tag("ul", "findings", items)) if items else None


def _with_commands(step: str) -> Html:
    return join(tag("code", "", piece) if at % 2 else piece for at, piece in enumerate(re.split("`(binopt .*)`", step)))


def _breakdown(result: Audit) -> Iterator[Bar]:
    def bar(label: str, total: int, parts: Mapping[Tone, int], detail: str = "", title: str | None = None) -> Bar:
        lengths = {**parts, "plain": total - sum(parts.values())}
        return Bar(tag("span", "", label, title=title), lengths, size(total) + detail)

    def library_bar(label: str, libraries: Sequence[Library], detail: str = "", title: str | None = None) -> Bar:
        total = sum(each.bytes * len(each.paths) for each in libraries)
        return bar(label, total, {"held": extra_copies(libraries)}, detail, title)

    yield bar("kernel objects", result.contents.objects, _waste(result.operators))
    for name, each in list(named(result.host_libraries))[:_MOST_LIBRARIES]:
        copies = f", {len(each.paths)} copies" if each.paths[1:] else ""
        yield library_bar(name, [each], copies, " = ".join(each.paths))
    if rest := result.host_libraries[_MOST_LIBRARIES:]:
        yield library_bar(count(len(rest), "more host library"), rest)
    yield bar("other files", result.contents.other, {})


def _waste(operators: Sequence[AuditedOperator]) -> dict[Tone, int]:
    return {
        "good": sum(each.bytes_saved for each in operators),
        "doubt": sum(each.repeated_bytes for each in operators),
    }


def _sums(operators: Sequence[AuditedOperator]) -> tuple[int, int, int, int]:
    figures = ((each.objects, each.removable, each.bytes, each.bytes_saved) for each in operators)
    objects, removable, total, wasted = map(sum, zip(*figures))
    return objects, removable, total, wasted


def _entry(group: Sequence[AuditedOperator], always_draw: bool) -> PageItem:
    objects, removable, total, wasted = _sums(group)
    waste, keys = _waste(group), max(each.entry_points for each in group)
    return PageItem(
        name=group[0].op,
        path=None,
        socs=soc_names(each.soc for each in group),
        figure=change(objects, objects - removable),
        bar={**waste, "plain": total - sum(waste.values())},
        gain=f"{size(total)}, {count(keys, 'entry point')}" if total else "",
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
    for group in (*operator.groups, *((name,) for name in _borrowed(operator))):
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
    figures = f"{change(operator.objects, len(operator.groups))}, {size(operator.bytes)}"
    if operator.removable:
        stages.append(Stage("distinct", len(operator.groups), after))
        figures += f", of which {size(operator.bytes_saved)} in duplicates"
    evidence: list[Basis | None] = [None if one == other else "objects" for one, other in zip(now, after)]
    flow = Flow(grid(params, columns), stages, evidence)
    return section(
        soc_names([operator.soc]), figures, flow, _facts(operator), {"object": names}, always_draw=always_draw
    )


def _borrowed(operator: AuditedOperator) -> list[str]:
    """The objects that lie in the directory of another SoC."""
    return [name for name in operator.serves if "/" in name]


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
    if operator.objects:
        functions = count(operator.repeated_functions, "entry function")
        repeated = (
            f" Repeated code: {size(operator.repeated_bytes)}, in {functions}." if operator.repeated_bytes else ""
        )
        yield "Entry points", f"Up to {operator.entry_points:,} in one object, one for each tiling key.{repeated}"
    if borrowed := _borrowed(operator):
        yield "From another SoC", join(tag("p", "", tag("code", "", name)) for name in borrowed)
    yield "Directory", tag("code", "", operator.directory)
