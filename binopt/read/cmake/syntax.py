"""CMake text as a tree of commands. Arguments are split only when a command is run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from ...base.findings import Span, error
from ..files.cache import SourceTree, remembered
from ..files.text import read_text
from . import limits

_GAP = re.compile(r"(?:\s+|#(?!\[=*\[)[^\n]*)*", re.A)
_OPENING = re.compile(r"([A-Za-z_]\w*)[ \t]*\(")
_PLAIN_ARGUMENTS = re.compile(r'[^()"#\[\\]*(?:"[^"\\]*"[^()"#\[\\]*)*\)')
_BRACKET = re.compile(r"#?\[(=*)\[")
_PIECE = r'\$\(\w*\)|[^\s()#"\\]|\\.'
_TOKEN = re.compile(rf'[()]|"[^"\\]*(?:\\.[^"\\]*)*"|(?:{_PIECE})(?:{_PIECE}|"(?:[^\n()#"\\]|\\.)*")*', re.S | re.A)
_BLOCKS = frozenset({"if", "foreach", "while", "function", "macro", "block"})


class Argument(NamedTuple):
    text: str  # without its quotes or brackets
    kind: Literal["plain", "quoted", "bracket"]


class Command:
    def __init__(self, name: str, text: str, span: Span, conditional: bool) -> None:
        self.name, self.span = name, span  # the name is in lower case
        self.text = text  # between the parentheses
        self.conditional = conditional  # inside a branch, a loop or a function
        self.arms: list[tuple[Command, list[Command]]] = []  # of a block: itself, and each elseif and else

    @property
    def body(self) -> list[Command]:
        return self.arms[0][1]

    @cached_property
    def tokens(self) -> list[Argument]:
        if self.text.isascii() and not any(mark in self.text for mark in '"#[\\('):
            return [Argument(word, "plain") for word in self.text.split()]
        return _scan(self.text + ")", 0, self.span)[0]

    @property
    def arguments(self) -> tuple[str, ...]:
        """As they are written, with lists split."""
        return tuple(word for token in self.tokens for word in token.text.split(";") if word)


@remembered
def read_script(tree: SourceTree, path: str) -> list[Command]:
    """Raises BinoptError."""
    return parse(script_text(tree, path), path)


@remembered
def script_text(tree: SourceTree, path: str) -> str:
    """A build file is searched in several ways, and read once. Raises BinoptError."""
    return read_text(path).text


def parse(text: str, path: str) -> list[Command]:
    """Raises BinoptError where CMake would reject the text."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > limits.CHARACTERS:
        raise error("limit-exceeded", f"the file has over {limits.CHARACTERS:,} characters", Span(path))
    if "\0" in text:
        raise error("unreadable-input", "this is not CMake text", Span(path))
    top: list[Command] = []
    blocks: list[Command] = []
    at, line, counted = 0, 1, 0
    while (at := _skip(text, at)) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        span = Span(path, line)
        if not (opening := _OPENING.match(text, at)):
            raise error("unreadable-input", "this is not a CMake command, or a comment that never ends", span)
        plain = _PLAIN_ARGUMENTS.match(text, opening.end())
        at = plain.end() if plain else _scan(text, opening.end(), span)[1]
        _place(Command(opening[1].lower(), text[opening.end() : at - 1], span, bool(blocks)), top, blocks)
    if blocks:
        raise error("unreadable-input", f"{blocks[-1].name}() has no end{blocks[-1].name}()", blocks[-1].span)
    return top


def flatten(commands: Sequence[Command]) -> Iterator[Command]:
    for command in commands:
        yield command
        for _, body in command.arms:
            yield from flatten(body)


def _place(command: Command, top: list[Command], blocks: list[Command]) -> None:
    name = command.name
    closes = name.startswith("end") and name[3:] in _BLOCKS
    if closes or name in ("else", "elseif"):
        if not blocks or blocks[-1].name != (name[3:] if closes else "if"):
            raise error("unreadable-input", f"{name}() belongs to no block", command.span)
        if closes:
            blocks.pop()
        else:
            blocks[-1].arms.append((command, []))
        return
    (blocks[-1].arms[-1][1] if blocks else top).append(command)
    if name in _BLOCKS:
        command.arms.append((command, []))
        blocks.append(command)
        if len(blocks) > limits.DEPTH:
            raise error("limit-exceeded", f"blocks are nested more than {limits.DEPTH} deep", command.span)


def _skip(text: str, at: int) -> int:
    """Past spaces and comments. It stops at a bracket comment that never ends."""
    while True:
        at = gap.end() if (gap := _GAP.match(text, at)) else at
        if not text.startswith("#", at) or not (bracket := _bracket(text, at)):
            return at
        at = bracket[1]


def _bracket(text: str, at: int) -> tuple[str, int] | None:
    """The content and the end of a bracket argument or comment."""
    opening = _BRACKET.match(text, at)
    if not opening or (end := text.find(f"]{opening[1]}]", opening.end())) < 0:
        return None
    return text[opening.end() : end].removeprefix("\n"), end + len(opening[1]) + 2


def _scan(text: str, at: int, span: Span) -> tuple[list[Argument], int]:
    """The arguments from `at`, and the offset after the parenthesis that closes them."""
    found, depth = [], 0
    while True:
        at = _skip(text, at)
        if bracket := _bracket(text, at):
            found.append(Argument(bracket[0], "bracket"))
            at = bracket[1]
            continue
        if _BRACKET.match(text, at) or not (token := _TOKEN.match(text, at)):
            raise error("unreadable-input", "the command's arguments never end", span)
        word, at = token[0], token.end()
        depth += (word == "(") - (word == ")")
        if depth < 0:
            return found, at
        found.append(Argument(word[1:-1], "quoted") if word[0] == '"' else Argument(word, "plain"))
