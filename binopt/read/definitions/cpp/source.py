"""One source file, cut into code and directives. Every offset is one in the file's text."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ....base.findings import Span, error
from ...files.cxx import blanked
from ...files.text import Lines, Text, read_text, version
from . import faults

STRING = r'R"(?P<fence>[^\s()\\]{0,16})\([\s\S]*?(?:\)(?P=fence)"|\Z)|"(?:[^"\\\n]+|\\ *\n|\\.)*"?'
CHARACTER = r"'(?:[^'\\\n]|\\.[0-9a-fA-F]{0,3})'"
WORD = re.compile(r"[^\W\d]\w*")
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)(.*)", re.MULTILINE)


class Directive(NamedTuple):
    name: str
    start: int
    body: int  # where the text after the name starts
    end: int


class File:
    def __init__(self, source: Text) -> None:
        self.path, self.source = source.path, source.as_code()
        self.lines = Lines(source.text)
        self.code, self._raw_strings, unclosed = blanked(source.text)
        if unclosed is not None:
            raise error("unreadable-input", "this comment is never closed", self.span(unclosed))
        end = self.code.find("\n", self.code.rfind("#") + 1) % (len(self.code) + 1)  # of the last directive
        lines = (match for match in _DIRECTIVE.finditer(self.code, 0, end) if not self._in_raw_string(match.start()))
        self.directives = [
            Directive(match[1], match.start(), match.start(2), match.end())
            for match in islice(lines, faults.DIRECTIVES + 1)  # enough to be refused
        ]

    def _in_raw_string(self, offset: int) -> bool:
        index = bisect_right(self._raw_strings, (offset, 0))
        return index > 0 and offset < self._raw_strings[index - 1][1]

    def span(self, offset: int) -> Span:
        return Span(self.path, self.lines.number(offset))


def header(path: str) -> File:
    """A file that many definitions may include; it is scanned again only when it changes."""
    return _scanned(path, version(path))


@lru_cache(maxsize=256)
def _scanned(path: str, _version: tuple[int, ...]) -> File:
    return File(read_text(path))
