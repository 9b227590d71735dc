"""`check` and `suggest` over paths, as the command line and the library both run them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from ..base.findings import BinoptError, Finding
from ..base.paths import shown
from ..base.wording import count
from ..rewrite.files import Edit, apply_edit, patch
from .json import Json, checked_json, render_json, suggestion_json
from .many_files import Progress, run_paths
from .results import CheckedTable, Suggestion, ranked
from .settings import Settings

_Result = TypeVar("_Result", CheckedTable, Suggestion)


@dataclass(frozen=True)
class Run(Generic[_Result]):
    """The results for each operator and SoC, and all findings."""

    operators: tuple[_Result, ...]
    findings: tuple[Finding, ...]
    _edits: tuple[Edit, ...] = field(default=(), repr=False)
    _extra: Mapping[str, object] = field(default_factory=dict, repr=False)  # further top-level keys in JSON
    _cwd: str = field(default_factory=os.getcwd, repr=False, compare=False)

    def to_json(self) -> str:
        """What `--format json` prints."""
        return render_json(self._rows(), self.findings, self._extra)

    def diff(self) -> str:
        """What `--diff` prints. Bytes that are not UTF-8 come back with `encode(errors="surrogateescape")`."""
        base = self._base
        return b"".join(patch(edit, base) for edit in self._anchored).decode(errors="surrogateescape")

    def write(self) -> list[str]:
        """Make the edits, and return the files changed. Tries them all, then raises BinoptError if one failed."""
        written, failures = self._write()
        for failure in failures:
            others = f" ({count(len(written), 'other file')} written, {len(failures) - 1} more failed)"
            raise BinoptError(replace(failure, message=failure.message + others))
        return written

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

    def _write(self) -> tuple[list[str], list[Finding]]:
        written, failures = [], []
        for edit in self._edits if self._cwd == os.getcwd() else self._anchored:
            try:
                apply_edit(edit)
                written.append(shown(edit.path))
            except BinoptError as failure:
                failures.append(failure.finding)
        return written, failures


def run_check(paths: Sequence[str], settings: Settings, progress: Progress | None = None) -> Run[CheckedTable]:
    result = run_paths("check", paths, settings, progress)
    built = sum(table.built for table in result.checked)
    if settings.max_binaries is not None and built > settings.max_binaries:
        message = f"{count(built, 'binary')} would be built; the limit is {settings.max_binaries:,}"
        help_line = "`binopt suggest` shows which can go; or raise the limit"
        result.findings.append(Finding("too-many-binaries", message, help=help_line))
    return Run(tuple(result.checked), tuple(result.findings))


def run_suggest(paths: Sequence[str], settings: Settings, progress: Progress | None = None) -> Run[Suggestion]:
    result = run_paths("suggest", paths, settings, progress)
    return Run(tuple(ranked(result.suggestions)), tuple(result.findings), tuple(result.edits))
