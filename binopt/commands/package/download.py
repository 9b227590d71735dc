"""Where the bytes of a package go besides its objects, and what `shrink` would take off."""

from __future__ import annotations

import os
import posixpath
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ...base.findings import BinoptError

if TYPE_CHECKING:
    from ...read.package.folders import Folder
    from ...read.package.indexes import Indexes
    from ...read.package.kernels import BuiltOperator
    from ...read.package.members import Container
    from ...rewrite.package.plan import Moves

_LIBRARY = re.compile(r"\.(so(\.\d+)*|a)$")


class Download(NamedTuple):
    """For a directory, the sizes are those of its files."""

    bytes: int
    saved: int  # by `shrink`; an estimate
    saved_across_socs: int


class Library(NamedTuple):
    """A host library."""

    paths: tuple[str, ...]  # more than one if it is stored several times
    bytes: int  # of one copy, unpacked


class Contents(NamedTuple):
    """All of the package, in unpacked bytes."""

    objects: int
    host_libraries: int
    other: int


def contents(container: Container, folders: Sequence[Folder]) -> Contents:
    sizes = container.sizes
    code = sum(sizes.get(posixpath.join(each.directory, stem + ".o"), 0) for each in folders for stem in each.stems)
    host = sum(size for name, size in sizes.items() if _LIBRARY.search(name))
    return Contents(code, host, sum(sizes.values()) - code - host)


def host_libraries(container: Container) -> tuple[Library, ...]:
    """The largest first, all copies counted. Files with the same size and CRC-32 are taken to be copies."""
    sizes = {name: size for name, size in container.sizes.items() if size and _LIBRARY.search(name)}
    equally_long = Counter(sizes.values())
    copies = defaultdict(list)
    for name, size in sizes.items():
        content: object = name
        with suppress(BinoptError):  # one that cannot be read is a copy of none
            content = container.checksum(name) if equally_long[size] > 1 else name
        copies[size, content].append(container.relative(name))
    libraries = (Library(tuple(sorted(paths)), size) for (size, _), paths in copies.items())
    return tuple(sorted(libraries, key=lambda each: (-each.bytes * len(each.paths), each.paths)))


def estimate(container: Container, indexes: Indexes, built: Sequence[BuiltOperator]) -> Download:
    """Unlike `shrink`, this looks for the names of duplicates only in the vendor directories."""
    from ...rewrite.package.plan import Planner

    planner = Planner(container, indexes, built)
    vendors = tuple({each.folder.vendor.tbe.rpartition("op_impl/")[0] for each in built if each.folder.vendor})
    if planner.moves(across_socs=True):
        objects = {path + suffix for path in indexes.objects for suffix in (".o", ".json")}  # also of other operators
        files = (name for name in container.files if name.startswith(vendors) and name not in objects)
        with suppress(BinoptError):  # `shrink` reports a damaged file
            planner.hold_mentioned(files, across_socs=True)
    within, across = planner.moves(across_socs=False), planner.moves(across_socs=True)
    saved = _saved(container, indexes, within)
    return Download(container.size, saved, saved if across == within else _saved(container, indexes, across))


def _saved(container: Container, indexes: Indexes, moves: Moves) -> int:
    gone = {path + suffix for path in moves for suffix in (".json", ".o")}
    if gone and container.kind == "tar":
        return _saved_in_tar(container, indexes, moves)
    if container.kind == "zip":
        return sum(container.files[name].stored or 0 for name in gone)
    left = {name: member for name, member in container.files.items() if name not in gone}
    return container.size - replace(container, files=left).size


def _saved_in_tar(container: Container, indexes: Indexes, moves: Moves) -> int:
    """In one compressed stream a file has no size of its own, so the smaller package is written and measured."""
    from ...read.package.streams import explained
    from ...rewrite.package.write import changes_for, write_package

    failure = explained("cannot write a trial copy to the temporary directory", container.span(""))
    with failure, tempfile.TemporaryDirectory(prefix="binopt-") as scratch:
        target = os.path.join(scratch, "package")
        write_package(container, changes_for(container, indexes, moves), target)
        return max(container.size - os.path.getsize(target), 0)
