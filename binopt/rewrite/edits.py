"""Putting an edit into effect: replacing the file safely, or writing a patch."""

from __future__ import annotations

import contextlib
import os
from typing import NamedTuple

from ..base.findings import Span, error


class Edit(NamedTuple):
    path: str
    old: bytes
    new: bytes
    creates: bool = False  # the file is not there yet


def apply_edit(edit: Edit) -> None:
    """Replace the file in one step. Raises BinoptError, and leaves it as it was, if that cannot be done."""
    target = os.path.realpath(edit.path)  # a link stays a link
    scratch = os.path.join(os.path.dirname(target), f".binopt-{os.urandom(6).hex()}")
    try:
        if not edit.creates and os.stat(target) and not os.access(target, os.W_OK):
            raise error("write-failed", "the file is read-only", Span(edit.path), "make it writable, or use --diff")
        with open(scratch, "xb") as file:
            if not edit.creates:
                _copy_attributes(target, scratch)
            file.write(edit.new)
            file.flush()
            os.fsync(file.fileno())
        if os.path.lexists(target) if edit.creates else _content(target) != edit.old:
            message = "the file changed while binopt was running, so it is not written"
            raise error("write-failed", message, Span(edit.path), "run the command again")
        os.replace(scratch, target)
    except OSError as cause:
        raise error(
            "write-failed", f"cannot write the file, which is unchanged: {cause.strerror}", Span(edit.path)
        ) from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(scratch)


def undo_edit(edit: Edit) -> None:
    """Raises BinoptError."""
    if not edit.creates:
        apply_edit(Edit(edit.path, edit.new, edit.old))
        return
    try:
        os.unlink(edit.path)
    except OSError as cause:
        raise error("write-failed", f"cannot remove the file: {cause.strerror}", Span(edit.path)) from None


def _copy_attributes(source: str, target: str) -> None:
    """The owner, the mode and the extended attributes, which include access lists."""
    import shutil

    if hasattr(os, "chown"):
        status = os.stat(source)
        with contextlib.suppress(PermissionError):
            os.chown(target, status.st_uid, status.st_gid)
    shutil.copystat(source, target)


def _content(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def patch(edit: Edit, base: str) -> bytes:
    """A unified diff that `git apply` takes in the directory `base`. It is made of bytes, so encodings survive."""
    import difflib

    name = os.fsencode(os.path.relpath(os.path.realpath(edit.path), base).replace(os.sep, "/"))
    old, new = ([line + b"\n" for line in data.split(b"\n")] for data in (edit.old, edit.new))
    for lines in (old, new):
        if (last := lines.pop()) != b"\n":
            lines.append(last + b"\\ No newline at end of file\n")
    end = b"\t" if b" " in name else b""
    before = b"/dev/null" if edit.creates else b"a/" + name + end
    return b"".join(difflib.diff_bytes(difflib.unified_diff, old, new, before, b"b/" + name + end))
