"""The kernel instances of `check --since`. A count reads whole kernels, so it is made only where it may differ."""

from __future__ import annotations

import filecmp
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...base.findings import Finding, Span
from ...base.paths import is_within
from ...base.wording import count, series
from ...pipeline.one_file import Worker
from ...pipeline.options import Settings
from ...pipeline.results import CheckedTable, RunResult
from ...pipeline.select.dependents import dependents
from ...pipeline.select.tasks import Tasks
from ...read.files.cache import SourceTree
from ...read.files.index import index_below
from ...read.files.kinds import kind_of
from ...read.files.layout import named_folders, project_of
from ...read.files.revision import Revision
from ..json import Json

_LIMIT_HELP = "`binopt suggest --verbose` on an operator shows what its instances come from; or raise the limit"
_REVIEW_HELP = "--max-instance-growth cannot judge this operator; review its keys yourself"


def counting_changes(worker: Worker, tasks: Tasks, revision: Revision) -> Worker:
    """A worker that counts the instances of the operators which the change may reach. Its settings suit both trees."""
    checked = [os.path.abspath(task.path) for task in (*tasks.first.values(), *tasks.prototypes.values())]
    old_tree = SourceTree(other_state=None if is_within(revision.old_root, revision.root) else revision.root)
    named_folders(old_tree).update(map(revision.old, named_folders(worker.tree)))
    tops = {project_of(worker.tree, path).top for path in checked}
    changed, gone = _differences(worker.tree, old_tree, tops or {revision.root}, revision)
    reached = {*changed, *gone, *_reached(worker.tree, changed, worker.settings)}
    reached.update(map(revision.new, _reached(old_tree, [*map(revision.old, gone)], worker.settings)))
    if worker.settings.kernel or worker.settings.include_paths:  # no file of the project leads to those
        reached.update(checked)
    counted = frozenset((*reached, *map(revision.old, reached)))
    return replace(worker, settings=replace(worker.settings, counted=counted))


def _differences(
    tree: SourceTree, old_tree: SourceTree, tops: set[str], revision: Revision
) -> tuple[list[str], list[str]]:
    """The files that are new or changed, and those that are gone, all by today's paths."""
    folders = {max(top, revision.root, key=len) for top in tops}
    now = {path for folder in folders for path in index_below(tree, folder).files}
    old_folders = filter(os.path.isdir, map(revision.old, folders))
    then = {revision.new(path) for folder in old_folders for path in index_below(old_tree, folder).files}
    changed = [path for path in sorted(now) if kind_of(path) != "inert" and not _is_same(path, revision.old(path))]
    return changed, sorted(then - now)


def _is_same(path: str, other: str) -> bool:
    with suppress(OSError):
        return os.path.samefile(path, other) or filecmp.cmp(path, other, shallow=False)
    return False


def _reached(tree: SourceTree, paths: Sequence[str], settings: Settings) -> list[str]:
    found = dependents(tree, paths, settings)
    return [os.path.abspath(path) for path in (*found.definitions, *found.prototypes)]


def table_changes(before: CheckedTable | None, after: CheckedTable | None) -> Iterator[Json]:
    """The figures of the rows of `changes`. A table that is not there has no binaries and no instances."""
    if before and after and before.experimental != after.experimental:  # it leaves one build, and joins the other
        yield from (*table_changes(before, None), *table_changes(None, after))
        return
    was, now = ((table.built, table.instances, table.repeats) if table else (0, 0, 1) for table in (before, after))
    if was != now:
        yield {
            **dict(zip(("before", "instances_before", "repeats_before"), was)),
            **dict(zip(("after", "instances_after", "repeats_after"), now)),
            "experimental": any(table.experimental for table in (before, after) if table),
        }


def unread_before(path: str, settings: Settings) -> list[Finding]:
    """For a file that the older tree cannot read in full, so that `changes` may lack its rows."""
    if settings.max_instance_growth is None or path not in settings.counted:
        return []
    message = "the growth in instances is not counted: before the change, this definition could not be read"
    return [Finding("instances-unknown", message, Span(path), _REVIEW_HELP, prominent=True)]


def over_instance_limit(changes: Sequence[Mapping[str, Any]], total: RunResult, limit: int | None) -> Iterator[Finding]:
    """The ordinary build and experimental/ are each held to the limit."""
    if limit is None:
        return
    yield from _unjudged(changes, total)
    for experimental, build in ((False, "the build"), (True, "experimental/")):
        rows = [row for row in changes if row["experimental"] == experimental and row["instances_after"] is not None]
        if (growth := sum(map(_most_growth, rows))) > limit:
            added = f"{count(growth, 'kernel instance')} to {build}"
            message = f"the change adds {added}"
            if unknown := dict.fromkeys(row["op"] for row in rows if row["instances_before"] is None):
                message = f"the change may add up to {added}, since {series(unknown)} could not be counted before it"
            yield Finding("too-many-instances", f"{message}; the limit is {limit:,}", help=_LIMIT_HELP)


def _most_growth(row: Mapping[str, Any]) -> int:
    """In runs of the compiler. A binary that could not be counted had at least one instance."""
    before = row["before"] if row["instances_before"] is None else row["instances_before"]
    return int(row["instances_after"] * row["repeats_after"] - before * row["repeats_before"])


def _unjudged(changes: Sequence[Mapping[str, Any]], total: RunResult) -> Iterator[Finding]:
    """A kernel that the change makes uncountable has its warning already. One that was so before gets a note."""
    named = {(finding.op, finding.soc) for finding in total.findings if finding.code == "instances-unknown"}
    for table in total.checked:
        if table._uncounted and (table.op, table.soc) not in named:
            yield replace(table._uncounted, raised=False, prominent=True)
    named.update((table.op, table.soc) for table in total.checked if table._uncounted)
    for row in changes:
        if row["instances_after"] is None and (row["op"], row["soc"]) not in named:
            message = "the kernel's instances are not counted: no kernel is found"
            note = Finding("instances-unknown", message, Span(row["path"]), _REVIEW_HELP, row["op"], row["soc"])
            yield replace(note, raised=bool(row["instances_before"]), prominent=True)
