"""The document: headline figures, the chart, the findings, and the list of operators."""

from __future__ import annotations

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files

from ... import __version__
from ...base.bitset import positions
from ...base.codes import RULES
from ...base.findings import Finding
from ...base.paths import shown
from ...base.wording import count
from .chart import anchor, chart
from .findings import Remark, overview, own_findings, remarks, severity_badges
from .markup import Content, Html, asset, lines, tag
from .outline import PageItem, Report, Tile

_MOST_UNFOLDED = 3  # with more operators, only the first is
_KEY = (
    "Binary #3 is the one compiled as column 3. A dashed binary goes. A type in bold runs on code compiled for "
    "another: by a fold if it is coloured, else because the two columns have one lookup key."
)


def page(command: str, report: Report | None, findings: Sequence[Finding]) -> str:
    found = remarks(findings, report.entries if report else ())
    stopped = any(RULES[finding.code].stops for finding in findings)
    headline = report.headline if report else "The run failed" if stopped else "The run finished"
    badges = [badge.html() for badge in severity_badges(found)] or tag("span", "badge good", "no findings")
    header = tag(
        "header",
        "",
        tag("p", "command", f"binopt {command}"),
        tag("h1", "", headline),
        tag("p", "badges", badges),
        tag("p", "warn", "Part of the run failed, so these figures are incomplete.") if report and stopped else None,
        tag("p", "dim", report.remark) if report and report.remark else None,
    )
    parts: list[Content] = [overview(found)]
    if report:
        parts = [tag("ul", "tiles", map(_tile, report.tiles)), chart(report), *parts, _operators(report.entries, found)]
    footer = tag("footer", "dim", f"binopt {__version__}")
    return _document(f"binopt {command}: {headline}", tag("main", "", lines([header, *parts, footer])))


def _document(title: str, main: Html) -> str:
    style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}"
    head = tag(
        "head",
        "",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", "", title),
        asset("style", style),
    )
    return f"<!DOCTYPE html>\n{tag('html', '', head, tag('body', '', main, asset('script', script)), lang='en')}\n"


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _tile(tile: Tile) -> Html:
    tone = "plain" if tile.figure.split()[0] == "0" else tile.tone
    return tag("li", "card", tag("b", tone, tile.figure), " ", tile.caption, tag("p", "dim", tile.note))


def _operators(entries: Sequence[PageItem], found: Sequence[Remark]) -> Html:
    by_owner = positions(remark.owner for remark in found)
    owned = [[found[at] for at in by_owner.get(index, ())] for index in range(len(entries))]
    entries = [replace(entry, badges=[*entry.badges, *severity_badges(own)]) for entry, own in zip(entries, owned)]
    few = len(entries) <= _MOST_UNFOLDED
    return tag(
        "section",
        "operators",
        tag("header", "", tag("h2", "", "Operators"), None if few else _filters(entries)),
        tag("p", "dim", _KEY),
        lines(_operator(at, entry, own, few or at == 0) for at, (entry, own) in enumerate(zip(entries, owned))),
    )


def _topics(entry: PageItem) -> list[str]:
    return list(dict.fromkeys(badge.topic for badge in entry.badges if badge.topic))


def _filters(entries: Sequence[PageItem]) -> Html:
    """Hidden until the script can serve it."""
    topics = Counter(topic for entry in entries for topic in _topics(entry))
    options = (tag("option", "", f"{topic} ({number:,})", value=topic) for topic, number in topics.items())
    return tag(
        "div",
        "filters",
        tag("output", "dim", count(len(entries), "operator")),
        tag("input", type="search", placeholder="Name, path, SoC or finding", aria_label="Filter the operators"),
        tag("select", "", tag("option", "", "All", value=""), options, aria_label="Show"),
        role="search",
        hidden=True,
    )


def _operator(at: int, entry: PageItem, own: Sequence[Remark], unfolded: bool) -> Html:
    summary = tag(
        "summary",
        "",
        tag("b", "", entry.name),
        " ",
        tag("cite", "", shown(entry.path) if entry.path else ", ".join(entry.socs)),
        " ",
        tag("span", "badges", (badge.html() for badge in entry.badges)),
        " ",
        tag("span", "figure", entry.figure),
    )
    return tag(
        "details",
        "card op",
        summary,
        entry.body,
        own_findings(own),
        id=anchor(at),
        data_words=" ".join(dict.fromkeys((*entry.socs, *(remark.finding.code for remark in own)))),
        data_topics="|".join(_topics(entry)),
        open=unfolded,
    )
