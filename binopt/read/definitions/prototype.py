"""The project that was generated from an op.json. Its definition is what CANN builds, so it decides the proof."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from glob import escape, glob
from typing import NamedTuple

from ...base.findings import BinoptError, Finding, Span
from ...base.paths import is_within, shown, where
from ...base.wording import plain_name, series
from ...model import Operator
from ...toolchain.table import Table, expand, socs
from ..files.cache import SourceTree, remembered
from ..files.index import holds_anything, is_passed_over, searchable, sources_in
from ..files.layout import OPERATOR_PARTS, ancestry, host_directory, operator_directory, project_root, snake_case
from ..files.text import read_text
from .load import read_operators
from .options import ReadOptions

_DEPTH = 3  # levels that are searched below a directory, and above the op.json
_FOR_PROTOTYPES = re.compile(r"(?:op_?)?(?:json|ir|proto|prototype|spec)s?", re.I)  # a directory of nothing else


class Generated(NamedTuple):
    definitions: Sequence[Operator] = ()  # each agrees with the prototype on all of its SoCs
    outdated: Finding | None = None  # why the prototype cannot stand for a definition
    kernels: Sequence[str] = ()  # the kernel directories of projects elsewhere that have no definition


def generated_from(op: Operator, options: ReadOptions) -> Generated:
    """The definitions of that name in the nearest place that has any: around the op.json, below it, or beside it."""
    if op.language != "json" or op.span is None:
        return Generated()
    tree, folder = options.tree, os.path.dirname(os.path.abspath(op.span.path))
    for homes in _nearby(tree, folder, op.name):
        found: list[Operator] = []
        for path in (path for home in homes for path in _host_files(tree, home, op.name)):
            try:
                found += _agreeing(op, path, options)
            except BinoptError as failure:
                return _outdated(op, failure.finding.span or Span(path), failure.finding.message)
        if found:
            return Generated(found)
        # With no definition to compare, only its place shows that a kernel is the prototype's.
        named = [home for home in homes if plain_name(os.path.basename(home)) == plain_name(op.name)]
        close = (home for home in homes if home in named or is_within(home, folder) or is_within(folder, home))
        having = [home for home in close if os.path.isfile(f"{home}/op_kernel/{snake_case(op.name)}.cpp")]
        if other := next(filter(None, (_other_definition(tree, home) for home in (*named, *having))), None):
            return _outdated(op, Span(other), f"it does not define {op.name}")
        if having:
            is_own = having == [operator_directory(tree, op.span.path)]
            return Generated(kernels=[] if is_own else [f"{home}/op_kernel" for home in having])
    return Generated()


def _outdated(op: Operator, place: Span, why: str) -> Generated:
    message = f"the definition at {where(place)} is what CANN builds, and {why}"
    advice = "run binopt on the definition; nothing is proven for the op.json"
    return Generated(outdated=Finding("prototype-outdated", message, op.span, advice, op.name, prominent=True))


def _other_definition(tree: SourceTree, home: str) -> str | None:
    """A definition beside the prototype's kernel, which may be the operator's under a new name."""
    host = host_directory(home)
    building = sources_in(tree, host).building if os.path.isdir(host) else {}
    return next((path for path, data in building.items() if b"OP_ADD" in data), None)


def vetoes_nearby(op: Operator, options: ReadOptions) -> Iterator[tuple[str, tuple[str, ...]]]:
    """For a definition, each op.json in its operator's directory or beside that, and its tensors with `none`."""
    if op.language != "cpp" or op.span is None:
        return
    home = operator_directory(options.tree, op.span.path)
    for path in (*_with_vetoes(options.tree, home), *_with_vetoes(options.tree, os.path.dirname(home))):
        for other in (each for each in read_operators(read_text(path), options).operators if each.name == op.name):
            tensors = (*other.inputs, *other.outputs)
            yield shown(path), tuple(each.name for each in tensors if "none" in map(str.lower, each.share))


@remembered
def _with_vetoes(tree: SourceTree, folder: str) -> list[str]:
    found = []
    for path in () if holds_anything(folder) else sorted(glob(escape(folder) + "/*.json")):
        with suppress(BinoptError):  # any JSON file may lie here
            found += [path] * (b'"share"' in searchable(path))
    return found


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


def _nearby(tree: SourceTree, folder: str, name: str) -> Iterator[list[str]]:
    """Directories of operators, the nearest first. Outside the user's project, one must be named after the operator."""
    yield _homes(tree, folder, 0)
    yield _homes(tree, folder, _DEPTH)
    top = project_root(tree, folder)
    if is_within(top, os.getcwd()) and not os.path.exists(os.path.join(top, ".git")) and not _homes(tree, folder, 0):
        top = os.getcwd()
    for level, above in enumerate(ancestry(folder, "/")[1 : _DEPTH + 1]):
        is_ours = is_within(above, top) and not holds_anything(above)
        if is_ours:
            yield _homes(tree, above, 0)
            yield _homes(tree, above, _DEPTH)
        elif not level:
            yield _homes(tree, above, 0)
            beside = [] if holds_anything(above) else _homes(tree, above, 1)
            yield [home for home in _homes(tree, above, 1) if plain_name(name) in plain_name(os.path.basename(home))]
            yield beside if _FOR_PROTOTYPES.fullmatch(os.path.basename(folder)) else []


@remembered
def _homes(tree: SourceTree, folder: str, depth: int) -> list[str]:
    """The directories with an operator's parts, down to this many levels below."""
    try:
        with os.scandir(folder) as listing:
            names = sorted(each.name for each in listing if each.is_dir())
    except OSError:
        return []
    below = (name for name in names if depth and name not in OPERATOR_PARTS and not is_passed_over(name))
    deeper = [home for name in below for home in _homes(tree, os.path.join(folder, name), depth - 1)]
    return [folder] * (not OPERATOR_PARTS.isdisjoint(names)) + deeper


def _host_files(tree: SourceTree, home: str, name: str) -> list[str]:
    """The sources that may define the operator, themselves or in a header."""
    if not os.path.isdir(host := host_directory(home)):
        return []
    sources = sources_in(tree, host)
    return sorted(sources.users(path for path in sources.building if name.encode() in sources.code[path]))
