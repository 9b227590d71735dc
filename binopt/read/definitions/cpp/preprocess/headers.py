"""Find the headers of one definition."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from enum import IntEnum

from ....files.cache import SourceTree, remembered
from ....files.index import index_below
from ....files.layout import ancestry, project_around, project_of
from ....files.text import read_bytes
from ....project.discovery import is_passed_over
from ...options import ReadOptions
from ..faults import Stuck
from ..source import File

# The reader has its own model of these, so a copy in the tree is not read.
_TOOLKIT = re.compile(r"(?:(?:register|graph|exe_graph)/.*|op_def|op_def_registry|op_def_factory)\.h")
_NAME = re.compile(r'"([^"]+)"|<([^>]+)>')


def is_of_the_project(name: str) -> bool:
    """Whether a header may be the project's own. The standard C++ headers have no suffix."""
    return "." in name and not _TOOLKIT.fullmatch(name)


class Search(IntEnum):
    """How far to look. Each takes in those before it, and takes longer."""

    NEAR = 0  # beside the file, on the given include path, and above the definition
    BUILD = 1  # in the include directories of the project's CMake
    PROJECT = 2  # for the only file of that name


class Headers:
    def __init__(self, definition: str, options: ReadOptions, search: Search) -> None:
        self._definition, self._options, self.search = definition, options, search
        self.guessed = False  # a header was found where the build may not look
        self.lacking: dict[
            str, list[str]
        ] = {}  # the project's own headers that were not found, and the files of that name

    def find(self, file: File, operand: str) -> tuple[str, str | None]:
        """The header's name, and its path if it is to be read."""
        match = _NAME.match(operand)
        if match is None:
            raise Stuck(f"#include {operand[:40]} names no file")
        name, quoted = (match[1] or match[2]).replace("\\", "/"), bool(match[1])
        if _TOOLKIT.fullmatch(name):
            return name, None
        may_be_ours = quoted or is_of_the_project(name)
        beside = [os.path.dirname(file.path)] if quoted else []
        for folder in (*beside, *self._options.include_paths):
            if path := _file_in(folder, name):
                return name, path
        found = self._on_the_builds_path(name) if may_be_ours and self.search >= Search.BUILD else []
        for folder in self._above() if quoted and not found else ():
            if path := _file_in(folder, name):
                self.guessed = True
                return name, path
        if not found and self.search >= Search.PROJECT and (quoted or "/" in name):
            tree = self._options.tree
            found = _different_files_like(tree, project_of(tree, self._definition).top, name)
        if len(found) == 1:
            return name, found[0]
        if may_be_ours:
            self.lacking[name] = found
        return name, None

    def _on_the_builds_path(self, name: str) -> list[str]:
        """All that differ, since the order of the directories may depend on a setting of the build."""
        from ....project.hostoptions import host_options

        folders = host_options(self._options.tree, self._definition).directories
        return _different(filter(None, (_file_in(folder, name) for folder in folders)))

    def _above(self) -> list[str]:
        """From the definition's directory up to its project's root."""
        folder = os.path.dirname(os.path.abspath(self._definition))
        return ancestry(folder, project_around(self._options.tree, folder).root)


@remembered
def _different_files_like(tree: SourceTree, root: str, name: str) -> list[str]:
    return _different(path for path in index_below(tree, root).ending_like(name) if not is_passed_over(path, root))


def _different(paths: Iterable[str]) -> list[str]:
    first: dict[bytes, str] = {}
    for path in paths:
        first.setdefault(read_bytes(path), path)
    return list(first.values())


def _file_in(folder: str, name: str) -> str | None:
    if not os.path.isfile(path := os.path.join(folder, name)):
        return None
    short = os.path.normpath(path)  # another file, if `..` follows a symbolic link
    return short if os.path.isfile(short) and os.path.samefile(short, path) else path
