"""What a project's scripts may do to an operator besides running CMake. They are searched, not run."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from typing import NamedTuple

from ...base.findings import Span
from ...model import Operator
from ...toolchain.chips import compute_unit
from ..cmake.cann import STOCK_SCRIPT
from ..files.cache import SourceTree, searched
from ..files.index import index_below
from ..files.kinds import is_cmake
from ..files.layout import HOST, ancestry, operator_directory, project_around
from ..files.text import content, span_of


class _Search(NamedTuple):
    """A word counts if `line` is before it on its line, and `file` is anywhere."""

    word: re.Pattern[bytes]
    line: re.Pattern[bytes] = re.compile(b"")
    file: re.Pattern[bytes] = re.compile(b"")
    in_cmake: bool = True  # False where CMake code is evaluated instead
    hints: tuple[bytes, ...] = (b"",)  # each word has one of these, which is far quicker to find


_SOC = _Search(re.compile(rb"(?i)\b(?:ascend|kirin)x?(?:\d\w+|\$|\{|%s|[\"']\s*\+)"))
_EDITS_HOST = _Search(re.compile(f"{HOST}|AddConfig".encode()), re.compile(rb"\b(?:sed|perl|awk|patch|replace|sub)\b"))
_LENDS = _Search(
    re.compile(rb"\b\w+(?=/op_kernel\b)"), re.compile(rb"(?i)\b(?:cp|ln|rsync|copy\w*)\b"), hints=(b"/op_kernel",)
)
_NO_ACLNN = _Search(re.compile(rb"OPS_ACLNN_GEN\W{1,6}(?!1\b)[\w$]"), in_cmake=False)
_COPIES_LISTS = _Search(
    re.compile(rb"config/(?:ascend|kirin)"), re.compile(rb"(?i)\bcp\b|\bln\b|copy|rename|configure_file|link")
)
_WORKS_ON_LISTS = _Search(
    re.compile(rb"_binary\.json|op_host\W{1,6}config\b|config/(?:ascend|kirin)|(?<=[\"'.])op_list\b"),
    re.compile(rb"[\w=(\[][\"']?[\s=(]"),  # a path that stands alone on its line is an item of a configuration
    re.compile(rb"(?m)^[^#\n]*\b(?:cp|ln|mv|jq|sed|rsync|copy\w*|symlink\w*|dumps?|Copy-Item)[ (]"),
    in_cmake=False,
    hints=(b"_binary.json", b"config", b"op_list"),
)
_BINARY_NAME = _Search(re.compile(rb"\b[A-Z][A-Z]*[a-z]\w*_\w+|\b[A-Z]\w*_[0-9a-f]{32}"))


def other_socs_possible(tree: SourceTree, op: Operator) -> Span | None:
    """Where the project may build the definition for a SoC that it does not name."""
    own = {config.soc for config in op.configs}
    others = (span for text, span in _found(tree, op, _SOC) if compute_unit(text).lower() not in own)
    return next(others, None) or _first(tree, op, _EDITS_HOST)


def lent_kernels(tree: SourceTree, home: str) -> set[str]:
    """The names of the operators' folders whose kernel files a script may copy for the operator at `home`."""
    return {word for found in _near(tree, home, _LENDS) for word in found}


def generated_call_switched_off(tree: SourceTree, op: Operator) -> Span | None:
    return _first(tree, op, _NO_ACLNN)


def build_lists_reused(tree: SourceTree, op: Operator) -> Span | None:
    """Where a list may be filtered, or given to another SoC or operator."""
    return _first(tree, op, _COPIES_LISTS) or _first(tree, op, _WORKS_ON_LISTS)


def binary_named(tree: SourceTree, op: Operator, names: Collection[str]) -> Span | None:
    """Where a script names one of the operator's binaries."""
    for found in _by_owner(tree, op, _BINARY_NAME):
        for word in (word for word in found if word.startswith(op.name)):
            if any(word == name or word.startswith(f"{name}_") for name in names):  # a mode may follow the name
                return found[word]
    return None


def _first(tree: SourceTree, op: Operator, search: _Search) -> Span | None:
    return next((span for _, span in _found(tree, op, search)), None)


def _found(tree: SourceTree, op: Operator, search: _Search) -> list[tuple[str, Span]]:
    return [each for found in _by_owner(tree, op, search) for each in found.items()]


def _by_owner(tree: SourceTree, op: Operator, search: _Search) -> list[dict[str, Span]]:
    return _near(tree, operator_directory(tree, op.span.path), search) if op.span else []


def _near(tree: SourceTree, home: str, search: _Search) -> list[dict[str, Span]]:
    """In the scripts of the operator and those of no operator."""
    top = project_around(tree, home).top
    return [_matches(tree, top, owner, search) for owner in (*ancestry(home, os.sep), None)]


@searched
def _matches(tree: SourceTree, top: str, owner: str | None, search: _Search) -> dict[str, Span]:
    """The first place of each word. CANN's own scripts are left out."""
    found: dict[str, Span] = {}
    for path in index_below(tree, top).owned_by(owner, "script"):
        if STOCK_SCRIPT.search(path, len(top)) or (is_cmake(path) and not search.in_cmake):
            continue
        data, own = content(path), {}
        if not any(hint in data for hint in search.hints):
            continue
        for match in search.word.finditer(data):
            word = match[0].decode("latin-1")
            if word not in found and word not in own and _counts(data, match.start(), search):
                own[word] = span_of(path, match)
        if own and search.file.search(data):
            found |= own
    return found


def _counts(data: bytes, start: int, search: _Search) -> bool:
    before = data[data.rfind(b"\n", 0, start) + 1 : start]
    return not before.lstrip().startswith(b"#") and search.line.search(before) is not None
