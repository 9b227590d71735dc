"""The sums and the order of a run over many operators."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..base.bitset import positions
from ..base.wording import count, series
from ..pipeline.results import Suggestion, ranked, worth

CHANGE_HEADINGS = "operator", "SoCs", "before", "after", "change", "instances"


class Totals(NamedTuple):
    """Over every operator and SoC. A figure with no unit in its name is in binaries."""

    now: int
    saved: int  # with proof, or declared
    blocked: int
    unknown: int  # belong to tables whose kernel proves nothing either way
    bytes_saved: int | None
    wrappable: int  # of the blocked ones
    instances_now: int | None  # None unless a count was tried for every table
    instances_saved: int
    instances_blocked: int
    instances_wrappable: int
    instances_repeated: int  # further compiles, for implementation modes and relocatable objects
    uncounted: int  # have no count of instances
    timed: int  # have a compile time
    scaled: int  # of those, the ones whose time is from another number of jobs
    seconds_now: float
    seconds_saved: float
    seconds_wrappable: float


class Effect(NamedTuple):
    path: str | None
    op: str
    details: str
    socs: tuple[str, ...]  # none if it holds for every SoC that is changed


def totals(suggestions: Sequence[Suggestion]) -> Totals:
    sizes = [s.bytes_saved for s in suggestions if s.bytes_saved is not None]
    instances = sum(s.instances_now or 0 for s in suggestions)
    return Totals(
        now=sum(s.binaries_now for s in suggestions),
        saved=sum(s.saved for s in suggestions),
        blocked=sum(s.blocked for s in suggestions),
        unknown=sum(s.binaries_now for s in suggestions if s.unknown),
        bytes_saved=sum(sizes) if sizes else None,
        wrappable=sum(s.wrappable for s in suggestions),
        instances_now=instances if all(s._counting for s in suggestions) else None,
        instances_saved=sum(s.instances_saved or 0 for s in suggestions),
        instances_blocked=sum(s.instances_blocked or 0 for s in suggestions),
        instances_wrappable=sum(s.instances_wrappable or 0 for s in suggestions),
        instances_repeated=sum((s.instances_now or 0) * (s.repeats - 1) for s in suggestions),
        uncounted=sum(s.binaries_now for s in suggestions if s.instances_now is None),
        timed=sum(s.binaries_now for s in suggestions if s.seconds_now is not None),
        scaled=sum(s.binaries_now for s in suggestions if s.jobs_timed not in (0, s.jobs)),
        seconds_now=sum(s.seconds_now or 0 for s in suggestions),
        seconds_saved=sum(s.seconds_saved or 0 for s in suggestions),
        seconds_wrappable=sum(s.seconds_wrappable or 0 for s in suggestions),
    )


def by_default_and_apart(suggestions: Sequence[Suggestion]) -> tuple[Sequence[Suggestion], Sequence[Suggestion]]:
    """Those of an ordinary build, and the experimental ones. A run on those alone has nothing to count apart."""
    ordinary = [s for s in suggestions if not s.experimental]
    return (ordinary, [s for s in suggestions if s.experimental]) if ordinary else (suggestions, [])


def by_operator(suggestions: Sequence[Suggestion]) -> list[list[Suggestion]]:
    """The SoCs of each operator, with the largest saving first."""
    order = ranked(suggestions)
    groups = [[order[at] for at in group] for group in positions((s.path, s.op) for s in order).values()]
    return sorted(groups, key=rank, reverse=True)


def rank(group: Sequence[Suggestion]) -> tuple[int, ...]:
    """Of one operator; the highest is listed first. What an ordinary build leaves out comes last."""
    return not group[0].experimental, *worth(group)


def instances_matter(suggestions: Sequence[Suggestion]) -> bool:
    """With one instance in each binary, the binaries say it all."""
    return any(
        s.instances_now not in (None, s.binaries_now) or (s.instances_now and s.repeats > 1) for s in suggestions
    )


def side_effects(suggestions: Sequence[Suggestion]) -> dict[str, list[Effect]]:
    """For each kind of side effect, the operators that have it, with their details. A colon ends the kind."""
    found: dict[str, list[Effect]] = {}
    saving = [best for best in suggestions if best.saved]
    for (path, op), group in positions((best.path, best.op) for best in saving).items():
        tables = [saving[at] for at in group]
        for sentence in dict.fromkeys(sentence for best in tables for sentence in best.side_effects):
            kind, _, details = sentence.partition(": ")
            socs = tuple(best.soc or "any" for best in tables if sentence in best.side_effects)
            effect = Effect(path, op, details, socs if len(socs) < len(tables) else ())
            found.setdefault(kind.rstrip("."), []).append(effect)
    return found


def change_rows(changes: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    """A row of CHANGE_HEADINGS for each operator that changes. The largest growth comes first, experimental/ last."""
    rows = []
    for (_, op, apart), group in positions((row["path"], row["op"], row["experimental"]) for row in changes).items():
        own = [changes[at] for at in group]
        before, after = (sum(change[key] for change in own) for key in ("before", "after"))
        socs = series(filter(None, (change["soc"] for change in own)), 3)
        name = f"{op} (experimental)" if apart else op
        cells = [name, socs, f"{before:,}", f"{after:,}", f"{after - before:+,}", _instance_change(own)]
        rows.append((apart, -_more_instances(own), before - after, cells))
    return [cells for *_, cells in sorted(rows)]


def _instance_change(changes: Sequence[Mapping[str, Any]]) -> str:
    """'6 to 18 (+12)', '6 to 12 with repeats (+6)' or 'unknown to 18'."""
    was, now = _compiles(changes, "before"), _compiles(changes, "after")
    if was is None and now is None:
        return "not counted"
    text = " to ".join("unknown" if number is None else f"{number:,}" for number in (was, now))
    if any(change["repeats_before"] > 1 or change["repeats_after"] > 1 for change in changes):
        text += " with repeats"
    return text if was is None or now is None else f"{text} ({now - was:+,})"


def growth(changes: Sequence[Mapping[str, Any]]) -> str:
    ordinary = [change for change in changes if not change["experimental"]]
    if apart := [change for change in changes if change["experimental"]]:
        return f"In an ordinary build: {_growth(ordinary)} In experimental/: {_growth(apart)}"
    return _growth(ordinary)


def _growth(changes: Sequence[Mapping[str, Any]]) -> str:
    more, instances = sum(change["after"] - change["before"] for change in changes), _more_instances(changes)
    sentence = "The number of binaries is unchanged."
    if more:
        sentence = f"The change {_adds(more, 'binary')}."
    if instances:
        sentence += f" {'It' if more else 'The change'} {_adds(instances, 'kernel instance')}."
    return sentence


def _adds(number: int, noun: str) -> str:
    return f"{'adds' if number > 0 else 'removes'} {count(abs(number), noun)}"


def _compiles(changes: Sequence[Mapping[str, Any]], side: str) -> int | None:
    """The instances "before" or "after", each as often as it is compiled. None unless all are counted."""
    if any(change[f"instances_{side}"] is None for change in changes):
        return None
    return sum(change[f"instances_{side}"] * change[f"repeats_{side}"] for change in changes)


def _more_instances(changes: Sequence[Mapping[str, Any]]) -> int:
    """Where both sides are counted."""
    sides = ((_compiles([change], "before"), _compiles([change], "after")) for change in changes)
    return sum(now - was for was, now in sides if was is not None and now is not None)
