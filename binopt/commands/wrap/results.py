"""What `wrap` returns, and the record of each job's time. docs/wrap.md has the record's format."""

from __future__ import annotations

import json
import os
import tempfile
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...base.findings import Finding, Span, error

_FORMAT, _VERSION = "binopt-timings", 1


class JobTime(NamedTuple):
    op: str
    soc: str
    binaries: tuple[str, ...]
    seconds: float  # of the compile; for a copy, of the compile that it was made from
    batch: int  # how many jobs shared one run of the compiler, and so one time; 0 for a copy
    outcome: Literal["compiled", "copied", "failed"]
    why: str  # a key of REASONS
    detail: str


@dataclass(frozen=True)
class WrapResult:
    status: int  # the command's, as a shell gives it
    jobs: tuple[JobTime, ...]
    findings: tuple[Finding, ...]
    timings: str | None  # the record's path; None if none was written
    remarks: tuple[str, ...] = ()  # what kept binopt from its work, and why no job came through

    def to_json(self) -> str:
        """The record."""
        rows = ",".join(f"\n  {json.dumps(job._asdict())}" for job in self.jobs)
        return f'{{"format": "{_FORMAT}", "version": {_VERSION}, "jobs": [{rows}]}}\n'


def require_replaceable(path: str) -> None:
    """Before the build starts, so that a mistyped path costs neither a file nor a build."""
    advice = "name another file with --timings"
    if not os.path.isdir(os.path.dirname(path)):
        raise error("bad-setting", "the directory for the record of times is not there", Span(path), advice)
    if os.path.isfile(path):
        with open(path, "rb") as file:
            head = file.read(200)
        if not head or _FORMAT.encode() in head:
            return
    if os.path.exists(path):
        raise error("bad-setting", "this is not a record of times, so it is not replaced", Span(path), advice)


def write_record(path: str, text: str) -> None:
    """Raises OSError."""
    path = os.path.realpath(path)
    with tempfile.TemporaryDirectory(prefix=".binopt-", dir=os.path.dirname(path)) as draft:
        with open(os.path.join(draft, "record"), "w") as file:
            file.write(text)
        os.replace(file.name, path)
