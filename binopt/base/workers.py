"""Worker processes that may be killed at any moment.

Each has a pipe of its own. The standard pools share one, and wait for ever if a worker dies halfway through a result.
"""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, TypeVar, cast

from .findings import error
from .interrupts import uninterrupted

_Argument = TypeVar("_Argument")
_Result = TypeVar("_Result")


class Workers(Generic[_Argument, _Result]):
    """In a `with` block, the processes call the function on one argument after another. They end with the block."""

    def __init__(
        self, function: Callable[[_Argument], _Result], arguments: Iterable[_Argument], processes: int, fork: bool
    ) -> None:
        self._function, self._arguments, self._processes = function, enumerate(arguments), processes
        self._context: Any = multiprocessing.get_context("fork" if fork else None)
        self._busy: dict[Any, int] = {}  # by pipe, the number of the argument that was sent

    def __enter__(self) -> Workers[_Argument, _Result]:
        with ExitStack() as ending:
            for _ in range(self._processes):
                self._give_work(self._start(ending))
            self._ending = ending.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with uninterrupted():
            self._ending.close()

    def next_result(self) -> tuple[int, _Result]:
        """Of any call that is done, with the number of its argument. Raises what the function raised."""
        pipe: Any = wait(self._busy)[0]
        number = self._busy.pop(pipe)
        with _unless_dead():
            result, failure, trace = pipe.recv()
        if failure:
            raise failure from RuntimeError(f"in a worker process:\n{trace}")
        self._give_work(pipe)
        return number, result

    def _start(self, ending: ExitStack) -> Connection:
        ours, theirs = self._context.Pipe()
        process = self._context.Process(target=_serve, args=(self._function, theirs), daemon=True)
        ending.enter_context(ours)
        with theirs, uninterrupted():  # nor is the new process interrupted, before it has set its own handlers
            process.start()
            ending.callback(process.join)
            ending.callback(process.kill)
        return cast("Connection", ours)

    def _give_work(self, pipe: Connection) -> None:
        if (work := next(self._arguments, None)) is not None:
            self._busy[pipe], argument = work
            with _unless_dead():
                pipe.send(argument)


@contextmanager
def _unless_dead() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        message = "a worker process died, perhaps because memory ran out"
        raise error("limit-exceeded", message, help="try --jobs 1") from None


def _serve(function: Callable[[Any], object], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends the workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()  # what was inherited stays to the end, and the collector would copy each page that it looks at
    gc.set_threshold(700_000, 10, 10)  # a worker has only a part of the tree, and can afford to collect seldom
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):  # the parent has gone
        while True:
            pipe.send(_attempt(function, pipe.recv()))


def _attempt(function: Callable[[Any], object], argument: object) -> tuple[object, Exception | None, str]:
    try:
        return function(argument), None, ""
    except Exception as failure:
        return None, failure, traceback.format_exc()


def _end_with_parent() -> None:
    """A parent that is killed cannot end its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
