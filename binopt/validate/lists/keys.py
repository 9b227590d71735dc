"""The names of a list's binaries, and the lookup keys that are written by hand."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from itertools import islice

from ...base.bitset import positions
from ...base.dtypes import DTYPES, FORMATS
from ...base.findings import Finding, Label
from ...base.wording import count, nearest, numbered
from ...model import Column, label
from ...toolchain.build import Binary
from ...toolchain.buildlist import BuildList
from ...toolchain.entries import NO_NAME
from ...toolchain.index import misnamed
from .spelling import CLOSE

_NAMES = (  # of the types and of the formats, by their numbers in a key
    {str(dtype.value): name for name, dtype in DTYPES.items()},
    {str(value): name for value, name in enumerate(FORMATS)},
)
_LONG_LIST = 8  # entries


def name_findings(listing: BuildList) -> Iterator[Finding]:
    groups = positions(entry.name for entry in listing.binaries)
    shared = [group for group in groups.values() if group[1:]]
    advice = f"give each entry a name of its own that starts with {listing.op}_"
    if unnamed := [at for at, entry in enumerate(listing.binaries) if _has_no_name(entry)]:
        subject = f"{numbered(unnamed, 'entry')} {'have' if unnamed[1:] else 'has'}"
        message = f"{subject} no bin_filename, by which the build counts its jobs and finds their objects"
        yield Finding("list-name-missing", message, listing.span(unnamed[0]), advice)
    elif shared:
        first, second, *_ = shared[0]
        more = f" ({count(len(shared) - 1, 'more name')} likewise)" if shared[1:] else ""
        name = json.dumps(listing.binaries[first].name)
        message = (
            f"{numbered(shared[0], 'entry')} have the bin_filename {name}, so one object overwrites the other{more}"
        )
        labels = (Label(listing.span(first, "bin_filename"), "the first with this name"),)
        yield Finding("list-name-clash", message, listing.span(second, "bin_filename"), advice, labels=labels)
    elif not listing.mismatch and (fault := misnamed(listing)):
        name = listing.binaries[fault.at].name
        message = f"{fault.cause}, so the index of lookup keys files it under another operator"
        advice = fault.help + (f", as in {json.dumps(_renamed(listing.op, name))}" if "_" not in listing.op else "")
        yield Finding("list-name-prefix", message, listing.span(fault.at, "bin_filename"), advice)


def _has_no_name(entry: Binary) -> bool:
    """A misspelt key is reported as that."""
    if not isinstance(entry.details, tuple) or NO_NAME not in entry.details:
        return False
    return not nearest("bin_filename", (key for key, _ in entry.details if key != "bin_filename"), CLOSE)


def _renamed(op: str, name: str) -> str:
    """The name with its own spelling of the operator's type, if it has one, replaced."""
    rest = name
    for length in range(len(op), len(name) + 1):
        if name[:length].replace("_", "").lower() == op.lower():
            rest = name[length:]
    return f"{op}_{rest.lstrip('_') or 0}"


def own_key_findings(listing: BuildList) -> Iterator[Finding]:
    entries = listing.binaries
    if not any(entry.own_key for entry in entries):
        return
    groups = positions(entry.own_key for entry in entries)
    if keyless := groups.pop("", None):
        lack = "lacks" if len(keyless) == 1 else "lack"
        message = f"{numbered(keyless, 'entry')} {lack} the simplified_key that the others have"
        advice = "add the key that the operator's GenSimplifiedKey makes for it"
        yield Finding("list-own-key", message, listing.span(keyless[0]), advice)
        return
    if slips := list(_slips(listing)):
        yield from slips
    elif shared := [group for group in groups.values() if group[1:]]:
        more = f" ({count(len(shared) - 1, 'more key')} likewise)" if shared[1:] else ""
        key = json.dumps(entries[shared[0][0]].own_key)
        message = (
            f"{numbered(shared[0], 'entry')} have the simplified_key {key}{more}, "
            "so a launcher only runs the first, and a graph drops all keys of the operator"
        )
        advice = "give each the key that the operator's GenSimplifiedKey makes for it"
        yield Finding("list-own-key", message, listing.span(shared[0][1], "simplified_key"), advice)


def _slips(listing: BuildList) -> Iterator[Finding]:
    """A key is the operator's own, so its meaning is learnt from the list: each field follows a tensor, or none.

    Where a field follows one in all entries but one, that entry or its key is wrong. In a short list that could be
    chance, so there the column that the key stands for must also be declared, and have no entry.
    """
    entries, params = listing.binaries, listing.table.params
    fields = [entry.own_key.partition(",")[2].split("/") for entry in entries]
    unlisted = set(listing.declared).difference(entry.column for entry in entries)
    rows = {(side, row): names for side in (0, 1) for row, names in enumerate(zip(*(e.column[side] for e in entries)))}
    reported = set()
    for codes in zip(*fields) if len(set(map(len, fields))) == 1 and len(entries) > 2 else ():
        read = [tuple(map(names.get, codes)) for names in _NAMES]
        if any(names == read[side] for (side, _), names in rows.items()):
            continue
        for (side, row), names in rows.items():
            at, *others = islice((at for at, name in enumerate(names) if name != read[side][at]), 2)
            meant = read[side][at]
            if others or meant is None or at in reported:
                continue
            declared = _with(entries[at].column, side, row, meant) in unlisted
            if declared or (len(entries) >= _LONG_LIST and len({*codes[:at], *codes[at + 1 :]}) > 1):
                reported.add(at)
                tensor, name, key = label(params, row), params[row].name, ("dtype", "format")[side]
                message = (
                    f"the simplified_key of entry {at + 1} stands for {tensor}={meant}, going by the other entries, "
                    f"but the entry compiles {entries[at].column[side][row]}"
                )
                advice = f'set "{key}": "{meant}" on its {tensor}'
                advice += ": that column is declared, and has no entry" if declared else ", or correct the key"
                if [entry.column for entry in entries].count(entries[at].column) == 1:
                    advice += f"; keep a copy for {entries[at].column[side][row]}, with a name and a key of its own"
                yield Finding("list-own-key", message, listing.tensor_span(at, row, key), advice, tensor=name)


def _with(column: Column, side: int, row: int, name: str | None) -> Column:
    def changed(names: Sequence[str | None]) -> tuple[str | None, ...]:
        return (*names[:row], name, *names[row + 1 :])

    return Column(column.types, changed(column.formats)) if side else Column(changed(column.types), column.formats)
