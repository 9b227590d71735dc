"""A package as a `Build`: each entry of its indexes is a call, and finds the files that CANN would load for it."""

from __future__ import annotations

import hashlib
import json
import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from ...base.findings import BinoptError, Span
from ...model import Column
from ...toolchain.build import Binary, Build
from . import elf
from .indexes import Entry, Index, Indexes, mode_in
from .kernels import BuiltObject
from .members import Container
from .sidecar import Sidecar, read_sidecar

ROUTES = ("generated", "launcher", "graph engine", "super kernel")

_Digest = TypeVar("_Digest")


class Load(NamedTuple):
    """The files that one route loads for an entry."""

    route: str
    field: str  # of the entry
    code: str
    sidecar: str


class Fault(NamedTuple):
    """Why a call does not reach a kernel."""

    cause: str  # the file's name completes it
    file: str


@dataclass(frozen=True)
class IndexedBuild(Build):
    """A call stands for one entry, at its position and with all that it says, so no two calls compete.

    In place of a type and a format, a binary's column has the names of its object and of its sidecar.
    """

    found: Mapping[tuple[Column, str], int] = field(default_factory=dict)  # by call and route

    def serving(self, call: Column, route: str, any_format: bool = False) -> list[int]:
        return [self.found[call, route]] if (call, route) in self.found else []

    def loaded_by(self, call: Column) -> Column | None:
        return next((self.binaries[at].column for route in ROUTES for at in self.serving(call, route)), None)


def file_names(column: Column) -> tuple[str, str]:
    """The object and the sidecar of a binary in an `IndexedBuild`."""
    return str(column.types[0]), str(column.formats[0])


class Kernels:
    """The objects and sidecars of a package, each parsed once. `known` are those that were read already."""

    def __init__(self, container: Container, known: Collection[BuiltObject] = ()) -> None:
        self.container = container
        self._sidecars: dict[str, Sidecar | None] = {each.path + ".json": each.sidecar for each in known}
        self._fingerprints = {(each.path + ".o", each.sidecar.kernel_name): each.fingerprint for each in known}
        self._hashes: dict[str, str | None] = {each.path + ".o": each.sha256 for each in known}

    def fault(self, code: str, name: str) -> Fault | None:
        """What keeps an object and a sidecar from being loaded together."""
        if name not in self.container.members:
            return Fault("the package lacks", name)
        if (sidecar := self.sidecar(name)) is None:
            return Fault("binopt cannot read", name)
        if code not in self.container.members:
            return Fault("the package lacks", code)
        if (sha256 := self._hash(code)) is None:
            return Fault("binopt cannot read", code)
        return None if sidecar.fits(sha256) else Fault("the sidecar's SHA-256 is not that of", code)

    def _hash(self, code: str) -> str | None:
        if code not in self._hashes:
            self._hashes[code] = None
            with suppress(BinoptError):
                self._hashes[code] = hashlib.sha256(self.container.read(code)).hexdigest()
        return self._hashes[code]

    def sidecar(self, name: str) -> Sidecar | None:
        """None if it is missing or damaged."""
        if name not in self._sidecars:
            self._sidecars[name] = None
            with suppress(BinoptError):
                self._sidecars[name] = read_sidecar(self.container, name) if name in self.container.members else None
        return self._sidecars[name]

    def launch(self, name: str) -> str:
        """What a launch reads in a sidecar. One that cannot be read equals no other."""
        sidecar = self.sidecar(name)
        return (sidecar.launch + sidecar.variant + sidecar.signature).hex() if sidecar else name

    def same_code(self, files: Column, other: Kernels, other_files: Column) -> bool:
        """Whether two binaries of an `IndexedBuild` are one kernel. Raises BinoptError."""
        sides = [(self, self._code(files)), (other, other._code(other_files))]
        one, two = (kernels._fingerprint(*code) for kernels, code in sides)
        if one.contents != two.contents or one.tables == two.tables:
            return one == two
        return len({kernels._digest(elf.linkage, *code) for kernels, code in sides}) == 1

    def _code(self, files: Column) -> tuple[str, str]:
        """The object's file, and the kernel's name."""
        code, name = file_names(files)
        return code, (self.sidecar(name) or read_sidecar(self.container, name)).kernel_name

    def _fingerprint(self, code: str, kernel_name: str) -> elf.Fingerprint:
        if (code, kernel_name) not in self._fingerprints:
            self._fingerprints[code, kernel_name] = self._digest(elf.fingerprint, code, kernel_name)
        return self._fingerprints[code, kernel_name]

    def _digest(self, step: Callable[[bytes, str, Span], _Digest], code: str, kernel_name: str) -> _Digest:
        return step(self.container.read(code), kernel_name, self.container.span(code))


def indexed_build(kernels: Kernels, indexes: Indexes) -> IndexedBuild:
    """An entry whose files are missing finds no binary."""
    container = kernels.container
    calls, found = [], {}
    numbers: dict[tuple[str, str], int] = {}
    for name, index in indexes.files.items():
        frame = _digest(index.frame)
        for position, entry in enumerate(index.entries):
            said = _digest([frame, entry.table, entry.rest])
            for route, field_name, code, sidecar in loads(kernels, index, entry):
                mode = mode_in(entry.paths[field_name]) if route == "launcher" else None
                place = f"{field_name} of entry {position + 1} in {container.relative(name)}"
                calls.append(call := Column((place,), (f"{route} {mode} {said}",)))
                if code in container.members and sidecar in container.members:
                    found[call, route] = numbers.setdefault((code, sidecar), len(numbers))
    binaries = tuple(Binary(Column((code,), (name,)), details=kernels.launch(name)) for code, name in numbers)
    return IndexedBuild(binaries, tuple(calls), found=found)


def loads(kernels: Kernels, index: Index, entry: Entry) -> Iterator[Load]:
    """CANN changes a suffix at its first occurrence in the path."""

    def placed(path: str) -> str:
        soc, _, rest = path.partition("/")
        if not rest.startswith(index.library):
            path = f"{soc}/{index.library}{rest}"
        return posixpath.normpath(index.root + path)

    def named_by(name: str) -> str:
        sidecar = kernels.sidecar(name)
        return posixpath.normpath(posixpath.join(posixpath.dirname(name), sidecar.object_file if sidecar else ""))

    for name, path in entry.paths.items():
        route = "super kernel" if index.kind == "relocatable" else "generated" if name == "binPath" else "graph engine"
        if name == "binPath":
            yield Load(route, name, placed(path), placed(path.partition(".o")[0] + ".json"))
        else:
            yield Load(route, name, named_by(placed(path)), placed(path))
        if name == "jsonFilePath":
            yield Load("launcher", name, placed(path.partition(".json")[0] + ".o"), placed(path))


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
