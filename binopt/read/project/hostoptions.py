"""The options with which the build compiles a definition for the host."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...base.findings import Label, Span
from ..cmake import cann, operator_build
from ..cmake.flags import Flag, parse_flags, without_conditions
from ..cmake.record import Call
from ..cmake.values import MARK, absolute, by_keyword, causes, split
from ..files.cache import SourceTree, remembered
from ..files.layout import operator_directory
from ..files.text import searchable

_SCOPES = frozenset({"PRIVATE", "PUBLIC", "INTERFACE", "SYSTEM", "BEFORE", "AFTER"})
_PROPERTIES = {"COMPILE_DEFINITIONS": "-D", "INCLUDE_DIRECTORIES": "-I", "COMPILE_OPTIONS": "", "COMPILE_FLAGS": ""}
_GENERATOR_KEYWORDS = ("SRC", "OPS_SRC", "OUT_DIR", "PACKAGE", "OPTIONS", "LINK_OPTIONS", "COMPILE_OPTIONS", "INC_DIR")


class BuildMacro(NamedTuple):
    name: str
    value: str | None  # None: unknown
    span: Span


class HostOptions(NamedTuple):
    """Every option that the build may pass, whichever way its conditions go."""

    directories: tuple[str, ...] = ()  # those that exist, the operator's own first
    macros: tuple[BuildMacro, ...] = ()  # a name may come with several values, and may also stay undefined
    unknown: Label | None = None  # the first place that may define any other macro, and why


@remembered
def host_options(tree: SourceTree, definition: str) -> HostOptions:
    """Targets are not told apart: an option of any target counts, since the definition may be in it or link to it."""
    build = operator_build(tree, operator_directory(tree, definition), host=True)
    calls = build.calls(sorted({*cann.HOST_COMMANDS, *cann.GENERATING_COMMANDS, "set"}))
    calls = [call for call in calls if build.is_shared(call.directory) or "target" in call.name]
    directories: dict[str, None] = {}
    macros: dict[BuildMacro, None] = {}
    doubts = [Label(doubt.span, doubt.reason) for doubt in filter(None, [build.doubt("", from_afar=False)])]
    for call in sorted(calls, key=lambda call: (not build.is_own(call.directory), not build.is_shared(call.directory))):
        for kind, text in _flags(tree, call):
            name, equals, value = text.partition("=")
            if kind == "directory":
                directories[absolute(call.directory, text)] = None
            elif kind == "define" and MARK not in name:
                macros[BuildMacro(name, None if MARK in value else value if equals else "1", call.span)] = None
            elif kind == "include" and os.path.isfile(path := absolute(call.directory, text)):
                names = re.findall(rb"#\s*define\s+(\w+)", searchable(path))
                macros |= {BuildMacro(each.decode(), None, call.span): None for each in names}
            elif kind in ("define", "other"):
                doubts += [Label(call.span, cause.reason) for cause in causes(name) if not cause.setting]
    return HostOptions(tuple(filter(os.path.isdir, directories)), tuple(macros), next(iter(doubts), None))


@remembered
def _flags(tree: SourceTree, call: Call) -> list[Flag]:
    return list(dict.fromkeys(flag for way in call.ways for flag in parse_flags(_options(call.name, way))))


def _options(command: str, words: Sequence[str]) -> Iterator[str]:
    """The arguments of a command as compiler options."""
    if command == "set":
        yield from words[1:] if "CMAKE_CXX_FLAGS" in words[0] else ()
    elif command in cann.GENERATING_COMMANDS:
        given = by_keyword(words, _GENERATOR_KEYWORDS)
        yield from (word for word in given.get("OPS_SRC", ()) if word.startswith("-"))  # these go to the compiler too
        yield from (*given.get("COMPILE_OPTIONS", ()), *(f"-I{path}" for path in given.get("INC_DIR", ())))
    elif command.endswith("_properties"):
        for name, value in pairwise(words):
            if (prefix := _PROPERTIES.get(name.removeprefix("INTERFACE_"))) is not None:
                yield from (prefix + item for item in split(value))
    else:
        prefix = "-I" if command.endswith("directories") else "-D" if "compile_definitions" in command else ""
        items = (without_conditions(word) for word in words[command.startswith("target_") :] if word not in _SCOPES)
        yield from (prefix + item.removeprefix(prefix) for item in items if item)
