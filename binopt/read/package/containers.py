"""The files of a directory, a zip archive, a tar archive or a `.run` installer, behind one interface.

Nothing is run, and no name from an archive is used as a path on disk.
"""

from __future__ import annotations

import io
import os
import posixpath
import re
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import IO, NamedTuple, cast

from ...base import limits
from ...base.findings import BinoptError, Finding, Span, error

MEMBER_BYTES = 128 * 2**20  # one file that is read
ENTRIES = 500_000  # files and directories in a package
TAR_ENTRIES = 50_000  # a tar has no index, so counting them takes far longer
EXPANSION = 200  # an archive may unpack to this many times its size, or to MEMBER_BYTES if that is more

_CHUNK = 2**20
_KINDS = "give a wheel, a .run installer, a zip or tar archive, or a built or installed directory"
# What the standard library's archive readers raise on damaged data.
_DAMAGE = (OSError, EOFError, ValueError, OverflowError, RuntimeError, zlib.error, zipfile.BadZipFile, tarfile.TarError)


class Member(NamedTuple):
    size: int
    load: Callable[[], bytes]


@dataclass
class Container:
    """Members are named with forward slashes. In a directory the names are absolute, so they show the levels above."""

    path: str
    root: str = ""  # the start of every name
    members: dict[str, Member] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)  # directories that could not be listed

    def relative(self, name: str) -> str:
        return name[len(self.root) :].lstrip("/")

    def span(self, name: str) -> Span:
        inside = self.relative(name)
        return Span(os.path.join(self.path, inside) if inside else self.path)

    def read(self, name: str, limit: int = MEMBER_BYTES) -> bytes:
        """Raises BinoptError."""
        size, load = self.members[name]
        if size > limit:
            raise error("limit-exceeded", f"the file has {size:,} bytes; the limit is {limit:,}", self.span(name))
        with _explained("cannot read the file", self.span(name)):
            return load()


@contextmanager
def open_container(path: str, wanted: Callable[[str], bool]) -> Iterator[Container]:
    """The members whose names are `wanted`. Raises BinoptError."""
    with ExitStack() as stack:
        with _explained("cannot read the package", Span(path)):
            container = _open(path, wanted, stack)
        yield container


@contextmanager
def _explained(what: str, span: Span) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as cause:
        reason = getattr(cause, "strerror", None) or str(cause)[:200] or "it is cut short"
        raise error("unreadable-input", f"{what}: {reason}", span) from None


def _open(path: str, wanted: Callable[[str], bool], stack: ExitStack) -> Container:
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        return _directory(path, wanted)
    if not stat.S_ISREG(status.st_mode):
        raise error("unreadable-input", "this is not a regular file", Span(path), _KINDS)
    file = stack.enter_context(open(path, "rb"))  # noqa: SIM115
    head = file.read(_CHUNK)
    is_zip = head.startswith(b"PK")
    budget = _Budget(path, ENTRIES if is_zip else TAR_ENTRIES, max(MEMBER_BYTES, EXPANSION * status.st_size))
    if is_zip:
        archive = stack.enter_context(zipfile.ZipFile(_slice(file, 0, status.st_size, path)))
        return Container(path, members=_zip_members(archive, wanted, budget))
    parts = _installer_parts(head, status.st_size, path) if head.startswith(b"#!") else [(0, status.st_size)]
    spool = stack.enter_context(tempfile.SpooledTemporaryFile(64 * _CHUNK))  # noqa: SIM115
    members: dict[str, Member] = {}
    for start, size in parts:
        _add_tar_members(_decompressed(_slice(file, start, size, path), path), wanted, budget, spool, members)
    return Container(path, members=members)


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


def _directory(path: str, wanted: Callable[[str], bool]) -> Container:
    """Each directory is listed once, under its own name rather than a link's. Links to above `path` are passed over."""
    container = Container(path, os.path.abspath(path).replace(os.sep, "/").rstrip("/"))
    budget, seen, waiting = _Budget(path, ENTRIES), set(), deque([container.root])
    top = os.path.realpath(path)
    while waiting:
        folder = waiting.popleft()
        try:
            with _explained("cannot list the directory", container.span(folder)):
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
            if os.path.isdir(name) if entry.is_symlink() else entry.is_dir():
                (waiting.append if entry.is_symlink() else waiting.appendleft)(name)
            elif wanted(name):
                size = os.path.getsize(name) if os.path.isfile(name) else 0
                container.members[name] = Member(size, partial(_read_file, name, size))
    return container


def _read_file(path: str, size: int) -> bytes:
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError("it is not a regular file")
    with open(path, "rb") as file:
        return file.read(size)


