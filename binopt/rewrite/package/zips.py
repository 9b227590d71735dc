"""Write a zip archive whose members are copied still compressed, which `zipfile` cannot do.

Order, names, dates, modes and comments stay. Sizes go into each member's own header, so data descriptors are dropped,
and zip64 records are written only where a number needs them.
"""

from __future__ import annotations

import struct
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from typing import IO

from ...read.package.members import Container
from ...read.package.streams import chunks, part_of, plain_path

LARGE = 0xFFFF_FFFF  # a size or offset from here on needs zip64
MANY = 0xFFFF  # and so does this number of members

_IN_ZIP64 = 0xFFFF_FFFF  # stands in for a number that is in a zip64 record
_ZIP64_VERSION = 45
_DATA_DESCRIPTOR, _UTF8_NAME = 0x8, 0x800


def write_zip(container: Container, source: IO[bytes], changes: Mapping[str, bytes | None], out: IO[bytes]) -> None:
    with zipfile.ZipFile(source) as archive:
        members, comment = archive.infolist(), archive.comment
    directory = []
    for info in members:
        source.seek(info.header_offset + 26)
        name_length, extra_length = struct.unpack("<HH", source.read(4).ljust(4, b"\0"))
        extra = source.read(name_length + extra_length)[name_length:]
        name = plain_path(info.filename)
        if name not in changes:
            body: Iterable[bytes] = chunks(part_of(source, source.tell(), info.compress_size, container.path))
        elif (data := changes[name]) is not None:
            body = [_packed(info, data)]
        else:
            continue
        directory.append(_write_member(info, extra, body, out))
    _write_directory(directory, comment, out)


def _packed(info: zipfile.ZipInfo, data: bytes) -> bytes:
    """Also puts the new sizes and CRC into `info`."""
    packer = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    body = data if info.compress_type == zipfile.ZIP_STORED else packer.compress(data) + packer.flush()
    info.file_size, info.compress_size, info.CRC = len(data), len(body), zlib.crc32(data)
    return body


def _write_member(info: zipfile.ZipInfo, local_extra: bytes, body: Iterable[bytes], out: IO[bytes]) -> bytes:
    """Returns its record for the central directory."""
    offset = out.tell()
    name = info.orig_filename.encode("utf-8" if info.flag_bits & _UTF8_NAME else "cp437")
    sizes = [info.file_size, info.compress_size] if max(info.file_size, info.compress_size) >= LARGE else []
    offsets = [offset] if offset >= LARGE else []
    year, month, day, hour, minute, second = info.date_time
    common = struct.pack(
        "<BBHHHHLLLH",
        max(info.extract_version, _ZIP64_VERSION if sizes or offsets else 0),
        info.reserved,
        info.flag_bits & ~_DATA_DESCRIPTOR,
        info.compress_type,
        hour << 11 | minute << 5 | second // 2,
        (year - 1980) << 9 | month << 5 | day,
        info.CRC,
        _IN_ZIP64 if sizes else info.compress_size,
        _IN_ZIP64 if sizes else info.file_size,
        len(name),
    )
    extra = _with_zip64(local_extra, sizes)
    out.write(b"PK\3\4" + common + struct.pack("<H", len(extra)) + name + extra)
    out.writelines(body)
    extra = _with_zip64(info.extra, sizes + offsets)
    fields = len(extra), len(info.comment), 0, info.internal_attr, info.external_attr, _IN_ZIP64 if offsets else offset
    made_by = bytes((info.create_version, info.create_system))
    return b"PK\1\2" + made_by + common + struct.pack("<HHHHLL", *fields) + name + extra + info.comment


def _with_zip64(extra: bytes, numbers: list[int]) -> bytes:
    """The extra fields, with these numbers as their only zip64 record."""
    result = struct.pack(f"<HH{len(numbers)}Q", 1, 8 * len(numbers), *numbers) if numbers else b""
    while len(extra) >= 4:
        kind, length = struct.unpack_from("<HH", extra)
        result, extra = result + (extra[: 4 + length] if kind != 1 else b""), extra[4 + length :]
    return result + extra


def _write_directory(records: list[bytes], comment: bytes, out: IO[bytes]) -> None:
    start = out.tell()
    out.writelines(records)
    number, end = len(records), out.tell()
    if number >= MANY or end >= LARGE:
        versions = _ZIP64_VERSION, _ZIP64_VERSION
        out.write(b"PK\6\6" + struct.pack("<QHHLLQQQQ", 44, *versions, 0, 0, number, number, end - start, start))
        out.write(b"PK\6\7" + struct.pack("<LQL", 0, end, 1))
    number, size, start = min(number, 0xFFFF), min(end - start, _IN_ZIP64), min(start, _IN_ZIP64)
    out.write(b"PK\5\6" + struct.pack("<HHHHLLH", 0, 0, number, number, size, start, len(comment)) + comment)
