"""Which directories of a package hold an operator's kernel objects."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from ...base.wording import plain_name

TBE = r"(?P<tbe>(?:.*/)?op_impl/ai_core/tbe)"

# The toolkit's own packages put the library's name between the SoC and the operator.
_INSTALLED = re.compile(rf"{TBE}/kernel/(?P<soc>[^/]+)/(?:(?P<library>[^/]+)/)?[^/]+", re.S)
_SOC = re.compile(r"(?:ascend|kirin|mc)_?[a-z]?\d\w*", re.I)
_HASHED = re.compile(r"(.+?)_[0-9a-f]{32}")


class Vendor(NamedTuple):
    """What a set of kernel sources belongs to."""

    tbe: str  # its `op_impl/ai_core/tbe`
    library: str | None  # in the toolkit's own packages: ops_nn


class Folder(NamedTuple):
    """The objects of one operator for one SoC."""

    directory: str
    soc: str | None  # None if no directory above names one
    vendor: Vendor | None  # None in a build's own output
    stems: tuple[str, ...]  # of its objects, sorted
    borrowed: tuple[str, ...] = ()  # the objects of other SoCs that this one's indexes name: paths without `.o`

    @property
    def op(self) -> str:
        return posixpath.basename(self.directory)

    @property
    def op_type(self) -> str:
        """As the objects' names have it, or else the directory's name."""
        stems = (*self.stems, *map(posixpath.basename, self.borrowed))
        return next((match[1] for stem in stems if (match := _HASHED.match(stem))), self.op)

    def holds(self, op: str) -> bool:
        """Whether `op` is this operator's type or directory."""
        return plain_name(op) in (plain_name(self.op), plain_name(self.op_type))


def is_object_or_sidecar(name: str) -> bool:
    return name.endswith((".o", ".json")) and not posixpath.basename(name).startswith("._")  # macOS resource forks


def installed_folder(directory: str, stems: tuple[str, ...] = ()) -> Folder | None:
    match = _INSTALLED.fullmatch(directory)
    return Folder(directory, match["soc"], Vendor(match["tbe"], match["library"]), stems) if match else None


def find_folders(names: Collection[str]) -> list[Folder]:
    """The folders laid out as installed; only if there is none, those of a build's output.

    A build directory holds both, and they are the same objects.
    """
    stems_in = defaultdict(list)
    for name in names:
        if name.endswith(".o") and not posixpath.basename(name).startswith("_binary_"):  # a host object around a file
            directory, file = posixpath.split(name)
            stems_in[directory].append(file[:-2])
    installed, loose = [], []
    for directory, unsorted in sorted(stems_in.items()):
        stems = tuple(sorted(unsorted))
        if folder := installed_folder(directory, stems):
            installed.append(folder)
            continue
        *above, own = directory.split("/")
        soc = next((part.lower() for part in reversed(above[-2:]) if _SOC.fullmatch(part)), None)
        has_sidecar = any(posixpath.join(directory, stem + ".json") in names for stem in stems)
        is_scratch = own.startswith("kernel_meta")  # the compiler's intermediate files
        if not is_scratch and (any(map(_HASHED.match, stems)) or (soc and has_sidecar)):
            loose.append(Folder(directory, soc, None, stems))
    return installed or loose