class _Slice(io.RawIOBase):
    """Part of a stream. Archive readers fetch an index or a header in one read, so long reads are refused."""

    def __init__(self, stream: IO[bytes], start: int, size: int, path: str) -> None:
        self._stream, self._start, self._size, self._path, self._at = stream, start, size, path, 0

    def seekable(self) -> bool:
        return True

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        target = offset + (0, self._at, self._size)[whence]
        if target < 0:
            raise OSError("it points before its own start")
        self._at = target
        return target

    def read(self, size: int = -1) -> bytes:
        left = max(self._size - self._at, 0)
        size = left if size < 0 else min(size, left)
        if size > limits.FILE_BYTES:
            message = f"the archive has an index or a header of {size:,} bytes; the limit is {limits.FILE_BYTES:,}"
            raise error("limit-exceeded", message, Span(self._path))
        if not size:
            return b""
        self._stream.seek(self._start + self._at)
        data = self._stream.read(size)
        self._at += len(data)
        return data


def _slice(stream: IO[bytes], start: int, size: int, path: str) -> IO[bytes]:
    return cast("IO[bytes]", _Slice(stream, start, size, path))


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, _CHUNK), b"")


def _plain_name(name: str) -> str:
    """A relative name with forward slashes and no `..`."""
    return posixpath.normpath("/" + name.replace("\\", "/")).lstrip("/")


def _zip_members(archive: zipfile.ZipFile, wanted: Callable[[str], bool], budget: _Budget) -> dict[str, Member]:
    def load(info: zipfile.ZipInfo) -> bytes:
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile cannot bound the others
            raise OSError("it is neither stored nor deflated; unpack the archive, and give the directory")
        if info.flag_bits & 1:
            raise OSError("it is encrypted")
        with archive.open(info) as stream:
            return b"".join(_chunks(stream))

    members = {}
    for info in archive.infolist():
        if not info.filename.endswith("/") and wanted(name := _plain_name(info.filename)):
            budget.spend(info.file_size)
            members[name] = Member(info.file_size, partial(load, info))
    return members


def _installer_parts(head: bytes, file_size: int, path: str) -> list[tuple[int, int]]:
    """The start and size of each payload, from the shell header that makeself writes."""
    sizes = re.search(rb'^filesizes="((?: *\d{1,15}\b){1,64}) *"', head, re.M)
    skip = re.search(rb'^skip="?(\d{1,6})', head, re.M) or re.search(rb"offset=`head -n (\d{1,6}) ", head)
    if not sizes or not skip:
        raise error("unreadable-input", "this script is not a makeself installer", Span(path), _KINDS)
    start = sum(len(line) + 1 for line in head.split(b"\n", int(skip[1]))[: int(skip[1])])
    parts = []
    for size in map(int, sizes[1].split()):
        parts.append((start, size))
        start += size
    if start > file_size:
        message = f"the installer is cut short: it has {file_size:,} bytes of {start:,}"
        raise error("unreadable-input", message, Span(path), "download or build it again")
    return parts


def _decompressed(stream: IO[bytes], path: str) -> IO[bytes]:
    head = stream.read(512)
    stream.seek(0)
    if head.startswith(b"\x1f\x8b"):
        import gzip

        return cast("IO[bytes]", gzip.GzipFile(fileobj=stream))
    if head[257:262] == b"ustar":
        return stream
    raise error("unreadable-input", "this holds no zip archive, and no plain or gzip tar archive", Span(path), _KINDS)


def _add_tar_members(
    stream: IO[bytes], wanted: Callable[[str], bool], budget: _Budget, spool: IO[bytes], members: dict[str, Member]
) -> None:
    """A compressed tar can only be read front to back, so the wanted members are set aside in `spool`."""

    def load(start: int, size: int) -> bytes:
        spool.seek(start)
        return spool.read(size)

    links = {}
    bounded = _slice(stream, 0, budget.most_bytes + _CHUNK, budget.path)
    with tarfile.open(fileobj=bounded, mode="r:") as archive:
        for info in archive:
            budget.spend(max(info.size, 0) + info.offset_data - info.offset)
            if info.size < 0:
                raise tarfile.ReadError(f"{info.name} has a negative size")
            if not wanted(name := _plain_name(info.name)):
                continue
            if info.islnk() or info.issym():
                base = posixpath.dirname(name) if info.issym() else ""
                links[name] = _plain_name(posixpath.join(base, info.linkname))
            elif info.isfile() and (content := archive.extractfile(info)):
                members[name] = Member(info.size, partial(load, spool.tell(), info.size))
                for chunk in _chunks(content):
                    spool.write(chunk)
    # tarfile takes a damaged header for the end of the archive; reading on also makes gzip test its checksum.
    if any(chunk.strip(b"\0") for chunk in _chunks(bounded)):
        raise tarfile.ReadError("the tar archive has a damaged header")
    members.update({name: members[target] for name, target in links.items() if target in members})
