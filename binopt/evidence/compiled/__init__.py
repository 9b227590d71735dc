"""`compiled` evidence: which columns compile, with a stock clang, to code that moves the same bits.

A plain run only counts the columns that this could decide, and reads the lock if there is one.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from ...base.findings import BinoptError, Finding
from ...model import Column, Operator, Param
from ...read.files.cache import SourceTree, remembered
from ...read.files.layout import operator_directory
from ..views import KernelView
from .lock import lock_path, new_lock, read_lock
from .targets import CORES
from .view import CompiledView, Compiler, Difference, Proof

__all__ = [
    "CompiledView",
    "Compiler",
    "Difference",
    "Proof",
    "common_proof",
    "find_compiler",
    "new_lock",
    "no_proof",
    "view_compiled",
]


def find_compiler(
    clang: str | None, headers: Sequence[str], jobs: int | None, report: Callable[[str], None] | None = None
) -> Compiler:
    """Raises BinoptError if clang or the headers are missing."""
    from .clang import find_clang
    from .headers import find_headers

    return Compiler(find_clang(clang), find_headers(headers), jobs, report)


def common_proof(views: Sequence[tuple[KernelView, CompiledView]]) -> CompiledView:
    """For columns that several kernels are built from: two are alike only if they are in each."""
    findings = tuple(finding for _, view in views for finding in view.findings)
    proven = next((view for _, view in views if view.classes), None)
    if proven is None:
        return CompiledView(findings=findings)
    each = list(zip(*(view.classes or seen.classes or () for seen, view in views)))
    return CompiledView(tuple(map(each.index, each)), proven.proof, findings=findings)


def view_compiled(
    op: Operator,
    soc: str | None,
    params: Sequence[Param],
    columns: Sequence[Column],
    seen: KernelView,
    *,
    compiler: Compiler | None = None,
    kernel: str | None = None,
    include_paths: Sequence[str] = (),
    tree: SourceTree,
) -> CompiledView:
    """Joins classes of `seen`, the view of the source. With no compiler, only as the lock says."""
    if seen.path is None or op.span is None:
        return CompiledView()
    from .groups import candidates, joined

    soc = soc and soc.lower()
    if seen.classes and len(set(seen.classes)) < 2:
        return CompiledView()
    groups = candidates(columns, seen)
    at_best = joined(seen, groups.alike) if groups.alike and soc in CORES else None
    lock, name = _place(tree, op, soc)
    try:
        entry = read_lock(tree, lock).get(name)
        findings: tuple[Finding, ...] = ()
    except BinoptError as failure:
        entry, findings = None, (replace(failure.finding, code="lock-unreadable"),)
    if entry is None and not (compiler and (groups.alike or groups.held)):
        return CompiledView(at_best=at_best, findings=findings)
    from ..source import view_kernel
    from .table import Table

    # `seen` may have stopped at the first use of each type, and a later one may lie outside the code.
    whole = view_kernel(
        op, soc, params, columns, kernel=kernel, include_paths=include_paths, in_checkout=True, tree=tree
    )
    if not set(seen.read).issubset(whole.read):
        whole = KernelView(seen.path, unknown=whole.unknown or "other kernels are built from the same table")
    proof = Proof(lock, name, seen.path, entry)
    table = Table(op, soc, params, columns, whole if seen.classes else seen, proof, tree, kernel, include_paths)
    view = table.compiled(compiler) if compiler else table.locked(at_best)
    return replace(view, findings=(*findings, *view.findings))


def no_proof(tree: SourceTree, op: Operator, soc: str | None) -> Proof:
    """Removes the lock's entry for this operator and SoC."""
    return Proof(*_place(tree, op, soc), "", None)


def _place(tree: SourceTree, op: Operator, soc: str | None) -> tuple[str, str]:
    """The lock, and the name of the entry in it."""
    lock, folder = _lock_above(tree, operator_directory(tree, op.span.path if op.span else op.name))
    return lock, f"{folder} {op.name} {soc and soc.lower()}"


@remembered
def _lock_above(tree: SourceTree, home: str) -> tuple[str, str]:
    lock = lock_path(tree, home)
    return lock, os.path.relpath(home, os.path.dirname(lock)).replace(os.sep, "/")
