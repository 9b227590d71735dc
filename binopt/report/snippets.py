"""A source line with a mark under the word that a finding is about."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..base.findings import BinoptError, Span
from ..base.wording import printable
from ..read.files.text import read_text

_LOOK_AHEAD = 80  # lines; a place may be the start of a long statement, or of an entry of a build list
_WIDTH = 100  # characters shown of one line


class Snippet(NamedTuple):
    line: int
    text: str
    indent: int  # in terminal cells, as is `length`
    length: int


class Sources:
    """Each file is read once. One that cannot be read gives no snippet."""

    def __init__(self) -> None:
        self._files: dict[str, list[str]] = {}

    def snippet(self, span: Span, focus: str = "") -> Snippet | None:
        lines = self._lines(span.path)[span.line - 1 : span.line + _LOOK_AHEAD] if span.line else []
        word = re.compile(rf"(?<!\w){re.escape(focus)}(?!\w)" if focus else r"(?!)")
        found = next((at for at, line in enumerate(lines) if word.search(line)), None)
        if found is None:  # a bracket on a line of its own says nothing
            found = next((at for at, line in enumerate(lines[:2]) if line.strip(" \t{[")), None)
        if found is None or span.line is None:
            return None
        text = lines[found].strip().expandtabs(4)
        start, end = match.span() if (match := word.search(text)) else (0, len(text))
        first = max(0, min(start - _WIDTH // 3, len(text) - _WIDTH))
        last = first + _WIDTH
        before = "..." * (first > 0) + printable(text[first:start])
        marked = printable(text[start : min(end, last)])
        after = printable(text[end:last]) + "..." * (last < len(text))
        return Snippet(span.line + found, before + marked + after, _cells(before), _cells(marked))

    def _lines(self, path: str) -> list[str]:
        if path not in self._files:
            try:
                self._files[path] = read_text(path).text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
            except BinoptError:
                self._files[path] = []
        return self._files[path]


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
