"""What a build costs and what a change saves, in instances and minutes: the rows and sentences of every format."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..base.bitset import positions
from ..base.wording import count, series
from ..pipeline.results import Suggestion
from .totals import Totals, by_operator, instances_matter, totals

_REMEDIES = {
    "fold": "the fold",
    "wrap": "binopt wrap",
    "type-guard": "a type guard on {}",
    "unused-argument": "removing the argument {}",
    "relocatable": "building it once",
}
_CAUSES = {
    "fold": "equal binaries",
    "wrap": "equal binaries",
    "type-guard": "each binary has every type",
    "unused-argument": "an unused argument",
    "relocatable": "each binary is built twice",
}


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    numbers: range  # the positions of the figures


class Cost(NamedTuple):
    """Of one operator on one SoC."""

    best: Suggestion
    instances: int
    avoidable: int  # by the best remedy


def minutes(seconds: float | None) -> str:
    """A figure for a column that is headed 'minutes'."""
    if not seconds:
        return ""
    if seconds < 6:
        return "<0.1"
    return f"{seconds / 60:,.0f}" if seconds >= 600 else f"{seconds / 60:.1f}"


def duration(seconds: float) -> str:
    """'40 seconds', '3.5 minutes'."""
    return count(math.ceil(seconds), "second") if seconds < 60 else f"{minutes(seconds)} minutes"


def figure(number: int | None) -> str:
    return f"{number:,}" if number else ""


def amount(binaries: int, instances: int | None, seconds: float | None = None) -> str:
    """'5 binaries, 60 instances and about 3.5 minutes', as far as that is known and says something."""
    parts = [count(binaries, "binary")]
    if instances and instances != binaries:
        parts.append(count(instances, "instance"))
    if seconds:
        parts.append(f"about {duration(seconds)}")
    return series(parts)


def remedies(best: Suggestion) -> list[str]:
    """'a type guard on x saves 30'."""
    return [f"{_REMEDIES[kind].format(subject)} saves {instances:,}" for kind, instances, subject in best.remedies]


def table_sentences(best: Suggestion) -> Iterator[str]:
    """On one operator and SoC."""
    if instances_matter([best]):
        after = f" -> {best.instances_after:,}" if best.instances_saved else ""
        blocked = f"; {best.instances_blocked:,} are blocked" if best.instances_blocked else ""
        repeats = f". Each is compiled {best.repeats} times" if best.repeats > 1 else ""
        yield f"Kernel instances: {best.instances_now:,}{after}{blocked}{repeats}."
    if best.seconds_now:
        saved = f", of which the edit saves about {duration(best.seconds_saved)}" if best.seconds_saved else ""
        yield f"Compile time: {duration(best.seconds_now)}{saved}."
        if best.jobs_timed != best.jobs:
            yield f"That is scaled: the timings have {count(best.jobs_timed, 'job')}, and this build has {best.jobs:,}."


def total_sentences(sums: Totals) -> Iterator[str]:
    """What follows the totals in binaries."""
    figures = f"{sums.instances_saved:,} saved", f"{sums.instances_blocked:,} blocked"
    if sums.instances_now:
        share = f"{figures[0]} ({sums.instances_saved / sums.instances_now:.1%})"
        yield f"{count(sums.instances_now, 'kernel instance')}: {share} and {figures[1]}."
        if sums.instances_repeated:
            yield f"Implementation modes and relocatable objects compile {sums.instances_repeated:,} more."
        if sums.uncounted:
            yield f"The instances of {count(sums.uncounted, 'binary')} are not counted."
    elif sums.instances_saved + sums.instances_blocked > sums.saved + sums.blocked:
        yield f"In kernel instances, each a run of the compiler: {series(figures)}."
    if sums.seconds_now:
        yield (
            f"The timings give {duration(sums.seconds_now)} of compile time for {count(sums.timed, 'binary')}; "
            f"the edits save about {duration(sums.seconds_saved)}."
        )
        if sums.scaled:
            yield f"For {sums.scaled:,} of them that is scaled, since the timings have another number of jobs."


def experimental_sentence(apart: Sequence[Suggestion]) -> str:
    sums = totals(apart)
    return (
        f"Counted apart, since experimental/ is not built by default: {count(len(by_operator(apart)), 'operator')}, "
        f"{count(sums.now, 'binary')}. Saved there: {amount(sums.saved, sums.instances_saved)}; "
        f"blocked: {amount(sums.blocked, sums.instances_blocked)}."
    )


def soc_table(suggestions: Sequence[Suggestion]) -> Table:
    """A build is for one SoC. There are no rows unless there are several."""
    groups = positions(s.soc or "any" for s in suggestions)
    sums = {soc: totals([suggestions[at] for at in group]) for soc, group in groups.items() if len(groups) > 1}
    order = sorted(sums, key=lambda soc: -sums[soc].now)
    is_whole = totals(suggestions).instances_now is not None
    columns = {
        "SoC": order,
        "binaries": [figure(sums[soc].now) for soc in order],
        "saved": [figure(sums[soc].saved) for soc in order],
        "blocked": [figure(sums[soc].blocked) for soc in order],
        "instances": [figure(sums[soc].instances_now) if is_whole else "" for soc in order],
        "instances saved": [figure(sums[soc].instances_saved) for soc in order],
        "instances blocked": [figure(sums[soc].instances_blocked) for soc in order],
        "minutes": [minutes(sums[soc].seconds_now) for soc in order],
        "minutes saved": [minutes(sums[soc].seconds_saved) for soc in order],
    }
    return _table(columns, words=0)


def costs(suggestions: Sequence[Suggestion]) -> list[Cost]:
    """The most instances first. It is empty unless all tables were counted, since it would mislead."""
    if totals(suggestions).instances_now is None or not instances_matter(suggestions):
        return []
    found = (
        Cost(s, s.instances_now, s.remedies[0].instances if s.remedies else 0) for s in suggestions if s.instances_now
    )
    return sorted(found, key=lambda cost: -cost.instances)


def cost_table(ranked: Sequence[Cost], most: int) -> Table:
    total, shown = sum(cost.instances for cost in ranked), [cost.best for cost in ranked[:most]]
    columns = {
        "most instances": [" on ".join(filter(None, (s.op, s.soc))) for s in shown],
        "binaries": [figure(s.binaries_now) for s in shown],
        "instances": [figure(s.instances_now) for s in shown],
        "share": [f"{(s.instances_now or 0) / total:.1%}" for s in shown],
        "minutes": [minutes(s.seconds_now) for s in shown],
        "cause": [_cause(s) for s in shown],
        "remedy": [next(iter(remedies(s)), "") for s in shown],
    }
    return _table(columns, words=1 + any(columns["remedy"]))


def _cause(best: Suggestion) -> str:
    """A remedy that leaves most of the instances is not what explains them."""
    instances = best.instances_now or 0
    if best.remedies and 2 * best.remedies[0].instances >= instances:
        return _CAUSES[best.remedies[0].kind]
    return f"{count(round(instances / best.binaries_now), 'key')} in a binary"


def _table(columns: dict[str, list[str]], words: int) -> Table:
    """Without its empty columns. The first is text, and so are the last `words`."""
    filled = {heading: cells for heading, cells in columns.items() if any(cells)}
    return Table(list(filled), [list(row) for row in zip(*filled.values())], range(1, len(filled) - words))
