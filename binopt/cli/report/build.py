"""A build, or the jobs of a dry run, as JSON and as text."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING

from ...base.wording import count, printable, size
from ...model import spell, varying_rows

if TYPE_CHECKING:
    from rich.console import Console

    from ...commands.npu.driver import BuildResult, Run
    from ...commands.npu.plan import Target
    from ...commands.npu.verify import Built
    from ...model import Column


def build_json(result: BuildResult) -> list[dict[str, object]]:
    return [
        {
            "path": target.path,
            "op": target.op.name,
            "soc": target.soc,
            "tensors": [param.name for param in target.params],
            "binaries_now": target.binaries_now,
            "binaries_after": len(target.jobs),
            "basis": target.basis,
            "directory": run.copy,
            "commands": [list(command) for command in run.step.commands],
            "jobs": [
                {
                    "name": job.name,
                    **_column_json(job.column),
                    "serves": [_column_json(column) for column in job.serves],
                    "macros": list(job.macros),
                    "command": list(job.command),
                }
                for job in target.jobs
            ],
            "log": result.log,
            "built": built and _built_json(built),
        }
        for run in result.runs
        for target, built in zip_longest(run.targets, run.built)
    ]


def _column_json(column: Column) -> dict[str, object]:
    return {"type": list(column.types), "format": list(column.formats)}


def _built_json(built: Built) -> dict[str, object]:
    return {
        "package": built.package,
        "objects": list(built.objects),
        "bytes": built.bytes,
        "duplicates": built.duplicates,
        "missing": [job.name for job in built.missing],
        "unexpected": [name for name, _ in built.unexpected],
    }


def print_build(result: BuildResult, console: Console) -> None:
    """Lines are never wrapped, so that a command can be copied."""
    from rich.text import Text

    for line in _build_lines(result) if result.log else _dry_lines(result):
        console.print(Text(printable(line)), soft_wrap=True)


def _dry_lines(result: BuildResult) -> Iterator[str]:
    for run in result.runs:
        for target in run.targets:
            yield _heading(target)
            yield from _job_lines(target)
        commands = (("cd", _short(run.copy)), *run.step.commands)
        yield f"These run through: {' && '.join(map(shlex.join, commands))}"
        yield ""
    if result.runs:
        jobs = sum(len(target.jobs) for run in result.runs for target in run.targets)
        yield f"Dry run: {count(jobs, 'compile job')}; nothing was written."


def _job_lines(target: Target) -> Iterator[str]:
    rows = varying_rows([column for job in target.jobs for column in (job.column, *job.serves)])
    for number, job in enumerate(target.jobs, 1):
        yield f"  job {number}: {spell(target.params, job.column, rows)}"
        if others := [spell(target.params, column, rows) for column in job.serves if column != job.column]:
            yield f"    also serves: {'; '.join(others)}"
        yield f"    macros: {shlex.join(job.macros)}"
        yield f"    command: {shlex.join(job.command)}"


def _build_lines(result: BuildResult) -> Iterator[str]:
    for run in result.runs:
        for target, built in zip_longest(run.targets, run.built):
            yield _heading(target)
            yield f"  {_outcome(built)}"
        yield from _package_lines(run)
    yield f"Log: {_short(str(result.log))}"


def _heading(target: Target) -> str:
    after = count(len(target.jobs), "binary")
    change = f"{target.binaries_now} -> {after} ({target.basis})" if target.basis else after
    return f"{target.op.name} on {target.soc}: {change}"


def _outcome(built: Built | None) -> str:
    if built is None:
        return "the build failed"
    verdict = "NOT as predicted" if built.missing or built.unexpected else "as predicted"
    made = f"built {count(len(built.objects), 'object')}, {size(built.bytes)}: {verdict}"
    return made + f"; {count(built.duplicates, 'duplicate')} left" * bool(built.duplicates)


def _package_lines(run: Run) -> Iterator[str]:
    if not run.built:
        return
    package = _short(run.built[0].package)
    yield f"Package: {package}"
    if any(target.op._language != "cpp" for target in run.targets):
        yield "  An op.json has no tiling function, so this package is for counting and cannot be called."
    if any(built.duplicates for built in run.built):
        yield f"  To fold the duplicates, with PATH the source: binopt suggest PATH --objects {shlex.quote(package)}"


def _short(path: str) -> str:
    return min(path, os.path.relpath(path), key=len)
