"""Work that all operators of a project share. It is done once, and worker processes inherit it."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from ...base.findings import BinoptError
from ...base.parallel import can_work_aside, work_aside
from ...read.cmake import operator_build
from ...read.cmake.surroundings import entries
from ...read.files.cache import SourceTree
from ...read.files.layout import is_library, operator_directory, project_root, real_path
from ...read.project.discovery import Found, discover
from ...read.project.launchers import find_launchers
from ...read.project.settings import config_for
from ..one_file import Command
from ..options import Settings

_MANY_OPERATORS = 200  # with fewer, a process for the search costs more than it gains
_MODULES = {  # those that are imported on first use
    "check": ("...read.definitions.cpp", "...evidence.source", "..check.operator"),
    "suggest": ("...read.definitions.cpp", "...evidence.source", "..gate"),
}


def search(tree: SourceTree, command: Command, folder: str, settings: Settings) -> Found:
    """A large library is searched by another process, while this one evaluates its build."""
    root = os.path.abspath(folder)
    if command == "read" or not can_work_aside(settings.jobs) or not _is_large_library(tree, root):
        return discover(tree, folder, settings.exclude)
    found, searches = work_aside(partial(_search, tree, settings.exclude), folder, _head_start(tree, command, root))
    tree.searches.update(searches)
    return found


def prepare(tree: SourceTree, definitions: Sequence[str]) -> None:
    """Evaluate the build of each project that these files belong to, and find its launchers."""
    folders = (operator_directory(tree, path) for path in definitions)
    with suppress(BinoptError):  # it is raised again for each operator that it concerns
        for root, folder in {project_root(tree, folder): folder for folder in folders}.items():
            operator_build(tree, folder)
            find_launchers(tree, root)


def _is_large_library(tree: SourceTree, root: str) -> bool:
    return is_library(root) and len(_two_levels_down(tree, root)) >= _MANY_OPERATORS


def _two_levels_down(tree: SourceTree, root: str) -> list[str]:
    """A library keeps its operators in groups."""
    groups = (os.path.join(root, name) for name in sorted(entries(tree, root)) if not name.startswith("."))
    return [os.path.join(group, name) for group in groups for name in sorted(entries(tree, group))]


def _search(tree: SourceTree, exclude: Sequence[str], folder: str) -> tuple[Found, dict[Hashable, Any]]:
    found = discover(tree, folder, exclude)
    find_launchers(tree, os.path.abspath(folder))
    return found, tree.searches


def _head_start(tree: SourceTree, command: Command, root: str) -> Iterator[object]:
    """Steps of work that the operators are likely to need. Any that is not taken here is taken when needed."""
    yield from (import_module(name, __package__) for name in _MODULES[command])
    with suppress(BinoptError):
        yield operator_build(tree, root)
        folders = [folder for folder in _two_levels_down(tree, root) if "op_host" in entries(tree, folder)]
        for folder in folders:
            host = os.path.join(folder, "op_host")
            yield project_root(tree, folder), real_path(tree, host), config_for(tree, host)
        yield from (operator_build(tree, folder) for folder in folders if command == "suggest")
