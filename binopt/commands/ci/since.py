"""`check --since`: the findings that a change adds, and what it does to the number of binaries."""

from __future__ import annotations

import difflib
import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...base.codes import RULES
from ...base.findings import Finding
from ...base.paths import is_within, shown
from ...pipeline.known import Known, Parts
from ...pipeline.one_file import Worker
from ...pipeline.options import Settings
from ...pipeline.results import CheckedTable, RunResult
from ...pipeline.run import Progress, Results, make_worker, run_tasks
from ...pipeline.select.tasks import find_tasks
from ...pipeline.suppress import switched_on
from ...read.files.cache import SourceTree
from ...read.files.revision import Revision, find_revision
from ...read.project.settings import config_of
from ..json import Json
from .calls import calls_lost
from .instances import counting_changes, table_changes, unread_before

_Key = tuple[str, str | None]  # a file, and one of its operators; None for the file as a whole
_ALWAYS = ("bad-setting", "internal-error")  # with these nothing is checked, so being old is no excuse


def check_since(worker: Worker, paths: Sequence[str], progress: Progress | None) -> tuple[Results, list[Json]]:
    """Every operator, each with its new findings alone; and the changes in binaries.

    Both trees get a full check, so this fails wherever a full check newly fails.
    """
    with tempfile.TemporaryDirectory(prefix="binopt-") as scratch:
        revision = find_revision(worker.settings.since or "", paths, scratch)
        worker.tree.other_state = _apart(revision.old_root, revision.root)
        tasks = find_tasks(worker.tree, "check", paths, worker.settings)
        worker = counting_changes(worker, tasks, revision)
        new = run_tasks(worker, tasks, paths, progress)
        old = _check_old(worker.settings, revision, paths)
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
    for path, result in new.files.items():
        result.findings.clear()
        if path in old.files and _stopped(old.files[path]):
            result.findings += unread_before(path, worker.settings)
    for key, result in after.items():
        earlier = before[was[key]] if key in was else RunResult()
        added = list(_added(key, earlier, result))
        reported = {finding.soc for finding in added if finding.severity != "note"}
        lost = [finding for finding in calls_lost(earlier.checked, result.checked) if finding.soc not in reported]
        new.files[key[0]].findings += (*added, *_not_ignored(lost, worker, key[0]))
    old_ones = {_general(finding) for finding in old.general}
    return Results(new.files, [f for f in new.general if f.code in _ALWAYS or _general(f) not in old_ones]), changes


def _not_ignored(findings: list[Finding], worker: Worker, path: str) -> list[Finding]:
    return findings and switched_on(findings, None, config_of(worker.tree, path), worker.settings.ignore)


def _check_old(settings: Settings, revision: Revision, paths: Sequence[str]) -> Results:
    """Its results have today's paths."""
    tree, settings = SourceTree(other_state=_apart(revision.root, revision.old_root)), _in_old_tree(settings, revision)
    tasks = find_tasks(tree, "check", [path for path in map(revision.old, paths) if os.path.lexists(path)], settings)
    found = run_tasks(make_worker("check", settings, tree), replace(tasks, partial=True), ())
    general = [replace(f, span=f.span and f.span._replace(path=revision.new(f.span.path))) for f in found.general]
    return Results({revision.new(path): result for path, result in found.files.items()}, general)


def _apart(other: str, own: str) -> str | None:
    """One repository may hold both trees. Neither is a part of the other's project."""
    return None if is_within(own, other) else other


def _in_old_tree(settings: Settings, revision: Revision) -> Settings:
    kernel = settings.kernel and revision.old(settings.kernel)
    return replace(
        settings,
        kernel=kernel if kernel and os.path.isfile(kernel) else None,
        include_paths=tuple(filter(os.path.isdir, map(revision.old, settings.include_paths))),
        exclude=tuple(pattern for pattern in settings.exclude if "/" not in pattern.rstrip("/")),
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
    old, new = ({table.soc: table for table in result.checked} for result in (before, after))
    for soc in {**old, **new} if None not in unread else ():
        if soc not in unread:
            for figures in table_changes(old.get(soc), new.get(soc)):
                yield {"path": shown(key[0]), "op": key[1], "soc": soc, **figures}


def _added(key: _Key, before: RunResult, after: RunResult) -> Iterator[Finding]:
    """A note that has become a warning is new."""
    old, new = Parts(key[0], before), Parts(key[0], after)
    messages = {finding.message for finding in before.findings}
    for is_note in (False, True):
        earlier = (f for f in before.findings if f.code not in _ALWAYS and (is_note or f.severity != "note"))
        known = Known(Counter(part._replace(op=key[1]) for each in earlier for part in old.of(each)), binding=False)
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
