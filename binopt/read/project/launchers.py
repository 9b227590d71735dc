"""Search a whole project for hand-written launchers."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from ...base.findings import BinoptError, Finding, Span
from .discovery import HEADER_SUFFIXES, SOURCE_SUFFIXES, searchable, span_of, walk
from .tree import SourceTree, searched

_CALLS = (b"ADD_TO_LAUNCHER_LIST_AICORE", b"CreatAiCoreKernelLauncher")
_COMMENT = re.compile(rb"//[^\n]*|/\*.*?(?:\*/|\Z)", re.S)
_SPLICE = re.compile(rb"\\\r?\n")
_REGISTERED = re.compile(rb"OP_TYPE_REGISTER\s*\(\s*(\w+)")
_DEFINE = re.compile(rb"\s*#\s*define\s+(\w+)")
_ALIAS = re.compile(rb"#\s*define\s+(\w+)[ \t]+(\w+)")
_REACH = 2_000  # bytes around a call in which its arguments, or the start of its macro, are looked for
_MOST_WRAPPINGS = 4


class Launchers(NamedTuple):
    places: dict[str, Span]  # by operator
    unreadable: Span | None  # the first source that could not be searched


@searched
def find_launchers(tree: SourceTree, root: str) -> Launchers:
    """A macro that wraps the call counts as one; and then so does every operator that is registered for launching."""
    search = _Search(root)
    searched: set[bytes] = set()
    for _ in range(_MOST_WRAPPINGS):
        if names := {*_CALLS, *search.wrappers} - searched:
            search.run(names)
            searched |= names
    places = (search.registered if search.wrappers else {}) | search.launched
    return Launchers(places, search.failures[0].span if search.failures else None)


class _Search:
    def __init__(self, root: str) -> None:
        self._root = root
        self.launched: dict[str, Span] = {}
        self.registered: dict[str, Span] = {}
        self.wrappers: set[bytes] = set()
        self.failures: list[Finding] = []

    def run(self, names: Collection[bytes]) -> None:
        call = re.compile(rb"\b(?:" + b"|".join(sorted(names)) + rb")\b")
        for path in walk(self._root, lambda _: False, self.failures.append):
            if not path.lower().endswith(SOURCE_SUFFIXES + HEADER_SUFFIXES):
                continue
            try:
                data = searchable(path)
            except BinoptError as failure:
                self.failures.append(failure.finding)
                continue
            for match in _REGISTERED.finditer(data) if b"OP_TYPE_REGISTER" in data else ():
                _record(self.registered, match[1], path, match)
            if any(name in data for name in names):
                aliases = dict(_ALIAS.findall(data))
                for match in call.finditer(data):
                    self._use(match, path, aliases, wrapper=match[0] not in _CALLS)

    def _use(self, match: re.Match[bytes], path: str, aliases: dict[bytes, bytes], wrapper: bool) -> None:
        data = match.string
        before = _SPLICE.sub(b" ", data[max(0, match.start() - _REACH) : match.start()]).rpartition(b"\n")[2]
        after = _COMMENT.sub(b" ", _SPLICE.sub(b" ", data[match.end() : match.end() + _REACH]))
        is_call = after.lstrip().startswith(b"(")
        if (macro := _DEFINE.match(before)) and (is_call or not after.partition(b"\n")[0].strip()):
            self.wrappers.add(macro[1])
        # The operator is the call's first argument, but may be any of a wrapper's.
        for word in re.findall(rb"\w+", after.partition(b";" if wrapper else b",")[0]) if is_call else ():
            _record(self.launched, aliases.get(word, word), path, match)


def _record(places: dict[str, Span], name: bytes, path: str, match: re.Match[bytes]) -> None:
    if name.decode() not in places:
        places[name.decode()] = span_of(path, match)
