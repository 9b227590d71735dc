"""What a project really builds for each SoC of an operator: the definition's table, or a build list."""

from __future__ import annotations

import glob
import os
import re
from dataclasses import replace

from ...base.findings import BinoptError
from ...base.paths import shown
from ...model import Operator
from ...toolchain.project import Builds, SocBuild
from ...toolchain.queries import evaluate
from ...toolchain.table import expand, socs
from ..files.cache import SourceTree, remembered
from ..files.layout import operator_directory, project_root
from ..files.text import read_text
from .generator import find_generator
from .keymode import find_key_mode
from .lists import ListReader, find_build_list

_ATTRIBUTE = re.compile(r"(?:\b|_)attr")
_OPTION = re.compile(r"-D|\boptions\b")


def find_builds(tree: SourceTree, op: Operator) -> Builds:
    builds = Builds([], [], find_generator(tree, op))
    reader = ListReader()
    restating = {config.soc for config in op.configs if config.inputs or config.outputs}
    plain: SocBuild | None = None  # the SoCs that restate no tensor have one table
    for soc in socs(op):
        try:
            if plain and soc not in restating:
                table, outcome = replace(plain.table, soc=soc), plain.outcome
            else:
                outcome = evaluate(table := expand(op, soc))
                plain = plain if soc in restating or table.findings else SocBuild(table, outcome)
            listing = None
            if builds.generator.reads_lists and (path := find_build_list(tree, op, soc)):
                mode = find_key_mode(tree, path, op, soc)
                doubt = "" if mode.value else mode.why
                listing = reader.read(read_text(path), table, mode.value or "2", mode.span, doubt)
            builds.tables.append(SocBuild(table, outcome, listing))
        except BinoptError as failure:
            builds.failures.append(replace(failure.finding, op=op.name, soc=soc))
    return builds


def attribute_doubt(tree: SourceTree, op: Operator, kernel: str | None) -> str | None:
    """How an attribute's value might reach the compiled code of an entry with open shapes; None if it cannot.

    CANN's script for an Ascend C kernel hands the values to tiling and to nothing else, and tiling runs at compile time
    only for static shapes. Any other script might do anything with them.
    """
    if kernel is None or op.span is None:
        return "no Ascend C kernel was found, and other kinds of kernel are compiled with the values"
    folder = operator_directory(tree, op.span.path)
    if scripts := glob.glob(os.path.join(glob.escape(folder), "op_kernel", "*.py")):
        return f"{shown(scripts[0])} may compile the kernel with the values"
    writer = _script_passing_attributes(tree, project_root(tree, folder))
    return writer and f"{shown(writer)} may pass the values to the compiler"


@remembered
def _script_passing_attributes(tree: SourceTree, root: str) -> str | None:
    """The project's copy of the script that writes the compile scripts, if it has attributes among the options."""
    paths = glob.glob(os.path.join(glob.escape(root), "*", "util", "ascendc_impl_build.py"))
    lines = ((path, line) for path in paths for line in read_text(path).text.splitlines())
    return next((path for path, line in lines if _ATTRIBUTE.search(line) and _OPTION.search(line)), None)
