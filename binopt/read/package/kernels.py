"""Read the objects of a package, and number those that are the same kernel alike."""

from __future__ import annotations

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from typing import Literal, NamedTuple

from ...base.findings import BinoptError, Finding, Span, error
from ...model import Param
from . import elf
from .containers import Container
from .folders import Folder, find_folders
from .sidecar import Sidecar, read_sidecar

_KINDS: dict[str | None, Literal["required", "dynamic", "optional"]] = {"required": "required", "dynamic": "dynamic"}


class BuiltObject(NamedTuple):
    name: str  # the file's stem
    size: int
    kernel: int  # equal, within one folder, for objects that are the same kernel
    sidecar: Sidecar


class BuiltOperator(NamedTuple):
    folder: Folder
    span: Span
    objects: tuple[BuiltObject, ...]  # those that could be read, by name
    findings: tuple[Finding, ...]  # for damaged ones

    @property
    def params(self) -> tuple[Param, ...]:
        """The tensors that the sidecars list. One that is absent from every object has an empty name."""
        params = []
        for row in zip_longest(*(each.sidecar.operands for each in self.objects)):
            known = max(filter(None, row), key=lambda operand: operand.name is not None)
            params.append(Param(known.name or "", known.io, _KINDS.get(known.param_type, "optional")))
        return tuple(params)


class _Read(NamedTuple):
    size: int
    sidecar: Sidecar
    fingerprint: elf.Fingerprint


def kernel_folders(container: Container) -> list[Folder]:
    """Raises BinoptError if there is none."""
    if folders := find_folders(container.members):
        return folders
    if container.findings:
        raise BinoptError(container.findings[0])
    advice = (
        "binopt looks for op_impl/ai_core/tbe/kernel/<soc>/<op>/*.o, or a build's <soc>/<op>/*.o; "
        "a package built without ENABLE_BINARY_PACKAGE has none, and a .run installer has to be named itself"
    )
    raise error("not-an-operator", "the package holds no kernel objects", Span(container.path), advice)


def read_operator(container: Container, folder: Folder) -> BuiltOperator:
    return _FolderReader(container, folder).operator()


class _FolderReader:
    def __init__(self, container: Container, folder: Folder) -> None:
        self._container, self._folder = container, folder
        self._findings: list[Finding] = []

    def operator(self) -> BuiltOperator:
        read = {}
        for stem in self._folder.stems:
            with self._reporting():
                read[stem] = self._read(stem)
        identities = self._identities(read)
        numbers: dict[Hashable, int] = {}
        objects = tuple(
            BuiltObject(stem, each.size, numbers.setdefault(identities[stem], len(numbers)), each.sidecar)
            for stem, each in read.items()
            if stem in identities
        )
        return BuiltOperator(self._folder, self._container.span(self._folder.directory), objects, tuple(self._findings))

    def _member(self, stem: str, suffix: str = ".o") -> str:
        return posixpath.join(self._folder.directory, stem + suffix)

    def _read(self, stem: str) -> _Read:
        span = self._container.span(self._member(stem))
        if self._member(stem, ".json") not in self._container.members:
            raise error("unreadable-input", f"the object has no sidecar {stem}.json", span)
        sidecar = read_sidecar(self._container, self._member(stem, ".json"))
        data = self._container.read(self._member(stem))
        fingerprint = elf.fingerprint(data, sidecar.kernel_name, span)
        if sidecar.sha256 and sidecar.sha256.lower() != hashlib.sha256(data).hexdigest():
            message = "the object's SHA-256 is not the one in its sidecar, so it changed after it was compiled"
            self._report(Finding("object-damaged", message, span, "it is compared as it is; build the package again"))
        return _Read(len(data), sidecar, fingerprint)

    def _identities(self, read: dict[str, _Read]) -> dict[str, Hashable]:
        alike = defaultdict(list)
        for stem, each in read.items():
            alike[each.sidecar.launch, each.fingerprint.contents].append(stem)
        identities: dict[str, Hashable] = {}
        for key, stems in alike.items():
            if len({read[stem].fingerprint.tables for stem in stems}) == 1:
                identities.update(dict.fromkeys(stems, key))
                continue
            for stem in stems:
                with self._reporting():
                    name = self._member(stem)
                    data, span = self._container.read(name), self._container.span(name)
                    identities[stem] = key, elf.linkage(data, read[stem].sidecar.kernel_name, span)
        return identities

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except BinoptError as problem:
            code = "limit-exceeded" if problem.finding.code == "limit-exceeded" else "object-damaged"
            self._report(replace(problem.finding, code=code, help="the object is left out; build the package again"))

    def _report(self, finding: Finding) -> None:
        self._findings.append(replace(finding, op=self._folder.op, soc=self._folder.soc))
