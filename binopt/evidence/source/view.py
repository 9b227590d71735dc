"""From the traces of a table's columns to classes, and to the lines that separate them."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import get_args

from ...base.bitset import class_numbers
from ...base.dtypes import DTYPES
from ...base.findings import Span, error
from ...base.paths import is_within, shown, where
from ...base.wording import count, series
from ...model import Column, Operator, Param, place
from ...read.files.cxx import MARKS
from ...read.files.layout import snake_case
from ..views import KernelView, TypeUse, UseKind
from . import toolkit
from .bindings import Binding, Types, bindings
from .edges import Gap
from .entry import entry_functions
from .loading import point_at, quote
from .mentions import ANY_TENSOR, Mention
from .source_file import SourceFile
from .survey import Kind, Place
from .trace import Trace, Tracer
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
_NO_CODE = re.compile(rf"#\s*pragma\s+once|[\s{MARKS}]+")
_RANK = {kind: rank for rank, kind in enumerate(get_args(Kind))}


def build_view(
    unit: Unit,
    op: Operator,
    soc: str | None,
    params: Sequence[Param],
    columns: Sequence[Column],
    in_checkout: bool,
    any_soc: bool = False,
    mentions: Mapping[str, Mention] | None = None,
) -> KernelView:
    """Raises BinoptError. For a partial unit, only a view that tells all columns apart means anything."""
    info = next((dict(config.info) for config in op.configs if config.soc == soc), {})
    names = (op.name, info.get("opInterface.value") or op.name) if in_checkout else None
    macros = bindings(op, params, [column.types for column in columns])
    if op.language == "json" and in_checkout:
        _require_known_tensors(unit, macros)
    outside = (
        *_outside_the_source(op, params, columns, unit.entries[0].path),
        *_strays(mentions or {}, macros, columns),
    )
    return _view(tracer_for(unit, op, None if any_soc else soc, params, columns), tuple(columns), outside, names)


def _strays(
    mentions: Mapping[str, Mention], macros: Mapping[str, Binding], columns: Sequence[Column]
) -> Iterator[TypeUse]:
    """A mention that is not explained tells all types of its tensor apart."""
    for name, binding in macros.items():
        if mention := mentions.get(name) or mentions.get(ANY_TENSOR):
            how = f"may get {name} from {mention.where}"
            for row in binding.rows:
                classes = class_numbers(column.types[row] for column in columns)
                yield TypeUse(row, mention.span, how, quote(mention.span), classes, "build")


def _require_known_tensors(unit: Unit, macros: Collection[str]) -> None:
    """A kernel that uses the type of a tensor which the op.json lacks was written for another definition."""
    for name in sorted(filter(toolkit.TENSOR_MACRO.fullmatch, unit.driver_names.difference(macros, unit.macros))):
        for file in (file for file in unit.edges if name in file.words):
            message = f"the kernel uses {name}, and the op.json has no such tensor; run binopt on the definition"
            raise error("kernel-unknown", message, file.span(file.text.find(name)))


def tracer_for(unit: Unit, op: Operator, soc: str | None, params: Sequence[Param], columns: Sequence[Column]) -> Tracer:
    macros = bindings(op, params, [column.types for column in columns])
    early = toolkit.may_be_early(soc, (name for column in columns for name in column.types))
    socs = toolkit.SOC_MACROS.get(soc) if unit.tests_the_soc else None
    return _tracer(unit, tuple(params), tuple(macros.items()), toolkit.Target(early, socs or ((),)))


@lru_cache(maxsize=8)
def _tracer(
    unit: Unit, params: tuple[Param, ...], macros: tuple[tuple[str, Binding], ...], target: toolkit.Target
) -> Tracer:
    return Tracer(unit, params, dict(macros), target)


@lru_cache(maxsize=8)
def _view(
    tracer: Tracer, columns: tuple[Column, ...], outside: tuple[TypeUse, ...], entry_names: tuple[str, ...] | None
) -> KernelView:
    """Cached, since an operator's SoCs often have one kernel and one table."""
    unit, path = tracer.unit, tracer.unit.entries[0].path
    variants = class_numbers([tuple(map(column.types.__getitem__, tracer.rows)) for column in columns])
    examples = list({variant: column.types for variant, column in zip(variants, columns)}.values())
    traces = tracer.traces(examples)
    gaps, no_kernel = _gaps(unit, entry_names, traces)
    type_uses = [*_type_uses(traces, examples, variants, tracer), *outside]

    codes = class_numbers(frozenset(trace.seen.items()) for trace in traces)
    own = ((codes[variant], column.formats, _absent(column.types)) for variant, column in zip(variants, columns))
    classes = class_numbers(zip(own, *(type_use.classes or () for type_use in outside)))
    if gap := next(filter(None, gaps), None):
        all_apart = classes == class_numbers(columns)  # what cannot be read could only tell more columns apart
        if all(gaps) and (no_kernel or not all_apart):
            return KernelView(path, True, None, tuple(type_uses), "", _reason(unit, gap), gap.span, _read(unit))
        apart = class_numbers(column.types if gaps[variant] else None for variant, column in zip(variants, columns))
        how = f"cannot be followed{'' if all(gaps) else ' for some columns'}: {gap.reason}"
        varying = [row for row in range(len(tracer.params)) if len({column.types[row] for column in columns}) > 1]
        type_uses += [TypeUse(row, gap.span, how, quote(gap.span), apart, "unread") for row in varying]
        classes = class_numbers(zip(classes, apart))
    kinds = _kinds_in_folds(columns, classes, traces, variants)
    trusted = tuple(_trusted(tracer, kinds)) if kinds else ()
    proof, entries = _proof(tracer, kinds), tuple(file.path for file in unit.entries)
    return KernelView(path, True, classes, tuple(type_uses), proof, read=_read(unit), trusted=trusted, entries=entries)


