"""The instances of a kernel's template that `ASCENDC_TPL_SEL` selects for a column.

Nothing here is a proof. A selection that is not fully understood is left out, so that no note rests on a guess.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...base.dtypes import DTYPES
from ...base.findings import Span
from ...model import Column, Param
from ...read.files.cxx import located_tokens
from . import toolkit
from .expressions import evaluate
from .liveness import Reach
from .loading import point_at
from .source_file import Macro, SourceFile
from .unit import Unit

Tokens = Sequence[str]

_TYPE_NAMES = {f"C_{dtype.enum}": dtype.name for dtype in DTYPES.values()}
_TYPE_NUMBERS: dict[Hashable, str] = {dtype.value: dtype.name for dtype in DTYPES.values()}
_NOT_PARAMETERS = ("ASCENDC_TPL_KERNEL_TYPE_SEL", "ASCENDC_TPL_DETERMINISTIC_SEL", "ASCENDC_TPL_TILING_STRUCT_SEL")
_MOST_TOKENS = 200_000  # after macros are expanded
_MOST_INSTANCES = 100_000


class Selection(NamedTuple):
    span: Span
    groups: list[dict[str, set[Hashable]]]  # each selects every combination of its parameters' values
    types: dict[str, int]  # the parameters that must have the type of a row
    formats: dict[str, int]  # and those that must have its format

    def instances(self, column: Column) -> int:
        """The driver keeps only the combinations that fit the column."""
        fixed = {name: column.types[row] for name, row in self.types.items()}
        fixed |= {name: f"C_FORMAT_{column.formats[row]}" for name, row in self.formats.items()}
        found: set[tuple[Hashable, ...]] = set()
        for group in self.groups:
            if all(value in group.get(name, ()) for name, value in fixed.items()):
                found.update(itertools.product(*(group[name] for name in sorted(group) if name not in fixed)))
        return len(found)


class _NotUnderstoodError(Exception):
    pass


def read_selection(unit: Unit, reach: Reach, params: Sequence[Param]) -> Selection | None:
    reader = _Reader(unit, reach)
    try:
        span, selected = reader.only_call("ASCENDC_TPL_SEL")
        declared = [call for argument in reader.only_call("ASCENDC_TPL_ARGS_DECL")[1][1:] for call in _calls(argument)]
        groups = [_group(call) for argument in selected for call in _calls(argument)]
        types = _bound(declared, "ASCENDC_TPL_DATATYPE_DECL", params)
        formats = _bound(declared, "ASCENDC_TPL_FORMAT_DECL", params)
    except (_NotUnderstoodError, RecursionError):
        return None
    too_many = sum(math.prod(map(len, group.values())) for group in groups) > _MOST_INSTANCES
    return None if too_many else Selection(span, groups, types, formats)


class _Call(NamedTuple):
    name: str
    arguments: list[list[str]]


class _Reader:
    """Expands the project's macros, where one column leaves no doubt about them."""

    def __init__(self, unit: Unit, reach: Reach) -> None:
        self._unit, self._reach = unit, reach
        self._steps = _MOST_TOKENS

    def only_call(self, name: str) -> tuple[Span, list[list[str]]]:
        files = (file for file in self._unit.edges if file in self._reach.files)
        sites = [(file, at) for file in files for at in file.find(name) if self._reach.is_live(file, file.group_at(at))]
        if len(sites) != 1:
            raise _NotUnderstoodError
        file, at = sites[0]
        arguments = _arguments(self._compiled(file, at + len(name)))
        expanded = self._expand(["(", *_joined(arguments), ")"], frozenset())
        return point_at(file.span(at), name), _arguments(iter(expanded))

    def _compiled(self, file: SourceFile, start: int) -> Iterator[str]:
        around = file.group_at(start)
        for at, token in located_tokens(file.code, start):
            group = file.group_at(at)
            if token.isprintable() and self._reach.is_live(file, group):
                while not group.encloses(around):
                    if group not in self._reach.certain or group.parent is None:
                        raise _NotUnderstoodError
                    group = group.parent
                yield token

    def _expand(self, text: Tokens, busy: frozenset[str]) -> list[str]:
        self._steps -= len(text)
        if self._steps < 0:
            raise _NotUnderstoodError
        expanded: list[str] = []
        rest = iter(text)
        for token in rest:
            macro = None if token in busy else self._definition(token)
            if macro is None:
                expanded.append(token)
            else:
                given = {} if macro.parameters is None else self._bind(macro.parameters, _arguments(rest), busy)
                body = [each for word in macro.tokens for each in given.get(word, (word,))]
                expanded += self._expand(body, busy | {token})
        return expanded

    def _bind(self, names: Sequence[str], arguments: list[list[str]], busy: frozenset[str]) -> Mapping[str, Tokens]:
        """The last name is `__VA_ARGS__`."""
        further = _joined(arguments[len(names) - 1 :])
        return {name: self._expand(text, busy) for name, text in zip(names, (*arguments[: len(names) - 1], further))}

    def _definition(self, name: str) -> Macro | None:
        macros = [macro for macro in self._unit.macros.get(name, ()) if self._reach.may_define(macro)]
        defined = {(macro.parameters, macro.tokens): macro for macro in macros if macro.body is not None}
        if len(defined) > 1 or any("#" in (macro.body or "") for macro in macros):
            raise _NotUnderstoodError
        return next(iter(defined.values()), None)


