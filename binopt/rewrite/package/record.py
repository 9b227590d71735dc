"""A wheel's RECORD, which lists each file with its hash and size."""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import re
from collections.abc import Iterator, Mapping

from ...read.package.streams import plain_path

_RECORD = re.compile(r"[^/]+\.dist-info/RECORD")


def is_record(name: str) -> bool:
    return bool(_RECORD.fullmatch(name))


def described(data: bytes) -> list[str]:
    """The hash and the size of a row."""
    return ["sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("="), str(len(data))]


def rows(record: bytes) -> Iterator[tuple[str, list[str], str]]:
    """The file that each line names, the line's fields, and its text. Raises csv.Error."""
    for line in io.StringIO(record.decode(errors="surrogateescape"), newline=""):
        fields = next(csv.reader([line])) or [""]
        yield plain_path(fields[0].removeprefix("\ufeff")), fields, line


def edited_record(record: bytes, changes: Mapping[str, bytes | None]) -> bytes:
    """`changes` has the new content of files, or None for those that go. Other lines stay as they are."""
    out = io.StringIO()
    for name, fields, line in rows(record):
        if name not in changes:
            out.write(line)
        elif (data := changes[name]) is not None:
            csv.writer(out, lineterminator=line[len(line.rstrip("\r\n")) :]).writerow([fields[0], *described(data)])
    return out.getvalue().encode(errors="surrogateescape")
