"""Writing files from the command line, so that an interrupt never hides which ones have changed."""

from __future__ import annotations

import contextlib
import signal
import sys
from collections.abc import Callable, Iterator

from ..base.interrupts import interrupts_handled_by, uninterrupted
from ..base.wording import printable
from ..commands.writing import Changes, Writing
from .output import Output


def write_and_report(changes: Changes, output: Callable[[Writing], Output]) -> Output:
    report = Writing()
    with _interruptible(report):
        changes.write(report)
        result = output(report)
    result.text = result.text and _interruptible(report)(result.text)
    return result


@contextlib.contextmanager
def _interruptible(report: Writing) -> Iterator[None]:
    """A request to end, as a cancelled CI job sends, is treated like Ctrl-C."""
    with interrupts_handled_by(signal.default_int_handler):
        try:
            yield
        except KeyboardInterrupt:
            with uninterrupted():
                print(f"binopt: {printable(report.so_far())}", file=sys.stderr)
            raise
