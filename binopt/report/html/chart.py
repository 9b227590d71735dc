"""Stacked bars: the ranked operators, and any other list."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...base.wording import count
from .markup import Content, Html, join, tag
from .outline import Report, Tone

_MOST_BARS = 15


def anchor(entry: int) -> str:
    return f"op-{entry + 1}"


class Bar(NamedTuple):
    label: Html
    lengths: Mapping[Tone, int]
    figure: str


def chart(report: Report) -> Html:
    ranked = [
        Bar(tag("a", "", entry.name, href=f"#{anchor(at)}", title=entry.name), entry.bar, entry.gain)
        for at, entry in enumerate(report.entries)
        if entry.gain
    ]
    rest = f"… and {count(len(ranked) - _MOST_BARS, 'more operator')}, in order below" if ranked[_MOST_BARS:] else ""
    return join(report.breakdown, bars(report.chart_title, report.legend, ranked[:_MOST_BARS], rest))


def bars(title: str, legend: Mapping[Tone, str], rows: Sequence[Bar], footnote: Content = None) -> Html | None:
    if not rows:
        return None
    longest = max(1, *(sum(row.lengths.values()) for row in rows))
    used = {tone for row in rows for tone, length in row.lengths.items() if length}
    keys = (tag("span", f"key {tone}", text) for tone, text in legend.items() if tone in used)
    items = (
        tag(
            "li", "", label, tag("svg", "bar", _segments(lengths, longest), aria_hidden="true"), tag("span", "", figure)
        )
        for label, lengths, figure in rows
    )
    return tag(
        "section",
        "card chart",
        tag("header", "", tag("h2", "", title), tag("p", "", keys)),
        tag("ol", "", items),
        tag("p", "dim", footnote) if footnote else None,
    )


def _segments(bar: Mapping[Tone, int], longest: int) -> Iterator[Html]:
    start = 0
    for tone, length in bar.items():
        if length > 0:
            yield tag("rect", tone, x=f"{start / longest:.2%}", width=f"{length / longest:.2%}", height="100%")
            start += length
