"""The sums and the order of a run over many operators."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...commands.results import Suggestion, proven_saving


class Totals(NamedTuple):
    """Counted in binaries, over every operator and SoC."""

    now: int
    saved: int  # with proof, or declared
    assumed: int  # would go if equal width were enough
    blocked: int
    unknown: int  # belong to tables whose kernel proves nothing either way
    bytes_saved: int | None


def totals(suggestions: Sequence[Suggestion]) -> Totals:
    sizes = [s.bytes_saved for s in suggestions if s.bytes_saved is not None]
    return Totals(
        sum(s.binaries_now for s in suggestions),
        sum(map(proven_saving, suggestions)),
        sum(s.saved - proven_saving(s) for s in suggestions),
        sum(s.blocked for s in suggestions),
        sum(s.binaries_now for s in suggestions if s.unknown),
        sum(sizes) if sizes else None,
    )
