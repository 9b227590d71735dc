"""The library's functions. They neither print nor exit, and write no file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from .evidence.declared import parse_share, require_tensors, tensor_names
from .evidence.gather import config_of
from .findings import RULES, BinoptError, Finding, error
from .model import Operator
from .read.files import read_operators
from .read.layout import operator_directory
from .read.text import read_text
from .read.tree import discover
from .results import CheckResult, Suggestion
from .runs import make_worker, superseded
from .settings import DEFAULT_TIME_LIMIT, Settings
from .suppress import unsuppressed
from .table import socs
from .wording import hint
from .work import Harvest

if TYPE_CHECKING:
    from .auditing import Audit

Path = str | os.PathLike[str]


def load(path: Path, *, include_paths: Iterable[Path] = ()) -> list[Operator]:
    """The operators of an op.json, a C++ definition or a directory. One that cannot be read raises BinoptError."""
    path, folders = os.fspath(path), _paths(include_paths)
    if not os.path.isdir(path):
        return _read(path, folders, named=True)
    found = discover(path)
    _raise_first(found.findings)
    operators = [op for file in found.definitions for op in _read(file, folders, named=False) if op._on_ai_core]
    homes: dict[str, list[str]] = {}
    for op in operators:
        homes.setdefault(op.name, []).append(operator_directory(op.span.path if op.span else path))
    for file in found.prototypes:
        operators += (op for op in _read(file, folders, named=False) if op.name not in superseded(file, homes))
    return operators


def check(
    op: Operator,
    *,
    soc: str | None = None,
    share: Iterable[str] = (),
    kernel: Path | None = None,
    objects: Path | None = None,
    include_paths: Iterable[Path] = (),
) -> CheckResult:
    """What CANN builds from the operator on each of its SoCs, or on `soc`, and what is wrong with it."""
    harvest = _run("check", op, _settings(soc, share, kernel, objects, include_paths))
    return CheckResult(tuple(harvest.checked), tuple(harvest.findings))


def suggest(
    op: Operator,
    *,
    soc: str | None = None,
    share: Iterable[str] = (),
    kernel: Path | None = None,
    objects: Path | None = None,
    include_paths: Iterable[Path] = (),
    time_limit: float = DEFAULT_TIME_LIMIT,
) -> Suggestion:
    """The fewest binaries that are safe. The figures are for `soc`, or the operator's first; the code suits them all.

    Raises BinoptError if the toolchain rejects the operator.
    """
    harvest = _run("suggest", op, replace(_settings(soc, share, kernel, objects, include_paths), time_limit=time_limit))
    if not harvest.suggestions:
        raise BinoptError(harvest.findings[0])
    best = harvest.suggestions[0]
    return replace(best, findings=tuple(finding for finding in harvest.findings if finding.soc in (None, best.soc)))


def audit(package: Path, *, cross_check: bool = False, soc: str | None = None, op: str | None = None) -> Audit:
    """The objects that are the same code in a wheel, a built or installed directory, or a `.run` installer."""
    from . import auditing

    return auditing.audit(package, cross_check=cross_check, soc=soc, op=op)


def _paths(paths: Iterable[Path]) -> tuple[str, ...]:
    return (os.fspath(paths),) if isinstance(paths, str | os.PathLike) else tuple(os.fspath(path) for path in paths)


def _settings(
    soc: str | None, share: Iterable[str], kernel: Path | None, objects: Path | None, include_paths: Iterable[Path]
) -> Settings:
    return Settings(
        soc=soc,
        share=_paths(share),
        kernel=None if kernel is None else os.fspath(kernel),
        objects=None if objects is None else os.fspath(objects),
        include_paths=_paths(include_paths),
    )


def _read(path: str, include_paths: Sequence[str], named: bool) -> list[Operator]:
    loaded = read_operators(read_text(path), (*include_paths, *config_of(path).include_paths))
    _raise_first(finding for finding in loaded.findings if named or finding.code != "not-an-operator")
    return [replace(op, _remarks=(*op._remarks, *loaded.findings)) for op in loaded.operators]


def _raise_first(findings: Iterable[Finding]) -> None:
    for finding in findings:
        if RULES[finding.code].stops:
            raise BinoptError(finding)


def _run(command: Literal["check", "suggest"], op: Operator, settings: Settings) -> Harvest:
    worker, harvest = make_worker(command, settings), Harvest()
    require_tensors(map(parse_share, settings.share), tensor_names(op))
    if settings.soc and not worker.has_soc(op):
        advice = hint(settings.soc, map(str, socs(op)))
        raise error("bad-setting", f"{op.name} is not for the SoC {settings.soc!r}", op.span, advice)
    worker.operator(op, harvest)
    _raise_first(harvest.findings)
    path = op.span.path if op.span and os.path.isfile(op.span.path) else None
    config = config_of(path)
    if harvest.checked or harvest.suggestions:
        harvest.findings = [
            *config.findings,
            *unsuppressed(harvest.findings, read_text(path) if path else None, config, ()),
        ]
    return harvest
