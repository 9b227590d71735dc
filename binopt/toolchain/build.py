"""What a project really builds for each SoC of an operator: the definition's table, or a build list."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..base.findings import Finding
from .queries import Outcome
from .table import Table

if TYPE_CHECKING:
    from .buildlist import Listing


ROUTES = ("generated", "launcher")


class Generator(NamedTuple):
    reads_lists: bool = False  # a `*_binary.json` decides the build, wherever there is one
    outdated: str | None = None  # the project's own copy of CANN's script, if it is from before there were queries

    @property
    def ignores_queries(self) -> bool:
        return self.reads_lists or self.outdated is not None


class Routes(NamedTuple):
    names: tuple[str, ...]  # of ROUTES; none if the operator is only run in graphs
    why: str  # how that is known, for a reader
    seen: tuple[str, ...]  # those of `names` that are not merely presumed


class Build(NamedTuple):
    table: Table
    outcome: Outcome  # under CANN's standard generator
    listing: Listing | None  # the build list that decides instead, if any


class Builds(NamedTuple):
    tables: list[Build]
    failures: list[Finding]  # one for each SoC that has no table
    generator: Generator
