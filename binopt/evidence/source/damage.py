"""Signs that a file is not whole C++ source. Such a file names no type, so it would prove every fold."""

from __future__ import annotations

import re

from ...base.findings import error
from ...read.files.cxx import MARKS
from .source_file import Group, Macro, SourceFile

# A file may end in a macro's name or call, and a list that is included may end in a comma.
_ENDING = re.compile(r"[;}),](?:\s*[A-Z_][A-Z_\d]*)?\Z")


def require_whole(file: SourceFile) -> None:
    """Raises BinoptError."""
    if damage := _cut_short(file):
        raise error("kernel-unknown", f"{damage[0]}, so it is truncated or is not C++", file.span(damage[1]))


def _cut_short(file: SourceFile) -> tuple[str, int] | None:
    """Why a part of the file seems to be missing, and the offset that shows it."""
    if file.unclosed:
        return "the file ends inside a comment", len(file.text)
    end = _end_of_code(file.code)
    for pair in ("{}", "()"):
        if _surplus(file.code, pair, 0, end):
            least, most = _possible_surplus(file.code, pair, file.root)
            if not least <= 0 <= most:
                return f"the file has more {pair[most < 0]} than {pair[most > 0]}", end
    last = file.macros[-1] if file.macros else None
    if last and last.body and last.offset + len(last.body) == len(file.text) and not _may_be_whole(last):
        return "the file ends inside a #define, with no line end", last.offset
    certain = file.group_at(end) in (file.root, file.guard)
    if end and certain and not _ENDING.search(file.code, max(0, end - 500), end):
        return "the file ends in the middle of a statement", end
    return None


def _may_be_whole(macro: Macro) -> bool:
    """Its brackets are closed, and it ends in a value or as a statement does. A name may be the start of another."""
    words = macro.tokens
    closed = all(words.count(opening) == words.count(closing) for opening, closing in ("()", "{}", "[]"))
    return closed and (not words or words[-1][0] in '0123456789");}')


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
        if chain[-1].condition != "1":
            branches.append((0, 0))
        least += min(low for low, _ in branches) - counted
        most += max(high for _, high in branches) - counted
    return least, most
