"""Search a whole project for hand-written launchers, and for generated calls that were checked in."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from typing import NamedTuple

from ...base.findings import Span
from ..files.cache import SourceTree, searched
from ..files.index import Sources, is_source, sources_in
from ..files.layout import ancestry
from .discovery import span_of

_CALLS = (b"ADD_TO_LAUNCHER_LIST_AICORE", b"CreatAiCoreKernelLauncher")
_GENERATED = re.compile(rb"Nnopbase(?:GetExecutor|RunForWorkspace|AddInput)")
_INNER = re.compile(rb"aclnnInner(\w+)GetWorkspaceSize")  # only the generator makes a function of this name
_STRING = re.compile(rb'"(\w+)"')
_COMMENT = re.compile(rb"//[^\n]*|/\*.*?(?:\*/|\Z)", re.S)
_SPLICE = re.compile(rb"\\\r?\n")
_REGISTERED = re.compile(rb"OP_TYPE_REGISTER\s*\(\s*(\w+)")
_DEFINE = re.compile(rb"\s*#\s*define\s+(\w+)")
_ALIAS = re.compile(rb"#\s*define\s+(\w+)[ \t]+(\w+)")
_REACH = 2_000  # bytes around a call in which its arguments, or the start of its macro, are looked for
_MOST_WRAPPINGS = 4


class Launchers(NamedTuple):
    places: dict[str, Span]  # by operator
    generated: dict[str, Span]  # generated calls that were checked in: by operator, and by the directories around them
    unreadable: Span | None  # the first source that could not be searched


@searched
def find_launchers(tree: SourceTree, root: str) -> Launchers:
    """A macro that wraps the call counts as one; and then so does every operator that is registered for launching."""
    sources = sources_in(tree, root)
    search = _Search(sources.code)
    searched: set[bytes] = set()
    for _ in range(_MOST_WRAPPINGS):
        if names := {*_CALLS, *search.wrappers} - searched:
            search.run(names)
            searched |= names
    places = (search.registered() if search.wrappers else {}) | search.aliased() | search.launched
    return Launchers(places, _generated_calls(sources, root), sources.failures[0].span if sources.failures else None)


def _generated_calls(sources: Sources, root: str) -> dict[str, Span]:
    """A call names its operator in a string, or in its file's name. The files that include such a header count too."""
    holders = [path for path, data in sources.code.items() if b"Nnopbase" in data and _GENERATED.search(data)]
    headers = [path for path in holders if not is_source(path)]
    found: dict[str, Span] = {}
    for path in dict.fromkeys((*holders, *(sources.users(headers) if headers else ()))):
        data, stem = sources.code[path], re.sub(r"^aclnn_(?:inner_)?|\.\w+$", "", os.path.basename(path))
        span = span_of(path, call) if (call := _GENERATED.search(data)) else Span(path, 1)
        for key in (stem, *map(bytes.decode, _STRING.findall(data)), *ancestry(os.path.dirname(path), root)):
            found.setdefault(key, span)
    for path, data in sources.code.items():
        for call in _INNER.finditer(data) if b"aclnnInner" in data else ():
            _record(found, call[1], path, call)
    return found


class _Search:
    def __init__(self, code: dict[str, bytes]) -> None:
        self._code = code
        self.launched: dict[str, Span] = {}
        self.wrappers: set[bytes] = set()

    def aliased(self) -> dict[str, Span]:
        """The operators that calls give by a macro of another file."""
        found: dict[str, Span] = {}
        for name in (name for name in self.launched if name.isupper() and "_" in name):
            holders = (data for data in self._code.values() if name.encode() in data)
            pairs = (pair for data in holders for pair in _ALIAS.findall(data))
            found |= {value.decode(): self.launched[name] for macro, value in pairs if macro.decode() == name}
        return found

    def registered(self) -> dict[str, Span]:
        found: dict[str, Span] = {}
        for path, data in self._code.items():
            for match in _REGISTERED.finditer(data) if b"OP_TYPE_REGISTER" in data else ():
                _record(found, match[1], path, match)
        return found

    def run(self, names: Collection[bytes]) -> None:
        for name in sorted(names):
            call = re.compile(name + rb"\b(?<!\w" + name + b")")
            for path, data in self._code.items():
                if name in data:
                    aliases = dict(_ALIAS.findall(data))
                    for match in call.finditer(data):
                        self._use(match, path, aliases, wrapper=name not in _CALLS)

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
