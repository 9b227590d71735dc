"""`source` evidence: which columns of a table compile to the same code, judged from the kernel's text."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from ...base.findings import BinoptError, Finding, Span, error
from ...model import Column, Operator, Param
from ...read.files.cache import SourceTree
from ...read.files.folders import walk
from ...read.files.kinds import CXX_SUFFIXES
from ...read.files.layout import kernel_directory, kernel_home, operator_directory, project_around
from ...toolchain.table import Table
from ..views import KernelView
from .locate import entry_files, has_kernel_sources
from .mentions import Mention, unexplained_mentions
from .options import Options, compile_options
from .unit import Unit
from .view import build_view

if TYPE_CHECKING:
    from .costs import KernelCost

__all__ = [
    "count_kernel",
    "find_kernel",
    "kernel_costs",
    "kernel_files",
    "kernel_sources",
    "kernel_unit",
    "view_kernel",
]


def find_kernel(op: Operator, soc: str | None, tree: SourceTree | None = None) -> str | None:
    """The absolute path of the file that is compiled for this SoC, if it is there."""
    try:
        return entry_files(tree or SourceTree(), op, soc)[0]
    except BinoptError:
        return None


def view_kernel(
    op: Operator,
    soc: str | None,
    params: Sequence[Param],
    columns: Sequence[Column],
    *,
    kernel: str | None = None,
    include_paths: Sequence[str] = (),
    in_checkout: bool = False,
    any_soc: bool = False,
    quick: bool = False,
    tree: SourceTree | None = None,
) -> KernelView:
    """What the kernel can tell apart. Whatever goes wrong is in the view's `unknown`, and is never raised.

    With `in_checkout`, the file must be a finished kernel, and every mention of a tensor's macro in the project must be
    explained. For the sources of a package or a job, what was compiled is known.
    With `any_soc`, no `#if` is decided by the SoC.
    With `quick`, reading stops once all columns are told apart: the classes are the same, but `type_uses` may be fewer.
    """
    path, tree = None, tree or SourceTree()
    try:
        entries = _entries(tree, op, soc, kernel)
        path = entries[0] if os.path.lexists(entries[0]) else None
        if len(columns) < 2:
            return KernelView(path, True, (0,) * len(columns), proof="there is nothing to tell apart")
        options = _options(tree, op, entries)
        if quick:
            with suppress(BinoptError):  # the whole unit gives the reason
                near = _unit(tree, entries, options, tuple(include_paths), True)
                view = build_view(near, op, soc, params, columns, in_checkout, any_soc) if near.driver_names else None
                if view and len(set(view.classes or ())) == len(set(columns)):
                    return view
        unit = _unit(tree, entries, options, tuple(include_paths), False)
        view = build_view(unit, op, soc, params, columns, in_checkout, any_soc)
        if in_checkout and view.classes and (not quick or len(set(view.classes)) < len(set(columns))):
            home = operator_directory(tree, op.span.path) if op.span else kernel_home(os.path.dirname(entries[0]))
            if mentions := _mentions(tree, home, unit, op):
                return build_view(unit, op, soc, params, columns, in_checkout, any_soc, mentions)
        return view
    except BinoptError as refusal:
        reason, span = refusal.finding.message, refusal.finding.span
    except OSError as cause:
        return KernelView(path, True, unknown=f"cannot look for the kernel: {cause.strerror}", unknown_at=op.span)
    except RecursionError:
        reason, span = "the kernel is nested too deeply to follow", Span(path) if path else op.span
    return KernelView(path, kernel is not None or has_kernel_sources(tree, op), unknown=reason, unknown_at=span)


def count_kernel(
    op: Operator,
    soc: str | None,
    params: Sequence[Param],
    columns: Sequence[Column],
    *,
    kernel: str | None = None,
    include_paths: Sequence[str] = (),
    tree: SourceTree | None = None,
    entries: tuple[str, ...] = (),
) -> KernelCost:
    """The instances of each column's binary. This reads the whole kernel. Raises BinoptError if they are unknown.

    `entries` are those of a view, which saves looking for them again.
    """
    from .costs import KernelCost
    from .instances import compilations

    tree = tree or SourceTree()
    try:
        entries = entries or _entries(tree, op, soc, kernel)
        unit = _unit(tree, entries, _options(tree, op, entries), tuple(include_paths), False)
        return KernelCost(unit, params, columns, compilations(unit, op, soc, params, columns))
    except OSError as cause:
        raise error("instances-unknown", f"cannot look for the kernel: {cause.strerror}", op.span) from None
    except RecursionError:
        raise error("instances-unknown", "the kernel is nested too deeply to follow", op.span) from None


def kernel_costs(
    tree: SourceTree,
    op: Operator,
    tables: Sequence[Table],
    *,
    kernel: str | None = None,
    include_paths: Sequence[str] = (),
) -> list[Finding]:
    """Notes on the costs that no query changes. `tables` has every SoC's. This reads the whole kernel."""
    from .costs import mode_notes, template_notes

    notes: list[Finding] = []
    for table in tables:
        with suppress(BinoptError, OSError, RecursionError):  # `view_kernel` reports why a kernel cannot be followed
            notes += mode_notes(tree, table)
            notes += template_notes(kernel_unit(tree, op, table.soc, kernel, include_paths), table, tables)
    return list(dict.fromkeys(notes))


