"""Text as it comes out of a log or a terminal: with colour codes, a prefix on each line, and lines wrapped anywhere."""

from __future__ import annotations

import html
import re

from ...base.findings import Span, error
from ..files.text import decode

# The escape character may have been spelled out, or lost, on the way.
_ESCAPE = re.compile(r"(?:\x1b|\\x1b|\\u001b|[\\#]033|\^\[|\ufffd|␛)\[[0-9;]*[A-Za-z]|\[\d+(?:;\d+)*m(?![\w]*\])")
_LEVEL = r"(?:ERROR|WARNING|WARN|INFO|DEBUG|CRITICAL)"
_PREFIXES = (
    r"\((?:[^()\n]|\([^()\n]*\)){0,80}pid=\d+[^()\n]{0,40}\)",  # (Worker_TP0 pid=7)
    rf"\[(?:{_LEVEL}|(?:rank|default)\d+|[\w-]*[ :.,/][^\[\]\n]{{0,80}}\d)\](?:<std\w+>)?:?",  # [rank0]: [core.py:9]
    r"(?:\d{4}-)?\d\d-\d\d[ T-]\d\d:\d\d:\d\d[\d.,]*Z?",
    rf"{_LEVEL}\b:?",
    r"[\w.-]+ +\|(?= )",  # a container's name
    r"(?:\d+:|#\d+ [\d.]+|//|[E#|│])(?=\s)|>",  # a task's number, docker build, pytest, and quoted text
)
_PREFIX = re.compile(rf"^(?:[ \t]*(?:{'|'.join(_PREFIXES)}))*[ \t]*", re.M)
_PART = re.compile(r"<(\w+)>|(.)", re.S)


def read_log(path: str) -> str:
    """A file of any size, or a pipe. Raises BinoptError."""
    try:
        with open(path, "rb") as file:
            return decode(path, file.read()).text
    except OSError as cause:
        raise error("unreadable-input", f"cannot read the log: {cause.strerror}", Span(path)) from None


def without_escapes(text: str) -> str:
    return _ESCAPE.sub("", text)


def cleaned(text: str) -> str:
    """The messages alone, with no blank line and no space at either end of a line."""
    text = without_escapes(html.unescape(text)).replace("\xa0", " ")
    lines = re.split(r"[\r\n]|\\[rn]", text.replace("\\t", " "))  # a JSON log spells these out
    return "\n".join(filter(None, (_PREFIX.sub("", line).rstrip(" \t│") for line in lines)))


def phrase(template: str, **parts: str) -> str:
    """A pattern for the words of `template`, wherever a line break falls. `<name>` is a pattern in `parts`."""
    pieces = (parts[name] if name else re.escape(letter) for name, letter in _PART.findall(template) if letter != " ")
    return r"\s*".join(pieces)


def unwrapped(text: str) -> str:
    """A name or a key, without the line breaks that fell into it."""
    return "".join(text.split())
