"""The calls of one build: for each job, compile it, or wait for an equal one and copy that."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from ...base.findings import Finding, Span
from .call import Call, Entry, name_of, require_understood
from .groups import Group, Groups
from .original import VARIANTS, Original, stamps, written
from .reasons import Doubt, Reason, reason_for
from .results import JobTime
from .script import compilations

WAIT_SECONDS = 1800  # the slowest known compile takes half of this, and the libraries end a call after two hours


class Caller(Protocol):
    """The process that stands in for the compiler. Both methods raise an exception if it was killed."""

    def run(self, arguments: Sequence[str]) -> int:
        """Have it run the compiler. The status is negative for a signal."""

    def require_alive(self) -> None: ...


@dataclass(eq=False)
class _Job:
    call: Call
    entry: Entry
    reason: Reason
    group: Group | None = None
    leads: bool = False  # it is the first of its group
    fills_outputs: bool = False
    outcome: Literal["compiled", "copied", "failed"] = "failed"
    endings: Sequence[str] = ()  # of its files
    seconds: float = 0.0
    batch: int = 0
    files: Original | Reason | None = None  # kept only where they are needed


class Session:
    """`folder` is for temporary files. `handle` runs in a thread for each call."""

    def __init__(self, folder: str, verify: bool, across_socs: bool) -> None:
        self._folder, self._verify = folder, verify
        self._groups = Groups(across_socs)
        self._jobs: list[_Job] = []

    def handle(self, call: Call, caller: Caller) -> tuple[int, str]:
        """The call's exit status, and a text for its log.

        A call compiles before it waits, and nobody waits for a call that is waiting. So calls cannot block each other.
        """
        if "input_param" not in call.flags:  # such as --help
            return caller.run(call.arguments), ""
        jobs = [_Job(call, entry, Reason("failed")) for entry in call.entries]
        self._jobs += jobs
        try:
            self._place(call, jobs)
            followers = [job for job in jobs if job.group and not job.leads and not self._verify]
            status = self._compile(call, [job for job in jobs if job not in followers], caller)
        finally:
            for job in jobs:
                if job.group and job.leads:
                    job.group.settled.set()
        if status < 0:  # it was killed, and would not have gone on to the other entries
            return status, ""
        deadline = time.monotonic() + WAIT_SECONDS
        for job in followers:
            self._copy(job, deadline, caller)
        status = self._compile(call, [job for job in followers if job.outcome != "copied"], caller) or status
        copies = (job for job in jobs if job.outcome == "copied")
        return status, "".join(f"binopt: made {name_of(job.entry)} from {job.reason.detail}\n" for job in copies)

    def findings(self) -> Iterator[Finding]:
        """With `verify`, after the build: compare each job with the files that it would have been given."""
        for job in list(self._jobs) if self._verify else ():
            if not job.group or job.leads:
                continue
            try:
                wrong = _files(job.group.original).contradiction(_files(job.files or Reason("failed")))
            except Exception as cause:
                job.reason = reason_for(cause)
                continue
            job.reason = Reason("verify", job.group.name)
            if wrong:
                ending, what = wrong
                message = f"a copy from {job.group.name} would have been wrong: {what}"
                path = os.path.normpath(os.path.join(job.call.output, name_of(job.entry) + ending))
                advice = "the compiler's own file was kept; build without wrap, or with --verify, and report this case"
                yield Finding("prediction-wrong", message, Span(path), advice, job.call.op, job.call.soc)

    def times(self) -> Iterator[JobTime]:
        for job in list(self._jobs):
            variants = (variant for variant in VARIANTS if not variant or f"{variant}.o" in job.endings)
            names = tuple(filter(None, (name_of(job.entry) + variant for variant in variants)))
            yield JobTime(job.call.op, job.call.soc, names, round(job.seconds, 3), job.batch, job.outcome, *job.reason)

    def _place(self, call: Call, jobs: Sequence[_Job]) -> None:
        """A call that is not understood in full stays whole. A kernel may be unknown for only some of its jobs."""
        try:
            require_understood(call)
            recorded = compilations(call)
        except Exception as cause:
            for job in jobs:
                job.reason = reason_for(cause)
            return
        for job, compilation in zip(jobs, recorded):
            try:
                job.group, job.reason = self._groups.place(call, job.entry, compilation)
            except Exception as cause:
                job.reason = reason_for(cause)
            job.leads = job.reason.code != "equal"
            job.fills_outputs = any(param.init_value for param in compilation.params)

    def _compile(self, call: Call, jobs: Sequence[_Job], caller: Caller) -> int:
        if not jobs:
            return 0
        arguments = call.arguments
        if len(jobs) < len(call.entries):
            path = os.path.join(tempfile.mkdtemp(dir=self._folder), os.path.basename(call.flags["input_param"]))
            arguments = call.arguments_for([job.entry for job in jobs], path)
        before = [stamps(call.output, name_of(job.entry)) for job in jobs]
        start = time.monotonic()
        try:
            status = caller.run(arguments)
        finally:
            for job in jobs:
                job.seconds, job.batch = (time.monotonic() - start) / len(jobs), len(jobs)
        if status == 0:
            others = [name_of(job.entry) for job in list(self._jobs) if job.call.op == call.op]
            for job, earlier in zip(jobs, before):
                job.outcome = "compiled"
                job.endings = written(call.output, name_of(job.entry), earlier, others)
                self._keep(job)
        return status

    def _keep(self, job: _Job) -> None:
        if not job.group or not (job.leads or self._verify):
            return
        try:
            if job.leads and not job.group.is_current():
                raise Doubt("kernel", "a file changed during the compile")
            job.files = Original(job.call.output, job.entry, job.endings, job.call.soc, job.fills_outputs)
        except Exception as cause:
            job.files = reason_for(cause)
        if job.leads:
            job.group.original, job.group.seconds = job.files, job.seconds

    def _copy(self, job: _Job, deadline: float, caller: Caller) -> None:
        assert job.group
        settled = job.group.settled.wait(deadline - time.monotonic())
        caller.require_alive()
        try:
            if not settled:
                raise Doubt("failed", f"it took more than {WAIT_SECONDS} s")
            job.endings = _files(job.group.original).copy(job.call.output, job.entry, job.call.soc)
            job.outcome, job.seconds = "copied", job.group.seconds
        except Exception as cause:
            job.reason = reason_for(cause)


def _files(kept: Original | Reason) -> Original:
    if isinstance(kept, Reason):
        raise Doubt(*kept)
    return kept
