"""A source line with a mark under the word that a finding is about."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..base.findings import BinoptError, Span
from ..base.wording import printable
from ..read.files.text import read_text

_TOKEN = re.compile(r'"[^"]*"|\w+|.')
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

    def snippet(self, span: Span) -> Snippet | None:
        lines = self._lines(span.path)[span.line - 1 : span.line + 1] if span.line else []
        found = next((at for at, line in enumerate(lines) if line.strip(" \t{[")), None)  # a lone bracket says nothing
        if found is None or span.line is None:
            return None
        text = lines[found].strip().expandtabs(4)
        start, end = 0, len(text)
        if span.column and (token := _TOKEN.match(text, len(lines[found][: span.column - 1].lstrip().expandtabs(4)))):
            start, end = token.span()
        first = max(0, min(start - _WIDTH // 3, len(text) - _WIDTH))
        last = first + _WIDTH
        before = ("..." if first else "") + printable(text[first:start])
        marked = printable(text[start : min(end, last)])
        after = printable(text[end:last]) + ("..." if last < len(text) else "")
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
