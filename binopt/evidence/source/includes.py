"""Which files an `#include` may mean.

Includes are written for the tree that a build stages: operators side by side, with or without their `op_kernel/`,
next to a `common/` that is on the include path. Every file that one of these layouts would give is a candidate.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...base.findings import BinoptError, Span
from ...read.cmake.record import Written
from ...read.files.cache import SourceTree, remembered, searched
from ...read.files.folders import absent_submodules, entries, listing, real_path
from ...read.files.index import project_index
from ...read.files.layout import HOST, KERNEL, project_around, split_at_kernels
from ...read.files.text import read_text
from ...read.project.scripts import folders_copied_from_above
from . import toolkit
from .options import Options

_SEARCH_DEPTH = 5  # of an operator's directory below the project's root
_MOST_DIRECTORIES = 20_000
_NEVER_STAGED = frozenset({"build", "build_out", "docs", "tests", "third_party", HOST, "op_api", "op_graph"})
_INSIDE_COMMON = ("", KERNEL, "include/kernel", "inc/kernel", "include/op_kernel")  # what becomes common/
_COMMON_NAME = re.compile(r"kernel_(?!operator)\w+\.h")  # the toolkit has such headers, and so do projects
# No project has a header of its own by one of these names: the toolkit's main ones, and those of the language.
_NEVER_REPLACED = re.compile(
    r"kernel_operator\.h|kernel_tiling/kernel_tiling\.h|[a-z_]+|(?:std(?:int|def|bool|io|lib)|limits|float|string)\.h"
)


class Unseen(NamedTuple):
    """What an include may mean besides the files of the checkout."""

    span: Span  # the build command behind it
    reason: str
    text: str | None = None  # of a generated file; None if it cannot be known


class Resolver:
    """Resolves the includes of one kernel. It remembers what it saw of the disk, so it is used for one question."""

    def __init__(self, tree: SourceTree, entry: str, directories: Sequence[str]) -> None:
        folder = os.path.dirname(entry)
        home, _ = split_at_kernels(folder)
        self._root = project_around(tree, home or folder).root
        self._tree, self._home = tree, home
        own = [folder, os.path.join(home, KERNEL), self._root] if home else [folder]
        self._directories = list(dict.fromkeys(map(os.path.abspath, (*directories, *own, *_package_paths(folder)))))
        self._pooled = _pooled_directories(tree, home, folder) if home else []
        self._directories += self._pooled
        self._searched: dict[str, tuple[str, ...]] = {}

    def resolve(self, name: str, quoted: bool, includer: str) -> tuple[str, ...]:
        folder = os.path.dirname(includer)
        beside = self._existing(folder, name) if quoted else ()
        if beside and _stays_in_place(folder, name):
            twins = (path for directory in self._pooled for path in self._existing(directory, name))
            return tuple(dict.fromkeys((*beside, *twins))) if folder in self._pooled else beside
        if name not in self._searched:
            found = [path for directory in self._directories for path in self._existing(directory, name)]
            self._searched[name] = (*found, *self._staged(f"common/{name}"))
        places = _staged_as(folder) if quoted and (".." in name or "common" in folder) else ()
        staged = [path for place in places for path in self._staged(f"{place}/{name}")]
        return tuple(dict.fromkeys((*beside, *staged, *self._searched[name])))

    def unseen(self, name: str, quoted: bool, includer: str, options: Options) -> list[Unseen]:
        """Files that the build writes or fetches, and that the include may mean."""
        versions = [each for build in options.builds for each in build.versions(os.path.basename(name))]
        if versions and not self.resolve(name, quoted, includer) and not toolkit.is_toolkit_header(name):
            versions = [each for each in versions if not each.span.path.endswith(".sh")]  # it may never be run
        found = [_written(name, each) for each in versions]
        folder = os.path.dirname(includer)
        submodules = absent_submodules(self._tree, self._root)
        if (
            not (options.absent or submodules)
            or _NEVER_REPLACED.fullmatch(name)
            or (quoted and self._existing(folder, name))
        ):
            return found
        for span, directory in (label[:2] for label in options.absent):
            found.append(
                Unseen(span, f"{name} may come from {directory}, which is on the include path and is not there")
            )
        paths = (
            [os.path.normpath(os.path.join(each, name)) for each in (folder, *self._directories)] if submodules else []
        )
        for module, span in submodules.items():
            staged = "common" in module.removeprefix(self._root).split(os.sep)[-3:]
            may_be_copied = _COMMON_NAME.fullmatch(name) and _is_read_by_a_script(self._tree, module)
            if staged or may_be_copied or any(path.startswith(module + os.sep) for path in paths):
                shown = os.path.relpath(module, self._root)
                found.append(Unseen(span, f"{name} may come from the submodule {shown}, which is not checked out"))
        return found

    def likely_folder(self, name: str) -> str | None:
        """The directory to search for an include that was not found, if just one file of the project has its name."""
        found = list(project_index(self._tree, self._root).ending_like(name).values())
        return found[0] if len(found) == 1 else None

    def _staged(self, path: str) -> Iterator[str]:
        """The files of the checkout that may be staged at `path`."""
        top, _, rest = os.path.normpath(path).partition(os.sep)
        if not rest or top == "..":
            return
        if top == os.path.basename(self._home) and top != "common":
            sources: Sequence[str] = (self._home, os.path.join(self._home, KERNEL))
            if own := [path for source in sources for path in self._existing(source, rest)]:
                yield from own
                return
        for source in _staged_directories(self._tree, self._root).get(top, ()):
            yield from self._existing(source, rest)

    def _existing(self, directory: str, name: str) -> tuple[str, ...]:
        if name[:1] not in "./" and name.partition("/")[0] not in entries(self._tree, directory):
            return ()
        return _files_at(self._tree, directory, name)


@remembered
def _files_at(tree: SourceTree, directory: str, name: str) -> tuple[str, ...]:
    path = os.path.normpath(os.path.join(directory, name))
    found = (path,) if os.path.lexists(path) and not os.path.isdir(path) else ()
    real = _real(tree, directory) if ".." in name else directory  # `..` leaves a linked directory by its real parent
    return found + _files_at(tree, real, name) if real != directory else found


@remembered
def _is_read_by_a_script(tree: SourceTree, module: str) -> bool:
    """Whether a script or a CMake file names the submodule's folder, and so may stage its headers."""
    name = max(re.findall(r"\w+", os.path.basename(module)), key=len, default="")
    scripts = project_index(tree, os.path.dirname(module)).mentioning(name, "script")
    return any(not path.endswith(".gitmodules") for path in scripts)


