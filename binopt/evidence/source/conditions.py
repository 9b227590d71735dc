"""What `#if` and `if constexpr` conditions come to for one column."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Hashable, Mapping
from functools import lru_cache

from . import toolkit
from .expressions import evaluate, integer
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
_MOST_READINGS = 32
_LONGEST_READING = 4000  # tokens


class Conditions:
    """`known` has the token that each tensor macro certainly expands to, or None if it is certainly undefined."""

    def __init__(self, unit: Unit, known: Mapping[str, str | None], carriers: Collection[str]) -> None:
        self._unit, self._known, self._carriers = unit, known, carriers

    def directive(self, file: SourceFile, group: Group) -> Hashable:
        """True or False; or a value that is equal for two columns only if they take the branch alike; or None."""
        readings = self._readings(_directive_tokens(group.condition), file, group, frozenset())
        if readings is None:
            return None
        outcomes = []
        for reading in readings:
            numbered = any(token.startswith("DT_") for token in reading)
            early = numbered and group.start < self._unit.before_type_numbers.get(file, 0)
            for numbers in (toolkit.TYPE_NUMBERS, {})[: 1 + early]:
                outcome = evaluate(tuple(self._number(token, numbers) for token in reading))
                outcomes.append(bool(outcome) if isinstance(outcome, int) else outcome)
        if None in outcomes:
            return None
        return outcomes[0] if len(set(outcomes)) == 1 else tuple(outcomes)

    def constant(self, expression: Tokens, file: SourceFile, offset: int) -> bool | None:
        """The value of a C++ condition; None if it is not certain."""
        readings = self._readings(expression, file, Group(offset, file.group_at(offset)), frozenset())
        if readings is None or len(readings) > 1:
            return None
        text = _SIZEOF.sub(lambda match: str(self._unit.sizes.get(match[1], match[0])), " ".join(readings[0]))
        words = _SAME_TYPE.sub(self._same_type, text).split()
        words = [word if word in self._unit.macros else str(toolkit.TYPE_NUMBERS.get(word, word)) for word in words]
        if any(is_name(word) and after == "<" for word, after in zip(words, words[1:])):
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

    def _number(self, token: str, numbers: Mapping[str, int]) -> str:
        """`#if` reads a name that is no macro as 0."""
        if token in self._unit.macros or token in toolkit.UNSETTLED_NUMBERS:
            return token
        if token.startswith("DT_"):
            return str(numbers.get(token, 0))
        return "0" if token in toolkit.KERNEL_TYPES else token

    def _readings(self, text: Tokens, file: SourceFile, at: Group, busy: frozenset[str]) -> list[Tokens] | None:
        """The text as the preprocessor may expand it: one reading per choice of definitions. None: not understood."""
        parts = []
        count = 1
        for token in text:
            options = self._meanings(token, file, at, busy) if is_name(token) else [(token,)]
            if options is None or (count := count * len(options)) > _MOST_READINGS:
                return None
            parts.append(options)
        if sum(max(map(len, options)) for options in parts) > _LONGEST_READING:
            return None
        return [tuple(itertools.chain(*picked)) for picked in itertools.product(*parts)]

    def _meanings(self, name: str, file: SourceFile, at: Group, busy: frozenset[str]) -> list[Tokens] | None:
        tested = name.removeprefix(_IS_DEFINED)
        macros = self._unit.macros.get(tested, [])
        if tested in self._known:
            value = self._known[tested]
            if tested != name:
                return [("0",) if value is None else ("1",)]
            return [("0",)] if value is None else self._meanings(value, file, at, busy)
        if not macros and tested not in self._carriers:
            undefined = tested in toolkit.CPU_ONLY or toolkit.TENSOR_MACRO.fullmatch(tested)
            return [("0",) if undefined and not self._is_code(at) else (name,)]
        certain = len(macros) == 1 and _precedes(macros[0], file, at) and not toolkit.TENSOR_MACRO.fullmatch(tested)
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
                expanded = self._readings(_directive_tokens(macro.body), file, at, busy | {name})
                if expanded is None:
                    return None
                readings += expanded
        return readings

    @staticmethod
    def _is_code(at: Group) -> bool:
        return not at.chain


@lru_cache(maxsize=16384)
def _directive_tokens(condition: str) -> Tokens:
    condition = _HAS_FEATURE.sub(lambda match: "has$" + match[0].encode().hex(), condition)
    return tokens(_DEFINED.sub(lambda match: f" {_IS_DEFINED}{match[1] or match[2]} ", condition))


def _precedes(macro: Macro, file: SourceFile, at: Group) -> bool:
    """Whoever reaches `at` has passed this definition."""
    return macro.file is file and macro.body is not None and macro.offset < at.start and macro.group.encloses(at.parent)


def _is_operand(macro: Macro) -> bool:
    """The macro is a number or nothing at all, so its expansion cannot regroup the operators around it."""
    body = [token for token in macro.tokens if token not in ("(", ")", "-")]
    return macro.parameters is None and len(body) <= 1 and all(integer(token) is not None for token in body)
