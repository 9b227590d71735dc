"""The shell header of a `.run` installer, which makeself writes: where its payloads lie, and their checksums."""

from __future__ import annotations

import hashlib
import re
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from ...base.findings import Span, error
from .streams import KINDS

_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Installer(NamedTuple):
    header: bytes
    parts: list[tuple[int, int]]  # the start and size of each payload

    def setting(self, name: str) -> list[str]:
        """The words of a variable. A size or a checksum has one for each payload."""
        match = assignment(name).search(self.header)
        return match[2].decode("latin-1").split() if match else []


def assignment(name: str) -> re.Pattern[bytes]:
    return re.compile(rb'^(%s=")([^"]*)(?=")' % name.encode(), re.M)


def read_installer(head: bytes, file_size: int, path: str) -> Installer:
    """`head` is the start of the file. Raises BinoptError."""
    sizes = re.search(rb'^filesizes="((?: *\d{1,15}\b){1,64}) *"', head, re.M)
    skip = re.search(rb'^skip="?(\d{1,6})', head, re.M) or re.search(rb"offset=`head -n (\d{1,6}) ", head)
    if not sizes or not skip:
        raise error("unreadable-input", "this script is not a makeself installer", Span(path), KINDS)
    start = sum(len(line) + 1 for line in head.split(b"\n", int(skip[1]))[: int(skip[1])])
    installer = Installer(head[:start], [])
    for size in map(int, sizes[1].split()):
        installer.parts.append((start, size))
        start += size
    if start > file_size:
        message = f"the installer is cut short: it has {file_size:,} bytes of {start:,}"
        raise error("unreadable-input", message, Span(path), "download or build it again")
    return installer


def describe_payload(payload: Iterable[bytes]) -> dict[str, str]:
    """What the header's variables say of one payload.

    `CRCsum` is that of POSIX `cksum`: zlib's CRC with the bits in the other order, and the length appended.
    """
    sha, md5, crc, size = hashlib.sha256(), hashlib.md5(usedforsecurity=False), 0xFFFFFFFF, 0
    for chunk in payload:
        sha.update(chunk)
        md5.update(chunk)
        crc, size = zlib.crc32(chunk.translate(_MIRRORED), crc), size + len(chunk)
    crc = zlib.crc32(size.to_bytes((size.bit_length() + 7) // 8, "little").translate(_MIRRORED), crc)
    cksum = int(f"{crc:032b}"[::-1], 2)
    return {"filesizes": str(size), "SHA": sha.hexdigest(), "MD5": md5.hexdigest(), "CRCsum": str(cksum)}


def is_unset(checksum: str) -> bool:
    """makeself writes zeros for a checksum that it was told to leave out."""
    return not checksum.strip("0")
