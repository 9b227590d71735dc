"""The result of `shrink` as JSON and as text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..base.wording import count, size
from .terminal import Terminal

if TYPE_CHECKING:
    from ..commands.package.shrink import Shrunk


def shrunk_json(result: Shrunk) -> dict[str, object]:
    """The top-level keys."""
    keys = "output", "bytes_before", "bytes_after", "objects_before", "objects_after", "replaced"
    return {key: getattr(result, key) for key in keys}


def print_shrunk(out: Terminal, result: Shrunk) -> None:
    before, after = result.bytes_before, result.bytes_after
    if not result.replaced:
        out.line(f"Wrote {result.output}, an unchanged copy: no object can be removed.")
        out.line("`binopt audit` shows where the bytes go.")
        return
    objects = f"{result.objects_before:,} -> {count(result.objects_after, 'object')}"
    out.line(f"Wrote {result.output}")
    out.line((f"{size(before)} -> {size(after)} ({after / before - 1:+.1%}), {objects}.", "green"))
    out.line("Read back: every lookup reaches the same code and launch data as before.")
    out.line("Next: run your tests on this package, then sign and publish it.")
