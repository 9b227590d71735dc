"""The places outside a kernel's own files that name a tensor's macro, and that may yet reach the kernel.

Each mention in the project must be explained: it lies in another operator's folder, in a source that is compiled by
itself or in a header of one, or in a build command that was followed. What is left counts as a use of the type.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...base.findings import BinoptError, Span
from ...read.cmake import read_commands
from ...read.cmake.values import may_equal
from ...read.files.cache import SourceTree, remembered, searched
from ...read.files.cxx import included_names
from ...read.files.folders import real_path
from ...read.files.includers import reachable
from ...read.files.index import code_of, index_below
from ...read.files.kinds import is_cmake, kind_of
from ...read.files.layout import is_of_another_operator, kernel_directory, project_around
from ...read.files.text import Lines
from .supplied import archives_with_types, macros_per_type
from .unit import Unit

ANY_TENSOR = ""  # stands for a name that a variable completes, and for the markers of tiling keys

# Giving the macro a value, as a test on the CPU does, or asking whether it has one, shows nothing of the type.
_MENTION = re.compile(
    r"(?:-D\s*|#\s*(?:define|undef|ifn?def)\s+|defined\s*\(?\s*)(?:ORIG_)?DTYPE_\w*"
    r"|\b((?:ORIG_)?DTYPE_\w*)\b(?!=[^=])([$@{%]|\s*##|(?<=_)[\"'])?|\b(ASCENDC_TPL_(?:IN|OUT)PUT)"
)
_FORCED = re.compile(r"-(?:include|imacros)[\s=,;\"']*([^\s,;\"')]+)")
_COMMENT = re.compile(r"(?m)^[ \t]*#(?!\s*(?:define|if|elif|include)\b).*")


class Mention(NamedTuple):
    span: Span
    where: str  # completes "the kernel may get DTYPE_X from ..."


def unexplained_mentions(tree: SourceTree, home: str, unit: Unit) -> dict[str, Mention]:
    """The first for each macro. `home` is the operator's folder."""
    found: dict[str, Mention] = {}
    for paths, where in _Search(tree, home, unit).suspects():
        for path in paths:
            for name, span in _mentions(tree, path):
                if _command_at(tree, span) not in unit.options.followed:
                    found.setdefault(name, Mention(span, where))
    top = project_around(tree, home).top
    for span in archives_with_types(tree, top, home, unit):
        found.setdefault(ANY_TENSOR, Mention(span, "an archive that the build may unpack over its files"))
    for span in macros_per_type(tree, top, home, unit):
        found.setdefault(ANY_TENSOR, Mention(span, "a macro that the project has added to CANN's compile script"))
    return found


class _Search:
    def __init__(self, tree: SourceTree, home: str, unit: Unit) -> None:
        self._tree, self._home, self._unit = tree, home, unit
        self._top = project_around(tree, home).top
        self._index = index_below(tree, self._top)
        self._read = set(unit.paths)

    def suspects(self) -> Iterator[tuple[Iterable[str], str]]:
        """Files, each group with what they are to the kernel."""
        typed = [path for path in self._index.near(self._home, "typed") if path not in self._read]
        yield (path for path in typed if kind_of(path) == "script"), "a script or a configuration"
        fragments = [path for path in typed if kind_of(path) == "fragment"]
        yield (path for path in fragments if not self._is_included(path)), "a file that nothing is seen to include"
        yield self._with_includes(self._other_meanings()), "another file with the name of one of its includes"
        yield self._with_includes(self._forced(fragments)), "a header that the build may force in"
        yield self._with_includes(self._other_entries(typed)), "another version of its entry file"

    def _is_included(self, path: str) -> bool:
        return _is_included(self._tree, self._top, path)

    def _with_includes(self, paths: Iterable[str]) -> list[str]:
        fresh = [path for path in paths if path not in self._read]
        reached = self._index.includers.included_by(fresh) if fresh else ()
        typed = _typed(self._tree, self._top)
        return [path for path in reached if path in typed and path not in self._read]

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
                        if may_be_on_path and not is_beside:
                            yield path
                    elif not is_beside or not self._is_included(path):
                        yield path

    def _forced(self, typed: Sequence[str]) -> Iterator[str]:
        for pattern in self._unit.options.open_headers:
            yield from (path for path in typed if may_equal(os.path.basename(pattern), os.path.basename(path)))
        for script in self._index.near(self._home, "forces"):
            for name, span in _forced_names(self._tree, script):
                if _command_at(self._tree, span) not in self._unit.options.followed:
                    yield from self._index.named(name)

    def _other_entries(self, typed: Sequence[str]) -> Iterator[str]:
        """A script may put any kernel of the entry's name in its place. One in a usual place is another SoC's."""
        names = {os.path.basename(entry.path) for entry in self._unit.entries}
        for path in (path for path in typed if os.path.basename(path) in names):
            is_usual = re.sub(r"/arch\d+$", "", os.path.dirname(path)) == kernel_directory(self._home)
            if not is_usual and re.search(r"__global__[^;{}]*\{", code_of(path)):
                yield path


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
    text = _without_comments(path)
    lines = Lines(text)
    uses = (match for match in _MENTION.finditer(text) if match[1] or match[3])
    return [(ANY_TENSOR if use[2] or use[3] else use[1], lines.point(path, use.start())) for use in uses]


@remembered
def _forced_names(tree: SourceTree, script: str) -> list[tuple[str, Span]]:
    text = _without_comments(script)
    return [(os.path.basename(match[1]), Lines(text).point(script, match.start())) for match in _FORCED.finditer(text)]


def _without_comments(path: str) -> str:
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
