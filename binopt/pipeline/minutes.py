"""Real compile times, given to the tables that they were measured for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..base.findings import Span, error
from ..base.wording import plain_name, series
from ..read.timings import Timings
from ..toolchain.chips import compute_unit
from .results import Suggestion


def with_times(suggestions: Sequence[Suggestion], timings: Timings, path: str) -> list[Suggestion]:
    """Each time counts once: of two operators with one name, for the one that an ordinary build has.

    The timed build may have been cut short, or had another table, so its mean job stands for each job of today's.
    Raises BinoptError if none fits.
    """
    timed, left = list(suggestions), dict(timings)
    for at, best in sorted(enumerate(suggestions), key=lambda pair: pair[1].experimental):
        name = plain_name(best.op)
        socs = [compute_unit(best.soc).lower()] if best.soc else [soc for op, soc in left if op == name]
        if times := [seconds for soc in socs for seconds in left.pop((name, soc), ())]:
            timed[at] = replace(best, seconds_now=sum(times) / len(times) * best.jobs, jobs_timed=len(times))
    if suggestions and len(left) == len(timings):
        known = series((f"{op} on {soc}" for op, soc in timings), 3)
        raise error("bad-setting", "no time here is for one of these operators and SoCs", Span(path), f"it has {known}")
    return timed
