"""Bounded reading of streams, and what to say when one is damaged."""

from __future__ import annotations

import gzip
import io
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, cast

from ...base import limits
from ...base.findings import Span, error

CHUNK = 2**20
KINDS = "give a wheel, a .run installer, a zip or tar archive, or a built or installed directory"
_COMPRESSORS = {  # by the bytes that their output starts with; makeself offers all of these
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ": "xz",
    b"BZh": "bzip2",
    b"BZ3": "bzip3",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
    b"\x89LZO": "lzop",
    b"\x1f\x9d": "compress",
}

# What the standard library's archive readers raise on damaged data.
_DAMAGE = (OSError, EOFError, ValueError, OverflowError, RuntimeError, zlib.error, zipfile.BadZipFile, tarfile.TarError)


@contextmanager
def explained(what: str, span: Span) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as cause:
        reason = getattr(cause, "strerror", None) or str(cause)[:200] or "it is cut short"
        raise error("unreadable-input", f"{what}: {reason}", span) from None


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


def part_of(stream: IO[bytes], start: int, size: int, path: str) -> IO[bytes]:
    return cast("IO[bytes]", _Slice(stream, start, size, path))


def chunks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, CHUNK), b"")


def compressor_of(head: bytes) -> str | None:
    return next((name for magic, name in _COMPRESSORS.items() if head.startswith(magic)), None)


def is_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar"


def decompressed(stream: IO[bytes], path: str) -> IO[bytes]:
    """The tar archive that a stream holds."""
    head = stream.read(512)
    stream.seek(0)
    if is_tar(head):
        return stream
    compressor = compressor_of(head)
    if compressor == "gzip":
        return cast("IO[bytes]", gzip.GzipFile(fileobj=stream))
    if compressor:
        message = f"the archive is packed with {compressor}, and binopt reads only gzip"
        raise error("unreadable-input", message, Span(path), "pack it with gzip; or unpack it, and give the directory")
    raise error("unreadable-input", "this holds no zip archive and no tar archive", Span(path), KINDS)


def plain_path(name: str) -> str:
    """A relative name with forward slashes and no `..`."""
    return posixpath.normpath("/" + name.replace("\\", "/")).lstrip("/")


def leaves(name: str) -> bool:
    """Whether a name, taken from the top of a package, leads out of it."""
    path = posixpath.normpath(name.replace("\\", "/"))
    return path.split("/")[0] in ("", "..") or path[1:3] == ":/"
