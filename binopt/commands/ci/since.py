"""`check --since`: the findings that a change adds, and what it does to the number of binaries."""

from __future__ import annotations

import difflib
import glob
import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...base.codes import RULES
from ...base.findings import Finding
from ...base.paths import is_within, shown
from ...pipeline.known import Parts
from ...pipeline.one_file import Worker
from ...pipeline.options import Settings
from ...pipeline.results import CheckedTable, RunResult
from ...pipeline.run import Progress, Results, make_worker, run_tasks
from ...pipeline.select.dependents import Dependents, holds_operators, reaches_others, root_around
from ...pipeline.select.tasks import Tasks, find_tasks
from ...read.files.cache import SourceTree
from ...read.files.index import SOURCE_SUFFIXES
from ...read.files.revision import Revision, find_revision
from ...read.project.discovery import Found, identity
from ...read.project.settings import is_settings_file
from ..json import Json

_Key = tuple[str, str | None]  # a file, and one of its operators; None for the file as a whole
_ALWAYS = ("bad-setting", "internal-error")  # with these nothing is checked, so being old is no excuse


def check_since(worker: Worker, paths: Sequence[str], progress: Progress | None) -> tuple[Results, list[Json]]:
    """The operators that the change may reach, each with its new findings alone; and the changes in binaries."""
    with tempfile.TemporaryDirectory(prefix="binopt-") as scratch:
        revision = find_revision(worker.settings.since or "", paths, os.path.join(scratch, "old"))
        if is_within(revision.old_root, os.getcwd()) and revision.old_root != revision.root:
            exclude = (*worker.settings.exclude, f"/{glob.escape(os.path.relpath(revision.old_root))}")
            worker = replace(worker, settings=replace(worker.settings, exclude=exclude))
        search = _search(worker.tree, worker.settings, paths)
        tasks = _tasks(worker, search, revision, paths, _had_wide_effect(worker, revision, paths, scratch))
        new = run_tasks(worker, tasks, paths, progress)
        old = _check_old(worker.settings, search, revision, tasks, paths)
    before, after = _by_operator(old), _by_operator(new)
    for key in [key for key in before if key not in after and os.path.exists(key[0])]:
        if key[0] not in new.files or _stopped(new.files[key[0]]):
            del before[key]  # it is not gone, but was not read
    was = _counterparts(before, after)
    unread = {path for (path, op), result in before.items() if not op and _stopped(result)}
    changes = [
        row for key in after if key[0] not in unread for row in _changes(key, before.get(was.get(key, key)), after[key])
    ]
    changes += (row for key in before if key not in was.values() for row in _changes(key, before[key], RunResult()))
    for result in new.files.values():
        result.findings.clear()
    for key, result in after.items():
        new.files[key[0]].findings += _added(key, before[was[key]] if key in was else RunResult(), result)
    old_ones = {_general(finding) for finding in old.general}
    return Results(new.files, [f for f in new.general if f.code in _ALWAYS or _general(f) not in old_ones]), changes


def _had_wide_effect(worker: Worker, revision: Revision, paths: Sequence[str], scratch: str) -> bool:
    """Whether a changed CMakeLists.txt could affect other directories before, and no longer shows that."""
    scripts = [p for p in revision.changed if p.endswith("CMakeLists.txt") and not reaches_others(worker.tree, p)]
    if scripts and not revision.is_on_disk:
        revision = find_revision(worker.settings.since or "", paths, os.path.join(scratch, "scripts"))
        revision.check_out(())
    return any(reaches_others(worker.tree, revision.old(path)) for path in scripts)


def _tasks(worker: Worker, search: Dependents, revision: Revision, paths: Sequence[str], everything: bool) -> Tasks:
    """All operators if the settings have changed, or options stand for an operator's own files."""
    tree, settings = worker.tree, worker.settings
    if everything or settings.kernel or settings.objects or any(map(is_settings_file, revision.changed)):
        return find_tasks(tree, "check", paths, settings)
    tasks = find_tasks(tree, "check", [path for path in paths if not os.path.isdir(path)], settings)
    tasks.add_found(tree, _reached(search, _folders(paths), revision.changed))
    return replace(tasks, partial=True)


def _folders(paths: Sequence[str]) -> list[str]:
    return [os.path.abspath(path) for path in paths if os.path.isdir(path)]


def _search(tree: SourceTree, settings: Settings, paths: Sequence[str]) -> Dependents:
    around = (path if os.path.isdir(path) else os.path.dirname(path) for path in map(os.path.abspath, paths))
    return Dependents(tree, sorted({*_folders(paths), *(root_around(tree, each) for each in around)}), settings)


def _reached(search: Dependents, folders: Sequence[str], changed: set[str]) -> Found:
    found = search.of(changed if folders else ())
    definitions, prototypes = (
        [path for path in files if any(is_within(path, folder) for folder in folders)] for files in found[:2]
    )
    return Found(definitions, prototypes, found.findings)


