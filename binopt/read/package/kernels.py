"""Read the objects of a package, and number those that are the same kernel alike."""

from __future__ import annotations

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from ...base.findings import BinoptError, Finding, Span, error
from ...model import Param
from . import elf
from .folders import Folder, find_folders, installed_folder
from .indexes import Indexes, Use, below_kernel
from .members import Container
from .sidecar import Sidecar, param_of, read_sidecar


class BuiltObject(NamedTuple):
    name: str  # the file's stem; in another SoC's directory, its path as the indexes have it
    path: str  # within the container, without `.o`
    kernel: int  # equal, within one folder, for objects that are the same kernel
    size: int
    sidecar: Sidecar
    fingerprint: elf.Fingerprint
    sha256: str


class BuiltOperator(NamedTuple):
    folder: Folder
    span: Span
    objects: tuple[BuiltObject, ...]  # those that could be read, by name
    compiled: tuple[BuiltObject, ...]  # what the build made: these, and one for each further column that they serve
    findings: tuple[Finding, ...]  # for damaged ones
    damaged: frozenset[str]  # the paths of those
    repeats: elf.Repeats  # over one object of each kernel

    @property
    def params(self) -> tuple[Param, ...]:
        """The tensors that the sidecars list. One that is absent from every object has an empty name."""
        params = []
        for row in zip_longest(*(each.sidecar.operands for each in self.compiled)):
            known = max(filter(None, row), key=lambda operand: operand.name is not None)
            params.append(param_of(known.io, known.name or "", known.param_type))
        return tuple(params)


class _Read(NamedTuple):
    size: int
    sidecar: Sidecar
    fingerprint: elf.Fingerprint
    sha256: str


def kernel_folders(container: Container, indexes: Indexes) -> list[Folder]:
    """With those that hold no file, since another SoC's serve them. Raises BinoptError if there is none."""
    folders = {folder.directory: folder for folder in find_folders(container.members)}
    for home, uses in indexes.uses.items():
        borrowed = sorted({use.path for use in uses if posixpath.dirname(use.path) != home})
        if borrowed and (folder := folders.get(home) or installed_folder(home)):
            folders[home] = folder._replace(borrowed=tuple(borrowed))
    if folders:
        return [folders[directory] for directory in sorted(folders)]
    if container.findings:
        raise BinoptError(container.findings[0])
    advice = (
        "binopt looks for op_impl/ai_core/tbe/kernel/<soc>/<op>/*.o, or a build's <soc>/<op>/*.o; "
        "a package built without ENABLE_BINARY_PACKAGE has none, and a .run installer has to be named itself"
    )
    raise error("not-an-operator", "the package holds no kernel objects", Span(container.path), advice)


def read_operator(container: Container, folder: Folder, indexes: Indexes) -> BuiltOperator:
    return _FolderReader(container, folder).operator(indexes.uses.get(folder.directory, ()))


class _FolderReader:
    def __init__(self, container: Container, folder: Folder) -> None:
        self._container, self._folder = container, folder
        self._findings: list[Finding] = []
        self._damaged: set[str] = set()
        self._repeats: dict[bytes, elf.Repeats] = {}  # by contents

    def operator(self, uses: Sequence[Use]) -> BuiltOperator:
        folder = self._folder
        names = {posixpath.join(folder.directory, stem): stem for stem in folder.stems}
        names |= {path: below_kernel(path) for path in folder.borrowed}
        read = {}
        for path in names:
            with self._reporting(path):
                read[path] = self._read(path)
        identities = self._identities(read)
        numbers: dict[Hashable, int] = {}
        found = {
            path: BuiltObject(names[path], path, numbers.setdefault(identities[path], len(numbers)), *each)
            for path, each in read.items()
            if path in identities
        }
        own = tuple(each for each in found.values() if each.path not in folder.borrowed)
        repeats = {each.kernel: self._repeats[each.fingerprint.contents] for each in own}.values()
        return BuiltOperator(
            folder,
            self._container.span(folder.directory),
            own,
            _as_compiled(own, [(found[use.path], use) for use in uses if use.path in found]),
            tuple(self._findings),
            frozenset(self._damaged),
            elf.Repeats(*map(sum, zip(*repeats))),
        )

    def _read(self, path: str) -> _Read:
        span = self._container.span(path + ".o")
        if path + ".json" not in self._container.members:
            raise error("unreadable-input", f"the object has no sidecar {posixpath.basename(path)}.json", span)
        sidecar = read_sidecar(self._container, path + ".json")
        data = self._container.read(path + ".o")
        fingerprint = elf.fingerprint(data, sidecar.kernel_name, span)
        if fingerprint.contents not in self._repeats:
            self._repeats[fingerprint.contents] = elf.repeats(data, span)
        sha256 = hashlib.sha256(data).hexdigest()
        if not sidecar.fits(sha256):
            message = "the object's SHA-256 is not the one in its sidecar, so it changed after it was compiled"
            advice = "it is compared as it is; build the package again"
            self._report(path, Finding("object-damaged", message, span, advice))
        return _Read(len(data), sidecar, fingerprint, sha256)

    def _identities(self, read: dict[str, _Read]) -> dict[str, Hashable]:
        alike = defaultdict(list)
        for path, each in read.items():
            alike[each.sidecar.launch, each.fingerprint.contents].append(path)
        identities: dict[str, Hashable] = {}
        for key, paths in alike.items():
            if len({read[path].fingerprint.tables for path in paths}) == 1:
                identities.update(dict.fromkeys(paths, key))
                continue
            for path in paths:
                with self._reporting(path):
                    data, span = self._container.read(path + ".o"), self._container.span(path + ".o")
                    identities[path] = key, elf.linkage(data, read[path].sidecar.kernel_name, span)
        return identities

    @contextmanager
    def _reporting(self, path: str) -> Iterator[None]:
        try:
            yield
        except BinoptError as problem:
            code = "limit-exceeded" if problem.finding.code == "limit-exceeded" else "object-damaged"
            advice = "the object is left out; build the package again"
            self._report(path, replace(problem.finding, code=code, help=advice))

    def _report(self, path: str, finding: Finding) -> None:
        self._damaged.add(path)
        self._findings.append(replace(finding, op=self._folder.op, soc=self._folder.soc))


def _as_compiled(own: Sequence[BuiltObject], uses: Sequence[tuple[BuiltObject, Use]]) -> tuple[BuiltObject, ...]:
    """An index entry for another column than its object's stands for a duplicate that was removed."""
    compiled = {(each.path, each.sidecar.column): each for each in own}
    paths = {each.path for each in own}
    for each, use in uses:
        if not (each.path in paths and use.keys == each.sidecar.keys and not use.operands):
            twin = each._replace(sidecar=each.sidecar._replace(operands=use.operands))
            compiled.setdefault((each.path, twin.sidecar.column), twin)
    return tuple(compiled.values())
