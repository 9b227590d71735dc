"""`build --prove`: compile each folded column as itself, and compare its object with the one that is to serve it."""

from __future__ import annotations

import copy
import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ...base.findings import Finding, Span
from ...base.wording import count, series
from ...model import Column, differing_cells, spell, without_queries
from ...pipeline.context import OperatorContext
from ...pipeline.options import Settings
from ...pipeline.run import make_worker
from ...read.files.cache import SourceTree
from ...read.files.json import parse_json
from ...read.files.text import decode
from ...toolchain import queries
from ...toolchain.build import Binary
from ...toolchain.buildlist import BuildList
from ...toolchain.table import Table, expand
from .jobs import generated_jobs
from .plan import Fold, Plan, Target
from .verify import Built

_FOLDING_KEYS = ("dtypeForBinQuery", "formatForBinQuery", "dtype_match_mode")
_Pair = tuple[Binary, Binary]  # the column that is folded, and the one that it runs on


def plan_unfolded(plan: Plan, settings: Settings) -> Plan:
    """The operators that have folds, old or new, each with a job for every column."""
    worker = make_worker("check", settings, SourceTree())
    targets, edits = [], dict(plan.edits)
    for target in plan.targets:
        if listing := target.listing:
            table, (jobs, pairs) = target.table, _unfold_list(target.op.name, listing)
            edits[os.path.realpath(listing.path)] = _unfolded_file(listing, pairs)
            columns: Sequence[Column] = list(dict.fromkeys(job.column for job in jobs))
        else:
            table = expand(without_queries(target.op), target.table.soc)
            jobs, columns = generated_jobs(table), table.columns
            pairs = _definition_pairs(target.table, jobs)
        if pairs:
            context = OperatorContext(worker.tree, target.op, settings, worker.objects)
            graph, at = context.evidence(table.soc, table.params, columns), columns.index
            folds = tuple(Fold(a, b, graph.basis(at(a.column), at(b.column)) or "unproven") for a, b in pairs)
            targets.append(replace(target, op=without_queries(target.op), table=table, jobs=jobs, folds=folds))
    return Plan(tuple(targets), edits, (), unfolded=True)


def _definition_pairs(table: Table, jobs: Sequence[Binary]) -> list[_Pair]:
    """A column without a job has the lookup key of one with a job, and so moves with that one."""
    own, columns = {job.column: job for job in jobs}, table.columns
    folds = ((columns[guest], columns[host]) for guest, host in queries.folds(table, queries.evaluate(table)))
    return [(own[guest], own.get(host, Binary(host))) for guest, host in dict.fromkeys(folds) if guest in own]


def _unfold_list(op: str, listing: BuildList) -> tuple[tuple[Binary, ...], list[_Pair]]:
    """Each folded column gets a copy of the entry that serves it, so that the two differ in nothing but the column."""
    entries = [entry._replace(listed=(), by_width=frozenset()) for entry in listing.binaries]
    pairs = []
    for column, at in dict.fromkeys(listing.folds):
        digest = hashlib.md5(repr((entries[at].name, column)).encode(), usedforsecurity=False).hexdigest()
        pairs.append((entries[at]._replace(column=column, name=f"{op}_{digest}"), entries[at]))
    return (*entries, *(guest for guest, _ in pairs)), pairs


def _unfolded_file(listing: BuildList, pairs: Sequence[_Pair]) -> bytes:
    inputs = sum(param.io == "input" for param in listing.table.params)

    def tensors(entry: dict[str, Any]) -> Iterator[tuple[int, dict[str, Any]]]:
        for key, first in (("inputs", 0), ("outputs", inputs)):
            for row, slot in enumerate(entry.get(key, ()), first):
                yield from ((row, tensor) for tensor in (slot if isinstance(slot, list) else [slot]) if tensor)

    document = parse_json(decode(listing.path, listing.source)).value
    entries = {str(entry.get("bin_filename")): entry for entry in document["op_list"]}
    for _, tensor in (each for entry in document["op_list"] for each in tensors(entry)):
        for key in _FOLDING_KEYS:
            tensor.pop(key, None)
    for guest, host in pairs:
        document["op_list"].append(entry := copy.deepcopy(entries[host.name]) | {"bin_filename": guest.name})
        for row, tensor in tensors(entry):
            tensor["dtype"] = guest.column.types[row]
            if guest.column.formats[row] != host.column.formats[row]:
                tensor["format"] = guest.column.formats[row]
    return json.dumps(document, indent=2).encode()


def compared(target: Target, built: Built) -> Target:
    """With the verdict on each fold for which both objects were built."""

    def verdict(fold: Fold) -> Fold:
        guest, host = built.kernels.get(fold.guest.name), built.kernels.get(fold.host.name)
        return fold._replace(confirmed=guest == host) if guest and host else fold

    return replace(target, folds=tuple(map(verdict, target.folds)))


def proof_findings(target: Target) -> Iterator[Finding]:
    def finding(code: str, folds: Sequence[Fold], message: str, advice: str) -> Finding:
        named = series((_spelled(target, fold) for fold in folds), 3)
        span = target.listing.start if target.listing else target.op.span or Span(target.path)
        return Finding(code, f"{message}: {named}", span, advice, target.op.name, target.soc)

    different = [fold for fold in target.folds if fold.confirmed is False]
    if wrong := [fold for fold in different if fold.basis == "source"]:
        message = f"the compiler contradicts the proof from source; the objects differ for {count(len(wrong), 'fold')}"
        advice = (
            "do not use these folds: undo them, or forbid them with a share `TENSOR:none`. Report it as a bug in binopt"
        )
        yield finding("prediction-wrong", wrong, message, advice)
    if others := [fold for fold in different if fold.basis != "source"]:
        bases = series(dict.fromkeys(fold.basis for fold in others))
        message = f"the objects differ for {count(len(others), 'fold')} (evidence: {bases})"
        advice = "different code can still give the same results; test these types on a device"
        yield finding("fold-not-confirmed", others, message, advice)
    if unknown := [fold for fold in target.folds if fold.confirmed is None]:
        message = f"the build without folds has no two objects to compare for {count(len(unknown), 'fold')}"
        yield finding("fold-not-confirmed", unknown, message, "test these types on a device")


def _spelled(target: Target, fold: Fold) -> str:
    rows = differing_cells(fold.guest.column, fold.host.column)
    guest, host = (spell(target.params, each.column, rows, 3) for each in (fold.guest, fold.host))
    return f"({guest}) on ({host})"
