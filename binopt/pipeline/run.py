"""`check` and `suggest` over the paths of a command line."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ..base.codes import RULES
from ..base.findings import BinoptError, Finding, Span, error
from ..base.parallel import map_in_order
from ..base.wording import hint
from ..evidence.declared import parse_share
from ..read.cmake import operator_build
from ..read.files.cache import SourceTree
from ..read.files.layout import KERNEL, operator_directory, project_around
from ..read.project.launchers import find_callers
from ..toolchain.project import ROUTES
from .claims import Claims
from .compiling import compiler_for
from .one_file import Command, Task, Worker
from .options import FEW_OPERATORS, Settings
from .results import RunResult
from .select.selection import (
    require_matches,
    settings_findings,
)
from .select.tasks import Tasks, find_tasks

Progress = Callable[[int, int, str], None]  # done, total, what is being worked on
_MOST_NAMED = 10  # operators that are named one by one


def make_worker(command: Command, settings: Settings, tree: SourceTree) -> Worker:
    for text in settings.share:
        parse_share(text)
    for code in settings.ignore:
        if code not in RULES:
            raise error("bad-setting", f"no finding has the code {code!r}", help=hint(code, RULES))
    for route in set(settings.routes).difference(ROUTES, ["graph"]):
        raise error("bad-setting", f"unknown route {route!r}", help=hint(route, ROUTES))
    if not settings.time_limit >= 0:
        raise error("bad-setting", "the time limit must be a number of seconds, and not negative")
    if settings.kernel and not os.path.isfile(settings.kernel):
        raise error("bad-setting", "the kernel is not a file", Span(settings.kernel), "name the kernel's entry .cpp")
    for folder in settings.include_paths:
        if not os.path.isdir(folder):
            raise error("bad-setting", "the include path is not a directory", Span(folder))
    if command != "read":
        compiler_for(tree, settings)
    if settings.objects is None:
        return Worker(command, settings, None, tree)
    from ..evidence.objects import load_objects

    return Worker(command, settings, load_objects(settings.objects), tree)


class Results(NamedTuple):
    files: dict[str, RunResult]  # by absolute path
    general: list[Finding]  # the findings that belong to no operator's file, such as those on settings

    def total(self) -> RunResult:
        total = RunResult(findings=list(self.general))
        for result in self.files.values():
            total.add(result)
        total.findings = list(dict.fromkeys(total.findings))
        return total


def run_paths(
    command: Command,
    paths: Sequence[str],
    settings: Settings,
    progress: Progress | None = None,
    tree: SourceTree | None = None,
) -> RunResult:
    """Raises BinoptError for a setting that is wrong. A file that cannot be read is a finding. Nothing is written."""
    worker = make_worker(command, settings, tree or SourceTree())
    tasks = find_tasks(worker.tree, command, paths, settings)
    if command == "suggest" and _asks_about_few(tasks, paths, settings):
        worker = replace(worker, settings=replace(settings, counting=True))
    if settings.timings is None:
        return run_tasks(worker, tasks, paths, progress).total()
    from ..read.timings import read_timings
    from .minutes import with_times

    timings = read_timings(settings.timings)
    total = run_tasks(worker, tasks, paths, progress).total()
    total.suggestions = with_times(total.suggestions, timings, settings.timings)
    return total


def _asks_about_few(tasks: Tasks, paths: Sequence[str], settings: Settings) -> bool:
    """Counting reads whole kernels, which is too slow for a library."""
    if settings.op:
        return len(settings.op) <= _MOST_NAMED
    files = max(len(tasks.first), len(tasks.prototypes))
    return files <= FEW_OPERATORS or files <= len(paths) <= _MOST_NAMED


def run_tasks(worker: Worker, tasks: Tasks, paths: Sequence[str], progress: Progress | None = None) -> Results:
    tree, results = worker.tree, Results({}, list(tasks.findings))
    first = list(tasks.first.values())
    prototypes = [task for key, task in tasks.prototypes.items() if key not in tasks.first]
    homes: dict[str, list[str]] = {}  # per operator, the directories of its definitions
    claims = Claims()
    for stage in (first, prototypes):
        todo = stage if stage is first else [task._replace(superseded=_superseded(task.path, homes)) for task in stage]
        done = map_in_order(worker, todo, worker.settings.jobs, _size, partial(_prepare, worker, todo))
        for task, result in zip(todo, done, strict=True):
            for seen in result.seen if not task.path.lower().endswith(".json") else ():
                homes.setdefault(seen.name, []).append(os.path.join(operator_directory(tree, task.path), ""))
            claims.settle(result)
            results.files[os.path.abspath(task.path)] = result
            if progress:
                progress(len(results.files), len(first) + len(prototypes), task.path)
    total = results.total()
    results.general.extend(settings_findings(tree, total.seen, tasks.folders))
    if not tasks.partial:
        require_matches(tree, total, worker.settings, paths)
    return results


def _size(task: Task) -> int:
    """A long definition has many columns, and is the most likely to have folds."""
    return os.path.getsize(task.path) if os.path.isfile(task.path) else 0


def _prepare(worker: Worker, tasks: Sequence[Task]) -> None:
    """What the operators of a project share is worked out once, and the processes inherit it."""
    tree = worker.tree
    folders = [operator_directory(tree, task.path) for task in tasks if not task.path.lower().endswith(".json")]
    with suppress(BinoptError):  # it is raised again for each operator that it concerns
        for project, folder in {project_around(tree, folder): folder for folder in folders}.items():
            if worker.command != "read":
                operator_build(tree, folder)
                find_callers(tree, project.top)


def _superseded(prototype: str, homes: dict[str, list[str]]) -> set[str]:
    """The operators that have a definition near the prototype: around it, below it, or beside its directory."""
    folder = os.path.dirname(os.path.abspath(prototype))
    reach = folder if os.path.isdir(os.path.join(folder, KERNEL)) else os.path.dirname(folder)
    folder, reach = os.path.join(folder, ""), os.path.join(reach, "")
    return {name for name, places in homes.items() if any(p.startswith(reach) or folder.startswith(p) for p in places)}
