"""Where a stretch of code names a tensor's type, in what way, and under which compile-time choices."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from . import toolkit
from .arms import Choice, Extent, Layout
from .files import Group, Macro, SourceFile
from .lexer import WORD, is_name, occurrences, tokens
from .unit import Unit

# "size": as sizeof(NAME). "type": in any other way. "text": a macro may see its spelling, so no rule applies.
Manner = Literal["size", "type", "text"]

_SIZEOF_BEFORE = re.compile(r"(?<![\w$])sizeof\s*\(\s*\Z")
_SIZEOF_AFTER = re.compile(r"\s*\)(?!\s*[(\[{])")
_ARGUMENT = re.compile(r"\s*\(\s*(0|[1-9]\d{0,3})\s*\)")
_CALLEE = re.compile(r"[\w$]+(?=\s*\Z)")
_CONSTANT = re.compile(
    r"constexpr\s+(?:static\s+)?(?:const\s+)?(auto|bool|int|(?:std::)?size_t|u?int(?:8|16|32|64)_t)\s+(\w+)\s*=([^;{}]*);"
)
_COMPARISONS = r"==|!=|<=|>=|&&|\|\|"
_READ_BEFORE = re.compile(r"(?:[=!<+\-/%|?]|\bif\s*(?:constexpr\s*)?\(+)\s*\Z")
_READ_AFTER = re.compile(rf"\s*(?:{_COMPARISONS}|[+\-*/%?])")
_STATEMENT_START = re.compile(r"(?:\A|[;{}\x01-\x05])\s*(?:(?:static|inline)\s+)*\Z")
_LONGEST_TEST = 2000  # tokens


@dataclass(eq=False)
class Test:
    """The condition of a choice, with the project's constants spelled out."""

    tokens: tuple[str, ...]
    offset: int


class Guard(NamedTuple):
    """Code is generated only if `test` comes out as `wanted`, and likewise for the guards further out."""

    test: Test
    wanted: bool
    outer: Guard | None


class Use(NamedTuple):
    name: str
    manner: Manner
    group: Group
    guard: Guard | None
    test: Test | None  # the condition that the use is part of
    argument: int | None  # as in NAME(3)


