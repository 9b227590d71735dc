"""What a project's scripts may do to an operator besides running CMake. They are searched, not run."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import NamedTuple

from ...base.findings import Span
from ...model import Operator
from ...toolchain.chips import compute_unit
from ..cmake.cann import STOCK_SCRIPT
from ..files.cache import SourceTree, searched
from ..files.index import index_below
from ..files.kinds import is_cmake
from ..files.layout import HOST, ancestry, operator_directory, project_around, project_of
from ..files.text import content, span_of
from .launchers import find_callers


class _Search(NamedTuple):
    """A word counts if `line` is before it on its line, `nearby` is within a few lines, and `file` is anywhere."""

    word: re.Pattern[bytes]
    line: re.Pattern[bytes] = re.compile(b"")
    file: re.Pattern[bytes] = re.compile(b"")
    nearby: re.Pattern[bytes] = re.compile(b"")
    in_cmake: bool = True  # False where CMake code is evaluated instead
    hints: tuple[bytes, ...] = (b"",)  # a file that counts has one of these, which is far quicker to find


_NEARBY = 300  # bytes
_SOC = _Search(re.compile(rb"(?i)\b(?:ascend|kirin)x?(?:\d\w+|\$|\{|%s|[\"']\s*\+)"))
_EDITS_HOST = _Search(re.compile(f"{HOST}|AddConfig".encode()), re.compile(rb"\b(?:sed|perl|awk|patch|replace|sub)\b"))
_LENDS = _Search(
    re.compile(rb"\b\w+(?=/op_kernel\b)"), re.compile(rb"(?i)\b(?:cp|ln|rsync|copy\w*)\b"), hints=(b"/op_kernel",)
)
_NO_ACLNN = _Search(re.compile(rb"OPS_ACLNN_GEN\W{1,6}(?!1\b)[\w$]"), in_cmake=False)
_GENERATES = _Search(
    re.compile(rb"(?:opbuild|npu_op_code_gen)\s*\("), re.compile(rb"^\s*$"), hints=(b"opbuild", b"npu_op_code_gen")
)
_SED = rb"\bsed\b(?!.*\bs\W(?:ascend\w+|\\r\$?)\W).*(?: -i|>)"  # a new SoC is allowed for, and line ends do not matter
_REWRITES = _Search(
    re.compile(_SED + rb"""|\bperl\b.* -\w*i|\bunifdef\b|\bawk\b.*>|\.write_text\(|\bopen\(.*['"][wa]b?['"]"""),
    nearby=re.compile(rb"""(?:\*\w*|\}|%s|\+\s*['"])\.(?:cpp|h|asc)\b|-name ['"]?CMakeLists|op_(?:kernel|host)/\*"""),
    in_cmake=False,
    hints=(b".cpp", b".h", b".asc", b"CMakeLists", b"/*"),
)
_CHOOSES_LISTS = _Search(
    re.compile(rb"(?:set\s*\(\s*|REPLACE\s+\S+\s+\S+\s+)(\w+)\s(?=[\s\S]*op_host/config/\$\{\1\})"),
    hints=(b"op_host/config/${",),
)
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
_WILDCARD = _Search(re.compile(rb"\*\w{3,}[\w.*]*"), in_cmake=False, hints=(b"*",))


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


def calls_generated_elsewhere(tree: SourceTree, op: Operator) -> Span | None:
    """Where a library runs the generator in a directory of its own choice, and not by CANN's commands."""
    return next((span for _, span in _found(tree, op, _GENERATES) if span.path.endswith("CMakeLists.txt")), None)


def sources_rewritten(tree: SourceTree, op: Operator) -> Span | None:
    """Where a script may change the text of sources that it does not name."""
    return _first(tree, op, _REWRITES)


def build_lists_reused(tree: SourceTree, op: Operator) -> Span | None:
    """Where a list may be filtered, or given to another SoC or operator."""
    return _first(tree, op, _COPIES_LISTS) or _first(tree, op, _WORKS_ON_LISTS) or _first(tree, op, _CHOOSES_LISTS)


def binary_named(tree: SourceTree, op: Operator, gone: Collection[str], kept: Collection[str]) -> Span | None:
    """Where a script names a binary that is to go, or picks it by a wildcard; or where the project loads one itself."""
    for found in _by_owner(tree, op, _BINARY_NAME):
        for word in (word for word in found if word.startswith(op.name)):
            if any(word == name or word.startswith(f"{name}_") for name in gone):  # a mode may follow the name
                return found[word]
    for pattern, span in _found(tree, op, _WILDCARD):
        if any(_picks(pattern, name) for name in gone) and not all(_picks(pattern, name) for name in kept):
            return span
    return find_callers(tree, project_of(tree, op.span.path).top).loaded.get(op.name) if op.span else None


def _picks(pattern: str, binary: str) -> bool:
    return fnmatchcase(f"{binary}.o", pattern)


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
    if before.lstrip().startswith(b"#") or not search.line.search(before):
        return False
    return search.nearby.search(data, max(0, start - _NEARBY), start + _NEARBY) is not None