def _written(name: str, version: Written) -> Unseen:
    reason = f"the build may write {name}, with a text that is not known"
    with contextlib.suppress(BinoptError):
        if version.source:
            return Unseen(Span(version.source, 1), reason, read_text(version.source).text)
    return Unseen(version.span, reason, version.text)


def _pooled_directories(tree: SourceTree, home: str, folder: str) -> list[str]:
    """Operators that have no build of their own, beside one another, may all be copied into one directory."""
    above = os.path.dirname(home)
    has_cmake = (os.path.exists(os.path.join(each, "CMakeLists.txt")) for each in (above, home, f"{home}/{KERNEL}"))
    is_built_above, *is_built_here = has_cmake
    if project_around(tree, home).is_library or any(is_built_here):
        return []
    if not is_built_above and not folders_copied_from_above(tree, home):
        return []
    inner = dict.fromkeys((KERNEL, os.path.relpath(folder, home)))
    return [os.path.join(above, operator, path) for operator in sorted(entries(tree, above)) for path in inner]


def _stays_in_place(folder: str, name: str) -> bool:
    """The path never leaves the `op_kernel/` that it starts in, so staging cannot change what it means."""
    if ".." not in name:
        return True
    home, below = split_at_kernels(folder)
    return bool(home) and not os.path.normpath(below + name).startswith("..")


@lru_cache(maxsize=4096)
def _staged_as(folder: str) -> tuple[str, ...]:
    """Where a directory of the checkout may lie in the staged tree."""
    parts = folder.split(os.sep)
    places = []
    for index, part in enumerate(parts[1:], 1):
        if part == KERNEL:
            places += ["/".join(parts[index - 1 :]), "/".join((parts[index - 1], *parts[index + 1 :]))]
        elif part == "common":
            below = "/".join(parts[index + 1 :])
            places += [f"common/{below[len(inner) :]}" for inner in _INSIDE_COMMON if below.startswith(inner)]
    return tuple(dict.fromkeys(places))


@searched
def _staged_directories(tree: SourceTree, root: str) -> dict[str, list[str]]:
    """For each top directory of the staged tree, the directories of the checkout that may fill it."""
    sources: dict[str, list[str]] = defaultdict(list)
    queue = [(root, 0)]
    for folder, depth in queue:
        name = os.path.basename(folder)
        children = listing(tree, folder).folders
        if name == "common":
            inner = (os.path.join(folder, inner).rstrip(os.sep) for inner in _INSIDE_COMMON)
            sources[name] += filter(os.path.isdir, inner)
        elif "ophost" in children and KERNEL not in children:
            sources[name].append(folder)
        elif KERNEL in children:
            sources[name] += (folder, os.path.join(folder, KERNEL))
            group = os.path.dirname(folder)  # a build may stage a whole directory of operators as a dependency
            if depth > 1 and group not in sources[os.path.basename(group)]:
                sources[os.path.basename(group)].append(group)
        is_leaf = KERNEL in children and HOST in children and depth > 0
        if depth < _SEARCH_DEPTH and len(queue) < _MOST_DIRECTORIES and not is_leaf:
            wanted = (child for child in children if child not in _NEVER_STAGED and not child.startswith((".", "op_k")))
            queue += [(os.path.join(folder, child), depth + 1) for child in wanted]
    return dict(sources)


def _package_paths(folder: str) -> list[str]:
    """In a built package the tree is staged already, under `<vendor>_impl/`."""
    parts = folder.split(os.sep)
    for index in reversed(range(1, len(parts))):
        if parts[index] in ("ascendc", "dynamic"):
            return [os.sep.join((*parts[:index], "ascendc", "common"))]
    return []


@remembered
def _real(tree: SourceTree, directory: str) -> str:
    return real_path(tree, directory) if os.path.isdir(directory) else directory
