"""Answers from an operator's definition and its build lists."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...base.findings import Finding
from ...base.wording import series
from ...model import Column, Operator, SocConfig
from ...read.errors.wordings import Failure
from ...read.files.cache import SourceTree
from ...read.project.builds import find_builds
from ...toolchain.build import Build
from ...toolchain.project import SocBuild
from ...toolchain.table import socs
from ...validate.mapping import query_span
from .lookup import Lookup
from .names import soc_of_chip
from .plain import OTHER_CAUSES, answer_for
from .subject import Candidate, Loss, Subject, unread_mechanism

_FOLDS = ". The operator has folds: a binary has only the keys of the types that it was compiled for"


def defined_candidate(tree: SourceTree, op: Operator) -> Candidate:
    holders: tuple[Operator | SocConfig, ...] = (op, *op.configs)
    inputs = ((tensor.name, "input") for holder in holders for tensor in holder.inputs)
    outputs = ((tensor.name, "output") for holder in holders for tensor in holder.outputs)
    return Candidate(op.name, list(dict.fromkeys((*inputs, *outputs))), partial(_answers, tree, op))


def _answers(tree: SourceTree, op: Operator, failure: Failure, chip: str | None) -> Iterator[Finding]:
    builds, declared = find_builds(tree, op), [name.lower() for name in socs(op) if name]
    soc = chip and soc_of_chip(chip, declared)
    if (soc and declared and soc not in declared) or (failure.kind == "soc" and not (soc and declared)):
        yield _unsupported(op, soc, declared, in_cann=builds.generator.reads_lists)
        return

    def wanted(name: str | None) -> bool:
        return not soc or name is None or name.lower() == soc

    if failure.kind != "lengths" or failure.op or failure.detail == "lengths-not-aligned":
        yield from (finding for finding in builds.failures if wanted(finding.soc))
    for build in (build for build in builds.tables if wanted(build.table.soc)):
        built = build.built(builds.generator.ignores_queries)
        subject = _subject(build, built)
        if failure.kind == "lengths":
            yield from (finding for finding in build.table.findings if finding.code == "unknown-shape-format-length")
        elif failure.operands or failure.kind in ("soc", "no-file"):
            yield Lookup(failure, subject).verdict()
        else:
            folds = built.flags or any(column != each.column for each in built.binaries for column in each.served)
            yield answer_for(failure, subject, _FOLDS if folds and failure.kind == "tiling-key" else "")


def _unsupported(op: Operator, soc: str | None, declared: list[str], in_cann: bool) -> Finding:
    """`in_cann`: the project is built as CANN's own libraries are."""
    has = f"it is declared for {series(declared)} only" if declared else "this file names no SoC"
    message = f"{op.name} is not declared for {soc or 'the SoC that it ran on'}: {has}"
    advice = f'add this->AICore().AddConfig("{soc or "<soc>"}") to the definition, and build for that SoC'
    if in_cann:
        advice = (
            "CANN's own operators are served on other chips by other packages, and this kernel may not suit them: "
            "install CANN's kernel package for this chip and toolkit version, or use a chip that is declared"
        )
    return Finding("lookup-soc-unsupported", message, op.span, advice, op.name)


def _subject(build: SocBuild, built: Build) -> Subject:
    table, _, listing = build

    def loss(column: Column, route: str | None) -> Loss | None:
        routes = built.routes_serving(column)
        if route in routes:
            return None
        if listing:
            cause = unread_mechanism(route) if routes else "the build list has no entry for it"
            return Loss(cause, listing.start, "give the column an entry of its own, then rebuild")
        cause = unread_mechanism(route) if routes else "the queries leave it with no binary"
        return Loss(cause, query_span(table), "set its query entries back to its own types, then rebuild")

    caveat = ""
    if listing and listing.key_mode != "0":
        caveat = f"; in its key mode, {listing.key_mode}, a call must also match an entry's other values"
    op = table.op
    return Subject(
        op.name, table.soc, op.span, table.params, table.columns, built.flags, loss, "definition", OTHER_CAUSES, caveat
    )
