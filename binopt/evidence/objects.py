"""Evidence from a built package: which columns were compiled, each as itself, to the same kernel."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple

from ..base.findings import BinoptError, Finding
from ..base.wording import numbered
from ..model import Column, Operator, Param
from ..read.files.cache import SourceTree
from ..read.package.containers import open_container
from ..read.package.indexes import Indexes
from ..read.package.kernels import BuiltOperator, kernel_folders, read_operator
from ..read.package.sidecar import Operand
from ..read.package.sources import ShippedSources, is_object_or_source, source_digest
from ..toolchain.build import Build
from ..toolchain.queries import first_equal
from .shipped import compare_sources
from .source import kernel_files
from .views import ObjectsView


class _Packaged(NamedTuple):
    built: BuiltOperator
    entry: str | None  # the kernel's entry file; None if the package does not ship it
    sources: Mapping[str, bytes]  # a digest of each source that its vendor directory ships


@dataclass(frozen=True)
class Objects:
    """What evidence needs of a package: digests and columns, and no code."""

    package: str
    operators: tuple[_Packaged, ...]


class _StaleError(Exception):
    """The objects say nothing about this tree; the text completes 'the objects are not used: ...'."""


def load_objects(package: str) -> Objects:
    """Raises BinoptError if the package cannot be opened or holds no kernel objects."""
    operators = []
    with open_container(package, is_object_or_source) as container:
        indexes = Indexes(container)
        folders = kernel_folders(container, indexes)
        for vendor in dict.fromkeys(folder.vendor for folder in folders):
            sources = ShippedSources(container, vendor)
            digests = dict.fromkeys(sources.names, b"")  # one that cannot be read equals no file
            for name in sources.names:
                with suppress(BinoptError):
                    digests[name] = source_digest(sources.read(name))
            own = (read_operator(container, folder, indexes) for folder in folders if folder.vendor == vendor)
            operators += [_Packaged(built, sources.entry(built.folder), digests) for built in own]
    return Objects(package, tuple(operators))


def view_objects(
    objects: Objects,
    op: Operator,
    soc: str | None,
    params: Sequence[Param],
    columns: Sequence[Column],
    *,
    kernel: str | None = None,
    include_paths: Sequence[str] = (),
    tree: SourceTree | None = None,
) -> ObjectsView:
    """Never raises. Where several builds of the operator apply, two columns are alike only if they are in all."""
    builds = [
        each
        for each in objects.operators
        if each.built.folder.holds(op.name) and (soc is None or each.built.folder.soc == soc.lower())
    ]
    if not builds:
        return ObjectsView()
    views = []
    for each in builds:
        try:
            _require_same_table(each.built, params, columns)
            verified = _same_sources(tree, each, op, kernel, include_paths)
        except _StaleError as stale:
            message = f"the objects of {op.name} in {os.path.basename(os.path.abspath(objects.package))} are not used"
            advice = "build the package from this tree, and give that to --objects"
            finding = Finding("objects-stale", f"{message}: {stale}", op.span or each.built.span, advice, op.name, soc)
            return ObjectsView(findings=(finding,))
        views.append(replace(_view(each.built, columns), verified=verified))
    return _common(views)


def _view(built: BuiltOperator, columns: Sequence[Column]) -> ObjectsView:
    """Two columns are alike if they have the same variants (mode, attributes, twin), each the same kernel."""
    kernels: dict[Column, set[tuple[bytes, int]]] = defaultdict(set)
    sizes: dict[Column, int] = defaultdict(int)
    for each in built.compiled:
        kernels[each.sidecar.column].add((each.sidecar.variant, each.kernel))
        sizes[each.sidecar.column] += each.size
    numbers: dict[frozenset[tuple[bytes, int]], int] = {}
    classes = [numbers.setdefault(frozenset(kernels[c]), len(numbers)) if c in kernels else None for c in columns]
    by_number = {index: sizes[c] for index, c in enumerate(columns) if c in sizes}
    files, distinct = {each.path for each in built.compiled}, {each.kernel for each in built.compiled}
    return ObjectsView(tuple(classes), by_number, shrunk=len(distinct) == len(files) < len(built.compiled))


def _common(views: Sequence[ObjectsView]) -> ObjectsView:
    numbers: dict[tuple[int | None, ...], int] = {}
    per_column = zip(*(view.classes or () for view in views))
    classes = tuple(None if None in each else numbers.setdefault(each, len(numbers)) for each in per_column)
    sizes = {n: sum(view.sizes[n] for view in views) for n, number in enumerate(classes) if number is not None}
    return ObjectsView(classes, sizes, all(view.verified for view in views), shrunk=all(view.shrunk for view in views))


def _require_same_table(built: BuiltOperator, params: Sequence[Param], columns: Sequence[Column]) -> None:
    if built.findings:
        raise _StaleError(f"{os.path.basename(built.findings[0].path or '')} is damaged: {built.findings[0].message}")
    declared = set(columns)
    for each in built.compiled:
        if not each.sidecar.operands:
            raise _StaleError(f"the sidecar of {each.name} does not say which types it is for")
        for param, operand in zip_longest(params, each.sidecar.operands):
            if difference := _tensor_difference(param, operand):
                raise _StaleError(difference)
        if any(param.init_value for param in params) and not each.sidecar.clears_output:
            raise _StaleError("the definition has an InitValue, and they were built without")
        if each.sidecar.column not in declared:
            raise _StaleError(f"one was built for {_unlike(each.sidecar.column, params, columns)}, which is no column")
    optional = frozenset(row for row, param in enumerate(params) if param.param_type == "optional")
    build = Build(tuple(each.sidecar.binary._replace(optional=optional) for each in built.compiled), tuple(columns))
    distinct = sorted(set(first_equal(columns)))
    found = {at for at in distinct for way in ("keys", "exact") if build.serving(columns[at], way, any_format=True)}
    if unserved := [at for at in distinct if at not in found]:
        raise _StaleError(f"none was built for {numbered(unserved)}")


def _tensor_difference(param: Param | None, operand: Operand | None) -> str | None:
    if operand is None:
        return f"they lack the {param.io} {param.name}" if param else None
    if param is None:
        return f"they have a further tensor, {operand.name or 'an optional one'}"
    if operand.io != param.io or operand.name not in (None, param.name):
        return f"they have the {operand.io} {operand.name or 'left out'} where the definition has {param.name}"
    if operand.param_type not in (None, param.param_type):
        return f"{param.name} is {param.param_type} in the definition, and was built as {operand.param_type}"
    return None


def _unlike(column: Column, params: Sequence[Param], columns: Sequence[Column]) -> str:
    """The first tensor of `column`, and those in which it differs from the nearest of `columns`."""
    cells = list(zip(*column))
    differences = ([row for row, cell in enumerate(zip(*other)) if cell != cells[row]] for other in columns)
    rows = sorted({0, *min(differences, key=len, default=[])})
    return ", ".join(f"{params[row].name}={'/'.join(filter(None, cells[row])) or 'absent'}" for row in rows)


def _same_sources(
    tree: SourceTree | None, packaged: _Packaged, op: Operator, kernel: str | None, include_paths: Sequence[str]
) -> bool:
    if packaged.entry is None:
        return False
    soc = packaged.built.folder.soc
    files = kernel_files(op, soc, kernel=kernel, include_paths=include_paths, tree=tree)
    difference, complete = compare_sources(files, packaged.sources, packaged.entry, soc)
    if difference:
        raise _StaleError(difference)
    return complete
