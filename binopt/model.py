"""An operator as its author wrote it, and the table that it expands to. Plain data, no I/O."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal, NamedTuple

from .base.dtypes import DTYPES, FORMATS, format_named, type_named
from .base.findings import Finding, Span, error

Io = Literal["input", "output"]
ParamType = Literal["required", "optional", "dynamic", "virtual"]
FollowKind = Literal["all", "dtype", "format", "shape"]
Basis = Literal["objects", "source", "compiled", "declared", "unproven"]
Mechanism = Literal["query", "dtype_byte", "delete_duplicate", "none"]
ServedBy = int | Literal["ambiguous"] | None

_SPELLED = (  # the lists of a Tensor, each with the stored spellings and the reader of the others
    *((name, frozenset(DTYPES), type_named) for name in ("types", "type_list", "type_query")),
    *((name, frozenset(FORMATS), format_named) for name in ("formats", "format_list", "format_query")),
    ("unknown_shape_formats", frozenset(FORMATS), format_named),
)
_CHOICES: dict[str, tuple[str | None, ...]] = {
    "param_type": ("required", "optional", "dynamic", "virtual"),
    "follow_kind": ("all", "dtype", "format", "shape"),
    "scalar": (None, "scalar", "list"),
    "value_depend": (None, "required", "optional"),
}


class Site(NamedTuple):
    """The text that a tensor's query belongs to. Tensors with one site can only be edited together."""

    path: str
    offset: int


@dataclass(frozen=True)
class Origin:
    """What a reader knows about a tensor beyond its meaning. It takes no part in comparisons."""

    span: Span | None = None
    lines: Mapping[str, Span] = field(default_factory=dict)  # by the name of a Tensor field
    site: Site | None = None
    other_calls: tuple[str, ...] = ()  # builder calls that shape no column, as C++: "AutoContiguous()"


@dataclass(frozen=True)
class Tensor:
    """One `Input(...)` or `Output(...)` chain. An empty list is a call that was not made.

    Types and formats may be given in any spelling; they are stored as in ops-info.
    """

    name: str
    types: Sequence[str] = ()  # DataType
    formats: Sequence[str] = ()  # Format
    _: KW_ONLY
    param_type: ParamType = "required"
    type_list: Sequence[str] = ()  # DataTypeList
    format_list: Sequence[str] = ()  # FormatList
    type_query: Sequence[str] = ()  # DataTypeForBinQuery
    format_query: Sequence[str] = ()  # FormatForBinQuery
    unknown_shape_formats: Sequence[str] = ()
    follow: str | None = None
    follow_kind: FollowKind = "all"
    scalar: Literal["scalar", "list"] | None = None
    to_type: str | None = None
    to_name: str | None = None
    value_depend: Literal["required", "optional"] | None = None
    init_value: bool = False  # InitValue is called
    share: Sequence[str] = ()
    origin: Origin = field(default=Origin(), compare=False, repr=False)

    def __post_init__(self) -> None:
        given = vars(self)
        for name, known, named in _SPELLED:
            if type(values := given[name]) is not tuple or not known.issuperset(values):
                spelled = (each if each in known else named(each, place(self, name)) for each in self._freeze(name))
                object.__setattr__(self, name, tuple(spelled))
        self._freeze("share")
        if self.to_type:
            object.__setattr__(self, "to_type", type_named(self.to_type, place(self, "to_type")))
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise error("unreadable-input", f"{name} of {self.name} must be one of {choices}", place(self, name))
        for one, other in (("types", "type_list"), ("formats", "format_list")):
            if getattr(self, one) and getattr(self, other):
                raise error("unreadable-input", f"{self.name} has both {one} and {other}", place(self, other))

    def _freeze(self, name: str) -> tuple[str, ...]:
        values = getattr(self, name)
        if type(values) is not tuple:
            if not isinstance(values, Iterable):
                raise error("bad-setting", f"{name} of {self.name} must be a list, not {type(values).__name__}")
            values = (values,) if isinstance(values, str) else tuple(values)
            object.__setattr__(self, name, values)
        return values


def place(tensor: Tensor, field_name: str | None = None) -> Span | None:
    """Where a field of the tensor was written, or else the tensor itself."""
    return tensor.origin.lines.get(field_name or "", tensor.origin.span)


@dataclass(frozen=True)
class Attribute:
    name: str
    type: str  # as in op.json: int, float, bool, string, list_int, list_float, list_bool, list_list_int
    required: bool = True
    default: bool | int | float | str | tuple[object, ...] | None = None


@dataclass(frozen=True)
class SocConfig:
    """One `AddConfig` call: the SoC, and the tensors that it restates."""

    soc: str
    inputs: tuple[Tensor, ...] = ()
    outputs: tuple[Tensor, ...] = ()
    info: tuple[tuple[str, str | None], ...] = ()  # ExtendCfgInfo, such as opFile.value; None: could not be evaluated
    span: Span | None = field(default=None, compare=False)


class Loading(NamedTuple):
    """What the operators of one `load` have in common."""

    cwd: str  # their paths are relative to it
    searches: dict[Hashable, Any]  # of the whole project


