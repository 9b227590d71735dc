"""Remove entries from a `*_binary.json`, and make the others serve their columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..base.findings import error
from ..model import Column
from ..read.files.json import Node, parse_json
from ..read.files.text import decode
from ..read.project.lists import entry_nodes, read_build_list
from ..toolchain.buildlist import BuildList
from .edits import Edit
from .jsonedit import remove_items, set_member
from .splices import Splice, spliced


def edit_build_list(before: BuildList, kept: Sequence[int], after: BuildList) -> Edit:
    """`kept` are the entries that stay. The result is read back; raises BinoptError unless it equals `after`."""
    root = parse_json(decode(before.path, before.source))
    nodes = entry_nodes(root)
    inputs = sum(param.io == "input" for param in before.table.params)
    splices = remove_items(root.get("op_list") or root, set(range(len(nodes))) - set(kept))
    for at, new in zip(kept, after.binaries):
        old = before.binaries[at]
        for row, tensor in _tensors(nodes[at], inputs) if new != old else ():
            listed = new.listed if new.listed != old.listed else ()
            splices += _edit_tensor(tensor, row, listed, row in new.by_width - old.by_width)
        attributes = nodes[at].get("attrs") if new.attributes != old.attributes else None
        for node, was, now in zip(attributes.items if attributes else (), old.attributes, new.attributes):
            if was != now and (value := node.get("value")):
                splices.append(Splice(value.start, value.end, now.value))
    source = root.source._replace(text=spliced(root.source.text, splices))
    if read_build_list(source, before.table, before.key_mode).binaries != after.binaries:
        raise error("no-safe-edit", "the edited file would not read back as intended", root.span, "edit it by hand")
    return Edit(source.path, before.source, source.encode())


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
