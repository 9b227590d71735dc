"""What `build` returns."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...base.findings import Finding, Span
from ...base.paths import shown
from ...model import Basis, Column
from ...read.project.toolkit import Toolkit
from ..json import Json, render_json
from .jobs import macros
from .plan import Fold, Target
from .project import Project, Step
from .verify import Built


@dataclass(frozen=True)
class Run:
    """One package's build."""

    project: Project
    copy: str  # the directory in which it runs
    step: Step
    targets: tuple[Target, ...]
    installs: tuple[Span, ...]  # the lines of its scripts that install
    built: tuple[Built, ...] = ()  # per target; none in a dry run, or if the build failed or was not started


@dataclass(frozen=True)
class OperatorBuild:
    """One operator on one SoC."""

    path: str
    op: str
    soc: str
    binaries_now: int
    binaries_after: int
    basis: Basis | None  # of the suggestion; None if none is applied
    built: Built | None  # None in a dry run, or after a failure
    folds: tuple[Fold, ...] | None  # None without `prove`
    _target: Target = field(repr=False)
    _run: Run = field(repr=False)
    _unfolded: tuple[Target, Run] | None = field(repr=False)


@dataclass(frozen=True)
class BuildResult:
    findings: tuple[Finding, ...]
    log: str | None  # None if nothing was run
    _runs: tuple[Run, ...] = field(repr=False)
    _unfolded: tuple[Run, ...] | None = field(repr=False)  # the builds of `prove`
    _toolkit: Toolkit | None = field(repr=False)
    _output: str = field(repr=False)

    @property
    def operators(self) -> tuple[OperatorBuild, ...]:
        unfolded = {target.key: (target, run) for run in self._unfolded or () for target in run.targets}
        rows = []
        for run in self._runs:
            for at, target in enumerate(run.targets):
                first = unfolded.get(target.key)
                folds = None if self._unfolded is None else first[0].folds if first else ()
                counts = target.binaries_now, len(target.jobs), target.basis
                built = run.built[at] if run.built else None
                rows.append(
                    OperatorBuild(target.path, target.op.name, target.soc, *counts, built, folds, target, run, first)
                )
        return tuple(rows)

    def to_json(self) -> str:
        """What `--format json` prints."""
        return render_json(self._rows(), self.findings)

    def _rows(self) -> list[Json]:
        return [
            {
                **{name: getattr(each, name) for name in ("path", "op", "soc")},
                "tensors": [param.name for param in each._target.params],
                **{name: getattr(each, name) for name in ("binaries_now", "binaries_after", "basis")},
                **_run_json(each._target, each._run),
                "installs": [{"path": shown(span.path), "line": span.line} for span in each._run.installs],
                "log": self.log,
                "built": each.built and _built_json(each.built),
                "folds": None if each.folds is None else [_fold_json(fold) for fold in each.folds],
                "unfolded": each._unfolded and _run_json(*each._unfolded),
            }
            for each in self.operators
        ]


def _run_json(target: Target, run: Run) -> Json:
    jobs = [
        {
            "name": job.name,
            **_column_json(job.column),
            "serves": [_column_json(column) for column in job.served],
            "macros": list(macros(target.params, job.column)),
            "command": list(target.command(job)),
        }
        for job in target.jobs
    ]
    return {"directory": run.copy, "commands": [list(command) for command in run.step.commands], "jobs": jobs}


def _column_json(column: Column) -> Json:
    return {"type": list(column.types), "format": list(column.formats)}


def _fold_json(fold: Fold) -> Json:
    columns = {**_column_json(fold.guest.column), "runs_on": _column_json(fold.host.column)}
    return {**columns, "basis": fold.basis, "confirmed": fold.confirmed}


def _built_json(built: Built) -> Json:
    return {
        "package": built.package,
        "objects": list(built.objects),
        "bytes": built.bytes,
        "duplicates": built.duplicates,
        "missing": [job.name for job in built.missing],
        "unexpected": [name for name, _ in built.unexpected],
    }
