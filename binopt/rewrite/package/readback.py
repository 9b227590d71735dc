"""Compare a written package with the original. It reads both, and knows nothing of the plan."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from ...base.findings import BinoptError, error
from ...model import Column
from ...read.package.containers import open_container
from ...read.package.folders import is_object_or_sidecar
from ...read.package.indexes import Indexes
from ...read.package.lookups import ROUTES, Kernels, file_names, indexed_build
from ...read.package.members import Container
from ...validate.promise import broken_promises
from .record import described, is_record, rows
from .tars import checksum_fault

_Value = TypeVar("_Value")


def read_back(original: Kernels, indexes: Indexes, written: str) -> int:
    """The new size. Raises BinoptError unless each lookup gives the same code and launch data, and all else stays."""
    before = original.container
    try:
        with open_container(written, is_object_or_sidecar) as after:
            if (fault := next(_faults(original, indexes, _named_like(before, after)), None)) is None:
                return after.size
    except BinoptError as problem:
        fault = str(problem)
    message = f"the new package failed its check, so nothing was written: {fault}"
    raise error("internal-error", message, before.span(""), "please report this bug")


def _named_like(before: Container, after: Container) -> Container:
    """The names in a directory start with its place on disk, which may be part of the layout."""

    def renamed(by_name: Mapping[str, _Value]) -> dict[str, _Value]:
        return {before.root + name.removeprefix(after.root): value for name, value in by_name.items()}

    files, members, links = renamed(after.files), renamed(after.members), renamed(after.links)
    return replace(after, root=before.root, files=files, members=members, links=links)


def _faults(original: Kernels, old_indexes: Indexes, after: Container) -> Iterator[str]:
    before, written, new_indexes = original.container, Kernels(after), Indexes(after)
    old, new = indexed_build(original, old_indexes), indexed_build(written, new_indexes)

    def may_run_on(call: Column, files: Column) -> bool:
        return (was := old.loaded_by(call)) is not None and original.same_code(was, written, files)

    # With the original's calls, the checker names an entry that changed, in place of saying that one did.
    for broken in broken_promises(old, replace(new, declared=old.declared), may_run_on, ROUTES):
        yield broken.what
    if new.declared != old.declared:
        yield "the indexes have other entries than before"
    loaded = {name for binary in old.binaries for name in file_names(binary.column)}
    yield from (f"{before.relative(name)} is lost" for name in before.files.keys() - after.files.keys() - loaded)
    yield from _changed_files(before, after, old_indexes.files.keys() & new_indexes.files.keys())
    if before.links != after.links:
        yield "the links have changed"
    if fault := checksum_fault(after):
        yield fault


def _changed_files(before: Container, after: Container, indexes: set[str]) -> Iterator[str]:
    """Reads every file of `after`, so that damage shows."""
    edited = set()
    for name in after.files:
        if name not in before.files:
            yield f"{after.relative(name)} is new"
        elif not after.same_file(name, before):
            edited.add(name)
    records = {name for name in after.files if is_record(after.relative(name))}
    yield from (f"{after.relative(name)} has changed" for name in edited - indexes - records)
    for name in records:
        expected = []
        for file, fields, _ in rows(before.read(name)):
            path = posixpath.join(before.root, file)
            if path in edited and path != name:
                expected.append([fields[0], *described(after.read(path))])
            elif path in after.files or path not in before.files:
                expected.append(fields)
        if [fields for _, fields, _ in rows(after.read(name))] != expected:
            yield f"{after.relative(name)} does not fit the files"
