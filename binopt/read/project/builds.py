"""What a project really builds for each SoC of an operator: the definition's table, or a build list."""

from __future__ import annotations

from dataclasses import replace

from ...base.findings import BinoptError
from ...model import Operator
from ...toolchain.project import Builds, SocBuild
from ...toolchain.queries import evaluate
from ...toolchain.table import expand, socs
from ..buildlist import find_build_list, read_build_list
from ..text import read_text
from .generator import find_generator
from .keymode import key_mode
from .tree import SourceTree


def find_builds(tree: SourceTree, op: Operator) -> Builds:
    builds = Builds([], [], find_generator(tree, op))
    for soc in socs(op):
        try:
            table, listing = expand(op, soc), None
            if builds.generator.reads_lists and (path := find_build_list(tree, op, soc)):
                listing = read_build_list(read_text(path), table, key_mode(tree, path, op, soc))
            builds.tables.append(SocBuild(table, evaluate(table), listing))
        except BinoptError as failure:
            builds.failures.append(replace(failure.finding, op=op.name, soc=soc))
    return builds
