"""What a project's scripts may do to an operator besides running CMake. They are searched, not run."""

from __future__ import annotations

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
from ..files.layout import HOST, operator_directory, project_around
from ..files.text import content, span_of


class _Search(NamedTuple):
    """A word counts if `line` is before it on its line, and `file` is anywhere."""

    word: re.Pattern[bytes]
    line: re.Pattern[bytes] = re.compile(b"")
    file: re.Pattern[bytes] = re.compile(b"")


_SOC = _Search(re.compile(rb"(?i)\b(?:ascend|kirin)x?\d\w+"))
_EDITS_HOST = _Search(re.compile(f"{HOST}|AddConfig".encode()), re.compile(rb"\b(?:sed|perl|awk|patch|replace|sub)\b"))
_NO_ACLNN = _Search(re.compile(rb"OPS_ACLNN_GEN\W{1,6}(?!1\b)[\w$]"))
_COPIES_LISTS = _Search(
    re.compile(rb"config/(?:ascend|kirin)"), re.compile(rb"(?i)\bcp\b|\bln\b|copy|rename|configure_file|link")
)
_WORKS_ON_LISTS = _Search(
    re.compile(rb"_binary\.json|op_host\W{1,6}config\b|config/(?:ascend|kirin)"),
    re.compile(rb"[\w=(][\"']?[\s=(]"),  # a path that stands alone on its line is an item of a configuration
    re.compile(rb"(?m)^[^#\n]*\b(?:cp|ln|mv|jq|sed|rsync|copy\w*|symlink\w*|dumps?|Copy-Item)[ (]"),
)


def other_socs_possible(tree: SourceTree, op: Operator) -> Span | None:
    """Where the project may build the definition for a SoC that it does not name."""
    own = {config.soc for config in op.configs}
    others = (span for text, span in _found(tree, op, _SOC) if compute_unit(text).lower() not in own)
    return next(others, None) or _first(tree, op, _EDITS_HOST)


def generated_call_switched_off(tree: SourceTree, op: Operator) -> Span | None:
    """Outside CMake code, which is evaluated."""
    return next((span for _, span in _found(tree, op, _NO_ACLNN) if not is_cmake(span.path)), None)


def build_lists_reused(tree: SourceTree, op: Operator) -> Span | None:
    """Where a list may be filtered, or given to another SoC or operator."""
    by_script = (span for _, span in _found(tree, op, _WORKS_ON_LISTS) if not is_cmake(span.path))
    return _first(tree, op, _COPIES_LISTS) or next(by_script, None)


def binary_named(tree: SourceTree, op: Operator, names: Collection[str]) -> Span | None:
    """Where a script names one of the operator's binaries."""
    search = _Search(re.compile(rb"\b" + re.escape(op.name.encode()) + rb"_\w+"))
    return next((span for text, span in _found(tree, op, search) if text in names), None)


def _first(tree: SourceTree, op: Operator, search: _Search) -> Span | None:
    return next((span for _, span in _found(tree, op, search)), None)


def _found(tree: SourceTree, op: Operator, search: _Search) -> list[tuple[str, Span]]:
    """In the scripts of the operator and those of no operator, but not in CANN's own."""
    if op.span is None:
        return []
    home = operator_directory(tree, op.span.path)
    top = project_around(tree, home).top
    scripts = (path for path in index_below(tree, top).near(home, "script") if not STOCK_SCRIPT.search(path, len(top)))
    return [each for path in scripts for each in _matches(tree, path, search)]


@searched
def _matches(tree: SourceTree, path: str, search: _Search) -> list[tuple[str, Span]]:
    data, found = content(path), {}
    for match in search.word.finditer(data):
        before = data[data.rfind(b"\n", 0, match.start()) + 1 : match.start()]
        if match[0] not in found and not before.lstrip().startswith(b"#") and search.line.search(before):
            found[match[0]] = span_of(path, match)
    return [(text.decode("latin-1"), span) for text, span in found.items() if search.file.search(data)]
