"""Write a package with some files changed and some left out, in the form that it has."""

from __future__ import annotations

import csv
import os
import posixpath
import re
import shutil
from collections.abc import Mapping

from ...base.findings import BinoptError, error
from ...read.package.indexes import Index, Indexes
from ...read.package.members import Container
from .plan import Moves
from .record import edited_record, is_record
from .tars import checksum_fault, write_tar
from .zips import write_zip

Changes = Mapping[str, bytes | None]  # by the name within the package: the new content, or None if the file goes

_SIGNATURE = re.compile(r"[^/]+\.dist-info/RECORD\.(jws|p7s)|META-INF/[^/]+\.SF")


def require_rewritable(container: Container) -> None:
    """Raises BinoptError for a package that is signed or damaged, or that has a name which is not safe."""
    for finding in (*container.findings, *container.unsafe):
        raise BinoptError(finding)
    signs = [f"it holds {name}" for name in map(container.relative, container.files) if _SIGNATURE.fullmatch(name)]
    if installer := container.installer:
        if installer.setting("SIGNATURE"):
            signs.append("its header has a SIGNATURE")
        if further := os.path.getsize(container.path) - sum(installer.parts[-1]):
            signs.append(f"{further:,} bytes follow its payload, which may be a signature")
    if signs:
        message = f"the package is signed, and a change would make the signature invalid: {signs[0]}"
        raise error("package-signed", message, container.span(""), "shrink the unsigned package, then sign the result")
    if fault := checksum_fault(container):
        raise error("unreadable-input", f"the installer is damaged: {fault}", container.span(""), "build it again")


def changes_for(container: Container, indexes: Indexes, moves: Moves) -> Changes:
    """Raises BinoptError."""
    changes: dict[str, bytes | None] = {
        container.relative(path + suffix): None for path in moves for suffix in (".o", ".json")
    }
    for name, index in indexes.files.items():
        if (text := _repointed(index, moves)) != index.text.text:
            changes[container.relative(name)] = index.text.encode(text)
    for name in container.files:
        if changes and is_record(container.relative(name)):
            try:
                changes[container.relative(name)] = edited_record(container.read(name), changes)
            except csv.Error as cause:
                raise error("unreadable-input", f"not valid CSV: {cause}", container.span(name)) from None
    return changes


def _repointed(index: Index, moves: Moves) -> str:
    def moved(path: str) -> str:
        stays = moves.get(index.object_of(path))
        return stays.removeprefix(index.root) + posixpath.splitext(path)[1] if stays else path

    return index.with_paths(moved)


def write_package(container: Container, changes: Changes, target: str) -> None:
    """`target` does not exist yet. Raises OSError or BinoptError."""
    if container.kind == "directory":
        _write_directory(container.path, changes, target, {})
        return
    with open(container.path, "rb") as source, open(target, "wb") as out:
        if not changes:
            shutil.copyfileobj(source, out)
        else:
            (write_zip if container.kind == "zip" else write_tar)(container, source, changes, out)
        out.flush()
        os.fsync(out.fileno())
    shutil.copymode(container.path, target)


def _write_directory(source: str, changes: Changes, target: str, copies: dict[object, str], inside: str = "") -> None:
    """Links are copied as links, and nothing is written through one. `copies` has the files so far, by inode."""
    os.mkdir(target)
    for entry in list(os.scandir(source)):
        name, new = inside + entry.name, os.path.join(target, entry.name)
        data = changes.get(name)
        if entry.is_dir(follow_symlinks=False):
            _write_directory(entry.path, changes, new, copies, name + "/")
        elif name not in changes or data is not None:
            _write_file(entry, data, new, copies)
    shutil.copystat(source, target)


def _write_file(entry: os.DirEntry[str], data: bytes | None, new: str, copies: dict[object, str]) -> None:
    """Two names of one file stay that, unless they get different contents. With no `data`, it keeps its own."""
    status = entry.stat(follow_symlinks=False)
    first = copies.setdefault((status.st_dev, status.st_ino, data), new)
    if first != new and status.st_nlink > 1:
        os.link(first, new, follow_symlinks=False)
    elif data is None:
        shutil.copy2(entry.path, new, follow_symlinks=False)
    else:
        with open(new, "xb") as file:
            file.write(data)
        shutil.copystat(entry.path, new)
