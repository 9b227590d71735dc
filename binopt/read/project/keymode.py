"""What an operator's lookup keys hold, as its build sets it."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ...base.findings import Span
from ...model import Operator
from ..text import read_text
from .cmake import operator_commands
from .layout import operator_directory
from .tree import SourceTree

_KERNEL_KEYWORDS = ("KERNEL_SRC", "SIMPLIFIED_KEY", "AUTO_SYNC", "IMPL_MODE", "COMPUTE_UNITS", "OPTIONS")


class KeyMode(NamedTuple):
    value: str | None  # None: unknown
    span: Span | None = None  # where it is set, or what is not understood; None for the default
    why: str = ""  # it is unknown


class ImplementationModes(NamedTuple):
    names: tuple[str, ...] = ()  # each entry of the build is compiled once for each; none if the build names none
    span: Span | None = None


def find_key_mode(tree: SourceTree, path: str, op: Operator, soc: str | None) -> KeyMode:
    """SIMPLIFIED_KEY in CMake, else the operator's default in the ini file beside the list, else 0."""
    for values, span in _settings(tree, op, soc, "SIMPLIFIED_KEY"):
        mode = values[0] if values else "0"
        return KeyMode(None, span, "a CMake variable of unknown value sets it") if "$" in mode else KeyMode(mode, span)
    ini = path.removesuffix("binary.json") + "simplified_key.ini"
    section = None
    for number, line in enumerate(map(str.strip, read_text(ini).text.splitlines() if os.path.lexists(ini) else ()), 1):
        if line.startswith("["):
            section = line[1:].partition("]")[0].strip()
        elif section == op.name and (default := re.match(r"default\s*=\s*(\w+)", line)):
            return KeyMode(default[1], Span(ini, number))
    return KeyMode("0")


def key_mode(tree: SourceTree, path: str, op: Operator, soc: str | None) -> str:
    """An unknown mode counts as 2, the one that allows no fold."""
    return find_key_mode(tree, path, op, soc).value or "2"


def implementation_modes(tree: SourceTree, op: Operator, soc: str | None) -> ImplementationModes:
    for values, span in _settings(tree, op, soc, "IMPL_MODE"):
        if values:
            return ImplementationModes(tuple(name for name in values[0].split(",") if name != "optional"), span)
    return ImplementationModes()


def _settings(tree: SourceTree, op: Operator, soc: str | None, keyword: str) -> list[tuple[list[str], Span]]:
    found = []
    for command in operator_commands(tree, operator_directory(tree, op.span.path)) if op.span else ():
        units = command.values("COMPUTE_UNITS", _KERNEL_KEYWORDS)
        if command.name == "add_kernel_sources" and (not units or soc in units or any("$" in unit for unit in units)):
            found.append((command.values(keyword, _KERNEL_KEYWORDS), command.span))
    return found
