"""A text search of the scripts that may concern an operator: its own, and those of no operator."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import NamedTuple

from ...base.findings import Span
from ...model import Operator
from ..cmake.cann import STOCK_SCRIPT, TEMPLATE_SCRIPT
from ..files.cache import SourceTree, remembered, searched
from ..files.index import index_below
from ..files.kinds import is_cmake
from ..files.layout import operator_directory, owners_near, project_around
from ..files.text import content, span_of

_ANYTHING = re.compile(b"")
_NEARBY = 300  # bytes


class Search(NamedTuple):
    """A word counts if `line` is before it on its line, `nearby` is within a few lines, and `file` is anywhere."""

    word: re.Pattern[bytes]
    line: re.Pattern[bytes] = _ANYTHING
    nearby: re.Pattern[bytes] = _ANYTHING
    file: re.Pattern[bytes] = _ANYTHING
    hints: tuple[bytes, ...] = (b"",)  # a file that counts has one of these, which is far quicker to find
    in_cmake: bool = True  # False where CMake code is evaluated instead
    in_stock: bool = False  # also in the project's copies of CANN's own scripts


def first(tree: SourceTree, op: Operator, *searches: Search) -> Span | None:
    return next((span for search in searches for span in found(tree, op, search).values()), None)


def found(tree: SourceTree, op: Operator, search: Search) -> dict[str, Span]:
    """A place for each word."""
    return found_near(tree, operator_directory(tree, op.span.path), search) if op.span else {}


def found_near(tree: SourceTree, home: str, search: Search) -> dict[str, Span]:
    top, places = project_around(tree, home).top, dict[str, Span]()
    for owner in _owners(tree, top, home):
        own = _matches(tree, top, owner, search)
        places = own | places if places else own
    return places


@remembered
def _owners(tree: SourceTree, top: str, home: str) -> list[str | None]:
    return [owner for owner in owners_near(home) if index_below(tree, top).owned_by(owner, "script")]


@searched
def _matches(tree: SourceTree, top: str, owner: str | None, search: Search) -> dict[str, Span]:
    places: dict[str, Span] = {}
    for path, data in _scripts(tree, top, owner).items():
        if not any(hint in data for hint in search.hints):
            continue
        if (is_cmake(path) and not search.in_cmake) or (not search.in_stock and _is_stock(path, top)):
            continue
        own = {}
        for match in search.word.finditer(data):
            word = match[0].decode("latin-1")
            if word not in places and word not in own and _counts(data, match.start(), search):
                own[word] = span_of(path, match)
        if own and search.file.search(data):
            places |= own
    return places


@lru_cache(maxsize=4)
def _scripts(tree: SourceTree, top: str, owner: str | None) -> dict[str, bytes]:
    return {path: content(path) for path in index_below(tree, top).owned_by(owner, "script")}


def _is_stock(path: str, top: str) -> bool:
    return bool(STOCK_SCRIPT.search(path, len(top)) or TEMPLATE_SCRIPT.fullmatch(os.path.basename(path)))


def _counts(data: bytes, start: int, search: Search) -> bool:
    before = data[data.rfind(b"\n", 0, start) + 1 : start]
    if before.lstrip().startswith(b"#") or not search.line.search(before):
        return False
    return search.nearby.search(data, max(0, start - _NEARBY), start + _NEARBY) is not None
