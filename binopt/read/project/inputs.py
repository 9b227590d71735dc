"""The build files behind an operator."""

from __future__ import annotations

import os
from collections.abc import Sequence

from .launchers import find_launchers
from .layout import operator_directory, project_root
from .scripts import ancestry, commands_of
from .tree import SourceTree


def build_files(tree: SourceTree, definition: str) -> tuple[str, ...]:
    """The absolute paths of the files that decide how the operator is built."""
    folder = operator_directory(tree, definition)
    folders = (os.path.join(folder, "op_host"), *ancestry(tree, os.path.join(folder, "op_kernel")))
    return tuple(dict.fromkeys(command.span.path for each in folders for command in commands_of(tree, each)))


def prepare(tree: SourceTree, definitions: Sequence[str]) -> None:
    """Do the work that the operators of a project share, so that worker processes inherit it."""
    for root in {project_root(tree, operator_directory(tree, path)) for path in definitions}:
        find_launchers(tree, root)
