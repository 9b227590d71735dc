"""The gate of a release: every declared call of a package must reach an object and a sidecar that fit each other."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...base.findings import Finding
from ...base.wording import count, series
from ...model import Column, Param, spell, varying_rows
from ...read.package.catalog import Shelf
from ...read.package.lookups import ROUTES, Fault
from ...read.package.members import Container
from ...read.package.operators import PackagedOperator

_MOST_COLUMNS = 3  # in one message
_REBUILD = "see in the build's log whether every compile job made its files; then build and pack again"


class Gate(NamedTuple):
    operators: tuple[PackagedOperator, ...]
    findings: tuple[Finding, ...]

    @property
    def columns_checked(self) -> int:
        return sum(len(set(op.columns)) for op in self.operators if _is_checked(op))


def run_gate(container: Container, shelves: Sequence[Shelf], wanted: Callable[[str, str], bool]) -> Gate:
    """`wanted` takes an operator's type and a SoC."""
    indexed = {(name, shelf.soc) for shelf in shelves if shelf.has_indexes for name in shelf.declarations}
    operators, findings = [], []
    for shelf in shelves:
        names = [name for name in shelf.names() if wanted(name, shelf.soc)]
        if shelf.built_in and not shelf.has_indexes:  # a toolkit declares every chip, and has the kernels of one
            continue
        if not shelf.has_indexes:  # a build directory has copies of ops-info, made for the compiler
            names = [name for name in names if (name, shelf.soc) not in indexed]
        own = [shelf.operator(name) for name in names]
        operators += own
        for op in own:
            findings += [*_unbuilt(op), *_unreached(container, op)]
        if shelf.is_whole:
            findings += _unchecked(own)
    return Gate(tuple(operators), tuple(findings))


def spelled(params: Sequence[Param], columns: Sequence[Column], among: Sequence[Column]) -> str:
    """'(x=int8, y=int8) and (x=bool, y=bool)', with the tensors that tell the columns of `among` apart."""
    rows = varying_rows(among)
    return series((f"({spell(params, column, rows)})" for column in columns), _MOST_COLUMNS)


def _is_checked(op: PackagedOperator) -> bool:
    return op.prebuilt and not op.undeclared and not op.own_keys


def _unbuilt(op: PackagedOperator) -> Iterator[Finding]:
    if not _is_checked(op):
        return
    if lost := [column for column in dict.fromkeys(op.columns) if not op.serving(column)]:
        share = f"{len(lost):,} of {count(len(set(op.columns)), 'declared column')}"
        message = f"no index has a binary for {share}: {spelled(op.params, lost, op.columns)}"
        advice = f"{_REBUILD}. If a build list leaves a column out on purpose, take it out of the definition too"
        numbers = tuple(map(op.columns.index, lost))
        yield Finding("column-not-built", message, op.span, advice, op.name, op.soc, columns=numbers)


def _unreached(container: Container, op: PackagedOperator) -> Iterator[Finding]:
    """One finding for each cause."""
    by_cause: dict[str, list[tuple[str, Fault]]] = defaultdict(list)
    for each in op.listed:
        for route, fault in each.faults.items():
            by_cause[fault.cause].append((route, fault))
    for cause, faults in by_cause.items():
        columns = [
            column
            for column in dict.fromkeys((*op.columns, *_undeclared_columns(op)))
            if any(fault.cause == cause for each in op.serving(column) for fault in each.faults.values())
        ]
        calls = f"calls with {spelled(op.params, columns, (*op.columns, *columns))}" if columns else "some calls"
        routes = [name for name in ROUTES if any(name == route for route, _ in faults)]
        files = list(dict.fromkeys(fault.file for _, fault in faults))
        message = (
            f"{calls} find no binary on the {series(routes)} {'route' if len(routes) == 1 else 'routes'}: "
            f"{cause} {series(map(posixpath.basename, files), 2)}"
        )
        numbers = tuple(op.columns.index(column) for column in columns if column in op.columns)
        yield Finding("kernel-missing", message, container.span(files[0]), _REBUILD, op.name, op.soc, columns=numbers)


def _undeclared_columns(op: PackagedOperator) -> list[Column]:
    """Those of the binaries that serve no declared column."""
    used = {id(each) for column in op.columns for each in op.serving(column)}
    return [binary.column for binary, each in zip(op.build.binaries, op.described) if id(each) not in used]


def _unchecked(operators: Sequence[PackagedOperator]) -> Iterator[Finding]:
    by_cause = defaultdict(list)
    for op in operators:
        if op.prebuilt and op.undeclared:
            by_cause[op.undeclared].append(op)
    for cause, (op, *others) in by_cause.items():
        likewise = f"; likewise {series((each.name for each in others), 3)}" if others else ""
        message = f"binopt cannot tell whether every column of {op.name} was built: {cause}{likewise}"
        advice = f"pack the build's config/{op.soc}/aic-{op.soc}-ops-info.json as it is; CANN reads it too"
        yield Finding("columns-unchecked", message, op.span, advice, op.name, op.soc)
