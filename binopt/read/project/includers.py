"""Which files of a project may lead to a given one, through includes, links and names in CMake files.

This goes by text and file names alone, so it is quick. It may find too many files, and must never find too few.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ...base.findings import BinoptError
from ...base.paths import is_within
from .sources import HEADER_SUFFIXES, SOURCE_SUFFIXES, searchable, walk

COMPILED = (*SOURCE_SUFFIXES, ".asc", ".c")
_INCLUDE = re.compile(rb'include(?:_next)?(?:\s|\\|/\*[^\n]{0,200}?\*/)*(?:"([^"\n]+)"|<([^>\n]+)>)')
_BUILDS = re.compile(rb"Op(?:Def|ParamDef|AICore)")
_COMPUTED = re.compile(rb"#[ \t]*include[ \t]+[A-Za-z_]")
_WORD = re.compile(rb"[\w.+/-]+")
_HOST_ONLY = re.compile(r"/op_?(?:host|api|graph)/(?!.*op_kernel/)")


def is_cmake(path: str) -> bool:
    return path.lower().endswith(("cmakelists.txt", ".cmake"))


def content(path: str) -> bytes:
    """Empty for a file that cannot be read; whoever needs the file reports that."""
    with contextlib.suppress(BinoptError):
        return searchable(path)
    return b""


class Includers:
    """All paths are absolute."""

    def __init__(self, roots: Iterable[str]) -> None:
        self._links: list[tuple[str, str]] = []
        self.files = {path for root in roots for path in walk(root, self._note_link, lambda _: None)}
        self.has_operators = False
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._includes: dict[str, list[tuple[str, str]]] = defaultdict(list)  # by file name: includer, and spelling
        self._mentions: dict[str, list[str]] = defaultdict(list)  # by word: the CMake files that have it
        self._computing: list[str] = []  # files that include whatever a macro says
        for path in self.files:
            self._by_name[os.path.basename(path).lower()].append(path)
        self._read_sources()
        for path in filter(is_cmake, self.files):
            for word in set(_WORD.findall(content(path))):
                for part in _names_in(word.decode().lower()) if b"." in word or b"/" in word else ():
                    self._mentions[part].append(path)

    def leading_to(self, paths: Iterable[str]) -> set[str]:
        """The files themselves, and all that may lead to one."""
        pending = [each for path in paths for each in (path, os.path.realpath(path))]
        found: set[str] = set()
        while pending:
            if (path := pending.pop()) not in found:
                found.add(path)
                pending += self._users(path)
        return found

    def _note_link(self, path: str) -> bool:
        if os.path.islink(path) and not is_within(path, target := os.path.realpath(path)):
            self._links.append((path, target))
        return False

    def _read_sources(self) -> None:
        """Definitions and kernels, then all that they may include. Other host code bears on no kernel binary."""
        pending: list[str] = []
        done = set()
        for path in (path for path in self.files if path.lower().endswith(COMPILED)):
            data = content(path)
            self.has_operators |= (is_definition := _BUILDS.search(data) is not None or b"OP_ADD" in data)
            if is_definition or path.endswith("_def.cpp") or not _HOST_ONLY.search(path):
                done.add(path)
                pending += self._read(path, data)
        self.has_operators |= "op.json" in self._by_name
        while pending:
            if (path := pending.pop()) not in done:
                done.add(path)
                pending += self._read(path, content(path))

    def _read(self, path: str, data: bytes) -> Iterator[str]:
        if _COMPUTED.search(data):
            self._computing.append(path)
            yield from self.files if len(self._computing) == 1 else ()
        for quoted, angled in _INCLUDE.findall(data):
            spelling = os.fsdecode(quoted or angled).replace("\\", "/")
            name = spelling.rpartition("/")[2].lower()
            if name not in self._includes:
                yield from self._by_name.get(name, ())
            self._includes[name].append((path, spelling if quoted else "/" + spelling))
            if quoted and name not in self._by_name and os.path.isfile(beside := _beside(path, spelling)):
                yield beside  # in a directory that is not searched, such as `stub`

    def _users(self, path: str) -> Iterator[str]:
        name = os.path.basename(path).lower().removesuffix(".in")  # CMake makes x.h from x.h.in
        yield from (user for user, spelling in self._includes.get(name, ()) if self._may_mean(user, spelling, path))
        yield from (link + path[len(target) :] for link, target in self._links if self._shows(link, target, path))
        yield from self._computing if name.endswith((*COMPILED, *HEADER_SUFFIXES)) else ()
        folder = os.path.dirname(path).lower()
        if name == "cmakelists.txt":
            name = f"{os.path.basename(folder)}/{name}"
        yield from self._mentions.get(name, ())
        home, inside, _ = (folder + os.sep).rpartition(f"{os.sep}op_kernel{os.sep}")
        if inside and name.endswith(COMPILED):  # another operator's build may take its kernel from here
            yield from self._mentions.get(f"{os.path.basename(home)}/op_kernel", ())

    @staticmethod
    def _shows(link: str, target: str, path: str) -> bool:
        return (path == target or path.startswith(target + os.sep)) and path.count(os.sep) < 64

    def _may_mean(self, includer: str, spelling: str, path: str) -> bool:
        """A build stages files elsewhere than they lie, so the directories of an include are only a hint."""
        beside = _beside(includer, spelling)
        if beside == path or path.endswith(".in"):
            return True
        if beside in self.files and ".." not in spelling and not _is_pooled(includer):
            return False
        wanted = [part for part in spelling.lower().split("/") if part not in ("", ".", "..")]

        def fits(candidate: str) -> bool:
            parts = iter(candidate.lower().split(os.sep))
            return all(part in parts for part in wanted)

        return fits(path) or not any(map(fits, self._by_name.get(wanted[-1], ())))


def _beside(includer: str, spelling: str) -> str:
    return os.path.normpath(os.path.join(os.path.dirname(includer), spelling))


def _is_pooled(path: str) -> bool:
    """The kernel files of operators that have no CMake file may all be copied into one directory."""
    home, inside, _ = path.rpartition(f"{os.sep}op_kernel{os.sep}")
    return bool(inside) and not any(os.path.exists(f"{home}/{sub}/CMakeLists.txt") for sub in (".", "op_kernel"))


def _names_in(word: str) -> Iterator[str]:
    """What a path in a CMake file is found by: a file's name, or a directory with its parent."""
    parts = word.split("/")
    yield from (parts[-1], parts[-1] + ".cmake") if "." in parts[-1] or parts[1:] else ()
    yield from (f"{above}/{part}" for above, part in pairwise(parts) if part in ("op_kernel", "cmakelists.txt"))
