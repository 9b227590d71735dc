"""What an evaluation found out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from ...base.findings import Label, Span
from .state import Snapshot, Table
from .syntax import Command


class Call(NamedTuple):
    """A command that tells the build something about operators."""

    name: str
    ways: tuple[tuple[str, ...], ...]  # each value that its arguments may have
    span: Span
    directory: str  # that it runs in
    certain: bool  # it runs whenever the directory does
    visit: int = 0  # tells apart the times that the directory is entered


class Written(NamedTuple):
    """A file that the build may write."""

    path: str
    span: Span
    directory: str
    text: str | None = None  # what is written, or appended; None if that is unknown, or a copy of `source`
    source: str | None = None  # a file; or a directory, whose files are copied
    installed: bool = False  # it concerns only the operator of that directory, as with install()


class Doubt(NamedTuple):
    """Something that is not understood."""

    span: Span
    reason: str
    directory: str
    words: tuple[str, ...] | None = None  # the arguments, if it is a command that is defined nowhere


class Postponed(NamedTuple):
    """A loop over many directories. Its body is run for one of them when that one is asked about."""

    loop: Command
    variable: str
    start: Snapshot
    macro: Table
    items: dict[str, list[str]]  # by the name of the directory
    parents: Table  # the variables that the body puts before an item, if they have several values
    done: dict[Hashable, Record]


@dataclass(eq=False)
class Record:
    """The dictionaries with no values are sets that keep their order."""

    calls: dict[Call, None] = field(default_factory=dict)
    written: dict[Written, None] = field(default_factory=dict)
    doubts: dict[Doubt, None] = field(default_factory=dict)
    trusted: dict[Label, None] = field(default_factory=dict)
    files: dict[str, dict[str, None]] = field(default_factory=dict)  # those that were read, by directory
    visits: Counter[str] = field(default_factory=Counter)
    scopes: dict[str, Snapshot] = field(default_factory=dict)  # as each directory ended
    postponed: list[Postponed] = field(default_factory=list)
    open_scopes: dict[str, Snapshot] = field(default_factory=dict)  # where a directory of unknown name is added
    listed: set[str] = field(default_factory=set)  # names that file(GLOB) gave

    def doubt(self, span: Span, reason: str, directory: str, words: tuple[str, ...] | None = None) -> None:
        self.doubts[Doubt(span, reason, directory, words)] = None

    def trust(self, span: Span, what: str) -> None:
        self.trusted[Label(span, what)] = None

    def read(self, directory: str, path: str) -> None:
        self.files.setdefault(directory, {})[path] = None
