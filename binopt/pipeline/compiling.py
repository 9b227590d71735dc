"""`--compile` in the commands: the tools for a run, and what goes into `binopt.lock`."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from ..base.bitset import positions
from ..base.findings import BinoptError, Finding, Span, error
from ..evidence.compiled import Compiler, Proof, find_compiler, new_lock
from ..read.files.cache import SourceTree, remembered
from ..rewrite.edits import Edit
from .options import Settings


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


def unrecorded(proofs: Iterable[Proof], op: str) -> list[Finding]:
    """A note if folds rest on these proofs, and a `check` without a compiler would not find them."""
    message = "a fold rests on a compiled proof that binopt.lock does not have, so `check` needs --compile to see it"
    advice = "run `binopt check --compile --record`, and commit binopt.lock"
    missing = (proof for proof in proofs if proof.entry and not proof.is_locked)
    return [Finding("lock-missing", message, Span(proof.kernel), advice, op) for proof in missing][:1]


def lock_edits(proofs: list[Proof], findings: list[Finding]) -> list[Edit]:
    """An edit for each lock that changes. A lock that cannot be read is left alone, with a finding."""
    edits = []
    for path, places in positions(proof.lock for proof in proofs).items():
        own, exists = [proofs[at] for at in places], os.path.lexists(path)
        try:
            new = new_lock(path, own) if exists or any(proof.entry for proof in own) else b""
            old = Path(path).read_bytes() if exists else b""
        except BinoptError as failure:
            advice = failure.finding.help
            findings.append(
                Finding("write-failed", f"no proof is recorded: {failure.finding.message}", Span(path), advice)
            )
            continue
        new = new.replace(b"\n", b"\r\n") if b"\r\n" in old else new
        edits += [Edit(path, old, new, creates=not exists)] * (new != old)
    return edits
