"""How a list describes its tensors: the spelling of keys and values, and what the definition says."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from ...base.findings import Finding, Span
from ...base.wording import nearest, series
from ...model import label
from ...toolchain.buildlist import BuildList
from ...toolchain.entries import ATTRIBUTE_KEYS, ENTRY_KEYS, FILE_KEYS, FILE_VALUES, TENSOR_KEYS, TENSOR_VALUES, Members
from ...toolchain.index import missing_key, unlike_entries

_Values = Mapping[str, tuple[str, ...]]  # those that each key may have

_CLOSE = 0.8  # of two spellings; `ori_format` is a key of its own, and no mistake for `format`
_OWN_KEYS = ("ori_format", "ori_shape", "ori_range", "value_range", "value_list", "range_mode")


def spelling_findings(listing: BuildList) -> Iterator[Finding]:
    """The toolchain passes over a key that it does not know, so a misspelt one has no effect."""
    places: dict[tuple[str, str], Callable[[], Span]] = {}  # for each mistake, the first

    def note(members: Members, keys: Iterable[str], values: _Values, place: Callable[[str], Span]) -> None:
        for key, what, repair in _misspelt(members, keys, values):
            places.setdefault((what, repair), partial(place, key))

    note(listing.others, FILE_KEYS, FILE_VALUES, listing.place)
    for at, entry in enumerate(listing.binaries):
        if entry.details and isinstance(entry.details, tuple):
            note(entry.details, ENTRY_KEYS, {}, partial(listing.span, at))
        for row, form in enumerate(entry.tensors if listing.distinct_forms[entry.tensors] == at else ()):
            if form and form.strange:
                note(form.strange, TENSOR_KEYS, TENSOR_VALUES, partial(listing.tensor_span, at, row))
        for place, attribute in enumerate(entry.attributes):
            if attribute.strange:
                note(attribute.strange, ATTRIBUTE_KEYS, {}, partial(listing.span, at, "attrs", place))
    for (what, repair), first in places.items():
        yield Finding("list-misspelt", f"the build does not know {what}, and ignores it", first(), repair)
    if not places and not listing.mismatch and (fault := missing_key(listing)):
        message = f"{fault.cause}, so the generated aclnn call finds no binary, and a graph matches exact types only"
        yield Finding("list-without-keys", message, listing.span(fault.at), fault.help)


def _misspelt(members: Members, keys: Iterable[str], values: _Values) -> Iterator[tuple[str, str, str]]:
    """For each mistake: its key, what it is, and the repair."""
    for key, text in members:
        if key in values and json.loads(text) not in (None, *values[key]):
            meant = nearest(text.strip('"'), values[key])
            choices = series(map(json.dumps, [meant] if meant else values[key]), joint="or")
            yield key, f'the value {text} for "{key}"', f"write {choices}"
        elif key not in (*keys, *_OWN_KEYS) and (meant := nearest(key, keys, _CLOSE)):
            yield key, f"the key {json.dumps(key)}", f'write "{meant}", in every place'


def tensor_findings(listing: BuildList) -> Iterator[Finding]:
    """Whether a tensor is optional or a list decides the lookup key, and how the tensor is passed to the kernel."""
    params = listing.table.params
    wrong: dict[int, tuple[int, str]] = {}
    for forms, at in listing.distinct_forms.items():
        for row, (param, form) in enumerate(zip(params, forms)):
            if form is None:
                kind = "optional" if param.param_type == "optional" else "absent"
            elif form.param_type in TENSOR_VALUES["paramType"]:
                kind = form.param_type
            else:
                continue
            if kind != param.param_type:
                wrong.setdefault(row, (at, kind))
    for row, (at, kind) in list(wrong.items())[:3]:
        name, wanted = label(params, row), params[row].param_type
        message = f"{name} is {kind} in entry {at + 1}, but {wanted} in the definition"
        advice = f"add {name} to the entry" if kind == "absent" else f'set "paramType": "{wanted}" on {name}'
        span = listing.tensor_span(at, row, "paramType")
        yield Finding("list-tensor-differs", message, span, advice, tensor=params[row].name)
    if not wrong and (fault := unlike_entries(listing)) and fault.certain:
        message = f"{fault.cause}, so the build leaves the operator out of the index of lookup keys"
        yield Finding("list-tensor-differs", message, listing.span(fault.at), fault.help, raised=True)
