"""A condition as the preprocessor may expand it, for the types of one column."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Hashable, Mapping
from functools import lru_cache
from typing import NamedTuple

from ...read.files.cxx import is_name, tokens
from . import toolkit
from .source_file import Group, Macro, SourceFile
from .unit import Unit

Tokens = tuple[str, ...]
Readings = list[Tokens] | None  # one for each choice of definitions; None: not understood

_HAS_FEATURE = re.compile(r"__has_\w+\s*\([^()]*\)")
_DEFINED = re.compile(r"(?<![\w$])defined(?:\s*\(\s*([\w$]+)\s*\)|\s+([\w$]+))")
IS_DEFINED = "defined$"  # in front of a name, this makes one token of the test
_OPERAND = re.compile(r"|-?\d\w*|\(-?\d\w*\)")
_MOST_READINGS = 32
_MOST_STEPS = 1000  # macros expanded for one condition
_LONGEST_READING = 4000  # tokens


class Site(NamedTuple):
    file: SourceFile
    offset: int
    group: Group | None
    in_directive: bool


Expand = Callable[[Tokens, Site], Readings]


class Expansions:
    """The columns of a table share the work: a text is expanded once, and then their types are put in."""

    def __init__(self, unit: Unit, carriers: Collection[str]) -> None:
        self.unit, self._carriers = unit, carriers
        self._shared: dict[Hashable, Readings] = {}

    def for_column(self, known: Mapping[str, str | None]) -> Expand:
        direct = _Expander(self.unit, known, self._carriers)
        if any(value is not None and direct.is_special(value) for value in known.values()):
            return direct.expand  # a type's own name is a macro
        names = frozenset(known)
        in_code = {name: name if value is None else value for name, value in known.items()}
        in_code |= {IS_DEFINED + name: "0" if value is None else "1" for name, value in known.items()}
        in_directive = in_code | {name: "0" for name, value in known.items() if value is None}

        def expand(text: Tokens, at: Site) -> Readings:
            if (key := (text, at, names)) not in self._shared:
                self._shared[key] = _Expander(self.unit, known, self._carriers, keep_known=True).expand(text, at)
            readings, given = self._shared[key], in_directive if at.in_directive else in_code
            return readings and [tuple(map(given.get, reading, reading)) for reading in readings]

        return expand


class _Expander:
    def __init__(
        self, unit: Unit, known: Mapping[str, str | None], carriers: Collection[str], keep_known: bool = False
    ) -> None:
        self._unit, self._known, self._carriers, self._keep_known = unit, known, carriers, keep_known
        self._steps = 0

    def expand(self, text: Tokens, at: Site) -> Readings:
        self._steps = _MOST_STEPS
        return self._readings(text, at, frozenset()) if len(text) <= _LONGEST_READING else None

    def _readings(self, text: Tokens, at: Site, busy: frozenset[str]) -> Readings:
        readings = [list(text)]
        for index, name in _names(text):
            if not self.is_special(name):
                continue
            self._steps -= 1
            options = self._meanings(name, at, busy) if self._steps > 0 else None
            if options is None or len(readings) * len(options) > _MOST_READINGS:
                return None
            if len(options) == 1:
                for reading in readings:
                    reading[index : index + 1] = options[0]
            else:
                readings = [[*was[:index], *option, *was[index + 1 :]] for was in readings for option in options]
            if max(map(len, readings)) > _LONGEST_READING:
                return None
        return list(map(tuple, readings))

    def is_special(self, name: str) -> bool:
        listed = name in self._unit.macros or name in self._known or name in toolkit.CPU_ONLY
        return listed or name in self._carriers or name.startswith(IS_DEFINED)

    def _meanings(self, name: str, at: Site, busy: frozenset[str]) -> Readings:
        tested = tested_name(name)
        macros = self._unit.macros.get(tested, [])
        if tested in self._known:
            if self._keep_known:
                return [(name,)]
            value = self._known[tested]
            if tested != name:
                return [("0",) if value is None else ("1",)]
            return [("0" if at.in_directive else name,)] if value is None else self._meanings(value, at, busy)
        if not macros and tested not in self._carriers:
            return [("0",) if tested in toolkit.CPU_ONLY and at.in_directive else (name,)]
        certain = len(macros) == 1 and _precedes(macros[0], at) and not toolkit.TENSOR_MACRO.fullmatch(tested)
        if tested != name:
            return [("1",) if certain else (name,)]
        if not macros or name in busy or len(busy) > 8 or toolkit.TENSOR_MACRO.fullmatch(name):
            return None
        if name not in self._carriers and not certain and all(map(_is_operand, macros)):
            return [(name,)]
        readings: list[Tokens] = [] if certain else [(name,)]
        for macro in macros:
            if macro.parameters is not None:
                return None
            if macro.body is not None:
                expanded = self._readings(directive_tokens(macro.body), at, busy | {name})
                if expanded is None:
                    return None
                readings += expanded
        return readings


def tested_name(name: str) -> str:
    return name.removeprefix(IS_DEFINED)


@lru_cache(maxsize=16384)
def directive_tokens(condition: str) -> Tokens:
    condition = _HAS_FEATURE.sub(lambda match: "has$" + match[0].encode().hex(), condition)
    return tokens(_DEFINED.sub(lambda match: f" {IS_DEFINED}{match[1] or match[2]} ", condition))


@lru_cache(maxsize=16384)
def _names(text: Tokens) -> list[tuple[int, str]]:
    """From the last to the first, so that replacing one does not move the rest."""
    return [(index, token) for index, token in enumerate(text) if is_name(token)][::-1]


def _precedes(macro: Macro, at: Site) -> bool:
    """Whoever reaches `at` has passed this definition."""
    earlier = macro.file is at.file and macro.offset < at.offset
    return earlier and macro.body is not None and macro.group.encloses(at.group)


def _is_operand(macro: Macro) -> bool:
    """The macro is a number or nothing at all, so its expansion cannot regroup the operators around it."""
    return macro.parameters is None and _OPERAND.fullmatch("".join(macro.tokens)) is not None
