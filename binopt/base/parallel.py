"""Run one function over many items on every core, with results in order."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_FORKS = sys.platform == "linux"
_CHUNK = 48
_ITEMS_PER_PROCESS = 8  # with fewer, starting a process costs more than it gains


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_order(
    function: Callable[[Sequence[_Item]], Sequence[_Result]],
    items: Sequence[_Item],
    jobs: int | None,
    weight: Callable[[_Item], int] = lambda _: 0,
    prepare: Callable[[], object] = lambda: None,
) -> Iterator[_Result]:
    """`function` takes a few items at a time, and gives a result for each.

    `weight` guesses at an item's cost. `prepare` does work whose results the processes can inherit.
    """
    processes = min(jobs or cores(), len(items) // _ITEMS_PER_PROCESS)
    if processes < 2:
        for start in range(0, len(items), _CHUNK):
            yield from function(items[start : start + _CHUNK])
        return
    from .workers import Workers

    prepare()
    chunks = list(_chunks([weight(item) for item in items], processes))
    with Workers(function, ([items[at] for at in chunk] for chunk in chunks), processes, _FORKS) as workers:
        ready: dict[int, _Result] = {}
        for at in range(len(items)):
            while at not in ready:
                number, results = workers.next_result()
                ready.update(zip(chunks[number], results))
            yield ready.pop(at)


def _chunks(weights: Sequence[int], processes: int) -> Iterator[list[int]]:
    """The heaviest items go first and the chunks get smaller, so that no process works alone at the end.

    Neighbours share headers, so runs of them go to one process and its caches.
    """
    heaviest = sorted(range(len(weights)), key=lambda at: -weights[at])[: len(weights) // 25]
    yield from ([at] for at in heaviest)
    rest = sorted(set(range(len(weights))).difference(heaviest))
    while rest:
        size = max(1, min(_CHUNK, len(rest) // (processes * 4)))
        yield rest[:size]
        del rest[:size]
