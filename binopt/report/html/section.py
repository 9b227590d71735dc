"""One operator on its SoCs: the drawing, the evidence beside it, and the table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ...base.paths import shown
from ...base.wording import count
from ...model import Basis
from .drawing import drawing
from .markup import Content, Html, join, prose, tag
from .outline import Badge, Flow, basis_tone

Fact = tuple[str, Content]

_BASES: dict[Basis, str] = {
    "objects": "The folded columns were built as themselves, and came out as the same code.",
    "source": "The kernel and its includes cannot see the difference between the folded columns.",
    "compiled": "The folded columns compile to code that moves the same bits.",
    "declared": "The author's shares allow the folds.",
    "unproven": "No evidence backs a fold that is there already.",
}


def section(
    socs: Sequence[str],
    verdict: str,
    flow: Flow,
    facts: Iterable[Fact],
    extra: Mapping[str, Sequence[str]],
    *,
    always_draw: bool,
    unfold: bool = False,
) -> Html:
    """`extra` holds further cells for each column, by heading. `unfold` opens the table even under a drawing."""
    draw = bool(flow.final) and (always_draw or any(binary != at for at, binary in enumerate(flow.final)))
    figure = tag("figure", "", scrolling("Drawing", drawing(flow))) if draw else None
    terms = join(join(tag("dt", "", term), tag("dd", "", content)) for term, content in facts)
    return tag(
        "section",
        "",
        tag("h3", "", ", ".join(socs) or "Any SoC", " ", tag("span", "verdict", verdict)),
        tag("div", "pair", figure, tag("dl", "", terms) if terms else None),
        tag(
            "details",
            "",
            tag("summary", "", f"Table of {count(len(flow.final), 'column')}"),
            scrolling("Table", _table(flow, extra)),
            tag("p", "dim", f"In every column: {'; '.join(flow.grid.constant)}") if flow.grid.constant else None,
            open=unfold or not draw,
        ),
    )


def basis_fact(weakest: Basis, others: Iterable[Basis | None] = ()) -> Fact:
    used = {weakest, *others}
    bases = [basis for basis in _BASES if basis in used]
    return "Evidence", [tag("p", "", Badge(b, basis_tone(b)).html(), " ", prose(_BASES[b])) for b in bases]


def file_list(paths: Iterable[str]) -> Html:
    return join(tag("p", "", tag("code", "", shown(path))) for path in dict.fromkeys(paths))


def scrolling(name: str, content: Content) -> Html:
    """A box that the keyboard can scroll too."""
    return tag("div", "scroll", content, tabindex=0, role="group", aria_label=name)


def _table(flow: Flow, extra: Mapping[str, Sequence[str]]) -> Html:
    words = {"evidence": [basis or "" for basis in flow.evidence], **extra}
    words = {heading: cells for heading, cells in words.items() if any(cells)}
    headings = ["column", *flow.grid.headings, *(stage.title for stage in flow.stages), *words]
    rows = (
        tag(
            "tr",
            "",
            tag("th", "", str(column + 1)),
            (tag("td", flow.tone(column) * flow.differs(column, at), cell) for at, cell in enumerate(cells)),
            (_binary(flow, column, stage) for stage in range(len(flow.stages))),
            (tag("td", "", values[column]) for values in words.values()),
        )
        for column, cells in enumerate(flow.grid.cells)
    )
    head = tag("thead", "", tag("tr", "", (tag("th", "", heading) for heading in headings)))
    return tag("table", "", head, tag("tbody", "", rows))


def _binary(flow: Flow, column: int, stage: int) -> Html:
    binary = flow.stages[stage].served_by[column]
    if not isinstance(binary, int):
        return tag("td", "bad", "several" if binary else "no binary")
    return tag("td", "", "own") if binary == column else tag("td", flow.tone(column, stage), f"→ #{binary + 1}")
