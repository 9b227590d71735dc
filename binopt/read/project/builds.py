"""What a project really builds for each SoC of an operator: the definition's table, or a build list."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from ...base.findings import BinoptError, Span
from ...base.paths import shown, where
from ...model import Operator
from ...toolchain.project import Builds, SocBuild
from ...toolchain.queries import evaluate
from ...toolchain.table import expand, socs
from ..files.cache import SourceTree, remembered
from ..files.folders import listing
from ..files.index import index_below
from ..files.layout import kernel_directory, operator_directory, project_around
from ..files.text import read_text
from .generator import find_generator
from .keymode import find_key_mode
from .lists import ListReader, find_build_list

# What CANN's script does with the values: it collects them, and hands them to tiling and to the checks of support.
_AS_IN_CANN = re.compile(
    r"__inputs__, __outputs__, __attrs__(?= = _build_args|\\n|\s*$)"
    r"|\battrs ?= ?__attrs__|__attrs__(?: = \[\]|\.append\(attr\))"
    r"|(?:check_op_cap|generalize_op_params)\(.*|(?:get|has|set)attr\(",
    re.M,
)
_BLOCK = re.compile(r"(?ms).+?(?=^\s{0,4}def [a-z_]|^[A-Z_]+ = |\Z)")  # a function, or a template of code
_VALUES = re.compile(r"__attrs__|\.attrs\b")
_ATTRIBUTE = re.compile(r"(?i)(?:\b|_)attr|locals\(")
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
            listed = None
            if builds.generator.reads_lists and (path := find_build_list(tree, op, soc)):
                mode = find_key_mode(tree, path, op, soc)
                doubt = "" if mode.value else mode.why
                listed = reader.read(read_text(path), table, mode.value or "2", mode.span, doubt)
            builds.tables.append(SocBuild(table, outcome, listed))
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
    for name in listing(tree, kernels := kernel_directory(folder)).files:
        if name.endswith(".py"):
            return f"{shown(os.path.join(kernels, name))} may compile the kernel with the values"
    place = _attributes_in_compile_script(tree, project_around(tree, folder).top)
    return place and f"{where(place)} may pass the values to the compiler"


@remembered
def _attributes_in_compile_script(tree: SourceTree, top: str) -> Span | None:
    """In the project's scripts that call the compiler or write its scripts, the first use that CANN's own lack."""
    index = index_below(tree, top)
    for path in index.having("script"):
        if not path.endswith(".py") or not (path.endswith("_impl_build.py") or path in index.having("compiles")):
            continue
        source = read_text(path)
        code = _AS_IN_CANN.sub(lambda known: " " * len(known[0]), source.text)
        for block in _BLOCK.finditer(code):
            use = _VALUES.search(block[0]) or (_OPTION.search(block[0]) and _ATTRIBUTE.search(block[0]))
            if use:
                return source.span(block.start() + use.start())
    return None
