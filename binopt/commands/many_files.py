"""`check` and `suggest` over the paths of a command line."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from ..base.findings import RULES, Finding, Span, error
from ..base.parallel import map_in_order
from ..base.paths import is_within
from ..base.wording import hint
from ..evidence.declared import parse_share
from ..read.project.config import config_of
from ..read.project.discovery import discover
from ..read.project.layout import operator_directory
from ..read.project.tree import SourceTree
from ..toolchain.project import ROUTES
from .one_file import Command, Task, Worker
from .results import RunResult
from .selection import require_matches
from .settings import Settings

Progress = Callable[[int, int, str], None]  # done, total, what is being worked on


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
    if settings.objects is None:
        return Worker(command, settings, None, tree)
    from ..evidence.objects import load_objects

    return Worker(command, settings, load_objects(settings.objects), tree)


def run_paths(
    command: Command,
    paths: Sequence[str],
    settings: Settings,
    progress: Progress | None = None,
    tree: SourceTree | None = None,
) -> RunResult:
    """Raises BinoptError for a setting that is wrong. A file that cannot be read is a finding. Nothing is written."""
    tree = tree or SourceTree()
    worker, total = make_worker(command, settings, tree), RunResult()
    first, prototypes = _tasks(tree, paths, settings, total.findings)
    homes: dict[str, list[str]] = {}  # per operator, the directories of its definitions
    done = 0
    for stage in (first, prototypes):
        tasks = stage if stage is first else [task._replace(superseded=_superseded(task.path, homes)) for task in stage]
        for task, result in zip(tasks, map_in_order(worker, tasks, worker.settings.jobs), strict=True):
            for seen in result.seen if not task.path.lower().endswith(".json") else ():
                homes.setdefault(seen.name, []).append(operator_directory(tree, task.path))
            for name, values in vars(result).items():
                getattr(total, name).extend(values)
            done += 1
            if progress:
                progress(done, len(first) + len(prototypes), task.path)
    configs = {config_of(tree, path) for path in dict.fromkeys(seen.path for seen in total.seen)}
    total.configs = list({each.path: each for c in configs for each in (*c.outer, c) if each.operators}.values())
    require_matches(total, worker.settings, paths)
    if total.configs or total.edited:
        from .writing import withdraw_doubtful_edits

        withdraw_doubtful_edits(total, paths)
    total.findings = list(dict.fromkeys(total.findings))
    return total


def _tasks(
    tree: SourceTree, paths: Sequence[str], settings: Settings, findings: list[Finding]
) -> tuple[list[Task], list[Task]]:
    """Named files and definitions; and the prototypes that were found, which definitions may supersede."""
    first: dict[str, Task] = {}
    prototypes: dict[str, Task] = {}
    for path in paths:
        if not os.path.isdir(path):
            first[_identity(path)] = Task(path, named=True)
            continue
        found = discover(tree, path, settings.exclude)
        findings += found.findings
        for tasks, files in ((first, found.definitions), (prototypes, found.prototypes)):
            for file in files:
                tasks.setdefault(_identity(file), Task(file, named=False))
    return list(first.values()), [task for key, task in prototypes.items() if key not in first]


def _identity(path: str) -> str:
    """A file that is named twice, or through a link, is worked on once."""
    return path if "\0" in path else os.path.realpath(path)


def _superseded(prototype: str, homes: dict[str, list[str]]) -> set[str]:
    """The operators that have a definition near the prototype: around it, below it, or beside its directory."""
    folder = os.path.dirname(os.path.abspath(prototype))
    reach = folder if os.path.isdir(os.path.join(folder, "op_kernel")) else os.path.dirname(folder)
    return {name for name, places in homes.items() if any(is_within(p, reach) or is_within(folder, p) for p in places)}
