"""The files that a build may compile in the place of a kernel's own, or with them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterator

from ...base.findings import Span
from ...read.cmake.values import may_equal
from ...read.files.cache import SourceTree, remembered
from ...read.files.folders import real_path
from ...read.files.kinds import is_cmake, kind_of
from ...read.files.layout import is_of_another_operator, kernel_directory, kernel_home
from ...read.files.text import Lines, content
from ...read.project.scripts import may_lend_kernels, sources_moved
from .around import Around, without_comments

Entries = Callable[[], Collection[str]]  # gives the operator's entry files for all its SoCs

_FORCED = re.compile(r"-(?:include|imacros)[\s=,;\"']*([^\s,;\"')]+)")
_ENTRY = re.compile(r"__global__[^;{}]*\{")


def rivals_of(around: Around, entries: Entries) -> dict[str, str]:
    """Each with what it is to the kernel. The files that they include count too."""
    found: dict[str, str] = {}
    for paths, what in (
        (_other_meanings(around), "another file with the name of one of its includes"),
        (_forced(around), "a header that the build may force in"),
        (_other_entries(around, entries), "another version of its entry file"),
    ):
        if fresh := [path for path in paths if path not in around.read]:
            for path in around.index.includers.included_by(fresh):
                if path not in around.read:
                    found.setdefault(path, what)
    return found


def _other_meanings(around: Around) -> Iterator[str]:
    """A build may put any such file on the include path, or in the place of the one that was read."""
    tree, unit = around.tree, around.unit
    for file in unit.edges:
        folder, real_folder = os.path.dirname(file.path), os.path.dirname(real_path(tree, file.path))
        for name in (include.name for include in file.includes if include.name):
            yield os.path.normpath(os.path.join(real_folder, name))
            is_beside = os.path.normpath(os.path.join(folder, name)) in around.read
            for path, directory in around.index.ending_like(name).items():
                if path in around.read:
                    continue
                if _is_lent(around, path):
                    yield path
                elif is_of_another_operator(tree, path, around.home):
                    if not is_beside and any(may_equal(each, directory) for each in unit.options.open_directories):
                        yield path
                elif not is_beside or not around.is_included(path):
                    yield path


def _is_lent(around: Around, path: str) -> bool:
    """Whether the file is in another operator's `op_kernel/`, and a script may copy it from there."""
    lender = kernel_home(path)
    return lender not in (path, around.home) and may_lend_kernels(around.tree, lender, around.home)


def _forced(around: Around) -> Iterator[str]:
    for pattern in map(os.path.basename, around.unit.options.open_headers):
        fragments = (path for path in around.typed if kind_of(path) == "fragment")
        yield from (path for path in fragments if may_equal(pattern, os.path.basename(path)))
    for script in around.index.near(around.home, "forces"):
        for name, span in _forced_names(around.tree, script):
            if (named := around.index.named(name)) and around.is_open(span):
                yield from named


@remembered
def _forced_names(tree: SourceTree, script: str) -> list[tuple[str, Span]]:
    text = without_comments(script)
    return [(os.path.basename(match[1]), Lines(text).point(script, match.start())) for match in _FORCED.finditer(text)]


def _other_entries(around: Around, entries: Entries) -> Iterator[str]:
    """A script may put any kernel in the entry's place that has its file name, or a function of its name.

    One of that file name in a usual place is another SoC's.
    """
    names = {os.path.basename(entry.path) for entry in around.unit.entries}
    yield from (path for name in sorted(names) for path in around.index.named(name) if _is_lent(around, path))
    functions = {name for entry in around.unit.entries for name in _kernel_functions(entry.code)}
    for path in around.index.near(around.home, "kernel"):
        if path in around.read:
            continue
        if os.path.basename(path) in names:
            is_usual = re.sub(r"/arch\d+$", "", os.path.dirname(path)) == kernel_directory(around.home)
            is_rival = not is_usual and bool(_functions_in(around.tree, path))
        else:
            is_rival = not functions.isdisjoint(_functions_in(around.tree, path)) and _may_be_chosen(around, path)
        if is_rival and path not in entries():
            yield path


def _may_be_chosen(around: Around, source: str) -> bool:
    """Whether a script moves or edits files, or a file names this one that is not evaluated."""
    stem = os.path.splitext(os.path.basename(source))[0]
    return sources_moved(around.tree, around.home) or not all(map(is_cmake, around.loose_files_naming(stem)))


def _kernel_functions(code: str) -> set[str]:
    heads = _ENTRY.findall(code)
    return {name for head in heads for name in re.findall(r"(\w+)\s*\(", head) if not name.startswith("__")}


@remembered
def _functions_in(tree: SourceTree, path: str) -> set[str]:
    return _kernel_functions(content(path).decode("latin-1"))
