"""Tell the template that new operators are copied from. A fold in it would pass to kernels that do use the type."""

from __future__ import annotations

import os
import re

from ...base.paths import shown
from ...model import Operator
from .layout import operator_directory, snake_case
from .sources import holds_anything, search_root, sources_in
from .tree import SourceTree, searched

_WORD = r"(?:template|tmpl|scaffold|scaffolding|skeleton|skel|boilerplate|blueprint|starter|opgen)s?"
_NAME = re.compile(rf"(?:.*[-_.])?{_WORD}_*|_*{_WORD}[-_].*|.*\{{\{{.*", re.I)
_AS_A_PATTERN = re.compile(rf"""(?i){_WORD}\w*\s*=|\bcp\s.*\s["']?\S*\$\{{?1\b""")  # on a line of a script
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
    root = search_root(tree, op.span.path)
    *parents, name = map(re.escape, os.path.relpath(own, root).split(os.sep))
    path_of_it = re.compile(rf"\b{parents[-1]}\W{{1,5}}{name}\b" if parents else rf"""[\s/"']{name}[\s/"']""")
    renames = re.compile(
        rf"""(?:\bs[/|#@:,](?:\\b)?|(?:replace|sub)\(\s*r?["']|REPLACE\s+"?)(?:{re.escape(op.name)}|{name})\b"""
    )
    for path, text in _copying(tree, root).items():
        lines = list(filter(path_of_it.search, text.splitlines(True))) if os.path.basename(own) in text else []
        if lines and (
            _MAKER.search(os.path.basename(path)) or renames.search(text) or any(map(_AS_A_PATTERN.search, lines))
        ):
            return f"{shown(path)} makes new operators from copies of it"
    return None


@searched
def _copying(tree: SourceTree, root: str) -> dict[str, str]:
    """The scripts that copy a directory."""
    scripts = sources_in(tree, root).scripts.items()
    return {path: data.decode(errors="replace") for path, data in scripts if _copies(data)}


def _copies(data: bytes) -> bool:
    return any(word in data for word in (b"cp ", b"copy", b"COPY", b"rsync")) and _COPIES.search(data) is not None
