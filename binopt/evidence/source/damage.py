"""Signs that a file is not whole C++ source. Such a file names no type, so it would prove every fold."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ...read.files.cxx import MARKS

if TYPE_CHECKING:
    from .source_file import Group, SourceFile

_PLACEHOLDER = re.compile(r"version https://git-lfs|(?!//)[\w./\\-]{1,1000}\.\w{1,4}\s*\Z")
_BLANK = re.compile(r"@\w+@|\$\{\w+\}")
_TEXT_BYTES = bytes((*b"\t\n\v\f\r", *range(0x20, 0x100)))
# A file may end in a macro's name or call, and a list that is included may end in a comma.
_ENDING = re.compile(r"[;}),](?:\s*[A-Z_][A-Z_\d]*)?\Z")


def not_source(source: str, lexed: str) -> str | None:
    """Why the file holds something else than C++."""
    if _PLACEHOLDER.match(source):
        return "the file holds a link's target or a Git LFS pointer, not its source; check it out properly"
    if lexed.encode(errors="replace").translate(None, _TEXT_BYTES):
        return "the file has control characters, so it is encrypted or damaged; restore its source"
    if ("@" in lexed or "${" in lexed) and (blank := _BLANK.search(lexed)):
        return f"the file has the placeholder {blank[0]}, so the build makes the real one from it"
    return None


def cut_short(file: SourceFile) -> tuple[str, int] | None:
    """Why a part of the file seems to be missing, and the offset that shows it."""
    end = _end_of_code(file.code)
    for pair in ("{}", "()"):
        if _surplus(file.code, pair, 0, end):
            least, most = _possible_surplus(file.code, pair, file.root)
            if not least <= 0 <= most:
                return f"the file has more {pair[most < 0]} than {pair[most > 0]}", end
    last = file.macros[-1] if file.macros else None
    if last and last.body and last.offset + len(last.body) == len(file.text):
        return "the file ends inside a #define, with no line end", last.offset
    certain = file.group_at(end) in (file.root, file.guard)
    if end and certain and not _ENDING.search(file.code, max(0, end - 500), end):
        return "the file ends in the middle of a statement", end
    return None


def _end_of_code(code: str) -> int:
    """The offset after the last token that is in no directive."""
    end = len(code)
    while True:
        while end and not (tail := code[max(0, end - 200) : end].rstrip(MARKS + " \t\n\v\f\r")):
            end = max(0, end - 200)
        end = end and max(0, end - 200) + len(tail)
        line = code.rfind("\n", 0, end) + 1
        if not code[line:end].lstrip().startswith("#"):
            return end
        end = line


def _surplus(code: str, pair: str, start: int, end: int) -> int:
    return code.count(pair[0], start, end) - code.count(pair[1], start, end)


def _possible_surplus(code: str, pair: str, group: Group) -> tuple[int, int]:
    """The least and the most opening brackets that stay open, over every choice of `#if` branches."""
    least = most = _surplus(code, pair, group.body, group.end)
    for chain in group.inner:
        counted = _surplus(code, pair, chain[0].body, chain[-1].end)
        branches = [_possible_surplus(code, pair, branch) for branch in chain]
        branches += [(0, 0)] * (chain[-1].condition != "1")
        least += min(low for low, _ in branches) - counted
        most += max(high for _, high in branches) - counted
    return least, most
