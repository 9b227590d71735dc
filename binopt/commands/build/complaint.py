"""Find the cause of a failed build in its log."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...read.errors.pasted import without_escapes

_LONGEST = 400
# The best first. The later ones also match the lines that CANN's scripts put around a compiler's message.
_CAUSES = (
    re.compile(r"[^\s:]+:\d+(?::\d+)?: (?:fatal )?error: .*"),
    re.compile(r".*(?:undefined reference to|command not found|^[A-Z]\w+Error:|^fatal: ).*"),
    re.compile(r"(?!.*(?:ops lib|opbuild ops) error: *(?:In file included from.*)?$).*(?:\berror:|\[ERROR\]|Error:).*"),
    re.compile(r"CMake Error.*|.*(?:: Permission denied|: not found|No space left on device|No rule to make target).*"),
)


def plain(line: bytes) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", "", without_escapes(line.decode(errors="replace")).expandtabs(1)).rstrip()


def find_complaint(lines: Sequence[str]) -> tuple[int, str] | None:
    """The index of the line, and its text."""
    messages = list(_unwrapped(lines))
    found = ((at, match[0]) for cause in _CAUSES for at, text in messages if (match := cause.search(text)))
    return next(((at, text[:_LONGEST]) for at, text in found), None)


def _unwrapped(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """CMake indents the text of an error by two spaces, wraps it, and puts an empty line after each original line."""
    at, in_cmake = 0, False
    while at < len(lines):
        start, at = at, at + 1
        heading = lines[start].startswith("CMake Error")
        in_cmake = heading or (in_cmake and lines[start][:2] in ("", "  "))
        while in_cmake and lines[start] and at < len(lines) and re.match(r"  \S", lines[at]):
            at += 1
        yield start, " ".join(" ".join(lines[start:at]).split())[: 10 * _LONGEST]
