"""The library's functions. They neither print nor exit, and write no file."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace

from ..base.caches import forget
from ..base.findings import RULES, BinoptError, Finding, error
from ..base.wording import hint
from ..evidence.declared import parse_share, require_tensors, tensor_names
from ..model import Operator
from ..read.text import read_text
from ..toolchain.table import socs
from .context import config_of
from .many_files import make_worker, read_paths
from .one_file import Command, RunResult
from .results import CheckResult, Suggestion
from .settings import DEFAULT_TIME_LIMIT, Settings
from .suppress import unsuppressed

Path = str | os.PathLike[str]


def load(path: Path, *, include_paths: Iterable[Path] = ()) -> list[Operator]:
    """The operators of an op.json, a C++ definition or a directory. One that cannot be read raises BinoptError."""
    result = read_paths([os.fspath(path)], Settings(include_paths=_paths(include_paths), jobs=1))
    _raise_first(result.findings)
    return result.operators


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
    result = _run("check", op, _settings(soc, share, kernel, objects, include_paths))
    return CheckResult(tuple(result.checked), tuple(result.findings))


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
    result = _run("suggest", op, replace(_settings(soc, share, kernel, objects, include_paths), time_limit=time_limit))
    if not result.suggestions:
        raise BinoptError(result.findings[0])
    best = result.suggestions[0]
    return replace(best, findings=tuple(finding for finding in result.findings if finding.soc in (None, best.soc)))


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


def _raise_first(findings: Iterable[Finding]) -> None:
    for finding in findings:
        if RULES[finding.code].stops:
            raise BinoptError(finding)


def _run(command: Command, op: Operator, settings: Settings) -> RunResult:
    if not isinstance(op, Operator):
        message = f"{command} takes one Operator, not a {type(op).__name__}"
        raise error("bad-setting", message, help="load returns a list: (op,) = binopt.load(path)")
    forget(reloading=False)
    worker, result = make_worker(command, settings), RunResult()
    require_tensors(map(parse_share, settings.share), tensor_names(op))
    if settings.soc and not worker.has_soc(op):
        advice = hint(settings.soc, map(str, socs(op)))
        raise error("bad-setting", f"{op.name} is not for the SoC {settings.soc!r}", op.span, advice)
    worker.operator(op, result)
    _raise_first(result.findings)
    path = op.span.path if op.span and os.path.isfile(op.span.path) else None
    config = config_of(path)
    if result.checked or result.suggestions:
        result.findings = [
            *config.findings,
            *unsuppressed(result.findings, read_text(path) if path else None, config, ()),
        ]
    return result
