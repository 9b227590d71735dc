"""`check` and `suggest` over the paths of a command line."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from .caches import forget
from .evidence.declared import parse_share, require_tensors
from .findings import RULES, BinoptError, Finding, Span, error
from .parallel import map_in_order
from .read.layout import operator_directory
from .read.tree import discover
from .settings import Settings
from .wording import hint, nearest, series
from .work import Command, Harvest, Task, Worker

Progress = Callable[[int, int, str], None]  # done, total, what is being worked on


def read_paths(paths: Sequence[str], settings: Settings) -> Harvest:
    """Only the operators, as `check_paths` finds them."""
    return _run(make_worker("read", settings), paths, None)


def check_paths(paths: Sequence[str], settings: Settings, progress: Progress | None = None) -> Harvest:
    """Raises BinoptError for a setting that is wrong. A file that cannot be read is a finding."""
    return _run(make_worker("check", settings), paths, progress)


def suggest_paths(paths: Sequence[str], settings: Settings, progress: Progress | None = None) -> Harvest:
    """Like `check_paths`. With `settings.editing`, the result's `edits` hold each file's new bytes; none is written."""
    return _run(make_worker("suggest", settings), paths, progress)


def make_worker(command: Command, settings: Settings) -> Worker:
    for text in settings.share:
        parse_share(text)
    for code in settings.ignore:
        if code not in RULES:
            raise error("bad-setting", f"no finding has the code {code!r}", help=hint(code, RULES))
    if not settings.time_limit >= 0:
        raise error("bad-setting", "the time limit must be a number of seconds, and not negative")
    if settings.kernel and not os.path.isfile(settings.kernel):
        raise error("bad-setting", "the kernel is not a file", Span(settings.kernel), "name the kernel's entry .cpp")
    for folder in settings.include_paths:
        if not os.path.isdir(folder):
            raise error("bad-setting", "the include path is not a directory", Span(folder))
    if settings.objects is None:
        return Worker(command, settings, None)
    from .evidence.objects import load_objects

    return Worker(command, settings, load_objects(settings.objects))


def _run(worker: Worker, paths: Sequence[str], progress: Progress | None) -> Harvest:
    forget(reloading=True)
    total = Harvest()
    first, prototypes = _tasks(paths, total.findings)
    homes: dict[str, list[str]] = {}  # per operator, the directories of its definitions
    done = 0
    for stage in (first, prototypes):
        tasks = stage if stage is first else [task._replace(superseded=_superseded(task.path, homes)) for task in stage]
        for task, harvest in zip(tasks, map_in_order(worker, tasks, worker.settings.jobs), strict=True):
            for seen in harvest.seen if not task.path.lower().endswith(".json") else ():
                homes.setdefault(seen.name, []).append(operator_directory(task.path))
            for name, values in vars(harvest).items():
                getattr(total, name).extend(values)
            done += 1
            if progress:
                progress(done, len(first) + len(prototypes), task.path)
    _check_configured_names(total, paths)
    total.findings = list(dict.fromkeys(total.findings))
    _require_matches(total, worker.settings, paths)
    return total


def _tasks(paths: Sequence[str], findings: list[Finding]) -> tuple[list[Task], list[Task]]:
    """Named files and definitions; and the prototypes that were found, which definitions may supersede."""
    first: dict[str, Task] = {}
    prototypes: dict[str, Task] = {}
    for path in paths:
        if not os.path.isdir(path):
            first[_identity(path)] = Task(path, named=True)
            continue
        found = discover(path)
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
    return {name for name, places in homes.items() if any(_inside(p, reach) or _inside(folder, p) for p in places)}


def _check_configured_names(total: Harvest, paths: Sequence[str]) -> None:
    """Settings for an operator that is not there may have been meant to stop an edit of another."""
    names = {seen.name for seen in total.seen}
    roots = [os.path.abspath(path) for path in paths if os.path.isdir(path)]
    for config in {config.path: config for config in total.configs}.values():
        if not any(_inside(os.path.dirname(config.path or ""), root) for root in roots):
            continue  # not all of its operators were read
        for name in sorted(config.operators.keys() - names):
            message = f"there are settings for {name}, but no such operator"
            total.findings.append(
                Finding("likely-typo", message, config.operators[name].span, hint(name, sorted(names)))
            )
            meant = nearest(name, sorted(names))
            held = {suggestion.edits for suggestion in total.suggestions if suggestion.op == meant}
            total.edits = [edit for edit in total.edits if edit.path not in held]
            total.suggestions = [replace(s, edits=None) if s.edits in held else s for s in total.suggestions]


def _inside(inner: str, outer: str) -> bool:
    return os.path.join(inner, "").startswith(os.path.join(outer, ""))


def _require_matches(total: Harvest, settings: Settings, paths: Sequence[str]) -> None:
    """An option that matches nothing is a mistake, not a clean result."""
    selected = [seen for seen in total.seen if seen.selected]
    if settings.kernel and len({seen.name for seen in selected}) > 1:
        message = f"--kernel is one operator's kernel, but there are several: {series(seen.name for seen in selected)}"
        raise error("bad-setting", message, help="pick one with --op")
    if selected:
        require_tensors(map(parse_share, settings.share), [name for seen in selected for name in seen.tensors])
    elif not any(finding.severity == "error" or finding.code == "cpu-operator" for finding in total.findings):
        raise _nothing_selected(total, settings, paths)


def _nothing_selected(total: Harvest, settings: Settings, paths: Sequence[str]) -> BinoptError:
    known = [soc for seen in total.seen for soc in seen.socs if soc]
    if total.seen and settings.soc and (not settings.op or settings.soc.lower() not in map(str.lower, known)):
        return error("bad-setting", f"no operator here is for the SoC {settings.soc!r}", help=hint(settings.soc, known))
    if total.seen and settings.op:
        message = f"no operator here is called {settings.op!r}" + (
            f" and is for {settings.soc}" if settings.soc else ""
        )
        return error("bad-setting", message, help=hint(settings.op, (seen.name for seen in total.seen)))
    advice = "binopt looks for OpDef classes with an AI Core config, and op.json files, outside tests and build output"
    return error("not-an-operator", "no operator was found", Span(paths[0]), advice)
