"""`compiled` evidence: which columns compile, with a stock clang, to code that moves the same bits.

A plain run only counts the columns that this could decide, and reads the lock if there is one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...base.findings import BinoptError, Finding, Span
from ...model import Column, Operator, Param
from ...read.files.cache import SourceTree
from ...read.files.layout import operator_directory
from ..views import KernelView
from .lock import Place, entries_for, lock_path, new_lock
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

_OTHER_SOCS = "the project may build it for a SoC that it does not name"


def find_compiler(
    clang: str | None, headers: Sequence[str], jobs: int | None, report: Callable[[str], None] | None = None
) -> Compiler:
    """Raises BinoptError if clang or the headers are missing, or binopt cannot use that clang."""
    from .clang import find_clang
    from .headers import find_headers
    from .trial import require_understood

    compiler = Compiler(find_clang(clang), find_headers(headers), jobs, report, {})
    require_understood(compiler.clang)
    return compiler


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
    any_soc: bool = False,
    renew: bool = False,
    tree: SourceTree,
) -> CompiledView:
    """Joins classes of `seen`, the view of the source. Raises BinoptError.

    With no compiler, only as the lock says; and with `renew`, its entry is given as a record in today's format.
    With `any_soc`, the table may also be built for SoCs that are not known.
    """
    if seen.path is None or op.span is None or len(set(seen.classes or ())) == 1:
        return CompiledView()
    from .groups import candidates, joined

    soc = soc and soc.lower()
    groups = candidates(columns, seen)
    at_best = joined(seen, groups.alike) if groups.alike and soc in CORES and not any_soc else None
    place = _place(tree, op, soc)
    try:
        stored = entries_for(tree, place)
        findings: tuple[Finding, ...] = ()
    except BinoptError as failure:
        stored, findings = {}, (replace(failure.finding, code="lock-unreadable"),)
    if not stored and not (compiler and (groups.alike or groups.held)):
        return CompiledView(at_best=at_best, findings=findings)
    from ..source import view_kernel
    from .table import Table, not_compiled

    if op.language == "json":  # its kernel may lie in a project that was generated from it
        kernel = seen.path
    # `seen` may have stopped at the first use of each type, and a later one may lie outside the code.
    whole = view_kernel(
        op, soc, params, columns, kernel=kernel, include_paths=include_paths, in_checkout=True, tree=tree
    )
    if seen.classes is None:
        whole = seen
    elif any_soc or not set(seen.read).issubset(whole.read):
        why = _OTHER_SOCS if any_soc else "it is not the operator's only one"
        whole = KernelView(seen.path, unknown=why)
        if compiler:
            findings += (not_compiled(op, soc, "the kernel", Difference(Span(seen.path), why)),)
    table = Table(op, soc, params, columns, whole, place, stored, tree, kernel, include_paths)
    if compiler:
        view = table.compiled(compiler)
        return replace(view, findings=(*findings, *view.findings))
    view = table.locked()
    return replace(view, at_best=None if view.classes else at_best, record=view.record if renew else None)


def no_proof(tree: SourceTree, op: Operator, soc: str | None) -> Proof:
    """Removes the lock's entry for this operator and SoC."""
    place = _place(tree, op, soc)
    return Proof(place.lock, place.name, "", None)


def _place(tree: SourceTree, op: Operator, soc: str | None) -> Place:
    home = operator_directory(tree, op.span.path if op.span else op.name)
    return Place(lock_path(tree, home), home, op.name, str(soc and soc.lower()))
