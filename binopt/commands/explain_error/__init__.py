"""`explain --error`: say why a call or a build failed, from a pasted error and the definitions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...base.codes import RULES
from ...base.findings import BinoptError, Finding, error
from ...base.wording import series
from ...model import Operator
from ...pipeline.options import Settings
from ...pipeline.run import run_paths
from ...read.errors.wordings import Failure, find_failures
from ...read.files.cache import SourceTree
from ...read.project.builds import find_builds
from ...toolchain.table import socs
from .lookup import Lookup
from .names import soc_of_chip, subjects
from .plain import answer_alone, answer_for, needs_definition


def explain_error(paths: Sequence[str], text: str, settings: Settings) -> list[Finding]:
    """An error that cannot be answered stops the run only if none can."""
    tree, unanswered = SourceTree(), []
    try:
        read = run_paths("read", paths, replace(settings, soc=None, kernel=None, objects=None), tree=tree)
        operators, findings = read.operators, [finding for finding in read.findings if finding.severity == "error"]
    except BinoptError as failure:
        if failure.finding.code != "not-an-operator":
            raise
        operators, findings = [], []  # some errors need no definition
    failures = find_failures(text)
    if not failures:
        advice = "paste the whole error, with the lines above it; docs/errors.md lists the wordings"
        raise error("bad-setting", "the text holds no lookup error that binopt knows", help=advice)
    answers: list[Finding] = []
    for each in failures:
        each = each._replace(nearby=(*each.nearby, *settings.op))  # a hand-written call may have any name
        try:
            answers += _answers(tree, each, operators, settings.soc)
        except BinoptError as failure:
            unanswered.append(failure.finding)
    if answers:
        unanswered = [replace(finding, code="lookup-incomplete") for finding in unanswered]
    every = dict.fromkeys((*findings, *answers, *unanswered))
    return [finding for finding in every if RULES[finding.code].stops or finding.code not in settings.ignore]


def _answers(tree: SourceTree, failure: Failure, operators: Sequence[Operator], soc: str | None) -> Iterator[Finding]:
    try:
        found = subjects(failure, operators)
    except BinoptError:
        if needs_definition(failure):
            raise
        found = []
    if failure.kind == "lengths" and not failure.op and not found:
        found = list(operators)
    answers = [answer for op in found for answer in _diagnose(tree, failure, op, soc)]
    yield from answers or [answer_alone(failure)]


def _diagnose(tree: SourceTree, failure: Failure, op: Operator, chosen: str | None) -> Iterator[Finding]:
    declared = [name.lower() for name in socs(op) if name]
    chip = (failure.kind == "soc" and failure.detail) or chosen
    soc = chip and soc_of_chip(chip, declared)
    if (soc and declared and soc not in declared) or (failure.kind == "soc" and not (soc and declared)):
        has = f"it is declared for {series(declared)} only" if declared else "this file names no SoC"
        message = f"{op.name} is not declared for {soc or 'the SoC that it ran on'}: {has}"
        advice = f'add this->AICore().AddConfig("{soc or "<soc>"}") to the definition, and build for that SoC'
        yield Finding("lookup-soc-unsupported", message, op.span, advice, op.name)
        return

    def wanted(name: str | None) -> bool:
        return not soc or name is None or name.lower() == soc

    builds = find_builds(tree, op)
    if failure.kind != "lengths" or failure.op or failure.detail == "lengths-not-aligned":
        yield from (finding for finding in builds.failures if wanted(finding.soc))
    for build in (build for build in builds.tables if wanted(build.table.soc)):
        if needs_definition(failure) or failure.kind == "no-file":
            yield Lookup(failure, builds, build).verdict()
        else:
            yield from answer_for(failure, builds, build)
