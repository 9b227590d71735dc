"""What `#if` and `if constexpr` conditions come to for one column."""

from __future__ import annotations

import itertools
import re
from collections.abc import Hashable, Mapping
from functools import cache, lru_cache, partial

from ...base.lazy import attached
from ...read.files.cxx import is_name
from . import toolkit
from .expansions import IS_DEFINED, Expand, Expansions, Readings, Site, Tokens, directive_tokens
from .expressions import evaluate
from .source_file import Group, SourceFile
from .unit import Unit

_GIVEN = toolkit.KERNEL_TYPES.union(
    prefix + name for name in (*toolkit.TYPE_NUMBERS, *toolkit.SOC_MACRO_NAMES) for prefix in ("", IS_DEFINED)
)
_SIZEOF = re.compile(r"(?<!\S)sizeof \( ([\w$]+) \)")
_SAME_TYPE = re.compile(
    r"(?<!\S)(?<!:: )(?:AscendC :: )?(?:(?:std|Std) :: is_same_v < ([\w$]+) , ([\w$]+) >"
    r"|(?:(?:std|Std) :: is_same|IsSameType) < ([\w$]+) , ([\w$]+) > :: value)"
)


class Conditions:
    """`known` has the token that each tensor macro certainly expands to, or None if it is certainly undefined."""

    def __init__(self, expansions: Expansions, known: Mapping[str, str | None], target: toolkit.Target) -> None:
        self._expansions, self._unit, self._known, self._target = expansions, expansions.unit, known, target
        self._expander: Expand | None = None

    def directive(self, file: SourceFile, group: Group) -> Hashable:
        """True or False; or a value that is equal for two columns only if they take the branch alike; or None."""
        if group.condition == "1":
            return True
        site = Site(file, group.start, group.parent, True)
        readings = self._expand(directive_tokens(group.condition), site)
        if readings is None:
            return None
        outcomes, own = [], _own_names(self._unit)
        for reading in readings:
            too_soon = "DT_" in "".join(reading) and group.start < self._unit.before_type_numbers.get(file, 0)
            outcomes.append(_outcomes(reading, own and own.intersection(reading), self._target, too_soon))
        distinct = set().union(*outcomes)
        if None in distinct:
            return None
        return distinct.pop() if distinct in ({True}, {False}) else (group.start, *outcomes)

    def constant(self, expression: Tokens, file: SourceFile, offset: int) -> bool | None:
        """The value of a C++ condition; None if it is not certain."""
        readings = self._expand(expression, Site(file, offset, file.group_at(offset), False))
        if readings is None or len(readings) > 1:
            return None
        return _constant(self._unit, readings[0])

    def _expand(self, text: Tokens, at: Site) -> Readings:
        self._expander = self._expander or self._expansions.for_column(self._known)
        return self._expander(text, at)


@attached
def _constant(unit: Unit, reading: Tokens) -> bool | None:
    text = _SIZEOF.sub(lambda match: str(unit.size(match[1]) or match[0]), " ".join(reading))
    words = _SAME_TYPE.sub(partial(_same_type, unit), text).split()
    words = [word if word in unit.macros else str(toolkit.TYPE_NUMBERS.get(word, word)) for word in words]
    if any(is_name(word) and after == "<" for word, after in itertools.pairwise(words)):
        return None  # a template's arguments, perhaps
    outcome = evaluate(tuple(words))
    return bool(outcome) if isinstance(outcome, int) else None


def _same_type(unit: Unit, match: re.Match[str]) -> str:
    pair = {name for name in match.groups() if name}
    sizes = set(map(unit.size, pair))
    if None in sizes or any(map(unit.meanings, pair)):
        return match[0]
    if len(pair) == 1:
        return "true"
    return "false" if len(sizes) > 1 or pair <= toolkit.DISTINCT_TYPES else match[0]


@attached
def _own_names(unit: Unit) -> frozenset[str]:
    """Those of the toolkit that the project defines too."""
    return _GIVEN.intersection(prefix + name for name in unit.macros.keys() & _GIVEN for prefix in ("", IS_DEFINED))


@lru_cache(maxsize=16384)
def _outcomes(reading: Tokens, own: frozenset[str], target: toolkit.Target, too_soon: bool) -> tuple[Hashable, ...]:
    """The value under each toolkit. The names in `own` are macros of the project, so they stay as they are."""
    names = list(_GIVEN.intersection(reading) - own)
    settings = [tuple(map(given.get, names, names)) for given in _settings(target, too_soon)]
    values = {}
    for setting in set(settings):
        value = evaluate(tuple(map(dict(zip(names, setting)).get, reading, reading)))
        values[setting] = bool(value) if isinstance(value, int) else value
    return tuple(values[setting] for setting in settings)


@cache
def _settings(target: toolkit.Target, too_soon: bool) -> list[dict[str, str]]:
    """What `#if` reads for the toolkit's own names: 0 for one that is no macro. The build may define any other name."""
    numberings = [
        toolkit.TYPE_NUMBERS,
        *([toolkit.EARLY_TYPE_NUMBERS] if target.early else []),
        *([{}] if too_soon else []),
    ]
    settings = []
    for numbers, soc in itertools.product(numberings, target.socs):
        macros = {name: numbers.get(name) for name in toolkit.TYPE_NUMBERS} | dict(soc)
        given = dict.fromkeys(toolkit.KERNEL_TYPES, "0") | {name: str(value or 0) for name, value in macros.items()}
        settings.append(given | {IS_DEFINED + name: str(int(value is not None)) for name, value in macros.items()})
    return settings
