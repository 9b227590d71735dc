"""A build, or the jobs of a dry run, as text."""

from __future__ import annotations

import os
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from ..base.paths import where
from ..base.wording import count, series, size
from ..commands.build.jobs import macros
from ..commands.build.plan import Fold, Target
from ..commands.build.results import BuildResult, OperatorBuild, Run
from ..model import spell, varying_rows


def dry_lines(result: BuildResult) -> Iterator[str]:
    runs = (*(result._unfolded or ()), *result._runs)
    for run in runs:
        for target in run.targets:
            yield _heading(target)
            yield from _job_lines(target)
        commands = [("cd", _short(run.copy)), *run.step.commands]
        if result._toolkit and result._toolkit.script:
            commands.insert(0, ("source", result._toolkit.script))
        yield f"These run through: {' && '.join(map(shlex.join, commands))}"
        yield from _install_lines(result, run)
        yield ""
    if runs:
        jobs = sum(len(target.jobs) for run in runs for target in run.targets)
        yield f"Dry run: {count(jobs, 'compile job')}; nothing was written."


def build_lines(result: BuildResult) -> Iterator[str]:
    operators = result.operators
    for run in result._runs:
        for each in (each for each in operators if each._run is run):
            yield _heading(each._target)
            if each.folds is not None:
                yield f"  {_verdicts(each.folds)}"
            yield f"  {_outcome(each)}"
        if run.built:
            yield from _package_lines(run)
            yield from _install_lines(result, run)
    if result.log:
        yield f"Log: {_short(result.log)}"


def _job_lines(target: Target) -> Iterator[str]:
    rows = varying_rows([column for job in target.jobs for column in (job.column, *job.served)])
    for number, job in enumerate(target.jobs, 1):
        yield f"  job {number}: {spell(target.params, job.column, rows)}"
        if others := [spell(target.params, column, rows) for column in job.served if column != job.column]:
            yield f"    also serves: {'; '.join(others)}"
        yield f"    macros: {shlex.join(macros(target.params, job.column))}"
        yield f"    command: {shlex.join(target.command(job))}"


def _heading(target: Target) -> str:
    change = count(len(target.jobs), "binary")
    if target.folds:
        change += f" without folds, to test {count(len(target.folds), 'fold')}"
    elif target.basis:
        change = f"{target.binaries_now} -> {change} ({target.basis})"
    return f"{target.op.name} on {target.soc}: {change}"


def _verdicts(folds: Sequence[Fold]) -> str:
    if not folds:
        return "no fold to prove"
    numbers = Counter((fold.confirmed, fold.basis) for fold in folds)
    words = {True: "confirmed", False: "NOT confirmed", None: "not compared"}
    parts = (f"{number} {words[verdict]} ({basis})" for (verdict, basis), number in numbers.items())
    return f"{count(len(folds), 'fold')}: {series(parts, len(numbers))}"


def _outcome(operator: OperatorBuild) -> str:
    built = operator.built
    if built is None:
        return "the build failed" if os.path.isdir(operator._run.copy) else "not built"
    verdict = "NOT as predicted" if built.missing or built.unexpected else "as predicted"
    made = f"built {count(len(built.objects), 'object')}, {size(built.bytes)}: {verdict}"
    return made + (f"; {count(built.duplicates, 'duplicate')} left" if built.duplicates else "")


def _package_lines(run: Run) -> Iterator[str]:
    package = _short(run.built[0].package)
    yield f"Package: {package}"
    if any(target.op.language != "cpp" for target in run.targets):
        yield "  An op.json has no tiling function, so this package is for counting and cannot be called."
    if any(built.duplicates for built in run.built):
        yield f"  To fold the duplicates, with PATH the source: binopt suggest PATH --objects {shlex.quote(package)}"


def _install_lines(result: BuildResult, run: Run) -> Iterator[str]:
    if run.installs:
        lines, place = series(map(where, run.installs), 3), _short(result._output)
        yield f"  The installation at {lines} is redirected into {place}; your installed operators stay as they are."


def _short(path: str) -> str:
    return min(path, os.path.relpath(path), key=len)
