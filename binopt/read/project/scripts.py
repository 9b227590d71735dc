"""What a project's scripts may do to an operator besides running CMake. They are searched, not run."""

from __future__ import annotations

import re

from ...base.findings import Span
from ...model import Operator
from ...toolchain.chips import compute_unit
from ..cmake.cann import STOCK_SCRIPT
from ..files.cache import SourceTree, searched
from ..files.index import index_below
from ..files.kinds import is_cmake
from ..files.layout import HOST, operator_directory, project_around
from ..files.text import content, span_of

_SOC = re.compile(rb"(?i)\b(?:ascend|kirin)x?\d\w+")
_EDITS_HOST = re.compile(rf"(?m)^[^#\n]*\b(?:sed|perl|awk|patch|replace|sub)\b.*(?:{HOST}|AddConfig)".encode())
_NO_ACLNN = re.compile(rb"(?m)^[^#\n]*OPS_ACLNN_GEN\W{1,6}(?!1\b)[\w$]")
_COPIES_LISTS = re.compile(
    rb"(?im)^[^#\n]*(?:\bcp\b|\bln\b|copy|rename|configure_file|link)[^)\n]*config/(?:ascend|kirin)"
)


def other_socs_possible(tree: SourceTree, op: Operator) -> Span | None:
    """Where the project may build the definition for a SoC that it does not name."""
    own = {config.soc for config in op.configs}
    others = (span for text, span in _found(tree, op, _SOC) if compute_unit(text).lower() not in own)
    return next(others, None) or _first(tree, op, _EDITS_HOST)


def generated_call_switched_off(tree: SourceTree, op: Operator) -> Span | None:
    """Outside CMake code, which is evaluated."""
    return next((span for _, span in _found(tree, op, _NO_ACLNN) if not is_cmake(span.path)), None)


def build_lists_copied(tree: SourceTree, op: Operator) -> Span | None:
    """Where a list may be given to another SoC or operator."""
    return _first(tree, op, _COPIES_LISTS)


def _first(tree: SourceTree, op: Operator, pattern: re.Pattern[bytes]) -> Span | None:
    return next((span for _, span in _found(tree, op, pattern)), None)


def _found(tree: SourceTree, op: Operator, pattern: re.Pattern[bytes]) -> list[tuple[str, Span]]:
    """In the scripts of the operator and those of no operator, but not in CANN's own."""
    if op.span is None:
        return []
    home = operator_directory(tree, op.span.path)
    top = project_around(tree, home).top
    scripts = (path for path in index_below(tree, top).near(home, "script") if not STOCK_SCRIPT.search(path, len(top)))
    return [each for path in scripts for each in _matches(tree, path, pattern)]


@searched
def _matches(tree: SourceTree, path: str, pattern: re.Pattern[bytes]) -> list[tuple[str, Span]]:
    first = {match[0]: match for match in reversed(list(pattern.finditer(content(path))))}
    return [(text.decode("latin-1"), span_of(path, match)) for text, match in first.items()]
