"""The index of a project's files: by name, by what they mention, and by what they include."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from ...base.bitset import positions
from ...base.findings import BinoptError, Finding
from ...base.parallel import cores, map_in_order
from .cache import SourceTree, searched
from .cxx import WORD, blanked
from .folders import Listing, walk
from .includers import Includers
from .kinds import ARCHIVE_SUFFIXES, kind_of
from .layout import OPERATOR_PARTS, is_system_or_home_folder, operator_around, owners_near, project_around
from .marks import Mark, Scan, scan
from .text import content, read_text

_MANY_FILES = 2000
_BATCH = 32  # files


class Index:
    """Paths are absolute. Nothing is read before it is asked for, and no file is scanned twice in a run."""

    def __init__(self, tree: SourceTree, files: Iterable[str], unlisted: Sequence[Finding] = ()) -> None:
        self._tree, self.files, self._unlisted = tree, list(files), unlisted
        self._by_identity: dict[str, dict[object, list[str]]] = {}
        self._by_owner: dict[Mark, dict[str | None, list[str]]] = {}
        self._words: dict[Mark, dict[str, list[str]]] = {}

    def named(self, name: str) -> Sequence[str]:
        return self.by_name.get(name, ())

    def ending_like(self, include: str) -> dict[str, str]:
        """The files whose paths end like the include, each with the directory before that ending."""
        ending = os.sep + os.path.normpath(include).replace(os.pardir + os.sep, "")
        return {
            path: path.removesuffix(ending) for path in self.named(os.path.basename(ending)) if path.endswith(ending)
        }

    def names_of(self, path: str) -> Sequence[str]:
        """Every name that links give a file here, if it has the same suffix."""
        suffix = os.path.splitext(path)[1]
        if suffix not in self._by_identity:
            same_suffix = [each for each in self.files if each.endswith(suffix)]
            groups = positions(map(file_identity, same_suffix))
            self._by_identity[suffix] = {key: [same_suffix[at] for at in group] for key, group in groups.items()}
        return self._by_identity[suffix].get(file_identity(path), ())

    def having(self, mark: Mark) -> Sequence[str]:
        return self._by_mark.get(mark, ())

    def near(self, home: str, mark: Mark) -> list[str]:
        """The files with the mark that are not in the folder of another operator than the one at `home`."""
        return [path for owner in owners_near(home) for path in self.owned_by(owner, mark)]

    def owned_by(self, home: str | None, mark: Mark) -> Sequence[str]:
        """The files with the mark in the operator's folder `home`; for None, those in no operator's folder."""
        if mark not in self._by_owner:
            self._by_owner[mark] = defaultdict(list)
            for path in self.having(mark):
                self._by_owner[mark][operator_around(self._tree, os.path.dirname(path))].append(path)
        return self._by_owner[mark].get(home, ())

    def mentioning(self, word: str, mark: Mark | None = None) -> Sequence[str]:
        """The files of any kind that have a word outside C++ comments. With no `mark`, each call reads them all."""
        if mark is None:
            found = (path for path in self.files if kind_of(path) != "inert" and word.encode() in content(path))
            return [path for path in found if word in WORD.findall(code_of(path))]
        if mark not in self._words:
            self._words[mark] = self.by_word(self.having(mark))
        return self._words[mark].get(word, ())

    @staticmethod
    def by_word(files: Iterable[str]) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in files:
            for word in set(WORD.findall(code_of(path))):
                found[word].append(path)
        return dict(found)

    @cached_property
    def includers(self) -> Includers:
        return Includers(self.by_name, {path: found.includes for path, found in self._scans() if found.includes})

    @cached_property
    def archives(self) -> list[str]:
        return [path for path in self.files if path.lower().endswith(ARCHIVE_SUFFIXES)]

    @cached_property
    def failures(self) -> list[Finding]:
        """The folders and files that could not be searched."""
        return [*self._unlisted, *(found.failure for _, found in self._scans() if found.failure)]

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.files:
            found[path[path.rfind(os.sep) + 1 :]].append(path)
        return dict(found)

    @cached_property
    def _by_mark(self) -> dict[Mark, list[str]]:
        found = defaultdict(list)
        for path, each in self._scans():
            for mark in each.marks:
                found[mark].append(path)
        return dict(found)

    def _scans(self) -> Iterator[tuple[str, Scan]]:
        known = scans(self._tree)
        for path in self.files:
            if path not in known:
                known[path] = scan(path)
            yield path, known[path]


@searched
def scans(tree: SourceTree) -> dict[str, Scan]:
    """Those that are done, by path."""
    return {}


@searched
def index_below(tree: SourceTree, folder: str) -> Index:
    """Whatever the settings exclude: what is not checked can still be a hazard."""

    def own_parts(each: str, found: Listing) -> Listing:
        return found._replace(folders=tuple(OPERATOR_PARTS.intersection(found.folders))) if each == folder else found

    is_shared = is_system_or_home_folder(folder) and not os.path.exists(os.path.join(folder, "CMakeLists.txt"))
    unlisted: list[Finding] = []
    return Index(tree, list(walk(tree, folder, unlisted, own_parts if is_shared else None)), unlisted)


def scan_ahead(tree: SourceTree, folder: str, jobs: int | None) -> None:
    """Scan the files of a large tree on several cores. Otherwise one would do it, while the others wait."""
    known = scans(tree)
    files = [path for path in index_below(tree, folder).files if path not in known] if (jobs or cores()) > 1 else []
    if len(files) >= _MANY_FILES:
        batches = [files[start : start + _BATCH] for start in range(0, len(files), _BATCH)]
        for batch, found in zip(batches, map_in_order(_scan_batches, batches, jobs), strict=True):
            known.update(zip(batch, found))


def _scan_batches(batches: Sequence[Sequence[str]]) -> list[list[Scan]]:
    return [list(map(scan, batch)) for batch in batches]


def project_index(tree: SourceTree, folder: str) -> Index:
    """Of everything that may build or call the operators in `folder`."""
    return index_below(tree, project_around(tree, folder).top)


def file_identity(path: str) -> object:
    """Equal for all the names of one file."""
    try:
        status = os.stat(path)
    except OSError:
        return path
    return status.st_dev, status.st_ino


def code_of(path: str) -> str:
    """A file's text; for C++, with its comments blanked. Empty if it cannot be read: `failures` has that."""
    try:
        text = read_text(path).text
    except BinoptError:
        return content(path).decode("latin-1")
    return text if kind_of(path) == "script" else blanked(text).code
