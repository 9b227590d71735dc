"""What `#if` and `if constexpr` conditions come to for one column."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Hashable, Mapping
from functools import lru_cache
from typing import NamedTuple

from . import toolkit
from .expressions import evaluate
from .files import Group, Macro, SourceFile
from .lexer import is_name, tokens
from .unit import Unit

Tokens = tuple[str, ...]

_HAS_FEATURE = re.compile(r"__has_\w+\s*\([^()]*\)")
_DEFINED = re.compile(r"(?<![\w$])defined(?:\s*\(\s*([\w$]+)\s*\)|\s+([\w$]+))")
_IS_DEFINED = "defined$"  # in front of a name, this makes one token of the test
_SIZEOF = re.compile(r"(?<!\S)sizeof \( ([\w$]+) \)")
_SAME_TYPE = re.compile(
    r"(?<!\S)(?<!:: )(?:AscendC :: )?(?:(?:std|Std) :: is_same_v < ([\w$]+) , ([\w$]+) >"
    r"|(?:(?:std|Std) :: is_same|IsSameType) < ([\w$]+) , ([\w$]+) > :: value)"
)
_OPERAND = re.compile(r"|-?\d\w*|\(-?\d\w*\)")
_MOST_READINGS = 32
_MOST_STEPS = 1000  # macros expanded for one condition
_LONGEST_READING = 4000  # tokens


class _Site(NamedTuple):
    file: SourceFile
    offset: int
    group: Group | None
    in_directive: bool


class Conditions:
    """`known` has the token that each tensor macro certainly expands to, or None if it is certainly undefined.

    `early` allows for a toolkit that lacks the later DT_* numbers.
    """

    def __init__(self, unit: Unit, known: Mapping[str, str | None], carriers: Collection[str], early: bool) -> None:
        self._unit, self._known, self._carriers = unit, known, carriers
        self._numberings = [toolkit.TYPE_NUMBERS, *[toolkit.EARLY_TYPE_NUMBERS] * early]
        self._steps = 0

    def directive(self, file: SourceFile, group: Group) -> Hashable:
        """True or False; or a value that is equal for two columns only if they take the branch alike; or None."""
        site = _Site(file, group.start, group.parent, True)
        readings = self._expand(_directive_tokens(group.condition), site)
        if readings is None:
            return None
        outcomes = []
        for reading in readings:
            numbered = "DT_" in "".join(reading)
            too_soon = numbered and group.start < self._unit.before_type_numbers.get(file, 0)
            for numbers in self._numberings + [{}] * too_soon:
                outcome = evaluate(self._with_numbers(reading, numbers))
                outcomes.append(bool(outcome) if isinstance(outcome, int) else outcome)
        if None in outcomes:
            return None
        return outcomes[0] if len(set(outcomes)) == 1 else (group.start, *outcomes)

    def constant(self, expression: Tokens, file: SourceFile, offset: int) -> bool | None:
        """The value of a C++ condition; None if it is not certain."""
        readings = self._expand(expression, _Site(file, offset, file.group_at(offset), False))
        if readings is None or len(readings) > 1:
            return None
        text = _SIZEOF.sub(lambda match: str(self._unit.sizes.get(match[1], match[0])), " ".join(readings[0]))
        words = _SAME_TYPE.sub(self._same_type, text).split()
        words = [word if word in self._unit.macros else str(toolkit.TYPE_NUMBERS.get(word, word)) for word in words]
        if any(is_name(word) and after == "<" for word, after in itertools.pairwise(words)):
            return None  # a template's arguments, perhaps
        outcome = evaluate(tuple(words))
        return bool(outcome) if isinstance(outcome, int) else None

    def _same_type(self, match: re.Match[str]) -> str:
        pair = {name for name in match.groups() if name}
        sizes = {self._unit.sizes.get(name) for name in pair}
        if None in sizes or any(name in pair for name, _ in self._unit.renamed_types):
            return match[0]
        if len(pair) == 1:
            return "true"
        return "false" if len(sizes) > 1 or pair <= toolkit.DISTINCT_TYPES else match[0]

    def _with_numbers(self, reading: Tokens, numbers: Mapping[str, int]) -> Tokens:
        """`#if` reads a name that is no macro as 0."""
        values = {
            name: str(numbers.get(name, 0))
            for name in set(reading) - toolkit.UNSETTLED_NUMBERS
            if (name.startswith("DT_") or name in toolkit.KERNEL_TYPES) and name not in self._unit.macros
        }
        return tuple(map(values.get, reading, reading))

    def _expand(self, text: Tokens, at: _Site) -> list[Tokens] | None:
        self._steps = _MOST_STEPS
        return self._readings(text, at, frozenset()) if len(text) <= _LONGEST_READING else None

    def _readings(self, text: Tokens, at: _Site, busy: frozenset[str]) -> list[Tokens] | None:
        """The text as the preprocessor may expand it: one reading per choice of definitions. None: not understood."""
        readings = [list(text)]
        for index, name in _names(text):
            if not self._is_special(name):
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

    def _is_special(self, name: str) -> bool:
        listed = name in self._unit.macros or name in self._known or name in toolkit.CPU_ONLY
        return listed or "DTYPE_" in name or name.startswith(_IS_DEFINED)

    def _meanings(self, name: str, at: _Site, busy: frozenset[str]) -> list[Tokens] | None:
        tested = name.removeprefix(_IS_DEFINED)
        macros = self._unit.macros.get(tested, [])
        if tested in self._known:
            value = self._known[tested]
            if tested != name:
                return [("0",) if value is None else ("1",)]
            return [("0" if at.in_directive else name,)] if value is None else self._meanings(value, at, busy)
        if not macros and tested not in self._carriers:
            undefined = tested in toolkit.CPU_ONLY or toolkit.TENSOR_MACRO.fullmatch(tested)
            return [("0",) if undefined and at.in_directive else (name,)]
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
                expanded = self._readings(_directive_tokens(macro.body), at, busy | {name})
                if expanded is None:
                    return None
                readings += expanded
        return readings


@lru_cache(maxsize=16384)
def _directive_tokens(condition: str) -> Tokens:
    condition = _HAS_FEATURE.sub(lambda match: "has$" + match[0].encode().hex(), condition)
    return tokens(_DEFINED.sub(lambda match: f" {_IS_DEFINED}{match[1] or match[2]} ", condition))


@lru_cache(maxsize=16384)
def _names(text: Tokens) -> list[tuple[int, str]]:
    """From the last to the first, so that replacing one does not move the rest."""
    return [(index, token) for index, token in enumerate(text) if is_name(token)][::-1]


def _precedes(macro: Macro, at: _Site) -> bool:
    """Whoever reaches `at` has passed this definition."""
    earlier = macro.file is at.file and macro.offset < at.offset
    return earlier and macro.body is not None and macro.group.encloses(at.group)


def _is_operand(macro: Macro) -> bool:
    """The macro is a number or nothing at all, so its expansion cannot regroup the operators around it."""
    return macro.parameters is None and _OPERAND.fullmatch("".join(macro.tokens)) is not None
