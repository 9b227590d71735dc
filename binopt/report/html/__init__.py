"""A result as one self-contained page. It is complete as written: the script only filters and follows links."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from ...base.findings import Finding
from ...commands.package.audit import Audit
from ...pipeline.results import CheckedTable, Suggestion
from .advice import advice_report
from .audited import audit_report
from .checked import check_report
from .outline import Report
from .page import page

__all__ = ["Shown", "render_html"]

Shown = Sequence[CheckedTable] | Sequence[Suggestion] | Audit  # empty if the run has only findings


def render_html(command: str, shown: Shown, findings: Sequence[Finding]) -> str:
    return page(command, _report(shown), findings)


def _report(shown: Shown) -> Report | None:
    if isinstance(shown, Audit):
        return audit_report(shown) if shown.operators else None
    if not shown:
        return None
    if isinstance(shown[0], Suggestion):
        return advice_report(cast("Sequence[Suggestion]", shown))
    return check_report(cast("Sequence[CheckedTable]", shown))
