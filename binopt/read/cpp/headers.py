"""Find the headers of one definition."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from ..options import ReadOptions
from ..project.layout import project_root
from ..project.sources import search_root, sources_in
from .faults import Stuck
from .files import File

# The reader has its own model of these, so a copy in the tree is not read.
_TOOLKIT = re.compile(r"(?:(?:register|graph|exe_graph)/.*|op_def|op_def_registry|op_def_factory)\.h")
_NAME = re.compile(r'"([^"]+)"|<([^>]+)>')


def is_of_the_project(name: str) -> bool:
    """Whether a header may be the project's own. The standard C++ headers have no suffix."""
    return "." in name and not _TOOLKIT.fullmatch(name)


class Headers:
    """With `thorough`, the project's CMake is evaluated and its files are listed, which is too slow to do always."""

    def __init__(self, definition: str, options: ReadOptions, thorough: bool) -> None:
        self._definition, self._options, self._thorough = definition, options, thorough
        self.guessed = False  # a header was found where the build may not look
        self.lacking: dict[str, list[str]] = {}  # the project's own headers that were not found, and their namesakes

    def find(self, file: File, operand: str) -> tuple[str, str | None]:
        """The header's name, and its path if it is to be read."""
        match = _NAME.match(operand)
        if match is None:
            raise Stuck(f"#include {operand[:40]} names no file")
        name, quoted = (match[1] or match[2]).replace("\\", "/"), bool(match[1])
        if _TOOLKIT.fullmatch(name):
            return name, None
        may_be_ours = quoted or is_of_the_project(name)
        for folder in self._folders(file if quoted else None, self._thorough and may_be_ours):
            if path := _file_in(folder, name):
                return name, path
        for folder in self._above() if quoted else ():
            if path := _file_in(folder, name):
                self.guessed = True
                return name, path
        if may_be_ours:
            namesakes = self._namesakes(name) if self._thorough and (quoted or "/" in name) else []
            if len(namesakes) == 1:
                return name, namesakes[0]
            self.lacking[name] = namesakes
        return name, None

    def _folders(self, beside: File | None, of_the_build: bool) -> Iterator[str]:
        if beside:
            yield os.path.dirname(beside.path)
        yield from self._options.include_paths
        if of_the_build:
            from ..project.hostoptions import host_options

            yield from host_options(self._options.tree, self._definition).directories

    def _above(self) -> Iterator[str]:
        """From the definition's directory up to its project's root."""
        folder = os.path.dirname(os.path.abspath(self._definition))
        root = project_root(self._options.tree, folder)
        yield folder
        while len(folder) > len(root):
            folder = os.path.dirname(folder)
            yield folder

    def _namesakes(self, name: str) -> list[str]:
        tree = self._options.tree
        ending = os.sep + os.path.normpath(name).replace(os.pardir + os.sep, "")
        found = (path for path in sources_in(tree, search_root(tree, self._definition)).paths if path.endswith(ending))
        return list({os.path.realpath(path): path for path in found}.values())


def _file_in(folder: str, name: str) -> str | None:
    if not os.path.isfile(path := os.path.join(folder, name)):
        return None
    short = os.path.normpath(path)  # another file, if `..` follows a symbolic link
    return short if os.path.isfile(short) and os.path.samefile(short, path) else path
