"""The project that was generated from an op.json. Its definition is what CANN builds, so it decides the proof."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...base.findings import BinoptError, Finding, Span
from ...base.paths import is_within, shown, where
from ...base.wording import plain_name, series
from ...model import Operator
from ...toolchain.table import Table, expand, socs
from ..files.cache import SourceTree
from ..files.index import project_index
from ..files.layout import kernel_home, operator_directory, project_of, snake_case
from ..files.text import read_text
from ..project.discovery import files_by_operator, is_passed_over
from .load import read_operators
from .options import ReadOptions


class Generated(NamedTuple):
    definitions: Sequence[Operator] = ()  # each agrees with the prototype on all of its SoCs
    outdated: Finding | None = None  # why the prototype cannot stand for a definition
    kernels: Sequence[str] = ()  # those of its name in projects elsewhere that have no definition


def generated_from(op: Operator, options: ReadOptions) -> Generated:
    """The project's definitions of that name which lie nearest to the op.json."""
    if op.language != "json" or op.span is None or not os.path.isfile(op.span.path):
        return Generated()
    tree, top = options.tree, project_of(options.tree, op.span.path).top
    found: list[Operator] = []
    for path in nearest_definitions(tree, op.span.path, op.name):
        try:
            found += _agreeing(op, shown(path), options)
        except BinoptError as failure:
            return _outdated(op, failure.finding.span or Span(path), failure.finding.message)
    if found:
        return Generated(found)
    index = project_index(tree, top)
    named = (path for path in index.named(f"{snake_case(op.name)}.cpp") if not is_passed_over(path, top))
    kernels = _nearest(op.span.path, [path for path in named if kernel_home(path) != path])
    for path in index.having("defines"):
        if any(is_within(path, kernel_home(kernel)) for kernel in kernels):  # it may be the operator under a new name
            return _outdated(op, Span(path), f"it does not define {op.name}")
    is_own = any(kernel_home(kernel) == operator_directory(tree, op.span.path) for kernel in kernels)
    return Generated(kernels=[] if is_own else kernels)


def nearest_definitions(tree: SourceTree, prototype: str, name: str) -> list[str]:
    """The C++ files that may define an operator of this name, and have the longest path in common with the op.json."""
    files = files_by_operator(tree, project_of(tree, prototype).top).get(plain_name(name), ())
    return _nearest(prototype, [path for path in dict.fromkeys(files) if not path.lower().endswith(".json")])


def _nearest(prototype: str, paths: Sequence[str]) -> list[str]:
    shared = {path: len(os.path.commonpath((os.path.abspath(prototype), path))) for path in paths}
    return [path for path in paths if shared[path] == max(shared.values())]


def _outdated(op: Operator, place: Span, why: str) -> Generated:
    message = f"the definition at {where(place)} is what CANN builds, and {why}"
    advice = "run binopt on the definition; nothing is proven for the op.json"
    return Generated(outdated=Finding("prototype-outdated", message, op.span, advice, op.name, prominent=True))


def _agreeing(op: Operator, path: str, options: ReadOptions) -> Iterator[Operator]:
    """Raises BinoptError for a definition that differs, or cannot be read."""
    loaded = read_operators(read_text(path), options)
    for failure in loaded.findings:
        if failure.op in (op.name, None) and failure.code != "not-an-operator":
            raise BinoptError(Finding(failure.code, f"it cannot be read: {failure.message}", failure.span))
    ours = expand(op, None)
    for definition in (each for each in loaded.operators if each.name == op.name):
        for table in (expand(definition, soc) for soc in socs(definition)):
            if difference := _difference(ours, table):
                raise BinoptError(Finding("cannot-evaluate", f"it has changed: {difference}", definition.span))
        yield definition


def _difference(ours: Table, theirs: Table) -> str | None:
    on_soc = f" on {theirs.soc}" if theirs.soc else ""
    if [param[:2] for param in ours.params] != [param[:2] for param in theirs.params]:
        return f"its tensors are {series(param.name for param in theirs.params)}{on_soc}"
    for mine, other in zip(ours.params, theirs.params):
        if mine.param_type != other.param_type:
            return f"{other.name} is {other.param_type}{on_soc}"
    return None if ours.columns == theirs.columns else f"it declares other columns{on_soc}"
