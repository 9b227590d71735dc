"""The summary at the end of a wrapped build."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ..base.paths import shown
from ..base.wording import count
from ..commands.wrap.reasons import REASONS
from ..commands.wrap.results import JobTime, WrapResult

_FOLDERS = re.compile(r"^[^:]*/(?=[^/:\s]+(?::\d+)?: )")  # of a place at the start; the record has them
_MOST_REASONS = 5
_ALWAYS_SHOWN = ("name-length", "fault")


def summary_lines(result: WrapResult, verify: bool) -> Iterator[str]:
    if not result.jobs:
        yield f"binopt: no compile job came through: {'; '.join(result.remarks)}."
        return
    outcomes = Counter(job.outcome for job in result.jobs)
    totals = f"{outcomes['compiled']:,} compiled, {outcomes['copied']:,} copied"
    if outcomes["failed"]:
        totals += f", {outcomes['failed']:,} failed"
    yield f"binopt: {count(len(result.jobs), 'job')}: {totals}."
    copies = [job for job in result.jobs if job.outcome == "copied" or job.why == "verify"]
    if verify and not copies:
        yield "  No job would have been copied, so there was nothing to verify."
    elif result.findings:
        yield f"  {len(result.findings):,} of the {len(copies):,} copies would have been WRONG."
    elif verify:
        yield f"  Verified: {count(len(copies), 'job')} would have been copied, with the same bytes."
        yield f"  Without --verify, that saves {_share(copies, result.jobs)}."
    elif copies:
        yield f"  The copies stand for {_share(copies, result.jobs)}."
    yield from _reason_lines([job for job in result.jobs if job.outcome == "compiled" and job.why != "verify"])
    if copies and not verify:
        yield "  To check the copies against your compiler, run once with --verify, and in a nightly build."
    for remark in result.remarks:
        yield f"  {remark}"
    if result.timings:
        yield f"  Each job's time and reason: {shown(result.timings)}"


def _reason_lines(compiled: Sequence[JobTime]) -> Iterator[str]:
    if compiled:
        yield "  Compiled, because:"
    for rank, (why, number) in enumerate(Counter(job.why for job in compiled).most_common()):
        if rank < _MOST_REASONS or why in _ALWAYS_SHOWN:
            yield f"  {number:>7,}  {REASONS[why]}"
            examples = Counter((job.op, job.detail) for job in compiled if job.why == why and job.detail)
            for (op, detail), _ in examples.most_common(1):
                yield f"           such as {op or 'this'}: {_FOLDERS.sub('', detail)[:200]}"


def _share(copies: Sequence[JobTime], jobs: Sequence[JobTime]) -> str:
    saved, total = (sum(job.seconds for job in each) for each in (copies, jobs))
    return f"{_duration(saved)} of the {_duration(total)} of compile time"


def _duration(seconds: float) -> str:
    if seconds >= 7200:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 60:.1f} min" if seconds >= 120 else f"{seconds:.1f} s"
