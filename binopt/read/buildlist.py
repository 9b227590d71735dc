"""Read a `*_binary.json`: the hand-kept list of the binaries that some libraries build."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from typing import Any

from ..base.dtypes import find_format, find_type
from ..base.findings import error
from ..model import Column, Operator, Param
from ..toolchain.build import Binary
from ..toolchain.buildlist import BuildList
from ..toolchain.table import Table
from .jsontext import Node, parse_json
from .project.layout import operator_directory
from .project.tree import SourceTree
from .text import Text

_UNDERSTOOD = frozenset({"name", "dtype", "format", "dtype_match_mode", "dtypeForBinQuery", "formatForBinQuery"})


def entry_nodes(root: Node) -> list[Node]:
    listing = root.get("op_list")
    return listing.items if listing else []


def find_build_list(tree: SourceTree, op: Operator, soc: str | None) -> str | None:
    if op.span is None or soc is None:
        return None
    folder = operator_directory(tree, op.span.path)
    path = os.path.join(folder, "op_host", "config", soc, f"{os.path.basename(folder)}_binary.json")
    return path if os.path.lexists(path) else None


def read_build_list(source: Text, table: Table, mode: str) -> BuildList:
    """Raises BinoptError if the file is no build list."""
    root = parse_json(source)
    document = root.value
    if not isinstance(document, dict) or not isinstance(document.get("op_list"), list):
        raise error("unreadable-input", 'a build list must be an object with an "op_list"', root.span)
    reader = _EntryReader(table.params)
    entries = []
    for index, entry in enumerate(document["op_list"]):
        try:
            entries.append(reader.entry(entry))
        except ValueError as cause:
            raise error("unreadable-input", f"entry {index + 1}: {cause}", entry_nodes(root)[index].span) from None
    mismatch = reader.mismatch
    if document.get("op_type") != table.op.name:
        mismatch = f"it is for the operator {document.get('op_type')!r}"
    return BuildList(
        tuple(entries),
        table.columns,
        table,
        source.encode(),
        root.span,
        lambda at: entry_nodes(root)[at].span,
        key_mode=mode,
        optional_mode=document.get("optional_input_mode"),
        custom_key=mode == "2" or any(entry.get("simplified_key") for entry in document["op_list"]),
        mismatch=mismatch,
    )


class _EntryReader:
    """The compiler pairs an entry's tensors with the definition's by position, not by name."""

    def __init__(self, params: Sequence[Param]) -> None:
        self._names = {io: [param.name for param in params if param.io == io] for io in ("input", "output")}
        self.mismatch: str | None = None

    def entry(self, entry: Any) -> Binary:
        if not isinstance(entry, dict):
            raise ValueError("it must be an object")
        slots = [slot for io in self._names for slot in self._side(entry.get(f"{io}s", []), io)]
        tensors = [slot[0] if isinstance(slot, list) else slot for slot in slots]
        present = {row: tensor for row, tensor in enumerate(tensors) if tensor is not None}
        column = Column(
            tuple(tensor and _type(tensor.get("dtype")) for tensor in tensors),
            tuple(tensor and _format(tensor.get("format")) for tensor in tensors),
        )
        details = [
            [isinstance(slot, list) and slot[1:], {key: tensor[key] for key in tensor.keys() - _UNDERSTOOD}]
            for slot, tensor in zip(slots, tensors)
            if tensor
        ]
        others = {
            key: entry[key] for key in entry.keys() - {"bin_filename", "inputs", "outputs", "attrs", "simplified_key"}
        }
        return Binary(
            column,
            _listed(column, present),
            frozenset(row for row, tensor in present.items() if tensor.get("dtype_match_mode") == "DtypeByte"),
            frozenset(row for row, tensor in present.items() if tensor.get("paramType") == "optional"),
            json.dumps(entry.get("attrs") or [], sort_keys=True),
            json.dumps([details, others], sort_keys=True),
            str(entry.get("bin_filename")),
        )

    def _side(self, slots: Any, io: str) -> list[Any]:
        names = self._names[io]
        if not isinstance(slots, list):
            raise ValueError(f'"{io}s" must be a list')
        if len(slots) > len(names):
            self.mismatch = f"an entry has {len(slots)} {io}s, and the definition {len(names)}"
        for slot, name in zip(slots, names):
            tensor = slot[0] if isinstance(slot, list) and slot else slot
            if tensor is not None and not (isinstance(tensor, dict) and tensor):
                raise ValueError(f"its {io} {name} must be an object, a list of objects, or null")
            if tensor and tensor.get("name") != name and tensor.get("name") in names:
                self.mismatch = f"an entry has {tensor['name']} where the definition has {name}"
        return [*slots, *[None] * len(names)][: len(names)]


def _type(value: Any) -> str:
    if name := isinstance(value, str) and find_type(value):
        return name
    raise ValueError(f"unknown dtype {value!r}")


def _format(value: Any) -> str:
    if name := isinstance(value, str) and find_format(value):
        return name
    raise ValueError(f"unknown format {value!r}")


def _listed(column: Column, tensors: dict[int, dict[str, Any]]) -> tuple[Column, ...]:
    """The query lists are read side by side: each position is one column served."""
    lists = [
        {row: tensor[key] for row, tensor in tensors.items() if tensor.get(key) is not None}
        for key in ("dtypeForBinQuery", "formatForBinQuery")
    ]
    lengths = {len(values) if isinstance(values, list) else 0 for side in lists for values in side.values()}
    if len(lengths) > 1 or 0 in lengths:
        raise ValueError("its dtypeForBinQuery and formatForBinQuery must be lists of one length")
    types, formats = lists
    return tuple(
        Column(
            tuple(_type(types[row][at]) if row in types else own for row, own in enumerate(column.types)),
            tuple(_format(formats[row][at]) if row in formats else own for row, own in enumerate(column.formats)),
        )
        for at in range(max(lengths, default=0))
    )
