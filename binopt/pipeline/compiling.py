"""`--compile` in the commands: the tools for a run, and what goes into `binopt.lock`."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ..base.bitset import positions
from ..base.codes import RULES
from ..base.findings import BinoptError, Finding, Span, error
from ..base.paths import is_within, shown
from ..evidence.compiled import Compiler, Proof, find_compiler, new_lock
from ..evidence.compiled.lock import Place, lock_path, read_lock
from ..read.files.cache import SourceTree, remembered
from ..read.files.layout import operator_directory
from ..read.project.config import Accepted
from ..rewrite.edits import Edit
from .options import Settings
from .results import RunResult, Seen


@remembered
def compiler_for(tree: SourceTree, settings: Settings) -> Compiler | None:
    """None without --compile. Raises BinoptError if clang or the headers are missing."""
    if not settings.compile:
        if settings.headers or settings.clang:
            raise error("bad-setting", "--headers and --clang have no effect without --compile", help="add --compile")
        return None
    headers = settings.headers
    if not headers:
        from ..read.project.toolkit import find_toolkit

        with contextlib.suppress(BinoptError):  # the message for no headers says what to do
            headers = (find_toolkit().root,)
    return find_compiler(settings.clang, headers, settings.jobs, settings.status)


def stop_on_failure(findings: Iterable[Finding], settings: Settings) -> None:
    """Ends the run if no other operator could fare better, or if files would be written on a part of the evidence."""
    writes = settings.record or settings.needs_edits
    for finding in findings:
        if finding.code == "headers-missing" or (writes and finding.code == "compiler-failed"):
            raise BinoptError(finding)


def unrecorded(proofs: Iterable[Proof], op: str) -> list[Finding]:
    """A note if folds rest on these proofs, and a `check` without a compiler would not find them."""
    message = "a fold rests on a compiled proof that binopt.lock does not have, so `check` needs --compile to see it"
    advice = "run `binopt check --compile --record`, and commit binopt.lock"
    missing = (proof for proof in proofs if proof.entry and not proof.is_locked)
    return [Finding("lock-missing", message, Span(proof.kernel), advice, op) for proof in missing][:1]


def lost_proofs(tree: SourceTree, total: RunResult, records: Iterable[Accepted]) -> list[Finding]:
    """An error for each table that a lock has an entry for, and one of whose folds would get one of these records."""
    locks = {proof.lock for proof in total.proofs}
    locked = {(place.op, place.soc) for lock in locks for place in read_lock(tree, lock)}
    tables = {(each.path, each.op, each.soc): None for each in records if each.fold}
    message = "nothing is recorded, since compiling does not prove every fold of this operator again"
    advice = "undo the change or the fold; to accept it with no proof, test it, and run `binopt check --record` first"
    return [
        Finding("proof-lost", message, Span(shown(path)), advice, op, soc)
        for path, op, soc in tables
        if (op, str(soc and soc.lower())) in locked
    ]


def abandoned(tree: SourceTree, total: RunResult, folders: Sequence[str], settings: Settings) -> list[Proof]:
    """Removals for the entries whose operators are gone. Only a run over all that a lock serves can tell."""
    is_partial = settings.op or settings.soc or settings.exclude
    if is_partial or any(RULES[finding.code].stops for finding in total.findings):
        return []
    defined: dict[str, list[Seen]] = {}
    for seen in total.seen:
        defined.setdefault(operator_directory(tree, seen.path), []).append(seen)
    tops = [os.path.abspath(folder) for folder in folders]
    locks = {lock_path(tree, folder) for folder in (*tops, *defined)}
    stale = {finding.op for finding in total.findings if finding.code == "lock-stale"}  # these may have moved
    removals: list[Proof] = []
    for path in sorted(path for path in locks if any(is_within(path, top) for top in tops)):
        with contextlib.suppress(BinoptError):  # it is reported for each fold that needs it
            gone = (place for place in read_lock(tree, path) if place.op not in stale and _is_gone(place, defined))
            removals += (Proof(path, place.name, "", None) for place in gone)
    return removals


def _is_gone(place: Place, defined: Mapping[str, Sequence[Seen]]) -> bool:
    if place.home not in defined:
        return place.is_vacant  # else the run has passed over it
    socs = {soc and soc.lower() for seen in defined[place.home] if seen.name == place.op for soc in seen.socs}
    return socs.isdisjoint((place.soc, None))


def lock_edits(proofs: list[Proof], findings: list[Finding]) -> list[Edit]:
    """An edit for each lock that changes. A lock that cannot be read is left alone, with a finding."""
    edits = []
    for path, places in positions(proof.lock for proof in proofs).items():
        try:
            new = new_lock(path, [proofs[at] for at in places])
        except BinoptError as failure:
            advice = failure.finding.help
            findings.append(
                Finding("write-failed", f"no proof is recorded: {failure.finding.message}", Span(path), advice)
            )
            continue
        if new is not None:
            exists = os.path.lexists(path)
            old = Path(path).read_bytes() if exists else b""
            edits.append(Edit(path, old, new.replace(b"\n", b"\r\n") if b"\r\n" in old else new, creates=not exists))
    return edits
