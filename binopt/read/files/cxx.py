"""The first phases of C++ translation: line splices, comments and literals.

The result is text that plain searches can be trusted on. It is split into tokens only where a proof needs them.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

# Stands for a line end that does not end a directive. It is white space, and counts as a line.
SOFT_BREAK = "\r"

# What is left of a directive in a file's code.
MARK_IF, MARK_ELSE, MARK_ENDIF, MARK_INCLUDE, MARK_OTHER = MARKS = "\x01\x02\x03\x04\x05"

_SPLICE = re.compile(r"\\[ \t]*\n")
_BROKEN_TOKEN = re.compile(r"\r[\S\r]+")
_OPAQUE = re.compile(
    r"""//[^\n]*(?:\n[ \t]*//[^\n]*){0,99}|/\*|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|'[^'\\\n]*(?:\\.[^'\\\n]*)*'?"""
)
_RAW_PREFIX = re.compile(r"(?<!\w)(?:u8|[uUL])?R\Z")
_RAW_OPENING = re.compile(r'"([^\s()\\]{0,16})\(')
_NUMBER_SO_FAR = re.compile(r"(?<![\w.'])\.?\d[\w.']*\Z")
_REST_OF_NUMBER = re.compile(r"(?:'\w[\w.]*)+")
_TOKEN = re.compile(r'\d[\w.\']*|[\w$]+|"\d+"|::|&&|\|\||[<>=!]=|<<|->|##|\+\+|--|\S')
WORD = re.compile(r"[\w$]+")


class Lexed(NamedTuple):
    code: str  # with no comments or splices; a literal reads "N", where N indexes `literals`
    literals: tuple[str, ...]  # with their quotes
    unclosed: bool  # the text ends inside a comment


def lex(text: str) -> Lexed:
    """The result has as many lines as the text, if soft breaks are counted."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\\" in text:
        text = _BROKEN_TOKEN.sub(_join, _SPLICE.sub(SOFT_BREAK, text))
    literals: dict[str, int] = {}
    pieces: list[str] = []
    at = closing = 0
    while match := _OPAQUE.search(text, at):
        start, end = match.span()
        found = match[0]
        pieces.append(text[at:start])
        if found == "/*":
            closing = text.find("*/", end)
            end = len(text) if closing < 0 else closing + 2
            pieces.append(" " + SOFT_BREAK * count_lines(text, start, end))
        elif found[0] == "/":
            pieces.append(SOFT_BREAK * found.count(SOFT_BREAK) + "\n" * found.count("\n"))
        elif found[0] == "'" and (digits := _separated_digits(text, start)):
            end = start + len(digits)
            pieces.append(digits)
        else:
            end = _raw_string_end(text, start) or end
            number = literals.setdefault(text[start:end].replace(SOFT_BREAK, ""), len(literals))
            pieces.append(f'"{number}"' + SOFT_BREAK * count_lines(text, start, end))
        at = end
    pieces.append(text[at:])
    return Lexed("".join(pieces), tuple(literals), closing < 0)


def count_lines(code: str, start: int, end: int) -> int:
    return code.count("\n", start, end) + code.count(SOFT_BREAK, start, end)


def tokens(code: str) -> tuple[str, ...]:
    """`>>` comes as two tokens, since it may close two templates."""
    return tuple(_TOKEN.findall(code))


def located_tokens(code: str, start: int, end: int = sys.maxsize) -> Iterator[tuple[int, str]]:
    """Each of `tokens(code[start:end])`, with where it begins in `code`."""
    return ((match.start(), match[0]) for match in _TOKEN.finditer(code, start, end))


def is_name(token: str) -> bool:
    return token.replace("$", "_").isidentifier()


def occurrences(code: str, word: str) -> list[int]:
    """Where `word` stands as a whole token."""
    found = []
    at = code.find(word)
    while at >= 0:
        end = at + len(word)
        if not (at and WORD.match(code, at - 1, at)) and not WORD.match(code, end, end + 1):
            found.append(at)
        at = code.find(word, end)
    return found


def _join(match: re.Match[str]) -> str:
    """A splice may fall inside a token, so its line end moves to the next white space."""
    return match[0].replace(SOFT_BREAK, "") + SOFT_BREAK * match[0].count(SOFT_BREAK)


def _separated_digits(text: str, quote: int) -> str:
    """The rest of a number such as 1'000, if the quote is inside one."""
    rest = _NUMBER_SO_FAR.search(text, max(0, quote - 80), quote) and _REST_OF_NUMBER.match(text, quote)
    return rest[0] if rest else ""


def _raw_string_end(text: str, quote: int) -> int | None:
    if text[quote - 1 : quote] != "R" or not _RAW_PREFIX.search(text, max(0, quote - 3), quote):
        return None
    opening = _RAW_OPENING.match(text, quote)
    if not opening:
        return None
    closing = text.find(f'){opening[1]}"', opening.end())
    return len(text) if closing < 0 else closing + len(opening[1]) + 2
