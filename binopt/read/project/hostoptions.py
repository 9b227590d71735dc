"""The options with which the build compiles a definition for the host."""

from __future__ import annotations

import os
from typing import NamedTuple

from ...base.findings import BinoptError, Label, Span
from .scripts import ancestry, commands_of, possible_paths
from .tree import SourceTree, remembered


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
    directories: list[str] = []
    macros = []
    try:
        for folder in ancestry(tree, os.path.dirname(os.path.abspath(definition))):
            for name, arguments, span, _ in commands_of(tree, folder):
                if name.endswith("include_directories"):
                    directories += [path for word in arguments for path in possible_paths(tree, word, folder)]
                for word in arguments[name.startswith("target_") :]:
                    if word.startswith("-D") or name.endswith("compile_definitions"):
                        macro, equals, value = word.removeprefix("-D").partition("=")
                        macros.append(BuildMacro(macro, None if "$" in value else value if equals else "1", span))
    except BinoptError as failure:
        return HostOptions(unknown=Label(failure.finding.span or Span(definition), failure.finding.message))
    return HostOptions(tuple(filter(os.path.isdir, dict.fromkeys(directories))), tuple(macros))
