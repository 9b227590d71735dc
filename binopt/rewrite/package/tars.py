"""Write a tar archive again, alone or as the payloads of a `.run` installer."""

from __future__ import annotations

import gzip
import os
import shutil
import tarfile
import tempfile
from collections.abc import Mapping
from contextlib import nullcontext
from typing import IO

from ...read.package.makeself import assignment, describe_payload, is_unset
from ...read.package.members import Container
from ...read.package.streams import chunks, compressor_of, decompressed, part_of, plain_path

_RECORDED_LEVELS = {b"\2": 9, b"\4": 1}  # a gzip header tells only these two


def _gzip_level(container: Container) -> int | None:
    """None if the package is not compressed. A level that is not recorded is taken for gzip's default."""
    with open(container.path, "rb") as file:
        file.seek(container.installer.parts[0][0] if container.installer else 0)
        head = file.read(9)
    return _RECORDED_LEVELS.get(head[8:], 6) if compressor_of(head) else None


def write_tar(container: Container, source: IO[bytes], changes: Mapping[str, bytes | None], out: IO[bytes]) -> None:
    path, installer, level = container.path, container.installer, _gzip_level(container)
    if installer is None:
        _copy(decompressed(source, path), changes, level, out)
        return
    with tempfile.TemporaryFile(dir=os.path.dirname(out.name)) as payloads:  # the header comes first, and needs them
        described = []
        for part in installer.parts:
            start = payloads.tell()
            _copy(decompressed(part_of(source, *part, path), path), changes, level, payloads)
            payloads.seek(start)
            described.append(describe_payload(chunks(payloads)))
        header = _with_setting(installer.header, "totalsize", [str(payloads.tell())])
        for name in described[0]:
            pairs = zip(installer.setting(name), described)
            header = _with_setting(header, name, [old if is_unset(old) else new[name] for old, new in pairs])
        out.write(header)
        payloads.seek(0)
        shutil.copyfileobj(payloads, out)


def _with_setting(header: bytes, name: str, words: list[str]) -> bytes:
    return assignment(name).sub(lambda match: match[1] + " ".join(words).encode(), header, count=1)


def _copy(tar: IO[bytes], changes: Mapping[str, bytes | None], level: int | None, out: IO[bytes]) -> None:
    """All that does not change is copied as it is stored, so sparse files and any kind of header stay what they are."""
    splices = []
    with tarfile.TarFile(fileobj=tar) as archive:
        for info in archive:
            if (name := plain_path(info.name)) in changes:
                splices.append((info.offset, archive.offset, _stored(info, changes[name])))
    with gzip.GzipFile("", "wb", level, out, mtime=0) if level else nullcontext(out) as packed:
        copied = 0
        for start, end, replacement in splices:
            packed.writelines(chunks(part_of(tar, copied, start - copied, "")))
            packed.write(replacement)
            copied = end
        tar.seek(copied)
        packed.writelines(chunks(tar))


def _stored(info: tarfile.TarInfo, data: bytes | None) -> bytes:
    """The member's blocks with this content; none if it goes."""
    if data is None:
        return b""
    info.size, info.type = len(data), tarfile.REGTYPE
    outdated = "size", "path", "GNU.sparse."
    info.pax_headers = {key: value for key, value in info.pax_headers.items() if not key.startswith(outdated)}
    return info.tobuf(tarfile.PAX_FORMAT) + data + bytes(-len(data) % tarfile.BLOCKSIZE)


def checksum_fault(container: Container) -> str | None:
    """What an installer's header says wrongly of its payloads, if anything."""
    if (installer := container.installer) is None:
        return None
    with open(container.path, "rb") as file:
        described = [describe_payload(chunks(part_of(file, *part, container.path))) for part in installer.parts]
    for name in described[0]:
        if any(not is_unset(said) and said != real[name] for said, real in zip(installer.setting(name), described)):
            return f"{name} in its header does not fit its payload"
    total = os.path.getsize(container.path) - len(installer.header)
    return "totalsize in its header is wrong" if installer.setting("totalsize") not in ([], [str(total)]) else None
