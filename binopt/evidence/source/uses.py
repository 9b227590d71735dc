"""Where a stretch of code names a tensor's type, in what way, and under which compile-time choices."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from ...read.files.cxx import WORD, occurrences, tokens
from . import toolkit
from .arms import Choice, Extent, layout_of
from .constants import Constants
from .source_file import Group, Macro, SourceFile
from .unit import Unit

# "size": as sizeof(NAME). "type": in any other way. "text": a macro may see its spelling, so no rule applies.
Manner = Literal["size", "type", "text"]

_SIZEOF_BEFORE = re.compile(r"(?<![\w$])sizeof\s*\(\s*\Z")
_SIZEOF_AFTER = re.compile(r"\s*\)(?!\s*[(\[{])")
_ARGUMENT = re.compile(r"\s*\(\s*(0|[1-9]\d{0,3})\s*\)")
_OPENING = re.compile(r"\s*(?=\()")


@dataclass(eq=False)
class Test:
    """The condition of a choice, with the project's constants spelled out."""

    tokens: tuple[str, ...]
    offset: int


@dataclass(eq=False)
class Guard:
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
        self._unit, self._names = unit, names
        self._quoted = quoted or (isinstance(source, Macro) and source.name in unit.quoting)
        self._macro = source if isinstance(source, Macro) else None
        self.file = source.file if isinstance(source, Macro) else source
        self._base = self._macro.offset if self._macro else 0
        self._layout = layout_of(source)
        self._code = self._layout.code
        self._constants = None if self._macro else Constants(unit, self.file, names)

    @cached_property
    def uses(self) -> dict[Use, int]:
        """Each kind of use of the names, with the offset in the file of its first instance."""
        places = sorted((at, name) for name in self._names for at in self._find(name))
        if not places:
            return {}
        as_text = self._quoted or any(self._find(name) for name in self._unit.syntax_changing_macros)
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
            if guard and (call := self._layout.call_around(at)) and toolkit.SCANNED_CALL.match(self._code, call.start):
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
        opening = _OPENING.match(self._code, end)
        call = self._layout.call_around(start) or (opening and self._layout.call_around(opening.end()))
        return bool(call and bisect_left(self._quotes, call.start) < bisect_left(self._quotes, call.end))

    @cached_property
    def _quotes(self) -> list[int]:
        return sorted(at for name in self._unit.quoting for at in self._find(name))

    def _arms(self) -> Iterator[tuple[Extent, Test, bool | None]]:
        """The parts of each choice that can depend on a tensor: its condition (None) and its two arms."""
        for choice in self._layout.choices:
            test = self._test(choice)
            if test is not None and not self._layout.call_around(choice.condition.start - 2):
                yield from ((choice.condition, test, None), (choice.then, test, True), (choice.otherwise, test, False))

    def _test(self, choice: Choice) -> Test | None:
        start, end = choice.condition
        words = WORD.findall(self._code, start, end)
        if not any(word in self._names or word in (self._constants or ()) for word in words):
            return None
        spelled = tokens(self._code[start:end])
        spelled = self._constants.spell_out(spelled, start) if self._constants else spelled
        if not any(token in self._names for token in spelled):
            return None
        if self._macro and not set(spelled).isdisjoint(self._macro.parameters or ()):
            return None
        return Test(spelled, self._base + start)
