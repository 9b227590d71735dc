"""`binopt.lock`: the compiled proofs that a project's folds rest on, so that `check` needs no compiler."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ...base.findings import Span, error
from ...base.paths import is_within
from ...model import Column, Param
from ...read.files.cache import SourceTree, remembered
from ...read.files.layout import host_directory, kernel_directory, project_around
from ...read.files.text import read_text
from .cache import digest
from .view import Proof

NAME = "binopt.lock"
VERSION = 2
RENEW = "run `binopt check --compile --record` to prove it again, and commit binopt.lock"


class Place(NamedTuple):
    """Where the entry for one operator and SoC is kept."""

    lock: str
    home: str  # the operator's directory
    op: str
    soc: str

    @property
    def name(self) -> str:
        folder = os.path.relpath(self.home, os.path.dirname(self.lock)).replace(os.sep, "/")
        return f"{folder} {self.op} {self.soc}"

    @property
    def is_vacant(self) -> bool:
        """The directory is gone, or holds no part of an operator."""
        return not any(os.path.isdir(part(self.home)) for part in (host_directory, kernel_directory))


@remembered
def lock_path(tree: SourceTree, folder: str) -> str:
    """The nearest lock between an operator's directory and its project's root; with none, the place for a new one."""
    root = project_around(tree, folder).root
    while folder != root and is_within(folder, root) and not os.path.isfile(os.path.join(folder, NAME)):
        folder = os.path.dirname(folder)
    return os.path.join(folder, NAME)


@remembered
def read_lock(tree: SourceTree, path: str) -> Mapping[Place, Any]:
    """Raises BinoptError."""
    found = {}
    for name, entry in _entries(path).items():
        folder, op, soc = name.rsplit(" ", 2)
        found[Place(path, os.path.normpath(os.path.join(os.path.dirname(path), folder)), op, soc)] = entry
    return found


def entries_for(tree: SourceTree, place: Place) -> dict[Place, Any]:
    """The operator's own entry; with none, those of its name elsewhere, since it may have moved. Raises BinoptError."""
    entries = read_lock(tree, place.lock)
    if place in entries:
        return {place: entries[place]}
    return {other: entry for other, entry in entries.items() if (other.op, other.soc) == (place.op, place.soc)}


def new_lock(path: str, proofs: Iterable[Proof]) -> bytes | None:
    """The file with these entries replaced or removed; None if that changes none of them.

    Raises BinoptError rather than drop what it cannot read.
    """
    made: dict[str, list[Mapping[str, Any]]] = {}  # a definition and its build list each give one
    for proof in proofs:
        made.setdefault(proof.name, []).extend([proof.entry] if proof.entry else [])
        if proof.moved_from:
            made.setdefault(proof.moved_from, [])
    before = _entries(path)
    entries = {name: entry for name, entry in before.items() if name not in made}
    for name, found in made.items():
        if found:
            classes = _merged(members for entry in found for members in entry["classes"])
            entries[name] = _sealed(name, {**found[0], "classes": classes})
    if entries == before:
        return None
    return (json.dumps({"version": VERSION, "proofs": dict(sorted(entries.items()))}, indent=1) + "\n").encode()


def _merged(classes: Iterable[Sequence[str]]) -> list[list[str]]:
    """Classes that share a member become one."""
    merged: list[set[str]] = []
    for members in map(set, classes):
        apart = [each for each in merged if each.isdisjoint(members)]
        merged = [*apart, members.union(*(each for each in merged if each not in apart))]
    return sorted(map(sorted, merged))


def spelled(params: Sequence[Param], column: Column) -> str:
    """A column by what it is, not by its number, so that a table may be reordered or grow."""
    return " ".join(f"{p.name}={kind}/{form}" for p, kind, form in zip(params, column.types, column.formats))


def version_of(entry: Mapping[str, object]) -> int:
    """An entry keeps its format until its own operator is recorded again. Version 1 has `files` for `code`."""
    return 1 if "files" in entry else VERSION


def is_sealed(place: Place, entry: object) -> bool:
    return isinstance(entry, dict) and entry == _sealed(place.name, entry)


def _sealed(name: str, entry: Mapping[str, object]) -> dict[str, object]:
    """With a digest of itself, which an edit by hand or a bad merge does not keep."""
    fields = {key: value for key, value in entry.items() if key != "digest"}
    return {**fields, "digest": digest(version_of(entry), name, json.dumps(fields, sort_keys=True))}


def _entries(path: str) -> dict[str, Any]:
    if not os.path.lexists(path):
        return {}
    advice = "restore the file, or delete it and run `binopt check --compile --record`"
    try:
        content = json.loads(read_text(path).text)
    except (ValueError, RecursionError) as cause:
        span = Span(path, getattr(cause, "lineno", None))
        raise error("lock-unreadable", f"the lock is not JSON: {getattr(cause, 'msg', cause)}", span, advice) from None
    proofs = content.get("proofs") if isinstance(content, dict) else None
    if not isinstance(proofs, dict) or any(name.count(" ") < 2 for name in proofs):
        raise error("lock-unreadable", 'the lock has no table of "proofs" by operator and SoC', Span(path), advice)
    if content.get("version") not in (1, VERSION):
        message = f"the lock has format version {content.get('version')}, and this binopt reads up to {VERSION}"
        raise error("lock-unreadable", message, Span(path), f"upgrade binopt; or {advice}")
    return proofs
