"""CMake code, evaluated without running CMake. docs/cmake.md says what is followed and what is trusted."""

from __future__ import annotations

import os

from ..files.cache import SourceTree
from .build import Build, operator_build
from .syntax import Command, flatten, read_script

__all__ = ["Build", "Command", "operator_build", "read_commands"]


def read_commands(tree: SourceTree, path: str) -> tuple[Command, ...]:
    """The commands of one file as they are written; none if there is no such file. Raises BinoptError."""
    return tuple(flatten(read_script(tree, path))) if os.path.lexists(path) else ()
