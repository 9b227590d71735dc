"""The places outside a kernel's own files that name a tensor's macro, and that may yet reach the kernel.

Each mention in the project must be explained: it lies in another operator's folder, in a source that is compiled by
itself or in a header of one, or in a build command that was followed. What is left counts as a use of the type. The
same goes for the kernel's switches, and for patches to its files.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ...base.findings import BinoptError, Span
from ...read.cmake import read_commands
from ...read.cmake.values import may_equal
from ...read.files.cache import SourceTree, remembered, searched
from ...read.files.cxx import included_names, occurrences
from ...read.files.folders import real_path
from ...read.files.includers import reachable
from ...read.files.index import code_of, index_below
from ...read.files.kinds import is_cmake, kind_of
from ...read.files.layout import ancestry, is_of_another_operator, kernel_directory, kernel_home, project_around
from ...read.files.text import Lines
from ...read.project.scripts import lent_kernels, sources_copied
from .dormant import switches_of
from .supplied import archives_with_types, macros_per_type
from .unit import Unit

ANY_TENSOR = ""  # stands for a name that a variable completes, and for the markers of tiling keys

# Giving the macro a value, as a test on the CPU does, or asking whether it has one, shows nothing of the type.
_MENTION = re.compile(
    r"(?:-D\s*|#\s*(?:define|undef|ifn?def)\s+|defined\s*\(?\s*)(?:ORIG_)?DTYPE_\w*"
    r"|\b((?:ORIG_)?DTYPE_\w*)\b(?!=[^=])([$@{%]|\s*##|(?<=_)[\"'])?|\b(ASCENDC_TPL_(?:IN|OUT)PUT)"
)
_FORCED = re.compile(r"-(?:include|imacros)[\s=,;\"']*([^\s,;\"')]+)")
_ENTRY = re.compile(r"__global__[^;{}]*\{")
_PATCHED = re.compile(r"(?m)^\+\+\+ (?:\S*/)?(\S+)")
_COMMENT = re.compile(r"(?m)^[ \t]*#(?!\s*(?:define|if|elif|include)\b).*")


class Mention(NamedTuple):
    span: Span
    where: str  # completes "the kernel may get DTYPE_X from ..."


def unexplained_mentions(tree: SourceTree, home: str, unit: Unit, siblings: Collection[str]) -> dict[str, Mention]:
    """The first for each macro. `home` is the operator's folder, and `siblings` are its entry files for any SoC."""
    found: dict[str, Mention] = {}
    search = _Search(tree, home, unit, siblings)
    for paths, where in search.suspects():
        for path in paths:
            for name, span in _mentions(tree, path):
                if search.is_open(span):
                    found.setdefault(name, Mention(span, where))
    if change := next(search.changes(), None):
        found = dict.fromkeys(unit.driver_names, change) | found
    top = project_around(tree, home).top
    for span in archives_with_types(tree, top, home, unit):
        found.setdefault(ANY_TENSOR, Mention(span, "an archive that the build may unpack over its files"))
    for span in macros_per_type(tree, top, home, unit):
        found.setdefault(ANY_TENSOR, Mention(span, "a macro that the project has added to CANN's compile script"))
    return found


