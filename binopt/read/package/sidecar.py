"""The JSON file beside a kernel object: what the object was compiled as, and how it is launched."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...base import limits
from ...base.dtypes import find_format, find_type
from ...base.findings import Span, error
from ...model import Column, Io, Param
from ...toolchain.build import Binary
from ..files.text import Text, decode
from .members import Container

_IDENTITY = ("sha256", "binFileName", "filePath", "supportInfo")
_PER_COLUMN = ("inputs", "outputs", "simplifiedKey", "staticKey")
_PER_TYPE = ("dtype", "format", "dtypeForBinQuery", "formatForBinQuery", "ori_format", "shape")
_FURTHER_FILES = ("jsonList", "headerFileSuffix")
_ANY_SHAPE = [-2]
_SIDES: tuple[Io, Io] = ("input", "output")
_KINDS: dict[type, str] = {str: "a string", list: "a list", dict: "an object"}


class Operand(NamedTuple):
    """One tensor of the column that an object was compiled as. An absent one has nothing but its side."""

    io: Io
    name: str | None = None
    param_type: str | None = None
    type: str | None = None
    format: str | None = None
    served_types: tuple[str, ...] = ()  # dtypeForBinQuery
    served_formats: tuple[str, ...] = ()  # formatForBinQuery
    by_width: bool = False  # DtypeByte


class Sidecar(NamedTuple):
    kernel_name: str
    sha256: str | None  # of the object
    launch: bytes  # a digest of everything that says how the object is launched
    variant: bytes  # a digest of what tells apart the objects of one column: mode, attributes, shapes, link form
    operands: tuple[Operand, ...]  # empty if the sidecar does not say
    clears_output: bool  # InitValue
    signature: bytes  # a digest of the tensors without their types and formats: names, kinds and match modes
    keys: tuple[str, ...]  # simplifiedKey
    entry_points: int  # one for each tiling key
    object_file: str  # what the graph engine loads
    further_files: bool  # the kernel consists of more than one object and its sidecar

    def fits(self, sha256: str) -> bool:
        """Whether it was written for the object with this hash, as far as it says."""
        return not self.sha256 or self.sha256.lower() == sha256

    @property
    def column(self) -> Column:
        return Column(tuple(each.type for each in self.operands), tuple(each.format for each in self.operands))

    @property
    def serves(self) -> tuple[Column, ...]:
        """The column compiled, then the others that its queries name."""
        return tuple(dict.fromkeys((self.column, *binary_of(self.operands).listed))) if self.operands else ()

    @property
    def binary(self) -> Binary:
        return binary_of(self.operands)._replace(listed=self.serves, name=self.kernel_name)


def binary_of(operands: Sequence[Operand]) -> Binary:
    def nth(values: tuple[str, ...], index: int, own: str | None) -> str | None:
        return values[index] if index < len(values) else own

    column = Column(tuple(each.type for each in operands), tuple(each.format for each in operands))
    length = max((max(len(each.served_types), len(each.served_formats)) for each in operands), default=0)
    queried = (
        Column(
            tuple(nth(each.served_types, index, each.type) for each in operands),
            tuple(nth(each.served_formats, index, each.format) for each in operands),
        )
        for index in range(min(length, limits.CELLS // max(len(operands), 1)))
    )
    by_width = frozenset(row for row, each in enumerate(operands) if each.by_width)
    optional = frozenset(row for row, each in enumerate(operands) if each.param_type == "optional")
    return Binary(column, tuple(dict.fromkeys(queried)), by_width, optional)


def param_of(io: Io, name: str, param_type: object) -> Param:
    if param_type == "required":
        return Param(name, io, "required")
    return Param(name, io, "dynamic" if param_type == "dynamic" else "optional")


def read_json_object(container: Container, name: str) -> dict[str, Any]:
    """A file that the toolchain wrote, so plain JSON. Raises BinoptError."""
    return parse_json_object(read_member_text(container, name))


def read_member_text(container: Container, name: str) -> Text:
    """Raises BinoptError."""
    return decode(container.span(name).path, container.read(name, limits.FILE_BYTES))


def parse_json_object(text: Text) -> dict[str, Any]:
    """Raises BinoptError."""
    span = Span(text.path)
    try:
        document = json.loads(text.text)
    except json.JSONDecodeError as cause:
        raise error("unreadable-input", f"not valid JSON: {cause.msg}", Span(span.path, cause.lineno)) from None
    except (ValueError, RecursionError):
        raise error("unreadable-input", "the JSON is nested too deeply, or has too long a number", span) from None
    if not isinstance(document, dict):
        raise error("unreadable-input", "the JSON is not an object", span)
    return document


def read_sidecar(container: Container, name: str) -> Sidecar:
    """Raises BinoptError."""
    document = read_json_object(container, name)
    try:
        return _sidecar(document)
    except (ValueError, RecursionError) as cause:
        raise error("unreadable-input", f"the sidecar is not valid: {cause}", container.span(name)) from None


def _sidecar(document: dict[str, Any]) -> Sidecar:
    kernel_name = _get(document, "kernelName", str)
    if not kernel_name or not kernel_name.isprintable():
        raise ValueError("it has no kernelName")
    support = _get(document, "supportInfo", dict) or {}
    tensors = _tensors(support)
    launch = {key: value for key, value in document.items() if key not in _IDENTITY}
    mode = {key: value for key, value in support.items() if key not in _PER_COLUMN}
    shapes = {
        row: each["shape"] for row, (_, each) in enumerate(tensors) if each.get("shape", _ANY_SHAPE) != _ANY_SHAPE
    }
    parameters = _get(document, "parameters", list) or ()
    signature = [(io, {key: each[key] for key in each if key not in _PER_TYPE}) for io, each in tensors]
    kernels = document.get("kernelList")
    return Sidecar(
        kernel_name,
        _get(document, "sha256", str),
        _digest(launch, kernel_name),
        _digest([mode, shapes, kernel_name.endswith("_relocatable")], kernel_name),
        operands(support),
        any(isinstance(parameter, dict) and "init_value" in parameter for parameter in parameters),
        _digest(signature, kernel_name),
        simplified_keys(support),
        len(kernels) if isinstance(kernels, list) and kernels else 1,
        f"{document.get('binFileName', '')}{document.get('binFileSuffix', '.o')}",
        any(key in document for key in _FURTHER_FILES),
    )


def operands(support: dict[str, Any]) -> tuple[Operand, ...]:
    """Of a sidecar's `supportInfo`, or of its copy in an index. Raises ValueError."""
    return tuple(_operand(io, tensor) for io, tensor in _tensors(support))


