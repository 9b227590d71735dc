"""`--record`: accept, in the settings, the folds and warnings that exist or that `--share` has just made."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...base.bitset import positions
from ...base.codes import RULES
from ...base.findings import BinoptError, Finding, Span
from ...base.paths import is_within, shown
from ...base.wording import count, plain_name
from ...pipeline.known import LOST, NEVER_RECORDED, Known, Parts
from ...pipeline.options import Settings
from ...pipeline.results import RunResult
from ...pipeline.run import Results, make_worker, run_tasks
from ...pipeline.select.tasks import Tasks
from ...pipeline.suppress import without_known
from ...read.files.cache import SourceTree
from ...read.files.layout import is_system_or_home_folder, project_of
from ...read.files.text import Text, read_text
from ...read.project.config import Accepted, Config
from ...read.project.settings import config_for, config_of
from ...rewrite.edits import Edit


class Recording(NamedTuple):
    edits: list[Edit]
    added: Counter[Accepted]
    dropped: int

    def summary(self) -> str:
        if not self.edits:
            return "The records are up to date."
        folds = len({record._replace(code="") for record in self.added if record.fold})
        others = len({record._replace(column=None) for record in self.added if not record.fold})
        files = shown(self.edits[0].path) if len(self.edits) == 1 else count(len(self.edits), "settings file")
        dropped = f", and dropped {count(self.dropped, 'record')} that no longer applied" if self.dropped else ""
        return f"Recorded {count(folds, 'fold')} and {count(others, 'other warning')} in {files}{dropped}."


def record_existing(tree: SourceTree, results: Results, folders: Sequence[str], settings: Settings) -> Recording:
    wanted: Counter[Accepted] = Counter()
    for path, result in results.files.items():
        wanted |= _recordable(path, result)

    def was_judged(record: Accepted) -> bool:
        chosen = not settings.op or plain_name(record.op or "") in map(plain_name, settings.op)
        if not chosen or not settings.wants(record.soc) or record.code in settings.ignore:
            return False
        if result := results.files.get(record.path):
            return not any(RULES[f.code].stops and f.op in (None, record.op) for f in result.findings)
        return not os.path.lexists(record.path) and any(is_within(record.path, folder) for folder in folders)

    configs = [config_for(tree, os.path.abspath(folder)) for folder in folders]
    configs += (config_of(tree, path) for path, result in results.files.items() if result.seen)
    return _recording(tree, wanted, configs, was_judged)


def hide_recorded(results: Results) -> None:
    """Takes out the findings that the new records accept."""
    for path, result in results.files.items():
        known = Known(_recordable(path, result), binding=True)
        result.findings = without_known(result.findings, Parts(path, result), known)


def faults_in(paths: Sequence[str], settings: Settings) -> dict[str, RunResult]:
    """What a `check` without the shares of the command line finds in these definitions."""
    plain = replace(settings, share=(), editing=False, needs_edits=False)
    plain = plain if plain.kernel else replace(plain, soc=None)  # a query may reach other SoCs too
    tree, tasks = SourceTree(), Tasks(partial=True)
    for path in paths:
        tasks.add_named(tree, path)
    return run_tasks(make_worker("check", plain, tree), tasks, paths).files


def folds_made(before: Mapping[str, RunResult], after: Mapping[str, RunResult]) -> Counter[Accepted]:
    """The folds that an edit has added, and that `check` finds no evidence for."""
    old = {(path, t.op, t.soc, name) for path, result in before.items() for t in result.checked for name in t._folds}
    found = (part for path, result in after.items() for part in _recordable(path, result))
    made = (part for part in found if part.fold and (part.path, part.op, part.soc, part.fold) not in old)
    return Counter(part for part in made if part.code not in LOST)


def record_made(made: Counter[Accepted]) -> Recording:
    tree = SourceTree()
    return _recording(tree, made, [config_of(tree, part.path) for part in made], lambda _: False)


def unrecorded_note(made: Counter[Accepted]) -> Finding:
    first = next(iter(made))
    flag = " --strict" if all(part.code == "fold-unproven" for part in made) else ""
    message = (
        f"the next `binopt check{flag}` will reject this edit: only --share allows {count(len(made), 'fold')} in it"
    )
    advice = "accept them with `binopt check --record`; next time, add --record to --write"
    return Finding("record-needed", message, Span(shown(first.path)), advice, prominent=True)


def _recordable(path: str, result: RunResult) -> Counter[Accepted]:
    """Warnings, and folds without evidence. An error is never accepted, nor a fault of the lock, nor a `none`."""
    parts, found = Parts(path, result), Counter[Accepted]()
    for finding in result.findings:
        if finding.code in NEVER_RECORDED or any(fold.vetoed for fold in finding.folds):
            continue
        if finding.folds or finding.severity == "warning":
            for part in parts.of(finding):
                found[part] = 1 if part.fold or part.column else found[part] + 1
    return found


def _recording(
    tree: SourceTree, wanted: Counter[Accepted], configs: Sequence[Config], was_judged: Callable[[Accepted], bool]
) -> Recording:
    """A record that still applies stays in its file; a new one goes into the file in force for its operator."""
    from ...rewrite.records import with_records

    old = {file: records for c in set(configs) for each in (c, *c.outer) for file, records in each.accepted.items()}
    places = {record: file for file, records in old.items() for record in records}
    earlier = _earlier_records(tree, wanted)
    renewed = {before: _renewed(before, part) for part, before in earlier.items()}
    new = {
        file: Counter({r: n for r, n in records.items() if r not in renewed and not was_judged(r)})
        for file, records in old.items()
    }
    added: Counter[Accepted] = Counter()
    for part, number in wanted.items():
        before = earlier.get(part, part)
        record = renewed.get(before, part)
        file = places.get(before) or config_of(tree, record.path).path or _new_file(tree, record.path)
        new.setdefault(file, Counter())[record] = number
        added[record] = number - old.get(file, Counter())[record]
    edits = []
    for file, records in sorted(new.items()):
        if records != old.get(file):
            source = read_text(file) if file in old else Text(file, "")
            text = with_records(source, records, renewed)
            edits.append(Edit(file, source.encode(), _encoded(source, text), file not in old))
    dropped = sum(record not in renewed for file, records in old.items() for record in records - new[file])
    return Recording(edits, +added, dropped)


def _earlier_records(tree: SourceTree, wanted: Counter[Accepted]) -> dict[Accepted, Accepted]:
    """For each part, the stored record whose place it takes. The operator may have moved, or its kernel changed."""
    parts, earlier, taken = list(wanted), dict[Accepted, Accepted](), set[Accepted]()
    for path, places in positions(part.path for part in parts).items():
        stored = config_of(tree, path).records_for(path)
        known = Known(dict.fromkeys(stored, 1), binding=True)
        for part in (parts[at] for at in places):
            free = [stored[each] for each in known.in_any_state(part) if stored[each] not in taken]
            if free:
                earlier[part] = max(free, key=lambda each: (each.kernel == part.kernel, each.path == path))
                taken.add(earlier[part])
    return earlier


def _renewed(stored: Accepted, part: Accepted) -> Accepted:
    """A run with less evidence, such as one without --objects, does not weaken a record of the same code."""
    has_less_evidence = part.code == "fold-unproven" and stored.kernel in (None, part.kernel)
    return part._replace(code=stored.code) if has_less_evidence else part


def _encoded(source: Text, text: str) -> bytes:
    try:
        return source.encode(text)
    except UnicodeError:
        message = f"a record has characters that the file's encoding, {source.encoding}, lacks"
        raise BinoptError(Finding("write-failed", message, Span(source.path), "save it as UTF-8")) from None


def _new_file(tree: SourceTree, definition: str) -> str:
    """At the project's root; in the working directory if that is further up, and no repository starts between."""
    root, cwd = project_of(tree, definition).root, os.getcwd()
    root = root if is_within(definition, root) else os.path.dirname(definition)
    if is_within(root, cwd) and not os.path.exists(os.path.join(root, ".git")) and not is_system_or_home_folder(cwd):
        root = cwd
    return os.path.join(root, "binopt.toml")
