"""Remove entries from a `*_binary.json`, and make the others serve their columns."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from ..base.bitset import positions
from ..base.findings import error
from ..model import Column
from ..read.buildlist import entry_nodes, read_build_list
from ..read.jsontext import Node, parse_json
from ..read.text import decode
from ..toolchain.buildlist import Listing, key_on
from .files import Edit
from .jsonedit import remove_items, set_member
from .splices import Splice, spliced


def edit_build_list(listing: Listing, targets: Sequence[int], flags: Collection[int]) -> Edit:
    """Keep the entries in `targets`, which says for each entry what takes its place; `flags` get DtypeByte.

    The result is read back and compared with what was meant. Raises BinoptError if it differs.
    """
    root, table = parse_json(decode(listing.build_list.path, listing.build_list.source)), listing.table
    nodes = entry_nodes(root)
    inputs = sum(param.io == "input" for param in table.params)
    splices = remove_items(root.get("op_list") or root, set(range(len(nodes))) - set(targets))
    expected = []
    for kept, group in sorted(positions(targets).items()):
        entry = listing.entries[kept]
        served = _served(listing, kept, group, listing.flags.union(flags))
        listed = served if len(served) > len(_served(listing, kept, [kept], listing.flags)) else entry.listed
        present = {row for row in flags if entry.column.types[row]}
        expected.append(entry._replace(listed=listed, by_width=entry.by_width | present))
        if expected[-1] != entry:
            for row, tensor in _tensors(nodes[kept], inputs):
                splices += _edit_tensor(tensor, row, listed if listed != entry.listed else (), row in flags)

    source = root.source._replace(text=spliced(root.source.text, splices))
    after = read_build_list(source, table.op, table.soc, table.params)
    if list(after.entries) != expected:
        raise error("no-safe-edit", "the edited file would not read back as intended", root.span, "edit it by hand")
    return Edit(source.path, root.source.encode(), source.encode())


def _served(listing: Listing, kept: int, group: Sequence[int], flags: Collection[int]) -> tuple[Column, ...]:
    """One column for each lookup key of the entries in `group`, the kept entry's first."""
    entries = [listing.entries[at] for at in (kept, *group)]
    by_key: dict[object, Column] = {}
    for column in (column for entry in entries for column in entry.served):
        by_key.setdefault(key_on(column, listing.key_rows[kept], flags), column)
    return tuple(by_key.values())


def _tensors(entry: Node, inputs: int) -> Iterator[tuple[int, Node]]:
    """Each tensor object with its row; a tensor list may have several."""
    for key, first in (("inputs", 0), ("outputs", inputs)):
        side = entry.get(key)
        for row, slot in enumerate(side.items if side else [], first):
            for tensor in slot.items if isinstance(slot.value, list) else [slot]:
                if isinstance(tensor.value, dict):
                    yield row, tensor


def _edit_tensor(tensor: Node, row: int, listed: Sequence[Column], by_width: bool) -> list[Splice]:
    anchor = tensor.get("dtype")
    if anchor is None:
        return []
    splices = set_member(tensor, "dtype_match_mode", "DtypeByte", anchor) if by_width else []
    if listed:
        splices += set_member(tensor, "dtypeForBinQuery", [str(column.types[row]) for column in listed], anchor)
        if tensor.get("formatForBinQuery"):
            splices += set_member(tensor, "formatForBinQuery", [str(column.formats[row]) for column in listed], anchor)
    return splices
