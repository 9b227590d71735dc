"""How a project builds and calls an operator."""

from __future__ import annotations

from typing import NamedTuple

from ..base.findings import Finding, Span
from .build import Build, defined_build
from .buildlist import BuildList
from .queries import Outcome, evaluate_asked
from .table import Table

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


class SocBuild(NamedTuple):
    table: Table
    outcome: Outcome  # under CANN's standard generator
    listing: BuildList | None = None  # the build list that decides instead, if any

    def built(self, ignoring_queries: bool = False) -> Build:
        outcome = evaluate_asked(self.table, None) if ignoring_queries else self.outcome
        return self.listing or defined_build(self.table, outcome)


class Builds(NamedTuple):
    tables: list[SocBuild]
    failures: list[Finding]  # one for each SoC that has no table
    generator: Generator

    def static_entry(self, soc: str | None) -> Span | None:
        """An entry of the SoC's list whose shapes are all static. Its tiling is compiled in, and may see any type."""
        listings = (listing for table, _, listing in self.tables if listing and table.soc == soc)
        static = ((each, at) for each in listings for at in each.distinct_forms.values() if each.binaries[at].static)
        return next((listing.span(at) for listing, at in static), None)
