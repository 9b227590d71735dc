"""The one listing of a folder, and the one walk of a tree."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...base import limits
from ...base.findings import Finding, Span
from ...base.paths import is_within
from .cache import SourceTree, remembered, searched
from .text import read_text

# A folder's name never hides a hazard. Only what tools keep for themselves is left out of a walk.
_OF_TOOLS = frozenset({".git", ".hg", ".svn", "__pycache__", "node_modules", "site-packages"})
_OUTPUT_MARKS = frozenset({"CMakeCache.txt", "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", ".binopt-build"})
_HAND_WRITTEN = (".sh", ".py", ".yml", ".yaml")  # such a file at the top of an output folder is the project's own

Filter = Callable[[str, "Listing"], "Listing"]  # from a folder and its listing to the part that is wanted


class Listing(NamedTuple):
    """Names, in order. A link is listed as what it leads to."""

    files: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    failure: str = ""  # why the folder could not be listed


@searched
def listing(tree: SourceTree, folder: str) -> Listing:
    files: list[str] = []
    folders: list[str] = []
    links: list[str] = []
    try:
        with os.scandir(folder) as found:
            for entry in found:
                if entry.is_symlink():
                    links.append(entry.name)
                is_folder = os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir()
                (folders if is_folder else files).append(entry.name)
    except (OSError, ValueError) as cause:
        return Listing(failure=getattr(cause, "strerror", None) or str(cause))
    return Listing(tuple(sorted(files)), tuple(sorted(folders)), tuple(links))


@remembered
def entries(tree: SourceTree, folder: str) -> frozenset[str]:
    """The names in a folder; none if it is not there."""
    found = listing(tree, folder)
    return frozenset((*found.files, *found.folders))


def walk(tree: SourceTree, root: str, failures: list[Finding], keep: Filter | None = None) -> Iterator[str]:
    """The files under the absolute path `root`, in a fixed order, without the output of builds.

    Links to folders are followed last, so that a file is met under its real name first. A file that a link gives a
    second name is met under that too. No link is followed into a folder around it, nor twice in a row to one place.
    """
    pending: list[tuple[str, tuple[str, ...]]] = [(root, ())]  # each with the targets of the links that led to it
    linked: list[tuple[str, tuple[str, ...]]] = []
    followed = 0
    while pending or linked:
        folder, targets = pending.pop() if pending else linked.pop(0)
        found = listing(tree, folder)
        if found.failure:
            failures.append(Finding("unreadable-input", f"cannot list the directory: {found.failure}", Span(folder)))
        is_output = not _OUTPUT_MARKS.isdisjoint(found.files) or not _OUTPUT_MARKS.isdisjoint(found.folders)
        if folder != root and folder == tree.other_state:
            continue
        if folder != root and is_output and "CMakeLists.txt" not in found.files:
            found = Listing(tuple(name for name in found.files if name.endswith(_HAND_WRITTEN)), (), found.links)
        found = keep(folder, found) if keep else found
        prefix = os.path.join(folder, "")
        yield from (prefix + name for name in found.files if name not in found.links or os.path.isfile(prefix + name))
        pending += [
            (prefix + name, targets)
            for name in reversed(found.folders)
            if name not in _OF_TOOLS and name not in found.links
        ]
        for name in (name for name in found.links if name in found.folders and name not in _OF_TOOLS):
            target = real_path(tree, prefix + name)
            if target not in targets and not any(is_within(real_path(tree, each), target) for each in (folder, root)):
                linked.append((prefix + name, (*targets, target)))
                followed += 1
        if followed > limits.FOLDER_LINKS:
            message = f"more than {limits.FOLDER_LINKS:,} links to directories are followed"
            failures.append(Finding("limit-exceeded", message, Span(folder)))
            return


@remembered
def real_path(tree: SourceTree, path: str) -> str:
    """`os.path.realpath`, with one look at each directory in a run."""
    above, _, name = path.rpartition(os.sep)
    if not above or name in ("", ".", "..") or above.count(os.sep) > limits.NESTING:
        return os.path.realpath(path)
    path = os.path.join(real_path(tree, above), name)
    return os.path.realpath(path) if os.path.islink(path) else path


@remembered
def absent_submodules(tree: SourceTree, folder: str) -> dict[str, Span]:
    """The submodules of the repositories around the directory that are not checked out, and where each is declared."""
    above = os.path.dirname(folder)
    found = dict(absent_submodules(tree, above)) if above != folder else {}
    if os.path.isfile(path := os.path.join(folder, ".gitmodules")):
        source = read_text(path)
        for match in re.finditer(r'(?m)^[ \t]*path[ \t]*=[ \t]*"?([^\r\n"]+)', source.text):
            if not entries(tree, module := os.path.normpath(os.path.join(folder, match[1].strip()))) - {".git"}:
                found[module] = source.span(match.start(1))
    return found
