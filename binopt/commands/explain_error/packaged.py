"""Answers from a built package: its ops-info, its indexes and its files."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from ...base.findings import Finding
from ...base.wording import series
from ...model import Column
from ...read.errors.wordings import Failure
from ...read.package.catalog import Shelf, shelves
from ...read.package.containers import open_container
from ...read.package.folders import is_object_or_sidecar
from ...read.package.indexes import Indexes
from ...read.package.lookups import Kernels
from ...read.package.operators import PackagedOperator
from .lookup import Lookup
from .names import soc_of_chip
from .plain import answer_alone, answer_for
from .subject import Candidate, Loss, Subject, unread_mechanism

_NOT_LOADED = (
    "check that this package is the one that CANN loads: ASCEND_CUSTOM_OPP_PATH must name it, before any older one, "
    "and it must be for this chip (give that with --soc). Outside key mode 0, optional tensors and attributes must "
    "match an entry too"
)
_FROM_CANN = "install CANN's kernel package for this chip and toolkit version"
_REINSTALL = "install the package again; if `binopt audit` shows the same gap in the download, it needs a new build"


def open_shelves(paths: Sequence[str], stack: ExitStack) -> list[Shelf]:
    """Raises BinoptError."""
    containers = [stack.enter_context(open_container(path, is_object_or_sidecar)) for path in paths]
    return [shelf for container in containers for shelf in shelves(Kernels(container), Indexes(container))]


def packaged_candidates(catalog: Sequence[Shelf], in_load_order: bool) -> list[Candidate]:
    """With `in_load_order`, the first copy of an operator hides the later ones."""
    homes = defaultdict(list)
    for shelf in catalog:
        for name in shelf.names(thorough=False):
            homes[name].append(shelf)
    candidates = []
    for name, own in homes.items():
        declarations = (shelf.declarations[name] for shelf in own if name in shelf.declarations)
        tensors = dict.fromkeys((param.name, param.io) for each in declarations for param in each.params)
        candidates.append(Candidate(name, list(tensors), partial(_answers, name, own, in_load_order)))
    return candidates


def _answers(
    name: str, homes: Sequence[Shelf], in_load_order: bool, failure: Failure, chip: str | None
) -> Iterator[Finding]:
    if failure.kind == "lengths":  # only the sources can show that
        return
    socs = list(dict.fromkeys(shelf.soc for shelf in homes))
    soc = chip and soc_of_chip(chip, socs)
    if soc and soc not in socs:
        yield _unsupported(homes[0].operator(name), soc, socs)
        return
    if soc:
        chosen = [shelf for shelf in homes if shelf.soc == soc]
    else:  # a toolkit declares every chip, and has the kernels of the one in the machine
        chosen = [shelf for shelf in homes if shelf.has_indexes or not shelf.built_in] or list(homes)
    for shelf in chosen:
        first, *later = (each for each in chosen if each.soc == shelf.soc)
        if not in_load_order:
            yield _answer(failure, shelf.operator(name))
        elif shelf is first:
            finding = _answer(failure, shelf.operator(name))
            hidden = f". This copy is loaded before the one in {series(each.tbe for each in later)}" if later else ""
            yield replace(finding, message=finding.message + hidden)


def _unsupported(op: PackagedOperator, soc: str, socs: Sequence[str]) -> Finding:
    message = f"the package has {op.name} for {series(socs)} only, and not for {soc}"
    advice = f"install a build of the package for {soc}. If there is none, its authors have to port the operator"
    if op.built_in:
        advice = f"this version of CANN does not have the operator for {soc}: try a newer one, or another operator"
    return Finding("lookup-soc-unsupported", message, op.span, advice, op.name)


def _answer(failure: Failure, op: PackagedOperator) -> Finding:
    if not op.columns:
        return replace(answer_alone(failure), span=op.span, op=op.name, soc=op.soc)
    loss = partial(_loss, op)
    subject = Subject(op.name, op.soc, op.span, op.params, op.columns, op.build.flags, loss, "package", _NOT_LOADED)
    if failure.operands or failure.kind in ("soc", "no-file", "package"):
        return Lookup(failure, subject).verdict()
    lost = Lookup(failure, subject).lost_columns() if failure.kind == "no-types" and op.prebuilt else None
    return lost or answer_for(failure, subject)


def _loss(op: PackagedOperator, column: Column, route: str | None) -> Loss | None:
    """With no route, a fault on any counts."""
    if not op.serving(column):
        if op.own_keys:
            return None
        advice = f"{_FROM_CANN}; it may not have a binary for every declared column" if op.built_in else _REINSTALL
        return Loss("the package's indexes have no binary for it", op.span, advice)
    found = op.serving(column, [route]) if route else op.serving(column)
    if not found:
        return Loss(unread_mechanism(route), op.span, "cast the tensors to another column; report it to the authors")
    for each in found:
        for name, fault in each.faults.items():
            if route in (None, name):
                cause = f"{fault.cause} {posixpath.basename(fault.file)}"
                return Loss(cause, op.span, _FROM_CANN if op.built_in else _REINSTALL)
    return None
