"""Search a whole project for hand-written launchers."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..caches import until_next_load
from ..findings import BinoptError, Finding, Span
from .tree import HEADER_SUFFIXES, SOURCE_SUFFIXES, searchable, walk

_CALL = re.compile(rb"\b(?:ADD_TO_LAUNCHER_LIST_AICORE|CreatAiCoreKernelLauncher)\s*\(")
_COMMENT = re.compile(rb"//[^\n]*|/\*.*?(?:\*/|\Z)", re.S)
_REGISTERED = re.compile(rb"OP_TYPE_REGISTER\s*\(\s*(\w+)")
_DEFINE = re.compile(rb"\s*#\s*define\s+\w")
_REACH = 2_000  # bytes around a call in which its first argument, or the start of its macro, is looked for


class Launchers(NamedTuple):
    places: dict[str, Span]  # by operator
    unreadable: Span | None  # the first source that could not be searched


@until_next_load
def find_launchers(root: str) -> Launchers:
    """If the project wraps the call in a macro of its own, every operator that it registers for launching counts."""
    launched: dict[str, Span] = {}
    registered: dict[str, Span] = {}
    wrapped = False
    failures: list[Finding] = []
    for path in walk(root, lambda _: False, failures.append):
        if not path.lower().endswith(SOURCE_SUFFIXES + HEADER_SUFFIXES):
            continue
        try:
            data = searchable(path)
        except BinoptError as failure:
            failures.append(failure.finding)
            continue
        for match in _REGISTERED.finditer(data) if b"OP_TYPE_REGISTER" in data else ():
            _record(registered, match[1], path, data, match.start())
        for match in _CALL.finditer(data) if b"_LIST_AICORE" in data or b"CoreKernelLauncher" in data else ():
            before = re.sub(rb"\\\r?\n", b" ", data[max(0, match.start() - _REACH) : match.start()])
            wrapped |= _DEFINE.match(before.rpartition(b"\n")[2]) is not None
            argument = _COMMENT.sub(b" ", data[match.end() : match.end() + _REACH]).partition(b",")[0]
            for name in re.findall(rb"\w+", argument):
                _record(launched, name, path, data, match.start())
    return Launchers((registered if wrapped else {}) | launched, failures[0].span if failures else None)


def _record(places: dict[str, Span], name: bytes, path: str, data: bytes, offset: int) -> None:
    if name.decode() not in places:
        places[name.decode()] = Span(path, data.count(b"\n", 0, offset) + 1)
