"""CMake's strings and lists, of which any part may be unknown.

An unknown part is a mark inside the string. It holds its cause, so whatever it flows into can name the place.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...base.findings import Span

TRUE = frozenset({"1", "ON", "YES", "TRUE", "Y"})  # in any case of letters
MARK = "\0"
_MARK = re.compile("\0([0-9a-f]*)\1")
_LIST_PIECE = re.compile(r"\\;|[;\[\]]|[^;\[\]\\]+|\\")


class Cause(NamedTuple):
    span: Span
    reason: str
    setting: bool = False  # a value that whoever runs the build may give; the project's own values are known too
    variable: str = ""


@lru_cache(maxsize=4096)
def unknown(span: Span, reason: str, setting: bool = False, variable: str = "") -> str:
    return f"\0{json.dumps([*span[:2], reason, setting, variable]).encode().hex()}\1"


def causes(text: str) -> list[Cause]:
    """Of the unknown parts; those that are not mere settings come first."""
    return sorted(map(_cause, _MARK.findall(text)), key=lambda cause: cause.setting) if MARK in text else []


@lru_cache(maxsize=4096)
def _cause(code: str) -> Cause:
    path, line, *rest = json.loads(bytes.fromhex(code))
    return Cause(Span(path, line), *rest)


def taint(texts: Iterable[str]) -> str | None:
    """The unknown value of something that is computed from these, if one of them is not known."""
    return _taint(text) if MARK in (text := "".join(texts)) else None


@lru_cache(maxsize=64)
def _taint(text: str) -> str | None:
    found = causes(text)
    return unknown(*found[0]) if found else None


@lru_cache(maxsize=4096)
def is_setting(text: str | None) -> bool:
    """Whether it has unknown parts, and all of them are settings."""
    return text is not None and MARK in text and causes(text)[0].setting


def is_open(word: str) -> bool:
    """Whether the word is wholly unknown, and so may be any number of arguments."""
    return MARK in word and _MARK.fullmatch(word) is not None and not causes(word)[0].setting


def known_parts(text: str) -> list[str]:
    return _MARK.split(text)[::2]


def may_equal(text: str, other: str) -> bool:
    """Whether `text` is the known string `other` for some value of its unknown parts."""
    if MARK not in text:
        return text == other
    first, *middle, last = known_parts(text)
    return other.startswith(first) and other.endswith(last) and all(part in other for part in middle)


def integer(text: str) -> int:
    """Raises ValueError for any but a short decimal number."""
    if not re.fullmatch(r"-?[0-9]{1,9}", text):
        raise ValueError
    return int(text)


@lru_cache(maxsize=4096)
def absolute(directory: str, path: str) -> str:
    """A path that starts with an unknown part is left as it is."""
    return path if path.startswith(MARK) else os.path.normpath(os.path.join(directory, path))


def split(text: str) -> list[str]:
    """The items of a list, empty ones included."""
    if "[" not in text and "]" not in text and "\\" not in text:
        return text.split(";") if text else []
    items: list[list[str]] = [[]]
    depth = 0
    for piece in _LIST_PIECE.findall(text):
        depth += (piece == "[") - (piece == "]")
        if piece == ";" and not depth:
            items.append([])
        else:
            items[-1].append(";" if piece == "\\;" else piece)
    return ["".join(item) for item in items]


def by_keyword(words: Sequence[str], keywords: Collection[str]) -> dict[str, list[str]]:
    """The words after each keyword that is there. Those before the first are under the empty key."""
    found: dict[str, list[str]] = {"": []}
    current = found[""]
    for word in words:
        if word in keywords:
            current = found.setdefault(word, [])
        else:
            current.append(word)
    return found
