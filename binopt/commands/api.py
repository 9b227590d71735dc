"""The library's functions. They neither print nor exit, and only `Run.write`, `build` and `wrap` write files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Generic, TypeVar, cast

from ..base.arguments import Path, flag, text, texts
from ..base.codes import RULES
from ..base.findings import BinoptError, Finding, error
from ..base.wording import count, hint
from ..evidence.declared import parse_share, require_tensors, tensor_names
from ..model import Loading, Operator, anchored
from ..pipeline.context import OperatorContext
from ..pipeline.one_file import Command, Worker
from ..pipeline.options import Scope, settings_from
from ..pipeline.results import CheckedTable, CheckResult, RunResult, Suggestion
from ..pipeline.run import make_worker, run_paths
from ..pipeline.suppress import suppress
from ..read.files.cache import SourceTree
from ..read.files.text import read_text
from ..read.project.settings import config_of
from ..toolchain.table import expand, socs
from .json import Json, render_json
from .run import Outcome, run_check, run_suggest
from .writing import Writing

if TYPE_CHECKING:
    from networkx import DiGraph

    from .build import BuildResult
    from .wrap import WrapResult


_Result = TypeVar("_Result", CheckedTable, Suggestion)


class Run(Generic[_Result]):
    """The results for each operator and SoC, and all findings."""

    def __init__(self, outcome: Outcome[_Result]) -> None:
        self._outcome: Outcome[_Result] = outcome
        self.operators: tuple[_Result, ...] = outcome.operators
        self.findings = outcome.findings

    def __repr__(self) -> str:
        return f"Run(operators={self.operators!r}, findings={self.findings!r})"

    @property
    def changes(self) -> list[Json] | None:
        """With `since`: the rows of JSON's `changes`, wherever the binaries or the instances differ."""
        return cast("list[Json] | None", self._outcome.extra.get("changes"))

    def to_json(self) -> str:
        """What `--format json` prints."""
        return render_json(self._outcome.rows(), self.findings, self._outcome.extra)

    def diff(self) -> str:
        """What `--diff` prints. Bytes that are not UTF-8 come back with `encode(errors="surrogateescape")`."""
        return self._outcome.changes.patch().decode(errors="surrogateescape")

    def write(self) -> list[str]:
        """Make the edits, and return the files changed. Raises BinoptError at the end if one failed."""
        report = Writing()
        try:
            self._outcome.changes.write(report)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(report.so_far()) from None
        for failure in report.failures:
            others = f" ({count(len(report.files), 'other file')} written, {len(report.failures) - 1} more failed)"
            raise BinoptError(replace(failure, message=failure.message + others))
        return report.files


def check_paths(paths: Path | Iterable[Path] = ".", **options: object) -> Run[CheckedTable]:
    """`binopt check`. A file that cannot be read is a finding; a wrong option raises BinoptError."""
    return Run(run_check(_paths(paths), settings_from(options)))


def suggest_paths(paths: Path | Iterable[Path], **options: object) -> Run[Suggestion]:
    """`binopt suggest`, with the largest saving first. Nothing is written before `write` is called."""
    return Run(run_suggest(_paths(paths), settings_from(options, needs_edits=True)))


def explain_error(paths: Path | Iterable[Path] | None, error_text: Path, **options: object) -> tuple[Finding, ...]:
    """`binopt explain --error`. Raises BinoptError for a wrong option.

    None for `paths` stands for the installed operators. A path object as `error_text` names a log file.
    """
    from ..read.errors.pasted import read_log
    from .explain_error import explain_error

    given = text("error_text", error_text)
    pasted = given if isinstance(error_text, str) else read_log(given)
    return tuple(explain_error(() if paths is None else _paths(paths), pasted, settings_from(options)))


def build(
    path: Path,
    *,
    output: Path = "binopt-build",
    toolkit: Path | None = None,
    dry_run: bool = False,
    prove: bool = False,
    **options: object,
) -> BuildResult:
    """`binopt build`. It writes only below `output`. Raises BinoptError if no build can start."""
    from .build import run_build

    return run_build(
        text("path", path),
        settings_from(options),
        output=text("output", output),
        toolkit=None if toolkit is None else text("toolkit", toolkit),
        dry_run=flag("dry_run", dry_run),
        prove=flag("prove", prove),
    )


