"""The files of a directory, a zip archive, a tar archive or a `.run` installer, behind one interface.

Nothing is run, and no name from an archive is used as a path on disk.
"""

from __future__ import annotations

import os
import posixpath
import stat
import tarfile
import tempfile
import zipfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, cast

from ...base.findings import BinoptError, Span, error
from .makeself import read_installer
from .members import MEMBER_BYTES, Container, Member
from .streams import CHUNK, KINDS, chunks, decompressed, explained, leaves, part_of, plain_path

ENTRIES = 500_000  # files and directories in a package
TAR_ENTRIES = 50_000  # a tar has no index, so counting them takes far longer
EXPANSION = 200  # an archive may unpack to this many times its size, or to MEMBER_BYTES if that is more

_ZIP_HEADERS = 30 + 46  # of one member, without its name

Wanted = Callable[[str], bool]


@contextmanager
def open_container(path: str, wanted: Wanted) -> Iterator[Container]:
    """Its `members` are the files whose names are `wanted`. Raises BinoptError."""
    with ExitStack() as stack:
        with explained("cannot read the package", Span(path)):
            container = _open(path, wanted, stack)
        yield container


def _open(path: str, wanted: Wanted, stack: ExitStack) -> Container:
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        return _directory(path, wanted)
    if not stat.S_ISREG(status.st_mode):
        raise error("unreadable-input", "this is not a regular file", Span(path), KINDS)
    file = stack.enter_context(open(path, "rb"))  # noqa: SIM115
    head = file.read(CHUNK)
    is_zip = head.startswith(b"PK")
    budget = _Budget(path, ENTRIES if is_zip else TAR_ENTRIES, max(MEMBER_BYTES, EXPANSION * status.st_size))
    if is_zip:
        return _zip(stack.enter_context(zipfile.ZipFile(part_of(file, 0, status.st_size, path))), wanted, budget)
    installer = read_installer(head, status.st_size, path) if head.startswith(b"#!") else None
    container = Container(path, "tar", installer=installer)
    spool = stack.enter_context(tempfile.SpooledTemporaryFile(64 * CHUNK))  # noqa: SIM115
    for start, size in installer.parts if installer else [(0, status.st_size)]:
        _add_tar(container, decompressed(part_of(file, start, size, path), path), wanted, budget, spool)
    return container


@dataclass
class _Budget:
    """Counts what a package declares, before any of it is unpacked."""

    path: str
    most_entries: int
    most_bytes: int = 0
    size: int = 0
    entries: int = 0

    def spend(self, size: int = 0) -> None:
        self.size, self.entries = self.size + size, self.entries + 1
        if self.entries > self.most_entries:
            message = f"the package has more than {self.most_entries:,} entries"
            raise error("limit-exceeded", message, Span(self.path), "give just the directory that holds op_impl/")
        if self.size > self.most_bytes:
            message = f"the archive unpacks to more than {self.most_bytes:,} bytes, the limit for one of its size"
            raise error("limit-exceeded", message, Span(self.path), "unpack it, and give the directory")


def _directory(path: str, wanted: Wanted) -> Container:
    """Each directory is listed once, under its own name rather than a link's. Links to above `path` are passed over."""
    container = Container(path, "directory", os.path.abspath(path).replace(os.sep, "/").rstrip("/"))
    budget, seen, waiting = _Budget(path, ENTRIES), set(), deque([container.root])
    top = os.path.realpath(path)
    while waiting:
        folder = waiting.popleft()
        try:
            with explained("cannot list the directory", container.span(folder)):
                real = os.path.realpath(folder + "/")
                is_above = folder != container.root and top.startswith(os.path.join(real, ""))
                entries = (
                    [] if real in seen or is_above else sorted(os.scandir(folder + "/"), key=lambda entry: entry.name)
                )
        except BinoptError as problem:
            if folder == container.root:
                raise
            container.findings.append(problem.finding)
            continue
        seen.add(real)
        for entry in entries:
            budget.spend()
            name = f"{folder}/{entry.name}"
            if entry.is_symlink():
                _add_link(container, name, top)
            if os.path.isdir(name) if entry.is_symlink() else entry.is_dir():
                (waiting.append if entry.is_symlink() else waiting.appendleft)(name)
            elif wanted(name) or not entry.is_symlink() or os.path.isfile(name):
                container.add(name, _file(name), wanted(name))
    return container


