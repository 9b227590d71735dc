"""`explain --error`: say why a call or a build failed, from a pasted error and the definitions or a built package."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

from ...base.codes import RULES
from ...base.findings import BinoptError, Finding, Span, error
from ...base.wording import plain_name
from ...pipeline.options import Settings
from ...pipeline.run import run_paths
from ...read.errors.wordings import Failure, find_failures
from ...read.files.cache import SourceTree
from ...read.package.installed import is_archive, is_installation, loaded_directories, vendor_directories
from ...read.project.toolkit import find_toolkit
from .defined import defined_candidate
from .names import subjects
from .plain import answer_alone
from .subject import Candidate

_NOT_HERE = (
    "it may be one of CANN's own operators: run `binopt explain --error` with no path on the machine where it failed, "
    "or name the project or package that has it"
)
_NOT_INSTALLED = (
    "it may be one of CANN's own operators, from a toolkit that is not set up here: source its set_env.sh. If the "
    "program sets ASCEND_CUSTOM_OPP_PATH itself, name the directory of its Python package"
)


def explain_error(paths: Sequence[str], text: str, settings: Settings) -> list[Finding]:
    """No `paths` means the installed operators. An error that cannot be answered stops the run only if none can."""
    failures = find_failures(text)
    if not failures:
        advice = "paste the whole error, with the lines above it, or name a log file; docs/errors.md lists the wordings"
        raise error("bad-setting", "the text holds no lookup error that binopt knows", help=advice)
    answers: list[Finding] = []
    unanswered = []
    with ExitStack() as stack:
        candidates, findings = _candidates(paths, settings, stack)
        for each in failures:
            each = each._replace(nearby=(*each.nearby, *settings.op))  # a hand-written call may have any name
            try:
                answers += _answers(each, candidates, settings.soc, _NOT_HERE if paths else _NOT_INSTALLED)
            except BinoptError as failure:
                unanswered.append(failure.finding)
    if answers:
        unanswered = [replace(finding, code="lookup-incomplete") for finding in unanswered]
    every = dict.fromkeys((*findings, *answers, *unanswered))
    return [finding for finding in every if RULES[finding.code].stops or finding.code not in settings.ignore]


def _candidates(paths: Sequence[str], settings: Settings, stack: ExitStack) -> tuple[list[Candidate], list[Finding]]:
    """Where a directory has both an operator's definition and a build of it, the definition answers."""
    archives = list(filter(is_archive, paths))
    folders = list(filter(os.path.isdir, paths))
    built_only = [*archives, *filter(is_installation, folders)]
    defined, findings = _defined([path for path in paths if path not in built_only], settings)
    packages = [*archives, *(vendor for folder in folders for vendor in vendor_directories(folder))]
    if not paths:
        packages = loaded_directories(_installed_operators())
    if not packages:
        return defined, findings

    from .packaged import open_shelves, packaged_candidates

    packaged = packaged_candidates(open_shelves(packages, stack), in_load_order=not paths)
    if archives and not packaged:
        advice = "binopt looks for op_impl/ai_core/tbe/config/<soc>/; a .run installer has to be named itself"
        raise error("not-an-operator", "the package declares no operator", Span(archives[0]), advice)
    names = {each.name for each in defined}
    if settings.op:
        packaged = [each for each in packaged if plain_name(each.name) in map(plain_name, settings.op)]
    return [*defined, *(each for each in packaged if each.name not in names)], findings if defined else []


def _defined(paths: Sequence[str], settings: Settings) -> tuple[list[Candidate], list[Finding]]:
    if not paths:
        return [], []
    tree = SourceTree()
    try:
        read = run_paths("read", paths, replace(settings, soc=None, kernel=None, objects=None), tree=tree)
    except BinoptError as failure:
        if failure.finding.code != "not-an-operator":
            raise
        return [], []  # some errors need no definition
    errors = [finding for finding in read.findings if finding.severity == "error"]
    return [defined_candidate(tree, op) for op in read.operators], errors


def _installed_operators() -> str | None:
    """The toolkit's `opp` directory."""
    if named := os.environ.get("ASCEND_OPP_PATH"):
        return named
    with suppress(BinoptError):
        return os.path.join(find_toolkit().root, "opp")
    return None


def _answers(failure: Failure, candidates: Sequence[Candidate], soc: str | None, elsewhere: str) -> Iterator[Finding]:
    """`elsewhere` says where to look for an operator that is none of the candidates."""
    try:
        found = subjects(failure, candidates, elsewhere)
    except BinoptError as problem:
        if failure.operands or (failure.kind == "soc" and problem.finding.code != "not-an-operator"):
            raise
        found = []
    if failure.kind == "lengths" and not failure.op and not found:
        found = list(candidates)
    chip = (failure.kind == "soc" and failure.detail) or soc
    answers = [answer for each in found for answer in each.answer(failure, chip)]
    yield from answers or [answer_alone(failure, elsewhere if not found else "")]