def _arguments(text: Iterator[str]) -> list[list[str]]:
    """Reads from an opening parenthesis to its partner."""
    if next(text, "") != "(":
        raise _NotUnderstoodError
    arguments: list[list[str]] = [[]]
    depth = 0
    for token in text:
        depth += (token == "(") - (token == ")")
        if depth < 0:
            return arguments
        if token == "," and not depth:
            arguments.append([])
        else:
            arguments[-1].append(token)
    raise _NotUnderstoodError


def _joined(arguments: Iterable[Tokens]) -> list[str]:
    return [token for argument in arguments for token in (",", *argument)][1:]


def _calls(text: Tokens) -> Iterator[_Call]:
    rest = iter(text)
    return (_Call(name, [argument for argument in _arguments(rest) if argument]) for name in rest)


def _group(group: _Call) -> dict[str, set[Hashable]]:
    if group.name != "ASCENDC_TPL_ARGS_SEL":
        raise _NotUnderstoodError
    found = {}
    for name, arguments in (call for argument in group.arguments for call in _calls(argument)):
        if name not in _NOT_PARAMETERS:
            if len(arguments) < 2 or not name.startswith("ASCENDC_TPL_"):
                raise _NotUnderstoodError
            values: Iterable[Hashable] = map(_value, arguments[1:])
            if name == "ASCENDC_TPL_UINT_SEL":
                values = _integers(*values)
            elif name == "ASCENDC_TPL_DATATYPE_SEL":
                values = (_TYPE_NUMBERS.get(value) or _TYPE_NAMES.get(str(value)) for value in values)
            found["".join(arguments[0])] = set(values)
    if any(None in values for values in found.values()):
        raise _NotUnderstoodError
    return found


def _value(text: Tokens) -> Hashable:
    """A number, or a name that the toolkit gives a value; None for anything else, which might be a list."""
    value = evaluate(tuple(text))
    return value if isinstance(value, int) or str(value).startswith(("C_DT_", "C_FORMAT_", "ASCENDC_TPL_")) else None


def _integers(form: Hashable, *values: Hashable) -> list[Hashable]:
    """A list; or a number of ranges, their bounds, and for a mix some further values."""
    if form == "ASCENDC_TPL_UI_LIST":
        return list(values)
    numbers = [value for value in values if isinstance(value, int) and value < _MOST_INSTANCES]
    if form not in ("ASCENDC_TPL_UI_RANGE", "ASCENDC_TPL_UI_MIX") or not numbers or len(numbers) < len(values):
        raise _NotUnderstoodError
    bounds, further = numbers[1 : 1 + 2 * numbers[0]], numbers[1 + 2 * numbers[0] :]
    ranges = (number for low, high in zip(bounds[::2], bounds[1::2]) for number in range(low, high + 1))
    return [*itertools.islice(ranges, _MOST_INSTANCES + 1), *(further if form == "ASCENDC_TPL_UI_MIX" else [])]


def _bound(declared: Sequence[_Call], kind: str, params: Sequence[Param]) -> dict[str, int]:
    """For each parameter of this kind that has a marker, the row that the marker names."""
    found: dict[str, int] = {}
    for arguments in (call.arguments for call in declared if call.name == kind):
        for marker, *index in arguments[1:]:
            if marker in toolkit.KEY_MARKERS or marker in toolkit.KEY_BIASES:
                rows = [row for row, param in enumerate(params) if param.io == toolkit.KEY_MARKERS.get(marker)]
                at = evaluate(tuple(index))
                if not isinstance(at, int) or at >= len(rows):
                    raise _NotUnderstoodError
                found.setdefault("".join(arguments[0]), rows[at])
    return found
