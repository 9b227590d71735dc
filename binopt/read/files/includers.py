"""Which files of a project may lead to a given one, through includes, links and names in CMake files.

This goes by text and file names alone, so it is quick. It may find too many files, and must never find too few.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache

from ...base.findings import BinoptError
from ...base.paths import is_within
from .index import HEADER_SUFFIXES, SOURCE_SUFFIXES, searchable, walk
from .layout import is_library

COMPILED = (*SOURCE_SUFFIXES, ".asc", ".c")
_INCLUDE = re.compile(rb'#[ \t]*include(?:_next)?(?:\s|\\|/\*[^\n]{0,200}?\*/)*("[^"\n]+|<[^>\n]+|(?<=\s)[A-Z_]{2})')
_BUILDS = re.compile(rb"Op(?:Def|ParamDef|AICore)|OP_ADD")
_NOT_DEVICE_CODE = re.compile(r"/op_?(?:host|api|graph|kernel_aicpu)/(?!.*op_kernel/)")
_NO_KERNEL_CODE = frozenset({"docs", "examples", "op_graph", "framework", "op_kernel_aicpu"})  # beside an op_host/


def is_cmake(path: str) -> bool:
    return path.lower().endswith(("cmakelists.txt", ".cmake"))


def content(path: str) -> bytes:
    """Empty for a file that cannot be read; whoever needs the file reports that."""
    try:
        return searchable(path)
    except BinoptError:
        return b""


class Includers:
    """All paths are absolute."""

    def __init__(self, roots: Collection[str]) -> None:
        self._links: list[tuple[str, str]] = []
        walks = (walk(root, lambda _: False, lambda _: None, _worth_listing, self._note_link) for root in roots)
        self.files = {path for paths in walks for path in paths}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._includes: dict[str, list[tuple[str, str]]] = defaultdict(list)  # by file name: includer, and spelling
        self._computing: list[str] = []  # files that include whatever a macro says
        for path in self.files:
            self._by_name[path.rpartition(os.sep)[2]].append(path)
        self._scripts = {path: content(path) for path in self.files if is_cmake(path)}
        libraries = tuple(root + os.sep for root in roots if is_library(root))
        _closure(
            (path for path in self.files if path.lower().endswith(COMPILED) and _is_start(path, libraries)), self._read
        )

    def leading_to(self, paths: Iterable[str]) -> set[str]:
        """The files themselves, and all that may lead to one."""
        return _closure((each for path in paths for each in (path, os.path.realpath(path))), self._users)

    def included_by(self, paths: Iterable[str]) -> set[str]:
        """The files themselves, and all that they may include."""

        def included(path: str) -> Iterator[str]:
            for spelling, name in map(_spelled, _INCLUDE.findall(content(path))):
                yield from (each for each in self._by_name.get(name, ()) if self._may_mean(path, spelling, each))

        return _closure(paths, included)

    def _note_link(self, path: str) -> None:
        if not is_within(path, target := os.path.realpath(path)):
            self._links.append((path, target))

    def _read(self, path: str) -> Iterator[str]:
        """Note what a file includes, and give the files that are to be read in turn."""
        for include in _INCLUDE.findall(content(path)):
            spelling, name = _spelled(include)
            if not name:
                yield from (each for each in self.files if not self._computing and each.endswith(HEADER_SUFFIXES))
                self._computing.append(path)
                continue
            if name not in self._includes:
                yield from self._by_name.get(name, ())
            self._includes[name].append((path, spelling))
            if name not in self._by_name and "/" in spelling[1:] and os.path.isfile(beside := _beside(path, spelling)):
                yield beside  # in a directory that is not searched, such as `stub`

    def _users(self, path: str) -> Iterator[str]:
        name = os.path.basename(path).removesuffix(".in")  # CMake makes x.h from x.h.in
        yield from (user for user, spelling in self._includes.get(name, ()) if self._may_mean(user, spelling, path))
        yield from (link + path[len(target) :] for link, target in self._links if self._shows(target, path))
        yield from self._computing if name.endswith((*COMPILED, *HEADER_SUFFIXES)) else ()
        folder = os.path.dirname(path)
        yield from self._mentions(f"{os.path.basename(folder)}/{name}" if name == "CMakeLists.txt" else name, path)
        home, inside, _ = (folder + os.sep).rpartition(f"{os.sep}op_kernel{os.sep}")
        if inside and name.endswith(COMPILED):  # another operator's build may take its kernel from here
            yield from self._mentions(f"{os.path.basename(home)}/op_kernel", path)

    def _mentions(self, name: str, path: str) -> Iterator[str]:
        """The CMake files that have the name: alone, or after a variable or a directory that the path has."""
        word, folders = os.fsencode(name), {b"", *os.fsencode(path).split(os.sep.encode())}
        for script, data in self._scripts.items():
            if word in data:
                pattern = rb"(?:(?<=/)(\w+)/|(?<![\w.+-]))%s(?![\w.+-])" % re.escape(word)
                yield from ([script] if not folders.isdisjoint(re.findall(pattern, data)) else [])

    @staticmethod
    def _shows(target: str, path: str) -> bool:
        return (path == target or path.startswith(target + os.sep)) and path.count(os.sep) < 64

    def _may_mean(self, includer: str, spelling: str, path: str) -> bool:
        """A build stages files elsewhere than they lie, so the directories of an include are only a hint."""
        beside = _beside(includer, spelling)
        if beside == path or path.endswith(".in"):
            return True
        if beside in self.files and ".." not in spelling and not _is_pooled(includer):
            return False
        wanted = [part for part in spelling.split("/") if part not in ("", ".", "..")]

        def fits(candidate: str) -> bool:
            parts = iter(candidate.split(os.sep))
            return all(part in parts for part in wanted)

        return fits(path) or not any(map(fits, self._by_name.get(wanted[-1], ())))


def _closure(paths: Iterable[str], step: Callable[[str], Iterable[str]]) -> set[str]:
    pending, found = list(paths), set()
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            pending += step(path)
    return found


def _beside(includer: str, spelling: str) -> str:
    return os.path.normpath(os.path.join(os.path.dirname(includer), spelling))


def _is_pooled(path: str) -> bool:
    """The kernel files of operators that have no CMake file may all be copied into one directory."""
    home, inside, _ = path.rpartition(f"{os.sep}op_kernel{os.sep}")
    return bool(inside) and not any(os.path.exists(f"{home}/{sub}/CMakeLists.txt") for sub in (".", "op_kernel"))


def _worth_listing(folder: str, names: list[str]) -> list[str]:
    """A file in one of the others is still found if a definition or a kernel includes it by a relative path."""
    if folder.endswith(f"{os.sep}op_host"):
        return [name for name in names if name != "config"]
    return [name for name in names if name not in _NO_KERNEL_CODE] if "op_host" in names else names


def _is_start(source: str, libraries: tuple[str, ...]) -> bool:
    """Whether it may be a kernel or a definition. CANN's libraries compile only `*_def.cpp` files as definitions."""
    if source.endswith("_def.cpp") or not _NOT_DEVICE_CODE.search(source):
        return True
    return not source.startswith(libraries) and _BUILDS.search(content(source)) is not None


@lru_cache(maxsize=4096)
def _spelled(include: bytes) -> tuple[str, str]:
    """The path, with a slash in front if it is not looked for beside the file; and its last part. Empty for a macro."""
    if include[:1] not in b'"<':
        return "", ""
    spelling = os.fsdecode(include).replace("\\", "/").replace("<", "/", 1).removeprefix('"')
    return spelling, spelling.rpartition("/")[2]
