"""Read a `*_binary.json`: the hand-kept list of the binaries that some libraries build."""

from __future__ import annotations

import json
import marshal
import os
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from ...base.dtypes import DTYPES, FORMATS, find_format, find_type
from ...base.findings import Span, error
from ...model import Column, Operator, Param
from ...toolchain.build import Binary
from ...toolchain.buildlist import BuildList
from ...toolchain.entries import (
    ANY_SHAPE,
    ATTRIBUTE_KEYS,
    ENTRY_KEYS,
    NAMING_KEYS,
    NO_NAME,
    TENSOR_KEYS,
    TENSOR_VALUES,
    AttributeValue,
    Members,
    TensorForm,
)
from ...toolchain.table import Table
from ..files.cache import SourceTree
from ..files.json import Node, parse_json
from ..files.layout import lists_directory, operator_directory
from ..files.text import Text

_QUERIES = ("dtypeForBinQuery", "formatForBinQuery")
_as_json = json.JSONEncoder(sort_keys=True).encode
_BUILD_NAMES = frozenset({*DTYPES, *FORMATS})
_ENTRY_KEYS = frozenset(ENTRY_KEYS)


def entry_nodes(root: Node) -> list[Node]:
    listing = root.get("op_list")
    return listing.items if listing else []


def find_build_list(tree: SourceTree, op: Operator, soc: str | None) -> str | None:
    if op.span is None or soc is None:
        return None
    folder = operator_directory(tree, op.span.path)
    path = os.path.join(lists_directory(folder), soc, f"{os.path.basename(folder)}_binary.json")
    return path if os.path.lexists(path) else None


class _Content(NamedTuple):
    root: Node
    entries: tuple[Binary, ...]
    mismatch: str | None


