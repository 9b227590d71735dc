"""Faults in an operator's kernel that leave a call without its binary."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress

from ...base.findings import BinoptError, Finding, Span
from ...read.files.layout import operator_directory
from ...toolchain.table import Table
from ..context import OperatorContext
from .kernel_text import KernelText
from .optional_types import optional_type_notes


def kernel_findings(context: OperatorContext) -> list[Finding]:
    op = context.op
    if op.span is None or op.language != "cpp":
        return []
    text = KernelText(context.tree, operator_directory(context.tree, op.span.path))
    found = list(_build_faults(context, text))
    for table, _, listing in context.builds.tables:
        if listing and context.settings.wants(table.soc):
            found += optional_type_notes(context, listing, text)
    return found


def _build_faults(context: OperatorContext, text: KernelText) -> Iterator[Finding]:
    """The text only picks the suspects. Each finding comes from following the kernel."""
    tables = [build.table for build in context.builds.tables]
    missing, selects_more = text.missing_includes(), text.may_select_undeclared(tables)
    if not missing and not selects_more:
        return

    from ...evidence.source import kernel_unit
    from ...evidence.source.costs import template_notes
    from ...evidence.source.missing import missing_includes

    given, paths = context.settings.kernel or context.config.kernel, context.read_options.include_paths
    for table in (table for table in tables if context.settings.wants(table.soc)):
        with suppress(BinoptError, OSError, RecursionError):  # what cannot be followed shows no fault
            unit = kernel_unit(context.tree, context.op, table.soc, given, paths)
            for name, span in missing_includes(unit, table, missing):
                yield _not_found(table, name, span, missing[name])
            if selects_more:
                notes = template_notes(unit, table, tables)
                yield from (note for note in notes if note.code == "template-type-undeclared")


def _not_found(table: Table, name: str, span: Span, meant: str | None) -> Finding:
    message = f"the kernel includes {name}, which is not there, so it does not compile"
    advice = "restore the header, or name its directory with --include-path"
    if meant:
        advice = f'if it has become "{os.path.relpath(meant, os.path.dirname(span.path))}", include that; else {advice}'
    return Finding("include-not-found", message, span, advice, table.op.name, table.soc)
