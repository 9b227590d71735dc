"""`source` evidence: which columns of a table compile to the same code, judged from the kernel's text."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ...base.findings import BinoptError, Span, error
from ...model import Column, Operator, Param
from ...read.project.layout import operator_directory
from ...read.project.tree import SourceTree, remembered, searched
from ..views import KernelView
from .locate import entry_files, has_kernel_sources
from .options import compile_options
from .unit import Unit
from .view import build_view

__all__ = ["find_kernel", "kernel_files", "remembered", "searched", "view_kernel"]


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
    doubt_entry: bool = False,
    tree: SourceTree | None = None,
) -> KernelView:
    """What the kernel can tell apart. Whatever goes wrong is in the view's `unknown`, and is never raised.

    With `doubt_entry`, the file must look like a kernel. One that a package was built from is known to be one.
    """
    path, tree = None, tree or SourceTree()
    try:
        entries = _entries(tree, op, soc, kernel)
        path = entries[0] if os.path.lexists(entries[0]) else None
        if len(columns) < 2:
            return KernelView(path, True, (0,) * len(columns), proof="there is nothing to tell apart")
        unit = _unit(tree, op, entries, include_paths)
        if doubt_entry:
            _require_a_kernel(unit, named=kernel is not None)
        return build_view(unit, op, soc, params, columns)
    except BinoptError as refusal:
        reason, span = refusal.finding.message, refusal.finding.span
    except OSError as cause:
        return KernelView(path, True, unknown=f"cannot look for the kernel: {cause.strerror}", unknown_at=op.span)
    except RecursionError:
        reason, span = "the kernel is nested too deeply to follow", Span(path) if path else op.span
    return KernelView(path, kernel is not None or has_kernel_sources(tree, op), unknown=reason, unknown_at=span)


def kernel_files(
    op: Operator,
    soc: str | None,
    *,
    kernel: str | None = None,
    include_paths: Sequence[str] = (),
    tree: SourceTree | None = None,
) -> tuple[str, ...]:
    """The entry file, then every project file that it may include under any condition. Empty with no kernel."""
    tree = tree or SourceTree()
    try:
        unit = _unit(tree, op, _entries(tree, op, soc, kernel), include_paths)
    except BinoptError:
        return ()
    files = (file.path for file in unit.edges if file in unit.entries or file not in unit.roots)
    return tuple(dict.fromkeys((*files, *unit.unread)))


def _require_a_kernel(unit: Unit, named: bool) -> None:
    """A file that is no kernel names no type either, and would prove every fold."""
    entry = unit.entries[0]
    if not entry.text.strip():
        raise error("kernel-unknown", "the kernel file has no code in it", Span(entry.path))
    if named and not any("__global__" in file.text for file in unit.edges):
        message = "the file has no __global__ function, so it is not a kernel's entry file"
        raise error("kernel-unknown", message, Span(entry.path))


def _entries(tree: SourceTree, op: Operator, soc: str | None, kernel: str | None) -> tuple[str, ...]:
    return entry_files(tree, op, soc) if kernel is None else (os.path.abspath(kernel),)


def _unit(tree: SourceTree, op: Operator, entries: Sequence[str], include_paths: Sequence[str]) -> Unit:
    folders = [operator_directory(tree, op.span.path)] if op.span else []
    return Unit(tree, entries, compile_options(tree, [*folders, os.path.dirname(entries[0])], op.name), include_paths)
