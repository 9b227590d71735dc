"""The conditions of if() and while(). One that depends on an unknown value is None, and both ways are taken."""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Callable
from functools import lru_cache

from .scope import Scope
from .strings import matches
from .syntax import Argument, Command
from .values import MARK, TRUE, integer, is_open, split

Exists = Callable[[str], bool | None]

_FALSE = frozenset({"", "0", "OFF", "NO", "FALSE", "N", "IGNORE"})
_MAY_BE_NUMBER = re.compile(r"\s*[-+]?(?:\.?\d|(?:inf|infinity|nan)\b)", re.I)
_FIXED = re.compile(r"[\w()]+")
_UNARY = frozenset({"EXISTS", "IS_DIRECTORY", "IS_ABSOLUTE", "IS_SYMLINK", "DEFINED", "COMMAND", "TARGET", "POLICY"})
_ORDERS = {
    "EQUAL": operator.eq, "LESS": operator.lt, "GREATER": operator.gt,
    "LESS_EQUAL": operator.le, "GREATER_EQUAL": operator.ge,
}  # fmt: skip
_BINARY = {"MATCHES", "IN_LIST", *(kind + order for kind in ("", "STR", "VERSION_") for order in _ORDERS)}


class _Word:
    __slots__ = ("keyword", "quoted", "text", "written")

    def __init__(self, text: str, quoted: bool, written: bool) -> None:
        self.text, self.quoted = text, quoted
        self.written = written  # not the result of an expansion
        self.keyword = "" if quoted else text


@lru_cache(maxsize=256)
def _fixed_words(command: Command) -> list[tuple[Argument, _Word | None]]:
    """Each argument, with its one word if that never changes."""
    return [
        (token, _Word(token.text, token.kind != "plain", True) if _FIXED.fullmatch(token.text) else None)
        for token in command.tokens
    ]


def decide(scope: Scope, command: Command, exists: Exists) -> bool | None:
    outcomes = set()
    for outcome in scope.each_way(lambda: _Condition(scope, command, exists).evaluate()):
        outcomes.add(outcome)
        if outcome is None or len(outcomes) > 1:
            return None
    return outcomes.pop()


def _is_false(text: str) -> bool:
    return text.upper() in _FALSE or text == "NOTFOUND" or text.endswith("-NOTFOUND")


class _Condition:
    def __init__(self, scope: Scope, command: Command, exists: Exists) -> None:
        self._scope, self._exists = scope, exists
        self._words: list[_Word] = []  # the next one is last
        self._is_open = False  # a word may be any number of words, or is ENV{X}, which only DEFINED reads
        for token, fixed in _fixed_words(command):
            if fixed:
                self._words.append(fixed)
                continue
            for text in scope.expand(token):
                self._words.append(_Word(text, token.kind != "plain", text == token.text))
                self._is_open |= token.kind == "plain" and (is_open(text) or "{" in text)
        self._words.reverse()

    def evaluate(self) -> bool | None:
        if self._is_open:
            return None
        try:
            result = self._joined() if self._words else False
        except (IndexError, ValueError, RecursionError, re.error):
            return None
        return None if self._words else result

    def _take(self, *keywords: str) -> str | None:
        return self._words.pop().text if self._words and self._words[-1].keyword in keywords else None

    def _joined(self) -> bool | None:
        """AND and OR have the same rank. CMake reduces them in pairs, so a long mixed chain is left unknown."""
        result, joints = self._negated(), []
        while joint := self._take("AND", "OR"):
            other, decisive = self._negated(), joint == "OR"
            result = decisive if decisive in (result, other) else None if None in (result, other) else not decisive
            joints.append(joint)
        return None if len(joints) > 2 and len(set(joints)) > 1 else result

    def _negated(self) -> bool | None:
        if self._take("NOT"):
            result = self._test()
            return None if result is None else not result
        return self._test()

    def _test(self) -> bool | None:
        if self._take("("):
            result = self._joined()
            if not self._take(")"):
                raise ValueError
            return result
        word = self._words.pop()
        if word.keyword in _UNARY:
            return self._unary(word.text, self._words.pop().text)
        if self._words and self._words[-1].keyword in _BINARY:
            return self._binary(word, self._words.pop().text, self._words.pop())
        return self._truth(word)

    def _truth(self, word: _Word) -> bool | None:
        text = word.text
        if MARK in text:
            return None
        if text.upper() in TRUE or _is_false(text):
            return not _is_false(text)
        if _MAY_BE_NUMBER.match(text):
            return integer(text) != 0
        if word.quoted:
            return None if self._scope.is_set(text) else False
        value = self._scope.read(text) or ""
        return None if MARK in value else not _is_false(value)

    def _unary(self, test: str, text: str) -> bool | None:
        if test == "DEFINED":
            value = self._scope.read(text)
            return None if value and MARK in value else value is not None
        if test in ("EXISTS", "IS_DIRECTORY"):
            return self._exists(text) and (test == "EXISTS" or os.path.isdir(text))
        return None

    def _operand(self, word: _Word, first: bool) -> str:
        """A bare name that the project never sets is taken as text, unless it looks like a variable."""
        text = word.text
        if word.quoted and self._scope.is_set(text):
            raise ValueError  # under old policies, CMake reads the variable
        if word.quoted or not (
            self._scope.is_set(text) or (text.isidentifier() and (text.isupper() or (first and word.written)))
        ):
            return text
        value = self._scope.read(text)
        return text if value is None else value

    def _binary(self, left: _Word, test: str, right: _Word) -> bool | None:
        one = self._operand(left, True)
        if test == "IN_LIST":
            other = self._scope.read(right.text) or ""
        else:
            other = right.text if test == "MATCHES" else self._operand(right, False)
        if MARK in one or MARK in other or test.startswith("VERSION_"):
            return None
        if test == "IN_LIST":
            return one in split(other) if one else None
        if test == "MATCHES":
            return matches(self._scope, other, one)
        if test.startswith("STR"):
            return bool(_ORDERS[test[3:]](one, other))
        return bool(_ORDERS[test](integer(one), integer(other)))
