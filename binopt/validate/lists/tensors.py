"""How a list describes its tensors, against the definition."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator

from ...base.findings import Finding
from ...model import Param, label
from ...toolchain.buildlist import BuildList
from ...toolchain.entries import NULL, TENSOR_VALUES, TensorForm
from ...toolchain.index import unlike_entries
from ...toolchain.project import Routes

_MOST_TENSORS = 3  # reported for one list


def tensor_findings(listing: BuildList, routes: Callable[[], Routes]) -> Iterator[Finding]:
    """Whether a tensor is optional or a list decides the lookup key, and how the tensor is passed to the kernel."""
    params = listing.table.params
    wrong: dict[int, tuple[int, str]] = {}
    for forms, at in listing.distinct_forms.items():
        for row, (param, form) in enumerate(zip(params, forms)):
            if fault := _other_kind(param, form):
                wrong.setdefault(row, (at, fault))
    for row, (at, fault) in list(wrong.items())[:_MOST_TENSORS]:
        message = f"{label(params, row)} {fault} in entry {at + 1}, but is {params[row].param_type} in the definition"
        span, advice = listing.tensor_span(at, row, "paramType"), _kind_advice(listing, at, row, routes())
        yield Finding("list-tensor-differs", message, span, advice, tensor=params[row].name)
    if wrong:
        return
    if (unlike := unlike_entries(listing)) and unlike.certain:
        message = f"{unlike.cause}, so the build leaves the operator out of the index of lookup keys"
        yield Finding("list-tensor-differs", message, listing.span(unlike.at), unlike.help)
    elif mislabelled := _mislabelled(listing):
        yield mislabelled


def _other_kind(param: Param, form: TensorForm | None) -> str | None:
    """What the entry has in place of the definition's paramType. A misspelling is reported as that."""
    if form is None:
        return None if param.param_type == "optional" else "is absent"
    if form.param_type is None:
        return None if param.param_type == "required" or form.strange else 'has no "paramType"'
    if form.param_type in TENSOR_VALUES["paramType"] and form.param_type != param.param_type:
        return f"is {form.param_type}"
    return None


def _kind_advice(listing: BuildList, at: int, row: int, routes: Routes) -> str:
    """A launcher makes its keys by the list, so a change that suits the definition may take a binary from it."""
    name, wanted = label(listing.table.params, row), listing.table.params[row].param_type
    change = f'set "paramType": "{wanted}" on {name}, in every entry'
    if listing.binaries[at].tensors[row] is None:
        change = f"add {name} to the entry"
    if "launcher" not in routes.names:
        return change
    if wanted == "dynamic":
        return f"a launcher goes by the list; only if it passes a tensor list, {change}"
    if wanted == "required":
        return f"a launcher goes by the list; only if it always passes one such tensor, {change}"
    columns = (*listing.declared, *(entry.column for entry in listing.binaries))
    if len({(column.types[row], column.formats[row]) for column in columns} - {(None, None)}) == 1:
        return change
    return f"this keeps the types of {name} apart for a launcher; only if the kernel ignores them, {change}"


def _mislabelled(listing: BuildList) -> Finding | None:
    """Nothing reads a name or an index. A wrong one is still a sign of an entry that was made for other tensors."""
    table = listing.table
    inputs = sum(param.io == "input" for param in table.params)
    indexes = [str(index) for index in (*range(inputs), *range(len(table.params) - inputs))]
    for forms, at in listing.distinct_forms.items():
        for row, (param, form) in enumerate(zip(table.params, forms)):
            if form and form.name not in (None, param.name):
                key, written, declared = "name", json.dumps(form.name), json.dumps(param.name)
            elif form and form.place not in (NULL, indexes[row]):
                key, written, declared = "index", form.place, indexes[row]
            else:
                continue
            name = label(table.params, row)
            message = f'entry {at + 1} has "{key}": {written} in the place of {name}; the build goes by position'
            advice = f'check that these are the types of {name}, and write "{key}": {declared} in every entry'
            return Finding("list-tensor-label", message, listing.tensor_span(at, row, key), advice, tensor=param.name)
    return None
