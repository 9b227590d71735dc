"""How long a build compiled each operator: from the record of `binopt wrap`, or from the logs of a library's build."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..base.findings import Span, error
from ..base.wording import plain_name
from ..toolchain.chips import compute_unit
from .files.json import parse_json
from .files.text import content, read_text

_LOG_NAME = re.compile(r"\w*\.json_\d+\.log")
_STARTED = re.compile(r"Build started: \S+ (\S+)\.py .*--soc_version=(\S+)")
_ENDED = re.compile(r"\] exe_time: (\d{1,9}) s\s*\Z")
_MOST_SECONDS = 10**9
_ADVICE = "name the record that `binopt wrap` wrote, or the build_logs directory of a library's build"

Timings = dict[tuple[str, str], list[float]]  # the seconds of each job, by the plain name of an operator and its SoC


class _Job(NamedTuple):
    op: str
    soc: str
    seconds: float


def read_timings(path: str) -> Timings:
    """A job that took no time has compiled nothing. Raises BinoptError."""
    timings: Timings = {}
    for op, soc, seconds in _logged(path) if os.path.isdir(path) else _recorded(path):
        if seconds:
            timings.setdefault((plain_name(op), compute_unit(soc).lower()), []).append(seconds)
    if not timings:
        raise error("bad-setting", "there is no time of a finished compile job here", Span(path), _ADVICE)
    return timings


def _logged(folder: str) -> Iterator[_Job]:
    """A log knows its operator by the name of the compile script. One with no time is of a job that was killed."""
    for parent, _, names in os.walk(folder):
        for name in filter(_LOG_NAME.fullmatch, names):
            text = content(os.path.join(parent, name)).decode(errors="replace")
            if (started := _STARTED.search(text)) and (ended := _ENDED.search(text)):
                yield _Job(os.path.basename(started[1]).removesuffix("_apt"), started[2], int(ended[1]))


def _recorded(path: str) -> Iterator[_Job]:
    """A job that was copied has the time of the one that it was made from, so these are the times without `wrap`."""
    source = read_text(path)
    if '"binopt-timings"' not in source.text:
        raise error("bad-setting", "this is not a record of times", Span(path), _ADVICE)
    record = parse_json(source)
    if not isinstance(record.value, dict) or record.value.get("version") != 1:
        raise error("unreadable-input", "the record's version is not 1", record.span, "upgrade binopt")
    if not isinstance(record.value.get("jobs"), list):
        raise error("unreadable-input", "the record has no list of jobs", record.span)
    for node in record.find("jobs").items:
        job = node.value if isinstance(node.value, dict) else {}
        op, soc, seconds = job.get("op"), job.get("soc"), job.get("seconds")
        if not (isinstance(op, str) and isinstance(soc, str) and isinstance(seconds, int | float)) or isinstance(
            seconds, bool
        ):
            raise error("unreadable-input", "a job must have an op, a soc and its seconds", node.span)
        if not 0 <= seconds < _MOST_SECONDS:
            raise error("unreadable-input", "a job's seconds are negative, or far too many", node.span)
        if op and job.get("outcome") != "failed":
            yield _Job(op, soc, seconds)
