"""Run one function over many items on every core, with results in order."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar, cast

from .findings import error

if TYPE_CHECKING:
    from concurrent.futures import Executor

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_FORKS = sys.platform == "linux"
_CHUNK = 48
_ITEMS_PER_PROCESS = 8  # with fewer, starting a process costs more than it gains
_function: Callable[[Any], Any] | None = None  # set once in each worker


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
    prepare()
    with _pool(function, processes) as pool:
        chunks = list(_chunks([weight(item) for item in items], processes))
        ready: dict[int, _Result] = {}
        results = zip(chunks, pool.map(_call, ([items[at] for at in chunk] for chunk in chunks)))
        for at in range(len(items)):
            while at not in ready:
                ready.update(zip(*next(results)))
            yield ready.pop(at)


def can_work_aside(jobs: int | None) -> bool:
    return _FORKS and (jobs or cores()) > 1


def work_aside(function: Callable[[_Item], _Result], item: _Item, meanwhile: Iterable[object]) -> _Result:
    """Call the function in another process. Until that is done, this one takes steps through `meanwhile`."""
    with _pool(function, 1) as pool:
        pending = pool.submit(_call, item)
        for _ in meanwhile:
            if pending.done():
                break
        return cast("_Result", pending.result())


@contextmanager
def _pool(function: Callable[[Any], Any], processes: int) -> Iterator[Executor]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    context = multiprocessing.get_context("fork" if _FORKS else None)
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(processes, context, initializer=_start, initargs=(function,))
    try:
        yield pool
    except BaseException as cause:
        for child in set(multiprocessing.active_children()) - others:
            child.kill()
        if isinstance(cause, BrokenProcessPool):
            raise error(
                "limit-exceeded", "a worker process died, perhaps because memory ran out", help="try --jobs 1"
            ) from None
        raise
    finally:
        pool.shutdown(cancel_futures=True)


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


def _start(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends the workers
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot end its workers."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _call(argument: object) -> Any:
    assert _function is not None
    return _function(argument)