class _Search:
    def __init__(self, tree: SourceTree, home: str, unit: Unit, siblings: Collection[str]) -> None:
        self._tree, self._home, self._unit, self._siblings = tree, home, unit, siblings
        self._top = project_around(tree, home).top
        self._index = index_below(tree, self._top)
        self._read = set(unit.paths)
        self._typed = [path for path in self._index.near(home, "typed") if path not in self._read]
        self._fragments = [path for path in self._typed if kind_of(path) == "fragment"]
        self._rivals = [
            (self._with_includes(self._other_meanings()), "another file with the name of one of its includes"),
            (self._with_includes(self._forced()), "a header that the build may force in"),
            (self._with_includes(self._other_entries()), "another version of its entry file"),
        ]

    def suspects(self) -> Iterator[tuple[Iterable[str], str]]:
        """Files that name a tensor's macro, each group with what they are to the kernel."""
        yield (path for path in self._typed if kind_of(path) == "script"), "a script or a configuration"
        yield (
            (path for path in self._fragments if not self._is_included(path)),
            "a file that nothing is seen to include",
        )
        for paths, where in self._rivals:
            yield (path for path in paths if path in _typed(self._tree, self._top)), where

    def changes(self) -> Iterator[Mention]:
        """The places that may turn on a use of a type which the kernel has turned off."""
        if not self._unit.driver_names:
            return
        own_names = set(map(os.path.basename, self._read))
        for patch in self._index.near(self._home, "patches"):
            for name in own_names.intersection(_PATCHED.findall(code_of(patch))):
                yield Mention(Span(patch, 1), f"a patch to {name}")
        rivals = [path for paths, _ in self._rivals for path in paths]
        for switch in sorted(switches_of(self._unit)):
            for path in (*self._loose_files_naming(switch), *rivals):
                text = _without_comments(self._tree, path)
                for span in (Lines(text).point(path, at) for at in occurrences(text, switch)):
                    if self.is_open(span):
                        yield Mention(span, f"a file that may change {switch}, which decides whether it uses the type")

    def is_open(self, span: Span) -> bool:
        """Whether the place is outside the build commands that were followed."""
        return _command_at(self._tree, span) not in self._unit.options.followed

    def _loose_files_naming(self, word: str) -> Iterator[str]:
        for owner in (*ancestry(self._home, os.sep), None):
            yield from (
                each for each in _loose_files(self._tree, self._top, owner).get(word, ()) if each not in self._read
            )

    def _is_included(self, path: str) -> bool:
        return _is_included(self._tree, self._top, path)

    def _with_includes(self, paths: Iterable[str]) -> list[str]:
        fresh = [path for path in paths if path not in self._read]
        reached = self._index.includers.included_by(fresh) if fresh else ()
        return [path for path in reached if path not in self._read]

    def _other_meanings(self) -> Iterator[str]:
        """A build may put any such file on the include path, or in the place of the one that was read."""
        for file in self._unit.edges:
            folder = os.path.dirname(file.path)
            for name in (include.name for include in file.includes if include.name):
                yield os.path.normpath(os.path.join(os.path.dirname(real_path(self._tree, file.path)), name))
                is_beside = os.path.normpath(os.path.join(folder, name)) in self._read
                for path, directory in self._index.ending_like(name).items():
                    if path in self._read:
                        continue
                    if is_of_another_operator(self._tree, path, self._home):
                        may_be_on_path = any(may_equal(each, directory) for each in self._unit.options.open_directories)
                        is_lent = os.path.basename(kernel_home(path)) in lent_kernels(self._tree, self._home)
                        if is_lent or (may_be_on_path and not is_beside):
                            yield path
                    elif not is_beside or not self._is_included(path):
                        yield path

    def _forced(self) -> Iterator[str]:
        for pattern in map(os.path.basename, self._unit.options.open_headers):
            yield from (path for path in self._fragments if may_equal(pattern, os.path.basename(path)))
        for script in self._index.near(self._home, "forces"):
            for name, span in _forced_names(self._tree, script):
                if self.is_open(span):
                    yield from self._index.named(name)

    def _other_entries(self) -> Iterator[str]:
        """A script may put any kernel in the entry's place that has its file name, or a function of its name.

        One of that file name in a usual place is another SoC's.
        """
        names = {os.path.basename(entry.path) for entry in self._unit.entries}
        functions = {name for entry in self._unit.entries for name in _kernel_functions(entry.code)}
        for path in self._index.near(self._home, "kernel"):
            if path in self._read or path in self._siblings:
                continue
            if os.path.basename(path) in names:
                is_usual = re.sub(r"/arch\d+$", "", os.path.dirname(path)) == kernel_directory(self._home)
                if not is_usual and _functions_in(self._tree, path):
                    yield path
            elif sources_copied(self._tree, self._home) and functions & _functions_in(self._tree, path):
                yield path


def _kernel_functions(code: str) -> set[str]:
    heads = _ENTRY.findall(code)
    return {name for head in heads for name in re.findall(r"(\w+)\s*\(", head) if not name.startswith("__")}


@remembered
def _functions_in(tree: SourceTree, path: str) -> set[str]:
    return _kernel_functions(code_of(path))


@searched
def _loose_files(tree: SourceTree, top: str, owner: str | None) -> dict[str, list[str]]:
    """By word: the scripts, and the headers and templates that nothing includes."""
    index = index_below(tree, top)
    unused = [path for path in index.owned_by(owner, "fragment") if not any(index.includers.of(path))]
    return index.by_word([*index.owned_by(owner, "script"), *unused])


@searched
def _typed(tree: SourceTree, top: str) -> frozenset[str]:
    return frozenset(index_below(tree, top).having("typed"))


@remembered
def _is_included(tree: SourceTree, top: str, path: str) -> bool:
    """Whether a source may include the file, directly or not, outside comments."""
    includers = index_below(tree, top).includers

    def users(each: str) -> Iterator[str]:
        return (user for user in includers.of(each) if os.path.basename(each) in _included_names(tree, user))

    return any(kind_of(each) == "source" for each in reachable([path], users))


@remembered
def _included_names(tree: SourceTree, path: str) -> frozenset[str]:
    return frozenset(map(os.path.basename, included_names(code_of(path).encode(errors="replace"))))


@remembered
def _mentions(tree: SourceTree, path: str) -> list[tuple[str, Span]]:
    text = _without_comments(tree, path)
    lines = Lines(text)
    uses = (match for match in _MENTION.finditer(text) if match[1] or match[3])
    return [(ANY_TENSOR if use[2] or use[3] else use[1], lines.point(path, use.start())) for use in uses]


@remembered
def _forced_names(tree: SourceTree, script: str) -> list[tuple[str, Span]]:
    text = _without_comments(tree, script)
    return [(os.path.basename(match[1]), Lines(text).point(script, match.start())) for match in _FORCED.finditer(text)]


@remembered
def _without_comments(tree: SourceTree, path: str) -> str:
    text = code_of(path)
    return _COMMENT.sub("", text) if kind_of(path) == "script" else text


def _command_at(tree: SourceTree, span: Span) -> Span | None:
    """Where the CMake command starts that this place lies in."""
    try:
        commands = read_commands(tree, span.path) if is_cmake(span.path) else ()
    except BinoptError:
        return None
    starts = [command.span for command in commands if (command.span.line or 0) <= (span.line or 0)]
    return starts[-1] if starts else None
