"""`check` and `suggest` over paths, as the command line and the library both run them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar, cast

from ..base.findings import Finding, error
from ..base.wording import count
from ..pipeline.compiling import abandoned, lock_edits, lost_proofs
from ..pipeline.options import Settings
from ..pipeline.results import CheckedTable, Suggestion, ranked
from ..pipeline.run import Progress, Results, make_worker, run_paths, run_tasks
from ..pipeline.select.tasks import find_tasks
from ..read.files.cache import SourceTree
from .json import Json, checked_json, suggestion_json
from .writing import Changes

_Result = TypeVar("_Result", CheckedTable, Suggestion)
_LIMIT_HELP = "`binopt suggest` shows which can go; or raise the limit"


@dataclass(frozen=True)
class Outcome(Generic[_Result]):
    """All that a run has found and planned. The command line prints this; the library shows it as a `Run`."""

    operators: tuple[_Result, ...]
    findings: tuple[Finding, ...]
    changes: Changes = field(default_factory=Changes)
    extra: Mapping[str, object] = field(default_factory=dict)  # further top-level keys in JSON

    def rows(self) -> list[Json]:
        return [
            checked_json(each) if isinstance(each, CheckedTable) else suggestion_json(each) for each in self.operators
        ]


def run_check(paths: Sequence[str], settings: Settings, progress: Progress | None = None) -> Outcome[CheckedTable]:
    if settings.max_growth is not None and settings.since is None:
        raise error("bad-setting", "--max-growth needs --since", help="or limit the total with --max-binaries")
    if settings.max_instance_growth is not None and settings.since is None:
        raise error("bad-setting", "--max-instance-growth needs --since")
    if settings.since is not None:
        return _check_change(paths, settings, progress)
    worker = make_worker("check", settings, SourceTree())
    tasks = find_tasks(worker.tree, "check", paths, settings)
    results, changes = run_tasks(worker, tasks, paths, progress), Changes()
    if settings.record:
        changes = _record(worker.tree, results, tasks.folders, settings)
    total = results.total()
    return Outcome(tuple(total.checked), (*total.findings, *_over_limit(total.checked, settings)), changes)


def _record(tree: SourceTree, results: Results, folders: Sequence[str], settings: Settings) -> Changes:
    """Raises BinoptError if a lock cannot be read: its folds would be accepted in place of their proofs."""
    from .ci.record import hide_recorded, record_existing

    total = results.total()
    failures = [finding for finding in total.findings if finding.code == "lock-unreadable"]
    locks = lock_edits([*total.proofs, *abandoned(tree, total, folders, settings)], failures)
    for failure in failures:
        raise error("write-failed", f"nothing is recorded: {failure.message}", failure.span, failure.help)
    recording = record_existing(tree, results, folders, settings)
    if settings.compile and (lost := lost_proofs(tree, total, recording.added)):
        results.general.extend(lost)
        return Changes()
    hide_recorded(results)
    summary = f"{recording.summary()} Updated binopt.lock." if locks else recording.summary()
    return Changes(guards=(*locks, *recording.edits), summary=summary)


def _check_change(paths: Sequence[str], settings: Settings, progress: Progress | None) -> Outcome[CheckedTable]:
    from .ci.instances import over_instance_limit
    from .ci.since import check_since

    if settings.record:
        raise error("bad-setting", "--record cannot go with --since", help="run `binopt check --record` on its own")
    results, changes = check_since(make_worker("check", settings, SourceTree()), paths, progress)
    total = results.total()
    total.findings += _over_limit(total.checked, settings)
    total.findings += over_instance_limit(changes, total, settings.max_instance_growth)
    touched = {(row["op"], row["soc"]) for row in changes} | {(each.op, each.soc) for each in total.findings}
    total.checked = [table for table in total.checked if (table.op, table.soc) in touched]
    growth = sum(cast(int, row["after"]) - cast(int, row["before"]) for row in changes)
    if settings.max_growth is not None and growth > settings.max_growth:
        message = f"the change adds {count(growth, 'binary')} to the build; the limit is {settings.max_growth:,}"
        total.findings.append(Finding("too-many-binaries", message, help=_LIMIT_HELP))
    return Outcome(tuple(total.checked), tuple(total.findings), extra={"changes": changes})


def _over_limit(tables: Sequence[CheckedTable], settings: Settings) -> list[Finding]:
    built = sum(table.built for table in tables)
    if settings.max_binaries is None or built <= settings.max_binaries:
        return []
    message = f"{count(built, 'binary')} would be built; the limit is {settings.max_binaries:,}"
    return [Finding("too-many-binaries", message, help=_LIMIT_HELP)]


def run_suggest(paths: Sequence[str], settings: Settings, progress: Progress | None = None) -> Outcome[Suggestion]:
    if (settings.since, settings.max_growth, settings.max_instance_growth) != (None, None, None):
        raise error("bad-setting", "since and the limits on growth are options of check, not of suggest")
    result = run_paths("suggest", paths, replace(settings, record=False), progress)
    locks = lock_edits(result.proofs, result.findings) if settings.needs_edits else []
    anchored = replace(
        settings,
        kernel=settings.kernel and os.path.abspath(settings.kernel),
        objects=settings.objects and os.path.abspath(settings.objects),
        headers=tuple(map(os.path.abspath, settings.headers)),
        include_paths=tuple(map(os.path.abspath, settings.include_paths)),
    )
    edited = tuple(dict.fromkeys(best.path for best in result.suggestions if best.edits and best.path))
    changes = Changes(
        tuple(result.edits), tuple(locks), sharing=anchored if settings.share else None, definitions=edited
    )
    return Outcome(tuple(ranked(result.suggestions)), tuple(result.findings), changes)
