"""Read msOpGen's operator prototype, with the keys that binopt adds."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from ...base import limits
from ...base.dtypes import find_format, find_type, format_named, type_named
from ...base.findings import BinoptError, Finding, Span, error
from ...base.wording import count, hint, nearest
from ...model import Attribute, Loaded, Operator, Origin, Site, Tensor
from ..files.json import Node, parse_json
from ..files.text import Text
from .lookalikes import other_kind

_OPERATOR_KEYS = ("op", "language", "input_desc", "output_desc", "attr")
_LIST_FIELDS = {  # op.json key: Tensor field
    "type": "types",
    "format": "formats",
    "data_type_list": "type_list",
    "format_list": "format_list",
    "type_for_bin_query": "type_query",
    "format_for_bin_query": "format_query",
}
_TENSOR_KEYS = ("name", "param_type", *_LIST_FIELDS, "follow", "scalar", "to", "value_depend", "share")
_ATTRIBUTE_TYPES = ("int", "float", "bool", "string", "list_int", "list_float", "list_bool", "list_list_int")

_REAL = "float16 float32 double int8 int16 int32 int64 uint8 uint16 uint32 uint64"
_TYPE_SETS = {  # in msOpGen's order, which decides the columns
    "indexnumbertype": "int32 int64",
    "quantizedtype": "qint8 quint8 qint16 quint16 qint32",
    "realnumbertype": _REAL,
    "numbertype": f"{_REAL} qint8 quint8 complex32 complex64 complex128 qint32 int2",
    "basictype": "float32 double int32 uint8 int16 int8 complex32 complex64 int64 qint8 quint8 qint32 qint16 quint16 "
    "uint16 complex128 float16 uint32 uint64 int2",
    "all": "float32 double int32 uint8 int16 int8 string complex32 complex64 int64 bool qint8 quint8 qint32 bfloat16 "
    "qint16 quint16 uint16 complex128 float16 resource variant uint32 uint64 int2",
}

_Named = TypeVar("_Named", Tensor, Operator)


def read_opjson(source: Text) -> Loaded:
    """Never raises. A file that is no prototype gives one `not-an-operator` finding."""
    try:
        root = parse_json(source)
    except BinoptError as failure:
        return Loaded((), (failure.finding,))
    if kind := other_kind(root.value):
        advice = "give an op.json as msOpGen takes it, a C++ definition or a directory"
        return Loaded(
            (), (Finding("not-an-operator", f"this is {kind}, not an operator prototype", root.span, advice),)
        )
    operators: list[Operator] = []
    findings: list[Finding] = []
    for node in operator_nodes(root):
        reader = _OperatorReader()
        try:
            operators.append(reader.operator(node))
        except BinoptError as failure:
            operators = [op for op in operators if op.name != reader.name]  # this one was to replace it
            findings += [replace(finding, op=reader.name) for finding in (*reader.remarks, failure.finding)]
    return Loaded(tuple(_last_of_each_name(operators, findings, lambda op: op.span)), tuple(findings))


def operator_nodes(root: Node) -> list[Node]:
    return root.items if isinstance(root.value, list) else [root]


def _last_of_each_name(
    items: Sequence[_Named], findings: list[Finding], span_of: Callable[[_Named], Span | None]
) -> list[_Named]:
    kept: dict[str, _Named] = {}
    for item in items:
        if item.name in kept:
            message = f"{item.name} is declared twice; as in msOpGen, this one replaces the first"
            findings.append(Finding("likely-typo", message, span_of(item), "rename or remove one of them"))
        kept[item.name] = item
    return list(kept.values())


class _OperatorReader:
    def __init__(self) -> None:
        self.name: str | None = None
        self.remarks: list[Finding] = []
        self._cells = 0

    def operator(self, node: Node) -> Operator:
        keys = self._members(node, _OPERATOR_KEYS, "an operator")
        self.name = self._name(keys.get("op"), node, 'an operator needs a name, as "op"')
        if misplaced := node.get("share"):
            message = '"share" is ignored on an operator'
            self.remarks.append(Finding("likely-typo", message, misplaced.span, "put it on each tensor that it is for"))
        inputs, outputs = (self._side(keys.get(side), side) for side in ("input_desc", "output_desc"))
        return Operator(
            self.name,
            inputs,
            outputs,
            attributes=_attributes(keys.get("attr") or node.get("attr_desc")),
            span=keys["op"].span,
            language="json",
            remarks=tuple(replace(remark, op=self.name) for remark in self.remarks),
        )

    def _side(self, node: Node | None, key: str) -> list[Tensor]:
        if node is None or node.value is None:
            return []
        _expect(node, list, f'"{key}" must be a list of tensors')
        if len(node.value) > limits.TENSORS:
            raise error("limit-exceeded", f"an operator may have {limits.TENSORS:,} tensors on a side", node.span)
        tensors = []
        for item in node.items:
            tensors.append(tensor := self._tensor(item))
            self._cells += max(len(tensor.types), len(tensor.type_list))
            if self._cells > limits.CELLS:
                raise error("limit-exceeded", f"the table has over {limits.CELLS:,} cells", item.span)
        return _last_of_each_name(tensors, self.remarks, lambda t: t.origin.span)

    def _tensor(self, node: Node) -> Tensor:
        keys = self._members(node, _TENSOR_KEYS, "a tensor")
        name = self._name(keys.get("name"), node, 'a tensor needs a "name"')
        if not (name.isascii() and name.isidentifier()):
            message = f"the name {name!r} is no C++ identifier, so no kernel can have a type macro for it"
            self.remarks.append(Finding("likely-typo", message, keys["name"].span, "use letters, digits and _"))
        keys = {key: member for key, member in keys.items() if member.value is not None}
        fields: dict[str, Any] = {field: _names(keys[key], key) for key, field in _LIST_FIELDS.items() if key in keys}
        for one, other in (("type", "data_type_list"), ("format", "format_list")):
            if fields.get(_LIST_FIELDS[one]) and fields.get(_LIST_FIELDS[other]):
                raise error("unreadable-input", f'{name} has both "{one}" and "{other}"', keys[other].span, "keep one")
        for short, long in (("types", "formats"), ("formats", "types")):
            if len(fields.get(short, ())) == 1 and fields.get(long):
                fields[short] *= len(fields[long])
        fields |= self._options(keys)
        if "types" in fields and not keys.keys() & {"format", "format_list", "follow", "scalar", "value_depend"}:
            message = f'{name} has no "format": binopt reads it as ND, but msOpGen would drop the tensor'
            self.remarks.append(Finding("format-missing", message, node.span, 'add "format": ["ND"]', tensor=name))
        lines = {_LIST_FIELDS.get(key, key): member.span for key, member in keys.items()}
        lines |= {field: lines["to"] for field in ("to_type", "to_name") if "to" in lines}
        return Tensor(name, **fields, origin=Origin(keys["name"].span, lines, Site(node.source.path, node.start)))

    def _options(self, keys: dict[str, Node]) -> dict[str, Any]:
        """The keys of a tensor that are no lists of types or formats."""
        fields: dict[str, Any] = {}
        if node := keys.get("param_type"):
            fields["param_type"] = self._param_type(node)
        if node := keys.get("follow"):
            parts = {"name": node} if isinstance(node.value, str) else self._members(node, ("name", "kind"), '"follow"')
            fields["follow"] = self._name(parts.get("name"), node, '"follow" needs the "name" of an input')
            if "kind" in parts:
                fields["follow_kind"] = _choice(parts["kind"], "kind", ("all", "dtype", "format", "shape"))
        if (node := keys.get("scalar")) and node.value is not False:
            fields["scalar"] = "scalar" if node.value is True else _choice(node, "scalar", ("list",), "true or ")
        if node := keys.get("to"):
            parts = self._members(node, ("type", "name"), '"to"')
            if len(parts) != 1:
                raise error("unreadable-input", '"to" needs either a "type" or a "name"', node.span)
            ((key, part),) = parts.items()
            fields[f"to_{key}"] = self._name(part, node, f'the "{key}" of "to" must be a string')
        if (node := keys.get("value_depend")) and node.value is not False:
            choices = ("required", "optional")
            fields["value_depend"] = "required" if node.value is True else _choice(node, "value_depend", choices)
        if node := keys.get("share"):
            fields["share"] = _words(node, "share")
        return fields

    def _param_type(self, node: Node) -> str:
        known = ("required", "optional", "dynamic")
        _expect(node, str, '"param_type" must be a string')
        word = node.value.strip().lower()
        if node.value not in known and word != "required":
            message = f'msOpGen does not know the param_type {node.value!r}, and takes it for "required"'
            self.remarks.append(Finding("likely-typo", message, node.span, hint(word, known)))
        return word if word in known else "required"

    def _members(self, node: Node, known: Collection[str], what: str) -> dict[str, Node]:
        """The known keys of an object. msOpGen ignores any other, so only a near miss is worth a word."""
        _expect(node, dict, f"{what} must be an object")
        found: dict[str, Node] = {}
        for key, member in node.members:
            meant = key.strip().lower()
            if meant in found:
                message = f'"{key}" stands twice; the later one counts'
                self.remarks.append(Finding("likely-typo", message, member.span, "remove one of them"))
            if meant in known:
                found[meant] = member
            if key not in known and (near := _near_miss(meant, known)):
                message = f'unknown key "{key}"' + (", which msOpGen ignores" if meant in known else " is ignored")
                self.remarks.append(Finding("likely-typo", message, member.span, f'did you mean "{near}"?'))
        return found

    @staticmethod
    def _name(node: Node | None, parent: Node, complaint: str) -> str:
        if node is None or not isinstance(node.value, str) or not node.value.strip():
            raise error("unreadable-input", complaint, (node or parent).span)
        return node.value.strip()


def _near_miss(key: str, known: Collection[str]) -> str | None:
    synonyms = {"attr_desc": "attr", "attrs": "attr", "inputs": "input_desc", "outputs": "output_desc"}
    match = synonyms.get(key) or nearest(key, known, cutoff=0.75)
    return match if match in known else None


def _expect(node: Node, kind: type, complaint: str) -> None:
    if not isinstance(node.value, kind):
        raise error("unreadable-input", f"{complaint}, not {json.dumps(node.value)[:40]}", node.span)


def _choice(node: Node, key: str, choices: tuple[str, ...], also: str = "") -> str:
    word = node.value.strip().lower() if isinstance(node.value, str) else None
    if word is None or word not in choices:
        wanted = also + " or ".join(f'"{choice}"' for choice in choices)
        raise error("unreadable-input", f'"{key}" must be {wanted}, not {json.dumps(node.value)[:40]}', node.span)
    return word


def _words(node: Node, key: str) -> list[str]:
    """A list of strings, or one string; commas part words in either."""
    values = [node.value] if isinstance(node.value, str) else node.value
    if not isinstance(values, list):
        _expect(node, list, f'"{key}" must be a list of strings')
    _check_length(node, key, len(values))
    for index, value in enumerate(values):
        if not isinstance(value, str):
            _expect(node.items[index], str, f'an entry of "{key}" must be a string')
    words = [word.strip() for value in values for word in value.split(",")]
    _check_length(node, key, len(words))
    return words


def _check_length(node: Node, key: str, length: int) -> None:
    if length > limits.COLUMNS:
        message = f'"{key}" has {count(length, "entry")}; the limit is {limits.COLUMNS:,} columns'
        raise error("limit-exceeded", message, node.span)


def _names(node: Node, key: str) -> tuple[str, ...]:
    """The types or formats of a list, as ops-info spells them."""
    words = _words(node, key)
    find, named = (find_format, format_named) if key.startswith("format") else (find_type, type_named)
    meanings: dict[str, list[str]] = {}
    for word in dict.fromkeys(words):
        if find is find_type and word.lower() in _TYPE_SETS:
            meanings[word] = _TYPE_SETS[word.lower()].split()
        else:
            meanings[word] = [find(word) or named(word, _span_of(node, word))]
    _check_length(node, key, sum(len(meanings[word]) for word in words))
    return tuple(name for word in words for name in meanings[word])


def _span_of(node: Node, word: str) -> Span:
    return next((item for item in node.items if word in item.value), node).span


def _attributes(node: Node | None) -> list[Attribute]:
    """Attributes make no columns, so one that cannot be read is left out and never an error."""
    found = []
    for entry in node.value if node and isinstance(node.value, list) else ():
        if isinstance(entry, dict) and isinstance(entry.get("name"), str) and entry.get("type") in _ATTRIBUTE_TYPES:
            required = entry.get("param_type") != "optional"
            default = _default(entry.get("default_value"), entry["type"])
            found.append(Attribute(entry["name"], entry["type"], required, default))
    return found


def _default(value: Any, kind: str) -> Any:
    """The default as a value of the attribute's type, however loosely it was written; else None."""
    try:
        if isinstance(value, str) and kind != "string":
            value = json.loads(value.lower()[:10_000])
        if kind.startswith("list_"):
            items = tuple(_default(item, kind[5:]) for item in value) if isinstance(value, list) else (None,)
            return None if None in items else items
        if not isinstance(value, str if kind == "string" else int | float):
            return None
        return {"int": int, "float": float, "bool": bool, "string": str}[kind](value)
    except (ValueError, OverflowError, RecursionError):
        return None
