"""Writing to a terminal or a pipe. rich is loaded only for colour, a table or a progress bar."""

from __future__ import annotations

import os
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, TextIO

from ..base.wording import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

Piece = str | tuple[str, str]  # text, or text and its style

_STYLES = {"red": "bold red", "yellow": "bold yellow"}
_PROSE_WIDTH = 110
_PIPE_WIDTH = 200


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._is_screen = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._colour = not os.environ.get("NO_COLOR") and (self._is_screen or bool(os.environ.get("FORCE_COLOR")))

    @cached_property
    def console(self) -> Console:
        from rich.console import Console

        class Piped(Console):
            def on_broken_pipe(self) -> None:  # rich would exit on its own, with status 1
                raise BrokenPipeError

        return Piped(
            file=self._stream,
            width=None if self._is_screen else _PIPE_WIDTH,
            color_system="standard" if self._colour else None,
            force_terminal=self._colour or self._is_screen,
            highlight=False,
            markup=False,
            emoji=False,
        )

    def line(self, *pieces: Piece) -> None:
        self._stream.write("".join(map(self._styled, pieces)) + "\n")

    def prose(self, text: str, style: str = "") -> None:
        width = min(_PROSE_WIDTH, self.console.width)
        for line in textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False):
            self.line((line, style))

    def table(self, headings: Sequence[str], rows: Sequence[Sequence[Piece]], right: Sequence[int] = ()) -> None:
        """`right` are the positions of the numbers. A heading may have two lines."""
        from rich.table import Table
        from rich.text import Text

        def text(piece: Piece) -> Text:
            return Text(printable(piece)) if isinstance(piece, str) else Text(printable(piece[0]), piece[1])

        table = Table(box=None, pad_edge=False, header_style="bold")
        for at, heading in enumerate(headings):
            table.add_column(
                Text("\n").join(map(text, heading.split("\n"))),
                justify="right" if at in right else "left",
                overflow="fold",
            )
        for row in rows:
            table.add_row(*map(text, row))
        with self.console.capture() as capture:
            self.console.print(table)
        self._stream.write("".join(f"{line.rstrip()}\n" for line in capture.get().splitlines()))

    def _styled(self, piece: Piece) -> str:
        text, style = (piece, "") if isinstance(piece, str) else piece
        text = printable(text)
        if not (style and self._colour):
            return text
        from rich.style import Style

        return Style.parse(_STYLES.get(style, style)).render(text)


def show_status(text: str) -> None:
    """One line on standard error, which the next replaces. It gives way to a progress bar, and workers draw nothing."""
    import multiprocessing

    if sys.stderr is sys.__stderr__ and not multiprocessing.parent_process():
        print(f"\r\x1b[K{printable(text)[:79]}", end="", file=sys.stderr, flush=True)


@contextmanager
def progress_bar(least: int = 8) -> Iterator[Callable[[int, int, str], None] | None]:
    """A callback that draws on standard error if that is a terminal, for jobs of at least `least` steps."""
    if not sys.stderr.isatty():
        yield None
        return
    bars: list[Progress] = []

    def advance(done: int, total: int, what: str) -> None:
        if total < least:
            return
        if not bars:  # not before the first result, since worker processes are forked until then
            from rich import progress

            name = progress.TextColumn("{task.description}", markup=False)
            parts = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn(), name)
            console = Terminal(sys.stderr).console
            bars.append(progress.Progress(*parts, console=console, transient=True, redirect_stdout=False))
            bars[0].add_task("")
            bars[0].start()
        bars[0].update(bars[0].task_ids[0], completed=done, total=total, description=printable(os.path.basename(what)))

    try:
        yield advance
    finally:
        for bar in bars:
            bar.stop()
