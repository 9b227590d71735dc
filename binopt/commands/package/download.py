"""Where the bytes of a package go besides its objects, and what `shrink` would take off."""

from __future__ import annotations

import posixpath
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from ...base.findings import BinoptError

if TYPE_CHECKING:
    from ...read.package.folders import Folder
    from ...read.package.indexes import Indexes
    from ...read.package.kernels import BuiltOperator
    from ...read.package.members import Container
    from ...rewrite.package.plan import Moves

_LIBRARY = re.compile(r"\.(so(\.\d+)*|a)$")
_WINDOW = 2**zlib.MAX_WBITS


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
    saved = _stored(container, within)
    return Download(container.size, saved, saved if across == within else _stored(container, across))


def _stored(container: Container, moves: Moves) -> int:
    """The bytes that these objects and their sidecars take in the package."""
    from ...rewrite.package.tars import gzip_level

    gone = {path + suffix for path in moves for suffix in (".json", ".o")}
    if not (gone and container.kind == "tar" and (level := gzip_level(container))):
        return sum(container.files[name].stored or container.files[name].size for name in gone)
    # In one gzip stream a file costs less beside a similar one, so the ends of its neighbours are compressed with it.
    folders = set(map(posixpath.dirname, gone))
    before, after, saved = zlib.compressobj(level), zlib.compressobj(level), 0
    for name in (name for name in container.members if posixpath.dirname(name) in folders):
        data = b"".join(container.stream(name))
        if name not in gone:
            data = data[:_WINDOW] + data[_WINDOW:][-_WINDOW:]
            saved -= len(after.compress(data))
        saved += len(before.compress(data))
    return saved + len(before.flush()) - len(after.flush())
