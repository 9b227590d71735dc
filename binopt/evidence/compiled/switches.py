"""The macros that a real build may define in more than one way, and a way for each branch that they choose."""

from __future__ import annotations

import operator
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from ...base.findings import Span
from ...read.files.cxx import WORD, tokens
from ...read.files.includers import reachable
from ..source.source_file import Macro, SourceFile
from ..source.unit import Unit
from .view import Unknown

# The column, the core or the tiling key settles these; or a build for the NPU never has them.
_SETTLED = re.compile(
    r"(?:ORIG_)?DTYPE_\w+|DT_\w+|FORMAT_\w+|TILING_KEY_(?:VAR|IS|LIST)|ASCENDC_TPL_KERNEL"
    r"|__(?:CCE|CCE_AICORE|CCE_IS_AICORE|NPU_ARCH|DAV_(?:VEC|CUBE|[A-Z]?\d{3}\w*))__"
    r"|__(?:CCE_[KU]T_TEST|DAV_FPGA|(?:ASC_)?NPU_HOST)__|ASCENDC_CPU_DEBUG"
    r"|\d\w*|defined|true|false|and|or|not|__cplusplus|__has_include"
)
_DRIVERS = {"DETERMINISTIC_MODE": (0, 1)}  # the compile script's own, with all their values
_SECOND_CORE = "__DAV_M200_VEC__"  # the driver may compile a kernel for ascend310p once more, with this
_HAS_INCLUDE = re.compile(r"__has_include\s*\([^()]*\)")
_DEFINED = re.compile(r"\bdefined\s*\(?\s*[\w$]+")
_NUMBER = re.compile(r"(0[xX][\da-fA-F]+|0|[1-9]\d*)[uUlL]*")
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
_MOST_SPELLINGS = 200  # of one condition, with the project's macros expanded


class Switches:
    """`fixed` are macros that the vendor's headers define in every build. `present` are all that are defined now."""

    def __init__(
        self, unit: Unit, files: Sequence[SourceFile], fixed: Collection[str], present: Collection[str] = ()
    ) -> None:
        self._unit, self._files, self._fixed, self._present = unit, files, fixed, present

    @cached_property
    def names(self) -> list[str]:
        named = frozenset[str]().union(*(file.words for file in self._files))
        tested = {word for _, condition in self._conditions for word in WORD.findall(condition)}
        given = self._unit.options.settable.union(_DRIVERS)
        return sorted({*filter(self._is_open, reached(self._unit, tested)), *(given & reached(self._unit, named))})

    def ways(self, name: str) -> list[str]:
        """The directives to start a kernel with, besides none. Raises Unknown."""
        values = _DRIVERS.get(name) or self._telling_values(name)
        undefined = [f"#undef {name}\n"] if name in self._present else []
        return [*undefined, *(f"#undef {name}\n#define {name} {value}\n" for value in values)]

    def _is_open(self, name: str) -> bool:
        if name == _SECOND_CORE:
            return "__DAV_M200__" in self._present
        if _SETTLED.fullmatch(name) or name in self._fixed:
            return False
        definitions = (macro for macro in self._unit.macros.get(name, ()) if macro.body is not None)
        return all(map(_is_default, definitions))  # else the project's code or its build settles it

    @cached_property
    def _conditions(self) -> list[tuple[Span, str]]:
        guards = {macro.group for file in self._files for macro in file.macros if _is_guarded(macro)}
        return [
            (file.span(group.start), _HAS_INCLUDE.sub("0", group.condition))
            for file in self._files
            for chain in file.chains
            for group in chain
            if group not in guards
        ]

    def _telling_values(self, name: str) -> list[int]:
        """One value for each way in which the comparisons with it can come out."""
        carriers = self._unit.dependents([name])
        for file in self._files:
            for at in (at for word in sorted(carriers & file.words) for at in file.find(word)):
                raise Unknown(f"its code uses {name}, whose value the build may set", file.span(at))
        comparisons = {
            found
            for span, condition in self._conditions
            if not carriers.isdisjoint(WORD.findall(condition))
            for found in self._comparisons(name, carriers, condition, span)
        }
        if not comparisons:
            return [1]
        values = sorted({number + step for _, number in comparisons for step in (-1, 0, 1)}, key=lambda n: (n < 0, n))
        outcomes: dict[tuple[bool, ...], int] = {}
        for value in values:
            outcomes.setdefault(tuple(_COMPARISONS[sign](value, number) for sign, number in comparisons), value)
        return list(outcomes.values())

    def _comparisons(self, name: str, carriers: set[str], condition: str, span: Span) -> Iterator[tuple[str, int]]:
        """Each as `name SIGN NUMBER`."""
        refusal = Unknown(f"it tests {name}, whose value is not known, other than against a number", span)
        texts = [condition]
        for text in texts:
            for term in re.split(r"&&|\|\|", _DEFINED.sub("0", text)):
                words = [token for token in tokens(term) if token not in ("(", ")", "!")]
                if carriers.isdisjoint(words):
                    continue
                if spellings := self._expanded_once(term):
                    texts += spellings
                elif found := _comparison(name, words):
                    yield found
                    if "!" in tokens(term):  # as in `!A == 1`
                        yield "!=", 0
                else:
                    raise refusal
            if len(texts) > _MOST_SPELLINGS:
                raise refusal

    def _expanded_once(self, term: str) -> list[str]:
        """With the first of the project's own macros replaced by each of its definitions."""
        for word in WORD.finditer(term):
            macros = [macro for macro in self._unit.macros.get(word[0], ()) if macro.body is not None]
            if macros and word[0] not in self.names and all(macro.parameters is None for macro in macros):
                return [f"{term[: word.start()]} {macro.body} {term[word.end() :]}" for macro in macros]
        return []


def reached(unit: Unit, words: Collection[str]) -> set[str]:
    """These words, and all that their macros may expand to."""

    def in_bodies(word: str) -> Iterator[str]:
        return (inner for macro in unit.macros.get(word, ()) for inner in macro.words)

    return set(reachable(words, in_bodies))


def _comparison(name: str, words: list[str]) -> tuple[str, int] | None:
    if words == [name]:
        return "!=", 0
    if len(words) != 3 or words[1] not in _COMPARISONS:
        return None
    left, sign, right = words
    if right == name:
        left, sign, right = right, sign.translate(str.maketrans("<>", "><")), left
    number = _NUMBER.fullmatch(right)
    return (sign, int(number[1], 0)) if number and left == name else None


def _is_default(macro: Macro) -> bool:
    """The project gives it this value only if the build gives it none."""
    return bool((macro.body or "").strip()) and any(macro.name in group.words for group in macro.group.chain)


def _is_guarded(macro: Macro) -> bool:
    """It stands in `#ifndef` of its own name, with no `#else`."""
    group = macro.group
    words = [token for token in tokens(group.condition) if token not in ("(", ")")]
    return macro.body is not None and len(group.chain) == 1 and words == ["!", "defined", macro.name]