def wrap(
    command: Iterable[Path],
    *,
    verify: bool = False,
    across_socs: bool = False,
    timings: Path | None = "binopt-timings.json",
) -> WrapResult:
    """`binopt wrap`. The command's output is not captured. Raises BinoptError if it cannot start."""
    from .wrap import run_wrap

    return run_wrap(
        texts("command", command),
        verify=flag("verify", verify),
        across_socs=flag("across_socs", across_socs),
        timings=None if timings is None else text("timings", timings),
    )


def load(path: Path, **options: object) -> list[Operator]:
    """The operators of an op.json, a C++ definition or a directory. One that cannot be read raises BinoptError."""
    tree = SourceTree()
    result = run_paths("read", [text("path", path)], settings_from(options), tree=tree)
    _raise_first(result.findings)
    return [replace(op, loading=Loading(os.getcwd(), tree.searches)) for op in result.operators]


def check(op: Operator, **options: object) -> CheckResult:
    """What CANN builds from the operator on each of its SoCs, or on `soc`, and what is wrong with it."""
    result = _run(*_prepare("check", op, options))
    return CheckResult(tuple(result.checked), tuple(result.findings))


def suggest(op: Operator, **options: object) -> Suggestion:
    """The fewest binaries that are safe. The figures are for `soc`, or the operator's first; the code suits them all.

    Raises BinoptError if the toolchain rejects the operator.
    """
    result = _run(*_prepare("suggest", op, options))
    if not result.suggestions:
        raise BinoptError(result.findings[0])
    best = result.suggestions[0]
    return replace(best, findings=tuple(finding for finding in result.findings if finding.soc in (None, best.soc)))


def column_graph(op: Operator, soc: str | None = None, **options: object) -> DiGraph[int]:
    """A node for each column on `soc`, or on the first SoC, and an edge `a -> b` where b's binary is right for a."""
    worker, op = _prepare("check", op, {**options, "soc": soc})
    table = expand(op, next(filter(worker.settings.wants, socs(op))))
    context = OperatorContext(worker.tree, op, worker.settings, worker.objects)
    return context.evidence(table.soc, table.params, table.columns).to_networkx()


def _paths(paths: object) -> tuple[str, ...]:
    if found := texts("paths", paths):
        return found
    raise error("bad-setting", "no path is given")


def _raise_first(findings: Iterable[Finding]) -> None:
    for finding in findings:
        if RULES[finding.code].stops:
            raise BinoptError(finding)


def _prepare(command: Command, op: Operator, options: Mapping[str, object]) -> tuple[Worker, Operator]:
    if not isinstance(op, Operator):
        message = f"{command} takes one Operator, not a {type(op).__name__}"
        raise error("bad-setting", message, help="load returns a list: (op,) = binopt.load(path)")
    settings, loading = settings_from(options, Scope.OPERATOR), op.loading or Loading(os.getcwd(), {})
    op = op if loading.cwd == os.getcwd() else anchored(op, loading.cwd)
    worker = make_worker(command, settings, SourceTree(loading.searches))
    require_tensors(map(parse_share, settings.share), tensor_names(op))
    if settings.soc and not worker.has_soc(op):
        advice = hint(settings.soc, map(str, socs(op)))
        raise error("bad-setting", f"{op.name} is not for the SoC {settings.soc!r}", op.span, advice)
    return worker, op


def _run(worker: Worker, op: Operator) -> RunResult:
    path = op.span.path if op.span and os.path.isfile(op.span.path) else None
    source, config = read_text(path) if path else None, config_of(worker.tree, path)
    result = worker.operators([op], source)
    _raise_first(result.findings)
    if result.checked or result.suggestions:
        suppress(result, source, config, worker.settings)
        result.findings[:0] = config.findings
    return result