def kernel_files(
    op: Operator,
    soc: str | None,
    *,
    kernel: str | None = None,
    include_paths: Sequence[str] = (),
    tree: SourceTree | None = None,
) -> tuple[str, ...]:
    """The entry file, then every project file that it may include under any condition. Empty with no kernel."""
    try:
        unit = kernel_unit(tree or SourceTree(), op, soc, kernel, include_paths)
    except BinoptError:
        return ()
    return tuple(dict.fromkeys((*unit.paths, *unit.unread)))


def kernel_sources(
    op: Operator, soc: str | None, *, kernel: str | None, include_paths: Sequence[str], tree: SourceTree
) -> tuple[list[str], list[str]]:
    """The files that may be compiled into the kernel, and those of the build's options that it names, as directives.

    If the includes cannot all be followed, every file among the operator's kernel sources counts.
    """
    home = operator_directory(tree, op.span.path) if op.span else os.curdir
    own = [path for path in walk(tree, kernel_directory(home), []) if path.lower().endswith(CXX_SUFFIXES)]
    try:
        unit = kernel_unit(tree, op, soc, kernel, include_paths)
    except (BinoptError, RecursionError):
        return [*own, *filter(os.path.isfile, [kernel or ""])], []
    has_gaps = any(edge.gap for edges in unit.edges.values() for edge in edges)
    tensors = tuple(f"DTYPE_{tensor.name.upper()}" for tensor in (*op.inputs, *op.outputs))
    mentions = _mentions(tree, home, unit, op)
    strays = [mention.span.path for name, mention in mentions.items() if name.endswith(tensors)]
    options = [line for _, line in unit.options.lines if not line.startswith("#include")]
    named = [line for line in options if sum(line.split()[1] in file.words for file in unit.edges) > 1]
    root = project_around(tree, home).root
    return [*unit.paths, *unit.unread, *strays, *(own if has_gaps else ())], [each.replace(root, "") for each in named]


def kernel_unit(
    tree: SourceTree, op: Operator, soc: str | None, kernel: str | None, include_paths: Sequence[str]
) -> Unit:
    """Raises BinoptError if the kernel is not there, or its build is not understood."""
    entries = _entries(tree, op, soc, kernel)
    return _unit(tree, entries, _options(tree, op, entries), tuple(include_paths), False)


_unit = lru_cache(maxsize=8)(Unit)  # an operator's SoCs often have one kernel


@lru_cache(maxsize=8)
def _mentions(tree: SourceTree, home: str, unit: Unit, op: Operator) -> dict[str, Mention]:
    return unexplained_mentions(tree, home, unit, cache(lambda: _all_entries(tree, op)))


def _entries(tree: SourceTree, op: Operator, soc: str | None, kernel: str | None) -> tuple[str, ...]:
    return entry_files(tree, op, soc) if kernel is None else (os.path.abspath(kernel),)


def _all_entries(tree: SourceTree, op: Operator) -> frozenset[str]:
    found: set[str] = set()
    for config in op.configs:
        with suppress(BinoptError):
            found.update(entry_files(tree, op, config.soc))
    return frozenset(found)


def _options(tree: SourceTree, op: Operator, entries: Sequence[str]) -> Options:
    folders = [operator_directory(tree, op.span.path)] if op.span else []
    return compile_options(tree, [*folders, os.path.dirname(entries[0])], op.name)