@dataclass(frozen=True)
class Operator:
    """An operator's definition. With no `configs` it has one table, for no SoC in particular."""

    name: str
    inputs: Sequence[Tensor] = ()
    outputs: Sequence[Tensor] = ()
    _: KW_ONLY
    attributes: Sequence[Attribute] = ()
    configs: Sequence[SocConfig] = ()  # at most one per SoC
    span: Span | None = field(default=None, compare=False)
    language: Literal["cpp", "json"] | None = field(default=None, compare=False, repr=False)
    on_ai_core: bool = field(default=True, compare=False, repr=False)  # False: it is for a CPU, and has no binaries
    remarks: tuple[Finding, ...] = field(default=(), compare=False, repr=False)  # the reader's own findings
    loading: Loading | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        for name in ("inputs", "outputs", "attributes", "configs"):
            values, kind = getattr(self, name), {"attributes": Attribute, "configs": SocConfig}.get(name, Tensor)
            object.__setattr__(self, name, tuple(values) if isinstance(values, Iterable) else (None,))
            if not all(isinstance(value, kind) for value in getattr(self, name)):
                raise error("bad-setting", f"{name} of {self.name} must be a list of {kind.__name__}s")
        for side in (self.inputs, self.outputs):
            seen: set[str] = set()
            for tensor in side:
                if tensor.name in seen:
                    raise error("unreadable-input", f"{self.name} declares {tensor.name} twice", place(tensor))
                seen.add(tensor.name)


class Loaded(NamedTuple):
    """What a reader got out of one file: the operators it could read, and findings for those it could not."""

    operators: tuple[Operator, ...] = ()
    findings: tuple[Finding, ...] = ()


class Param(NamedTuple):
    """A row of an expanded table."""

    name: str
    io: Io
    param_type: Literal["required", "optional", "dynamic"]
    init_value: bool = False


class Column(NamedTuple):
    """A type and a format for each row. None stands for an optional tensor that a build list leaves out."""

    types: tuple[str | None, ...]
    formats: tuple[str | None, ...]


class Query(NamedTuple):
    """A `DataTypeForBinQuery` call to have in a definition; with no `types`, a call to remove."""

    name: str
    io: Io
    types: tuple[str, ...]
    soc: str | None = None  # the SoC whose config restates the tensor; None for the operator's own chain


def with_queries(op: Operator, queries: Iterable[Query]) -> Operator:
    """The operator as it reads once these calls are in place. Other tensors keep the queries that they have."""
    wanted = {(query.soc, query.io, query.name): query.types for query in queries}

    def change(tensor: Tensor, io: Io, soc: str | None) -> Tensor:
        return replace(tensor, type_query=wanted[soc, io, tensor.name]) if (soc, io, tensor.name) in wanted else tensor

    return _with_tensors(op, change)


def without_queries(op: Operator) -> Operator:
    return _with_tensors(op, lambda tensor, *_: replace(tensor, type_query=(), format_query=()))


def anchored(op: Operator, cwd: str) -> Operator:
    """With absolute paths, so that the working directory no longer matters."""

    def moved(span: Span) -> Span:
        return span._replace(path=os.path.join(cwd, span.path))

    def change(tensor: Tensor, *_: object) -> Tensor:
        origin = tensor.origin
        lines = {name: moved(span) for name, span in origin.lines.items()}
        return replace(tensor, origin=replace(origin, span=origin.span and moved(origin.span), lines=lines))

    op = _with_tensors(op, change)
    configs = [replace(config, span=config.span and moved(config.span)) for config in op.configs]
    remarks = tuple(replace(each, span=each.span and moved(each.span)) for each in op.remarks)
    return replace(op, span=op.span and moved(op.span), configs=configs, remarks=remarks)


def _with_tensors(op: Operator, change: Callable[[Tensor, Io, str | None], Tensor]) -> Operator:
    def side(tensors: Sequence[Tensor], io: Io, soc: str | None) -> tuple[Tensor, ...]:
        return tuple(change(tensor, io, soc) for tensor in tensors)

    configs = [
        replace(c, inputs=side(c.inputs, "input", c.soc), outputs=side(c.outputs, "output", c.soc)) for c in op.configs
    ]
    return replace(op, inputs=side(op.inputs, "input", None), outputs=side(op.outputs, "output", None), configs=configs)


def cell(column: Column, row: int) -> str:
    """A type, with its format unless that is ND."""
    name, layout = column.types[row], column.formats[row]
    return "absent" if name is None else name if layout == "ND" else f"{name}/{layout}"


def label(params: Sequence[Param], row: int) -> str:
    """A tensor's name, with its side if the other side has that name too."""
    param = params[row]
    return f"{param.name} ({param.io})" if sum(other.name == param.name for other in params) > 1 else param.name


def spell(params: Sequence[Param], column: Column, rows: Iterable[int] | None = None, most: int = 6) -> str:
    """'x=int16, y=int16/NC'."""
    chosen = list(range(len(params)) if rows is None else rows)
    return ", ".join(f"{label(params, row)}={cell(column, row)}" for row in chosen[:most]) + (
        ", ..." if len(chosen) > most else ""
    )


def differing_cells(one: Column, other: Column) -> list[int]:
    """The rows on which two columns differ in type or format."""
    pairs = zip(zip(one.types, one.formats), zip(other.types, other.formats))
    return [row for row, (a, b) in enumerate(pairs) if a != b]


def varying_rows(columns: Sequence[Column]) -> list[int]:
    """The rows that tell the columns apart; all of them if none does."""
    rows = range(len(columns[0].types) if columns else 0)
    return [row for row in rows if len({(c.types[row], c.formats[row]) for c in columns}) > 1] or list(rows)
