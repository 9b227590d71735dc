"""The sums and the order of a run over many operators."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..base.bitset import positions
from ..base.wording import count, series
from ..pipeline.results import Suggestion, ranked


class Totals(NamedTuple):
    """Counted in binaries, over every operator and SoC."""

    now: int
    saved: int  # with proof, or declared
    blocked: int
    unknown: int  # belong to tables whose kernel proves nothing either way
    bytes_saved: int | None


class Effect(NamedTuple):
    path: str | None
    op: str
    details: str


def totals(suggestions: Sequence[Suggestion]) -> Totals:
    sizes = [s.bytes_saved for s in suggestions if s.bytes_saved is not None]
    return Totals(
        sum(s.binaries_now for s in suggestions),
        sum(s.saved for s in suggestions),
        sum(s.blocked for s in suggestions),
        sum(s.binaries_now for s in suggestions if s.unknown),
        sum(sizes) if sizes else None,
    )


def by_operator(suggestions: Sequence[Suggestion]) -> list[list[Suggestion]]:
    """The SoCs of each operator, with the largest saving first."""
    order = ranked(suggestions)
    groups = [[order[at] for at in group] for group in positions((s.path, s.op) for s in order).values()]
    return sorted(groups, key=lambda group: (-(sums := totals(group)).saved, -sums.blocked))


def side_effects(suggestions: Sequence[Suggestion]) -> dict[str, list[Effect]]:
    """For each kind of side effect, the operators that have it, with their details. A colon ends the kind."""
    found: dict[str, dict[Effect, None]] = {}
    for best in (each for each in suggestions if each.saved):
        for kind, _, details in (sentence.partition(": ") for sentence in best.side_effects):
            found.setdefault(kind.rstrip("."), {})[Effect(best.path, best.op, details)] = None
    return {kind: list(cases) for kind, cases in found.items()}


def change_rows(changes: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    """A row for each operator whose binaries change: its name, SoCs, and figures. The largest growth comes first."""
    changed = [change for change in changes if change["before"] != change["after"]]
    rows = []
    for group in positions((change["path"], change["op"]) for change in changed).values():
        before, after = (sum(changed[at][key] for at in group) for key in ("before", "after"))
        socs = series(filter(None, (changed[at]["soc"] for at in group)), 3)
        rows.append(
            (before - after, [changed[group[0]]["op"], socs, f"{before:,}", f"{after:,}", f"{after - before:+,}"])
        )
    return [row for _, row in sorted(rows)]


def growth(changes: Sequence[Mapping[str, Any]]) -> str:
    more = sum(change["after"] - change["before"] for change in changes)
    if not more:
        return "The number of binaries is unchanged."
    return f"The change {'adds' if more > 0 else 'removes'} {count(abs(more), 'binary')}."
