"""What a project really builds for each SoC of an operator: the definition's table, or a build list."""

from __future__ import annotations

from dataclasses import replace

from ...base.findings import BinoptError
from ...model import Operator
from ...toolchain.build import Build, Builds
from ...toolchain.buildlist import Listing
from ...toolchain.queries import evaluate
from ...toolchain.table import Table, expand, socs
from ..buildlist import find_build_list, read_build_list
from ..text import read_text
from .generator import find_generator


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


def _listing(table: Table) -> Listing | None:
    path = find_build_list(table.op, table.soc)
    return Listing(read_build_list(read_text(path), table.op, table.soc, table.params), table) if path else None