def _gaps(unit: Unit, names: Sequence[str] | None, traces: Sequence[Trace]) -> tuple[list[Gap | None], bool]:
    """Per trace, why it may be incomplete; and whether an entry file is no kernel. No `names`: it is known to be."""
    gaps, no_kernel = [trace.reach.gap for trace in traces], False
    for file in unit.edges if names else ():
        if file not in unit.roots and _is_hollow(file, unit):
            empty = Gap("the header is empty, so it may be truncated", Span(file.path))
            gaps = [gap or (empty if file in trace.reach.files else None) for gap, trace in zip(gaps, traces)]
    for entry in unit.entries if names else ():
        sites = entry_functions(unit, entry, names or ())
        found = [any(trace.reach.is_live(*site) for site in sites) for trace in traces]
        what = f"defines no __global__ function {snake_case(names[-1])} that does anything" if names else ""
        what += " for these types and this SoC" if sites else ""
        reason = f"the file {what if entry.text.strip() else 'has no code in it'}, so it is not a finished kernel"
        gaps = [gap or (None if live else Gap(reason, Span(entry.path))) for gap, live in zip(gaps, found)]
        no_kernel |= not any(found)
    return gaps, no_kernel


def _is_hollow(file: SourceFile, unit: Unit) -> bool:
    """Libraries share headers that hold only a licence. Beside the kernel, such a header has lost its code."""
    if file.macros[1 if file.guard else 0 :] or file.includes or _NO_CODE.sub("", file.code):
        return False
    return is_within(file.path, os.path.dirname(unit.entries[0].path)) or not os.path.getsize(file.path)


def _reason(unit: Unit, gap: Gap) -> str:
    folder = unit.likely_folder(gap)
    return gap.reason + (f" (if it is the one in {shown(folder)}, add that include path)" if folder else "")


def _read(unit: Unit) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*unit.paths, *unit.options.read)))


def _absent(types: Types) -> tuple[int, ...]:
    return tuple(row for row, name in enumerate(types) if name is None) if None in types else ()


def _outside_the_source(
    op: Operator, params: Sequence[Param], columns: Sequence[Column], path: str
) -> Iterator[TypeUse]:
    """The driver writes some types into the object or its sidecar, whatever the source says."""
    tensors = {"input": {each.name: each for each in op.inputs}, "output": {each.name: each for each in op.outputs}}
    rows = zip(*(column.types for column in columns)) if columns else [()] * len(params)
    for row, (param, types) in enumerate(zip(params, rows)):
        tensor = tensors[param.io].get(param.name)
        classes: Sequence[Hashable]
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
        yield TypeUse(row, span, how, quote(span), class_numbers(classes), "driver")


def _element_size(name: str | None) -> str | None:
    """The driver gives types of under a byte sizes of its own, so each of them stands alone."""
    bits = DTYPES[name].bits if name in DTYPES else None
    return str(bits) if bits and bits >= 8 else name


def _type_uses(
    traces: Sequence[Trace], examples: Sequence[Types], variants: Sequence[int], tracer: Tracer
) -> list[TypeUse]:
    """The uses of each kind are complete by themselves: together they separate all that the kind separates."""
    places: dict[UseKind, set[Place]] = {"key": set(), "code": set()}
    for at in set[Place]().union(*(trace.seen for trace in traces)):
        places["key" if at.kind == "key" else "code"].add(at)
    type_uses = []
    for kind, own in places.items():
        for at, classes in _telling_places(own, traces, examples, tracer.unit):
            span = point_at(at.file.span(at.offset), at.name)
            spread = tuple(map(classes.__getitem__, variants))
            type_uses.append(TypeUse(at.row, span, _HOW[at.kind].format(at.name), quote(span), spread, kind))
    return [*type_uses, *_redefinitions(tracer), *_settings(tracer)]