def simplified_keys(holder: dict[str, Any]) -> tuple[str, ...]:
    keys = holder.get("simplifiedKey")
    return tuple(key for key in (keys if isinstance(keys, list) else [keys]) if isinstance(key, str))


def _tensors(support: dict[str, Any]) -> list[tuple[Io, dict[str, Any]]]:
    sides = {io: _get(support, f"{io}s", list) or () for io in _SIDES}
    if max(map(len, sides.values())) > limits.TENSORS:
        raise ValueError(f"it has more than {limits.TENSORS:,} inputs or outputs")
    return [(io, _tensor(entry)) for io, entries in sides.items() for entry in entries]


def _digest(value: object, kernel_name: str) -> bytes:
    text = json.dumps(value, sort_keys=True).replace(json.dumps(kernel_name)[1:-1], "\0")
    return hashlib.sha256(text.encode()).digest()


def _get(holder: dict[str, Any], key: str, kind: type) -> Any:
    value = holder.get(key)
    if value is not None and not isinstance(value, kind):
        raise ValueError(f"{key} is not {_KINDS[kind]}")
    return value


def _tensor(entry: object) -> dict[str, Any]:
    """A tensor list is compiled as its first element."""
    if isinstance(entry, list):
        entry = entry[0] if entry else None
    if not isinstance(entry, dict | None):
        raise ValueError("an input or output is not an object")
    return entry or {}


def _operand(io: Io, tensor: dict[str, Any]) -> Operand:
    """Types and formats that binopt does not know keep their spelling: a newer toolkit may have more."""

    def spelled(key: str) -> tuple[str, ...]:
        value, find = tensor.get(key), find_type if key.startswith("dtype") else find_format
        words = value if isinstance(value, list) else [] if value is None else [value]
        if len(words) > limits.COLUMNS:
            raise ValueError(f"{key} has more than {limits.COLUMNS:,} entries")
        if not all(isinstance(word, str) for word in words):
            raise ValueError(f"{key} is not a name or a list of names")
        return tuple(find(word) or word for word in words)

    return Operand(
        io,
        _get(tensor, "name", str),
        _get(tensor, "paramType", str),
        next(iter(spelled("dtype")), None),
        next(iter(spelled("format")), None),
        spelled("dtypeForBinQuery"),
        spelled("formatForBinQuery"),
        tensor.get("dtype_match_mode") == "DtypeByte",
    )