class ListReader:
    """Reads the lists of one operator. Its SoCs often have copies of one text, which is then parsed once."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, tuple[Param, ...]], _Content] = {}

    def read(self, source: Text, table: Table, mode: str, mode_span: Span | None = None, doubt: str = "") -> BuildList:
        """Raises BinoptError if the file is no build list."""
        if (key := (source.text, table.params)) not in self._known:
            self._known[key] = _content(source, table)
        root, entries, mismatch = self._known[key]
        document = root.value
        return BuildList(
            entries,
            table.columns,
            table,
            source=source.encode(),
            start=source.span(root.start),
            place=partial(_place, source, root),
            key_mode=mode,
            optional_mode=document.get("optional_input_mode"),
            custom_key=mode not in ("0", "1", "None") or any(entry.own_key for entry in entries),
            mismatch=mismatch,
            others=_members(document, document.keys() - {"op_type", "op_list"}),
            mode_span=mode_span,
            mode_doubt=doubt,
            op=table.op.name,
        )


def _place(source: Text, root: Node, *steps: str | int) -> Span:
    node = root.find(*steps)
    return source.span(node.start) if node.outer_start == node.start else source.point(node.outer_start)


def read_build_list(source: Text, table: Table, mode: str) -> BuildList:
    """Raises BinoptError if the file is no build list."""
    return ListReader().read(source, table, mode)


def _content(source: Text, table: Table) -> _Content:
    root = parse_json(source)
    document = root.value
    if not isinstance(document, dict) or not isinstance(document.get("op_list"), list):
        raise error("unreadable-input", 'a build list must be an object with an "op_list"', root.span)
    reader = _EntryReader(table.params)
    entries = []
    for index, entry in enumerate(document["op_list"]):
        try:
            entries.append(reader.entry(entry, f"{table.op.name}_{index + 1}"))
        except ValueError as cause:
            raise error("unreadable-input", f"entry {index + 1}: {cause}", entry_nodes(root)[index].span) from None
    mismatch = reader.mismatch
    if document.get("op_type") != table.op.name:
        mismatch = f"it is for the operator {document.get('op_type')!r}"
    return _Content(root, tuple(entries), mismatch)


class _Tensor(NamedTuple):
    type: str | None = None
    format: str | None = None
    form: TensorForm | None = None
    by_width: bool = False
    optional: bool = False
    queries: dict[str, Any] | None = None


_ABSENT = _Tensor()


class _EntryReader:
    """The compiler pairs an entry's tensors with the definition's by position, not by name."""

    def __init__(self, params: Sequence[Param]) -> None:
        self._names = {io: [param.name for param in params if param.io == io] for io in ("input", "output")}
        self.mismatch: str | None = None

    def entry(self, entry: Any, default_name: str) -> Binary:
        """The toolchain names a binary with no bin_filename after the operator."""
        if not isinstance(entry, dict):
            raise ValueError("it must be an object")
        tensors = self._side(entry.get("inputs", []), "input") + self._side(entry.get("outputs", []), "output")
        types, formats, forms, by_width, optional, queries = zip(*tensors) if tensors else [()] * 6
        column, name = Column(types, formats), entry.get("bin_filename")
        details = () if entry.keys() <= _ENTRY_KEYS else _members(entry, entry.keys() - _ENTRY_KEYS)
        return Binary(
            column,
            _listed(column, {row: each for row, each in enumerate(queries) if each}) if any(queries) else (),
            _rows(by_width),
            _rows(optional),
            _attributes(_frozen(entry.get("attrs") or [])),
            (*details, NO_NAME) if name is None else details,
            default_name if name is None else str(name),
            forms,
            str(entry.get("simplified_key") or ""),
        )

    def _side(self, slots: Any, io: str) -> list[_Tensor]:
        names = self._names[io]
        if not isinstance(slots, list):
            raise ValueError(f'"{io}s" must be a list')
        if len(slots) > len(names):
            self.mismatch = f"an entry has {len(slots)} {io}s, and the definition {len(names)}"
        tensors = [_ABSENT] * len(names)
        for at, (slot, name) in enumerate(zip(slots, names)):
            tensor = _tensor(_frozen(slot))
            if tensor is None:
                raise ValueError(f"its {io} {name} must be an object, a list of objects, or null")
            if tensor.form and tensor.form.name != name and tensor.form.name in names:
                self.mismatch = f"an entry has {tensor.form.name} where the definition has {name}"
            tensors[at] = tensor
        return tensors


def _frozen(value: object) -> bytes:
    """A JSON value as the key of a cache. A library repeats a few hundred tensors in all of its entries."""
    return marshal.dumps(value, 2)  # type: ignore[arg-type]  # later versions write equal values in several ways


@lru_cache(maxsize=4096)
def _tensor(frozen: bytes) -> _Tensor | None:
    slot = marshal.loads(frozen)
    first, *further = slot if isinstance(slot, list) and slot else [slot]
    if first is None:
        return _ABSENT
    if not isinstance(first, dict) or not first:
        return None
    shapes = [each.get("shape") for each in (first, *further) if isinstance(each, dict)]
    unknown_values = (key for key, known in TENSOR_VALUES.items() if first.get(key) not in (None, *known))
    edited = ("dtype", "dtype_match_mode", *_QUERIES)
    rest = [first.get("formatMode"), *(_without(each, edited, first) for each in further)]
    form = TensorForm(
        _word(first.get("name")),
        _numbers(first.get("index")),
        _word(first.get("paramType")),
        _word(first.get("format_match_mode")),
        _numbers(first.get("shape")),
        not any(isinstance(s, list) and any(isinstance(size, int | float) and size < 0 for size in s) for s in shapes),
        isinstance(slot, list),
        _members(first, (*(first.keys() - TENSOR_KEYS), *unknown_values)) + _other_spellings(first),
        "" if rest == [None] else _as_json(rest),
    )
    return _Tensor(
        _type(first.get("dtype")),
        _format(first.get("format")),
        form,
        first.get("dtype_match_mode") == "DtypeByte",
        form.param_type == "optional",
        {key: first[key] for key in _QUERIES if first.get(key) is not None},
    )


def _other_spellings(tensor: dict[str, Any]) -> Members:
    """The names of types and formats that binopt knows and the build does not, such as bf16."""
    found = []
    for key in sorted(tensor.keys() & NAMING_KEYS):
        for word in tensor[key] if isinstance(tensor[key], list) else [tensor[key]]:
            if isinstance(word, str) and word not in _BUILD_NAMES and (find_type(word) or find_format(word)):
                found.append((key, _as_json(word)))
    return tuple(dict.fromkeys(found))


def _without(tensor: Any, keys: Sequence[str], first: dict[str, Any]) -> Any:
    """A further tensor of a list, without the keys in which it only repeats the first."""
    if not isinstance(tensor, dict):
        return tensor
    return {key: value for key, value in tensor.items() if key not in keys or value != first.get(key)}


@lru_cache(maxsize=1024)
def _attributes(frozen: bytes) -> tuple[AttributeValue, ...]:
    listed = marshal.loads(frozen)
    if not isinstance(listed, list) or not all(each is None or isinstance(each, dict) for each in listed):
        raise ValueError('"attrs" must be a list of objects')
    return tuple(
        AttributeValue(
            _word(each.get("name")),
            _word(each.get("dtype")),
            _as_json(each.get("value")),
            _members(each, each.keys() - ATTRIBUTE_KEYS),
        )
        for each in (each or {} for each in listed)
    )


@lru_cache(maxsize=256)
def _rows(marks: tuple[bool, ...]) -> frozenset[int]:
    return frozenset(row for row, marked in enumerate(marks) if marked)


def _members(parent: dict[str, Any], keys: Iterable[str]) -> Members:
    return tuple([(key, _as_json(parent[key])) for key in sorted(keys)])


def _numbers(value: object) -> str:
    """As JSON. To the toolchain, which is written in Python, 2.0 is 2."""
    if type(value) is int:
        return str(value)
    text = ANY_SHAPE if value == [-2] else json.dumps(value)
    return re.sub(r"\.0\b", "", text) if "." in text else text


def _word(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)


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
    lists = [{row: tensor[key] for row, tensor in tensors.items() if tensor.get(key) is not None} for key in _QUERIES]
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
