"""What keeps the binaries of a build list out of binary_info_config.json, the index of lookup keys.

A graph and the generated aclnn call read that index; a launcher does not.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property

from ..base.bitset import positions
from ..model import label
from .build import Binary, Build, GraphFault
from .entries import NULL, TensorForm
from .table import Table


@dataclass(frozen=True)
class Listed(Build):
    """What the index is made from."""

    table: Table  # the definition's
    key_mode: str  # in mode 0, optional tensors and attributes are no part of a lookup key
    optional_mode: object  # the file's optional_input_mode
    custom_key: bool  # the operator makes its own lookup key

    @cached_property
    def distinct_forms(self) -> dict[tuple[TensorForm | None, ...], int]:
        """Each way in which the tensors are described, with the first entry that has it. Most lists have one."""
        if self.binaries and all(entry.tensors == self.binaries[0].tensors for entry in self.binaries):
            return {self.binaries[0].tensors: 0}  # far quicker than hashing each
        return {forms: group[0] for forms, group in positions(entry.tensors for entry in self.binaries).items()}


def misnamed(listing: Listed) -> GraphFault | None:
    """The index takes the operator's type from a binary's name, up to the first underscore."""
    for at, entry in enumerate(listing.binaries):
        if entry.name.partition("_")[0] != listing.op:
            cause = f"the bin_filename {json.dumps(entry.name)} does not start with {listing.op}_"
            if "_" in listing.op:
                return GraphFault(f"the operator's type {listing.op} has an underscore", "rename the operator", at)
            return GraphFault(cause, f"start every bin_filename with {listing.op}_", at)
    return None


def missing_key(listing: Listed) -> GraphFault | None:
    """An operator is left out if the key generator gives up on one entry.

    It overlooks what is wrong in an input, in CANN 8.1 and today; but it may then infer the wrong key mode.
    """
    if listing.custom_key:
        return None
    if listing.key_mode == "0" and listing.optional_mode == "no_placeholder":
        cause = 'no lookup key is made for "optional_input_mode": "no_placeholder" in key mode 0'
        return GraphFault(cause, "use gen_placeholder, or key mode 1", 0)
    doubt = None
    for forms, at in listing.distinct_forms.items():
        for param, form in zip(listing.table.params, forms):
            if form and form.keyless:
                cause = f"no lookup key is made for a tensor with {form.keyless}"
                advice = "correct or remove that key" if form.strange else 'use "shape": [-2], if the kernel allows it'
                if param.io == "output":
                    return GraphFault(cause, advice, at)
                if listing.key_mode == "None":
                    doubt = doubt or GraphFault(cause, advice, at, certain=False)
    for at, entry in enumerate(listing.binaries if listing.key_mode != "0" else ()):
        for each in entry.attributes:
            if each.value != NULL and each.dtype not in ("bool", "string"):
                cause = f"outside key mode 0 no lookup key is made for an entry that gives {each.name} a value"
                return GraphFault(cause, "set the value to null", at)
    modes = [key_mode_of(listing, entry) for entry in listing.binaries] if listing.key_mode == "None" else []
    if len(set(modes)) > 1:
        cause = "the key mode is not given, and is inferred as 0 for some entries and as 1 for others"
        return GraphFault(cause, "set the key mode", modes.index("1" if modes[0] == "0" else "0"), certain=not doubt)
    return doubt


def key_mode_of(listing: Listed, entry: Binary) -> str:
    """With no mode given, the generator infers one for each entry. It sees only the last input as optional."""
    if listing.key_mode != "None":
        return listing.key_mode
    inputs = [row for row, form in enumerate(entry.tensors) if form and listing.table.params[row].io == "input"]
    optional = not entry.optional.isdisjoint(inputs[-1:]) and listing.optional_mode != "gen_placeholder"
    values = any(each.value != NULL for each in entry.attributes)
    return "1" if optional or values or any(form and form.is_list for form in entry.tensors) else "0"


def acts_as_mode_0(listing: Listed) -> bool:
    """Whether mode 0 is inferred for all entries, and a launcher too leaves the optional tensors out of its keys."""
    entries = listing.binaries
    whole = all(None not in entry.column.types for entry in entries)
    placeholders = listing.optional_mode == "gen_placeholder" or not any(entry.optional for entry in entries)
    return whole and placeholders and all(key_mode_of(listing, entry) == "0" for entry in entries)


def unlike_entries(listing: Listed) -> GraphFault | None:
    """The index has one description of the tensors. It takes that from the entries that have them all."""
    whole = [(at, entry) for at, entry in enumerate(listing.binaries) if None not in entry.column.types]
    if listing.binaries and not whole:
        return GraphFault("no entry has all tensors", "add an entry with all of them", 0, certain=False)
    if len(listing.distinct_forms) < 2 and len({entry.by_width for _, entry in whole}) < 2:
        return None
    first, model = whole[0]
    unlike = {(entry.by_width, entry.tensors): (at, entry) for at, entry in reversed(whole)}
    for at, entry in sorted(unlike.values(), key=lambda pair: pair[0])[1:]:
        for row, param in enumerate(listing.table.params):
            ours, theirs = _description(entry, row), _description(model, row)
            if key := next((key for key in ours if ours[key] != theirs[key]), None):
                name = label(listing.table.params, row)
                cause = f'entries {first + 1} and {at + 1} differ in the "{key}" of {name}'
                declared = {"name": param.name, "index": listing.table.index_of(row), "paramType": param.param_type}
                if key in declared:
                    advice = f'write "{key}": {json.dumps(declared[key])} on {name}, in every entry'
                else:
                    advice = f"give {name} one mode in all entries, and add entries for what that no longer matches"
                return GraphFault(cause, advice, at, certain=len(whole) == len(listing.binaries))
    return None


def _description(entry: Binary, row: int) -> dict[str, object]:
    form = entry.tensors[row]
    if form is None:
        return {}
    return {
        "name": form.name,
        "index": form.place,
        "paramType": form.param_type,
        "dtype_match_mode": row in entry.by_width,
        "format_match_mode": form.format_mode or "FormatFixed",
    }
