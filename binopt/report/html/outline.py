"""What a page holds, whichever command made it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...base.wording import count
from ...model import Basis, ServedBy
from ..grid import Grid
from .markup import Content, Html, tag

Tone = Literal["good", "doubt", "held", "bad", "plain"]  # proven; unproven; blocked; wrong; as it is

_FEW_OPERATORS = 25


class Tile(NamedTuple):
    """A headline figure."""

    figure: str
    caption: str
    note: str
    tone: Tone = "plain"


class Badge(NamedTuple):
    text: str
    tone: Tone = "plain"
    topic: str | None = None  # the filter that finds it

    def html(self) -> Html:
        return tag("span", f"badge {self.tone}", self.text)


class Stage(NamedTuple):
    """The binaries at one time."""

    title: str
    binaries: int
    served_by: Sequence[ServedBy]


@dataclass(frozen=True)
class Flow:
    """A table's columns, and the binaries that serve them: now and, where there is a change, after it."""

    grid: Grid
    stages: Sequence[Stage]
    evidence: Sequence[Basis | None]

    @property
    def final(self) -> Sequence[ServedBy]:
        return self.stages[-1].served_by

    def differs(self, column: int, heading: int) -> bool:
        """Whether the column runs on a binary that was compiled for another type there."""
        binary, cells = self.final[column], self.grid.cells
        return isinstance(binary, int) and cells[binary][heading] != cells[column][heading]

    def tone(self, column: int, stage: int = -1) -> Tone:
        binary = self.stages[stage].served_by[column]
        if not isinstance(binary, int):
            return "bad"
        if binary == column or binary != self.final[column] or self.evidence[column] is None:
            return "plain"
        return basis_tone(self.evidence[column])


@dataclass(frozen=True)
class PageItem:
    """One operator, over all of its SoCs."""

    name: str
    path: str | None  # of its definition
    socs: Sequence[str]
    figure: str  # "8 → 2 binaries"
    bar: Mapping[Tone, int]  # its share of each part of the chart's legend
    gain: str  # beside its bar; empty if it has no place in the chart
    badges: Sequence[Badge]
    body: Content


@dataclass(frozen=True)
class Report:
    headline: str
    tiles: Sequence[Tile]
    chart_title: str
    legend: Mapping[Tone, str]
    entries: Sequence[PageItem]  # ranked
    remark: Content = None
    breakdown: Content = None  # a chart of the whole, above that of the operators


def basis_tone(basis: Basis | None) -> Tone:
    return "doubt" if basis == "unproven" else "good"


def change(before: int, after: int) -> str:
    """'8 → 2 binaries', or just '8 binaries'."""
    return (f"{before:,} → " if before != after else "") + count(after, "binary")


def soc_names(socs: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, socs)))


def draws_all(operators: int) -> bool:
    """In a large report, a table whose every column has a binary of its own is not worth a drawing."""
    return operators <= _FEW_OPERATORS
