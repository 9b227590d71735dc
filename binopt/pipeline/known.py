"""Findings that are known already, from a record or from an older tree. Lines and numbers play no part."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..base.findings import Finding, folds_subject
from ..base.wording import series
from ..read.project.config import Accepted
from .check.folds import column_name
from .kernel_code import changes
from .results import CheckedTable, RunResult, TableResult

_UNSAFE = ("fold-seen-by-kernel", "fold-objects-differ", "fold-forbidden")
LOST = ("fold-lost-on-route", "fold-lost-in-graph")  # these name no fold, so any of the table may be at fault
NEVER_RECORDED = ("lock-stale", "lock-unreadable")  # to accept one would switch a guard off
_CONFIRM = (
    "check the results of the folded types again, then confirm the fold with `binopt check --record`; "
    "or undo the change, or the fold"
)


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
            whole = whole._replace(kernel=finding.kernel.digests if finding.kernel else None)
            return [whole._replace(tensor=whole.tensor if f.vetoed else None, fold=f.name) for f in finding.folds]
        if finding.code in LOST and isinstance(table, CheckedTable) and table._folds:
            return [whole._replace(fold=name) for name in table._folds]
        if table and finding.columns and max(finding.columns) < len(table.columns):
            return [whole._replace(column=column_name(table.params, table.columns[at])) for at in finding.columns]
        return [whole]

    def without(self, findings: Iterable[Finding], known: Known) -> Iterator[Finding]:
        """A finding about folds is cut down to those that are new, or whose kernel has changed."""
        used: Counter[Accepted] = Counter()
        for finding in findings:
            parts = self.of(finding)
            if finding.code in NEVER_RECORDED and known.binding:
                yield finding
            elif finding.folds:
                yield from _unknown_folds(finding, parts, known)
            elif parts[0].fold or parts[0].column:
                if not all(map(known.like, parts)):
                    yield finding
            else:
                used[parts[0]] += 1
                if used[parts[0]] > known.times(parts[0]):
                    yield finding


class Known:
    """What is accepted in one file: by records, which are `binding`, or because an older tree has it."""

    def __init__(self, accepted: Mapping[Accepted, int], binding: bool) -> None:
        self._accepted, self.binding = accepted, binding
        self._by_subject: dict[Accepted, list[Accepted]] = {}
        for each in accepted:
            self._by_subject.setdefault(each._replace(kernel=None), []).append(each)

    def times(self, part: Accepted) -> int:
        return self._accepted.get(part, 0)

    def like(self, part: Accepted) -> list[Accepted]:
        """What accepts this part, for any code. A fold that was accepted against the evidence also is with none."""
        codes = (part.code, *_UNSAFE) if part.code == "fold-unproven" else (part.code,)
        return [each for code in codes for each in self._by_subject.get(part._replace(code=code, kernel=None), ())]

    def in_any_state(self, part: Accepted) -> list[Accepted]:
        """What accepts this part for any code and against any evidence."""
        codes = ("fold-unproven", *_UNSAFE) if part.kernel is not None else ()
        return [*self.like(part), *(each for code in codes for each in self.like(part._replace(code=code)))]


def _changes_since(accepted: Accepted, finding: Finding) -> list[str]:
    """A record of format version 1 does not say which code it is for."""
    if accepted.kernel is None or finding.kernel is None:
        return []
    return changes(accepted.kernel, finding.kernel)


def _unknown_folds(finding: Finding, parts: Sequence[Accepted], known: Known) -> Iterator[Finding]:
    new: list[int] = []
    changed: dict[int, list[str]] = {}
    for at, part in enumerate(parts):
        if any(not _changes_since(each, finding) for each in known.like(part)):
            continue
        differences = [_changes_since(each, finding) for each in known.in_any_state(part)]
        if differences and all(differences):
            changed[at] = min(differences, key=len)
        else:
            new.append(at)
    if new:
        yield _only(finding, new)
    if changed:
        own, what = _only(finding, list(changed)), dict.fromkeys(text for each in changed.values() for text in each)
        since = "since the fold was accepted" if known.binding else "in this change"
        message = f"{own.message}; {since}, {series(what)}"
        yield replace(own, message=message, help=_CONFIRM, raised=own.raised or known.binding)


def _only(finding: Finding, places: Sequence[int]) -> Finding:
    if len(places) == len(finding.folds):
        return finding
    folds = tuple(finding.folds[at] for at in places)
    message = folds_subject(folds) + finding.message.removeprefix(folds_subject(finding.folds))
    columns = tuple(fold.column for fold in folds if fold.column is not None)
    return replace(finding, message=message, span=folds[0].span, columns=columns, folds=folds)
