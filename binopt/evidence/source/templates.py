"""The combinations of template arguments that `ASCENDC_TPL_SEL` selects. Each is one instance of the kernel."""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...base.dtypes import DTYPES
from ...model import Param
from ...read.files.cxx import is_name
from . import opbase, toolkit
from .expressions import evaluate
from .keys import Keys
from .precompile import Precompile, Site, Tokens, arguments, uncountable

_TYPES: dict[Hashable, str] = {
    spelling: dtype.name for dtype in DTYPES.values() for spelling in (dtype.value, dtype.enum, f"C_{dtype.enum}")
}
_SETTINGS = ("ASCENDC_TPL_KERNEL_TYPE_SEL", "ASCENDC_TPL_DETERMINISTIC_SEL", "ASCENDC_TPL_TILING_STRUCT_SEL")
_GROUP = "ASCENDC_TPL_ARGS_SEL"
_REDUCTION = "<reduction>"  # stands for the parameters that opbase gives one
_MOST_INSTANCES = 100_000

_Group = dict[str, set[Hashable]]  # it selects every combination of its parameters' values


class _Call(NamedTuple):
    name: str
    arguments: list[list[str]]


def read_selection(run: Precompile, params: Sequence[Param]) -> Keys | None:
    """None if the kernel has no selection. Raises BinoptError for one that is not fully understood."""
    site, text = _first_call(run, "ASCENDC_TPL_SEL")
    if site is None:
        return _from_opbase(run)
    groups = _groups(text, site)
    if sum(math.prod(map(len, group.values())) for group in groups) > _MOST_INSTANCES:
        raise uncountable(f"more than {_MOST_INSTANCES:,} are selected", site.span)
    names = tuple(dict.fromkeys(name for group in groups for name in group))
    combinations = {each for group in groups for each in itertools.product(*(group.get(n, [None]) for n in names))}
    if run.unit.driver_names.isdisjoint((*toolkit.KEY_MARKERS, *toolkit.KEY_BIASES)):
        return Keys(names, combinations, site)
    _, text = _first_call(run, "ASCENDC_TPL_ARGS_DECL")
    declared = [call for argument in arguments(iter(text))[1:] for call in _calls(argument)] if text else []
    declared = [call for call in declared if call.arguments and "".join(call.arguments[0]) in names]
    types = _tied(declared, "ASCENDC_TPL_DATATYPE_DECL", params, site)
    formats = _tied(declared, "ASCENDC_TPL_FORMAT_DECL", params, site)
    return Keys(names, combinations, site, types, formats)


def _first_call(run: Precompile, name: str) -> tuple[Site | None, list[str]]:
    """With its arguments in their parentheses. The driver reads no further call."""
    sites = list(run.sites(run.unit.dependents([name])))
    if len(sites) > 1:
        sites.sort(key=lambda pair: run.position(pair[0].file, pair[0].offset))
    for site, is_certain in sites:
        if not is_certain and len(sites) > 1:
            raise uncountable(f"the toolkit decides which {name} counts", site.span)
        text = run.expand_at(site)
        if name in text:
            return site, text[text.index(name) + 1 :]
    return None, []


def _from_opbase(run: Precompile) -> Keys | None:
    for file, edges in run.unit.edges.items():
        for include in (edge.include for edge in edges if edge.include.name in opbase.SELECTING_HEADERS):
            if run.is_read(file, include.group) is not False:
                combinations = {(number,) for number in range(opbase.SELECTING_HEADERS[include.name or ""])}
                return Keys((_REDUCTION,), combinations, Site(file, include.offset, "include"))
    return None


def _calls(text: Tokens) -> Iterator[_Call]:
    """As the driver, this does not mind what separates the calls, or where a group's parentheses are."""
    rest = iter(text)
    for name in filter(is_name, rest):
        yield _Call(name, [] if name == _GROUP else [argument for argument in arguments(rest) if argument])


def _groups(text: Tokens, site: Site) -> list[_Group]:
    """What is no parameter of the kernel's template gets a name in angle brackets."""
    groups: list[_Group] = []
    for macro, given in _calls(text):
        name = "".join(given[0]) if given else _REDUCTION
        if macro == _GROUP:
            groups.append({})
        elif not groups:
            raise uncountable(f"{macro} is not understood", site.span)
        elif macro in _SETTINGS:
            groups[-1][f"<{macro}>"] = {name}
        elif number := opbase.selected_by(macro):
            groups[-1][name] = {(macro, at) for at in range(number)}
        elif macro == "ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL":
            groups[-1][name] = {name}  # the driver compiles all of its values as one
        elif macro.startswith("ASCENDC_TPL_") and given[1:]:
            groups[-1][name] = set(_values(macro, [_value(each, site) for each in given[1:]], site))
        else:
            raise uncountable(f"{macro} is not understood", site.span)
    return [group for group in groups if group]


def _value(text: Tokens, site: Site) -> Hashable:
    """A number, or a name that the toolkit gives one value. Any other name might be a list."""
    value = evaluate(tuple(text))
    if isinstance(value, int) or str(value).startswith(("C_DT_", "DT_", "C_FORMAT_", "FORMAT_", "ASCENDC_TPL_")):
        return value
    if (known := opbase.constant(str(value))) is None:
        raise uncountable(f"the value {' '.join(text)[:60]} is not known", site.span)
    return known


def _values(macro: str, values: list[Hashable], site: Site) -> Iterable[Hashable]:
    """Integers are a list; or a number of ranges, their bounds, and for a mix some further values."""
    if macro == "ASCENDC_TPL_DATATYPE_SEL":
        return (_TYPES.get(value, value) for value in values)
    if macro != "ASCENDC_TPL_UINT_SEL":
        return values
    form, *rest = values
    if form == "ASCENDC_TPL_UI_LIST":
        return rest
    numbers = [value for value in rest if isinstance(value, int) and value < _MOST_INSTANCES]
    if form not in ("ASCENDC_TPL_UI_RANGE", "ASCENDC_TPL_UI_MIX") or not numbers or len(numbers) < len(rest):
        raise uncountable("a range of integers is not understood", site.span)
    bounds, further = numbers[1 : 1 + 2 * numbers[0]], numbers[1 + 2 * numbers[0] :]
    ranges = (number for low, high in zip(bounds[::2], bounds[1::2]) for number in range(low, high + 1))
    return [*itertools.islice(ranges, _MOST_INSTANCES + 1), *(further if form == "ASCENDC_TPL_UI_MIX" else [])]


def _tied(declared: Sequence[_Call], kind: str, params: Sequence[Param], site: Site) -> dict[str, int]:
    """For each parameter of this kind that has a marker, the row that the marker names."""
    found: dict[str, int] = {}
    for given in (call.arguments for call in declared if call.name == kind):
        for marker, *index in given[1:]:
            if marker in toolkit.KEY_MARKERS or marker in toolkit.KEY_BIASES:
                rows = [row for row, param in enumerate(params) if param.io == toolkit.KEY_MARKERS.get(marker)]
                at = evaluate(tuple(index))
                if not isinstance(at, int) or at >= len(rows):
                    raise uncountable(f"{marker} names no tensor", site.span)
                found.setdefault("".join(given[0]), rows[at])
    return found
