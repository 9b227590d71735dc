"""The kernel instances of `check --since`. A count reads whole kernels, so it is made only where it may differ."""

from __future__ import annotations

import filecmp
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ...base.findings import Finding
from ...base.paths import is_within
from ...base.wording import count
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


def instance_change(before: CheckedTable | None, after: CheckedTable | None) -> Json:
    """The keys of one row of `changes`. A table that is not there has no instances."""
    return {"instances_before": before.instances if before else 0, "instances_after": after.instances if after else 0}


def instance_growth(row: Json) -> int:
    """0 if either side could not be counted."""
    before, after = row["instances_before"], row["instances_after"]
    return after - before if isinstance(before, int) and isinstance(after, int) else 0


def over_instance_limit(changes: Sequence[Json], total: RunResult, limit: int | None) -> list[Finding]:
    """A kernel that the change makes uncountable has its warning already. One that was so before gets a note."""
    if limit is None:
        return []
    warned = {(finding.op, finding.soc) for finding in total.findings if finding.code == "instances-unknown"}
    unjudged = (table._uncounted for table in total.checked if (table.op, table.soc) not in warned)
    findings = [replace(finding, raised=False, prominent=True) for finding in unjudged if finding]
    if (growth := sum(map(instance_growth, changes))) > limit:
        message = f"the change adds {count(growth, 'kernel instance')} to the build; the limit is {limit:,}"
        findings.append(Finding("too-many-instances", message, help=_LIMIT_HELP))
    return findings
