"""Tell the template that new operators are copied from. A fold in it would pass to kernels that do use the type."""

from __future__ import annotations

import os
import re

from ...base.paths import shown
from ...model import Operator
from .layout import operator_directory, snake_case
from .sources import holds_anything, search_root, sources_in
from .tree import SourceTree

_WORD = r"(?:template|tmpl|scaffold|scaffolding|skeleton|skel|boilerplate|blueprint|starter|opgen)s?"
_NAME = re.compile(rf"(?:.*[-_.])?{_WORD}_*|_*{_WORD}[-_].*|.*\{{\{{.*", re.I)
_AS_A_PATTERN = re.compile(rb"""(?i)%b\w*\s*=|\bcp\s.*\s["']?\S*\$\{?1\b""" % _WORD.encode())  # on a line of a script
_LEVELS = 4  # directories that are looked at, from the operator's own upwards
_COPIES = re.compile(rb"\bcp\s+-\w*[rRa]|copytree|copy_tree|copy_directory|\brsync\b|file\s*\(\s*COPY\b")
_MAKER = re.compile(r"(?:new|create|add|gen|generate|make|init)[-_]?(?:new[-_]?)?op(?:erator)?\b|opgen|scaffold", re.I)


def scaffold(tree: SourceTree, op: Operator) -> str | None:
    """Why the operator seems to be a template for others; None if it does not."""
    if op.span is None or not os.path.isfile(op.span.path):
        return None
    own = folder = operator_directory(tree, op.span.path)
    for _ in range(_LEVELS):
        name = os.path.basename(folder)
        if os.path.exists(os.path.join(folder, ".git")) or holds_anything(folder):
            break
        if _NAME.fullmatch(name) and name != snake_case(op.name):  # MatchTemplate is an operator
            return f"it lies in {shown(folder)}, whose name says that new operators are copied from it"
        folder = os.path.dirname(folder)
    directory = re.compile(rb"(?<!\w)%b(?!\w)" % re.escape(name_bytes := os.fsencode(os.path.basename(own))))
    renames = re.compile(rb"""(?:\bs[/|#@:,](?:\\b)?|(?:replace|sub)\(\s*r?["']|REPLACE\s+"?)%b\b""" % _either(op, own))
    for path, data in sources_in(tree, search_root(tree, op.span.path)).scripts.items():
        copies_it = name_bytes in data and directory.search(data) and _COPIES.search(data)
        lines = (line for line in data.splitlines() if directory.search(line)) if copies_it else ()
        if copies_it and (
            _MAKER.search(os.path.basename(path)) or renames.search(data) or any(map(_AS_A_PATTERN.search, lines))
        ):
            return f"{shown(path)} makes new operators from copies of it"
    return None


def _either(op: Operator, folder: str) -> bytes:
    return b"(?:%b)" % b"|".join(re.escape(os.fsencode(name)) for name in (op.name, os.path.basename(folder)))
