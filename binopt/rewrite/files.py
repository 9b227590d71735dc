"""Putting an edit into effect: replacing the file safely, or writing a patch."""

from __future__ import annotations

import contextlib
import os
import stat
from typing import NamedTuple

from ..base.findings import Span, error


class Edit(NamedTuple):
    path: str
    old: bytes
    new: bytes


def apply_edit(edit: Edit) -> None:
    """Replace the file in one step. Raises BinoptError, and leaves it as it was, if that cannot be done."""
    import tempfile

    target = os.path.realpath(edit.path)  # a link stays a link
    scratch = None
    try:
        status = os.stat(target)
        if not os.access(target, os.W_OK):
            raise error("write-failed", "the file is read-only", Span(edit.path), "make it writable, or use --diff")
        handle, scratch = tempfile.mkstemp(prefix=".binopt-", dir=os.path.dirname(target))
        with os.fdopen(handle, "wb") as file:
            file.write(edit.new)
            file.flush()
            os.fsync(file.fileno())
        if hasattr(os, "chown"):
            with contextlib.suppress(PermissionError):
                os.chown(scratch, status.st_uid, status.st_gid)
        os.chmod(scratch, stat.S_IMODE(status.st_mode))
        with open(target, "rb") as file:
            if file.read() != edit.old:
                message = "the file changed while binopt was at work, so it is left alone"
                raise error("write-failed", message, Span(edit.path), "run the command again")
        os.replace(scratch, target)
    except OSError as cause:
        raise error(
            "write-failed", f"cannot write the file, which is unchanged: {cause.strerror}", Span(edit.path)
        ) from None
    finally:
        if scratch is not None:
            with contextlib.suppress(OSError):
                os.unlink(scratch)


def patch(edit: Edit, base: str) -> bytes:
    """A unified diff that `git apply` takes in the directory `base`. It is made of bytes, so encodings survive."""
    import difflib

    name = os.fsencode(os.path.relpath(os.path.realpath(edit.path), base).replace(os.sep, "/"))
    old, new = ([line + b"\n" for line in data.split(b"\n")] for data in (edit.old, edit.new))
    for lines in (old, new):
        if (last := lines.pop()) != b"\n":
            lines.append(last + b"\\ No newline at end of file\n")
    end = b"\t" * (b" " in name)
    return b"".join(difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + name + end, b"b/" + name + end))
