"""Ctrl-C, and the other requests to end."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any

_INTERRUPTS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextlib.contextmanager
def interrupts_handled_by(handler: Any) -> Iterator[None]:
    """Only the main thread receives signals. One that the caller ignores, as `nohup` does, stays ignored."""
    in_main = threading.current_thread() is threading.main_thread()
    numbers = [n for n in _INTERRUPTS if in_main and signal.getsignal(n) not in (None, signal.SIG_IGN)]
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C, or a request to end, takes effect after the block."""
    held: list[int] = []
    try:
        with interrupts_handled_by(lambda number, _: held.append(number)):
            yield
    finally:
        if held:
            signal.raise_signal(held[0])