def _check_old(
    settings: Settings, search: Dependents, revision: Revision, tasks: Tasks, paths: Sequence[str]
) -> Results:
    """The same operators in the old tree, and those whose file is gone. Its results have today's paths."""
    files = {os.path.abspath(task.path) for task in (*tasks.first.values(), *tasks.prototypes.values())}
    gone = {path for path in revision.changed - files if path.lower().endswith((".json", *SOURCE_SUFFIXES))}
    if not files and not gone:
        return Results({}, [])
    if not revision.is_on_disk:
        revision.check_out(search.needed_by([*files, *map(os.path.abspath, filter(None, [settings.kernel]))]))
    tree, settings = SourceTree(), _in_old_tree(settings, revision)
    folders = _folders([*map(revision.old, _folders(paths))])
    old = find_tasks(tree, "check", [] if tasks.partial else folders, settings)
    for now, then in ((tasks.first, old.first), (tasks.prototypes, old.prototypes)):
        moved = (task._replace(path=revision.old(task.path)) for task in now.values())
        then.update((identity(tree, task.path), task) for task in moved if os.path.lexists(task.path))
    if former := {path for path in map(revision.old, gone) if os.path.isfile(path) and holds_operators(path)}:
        old.add_found(tree, _reached(_search(tree, settings, folders), folders, former))
    found = run_tasks(make_worker("check", settings, tree), replace(old, partial=True), ())
    general = [replace(f, span=f.span and f.span._replace(path=revision.new(f.span.path))) for f in found.general]
    return Results({revision.new(path): result for path, result in found.files.items()}, general)


def _in_old_tree(settings: Settings, revision: Revision) -> Settings:
    kernel = settings.kernel and revision.old(settings.kernel)
    return replace(
        settings,
        kernel=kernel if kernel and os.path.isfile(kernel) else None,
        include_paths=tuple(filter(os.path.isdir, map(revision.old, settings.include_paths))),
        exclude=(),
    )


def _stopped(result: RunResult) -> bool:
    return any(RULES[finding.code].stops for finding in result.findings)


def _by_operator(results: Results) -> dict[_Key, RunResult]:
    found: dict[_Key, RunResult] = {}
    for path, result in results.files.items():
        for table in result.checked:
            found.setdefault((path, table.op), RunResult()).checked.append(table)
        for finding in result.findings:
            found.setdefault((path, finding.op), RunResult()).findings.append(finding)
    return found


def _counterparts(before: Mapping[_Key, RunResult], after: Mapping[_Key, RunResult]) -> dict[_Key, _Key]:
    """For each operator, what it was: the same; else one of its name that has moved; else one renamed in its file."""
    was = {key: key for key in after if key in before}
    left = {key for key in before if key not in after}
    for part in (1, 0):
        for key in (key for key in after if key not in was):
            if alike := sorted(old for old in left if old[part] == key[part] and bool(old[1]) == bool(key[1])):
                was[key] = max(alike, key=lambda old: difflib.SequenceMatcher(None, old[0], key[0]).ratio())
                left.remove(was[key])
    return was


def _changes(key: _Key, before: RunResult | None, after: RunResult) -> Iterator[Json]:
    """Nothing is known about a table that could not be read."""
    before = before or RunResult()
    unread = {f.soc for result in (before, after) for f in result.findings if RULES[f.code].stops}
    old, new = ({table.soc: table.built for table in result.checked} for result in (before, after))
    for soc in {**old, **new} if None not in unread else ():
        if old.get(soc, 0) != new.get(soc, 0) and soc not in unread:
            yield {"path": shown(key[0]), "op": key[1], "soc": soc, "before": old.get(soc, 0), "after": new.get(soc, 0)}


def _added(key: _Key, before: RunResult, after: RunResult) -> Iterator[Finding]:
    """A note that has become a warning is new."""
    old, new = Parts(key[0], before), Parts(key[0], after)
    messages = {finding.message for finding in before.findings}
    for is_note in (False, True):
        earlier = (f for f in before.findings if f.code not in _ALWAYS and (is_note or f.severity != "note"))
        known = Counter(part._replace(op=key[1]) for finding in earlier for part in old.of(finding))
        now = [finding for finding in after.findings if (finding.severity == "note") == is_note]
        now.sort(key=lambda finding: finding.message not in messages)  # of two that are alike, the old one is matched
        for finding in new.without(now, known):
            lost = replace(finding, message=f"{finding.message}; before this change, there was a proof", raised=True)
            yield lost if _loses_proof(finding, before.checked) else finding


def _loses_proof(finding: Finding, before: Sequence[CheckedTable]) -> bool:
    """A fold counts as the same one if it exchanges the same types, whatever has happened to the other tensors."""

    def exchange(name: str) -> frozenset[str]:
        return frozenset(cell.rpartition("=")[2] for cell in name.split(", ") if " as " in cell)

    folds = (fold for table in before if table.soc == finding.soc for fold in table._folds.items())
    proven = {exchange(name) for name, basis in folds if basis != "unproven"}
    if finding.code == "build-list-mismatch":  # none of the list's folds is judged now
        return bool(proven)
    return finding.code == "fold-unproven" and any(exchange(fold.name) in proven for fold in finding.folds)


def _general(finding: Finding) -> tuple[str, str | None, str]:
    return finding.code, finding.path and os.path.abspath(finding.path), finding.message
