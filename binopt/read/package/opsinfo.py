"""`config/<soc>/aic-<soc>-ops-info.json`: the operators that a package declares, with their columns."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from ...base import limits
from ...base.dtypes import find_format, find_type
from ...model import Column, Io, Param
from .folders import TBE
from .members import Container
from .sidecar import param_of, read_json_object

OPS_INFO = re.compile(rf"{TBE}/config/(?P<soc>[^/]+)/[^/.][^/]*ops-info[^/]*\.json", re.S)

_TENSOR = re.compile(r"(input|output)(\d{1,6})")


class Declaration(NamedTuple):
    """One operator's part of the file."""

    file: str
    info: dict[str, Any]

    def setting(self, name: str) -> str | None:
        """Such as `opFile`."""
        holder = self.info.get(name)
        value = holder.get("value") if isinstance(holder, dict) else None
        return value if isinstance(value, str) else None

    @property
    def is_ascend_c(self) -> bool:
        """CANN's generator marks its operators so. Those in TIK or TBE are compiled when they are first called."""
        return self.setting("prebuildPattern") == "Opaque" and (self.setting("coreType") or "").upper() != "AICPU"

    @property
    def tensors(self) -> list[tuple[Io, dict[str, Any]]]:
        """The inputs, then the outputs."""
        matches = filter(None, map(_TENSOR.fullmatch, self.info))
        ordered = sorted(matches, key=lambda match: (match[1], int(match[2])))
        described = (match for match in ordered if isinstance(self.info[match[0]], dict))
        return [("input" if match[1] == "input" else "output", self.info[match[0]]) for match in described]

    @property
    def params(self) -> tuple[Param, ...]:
        return tuple(
            param_of(io, str(each.get("name", "")), each.get("paramType", "required")) for io, each in self.tensors
        )

    def columns(self) -> tuple[Column, ...]:
        """Raises ValueError if the file does not give them."""
        tensors = [tensor for _, tensor in self.tensors]
        types = [[find_type(word) or word for word in _words(tensor, "dtype")] for tensor in tensors]
        formats = [[find_format(word) or word for word in _formats(tensor)] for tensor in tensors]
        if not types or not all(types):
            raise ValueError("it does not list the types of every tensor")
        width = max(map(len, types))
        if width * len(tensors) > limits.CELLS:
            raise ValueError(f"it has more than {limits.CELLS:,} cells")
        if any(len(row) not in (1, width) for row in (*types, *formats)):
            raise ValueError("its lists differ in length")
        return tuple(Column(_cells(types, at), _cells(formats, at)) for at in range(width))


def read_ops_info(container: Container, name: str) -> dict[str, Declaration]:
    """By the operator's type. Raises BinoptError."""
    document = read_json_object(container, name)
    return {op: Declaration(name, info) for op, info in document.items() if isinstance(info, dict)}


def _words(tensor: dict[str, Any], key: str) -> list[str]:
    value = tensor.get(key)
    return [word.strip() for word in value.split(",")] if value and isinstance(value, str) else []


def _formats(tensor: dict[str, Any]) -> list[str]:
    return _words(tensor, "format") or _words(tensor, "unknownshape_format") or ["ND"]


def _cells(rows: list[list[str]], at: int) -> tuple[str, ...]:
    """A list of one holds for every column."""
    return tuple(row[at] if len(row) > 1 else row[0] for row in rows)
