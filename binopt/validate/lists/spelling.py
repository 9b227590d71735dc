"""The keys and values of a list that the build does not know."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from ...base.dtypes import find_format, find_type
from ...base.findings import Finding, Span
from ...base.wording import nearest, series
from ...toolchain.buildlist import BuildList
from ...toolchain.entries import (
    ATTRIBUTE_KEYS,
    ENTRY_KEYS,
    FILE_KEYS,
    FILE_VALUES,
    NAMING_KEYS,
    TENSOR_KEYS,
    TENSOR_VALUES,
    Members,
)
from ...toolchain.index import missing_key

_Values = Mapping[str, tuple[str, ...]]  # those that each key may have

CLOSE = 0.8  # of two spellings; `ori_format` is a key of its own, and no mistake for `format`
_OWN_KEYS = ("ori_format", "ori_shape", "ori_range", "value_range", "value_list", "range_mode")


def spelling_findings(listing: BuildList) -> Iterator[Finding]:
    """The toolchain passes over a key that it does not know, so a misspelt one has no effect."""
    places: dict[tuple[str, str], Callable[[], Span]] = {}  # for each mistake, the first

    def note(members: Members, keys: Sequence[str], values: _Values, place: Callable[[str], Span]) -> None:
        for key, what, repair in _misspelt(members, keys, values):
            places.setdefault((what, repair), partial(place, key))

    note(listing.others, FILE_KEYS, FILE_VALUES, listing.place)
    first_of_its_form = set(listing.distinct_forms.values())
    for at, entry in enumerate(listing.binaries):
        if entry.details and isinstance(entry.details, tuple):
            note(entry.details, ENTRY_KEYS, {}, partial(listing.span, at))
        for row, form in enumerate(entry.tensors if at in first_of_its_form else ()):
            if form and form.strange:
                note(form.strange, TENSOR_KEYS, TENSOR_VALUES, partial(listing.tensor_span, at, row))
        for place, attribute in enumerate(entry.attributes):
            if attribute.strange:
                note(attribute.strange, ATTRIBUTE_KEYS, {}, partial(listing.span, at, "attrs", place))
    for (what, repair), first in places.items():
        yield Finding("list-misspelt", f"the build does not know {what}", first(), repair)
    if not places and not listing.mismatch and (fault := missing_key(listing)):
        message = f"{fault.cause}, so the generated aclnn call finds no binary, and a graph matches exact types only"
        yield Finding("list-without-keys", message, listing.span(fault.at), fault.help)


def _misspelt(members: Members, keys: Sequence[str], values: _Values) -> Iterator[tuple[str, str, str]]:
    """For each mistake: its key, what it is, and the repair."""
    for key, text in members:
        if key in NAMING_KEYS and key in keys:
            find = find_type if key.startswith("dtype") else find_format
            what = f'{text} for "{key}", so no call finds the entry by it'
            yield key, what, f'write "{find(json.loads(text))}", in every place'
        elif key in values and json.loads(text) not in (None, *values[key]):
            meant = nearest(text.strip('"'), values[key])
            choices = series(map(json.dumps, [meant] if meant else values[key]), joint="or")
            yield key, f'the value {text} for "{key}", and ignores it', _repair(key, f"write {choices}")
        elif key not in (*keys, *_OWN_KEYS) and (meant := nearest(key, keys, CLOSE)):
            yield key, f"the key {json.dumps(key)}, and ignores it", _repair(meant, f'write "{meant}", in every place')


def _repair(key: str, spelling: str) -> str:
    if key == "dtype_match_mode":
        return f"{spelling}; but remove it if there is a generated aclnn call, which would lose types by it"
    return spelling
