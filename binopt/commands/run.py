"""`check` and `suggest` over paths, as the command line and the library both run them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar, cast

from ..base.codes import RULES
from ..base.findings import BinoptError, Finding, error
from ..base.interrupts import uninterrupted
from ..base.paths import shown
from ..base.wording import count, series
from ..pipeline.compiling import lock_edits
from ..pipeline.options import Settings
from ..pipeline.results import CheckedTable, Suggestion, ranked
from ..pipeline.run import Progress, make_worker, run_paths, run_tasks
from ..pipeline.select.tasks import find_tasks
from ..read.files.cache import SourceTree
from ..rewrite.edits import Edit, apply_edit, patch
from .json import Json, checked_json, render_json, suggestion_json

_Result = TypeVar("_Result", CheckedTable, Suggestion)
_LIMIT_HELP = "`binopt suggest` shows which can go; or raise the limit"


@dataclass
class Writing:
    """What has been written. It is kept up to date, so it also holds after an interrupt."""

    files: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    recorded: str = ""  # a sentence

    def apply(self, edits: Iterable[Edit]) -> bool:
        """Whether all could be made."""
        failed = len(self.findings)
        for edit in edits:
            with uninterrupted():
                try:
                    apply_edit(edit)
                    self.files.append(shown(edit.path))
                except BinoptError as failure:
                    self.findings.append(failure.finding)
        return len(self.findings) == failed

    def so_far(self) -> str:
        return f"written so far: {series(self.files, len(self.files)) or 'nothing'}; no other file has changed"


@dataclass(frozen=True)
class Run(Generic[_Result]):
    """The results for each operator and SoC, and all findings."""

    operators: tuple[_Result, ...]
    findings: tuple[Finding, ...]
    _edits: tuple[Edit, ...] = field(default=(), repr=False)
    _extra: Mapping[str, object] = field(default_factory=dict, repr=False)  # further top-level keys in JSON
    _cwd: str = field(default_factory=os.getcwd, repr=False, compare=False)
    _sharing: Settings | None = field(default=None, repr=False)  # those of a `suggest` whose edits rest on `share`
    _recorded: str = field(default="", repr=False)  # what `check --record` has to say

    @property
    def changes(self) -> list[Json] | None:
        """With `since`: `path`, `op`, `soc`, `before` and `after`, wherever the number of binaries differs."""
        return cast("list[Json] | None", self._extra.get("changes"))

    def to_json(self) -> str:
        """What `--format json` prints."""
        return render_json(self._rows(), self.findings, self._extra)

    def diff(self) -> str:
        """What `--diff` prints. Bytes that are not UTF-8 come back with `encode(errors="surrogateescape")`."""
        base = self._base
        return b"".join(patch(edit, base) for edit in self._anchored).decode(errors="surrogateescape")

    def write(self) -> list[str]:
        """Make the edits, and return the files changed. Tries them all, then raises BinoptError if one failed."""
        report = Writing()
        try:
            self._write(report)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(report.so_far()) from None
        failures = [finding for finding in report.findings if RULES[finding.code].stops]
        for failure in failures:
            others = f" ({count(len(report.files), 'other file')} written, {len(failures) - 1} more failed)"
            raise BinoptError(replace(failure, message=failure.message + others))
        return report.files

    def _rows(self) -> list[Json]:
        return [
            checked_json(each) if isinstance(each, CheckedTable) else suggestion_json(each) for each in self.operators
        ]

    @property
    def _anchored(self) -> list[Edit]:
        return [edit._replace(path=os.path.join(self._cwd, edit.path)) for edit in self._edits]

    @property
    def _base(self) -> str:
        """The directory in which the patch applies."""
        return os.path.commonpath([*map(os.path.realpath, (self._cwd, *(edit.path for edit in self._anchored)))])

    def _write(self, report: Writing) -> None:
        edits = self._edits if self._cwd == os.getcwd() else self._anchored
        if not (self._sharing and edits):
            if report.apply(edits):
                report.recorded = self._recorded
            return
        from .ci import record

        edited = (best.path for best in self.operators if isinstance(best, Suggestion) and best.edits)
        paths = [shown(os.path.join(self._cwd, path)) for path in dict.fromkeys(edited) if path]
        before = record.faults_in(paths, self._sharing)
        report.apply(edits)
        try:
            if (made := record.folds_made(before, record.faults_in(paths, self._sharing))) and self._sharing.record:
                recording = record.record_made(made)
                if report.apply(recording.edits):
                    report.recorded = recording.summary()
            elif made:
                report.findings.append(record.unrecorded_note(made))
        except BinoptError as failure:
            report.findings.append(failure.finding)


def run_check(paths: Sequence[str], settings: Settings, progress: Progress | None = None) -> Run[CheckedTable]:
    if settings.max_growth is not None and settings.since is None:
        raise error("bad-setting", "--max-growth needs --since", help="or limit the total with --max-binaries")
    if settings.since is not None:
        return _check_change(paths, settings, progress)
    worker = make_worker("check", settings, SourceTree())
    tasks = find_tasks(worker.tree, "check", paths, settings)
    results, edits, summary = run_tasks(worker, tasks, paths, progress), [], ""
    if settings.record:
        from .ci.record import record_existing

        recording = record_existing(worker.tree, results, tasks.folders, settings)
        edits, summary = recording.edits, recording.summary()
    total = results.total()
    if settings.record and (locks := lock_edits(total.proofs, total.findings)):
        edits, summary = [*edits, *locks], f"{summary} The compiled proofs are in binopt.lock."
    findings = (*total.findings, *_over_limit(total.checked, settings))
    return Run(tuple(total.checked), findings, tuple(edits), _recorded=summary)


def _check_change(paths: Sequence[str], settings: Settings, progress: Progress | None) -> Run[CheckedTable]:
    from .ci.since import check_since

    if settings.record:
        raise error("bad-setting", "--record cannot go with --since", help="run `binopt check --record` on its own")
    results, changes = check_since(make_worker("check", settings, SourceTree()), paths, progress)
    total = results.total()
    total.findings += _over_limit(total.checked, settings)
    touched = {(row["op"], row["soc"]) for row in changes} | {(each.op, each.soc) for each in total.findings}
    total.checked = [table for table in total.checked if (table.op, table.soc) in touched]
    growth = sum(cast(int, row["after"]) - cast(int, row["before"]) for row in changes)
    if settings.max_growth is not None and growth > settings.max_growth:
        message = f"the change adds {count(growth, 'binary')} to the build; the limit is {settings.max_growth:,}"
        total.findings.append(Finding("too-many-binaries", message, help=_LIMIT_HELP))
    return Run(tuple(total.checked), tuple(total.findings), _extra={"changes": changes})


def _over_limit(tables: Sequence[CheckedTable], settings: Settings) -> list[Finding]:
    built = sum(table.built for table in tables)
    if settings.max_binaries is None or built <= settings.max_binaries:
        return []
    message = f"{count(built, 'binary')} would be built; the limit is {settings.max_binaries:,}"
    return [Finding("too-many-binaries", message, help=_LIMIT_HELP)]


def run_suggest(paths: Sequence[str], settings: Settings, progress: Progress | None = None) -> Run[Suggestion]:
    if settings.since is not None or settings.max_growth is not None:
        raise error("bad-setting", "since and max_growth are options of check, not of suggest")
    result = run_paths("suggest", paths, replace(settings, record=False), progress)
    result.edits += lock_edits(result.proofs, result.findings) if settings.needs_edits else []
    anchored = replace(
        settings,
        kernel=settings.kernel and os.path.abspath(settings.kernel),
        objects=settings.objects and os.path.abspath(settings.objects),
        headers=tuple(map(os.path.abspath, settings.headers)),
        include_paths=tuple(map(os.path.abspath, settings.include_paths)),
    )
    suggestions, sharing = tuple(ranked(result.suggestions)), anchored if settings.share else None
    return Run(suggestions, tuple(result.findings), tuple(result.edits), _sharing=sharing)
