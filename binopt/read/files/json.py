"""JSON with positions. Comments and trailing commas are read."""

from __future__ import annotations

import json
import re
from functools import cached_property
from typing import Any

from ...base import limits
from ...base.findings import Span, error
from .text import Text

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf'{_STRING}|"[^\n]*|(//[^\r\n]*|/\*.*?\*/)|/\*.*', re.S)
_TRAILING_COMMA = re.compile(rf'{_STRING}|"[^\n]*|(,)(?=\s*[\]}}])')
_NOT_BRACKETS = bytes(set(range(256)).difference(b"[]{}"))
_ONE_KIND = bytes.maketrans(b"{}", b"[]")
_GAP = re.compile(r"[ \t\r\n,:]*")
_DECODER = json.JSONDecoder()


class Node:
    """A JSON value and where it lies in the text. Positions inside it are found when asked for."""

    def __init__(self, source: Text, clean: str, value: Any, start: int, end: int, key_start: int | None = None):
        self.source, self.value = source, value
        self.clean = clean  # the text with comments and trailing commas blanked; offsets are the same
        self.start, self.end = start, end
        self.outer_start = start if key_start is None else key_start  # a member starts at its key

    @property
    def span(self) -> Span:
        return self.source.span(self.outer_start)

    @cached_property
    def members(self) -> list[tuple[str, Node]]:
        """An object's members in file order, repeated keys included; an array's items, with empty keys."""
        found: list[tuple[str, Node]] = []
        at = self._skip(self.start + 1)
        while isinstance(self.value, dict | list) and at < self.end - 1:
            key, key_start = "", None
            if isinstance(self.value, dict):
                key_start = at
                key, at = _DECODER.raw_decode(self.clean, at)
                at = self._skip(at)
            value, end = _DECODER.raw_decode(self.clean, at)
            found.append((key, Node(self.source, self.clean, value, at, end, key_start)))
            at = self._skip(end)
        return found

    @property
    def items(self) -> list[Node]:
        return [node for _, node in self.members]

    def get(self, key: str) -> Node | None:
        """The member that a JSON parser would keep: the last of that key."""
        return next((node for name, node in reversed(self.members) if name == key), None)

    def find(self, *steps: str | int) -> Node:
        """Follow keys and positions as far as they lead. A key after a list is looked for in its first item."""
        node = self
        for step in steps:
            if isinstance(step, str) and isinstance(node.value, list) and node.items:
                node = node.items[0]
            inner = node.get(step) if isinstance(step, str) else next(iter(node.items[step:]), None)
            if inner is None:
                break
            node = inner
        return node

    def _skip(self, at: int) -> int:
        gap = _GAP.match(self.clean, at)
        return gap.end() if gap else at


def parse_json(source: Text) -> Node:
    """Raises BinoptError with the line at fault."""
    text = source.text
    if not text or text.isspace():
        raise error("unreadable-input", "the file is empty", Span(source.path, 1))
    if len(text) > limits.JSON_VALUES and sum(map(text.count, ",[{")) > limits.JSON_VALUES:
        raise error("limit-exceeded", f"the JSON has over {limits.JSON_VALUES:,} values", Span(source.path, 1))
    if _too_deep(text) and _too_deep(re.sub(rf'{_STRING}|"[^\n]*', "", text)):
        raise error("limit-exceeded", f"the JSON nests deeper than {limits.NESTING} levels", Span(source.path, 1))
    try:
        try:
            value = json.loads(text)
        except json.JSONDecodeError:
            text = _TRAILING_COMMA.sub(_blank, _COMMENT.sub(_blank, text))
            value = json.loads(text)
    except json.JSONDecodeError as cause:
        found = text[cause.pos : cause.pos + 1]
        message = f"not valid JSON: {cause.msg.removesuffix(' at')[:1].lower()}{cause.msg.removesuffix(' at')[1:]}"
        message += f" at character {cause.colno}, found {found!r}" if found else " at the end of the file"
        raise error("unreadable-input", message, source.span(cause.pos)) from None
    except (ValueError, RecursionError):
        raise error("limit-exceeded", "a value in the JSON is too large or too deep", Span(source.path, 1)) from None
    return Node(source, text, value, len(text) - len(text.lstrip()), len(text.rstrip()))


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\r\n]", " ", match[0]) if match[1] else match[0]


def _too_deep(text: str) -> bool:
    brackets = text.encode(errors="replace").translate(_ONE_KIND, _NOT_BRACKETS)
    for level in range(limits.NESTING + 1):  # each round takes off the innermost level
        if b"[]" not in brackets:
            return level + brackets.count(b"[") > limits.NESTING
        brackets = brackets.replace(b"[]", b"")
    return True
