"""From the traces of a table's columns to classes, and to the lines that separate them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import get_args

from ...base.dtypes import DTYPES
from ...base.findings import Span
from ...base.wording import count, series
from ...model import Column, Operator, Param, place
from ..views import KernelView, TypeUse
from .bindings import Types, bindings
from .files import quote
from .toolkit import may_be_early
from .trace import Kind, Place, Trace, shared_tracer
from .unit import Unit

_HOW: dict[Kind, str] = {
    "type": "uses {} as a type",
    "key": "has its tiling keys filtered by {}",
    "pasted": "may paste {} together",
    "value": "uses the value of {}",
    "branch": "tests {} in an #if",
    "choice": "chooses code by {}",
    "size": "takes the size of {}",
}
_PROOF: dict[Kind, str] = {
    "branch": "which #if branches {} takes",
    "choice": "which compile-time arms {} selects",
    "size": "the size of {}",
}
_RANK = {kind: rank for rank, kind in enumerate(get_args(Kind))}


def build_view(
    unit: Unit, op: Operator, soc: str | None, params: Sequence[Param], columns: Sequence[Column]
) -> KernelView:
    path = unit.entries[0].path
    macros = bindings(op, params, [column.types for column in columns])
    early = may_be_early(soc, (name for column in columns for name in column.types))
    tracer = shared_tracer(unit, tuple(params), tuple(macros.items()), early)
    variants = _numbered(tuple(column.types[row] for row in tracer.rows) for column in columns)
    examples = {variant: column.types for variant, column in zip(variants, columns)}
    traces = [tracer.trace(types, soc) for types in examples.values()]
    outside = list(_outside_the_source(op, params, columns, path))
    type_uses = _sights(traces, variants, tracer.unit) + outside

    gaps = [trace.gap for trace in traces if trace.gap]
    if len(gaps) == len(traces):
        return KernelView(path, True, None, tuple(type_uses), "", gaps[0].reason, gaps[0].span)
    if gaps:
        apart = _numbered(column.types if traces[variant].gap else None for variant, column in zip(variants, columns))
        how = f"cannot be followed for some columns: {gaps[0].reason}"
        varying = [row for row in range(len(params)) if len({column.types[row] for column in columns}) > 1]
        outside += [TypeUse(row, gaps[0].span, how, quote(gaps[0].span), apart) for row in varying]
        type_uses += outside[len(outside) - len(varying) :]
    codes = _numbered(frozenset(trace.seen.items()) for trace in traces)
    own = ((codes[variant], column.formats, _absent(column.types)) for variant, column in zip(variants, columns))
    classes = _numbered(zip(own, *(type_use.classes or () for type_use in outside)))
    return KernelView(path, True, classes, tuple(type_uses), _proof(unit, params, columns, classes, traces, variants))


def _numbered(values: Iterable[Hashable]) -> tuple[int, ...]:
    """Equal numbers for equal values, from 0 in order of appearance."""
    numbers: dict[Hashable, int] = {}
    return tuple(numbers.setdefault(value, len(numbers)) for value in values)


def _absent(types: Types) -> tuple[int, ...]:
    return tuple(row for row, name in enumerate(types) if name is None) if None in types else ()


def _outside_the_source(
    op: Operator, params: Sequence[Param], columns: Sequence[Column], path: str
) -> Iterator[TypeUse]:
    """The driver writes some types into the object or its sidecar, whatever the source says."""
    for row, param in enumerate(params):
        tensors = op.inputs if param.io == "input" else op.outputs
        tensor = next((tensor for tensor in tensors if tensor.name == param.name), None)
        types = [column.types[row] for column in columns]
        if param.init_value or (tensor and tensor.init_value):
            field, how, classes = "init_value", f"has {param.name} filled by type before it starts (InitValue)", types
        elif param.param_type == "dynamic" or (tensor and tensor.param_type == "dynamic"):
            field, how = "param_type", f"records the element size of the tensor list {param.name}"
            classes = [_element_size(name) for name in types]
        elif None in types and len(set(types)) > 1:
            field, how = "param_type", f"is compiled with or without {param.name}"
            classes = [name and "present" for name in types]
        else:
            continue
        span = (tensor and place(tensor, field)) or op.span or Span(path)
        yield TypeUse(row, span, how, quote(span), _numbered(classes))


def _element_size(name: str | None) -> str | None:
    """The driver gives types of under a byte sizes of its own, so each of them stands alone."""
    bits = DTYPES[name].bits if name in DTYPES else None
    return str(bits) if bits and bits >= 8 else name


def _sights(traces: Sequence[Trace], variants: Sequence[int], unit: Unit) -> list[TypeUse]:
    """Per row, the most telling place, then each that separates columns which those before it do not."""
    order = {file: index for index, file in enumerate(unit.edges)}
    places = {place for trace in traces for place in trace.seen}
    so_far: dict[int, tuple[int, ...]] = {}
    type_uses = []
    for at in sorted(places, key=lambda at: (_RANK[at.kind], order[at.file], at.offset, at.row, at.name)):
        if at.row in so_far and max(so_far[at.row]) == len(traces) - 1:
            continue
        classes = _numbered(trace.seen.get(at, at) for trace in traces)
        joint = _numbered(zip(so_far.get(at.row, classes), classes))
        if so_far.get(at.row) != joint:
            so_far[at.row] = joint
            span = at.file.span(at.offset)
            spread = tuple(classes[variant] for variant in variants)
            type_uses.append(TypeUse(at.row, span, _HOW[at.kind].format(at.name), quote(span), spread))
    return type_uses


def _proof(
    unit: Unit,
    params: Sequence[Param],
    columns: Sequence[Column],
    classes: Sequence[int],
    traces: Sequence[Trace],
    variants: Sequence[int],
) -> str:
    """Says what is seen of the tensors that differ within a class."""
    first: dict[int, Types] = {}
    kinds: dict[int, set[Kind]] = {}
    done = set()
    for column, number, variant in zip(columns, classes, variants):
        for row, (one, other) in enumerate(zip(first.setdefault(number, column.types), column.types)):
            if one != other and (row, variant) not in done:
                done.add((row, variant))
                kinds.setdefault(row, set()).update(_kinds(traces[variant].seen, row))
    included = len(unit.edges) - len(unit.roots)
    subject = (
        f"the kernel, with the {count(included, 'project file')} that it may include," if included else "the kernel"
    )
    if not kinds:
        return f"{subject} tells apart every two columns that differ"
    clauses = []
    if unseen := [params[row].name for row in sorted(kinds) if not kinds[row]]:
        clauses.append(f"never sees the type of {series(dict.fromkeys(unseen), joint='or')}")
    parts = [
        text.format(params[row].name) for row in sorted(kinds) for kind, text in _PROOF.items() if kind in kinds[row]
    ]
    if parts:
        clauses.append(f"sees only {series(dict.fromkeys(parts))}, on which the folded columns agree")
    return f"{subject} {', and '.join(clauses)}"


def _kinds(places: Iterable[Place], row: int) -> set[Kind]:
    return {at.kind for at in places if at.row == row and at.kind in _PROOF}
