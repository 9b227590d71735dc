"""What an operator's lookup keys hold, as its build sets it."""

from __future__ import annotations

import os
import re

from ...model import Operator
from ..text import read_text
from .cmake import operator_commands
from .layout import operator_directory
from .tree import SourceTree

_KERNEL_KEYWORDS = ("KERNEL_SRC", "SIMPLIFIED_KEY", "AUTO_SYNC", "IMPL_MODE", "COMPUTE_UNITS", "OPTIONS")


def key_mode(tree: SourceTree, path: str, op: Operator, soc: str | None) -> str:
    """SIMPLIFIED_KEY in CMake, else the operator's default in the ini file beside the list, else 0."""
    for command in operator_commands(tree, operator_directory(tree, op.span.path)) if op.span else ():
        if command.name == "add_kernel_sources" and (modes := command.values("SIMPLIFIED_KEY", _KERNEL_KEYWORDS)):
            units = command.values("COMPUTE_UNITS", _KERNEL_KEYWORDS)
            if not units or soc in units or any("$" in unit for unit in units):
                return modes[0]
    ini = path.removesuffix("binary.json") + "simplified_key.ini"
    section = None
    for line in map(str.strip, read_text(ini).text.splitlines() if os.path.lexists(ini) else ()):
        if line.startswith("["):
            section = line[1:].partition("]")[0].strip()
        elif section == op.name and (mode := re.match(r"default\s*=\s*(\w+)", line)):
            return mode[1]
    return "0"
