"""Text files as people save them: any common encoding, with the way back to the same bytes."""

from __future__ import annotations

import bisect
import codecs
import os
import re
import stat
from array import array
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..base import limits
from ..base.findings import Span, error

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class Text(NamedTuple):
    """A decoded file. Line ends are left as they are."""

    path: str
    text: str
    encoding: str = "utf-8"
    mark: bytes = b""  # the byte order mark, which `text` does not include

    def encode(self, text: str | None = None) -> bytes:
        """This file's bytes, or those of a new text saved in the same way."""
        return self.mark + (self.text if text is None else text).encode(self.encoding)

    def span(self, offset: int) -> Span:
        return Span(self.path, bisect.bisect_left(_line_ends(self.text), offset) + 1)


@lru_cache(maxsize=8)
def _line_ends(text: str) -> Sequence[int]:
    return array("q", (match.start() for match in re.finditer("\n" if "\n" in text else "\r", text)))


def read_bytes(path: str) -> bytes:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise error("unreadable-input", "this is not a regular file", Span(path))
        if status.st_size > limits.FILE_BYTES:
            message = f"the file has {status.st_size:,} bytes; the limit is {limits.FILE_BYTES:,}"
            raise error("limit-exceeded", message, Span(path))
        with open(path, "rb") as file:
            return file.read()
    except OSError as cause:
        raise error("unreadable-input", f"cannot read the file: {cause.strerror}", Span(path)) from None
    except ValueError:
        raise error("unreadable-input", "this is not a valid file name", Span(path)) from None


def decode(path: str, data: bytes) -> Text:
    """Decode so that `encode()` gives `data` back exactly."""
    mark, named = next(((mark, name) for mark, name in _MARKS if data.startswith(mark)), (b"", None))
    body = data[len(mark) :]
    if named is None and b"\0" in body[:64]:
        named = "utf-16-le" if body[1:128:2].count(0) > body[0:128:2].count(0) else "utf-16-be"
    for encoding in ("utf-8", "gb18030", "latin-1") if named in (None, "utf-8") else (str(named),):
        try:
            text = body.decode(encoding)
        except UnicodeError:
            continue
        if encoding == "utf-8" or text.encode(encoding) == body:
            return Text(path, text, encoding, mark)
    raise error("unreadable-input", f"the file starts like {named} text, but is not valid as such", Span(path))


def read_text(path: str) -> Text:
    """Raises BinoptError, never OSError."""
    return decode(path, read_bytes(path))
