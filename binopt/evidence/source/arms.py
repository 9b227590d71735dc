"""The choices that a compiler makes without generating code for the loser: `if constexpr` and `std::conditional`.

There is no parser here. A choice is recognised only where its brackets match on their own, and any other text is live.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ...base.lazy import attached
from ...read.files.cxx import MARK_ELSE, MARK_ENDIF, MARK_IF, MARK_INCLUDE, is_name, located_tokens, tokens
from .source_file import Macro, SourceFile

_BRACKET = re.compile(f"[(){{}}{MARK_IF}{MARK_ELSE}{MARK_ENDIF}{MARK_INCLUDE}]")
_OPENING = {")": "(", "}": "{", MARK_ENDIF: MARK_IF, MARK_ELSE: MARK_IF}
_IF_CONSTEXPR = re.compile(r"if(?<!\wif)\s+constexpr\s*(?=\()")
_IF = re.compile(r"\s*if\b(?:\s+constexpr)?\s*(?=\()")
_BLOCK = re.compile(r"\s*(?=\{)")
_ELSE = re.compile(r"\s*else\b")
_CONDITIONAL = re.compile(r"[sS]td(?<!\w...)\s*::\s*conditional(?:_t)?\s*<")
_STATEMENT_END = re.compile(r"[;{}\x01-\x05]")
_CALLEE = re.compile(r"\s*[\w$]+")  # read backwards
_SAME_TYPE = ("is_same", "is_same_v", "IsSameType")
_MOST_CHOICES = 1000  # in one file; past this, every arm counts as live
_LONGEST_TYPE = 5000  # characters


class Extent(NamedTuple):
    start: int
    end: int


class Choice(NamedTuple):
    condition: Extent
    then: Extent
    otherwise: Extent  # empty if there is none, or if it was not recognised


@dataclass(eq=False)
class Layout:
    """The bracket structure of a file's code, or of a macro's body."""

    code: str

    @cached_property
    def closing(self) -> dict[int, int]:
        """For each opening bracket, its partner; only if all between them is balanced in each `#if` branch."""
        pairs: dict[int, int] = {}
        stack: list[tuple[str, int]] = []
        for match in _BRACKET.finditer(self.code):
            bracket = match[0]
            if bracket in ("(", "{", MARK_IF):
                stack.append((bracket, match.start()))
            elif not stack or stack[-1][0] != _OPENING.get(bracket):
                stack.clear()
            elif bracket != MARK_ELSE:
                pairs[stack.pop()[1]] = match.start()
        return pairs

    @cached_property
    def choices(self) -> list[Choice]:
        statements, types = (list(pattern.finditer(self.code)) for pattern in (_IF_CONSTEXPR, _CONDITIONAL))
        if len(statements) + len(types) > _MOST_CHOICES:
            return []
        found = [choice for match in statements if (choice := self._statement(match.end()))]
        done = 0
        for match in types:
            if match.start() >= done:
                stop = _STATEMENT_END.search(self.code, match.end(), match.end() + _LONGEST_TYPE)
                done = stop.start() if stop else match.end() + _LONGEST_TYPE
                found += _TypeChoices(self.code, match.start(), done).all()
        return found

    def call_around(self, at: int) -> Extent | None:
        """The outermost parentheses around the offset, with the name before them."""
        index = bisect_right(self._calls, (at, len(self.code) + 1)) - 1
        if index < 0 or at >= self._calls[index].end:
            return None
        start, end = self._calls[index]
        callee = _CALLEE.match(self.code[max(0, start - 200) : start][::-1])
        return Extent(start - callee.end() if callee else start, end)

    @cached_property
    def _calls(self) -> list[Extent]:
        """The outermost pairs of parentheses, whatever lies between them. Pairs that touch count as one."""
        found: list[Extent] = []
        depth = start = 0
        for match in re.finditer(r"[()]", self.code):
            if match[0] == "(":
                if not depth:
                    touches = found and not self.code[found[-1].end : match.start()].strip()
                    start = found.pop().start if touches else match.start()
                depth += 1
            elif depth and not (depth := depth - 1):
                found.append(Extent(start, match.end()))
        return found + ([Extent(start, len(self.code))] if depth > 0 else [])

    def _statement(self, parenthesis: int) -> Choice | None:
        then = self._block_after(parenthesis)
        if then is None:
            return None
        keyword = _ELSE.match(self.code, then.end)
        start = keyword.end() if keyword else then.end
        end = self._end_of_else(start) if keyword else start
        return Choice(Extent(parenthesis + 1, self.closing[parenthesis]), then, Extent(start, end))

    def _end_of_else(self, at: int) -> int:
        """How far the text after an `else` certainly belongs to it."""
        while head := _IF.match(self.code, at):
            block = self._block_after(head.end())
            if block is None:
                return at
            if not (keyword := _ELSE.match(self.code, block.end)):
                return block.end
            at = keyword.end()
        block = self._block(at)
        return block.end if block else at

    def _block_after(self, parenthesis: int) -> Extent | None:
        return self._block(self.closing[parenthesis] + 1) if parenthesis in self.closing else None

    def _block(self, at: int) -> Extent | None:
        brace = _BLOCK.match(self.code, at)
        return Extent(brace.end(), self.closing[brace.end()] + 1) if brace and brace.end() in self.closing else None


@attached
def layout_of(source: SourceFile | Macro) -> Layout:
    return Layout((source.body or "") if isinstance(source, Macro) else source.code)


class _TypeChoices:
    """The `std::conditional`s in one statement whose arms are plain names, or conditionals again."""

    def __init__(self, code: str, start: int, end: int) -> None:
        self._tokens = (*tokens(code[start:end]), "", "", "")
        self._offsets = [*(at for at, _ in located_tokens(code, start, end)), end, end, end]
        self._ends: dict[int, int | None] = {}
        self._found: list[Choice] = []

    def all(self) -> Iterator[Choice]:
        for index in reversed(range(len(self._tokens))):  # inner ones first, so that nothing recurses
            if self._tokens[index] in ("std", "Std"):
                self._ends[index] = self._conditional(index)
        yield from self._found

    def _conditional(self, at: int) -> int | None:
        if self._tokens[at + 1 : at + 4] not in (("::", "conditional_t", "<"), ("::", "conditional", "<")):
            return None
        marks = [at + 3]
        for read, separator in ((self._condition, ","), (self._arm, ","), (self._arm, ">")):
            end = read(marks[-1] + 1)
            if end is None or self._tokens[end] != separator:
                return None
            marks.append(end)
        end = marks[-1] + 1
        if self._tokens[at + 2] == "conditional":
            if self._tokens[end : end + 2] != ("::", "type"):
                return None
            end += 2
        parts = (Extent(self._offsets[left] + 1, self._offsets[right]) for left, right in pairwise(marks))
        self._found.append(Choice(*parts))
        return end

    def _condition(self, at: int) -> int | None:
        depth = 0
        while (token := self._tokens[at]) and (depth or token != ","):
            if token in _SAME_TYPE and self._tokens[at + 1 : at + 6 : 2] == ("<", ",", ">"):
                at += 5
            elif token in ("<", ">") and not depth:
                return None
            depth += (token == "(") - (token == ")")
            at += 1
        return at

    def _arm(self, at: int) -> int | None:
        at += self._tokens[at] == "typename"
        while is_name(self._tokens[at]):
            if end := self._ends.get(at):
                return end
            if self._tokens[at + 1] != "::":
                return at + 1
            at += 2
        return None