class Region:
    """A file's code or a macro's body, as one unit reads it."""

    def __init__(self, unit: Unit, source: SourceFile | Macro, names: Collection[str], quoted: bool = False) -> None:
        self._unit, self._names, self._quoted = unit, names, quoted
        self._macro = source if isinstance(source, Macro) else None
        self.file = source.file if isinstance(source, Macro) else source
        self._base = self._macro.offset if self._macro else 0
        self._layout = _layout(source)
        self._code = self._layout.code

    @cached_property
    def uses(self) -> dict[Use, int]:
        """Each kind of use of the names, with the offset in the file of its first instance."""
        places = sorted((at, name) for name in self._names for at in self._find(name))
        if not places:
            return {}
        as_text = self._quoted or any(self._find(name) for name in self._unit.unruly)
        arms = [] if as_text else sorted(self._arms(), key=lambda arm: (-arm[0].start, arm[0].end))
        found: dict[Use, int] = {}
        around: list[tuple[int, Guard | None, Test | None]] = [(len(self._code) + 1, None, None)]
        for at, name in places:
            while arms and arms[-1][0].start <= at:
                extent, test, wanted = arms.pop()
                while around[-1][0] <= extent.start:
                    around.pop()
                end, guard, _ = around[-1]
                end = min(end, extent.end)
                around.append((end, guard, test) if wanted is None else (end, Guard(test, wanted, guard), None))
            while around[-1][0] <= at:
                around.pop()
            group = self._macro.group if self._macro else self.file.group_at(at)
            manner = "text" if as_text else self._manner(at, name)
            index = _ARGUMENT.match(self._code, at + len(name))
            _, guard, within = around[-1]
            if guard and (call := self._call_around(at)) and toolkit.SCANNED_CALL.match(self._code, call.start):
                guard = within = None
            use = Use(name, manner, group, guard, within, int(index[1]) if index else None)
            found.setdefault(use, self._base + at)
        return found

    def _find(self, name: str) -> list[int]:
        if self._macro is None:
            return self.file.find(name)
        return occurrences(self._code, name) if name in self._macro.words else []

    def _manner(self, at: int, name: str) -> Manner:
        end = at + len(name)
        sized = _SIZEOF_AFTER.match(self._code, end) and _SIZEOF_BEFORE.search(self._code, max(0, at - 40), at)
        if (sized or name in self._unit.macros) and self._may_be_quoted(at, end):
            return "text"
        return "size" if sized else "type"

    def _may_be_quoted(self, start: int, end: int) -> bool:
        """A macro with # or ## is, or is passed to, a call around this name or by this name."""
        if not self._quotes:
            return False
        call = self._call_around(start) or self._call_around(len(self._code) - len(self._code[end:].lstrip()))
        return call is not None and any(call.start <= at < call.end and at != start for at in self._quotes)

    @cached_property
    def _quotes(self) -> list[int]:
        found = [at for name in self._unit.quoting for at in self._find(name)]
        return found + [match.start() for match in re.finditer("#", self._code) if self._macro]

    def _call_around(self, at: int) -> Extent | None:
        """The outermost parentheses around the offset, with the name before them."""
        pairs = self._layout.parentheses
        index = bisect_right(pairs, (at, len(self._code) + 1)) - 1
        if index < 0 or at >= pairs[index].end:
            return None
        start, end = pairs[index]
        callee = _CALLEE.search(self._code, max(0, start - 200), start)
        return Extent(callee.start() if callee else start, end)

    def _arms(self) -> Iterator[tuple[Extent, Test, bool | None]]:
        """The parts of each choice that can depend on a tensor: its condition (None) and its two arms."""
        for choice in self._layout.choices:
            test = self._test(choice)
            if test is not None and not self._call_around(choice.condition.start - 2):
                yield from ((choice.condition, test, None), (choice.then, test, True), (choice.otherwise, test, False))

    def _test(self, choice: Choice) -> Test | None:
        start, end = choice.condition
        words = WORD.findall(self._code, start, end)
        if not any(word in self._names or word in self._constants for word in words):
            return None
        spelled = self._spell_out(tokens(self._code[start:end]), start)
        if spelled is None or not any(token in self._names for token in spelled):
            return None
        if self._macro and not set(spelled).isdisjoint(self._macro.parameters or ()):
            return None
        return Test(spelled, self._base + start)

    def _spell_out(self, expression: tuple[str, ...], at: int, depth: int = 0) -> tuple[str, ...] | None:
        """The expression with each constant that is certainly in scope replaced by its definition."""
        if depth and any(token in self._unit.macros and token not in self._names for token in expression):
            return None
        spelled: list[str] = []
        for before, token in zip(("", *expression), expression):
            constant = self._constant(token, at) if before not in ("::", ".", "->") and depth < 8 else None
            inner = constant and self._spell_out(tokens(constant[3]), constant.start(), depth + 1)
            if not constant or not inner:
                spelled.append(token)
            elif constant[1] == "auto":
                spelled += ("(", *inner, ")")
            elif constant[1] == "bool":
                spelled += ("(", "!", "!", "(", *inner, ")", ")")
            else:  # the value must fit any integer type; a division by zero leaves the test undecided
                spelled += ("(", "(", *inner, ")", "/", "(", "(", *inner, ")", "<=", "127", ")", ")")
            if len(spelled) > _LONGEST_TEST:
                return None
        return tuple(spelled)

    @cached_property
    def _constants(self) -> dict[str, list[re.Match[str]]]:
        return {} if self._macro else _constants(self.file)

    def _constant(self, name: str, at: int) -> re.Match[str] | None:
        """The declaration that the name means at this offset, if no other can be in the way."""
        declared = next((match for match in reversed(self._constants.get(name, ())) if match.end() <= at), None)
        if declared is None or name in self._unit.macros:
            return None
        start, code = declared.start(), self._code
        if not self.file.group_at(start).encloses(self.file.group_at(at)) or self._call_around(start):
            return None
        if not _STATEMENT_START.search(code, max(0, start - 400), start):
            return None
        depth = self._depth_gained(declared.end(), at)
        if depth is None or any(name in macro.words for macro in self._unit.definitions):
            return None
        if depth == 0:  # only a template parameter can come between
            places = self.file.find(name)
            between = places[bisect_right(places, declared.end()) : bisect_right(places, at)]
            return declared if all(_is_read(code, place, name) for place in between) else None
        # A scope further in may have a name of its own: a local, or a member declared anywhere in the unit.
        for file in self._unit.edges:
            own = {match.start(2) for match in _constants(file).get(name, ()) if _is_twin(match, declared)}
            if not all(place in own or _is_read(file.code, place, name) for place in file.find(name)):
                return None
        return declared

    def _depth_gained(self, start: int, end: int) -> int | None:
        """How many more braces are open at `end`; None if the scope of `start` may have closed by then."""
        depth, closing = 0, self._layout.closing
        brace = re.compile("[{}\x04]")
        while match := brace.search(self._code, start, end):
            if match[0] != "{" or match.start() not in closing:
                return None
            inside = closing[match.start()] >= end
            depth += inside
            start = match.end() if inside else closing[match.start()] + 1
        return depth


def _is_twin(one: re.Match[str], other: re.Match[str]) -> bool:
    """Both declare the same value, whichever scope they are in."""
    if one is other:
        return True
    value = tokens(one[3])
    sized = len(value) == 4 and value[:2] == ("sizeof", "(") and re.fullmatch(r"u?int\d+_t|DTYPE_\w*[^_]", value[2])
    return one[1] == other[1] and value == tokens(other[3]) and bool(sized or not any(map(is_name, value)))


def _is_read(code: str, at: int, name: str) -> bool:
    """The name is an operand here, so this is no declaration of it."""
    return bool(_READ_AFTER.match(code, at + len(name)) or _READ_BEFORE.search(code, max(0, at - 60), at))


@lru_cache(maxsize=8192)
def _layout(source: SourceFile | Macro) -> Layout:
    return Layout(source.body or "" if isinstance(source, Macro) else source.code)


@lru_cache(maxsize=8192)
def _constants(file: SourceFile) -> dict[str, list[re.Match[str]]]:
    found: dict[str, list[re.Match[str]]] = {}
    for match in _CONSTANT.finditer(file.code):
        found.setdefault(match[2], []).append(match)
    return found
