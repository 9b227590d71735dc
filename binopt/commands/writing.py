"""The changes to files that a run has planned: as a patch, or made. Files that belong together are written together."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from ..base.codes import RULES
from ..base.findings import BinoptError, Finding
from ..base.interrupts import uninterrupted
from ..base.paths import shown
from ..base.wording import series
from ..pipeline.options import Settings
from ..rewrite.edits import Edit, apply_edit, patch, undo_edit


@dataclass
class Writing:
    """What has been written. It is kept up to date, so it also holds after an interrupt."""

    made: list[Edit] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    recorded: str = ""  # a sentence

    @property
    def files(self) -> list[str]:
        return [shown(edit.path) for edit in self.made]

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if RULES[finding.code].stops]

    def apply(self, edits: Iterable[Edit]) -> None:
        """Raises BinoptError at the first that fails."""
        for edit in edits:
            with uninterrupted():
                apply_edit(edit)
                self.made.append(edit)

    @contextmanager
    def together(self) -> Iterator[None]:
        """If anything inside fails or is interrupted, all that it has written is taken back."""
        start = len(self.made)
        try:
            yield
        except BinoptError as failure:
            self.findings.append(failure.finding)
            self._undo(start)
        except BaseException:
            self._undo(start)
            raise

    def _undo(self, start: int) -> None:
        with uninterrupted():
            for edit in reversed(self.made[start:]):
                try:
                    undo_edit(edit)
                    self.made.remove(edit)
                except BinoptError as failure:
                    message = f"the edit could not be taken back: {failure.finding.message}"
                    self.findings.append(replace(failure.finding, message=message, help="restore the file"))
                    return  # the files before it have its proof

    def so_far(self) -> str:
        return f"written so far: {series(self.files, len(self.files)) or 'nothing'}; no other file has changed"


@dataclass(frozen=True)
class Changes:
    """`guards` are the edits of locks and records. With any of them, all files are written or none."""

    edits: tuple[Edit, ...] = ()
    guards: tuple[Edit, ...] = ()
    summary: str = ""  # what `check --record` has to say once they are written
    sharing: Settings | None = None  # those of a `suggest` whose edits rest on `share`
    definitions: tuple[str, ...] = ()  # of the operators that such a `suggest` edits
    cwd: str = field(default_factory=os.getcwd, compare=False)

    @property
    def count(self) -> int:
        return len(self.edits) + len(self.guards)

    @property
    def base(self) -> str:
        """The directory in which the patch applies."""
        paths = (os.path.join(self.cwd, edit.path) for edit in (*self.edits, *self.guards))
        return os.path.commonpath([os.path.realpath(path) for path in (self.cwd, *paths)])

    def patch(self) -> bytes:
        base = self.base
        return b"".join(patch(self._anchored(edit), base) for edit in (*self.edits, *self.guards))

    def write(self, report: Writing) -> None:
        if not (self.sharing and self.edits):
            self._write_files(report)
            if not report.failures:
                report.recorded = self.summary
            return
        from .ci import record

        paths = [shown(os.path.join(self.cwd, path)) for path in self.definitions]
        before = record.faults_in(paths, self.sharing)
        if self.sharing.record:
            with report.together():
                report.apply(self._from_here((*self.guards, *self.edits)))
                if made := record.folds_made(before, record.faults_in(paths, self.sharing)):
                    recording = record.record_made(made)
                    report.apply(recording.edits)
                    report.recorded = recording.summary()
            return
        self._write_files(report)
        with report.together():
            if made := record.folds_made(before, record.faults_in(paths, self.sharing)):
                report.findings.append(record.unrecorded_note(made))

    def _write_files(self, report: Writing) -> None:
        """A proof is written before its fold, so not even a killed process leaves a fold without it."""
        edits = self._from_here((*self.guards, *self.edits))
        if self.guards:
            with report.together():
                report.apply(edits)
            return
        for edit in edits:
            try:
                report.apply([edit])
            except BinoptError as failure:
                report.findings.append(failure.finding)

    def _from_here(self, edits: Iterable[Edit]) -> list[Edit]:
        return list(edits if self.cwd == os.getcwd() else map(self._anchored, edits))

    def _anchored(self, edit: Edit) -> Edit:
        return edit._replace(path=os.path.join(self.cwd, edit.path))
