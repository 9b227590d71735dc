"""The one lexer of C++: line splices, comments, literals and includes.

It gives text that plain searches can be trusted on, in two forms. `blanked` keeps every offset, for a file that may be
edited. `lex` also takes the literals out, and joins tokens that a splice has broken.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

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
_INCLUDE = re.compile(rb'#[ \t]*include(?:_next)?(?:\s|\\|/\*[^\n]{0,200}?\*/)*("[^"\n]+|<[^>\n]+|(?<=\s)[A-Z_]{2})')
WORD = re.compile(r"[\w$]+")


class Lexed(NamedTuple):
    code: str  # with no comments or splices; a literal reads "N", where N indexes `literals`
    literals: tuple[str, ...]  # with their quotes
    unclosed: bool  # the text ends inside a comment


class Blanked(NamedTuple):
    code: str  # comments and splices are spaces, and every line end is one "\n"
    raw_strings: list[tuple[int, int]]
    unclosed: int | None  # where a comment starts that is never closed


def lex(text: str) -> Lexed:
    """The result has as many lines as the text, if soft breaks are counted."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\\" in text:
        text = _BROKEN_TOKEN.sub(_join, _SPLICE.sub(SOFT_BREAK, text))
    literals: dict[str, int] = {}
    pieces: list[str] = []
    at, unclosed = 0, False
    for kind, start, end in _comments_and_literals(text):
        found = text[start:end]
        pieces.append(text[at:start])
        if kind == "lines":
            pieces.append(SOFT_BREAK * found.count(SOFT_BREAK) + "\n" * found.count("\n"))
        elif kind == "literal":
            number = literals.setdefault(found.replace(SOFT_BREAK, ""), len(literals))
            pieces.append(f'"{number}"' + SOFT_BREAK * count_lines(text, start, end))
        else:
            pieces.append(" " + SOFT_BREAK * count_lines(text, start, end))
        at, unclosed = end, kind == "unclosed"
    pieces.append(text[at:])
    return Lexed("".join(pieces), tuple(literals), unclosed)


def blanked(source: str) -> Blanked:
    source = source.replace("\r\n", " \n").replace("\r", "\n")
    text = _SPLICE.sub(lambda splice: SOFT_BREAK * len(splice[0]), source) if "\\" in source else source
    pieces: list[str] = []
    raw_strings = []
    at, unclosed = 0, None
    for kind, start, end in _comments_and_literals(text):
        pieces.append(text[at:start])
        if kind == "literal":
            pieces.append(source[start:end])
            if text[start - 1 : start] == "R":
                raw_strings.append((start, end))
        elif kind == "lines":
            pieces.append("\n".join([" " * len(line) for line in text[start:end].split("\n")]))
        else:
            pieces.append(" " * (end - start))
        at, unclosed = end, start if kind == "unclosed" else None
    pieces.append(text[at:])
    return Blanked("".join(pieces).replace(SOFT_BREAK, " "), raw_strings, unclosed)


def _comments_and_literals(text: str) -> Iterator[tuple[Literal["lines", "block", "unclosed", "literal"], int, int]]:
    """In a text whose splices are soft breaks."""
    at = 0
    while match := _OPAQUE.search(text, at):
        start, at = match.span()
        first = text[start]
        if first == "/" and text[start + 1] == "/":
            yield "lines", start, at
        elif first == "/":
            closing = text.find("*/", at)
            at = len(text) if closing < 0 else closing + 2
            yield "unclosed" if closing < 0 else "block", start, at
        elif first == "'" and (digits := _separated_digits(text, start)):
            at = start + len(digits)
        else:
            at = _raw_string_end(text, start) or at
            yield "literal", start, at


def included_names(data: bytes) -> tuple[str, ...]:
    """What the `#include` lines of a file name, in any branch or comment, without lexing it.

    A name in angle brackets gets a slash in front, since it is not looked for beside the file. One that a macro gives
    is empty.
    """
    return tuple(map(_included_name, _INCLUDE.findall(data)))


@lru_cache(maxsize=8192)
def _included_name(operand: bytes) -> str:
    if operand[:1] not in b'"<':
        return ""
    return os.fsdecode(operand).replace("\\", "/").replace("<", "/", 1).removeprefix('"')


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
