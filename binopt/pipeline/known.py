"""Findings that are known already, from a record or from an older tree. Lines and numbers play no part."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from ..base.findings import Finding, folds_subject
from ..read.project.config import Accepted
from .check.folds import column_name
from .results import CheckedTable, RunResult, TableResult

_UNSAFE = ("fold-seen-by-kernel", "fold-objects-differ", "fold-forbidden")
LOST = ("fold-lost-on-route", "fold-lost-in-graph")  # these name no fold, so any of the table may be at fault


class Parts:
    """Splits the findings of one file into what is accepted one by one: folds, columns, or the whole finding."""

    def __init__(self, path: str, result: RunResult) -> None:
        self._path = path
        tables: Iterable[TableResult] = (*result.checked, *result.suggestions)
        self._tables = {(table.op, table.soc): table for table in tables}

    def of(self, finding: Finding) -> list[Accepted]:
        whole = Accepted(self._path, finding.op, finding.soc, finding.code, finding.tensor)
        table = self._tables.get((finding.op or "", finding.soc))
        if finding.folds:  # the tensor that is blamed depends on the order of the kernel's lines, unless it has a veto
            return [whole._replace(tensor=whole.tensor if f.vetoed else None, fold=f.name) for f in finding.folds]
        if finding.code in LOST and isinstance(table, CheckedTable) and table._folds:
            return [whole._replace(fold=name) for name in table._folds]
        if table and finding.columns and max(finding.columns) < len(table.columns):
            return [whole._replace(column=column_name(table.params, table.columns[at])) for at in finding.columns]
        return [whole]

    def without(self, findings: Iterable[Finding], known: Mapping[Accepted, int]) -> Iterator[Finding]:
        """A finding about folds is cut down to those that are new."""
        used: Counter[Accepted] = Counter()
        for finding in findings:
            parts = self.of(finding)
            if not (parts[0].fold or parts[0].column):
                used[parts[0]] += 1
            is_new = [not any(known.get(each, 0) >= (used[each] or 1) for each in covering(part)) for part in parts]
            if finding.folds and any(is_new) and not all(is_new):
                yield _only(finding, is_new)
            elif any(is_new):
                yield finding


def covering(part: Accepted) -> list[Accepted]:
    """A fold that was accepted against the evidence is also accepted when there is none."""
    return [part, *(part._replace(code=code) for code in _UNSAFE if part.code == "fold-unproven")]


def _only(finding: Finding, wanted: Iterable[bool]) -> Finding:
    folds = tuple(fold for fold, is_wanted in zip(finding.folds, wanted) if is_wanted)
    message = folds_subject(folds) + finding.message.removeprefix(folds_subject(finding.folds))
    columns = tuple(fold.column for fold in folds if fold.column is not None)
    return replace(finding, message=message, span=folds[0].span, columns=columns, folds=folds)