def _file(path: str) -> Member:
    if not os.path.isfile(path):
        return Member(0, partial(_file_chunks, path, 0))
    status = os.stat(path)
    inode = (status.st_dev, status.st_ino) if status.st_nlink > 1 else None
    return Member(status.st_size, partial(_file_chunks, path, status.st_size), inode=inode)


def _add_link(container: Container, name: str, top: str) -> None:
    target = container.links[name] = os.readlink(name)
    reached = posixpath.join(posixpath.dirname(container.relative(name)), target)
    if leaves(reached) or leaves(os.path.relpath(os.path.realpath(name), top)):
        message = f"the link to {target} is absolute, or leads out of the package"
        container.refuse(name, message, "make it a relative link within the package, or replace it by a copy")


def _file_chunks(path: str, size: int) -> Iterator[bytes]:
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError("it is not a regular file")
    with open(path, "rb") as file:
        yield from chunks(part_of(file, 0, size, path))


def _inside(container: Container, name: str) -> str:
    """The name by which a member of an archive goes."""
    if leaves(name):
        container.refuse("", f"the path {name} leads out of the archive", "pack it again without that member")
    return plain_path(name)


def _zip(archive: zipfile.ZipFile, wanted: Wanted, budget: _Budget) -> Container:
    def unpacked(info: zipfile.ZipInfo) -> Iterator[bytes]:
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile cannot bound the others
            raise OSError("it is neither stored nor deflated; unpack the archive, and give the directory")
        if info.flag_bits & 1:
            raise OSError("it is encrypted")
        with archive.open(info) as stream:
            size = 0
            for chunk in chunks(stream):
                size += len(chunk)
                yield chunk
        if size != info.file_size:  # zipfile notices only a member that is too long
            raise OSError(f"it has {size:,} bytes, and the archive's index says {info.file_size:,}")

    def packed(info: zipfile.ZipInfo) -> Iterator[bytes]:
        as_stored = zipfile.ZipInfo(info.orig_filename)  # has no CRC for zipfile to test
        as_stored.header_offset, as_stored.flag_bits = info.header_offset, info.flag_bits
        as_stored.file_size = as_stored.compress_size = info.compress_size
        yield b"%d" % info.compress_type
        with archive.open(as_stored) as stream:
            yield from chunks(stream)

    container = Container(budget.path, "zip")
    for info in archive.infolist():
        name = _inside(container, info.filename)
        if not info.filename.endswith("/"):
            if is_wanted := wanted(name):
                budget.spend(info.file_size)
            stored = info.compress_size + _ZIP_HEADERS + 2 * (len(info.filename) + len(info.extra))
            member = Member(info.file_size, partial(unpacked, info), stored, info.CRC, partial(packed, info))
            container.add(name, member, is_wanted)
    return container


def _add_tar(container: Container, stream: IO[bytes], wanted: Wanted, budget: _Budget, spool: IO[bytes]) -> None:
    """A compressed tar can only be read front to back, so the wanted members are set aside in `spool`."""

    def unpacked(info: tarfile.TarInfo) -> Iterator[bytes]:
        return chunks(cast("IO[bytes]", archive.extractfile(info)))

    def set_aside(start: int, size: int) -> Iterator[bytes]:
        return chunks(part_of(spool, start, size, budget.path))

    bounded = part_of(stream, 0, budget.most_bytes + CHUNK, budget.path)
    archive = tarfile.TarFile(fileobj=bounded)
    for info in archive:
        budget.spend(max(info.size, 0) + info.offset_data - info.offset)
        if info.size < 0:
            raise tarfile.ReadError(f"{info.name} has a negative size")
        name = _inside(container, info.name)
        if info.islnk() or info.issym():
            base = posixpath.dirname(name) if info.issym() else ""
            container.links[name] = plain_path(posixpath.join(base, info.linkname))
        elif info.isfile() and wanted(name):
            container.add(name, Member(info.size, partial(set_aside, spool.tell(), info.size)), True)
            for chunk in unpacked(info):
                spool.write(chunk)
        elif info.isfile():
            container.add(name, Member(info.size, partial(unpacked, info)), False)
    # tarfile takes a damaged header for the end of the archive; reading on also makes gzip test its checksum.
    if any(chunk.strip(b"\0") for chunk in chunks(bounded)):
        raise tarfile.ReadError("the tar archive has a damaged header")
    for name, target in container.links.items():
        if target in container.members and wanted(name) and name not in container.files:
            container.add(name, container.members[target], True)
