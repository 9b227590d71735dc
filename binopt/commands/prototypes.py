"""The project that was generated from an op.json. Its definition is what CANN builds, so it decides the proof."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..base.findings import BinoptError, Finding, Span
from ..base.paths import where
from ..base.wording import plain_name, series
from ..evidence.views import KernelView
from ..model import Operator
from ..read.files import read_operators
from ..read.options import ReadOptions
from ..read.project.discovery import SOURCE_SUFFIXES, searchable
from ..read.project.layout import project_root
from ..read.project.tree import SourceTree, remembered
from ..read.text import read_text
from ..toolchain.table import Table, expand, socs

_HOST = "op*host"


class Generated(NamedTuple):
    definitions: Sequence[Operator] = ()  # each agrees with the prototype on all of its SoCs
    outdated: Finding | None = None  # why the prototype cannot stand for a definition


def generated_from(op: Operator, options: ReadOptions) -> Generated:
    """The definitions of that name in the nearest place that has any: around the op.json, below it, or beside it."""
    if op._language != "json" or op.span is None:
        return Generated()
    for paths in _nearby(options.tree, os.path.dirname(os.path.abspath(op.span.path)), op.name):
        found: list[Operator] = []
        for path in paths:
            try:
                found += _agreeing(op, path, options)
            except BinoptError as failure:
                place = failure.finding.span or Span(path)
                message = f"the definition at {where(place)} is what CANN builds, and {failure.finding.message}"
                advice = "run binopt on the definition; nothing is proven for the op.json"
                return Generated(
                    outdated=Finding("prototype-outdated", message, op.span, advice, op.name, prominent=True)
                )
        if found:
            return Generated(found)
    return Generated()


def common_view(views: Sequence[KernelView]) -> KernelView:
    """A query is for every SoC, so two columns are alike only if they are in each view."""
    first = next((view for view in views if view.classes is None), views[0])
    numbers: dict[tuple[int, ...], int] = {}
    classes = tuple(numbers.setdefault(each, len(numbers)) for each in zip(*(view.classes or () for view in views)))
    return replace(
        first,
        classes=first.classes and classes,
        type_uses=tuple(dict.fromkeys(use for view in views for use in view.type_uses)),
        read=tuple(dict.fromkeys(path for view in views for path in view.read)),
        trusted=tuple(dict.fromkeys(item for view in views for item in view.trusted)),
    )


def _agreeing(op: Operator, path: str, options: ReadOptions) -> Iterator[Operator]:
    """Raises BinoptError for a definition that differs, or cannot be read."""
    data = searchable(path)
    if op.name.encode() not in data or not (b"OP_ADD" in data or b"OpDef" in data):
        return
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


def _nearby(tree: SourceTree, folder: str, name: str) -> Iterator[list[str]]:
    """Outside a project, a folder beside the prototype's counts only if it is named after the operator."""
    parent = os.path.dirname(folder)
    in_project = project_root(tree, folder) != folder
    for base, pattern in ((folder, ""), (folder, "*"), (folder, "*/*")):
        yield _sources(tree, base, pattern)
    if in_project or os.path.isdir(os.path.join(parent, "op_kernel")):
        yield _sources(tree, parent, "")
    homes = ((path, os.path.relpath(path, parent).split(os.sep)[0]) for path in _sources(tree, parent, "*"))
    yield [path for path, home in homes if in_project or plain_name(home) == plain_name(name)]


@remembered
def _sources(tree: SourceTree, base: str, pattern: str) -> list[str]:
    found = glob.glob(os.path.join(glob.escape(base), pattern, _HOST, "*"))
    return sorted(
        path for path in found if path.lower().endswith(SOURCE_SUFFIXES) and "binopt-build" not in path[len(base) :]
    )
