"""What `#if` and `if constexpr` conditions come to for one column."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Hashable, Mapping
from functools import cache, lru_cache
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
_GIVEN = toolkit.KERNEL_TYPES.union(
    prefix + name for name in (*toolkit.TYPE_NUMBERS, *toolkit.SOC_MACRO_NAMES) for prefix in ("", _IS_DEFINED)
)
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
    """`known` has the token that each tensor macro certainly expands to, or None if it is certainly undefined."""

    def __init__(
        self, unit: Unit, known: Mapping[str, str | None], carriers: Collection[str], target: toolkit.Target
    ) -> None:
        self._unit, self._known, self._carriers, self._target = unit, known, carriers, target
        self._steps = 0

    def directive(self, file: SourceFile, group: Group) -> Hashable:
        """True or False; or a value that is equal for two columns only if they take the branch alike; or None."""
        if group.condition == "1":
            return True
        site = _Site(file, group.start, group.parent, True)
        readings = self._expand(_directive_tokens(group.condition), site)
        if readings is None:
            return None
        outcomes = []
        for reading in readings:
            too_soon = "DT_" in "".join(reading) and group.start < self._unit.before_type_numbers.get(file, 0)
            own = frozenset(name for name in _GIVEN.intersection(reading) if _tested(name) in self._unit.macros)
            outcomes.append(_outcomes(reading, own, self._target, too_soon))
        distinct = set().union(*outcomes)
        if None in distinct:
            return None
        return distinct.pop() if distinct in ({True}, {False}) else (group.start, *outcomes)

    def constant(self, expression: Tokens, file: SourceFile, offset: int) -> bool | None:
        """The value of a C++ condition; None if it is not certain."""
        readings = self._expand(expression, _Site(file, offset, file.group_at(offset), False))
        if readings is None or len(readings) > 1:
            return None
        text = _SIZEOF.sub(lambda match: str(self._unit.size(match[1]) or match[0]), " ".join(readings[0]))
        words = _SAME_TYPE.sub(self._same_type, text).split()
        words = [word if word in self._unit.macros else str(toolkit.TYPE_NUMBERS.get(word, word)) for word in words]
        if any(is_name(word) and after == "<" for word, after in itertools.pairwise(words)):
            return None  # a template's arguments, perhaps
        outcome = evaluate(tuple(words))
        return bool(outcome) if isinstance(outcome, int) else None

    def _same_type(self, match: re.Match[str]) -> str:
        pair = {name for name in match.groups() if name}
        sizes = set(map(self._unit.size, pair))
        if None in sizes or any(map(self._unit.meanings, pair)):
            return match[0]
        if len(pair) == 1:
            return "true"
        return "false" if len(sizes) > 1 or pair <= toolkit.DISTINCT_TYPES else match[0]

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
        return listed or name in self._carriers or name.startswith(_IS_DEFINED)

    def _meanings(self, name: str, at: _Site, busy: frozenset[str]) -> list[Tokens] | None:
        tested = _tested(name)
        macros = self._unit.macros.get(tested, [])
        if tested in self._known:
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
                expanded = self._readings(_directive_tokens(macro.body), at, busy | {name})
                if expanded is None:
                    return None
                readings += expanded
        return readings


def _tested(name: str) -> str:
    return name.removeprefix(_IS_DEFINED)


@lru_cache(maxsize=16384)
def _outcomes(reading: Tokens, own: frozenset[str], target: toolkit.Target, too_soon: bool) -> tuple[Hashable, ...]:
    """The value under each toolkit. The names in `own` are macros of the project, so they stay as they are."""
    names = sorted(_GIVEN.intersection(reading) - own)
    settings = [tuple(given.get(name, name) for name in names) for given in _settings(target, too_soon)]
    values = {}
    for setting in set(settings):
        value = evaluate(tuple(map(dict(zip(names, setting)).get, reading, reading)))
        values[setting] = bool(value) if isinstance(value, int) else value
    return tuple(values[setting] for setting in settings)


@cache
def _settings(target: toolkit.Target, too_soon: bool) -> list[dict[str, str]]:
    """What `#if` reads for the toolkit's own names: 0 for one that is no macro. The build may define any other name."""
    numberings = [toolkit.TYPE_NUMBERS, *[toolkit.EARLY_TYPE_NUMBERS] * target.early, *[{}] * too_soon]
    settings = []
    for numbers, soc in itertools.product(numberings, target.socs):
        macros = {name: numbers.get(name) for name in toolkit.TYPE_NUMBERS} | dict(soc)
        given = dict.fromkeys(toolkit.KERNEL_TYPES, "0") | {name: str(value or 0) for name, value in macros.items()}
        settings.append(given | {_IS_DEFINED + name: str(int(value is not None)) for name, value in macros.items()})
    return settings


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
