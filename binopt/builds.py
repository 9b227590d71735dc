"""What a project really builds for each SoC of an operator: the definition's table, or a build list."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from .findings import BinoptError, Finding
from .model import Operator, Tensor
from .read.generator import Generator, find_generator
from .read.text import read_text
from .table import Table, expand, socs
from .toolchain import Outcome, evaluate
from .validate import query_span

if TYPE_CHECKING:
    from .listing import Listing


class Build(NamedTuple):
    table: Table
    outcome: Outcome  # under CANN's standard generator
    listing: Listing | None  # the build list that decides instead, if any


class Builds(NamedTuple):
    tables: list[Build]
    failures: list[Finding]  # one for each SoC that has no table
    generator: Generator


def find_builds(op: Operator) -> Builds:
    builds = Builds([], [], find_generator(op))
    for soc in socs(op):
        try:
            table = expand(op, soc)
            builds.tables.append(
                Build(table, evaluate(table), _listing(table) if builds.generator.reads_lists else None)
            )
        except BinoptError as failure:
            builds.failures.append(replace(failure.finding, op=op.name, soc=soc))
    return builds


def build_notes(builds: Builds, build: Build) -> list[Finding]:
    """Where this project's build parts from the definition."""
    table, _, listing = build
    notes = []
    if builds.generator.ignores_queries and table.asked:
        source = "its build list" if listing else "a generator that does not read them"
        message = f"the queries have no effect: this project builds from {source}"
        notes.append(Finding("query-ignored", message, query_span(table), "`binopt suggest` shows what would work"))
    if listing and (cause := listing.build_list.mismatch):
        message = f"the build list does not fit the definition, so its entries are counted but not judged: {cause}"
        advice = "bring the file in line with the definition"
        notes.append(Finding("build-list-mismatch", message, listing.build_list.root.span, advice))
    return [replace(note, op=table.op.name, soc=table.soc) for note in notes]


def without_queries(op: Operator) -> Operator:
    def side(tensors: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return tuple(
            replace(t, type_query=(), format_query=()) if t.type_query or t.format_query else t for t in tensors
        )

    configs = [replace(config, inputs=side(config.inputs), outputs=side(config.outputs)) for config in op.configs]
    return replace(op, inputs=side(tuple(op.inputs)), outputs=side(tuple(op.outputs)), configs=configs)


def _listing(table: Table) -> Listing | None:
    from .listing import Listing
    from .read.buildlist import find_build_list, read_build_list

    path = find_build_list(table.op, table.soc)
    return Listing(read_build_list(read_text(path), table.op, table.soc, table.params), table) if path else None
