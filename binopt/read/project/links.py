"""Files that several operators have in common, by a symbolic or a hard link."""

from __future__ import annotations

import os
from glob import escape, glob

from ..files.cache import SourceTree, searched
from ..files.index import host_of, is_source, search_root, sources_in
from ..files.layout import HOST_DIRECTORIES, operator_directory, real_path


@searched
def file_id(tree: SourceTree, path: str) -> object:
    """Equal for all the names of one file."""
    try:
        status = os.stat(path)
    except OSError:
        return path
    return status.st_dev, status.st_ino


def home_of(tree: SourceTree, path: str) -> str:
    """The real directory of the operator that has a file under this name."""
    host = host_of(path)
    return real_path(tree, os.path.dirname(host) if host else operator_directory(tree, path))


def neighbours(tree: SourceTree, definition: str) -> list[str]:
    """The host sources of the operators beside this one that are projects of their own."""
    root = os.path.join(search_root(tree, definition), "")
    return [path for path in _hosts(tree, os.path.dirname(home_of(tree, definition))) if not path.startswith(root)]


def other_names(tree: SourceTree, definition: str, path: str) -> list[str]:
    """Every name that a file of this definition's operator has in the project and beside it."""
    names = _by_file(tree, search_root(tree, definition), path.lower().endswith(".json")).get(file_id(tree, path), [])
    beside = (name for name in neighbours(tree, definition) if file_id(tree, name) == file_id(tree, path))
    return [*names, *beside, real_path(tree, path)]


def linked_operator(tree: SourceTree, definition: str, path: str) -> str | None:
    """The name under which another operator has the same file. A link's target outside any `op_host/` is none."""
    home, real = home_of(tree, path), real_path(tree, path)
    names = other_names(tree, definition, path)
    return next((name for name in names if home_of(tree, name) != home and (host_of(name) or name != real)), None)


@searched
def _by_file(tree: SourceTree, root: str, json: bool) -> dict[object, list[str]]:
    project = sources_in(tree, root)
    found: dict[object, list[str]] = {}
    for path in (path for path in project.paths if path.lower().endswith(".json")) if json else project.code:
        found.setdefault(file_id(tree, path), []).append(path)
    return found


@searched
def _hosts(tree: SourceTree, folder: str) -> list[str]:
    patterns = (os.path.join(escape(folder), "*", host, "*") for host in HOST_DIRECTORIES)
    return [path for pattern in patterns for path in sorted(glob(pattern)) if is_source(path)]
