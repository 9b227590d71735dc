"""The files of a project that lie around one kernel without being part of it."""

from __future__ import annotations

import os
import re
import string
from collections.abc import Iterator

from ...base.findings import BinoptError, Span
from ...read.cmake import read_commands
from ...read.files.cache import SourceTree, remembered, searched
from ...read.files.cxx import blanked, included_names
from ...read.files.includers import reachable
from ...read.files.index import code_of, index_below
from ...read.files.kinds import is_cmake, kind_of
from ...read.files.layout import owners_near, project_around
from ...read.files.text import content
from .unit import Unit

_COMMENT = re.compile(r"(?m)^[ \t]*#(?!\s*(?:define|if|elif|include)\b).*")
_ONLY_WORDS = bytes(code if chr(code) in f"{string.ascii_letters}{string.digits}_" else 32 for code in range(256))


class Around:
    """`home` is the operator's folder."""

    def __init__(self, tree: SourceTree, home: str, unit: Unit) -> None:
        self.tree, self.home, self.unit = tree, home, unit
        self.top = project_around(tree, home).top
        self.index = index_below(tree, self.top)
        self.read = set(unit.paths)
        self.typed = [path for path in self.index.near(home, "typed") if path not in self.read]

    def is_open(self, span: Span) -> bool:
        """Whether the place is outside the build commands that were followed."""
        return _command_at(self.tree, span) not in self.unit.options.followed

    def is_included(self, path: str) -> bool:
        """Whether a source may include the file, directly or not, outside comments."""
        return _is_included(self.tree, self.top, path)

    def loose_files_naming(self, word: str) -> Iterator[str]:
        """The scripts, and the headers and templates that nothing includes, that may have the word."""
        for owner in owners_near(self.home):
            paths, words = _loose_files(self.tree, self.top, owner)
            if (wanted := word.encode()) in words:
                yield from (path for path in paths if path not in self.read and wanted in content(path))


def without_comments(path: str) -> str:
    text = code_of(path)
    return _COMMENT.sub("", text) if kind_of(path) == "script" else text


@searched
def _loose_files(tree: SourceTree, top: str, owner: str | None) -> tuple[list[str], set[bytes]]:
    """With all their words."""
    index = index_below(tree, top)
    unused = [path for path in index.owned_by(owner, "fragment") if not any(index.includers.of(path))]
    paths, words = [*index.owned_by(owner, "script"), *unused], set[bytes]()
    for path in paths:
        words.update(content(path).translate(_ONLY_WORDS).split())
    return paths, words


@remembered
def _is_included(tree: SourceTree, top: str, path: str) -> bool:
    includers = index_below(tree, top).includers

    def users(each: str) -> Iterator[str]:
        return (user for user in includers.of(each) if os.path.basename(each) in _included_names(tree, user))

    return any(kind_of(each) == "source" for each in reachable([path], users))


@remembered
def _included_names(tree: SourceTree, path: str) -> frozenset[str]:
    """Only the text up to the last include is lexed."""
    text = content(path).decode("latin-1")
    head = text[: text.find("\n", text.rfind("include")) + 1 or None]
    return frozenset(map(os.path.basename, included_names(blanked(head).code.encode("latin-1"))))


def _command_at(tree: SourceTree, span: Span) -> Span | None:
    """Where the CMake command starts that this place lies in."""
    try:
        commands = read_commands(tree, span.path) if is_cmake(span.path) else ()
    except BinoptError:
        return None
    starts = [command.span for command in commands if (command.span.line or 0) <= (span.line or 0)]
    return starts[-1] if starts else None
