"""What several SoCs have in common, said once."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from ..base.bitset import positions
from ..base.findings import Finding, Label, Span
from ..pipeline.results import TableResult

_Item = TypeVar("_Item", bound=Finding | TableResult)


def across_socs(items: Sequence[_Item]) -> list[tuple[_Item, list[str]]]:
    """The first of the items that differ in nothing but their SoC, with the SoCs that have it."""
    groups = positions(replace(item, soc=None) for item in items).values()
    return [(items[group[0]], list(dict.fromkeys(soc for at in group if (soc := items[at].soc)))) for group in groups]


def subject(op: str | None, socs: Sequence[str]) -> str:
    """'Add on ascend910b, ascend950'."""
    return " on ".join(filter(None, (op, ", ".join(socs))))


class Fault(NamedTuple):
    """One fault, which each SoC may have in a file of its own and with its own figures."""

    first: Finding
    socs: list[str]
    labels: list[Label]
    elsewhere: list[Span]  # the other SoCs' places
    varies: bool  # the first one's message is not that of all

    @property
    def about(self) -> str:
        details = f"; the details are for {self.socs[0]}" if self.varies else ""
        return subject(self.first.op, self.socs) + details


def faults(findings: Sequence[Finding]) -> list[Fault]:
    seen: Counter[Hashable] = Counter()
    keys = []
    for finding in (unique := list(dict.fromkeys(findings))):
        kind = _kind(finding)
        seen[kind, finding.soc] += 1  # two findings on one SoC are two faults
        keys.append((kind, seen[kind, finding.soc]))
    return [_fault([unique[at] for at in group]) for group in positions(keys).values()]


def _kind(finding: Finding) -> Hashable:
    def neutral(text: str) -> str:
        return text.replace(finding.soc, "") if finding.soc else text

    words = "" if finding.folds else re.sub(r"\b\d[\d,]*\b", "", neutral(finding.message))
    return finding.code, finding.severity, finding.op, finding.tensor, neutral(finding.path or ""), words


def _fault(group: Sequence[Finding]) -> Fault:
    first = group[0]
    socs = list(dict.fromkeys(each.soc for each in group if each.soc))
    labels = list(dict.fromkeys(label for each in group for label in each.labels))
    places = dict.fromkeys(each.span for each in group if each.span and each.span != first.span)
    return Fault(first, socs, labels, list(places), bool(socs) and any(each.message != first.message for each in group))
