"""What a proof is about, as the lock records it; and what has changed since an entry was made."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

from ...base.wording import series
from ...model import Operator
from ..digest import changed_files, file_digests, stored_name
from . import lock
from .cache import digest
from .sources import Sources

_BUILD_CHANGED = "the kernel's options, tensors or tiling structs have changed"
_VERSION_MACROS = ("ASC_DEVKIT_MAJOR", "ASC_DEVKIT_MINOR", "ASC_DEVKIT_PATCH")  # the headers settle these


class Subject:
    """`home` is the operator's directory."""

    def __init__(self, op: Operator, home: str, sources: Sources) -> None:
        self._home, self._sources = home, sources
        self._tensors = [[tensor.name for tensor in side] for side in (op.inputs, op.outputs)]
        self.fields: dict[str, Any] = {
            "code": file_digests(sources.texts, home),
            "build": digest(sources.build_digest, self._tensors, sources.settable),
        }

    def changes(self, place: lock.Place, entry: Any) -> Iterator[str]:
        """Why an entry is no proof of this."""
        if not lock.is_sealed(place, entry):
            yield "its entry was edited"
        elif lock.version_of(entry) == 1:
            yield from self._changes_since_version_1(place, entry)
        else:
            yield from changed_files(entry["code"], self.fields["code"])
            if entry["build"] != self.fields["build"]:
                yield _BUILD_CHANGED

    def _changes_since_version_1(self, place: lock.Place, entry: Mapping[str, Any]) -> Iterator[str]:
        """Its digests are of each file's whole text, by the file's path from the lock."""
        base = os.path.dirname(place.lock)
        before = _by_stored_name({os.path.join(base, path): each for path, each in entry["files"].items()}, place.home)
        yield from changed_files(before, _by_stored_name(self._sources.digests, self._home))
        if entry["build"] != digest(self._sources.build_digest, self._tensors):
            yield _BUILD_CHANGED
        if names := self._sources.switches(_VERSION_MACROS).names:
            yield f"binopt 0.1 made it, and did not try every value of {series(names)}"


def _by_stored_name(digests: Mapping[str, str], home: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for path, each in digests.items():
        name = stored_name(path, home)
        found[name] = found.get(name, "") + each
    return found