def _telling_places(
    places: Collection[Place], traces: Sequence[Trace], examples: Sequence[Types], unit: Unit
) -> Iterator[tuple[Place, tuple[int, ...]]]:
    """Per row, the most telling place, then each that separates columns which those before it do not."""
    order = {file: index for index, file in enumerate(unit.edges)}
    so_far: dict[int, tuple[int, ...]] = {}
    finished = set()  # the rows in which every two types are told apart
    tried = set()
    for at in sorted(places, key=lambda at: (_RANK[at.kind], order[at.file], at.offset, at.row, at.name)):
        if at.row in finished:
            continue
        classes = class_numbers([trace.seen.get(at, at) for trace in traces])
        if (at.row, classes) in tried:
            continue
        tried.add((at.row, classes))
        joint = class_numbers(zip(so_far.get(at.row, classes), classes))
        if so_far.get(at.row) != joint:
            so_far[at.row] = joint
            if len({(number, types[at.row]) for number, types in zip(joint, examples)}) == max(joint) + 1:
                finished.add(at.row)
            yield at, classes


def _redefinitions(tracer: Tracer) -> Iterator[TypeUse]:
    """A test of one tensor may decide the type of another."""
    for key, chain in tracer.chains.items():
        for at in chain.places if key in tracer.retyping.chains else ():
            span = point_at(at.file.span(at.offset), at.name)
            yield TypeUse(at.row, span, f"redefines a type by {at.name}", quote(span), kind="code")


def _settings(tracer: Tracer) -> Iterator[TypeUse]:
    for name in tracer.for_toolkit:
        macro = tracer.unit.macros[name][0]
        span = macro.file.span(macro.offset)
        for source in tracer.sources_of([name]):
            how = f"puts {source} into {name}, which the toolkit's headers may use"
            yield from (TypeUse(row, span, how, quote(span), kind="setting") for row in tracer.rows_of(source, None))


def _kinds_in_folds(
    columns: Sequence[Column], classes: Sequence[int], traces: Sequence[Trace], variants: Sequence[int]
) -> dict[int, set[Kind]]:
    """For each row that differs within a class, in what ways the kernel sees it there."""
    first: dict[int, Types] = {}
    kinds: dict[int, set[Kind]] = {}
    done = set()
    for column, number, variant in zip(columns, classes, variants):
        if first.setdefault(number, column.types) != column.types:
            for row, (one, other) in enumerate(zip(first[number], column.types)):
                if one != other and (row, variant) not in done:
                    done.add((row, variant))
                    kinds.setdefault(row, set()).update(at.kind for at in traces[variant].seen if at.row == row)
    return kinds


def _proof(tracer: Tracer, kinds: dict[int, set[Kind]]) -> str:
    if not kinds:
        return "the kernel tells apart every two columns that differ"
    included = len(tracer.unit.edges) - len(tracer.unit.roots)
    subject = "the kernel" + (f", with the {count(included, 'project file')} that it may include," if included else "")
    names = {row: tracer.params[row].name for row in sorted(kinds)}
    redefined = {row for macro in tracer.retyping.macros for row in tracer.rows_of(macro.name, None)}
    clauses = []
    if unseen := [name for row, name in names.items() if not kinds[row]]:
        clauses.append(f"never sees the type of {series(dict.fromkeys(unseen), joint='or')}")
    parts = [text.format(name) for row, name in names.items() for kind, text in _PROOF.items() if kind in kinds[row]]
    parts += [f"the type that it redefines {name} to" for row, name in names.items() if row in redefined and kinds[row]]
    if parts:
        clauses.append(f"sees only {series(dict.fromkeys(parts))}, on which the folded columns agree")
    return f"{subject} {', and '.join(clauses)}"


def _trusted(tracer: Tracer, kinds: dict[int, set[Kind]]) -> Iterator[str]:
    seen = set().union(*kinds.values())
    yield "the headers of CANN and of the C++ library name no tensor's macro"
    yield "no option from outside the project names a tensor's macro"
    yield from (f"{label.text} ({where(label.span)})" for label in tracer.unit.options.trusted)
    if any(tracer.target.socs):
        names = series(name for name, value in tracer.target.socs[-1] if value)
        yield f"the compiler defines {names} as CANN does for this SoC"
    if seen & {"size", "choice"}:
        yield "the kernel types have their usual sizes"
    if "choice" in seen:
        yield "std::conditional, std::is_same and IsSameType mean what they usually do"
