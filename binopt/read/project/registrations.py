"""SoC configs that are registered for an operator from another source file, where the C++ reader does not look."""

from __future__ import annotations

import os
import re

from ...base.findings import Span
from ...model import Operator
from .discovery import SOURCE_SUFFIXES, searchable, span_of, walk
from .layout import operator_directory
from .tree import SourceTree, remembered

_REGISTRATION = re.compile(rb"REGISTER_OP_AICORE_CONFIG\s*\(\s*(\w+)\s*,\s*(\w+)")


def unseen_config(tree: SourceTree, op: Operator) -> tuple[str, Span] | None:
    """A SoC that a source in the operator's `op_host/` registers, and that its definition does not show."""
    if op._language != "cpp" or op.span is None:
        return None
    known = {config.soc for config in op.configs}
    found = _registrations(tree, os.path.join(operator_directory(tree, op.span.path), "op_host"))
    return next(((soc, span) for name, soc, span in found if name == op.name and soc not in known), None)


@remembered
def _registrations(tree: SourceTree, folder: str) -> list[tuple[str, str, Span]]:
    found = []
    for path in walk(folder, lambda _: False, lambda _: None):
        data = searchable(path) if path.lower().endswith(SOURCE_SUFFIXES) else b""
        for match in _REGISTRATION.finditer(data):
            found.append((match[1].decode(), match[2].decode(), span_of(path, match)))
    return found
