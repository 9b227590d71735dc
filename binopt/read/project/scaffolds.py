"""Tell the template that new operators are copied from. A fold in it would pass to kernels that do use the type."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from ...base.paths import is_within, shown
from ...base.wording import plain_name
from ...model import Operator
from ..files.cache import SourceTree, remembered, searched
from ..files.index import holds_anything, search_root, sources_in
from ..files.layout import ancestry, is_library, operator_directory

_WORD = r"(?:template|tmpl|tpl|scaffold|scaffolding|skeleton|skel|stencil|boilerplate|blueprint|starter|opgen)s?"
_NEW = r"(?:new|create|gen|generate|make|init)[-_]?(?:new[-_]?)?op(?:erator)?"
_PLAIN_NAME = re.compile(rf"_*(?:op[-_]?)?{_WORD}(?:[-_]?op)?_*|{_NEW}", re.I)
_NAME = re.compile(rf"{_PLAIN_NAME.pattern}|.*[-_.]{_WORD}_*|_*{_WORD}[-_].*|.*\{{\{{.*", re.I)
_AS_A_PATTERN = re.compile(rf"(?i){_WORD}\w*\s*=")
_COPIES = re.compile(
    r"cp(?<!\wcp)\s+-\w*[rRa]|copytree|copy_tree|copy_directory|rsync(?<!\wrsync)\b|file\s*\(\s*COPY\b"
)
_MAKER = re.compile(rf"(?:{_NEW}|add[-_]?op(?:erator)?)\b|opgen|scaffold", re.I)
# The copy's name comes from whoever runs the script.
_TO_A_NEW_NAME = re.compile(r"""(?i)(?:\$\{?1\b|\$[{(]?(?:new\w*|(?:op_?)?name)\b|argv\[1|args\.\w*name)\W*$""")
_ASSIGNED = re.compile(r"\s*(?:(?:local|export|readonly)\s+|set\s*\(\s*)?(\w+)\s*(?:[:?]?=|\s)")
_LEVELS = 4  # directories that are looked at outside a repository, from the operator's own upwards


def scaffold(tree: SourceTree, op: Operator) -> str | None:
    """Why the operator seems to be a template for others; None if it does not."""
    if op.span is None or not os.path.isfile(op.span.path):
        return None
    own, root = operator_directory(tree, op.span.path), search_root(tree, op.span.path)
    for folder in _named_like_a_template(own, root):
        if plain_name(os.path.basename(folder)) != plain_name(op.name) or _PLAIN_NAME.fullmatch(op.name):
            return f"it lies in {shown(folder)}, whose name says that new operators are copied from it"
    parts = os.path.relpath(own, root).split(os.sep)
    *parents, name = map(re.escape, parts)
    path_of_it = rf"\b{parents[-1]}\W{{1,5}}(?:{name}\b|(?<=/)\*)" if parents else rf"""[\s/"'=]{name}[\s/"']"""
    base, above = os.path.basename(own), parts[-2] if parents else ""
    for path, text in _copying(tree, root).items():
        lines = _lines_with(tree, text, above)
        is_maker = lines and _MAKER.search(os.path.basename(path))
        lines = [line for line in lines if (is_maker or base in line) and re.search(path_of_it, line)]
        named = [line for line in lines if base in line]
        if (lines and is_maker) or (named and (renames(text, op.name, base) or _copies_as_new(text, named))):
            return f"{shown(path)} makes new operators from copies of it"
    return None


def renames(script: str, *names: str) -> bool:
    """Whether the script replaces one of these names in a text."""
    replacing = r"""(?:\bs[/|#@:,](?:\\b)?|(?:replace|sub)\(\s*r?["']|REPLACE\s+"?)"""
    return re.search(rf"{replacing}(?:{'|'.join(map(re.escape, names))})\b", script) is not None


def _named_like_a_template(own: str, root: str) -> Iterator[str]:
    """A project's own name, such as `my-template`, says nothing of its operators."""
    is_whole = is_library(root) or os.path.exists(os.path.join(root, ".git"))
    folders = ancestry(own, root)[:-1] if is_whole else ancestry(own, "/")[: max(_LEVELS, len(ancestry(own, root)))]
    for folder in folders:
        if holds_anything(folder):
            return
        is_around = not is_whole and is_within(os.getcwd(), folder)
        if (_PLAIN_NAME if is_around else _NAME).fullmatch(os.path.basename(folder)):
            yield folder


def _copies_as_new(script: str, lines: list[str]) -> bool:
    """`lines` name the operator's directory. A copy may also be made from a variable that one of them sets."""
    variables = {match[1] for match in map(_ASSIGNED.match, lines) if match and not _COPIES.search(match.string)}
    copies = (line for line in script.splitlines(True) if _COPIES.search(line))
    ours = (line for line in copies if line in lines or variables.intersection(re.findall(r"\w+", line)))
    return any(map(_AS_A_PATTERN.search, lines)) or any(map(_TO_A_NEW_NAME.search, ours))


@searched
def _copying(tree: SourceTree, root: str) -> dict[str, str]:
    """The scripts that copy a directory."""
    scripts = sources_in(tree, root).scripts.items()
    texts = ((path, data.decode(errors="replace")) for path, data in scripts if _may_copy(data))
    return {path: text for path, text in texts if _COPIES.search(text)}


@remembered
def _lines_with(tree: SourceTree, text: str, word: str) -> list[str]:
    return [line for line in text.splitlines(True) if word in line] if word in text else []


def _may_copy(data: bytes) -> bool:
    return any(word in data for word in (b"cp ", b"copy", b"COPY", b"rsync"))
