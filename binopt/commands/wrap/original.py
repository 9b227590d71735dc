"""The files that the compiler wrote for a job, and those that follow from them for an equal job."""

from __future__ import annotations

import contextlib
import os
import stat
import tempfile
import zlib
from collections.abc import Collection, Mapping
from typing import NamedTuple

from .call import Entry, kernel_name_of, name_of
from .reasons import Doubt
from .rename import renamed
from .sidecar import Recipe, first_difference

VARIANTS = ("", "_deterministic")  # each is an object and a sidecar, of the same kernel name

Stamps = Mapping[str, tuple[int, ...]]


class File(NamedTuple):
    packed: bytes  # a build may change or delete its files later, so they are kept in memory
    mode: int

    @property
    def data(self) -> bytes:
        return zlib.decompress(self.packed)


def stamps(folder: str, name: str) -> Stamps:
    """Of the files that start with a job's name. A file that the compiler writes gets another stamp."""
    found = {}
    with contextlib.suppress(OSError):
        for file in os.listdir(folder):
            with contextlib.suppress(FileNotFoundError):
                if name and file.startswith(name):
                    status = os.stat(os.path.join(folder, file))
                    found[file] = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return found


def written(folder: str, name: str, before: Stamps, other_jobs: Collection[str]) -> list[str]:
    """What follows the name in each file that the compiler has written for the job: `.o`, `.json` and so on."""
    longer = tuple(other for other in other_jobs if other.startswith(name) and other != name)
    fresh = (file for file, stamp in stamps(folder, name).items() if stamp != before.get(file))
    return sorted(file.removeprefix(name) for file in fresh if not file.startswith(longer))


class Original:
    """Raises Doubt."""

    def __init__(self, folder: str, entry: Entry, endings: Collection[str], soc: str, fills_outputs: bool) -> None:
        self._entry, self._soc, self._fills_outputs = entry, soc, fills_outputs
        self._variants = [variant for variant in VARIANTS if not variant or f"{variant}.o" in endings]
        expected = [variant + suffix for variant in self._variants for suffix in (".o", ".json")]
        if missing := [ending for ending in expected if ending not in endings]:
            raise Doubt("failed", f"the compiler wrote no {name_of(entry)}{missing[0]}")
        if further := [ending for ending in endings if ending not in expected]:
            raise Doubt("files", f"the compiler also wrote {name_of(entry)}{further[0]}")
        self._files = {ending: _read(os.path.join(folder, name_of(entry) + ending)) for ending in expected}

    def copy(self, folder: str, entry: Entry, soc: str) -> list[str]:
        """Write an equal job's files, and return their endings. Raises Doubt, and then has written none."""
        files = self._objects(entry, soc)
        files |= self._sidecars(entry, files)
        try:
            os.makedirs(folder, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".binopt-", dir=folder) as draft:
                for ending, data in files.items():
                    with open(os.path.join(draft, ending), "wb") as file:
                        file.write(data)
                        os.fchmod(file.fileno(), self._files[ending].mode)
                for ending in files:  # the objects first, so that no sidecar is without one
                    os.replace(os.path.join(draft, ending), os.path.join(folder, name_of(entry) + ending))
        except OSError as cause:
            raise Doubt("fault", f"cannot write in {folder}: {cause.strerror}") from None
        return list(files)

    def contradiction(self, other: Original) -> tuple[str, str] | None:
        """The ending of a file of an equal job that is not as `copy` would have made it, and what differs.

        Raises Doubt if `copy` would have. The objects are compared even then, since they test the proof.
        """
        files = self._objects(other._entry, other._soc)
        for ending in self._files.keys() ^ other._files.keys():
            return ending, "only one of the two jobs has such a file"
        for ending, data in files.items():
            if data != other._files[ending].data:
                return ending, "the object differs"
        for ending, data in self._sidecars(other._entry, files).items():
            if data != other._files[ending].data:
                return ending, f"the sidecar's {first_difference(data, other._files[ending].data)} differs"
        return None

    def _objects(self, entry: Entry, soc: str) -> dict[str, bytes]:
        if soc != self._soc and any(self._soc.encode() in file.data.lower() for file in self._files.values()):
            raise Doubt("files", f"they have the name {self._soc} in them")
        old, new = kernel_name_of(self._entry), kernel_name_of(entry)
        return {f"{variant}.o": renamed(self._files[f"{variant}.o"].data, old, new) for variant in self._variants}

    def _sidecars(self, entry: Entry, objects: Mapping[str, bytes]) -> dict[str, bytes]:
        made = {}
        for variant in self._variants:
            text, code = self._files[f"{variant}.json"].data, self._files[f"{variant}.o"].data
            recipe = Recipe(text, self._entry, kernel_name_of(self._entry), code, self._fills_outputs)
            made[f"{variant}.json"] = recipe.sidecar(entry, kernel_name_of(entry), objects[f"{variant}.o"])
        return made


def _read(path: str) -> File:
    with open(path, "rb") as file:
        return File(zlib.compress(file.read(), 1), stat.S_IMODE(os.fstat(file.fileno()).st_mode))
