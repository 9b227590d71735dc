"""The ranked operators as stacked bars."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ....base.wording import count
from .markup import Html, tag
from .outline import Report, Tone

_MOST_BARS = 15


def anchor(entry: int) -> str:
    return f"op-{entry + 1}"


def chart(report: Report) -> Html | None:
    ranked = [(at, entry) for at, entry in enumerate(report.entries) if entry.gain]
    top = ranked[:_MOST_BARS]
    if not top:
        return None
    longest = max(1, *(sum(entry.bar.values()) for _, entry in top))
    used = {tone for _, entry in top for tone, length in entry.bar.items() if length}
    legend = (tag("span", f"key {tone}", text) for tone, text in report.legend.items() if tone in used)
    bars = (
        tag(
            "li",
            "",
            tag("a", "", entry.name, href=f"#{anchor(at)}", title=entry.name),
            tag("svg", "bar", _segments(entry.bar, longest), aria_hidden="true"),
            tag("span", "", entry.gain),
        )
        for at, entry in top
    )
    rest = len(ranked) - len(top)
    return tag(
        "section",
        "card chart",
        tag("header", "", tag("h2", "", report.chart_title), tag("p", "", legend)),
        tag("ol", "", bars),
        tag("p", "dim", f"… and {count(rest, 'more operator')}, in order below") if rest else None,
    )


def _segments(bar: Mapping[Tone, int], longest: int) -> Iterator[Html]:
    start = 0
    for tone, length in bar.items():
        if length > 0:
            yield tag("rect", tone, x=f"{start / longest:.2%}", width=f"{length / longest:.2%}", height="100%")
            start += length
