"""The source files in an archive that is checked in. A build may unpack it over the project's own."""

from __future__ import annotations

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Iterator

from ...base import limits
from .kinds import CXX_SUFFIXES

_DAMAGE = (OSError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


def sources_in(path: str) -> Iterator[tuple[str, bytes] | None]:
    """Each with its name in the archive. It ends in None if the archive is too large, or cannot be read to its end."""
    try:
        if os.path.getsize(path) > limits.FILE_BYTES:
            yield None
        elif path.lower().endswith(".zip"):
            with zipfile.ZipFile(path) as packed:
                for name in (name for name in packed.namelist() if name.lower().endswith(CXX_SUFFIXES)):
                    with packed.open(name) as entry:
                        yield name, entry.read(limits.FILE_BYTES)
        else:
            with tarfile.open(path, "r|*") as stream:
                for member in (
                    member for member in stream if member.isfile() and member.name.lower().endswith(CXX_SUFFIXES)
                ):
                    file = stream.extractfile(member)
                    yield member.name, file.read(limits.FILE_BYTES) if file else b""
    except _DAMAGE:
        yield None
