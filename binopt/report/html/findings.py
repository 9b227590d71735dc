"""Findings on the page: all of them by code, and each operator's own beside its evidence."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...base.bitset import positions
from ...base.codes import RULES, Severity
from ...base.findings import Finding
from ...base.paths import is_within, where
from ...base.wording import count
from ...read.files.cache import SourceTree
from ...read.files.layout import operator_directory
from ..findings import is_pressing
from ..socs import across_socs, subject
from .chart import anchor
from .markup import Content, Html, prose, tag
from .outline import Badge, PageItem, Tone

_TONES: dict[Severity, Tone] = {"error": "bad", "warning": "doubt", "note": "plain"}
_MOST_UNFOLDED = 8


class Remark(NamedTuple):
    finding: Finding
    socs: Sequence[str]
    owner: int | None  # the entry that it is about


def remarks(findings: Sequence[Finding], entries: Sequence[PageItem]) -> list[Remark]:
    """The gravest first."""
    by_name = positions(entry.name for entry in entries)

    def owner(finding: Finding) -> int | None:
        """Operators may share a name, and one that was rejected has no entry. A note may be on a common header."""
        namesakes = by_name.get(finding.op or "", [])
        place = os.path.abspath(finding.path or "")
        defined_there = [at for at in namesakes if entries[at].path == finding.path]
        around = [at for at in namesakes if _holds(entries[at], place) or not finding.path]
        candidates = defined_there or around or (namesakes if finding.severity == "note" else [])
        return candidates[0] if len(candidates) == 1 else None

    found = [Remark(finding, socs, owner(finding)) for finding, socs in across_socs(findings)]
    return sorted(found, key=lambda remark: list(_TONES).index(remark.finding.severity))


def _holds(entry: PageItem, place: str) -> bool:
    return entry.path is None or is_within(place, operator_directory(SourceTree(), entry.path))


def severity_badges(found: Sequence[Remark]) -> list[Badge]:
    numbers = Counter(remark.finding.severity for remark in found)
    return [
        Badge(count(numbers[severity], severity), tone, None if severity == "note" else "With problems")
        for severity, tone in _TONES.items()
        if numbers[severity]
    ]


def overview(found: Sequence[Remark]) -> Html | None:
    """A group for each code. Problems are unfolded while they are few, and so are notes that stand nowhere else."""
    if not found:
        return None
    pressing = [remark for remark in found if is_pressing(remark.finding) or remark.owner is None]
    unfolded = {remark.finding.code for remark in pressing} if len(pressing) <= _MOST_UNFOLDED else set()
    groups = (
        tag(
            "details",
            "",
            tag(
                "summary",
                "",
                _code(found[group[0]].finding),
                f" × {len(group):,} ",
                tag("span", "dim", RULES[code].summary),
            ),
            tag("ul", "findings", (_item(found[at], _subject(found[at])) for at in group)),
            open=code in unfolded,
        )
        for code, group in positions(remark.finding.code for remark in found).items()
    )
    return tag("section", "card overview", tag("h2", "", "Findings"), groups)


def own_findings(found: Sequence[Remark]) -> Html | None:
    items = [_item(each, [_code(each.finding), " ", tag("span", "dim", ", ".join(each.socs))]) for each in found]
    return tag("section", "", tag("h3", "", "Findings"), tag("ul", "findings", items)) if items else None


def _code(finding: Finding) -> list[Content]:
    code, severity = finding.code, finding.severity
    return [Badge(severity, _TONES[severity]).html(), " ", tag("b", "", code)]


def _subject(remark: Remark) -> Html:
    text = subject(remark.finding.op, remark.socs)
    return tag("b", "", text) if remark.owner is None else tag("a", "", text, href=f"#{anchor(remark.owner)}")


def _item(remark: Remark, heading: Content) -> Html:
    finding = remark.finding
    return tag(
        "li",
        "",
        tag("p", "", heading, " ", tag("cite", "", where(finding.span)) if finding.span else None),
        tag("p", "", finding.message),
        (tag("p", "", tag("cite", "", where(label.span)), f" {label.text}") for label in finding.labels),
        tag("p", "dim", "Help: ", prose(finding.help)) if finding.help else None,
    )
