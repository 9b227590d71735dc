"""Text files as people save them: any common encoding, with the way back to the same bytes."""

from __future__ import annotations

import json
import os
import re
import stat
import sys
import time
from bisect import bisect_right
from codecs import BOM_UTF8
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from ...base import limits
from ...base.findings import BinoptError, Span, error

STANDARD_INPUT = "<stdin>"  # its name in messages
_LAST_OF_A_LINE = re.compile(r"[^\x00-\x7f](?=[ \t]*[\r\n])")
_SETTLED_NS = 50_000_000  # a file this new could change again within one tick of its time stamp


class Lines:
    """The line numbers of one text."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _starts(self) -> list[int]:
        end = r"\n|\r\n?" if "\r" in self._text else "\n"  # one character is far quicker to find
        return list(map(re.Match.end, re.finditer(end, self._text)))

    def number(self, offset: int) -> int:
        """Counted from 1."""
        return bisect_right(self._starts, offset) + 1

    def point(self, path: str, offset: int) -> Span:
        """With the column."""
        line = self.number(offset)
        return Span(path, line, offset + 1 - (self._starts[line - 2] if line > 1 else 0))


_lines = lru_cache(maxsize=8)(Lines)


class Text(NamedTuple):
    """A decoded file. Line ends are left as they are."""

    path: str
    text: str
    encoding: str = "utf-8"
    mark: bytes = b""  # the byte order mark, which `text` does not include

    def encode(self, text: str | None = None) -> bytes:
        """This file's bytes, or those of a new text saved in the same way."""
        return self.mark + (self.text if text is None else text).encode(self.encoding)

    def as_code(self) -> str:
        """The text, if a compiler finds the same lines in its bytes. Raises BinoptError."""
        for last in _LAST_OF_A_LINE.finditer(self.text) if self.encoding == "gb18030" else ():
            if last[0].encode(self.encoding).endswith(b"\\"):
                message = "this line's last byte is a backslash, so a compiler joins the next line to it"
                raise error("unreadable-input", message, self.span(last.start()), help="save the file as UTF-8")
        return self.text

    def span(self, offset: int) -> Span:
        return Span(self.path, _lines(self.text).number(offset) if offset else 1)

    def point(self, offset: int) -> Span:
        """Of the word or string that starts there."""
        return _lines(self.text).point(self.path, offset)


def version(path: str) -> tuple[int, ...]:
    """A value that changes whenever the file or directory does, so that a cache never outlives an edit."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    now = time.time_ns()
    recent = 0 <= now - status.st_ctime_ns < _SETTLED_NS
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, now * recent


def read_bytes(path: str) -> bytes:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise error("unreadable-input", "this is not a regular file", Span(path))
        if status.st_size > limits.FILE_BYTES:
            message = f"the file has {status.st_size:,} bytes; the limit is {limits.FILE_BYTES:,}"
            raise error("limit-exceeded", message, Span(path))
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError as cause:
        raise error("unreadable-input", f"cannot read the file: {cause.strerror}", Span(path)) from None
    except ValueError:
        raise error("unreadable-input", "this is not a valid file name", Span(path)) from None


def decode(path: str, data: bytes) -> Text:
    """Decode so that `encode()` gives `data` back exactly."""
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:  # clean UTF-8; the import would slow a small `check`
            return Text(
                path, data.removeprefix(BOM_UTF8).decode(), "utf-8", (BOM_UTF8 if data.startswith(BOM_UTF8) else b"")
            )
    from bs4 import UnicodeDammit

    # A compiler passes over a stray NUL. Only many of them are a sign of UTF-16 or UTF-32.
    unicode = json.detect_encoding(data) if data.count(0) > len(data) // 8 else "utf-8"
    found = UnicodeDammit(data, user_encodings=[unicode, "gb18030", "latin-1"])
    mark = data[: len(data) - len(found.markup)]
    text = Text(path, found.unicode_markup or "", found.original_encoding or "utf-8", mark)
    if text.encode() != data or (unicode != "utf-8" and "\0" in text.text):
        raise error("unreadable-input", f"the file starts like {unicode} text, but is not valid as such", Span(path))
    return text


def read_text(path: str) -> Text:
    """Raises BinoptError, never OSError."""
    return decode(path, read_bytes(path))


def searchable(path: str) -> bytes:
    """The file's bytes, in which ASCII words can be searched for even if it is saved as UTF-16. Raises BinoptError."""
    data = read_bytes(path)
    return data.replace(b"\0", b"") if b"\0" in data else data


def content(path: str) -> bytes:
    """Like `searchable`, but empty for a file that cannot be read; whoever needs the file reports that."""
    try:
        return searchable(path)
    except BinoptError:
        return b""


def span_of(path: str, match: re.Match[bytes]) -> Span:
    """Where a match in a file's `searchable` bytes lies."""
    line_feeds, returns = (match.string.count(end, 0, match.start()) for end in (b"\n", b"\r"))
    return Span(path, max(line_feeds, returns) + 1)


def read_standard_input() -> Text:
    """Raises BinoptError."""
    try:
        data = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
    except (AttributeError, OSError, ValueError):
        raise error("unreadable-input", "standard input is closed", Span(STANDARD_INPUT)) from None
    if len(data) > limits.FILE_BYTES:
        raise error("limit-exceeded", f"the input has more than {limits.FILE_BYTES:,} bytes", Span(STANDARD_INPUT))
    return decode(STANDARD_INPUT, data)
