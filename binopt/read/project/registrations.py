"""SoC configs that are registered for an operator from another source file, where the C++ reader does not look."""

from __future__ import annotations

import os
import re

from ...base.findings import Span
from ...base.paths import where
from ...model import Operator
from ..options import ReadOptions
from .discovery import SOURCE_SUFFIXES, searchable, span_of, walk
from .layout import operator_directory
from .tree import SourceTree, remembered

_REGISTRATION = re.compile(rb"REGISTER_OP_AICORE_CONFIG\s*\(\s*(\w+)\s*,\s*(\w+)")


def unseen_reach(op: Operator, options: ReadOptions) -> tuple[str, str | None] | None:
    """Why a query in the definition would reach more than its own tables, and what the user can do about it."""
    if op._language != "cpp" or op.span is None:
        return None
    tree = options.tree
    known = {config.soc for config in op.configs}
    found = _registrations(tree, os.path.join(operator_directory(tree, op.span.path), "op_host"))
    for name, soc, span in found:
        if name == op.name and soc not in known:
            return f"a query would also reach {soc}, whose config is registered at {where(span)} and is not read", None
    return None


@remembered
def _registrations(tree: SourceTree, folder: str) -> list[tuple[str, str, Span]]:
    found = []
    for path in walk(folder, lambda _: False, lambda _: None):
        data = searchable(path) if path.lower().endswith(SOURCE_SUFFIXES) else b""
        for match in _REGISTRATION.finditer(data):
            found.append((match[1].decode(), match[2].decode(), span_of(path, match)))
    return found
