"""`binopt.lock`: the compiled proofs that a project's folds rest on, so that `check` needs no compiler."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ...base.findings import Span, error
from ...base.paths import is_within
from ...model import Column, Param
from ...read.files.cache import SourceTree, remembered
from ...read.files.layout import project_around
from ...read.files.text import read_text
from .cache import digest
from .view import Proof

NAME = "binopt.lock"
VERSION = 1
RENEW = "run `binopt check --compile --record` to prove it again, and commit binopt.lock"


def lock_path(tree: SourceTree, folder: str) -> str:
    """The nearest lock between an operator's directory and its project's root; with none, the place for a new one."""
    root = project_around(tree, folder).root
    while folder != root and is_within(folder, root) and not os.path.isfile(os.path.join(folder, NAME)):
        folder = os.path.dirname(folder)
    return os.path.join(folder, NAME)


@remembered
def read_lock(tree: SourceTree, path: str) -> Mapping[str, Any]:
    """The entries by name. Raises BinoptError."""
    return _entries(path)


def new_lock(path: str, proofs: Iterable[Proof]) -> bytes:
    """The file with these entries replaced or removed. Raises BinoptError rather than drop what it cannot read."""
    made: dict[str, list[Mapping[str, Any]]] = {}  # a definition and its build list each give one
    for proof in proofs:
        made.setdefault(proof.name, []).extend([proof.entry] if proof.entry else [])
    entries = {name: entry for name, entry in _entries(path).items() if name not in made}
    for name, found in made.items():
        classes: list[set[str]] = []
        for members in (set(members) for entry in found for members in entry["classes"]):
            classes = [each for each in classes if not each & members] + [
                members.union(*(each for each in classes if each & members))
            ]
        if found:
            entries[name] = _sealed(name, {**found[0], "classes": sorted(map(sorted, classes))})
    return (json.dumps({"version": VERSION, "proofs": dict(sorted(entries.items()))}, indent=1) + "\n").encode()


def spelled(params: Sequence[Param], column: Column) -> str:
    """A column by what it is, not by its number, so that a table may be reordered or grow."""
    return " ".join(f"{p.name}={kind}/{form}" for p, kind, form in zip(params, column.types, column.formats))


def _sealed(name: str, entry: Mapping[str, object]) -> dict[str, object]:
    """With a digest of itself, which an edit by hand or a bad merge does not keep."""
    fields = {key: value for key, value in entry.items() if key != "digest"}
    return {**fields, "digest": digest(VERSION, name, json.dumps(fields, sort_keys=True))}


def changes(name: str, entry: object, now: Mapping[str, Any]) -> Iterator[str]:
    """Why an entry no longer counts, given the `files` and `build` that it would have now."""
    if not isinstance(entry, dict) or entry != _sealed(name, entry):
        yield "its entry was edited"
        return
    before, after = entry["files"], now["files"]
    yield from (f"{path} has changed" for path in before if path in after and before[path] != after[path])
    yield from (f"the kernel now includes {path}" for path in after if path not in before)
    yield from (f"the kernel no longer includes {path}" for path in before if path not in after)
    if entry["build"] != now["build"]:
        yield "the kernel's options, tensors or tiling structs have changed"


def _entries(path: str) -> dict[str, Any]:
    if not os.path.lexists(path):
        return {}
    advice = "restore the file, or delete it and run `binopt check --compile --record`"
    try:
        content = json.loads(read_text(path).text)
    except (ValueError, RecursionError) as cause:
        span = Span(path, getattr(cause, "lineno", None))
        raise error("lock-unreadable", f"the lock is not JSON: {getattr(cause, 'msg', cause)}", span, advice) from None
    if not isinstance(content, dict) or not isinstance(content.get("proofs"), dict):
        raise error("lock-unreadable", 'the lock has no table of "proofs"', Span(path), advice)
    if content.get("version") != VERSION:
        message = f"the lock has format version {content.get('version')}, and this binopt reads version {VERSION}"
        raise error("lock-unreadable", message, Span(path), f"upgrade binopt; or {advice}")
    return dict(content["proofs"])
