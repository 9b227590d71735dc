"""What the build says about one operator."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Literal

from ...base.findings import Label
from ..files.cache import SourceTree, remembered
from ..files.folders import entries
from ..files.index import index_below
from ..files.layout import ancestry
from .record import Call, Doubt, Record, Written
from .values import MARK, may_equal

_LIKE_AN_OPTION = re.compile(r"\s*-(?:[DIU]|-?include|imacros|isystem)|ALL$")


class Build:
    def __init__(self, tree: SourceTree, folder: str, root: str, records: list[Record]) -> None:
        self._tree, self._records = tree, records
        self.folder, self.root = folder, root

    def is_own(self, directory: str) -> bool:
        """Whether the directory is the operator's, or lies in it."""
        return (directory + "/").startswith(self.folder + "/")

    def is_shared(self, directory: str) -> bool:
        """Whether it is the operator's own or above it."""
        return self.is_own(directory) or self.folder.startswith(directory + "/")

    def calls(self, names: Collection[str]) -> list[Call]:
        """From every directory."""
        return self._calls("name", names)

    @property
    def calls_above(self) -> list[Call]:
        """From the directories that the operator's lies in."""
        return self._calls("directory", ancestry(self.folder, self.root)[1:])

    def _calls(self, field: Literal["name", "directory"], keys: Collection[str]) -> list[Call]:
        tables = (_calls_by(self._tree, record, field) for record in self._records)
        return [call for table in tables for key in keys for call in table.get(key, ())]

    @cached_property
    def own_calls(self) -> list[Call]:
        """One is certain only if it is so each time that its directory is entered."""
        own = self.folder + "/"
        found = [(rec, call) for rec in self._records for call in rec.calls if (call.directory + "/").startswith(own)]
        sure = Counter(
            key[1:] for key in {((record, c.visit), c.span, c.directory) for record, c in found if c.certain}
        )

        def visits(directory: str) -> int:
            return sum(record.visits[directory] for record in self._records)

        return [
            call._replace(
                certain=call.certain
                and sure[call.span, call.directory] >= max(visits(call.directory), visits(self.folder))
            )
            for _, call in found
        ]

    def doubt(self, op_type: str, from_afar: bool) -> Doubt | None:
        """The first thing that is not understood and could reach the operator.

        Options can come `from_afar`, from any directory. The key mode and the routes are set in the operator's own.
        """
        for record in self._records:
            for doubt in record.doubts:
                if doubt.words is None:
                    reaches = from_afar or self.is_shared(doubt.directory)
                elif self.is_own(doubt.directory) or (from_afar and self.is_shared(doubt.directory)):
                    reaches = True
                else:
                    reaches = op_type in doubt.words or (from_afar and any(map(_LIKE_AN_OPTION.match, doubt.words)))
                if reaches:
                    return doubt
        return None

    def versions(self, name: str) -> list[Written]:
        """The files of this name that the build may write, wherever that is."""
        found = [
            *self._written.get(name, ()),
            *(each for each in self._written.get(MARK, ()) if may_equal(os.path.basename(each.path), name)),
        ]
        found = [each for each in found if not each.installed or self.is_own(each.directory)]
        return [each._replace(source=source) for each in found for source in self._sources(each, name)]

    def _sources(self, written: Written, name: str) -> Sequence[str | None]:
        if written.source and entries(self._tree, written.source):
            return index_below(self._tree, written.source).named(name)
        return [written.source]

    @cached_property
    def _written(self) -> dict[str, list[Written]]:
        first, *others = (_by_file_name(self._tree, record) for record in self._records)
        for more in filter(None, others):
            first = first | {name: first.get(name, []) + found for name, found in more.items()}
        return first

    @cached_property
    def files(self) -> tuple[str, ...]:
        """Those that were read in the operator's directories and above them."""
        own = self.folder + "/"
        found = [
            files
            for record in self._records
            for directory, files in record.files.items()
            if own.startswith(directory + "/") or directory.startswith(own)
        ]
        return tuple(dict.fromkeys(path for files in found for path in files))

    @property
    def trusted(self) -> list[Label]:
        return [label for record in self._records for label in record.trusted]


def operator_build(tree: SourceTree, folder: str, host: bool = False) -> Build:
    """Of the operator in `folder`. With `host`, it has the calls that set options for the host's compiler too."""
    return _build(tree, folder, host)


@remembered
def _build(tree: SourceTree, folder: str, host: bool) -> Build:
    from .project import evaluate_for

    return Build(tree, folder, *evaluate_for(tree, folder, host))


@remembered
def _calls_by(tree: SourceTree, record: Record, field: Literal["name", "directory"]) -> dict[str, list[Call]]:
    found: dict[str, list[Call]] = {}
    for call in record.calls:
        found.setdefault(getattr(call, field), []).append(call)
    return found


@remembered
def _by_file_name(tree: SourceTree, record: Record) -> dict[str, list[Written]]:
    """Those whose name is not wholly known are under MARK."""
    found: dict[str, list[Written]] = {}
    for each in record.written:
        name = os.path.basename(each.path)
        found.setdefault(MARK if MARK in name else name, []).append(each)
    return found
