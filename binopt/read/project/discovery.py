"""Find the files of a project: definitions by content, and prototypes."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...base.findings import BinoptError, Finding, Span
from ...base.paths import is_within
from ..text import decode, read_bytes
from .config import Config, config_for
from .tree import SourceTree

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++")
HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".hxx", ".inc", ".inl")

_PASSED_OVER = re.compile(
    r"\..*|tests?|testcases?|unit_?tests?|ut|st|mocks?|stubs?|node_modules|site-packages|__pycache__"
    r"|build|build[-_]out|build-.*|cmake-build-.*|binopt-build|_CPack_Packages",
    re.I,
)
_BUILD_MARKS = frozenset({"CMakeCache.txt", "pyvenv.cfg", ".binopt-build"})
_DEFINITION = re.compile(rb"OP_ADD\s*\(|public\s+(?:::)?(?:\w+\s*::\s*)*OpDef\b")
_PROTOTYPE = re.compile(rb'"\s*(?:in|out)put_desc\s*"', re.I)
_OTHER_JSON = re.compile(rb'"(?:case_name|op_list)"')


class Found(NamedTuple):
    definitions: list[str]
    prototypes: list[str]
    findings: list[Finding]


def walk(root: str, skip: Callable[[str], bool], complain: Callable[[Finding], None]) -> Iterator[str]:
    """The files under `root` in a fixed order, without build output and tests.

    A link to a directory is followed once the real ones are done, if it leads somewhere new: so loops end, and a
    file keeps its real name.
    """
    pending, seen = [root], set()
    links: list[str] = []
    while pending or links:
        folder = pending.pop() if pending else links.pop(0)
        try:
            status = os.stat(folder)
            if (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as cause:
            complain(Finding("unreadable-input", f"cannot list the directory: {cause.strerror}", Span(folder)))
            continue
        if folder != root and any(entry.name in _BUILD_MARKS for entry in entries):
            continue
        below = []
        for entry in entries:
            if skip(entry.path):
                continue
            if not entry.is_symlink() and entry.is_dir():
                below += [] if _PASSED_OVER.fullmatch(entry.name) else [entry.path]
            elif not entry.is_symlink() or os.path.isfile(entry.path):
                yield entry.path
            elif os.path.isdir(entry.path) and not _PASSED_OVER.fullmatch(entry.name):
                links += [] if is_within(os.path.realpath(root), os.path.realpath(entry.path)) else [entry.path]
        pending += reversed(below)


def searchable(path: str) -> bytes:
    """The file's bytes, in which ASCII words can be searched for even if it is saved as UTF-16."""
    data = read_bytes(path)
    return decode(path, data).text.encode("utf-8", "replace") if b"\0" in data[:64] else data


def span_of(path: str, match: re.Match[bytes]) -> Span:
    """Where a match in a file's `searchable` bytes lies."""
    return Span(path, match.string.count(b"\n", 0, match.start()) + 1)


def discover(tree: SourceTree, root: str, exclude: Sequence[str] = ()) -> Found:
    found = Found([], [], [])
    real_paths = set()
    for path in map(os.path.normpath, walk(root, _Exclusions(tree, exclude, found.findings), found.findings.append)):
        name = os.path.basename(path).lower()
        if name.startswith(".") or not name.endswith((*SOURCE_SUFFIXES, ".json")) or name.endswith("_binary.json"):
            continue
        try:
            data = searchable(path)
        except BinoptError as failure:
            if failure.finding.code != "limit-exceeded" or name.endswith(("_def.cpp", "op.json")):
                found.findings.append(failure.finding)
            continue
        if name.endswith(".json"):
            wanted = name == "op.json" or bool(_PROTOTYPE.search(data) and not _OTHER_JSON.search(data))
        else:
            wanted = (b"OP_ADD" in data or b"OpDef" in data) and _DEFINITION.search(data) is not None
        if wanted and (real := os.path.realpath(path)) not in real_paths:
            real_paths.add(real)
            (found.prototypes if name.endswith(".json") else found.definitions).append(path)
    return found


class _Exclusions:
    """Whether the settings in force at a path exclude it. Nothing is read under settings that are broken."""

    def __init__(self, tree: SourceTree, patterns: Sequence[str], findings: list[Finding]) -> None:
        self._tree, self._findings = tree, findings
        self._cwd = os.getcwd()
        self._given = Config(os.path.join(self._cwd, "binopt.toml"), exclude=tuple(patterns))

    def __call__(self, path: str) -> bool:
        path = os.path.normpath(os.path.join(self._cwd, path))
        try:
            return self._given.excludes(path) or config_for(self._tree, os.path.dirname(path)).excludes(path)
        except BinoptError as failure:
            if failure.finding not in self._findings:
                self._findings.append(failure.finding)
            return True
