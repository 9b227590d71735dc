"""The CMake text that bears on an operator: its own, that of the directories above it, and what they include."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from .cmake import Command, read_commands
from .layout import project_root
from .tree import SourceTree, remembered

_UNKNOWN_START = re.compile(r".*\$\w*\{\w+\}/?")


def ancestry(tree: SourceTree, folder: str) -> list[str]:
    """The directory and those above it, up to the project's root."""
    home = (folder + os.sep).rpartition(f"{os.sep}op_kernel{os.sep}")[0]
    root, folders = project_root(tree, home or folder), [folder]
    while len(folders[-1]) > len(root):
        folders.append(os.path.dirname(folders[-1]))
    return folders


def possible_paths(tree: SourceTree, path: str, folder: str) -> list[str]:
    """What a path in the CMake text of `folder` may mean. A variable of unknown value may be any directory above."""
    if unknown := _UNKNOWN_START.match(path):
        return [os.path.normpath(os.path.join(above, path[unknown.end() :])) for above in ancestry(tree, folder)]
    return [os.path.normpath(os.path.join(folder, path))]


@remembered
def commands_of(tree: SourceTree, folder: str) -> tuple[Command, ...]:
    """Those of the directory's CMakeLists.txt, then of the project's files that it includes. Raises BinoptError."""
    first = os.path.join(folder, "CMakeLists.txt")
    commands, done = list(read_commands(tree, first)), {first}
    for command in commands:
        for path in _included(tree, command, folder):
            if path not in done:
                done.add(path)
                commands += [inner._replace(conditional=True) for inner in read_commands(tree, path)]
    return tuple(commands)


def _included(tree: SourceTree, command: Command, folder: str) -> Iterator[str]:
    if command.name == "include" and command.arguments:
        name = command.arguments[0]
        module = os.path.basename(name).removesuffix(".cmake") + ".cmake"
        named = [path for path in possible_paths(tree, name, folder) if os.path.isfile(path)]
        yield from named or filter(os.path.isfile, possible_paths(tree, "${CMAKE_MODULE_PATH}/cmake/" + module, folder))
