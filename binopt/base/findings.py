"""Findings, and the error that carries one out of a reader."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

from .codes import RULES, Severity
from .wording import count


class Span(NamedTuple):
    """A place in a file. Lines and columns count from 1."""

    path: str
    line: int | None = None
    column: int | None = None  # of the word or string that is meant; None for the whole line

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


class Label(NamedTuple):
    """A further place that a finding is about, such as the kernel's line."""

    span: Span
    text: str


class FoldAtFault(NamedTuple):
    """One of the folds that a finding is about."""

    name: str  # by types, so that it stays the same when columns are reordered
    text: str  # "column 2 (x=int16) runs on the binary of column 1 (x=int32)"
    span: Span | None
    column: int | None  # None in a build list
    vetoed: bool  # a `none` forbids it


class KernelCode(NamedTuple):
    """The code that an operator's binaries for one SoC are compiled from."""

    home: str  # the operator's directory
    digests: tuple[tuple[str, str], ...]  # for each file, its name from there and its digest


def folds_subject(folds: Sequence[FoldAtFault]) -> str:
    """How the message of a finding about these folds starts."""
    more = f" (and {count(len(folds) - 1, 'more fold')} like it)" if len(folds) > 1 else ""
    return folds[0].text + more


@dataclass(frozen=True)
class Finding:
    """One thing to tell the user: what is wrong (`message`), where, and what to do about it (`help`)."""

    code: str
    message: str
    span: Span | None = None
    help: str | None = None
    op: str | None = None
    soc: str | None = None
    tensor: str | None = None
    columns: tuple[int, ...] = ()  # from 0; messages count from 1
    _: KW_ONLY
    labels: tuple[Label, ...] = ()
    folds: tuple[FoldAtFault, ...] = ()
    kernel: KernelCode | None = field(default=None, repr=False, compare=False)  # what the `folds` run, if it matters
    raised: bool = False  # a note that counts as a warning here, as under --strict
    prominent: bool = False  # a note that is shown even where others are only counted
    quiet: bool = False  # a note on a setting that makes no difference: it is only counted, unless with --verbose

    @property
    def severity(self) -> Severity:
        severity = RULES[self.code].severity
        return "warning" if self.raised and severity == "note" else severity

    @property
    def identity(self) -> tuple[str, str | None, str | None, str | None]:
        """What stays the same while lines, column numbers and the figures in a message change."""
        return self.code, self.path, self.op, self.tensor

    @property
    def path(self) -> str | None:
        return self.span.path if self.span else None

    @property
    def line(self) -> int | None:
        return self.span.line if self.span else None


class BinoptError(Exception):
    """binopt could not do what was asked; `finding` has the code, the place and the cause."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding

    def __str__(self) -> str:
        place = f"{self.finding.span}: " if self.finding.span else ""
        return place + self.finding.message + (f" ({self.finding.help})" if self.finding.help else "")


def error(code: str, message: str, span: Span | None = None, help: str | None = None) -> BinoptError:
    return BinoptError(Finding(code, message, span, help))
