"""Work in stages. The same code run for many items in a row is faster, since it stays in the processor's cache."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from typing import TypeVar

_Result = TypeVar("_Result")
Staged = Generator[None, None, _Result]  # yields after each stage, and returns the result


def in_step(jobs: Iterable[Staged[_Result]]) -> list[_Result]:
    """Each job takes one stage before any takes the next. The results are in the order of the jobs."""
    running = dict(enumerate(jobs))
    results: dict[int, _Result] = {}
    while running:
        for at, job in list(running.items()):
            try:
                next(job)
            except StopIteration as end:
                results[at] = end.value
                del running[at]
    return [results[at] for at in range(len(results))]
