"""The files in `kernel/config/<soc>/`, by which a call finds its object. Their paths are relative to `kernel/`."""

from __future__ import annotations

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal, NamedTuple

from ...base.findings import BinoptError, Finding
from ..files.text import Text
from .folders import TBE
from .members import Container
from .sidecar import Operand, operands, parse_json_object, read_member_text, simplified_keys

Kind = Literal["keys", "relocatable", "columns"]  # binary_info_config.json, its twin for super kernels, <op>.json

INDEX = re.compile(rf"{TBE}/kernel/config/(?P<soc>[^/]+)/(?P<library>[^/]+/)?[^/]+\.json", re.S)
KEYED_FILES: dict[Kind, str] = {"keys": "binary_info_config.json", "relocatable": "relocatable_kernel_info_config.json"}

_PATH = re.compile(r'("(?:binPath|jsonPath|jsonFilePath)"\s*:\s*)("(?:[^"\\]|\\.)*")')
_MODES = ("high_performance", "high_precision", "support_out_of_bound_index")


class Entry(NamedTuple):
    table: str  # the operator's type; empty in <op>.json
    paths: dict[str, str]  # binPath and jsonPath, or jsonFilePath
    rest: dict[str, Any]  # all else that it says


class Index(NamedTuple):
    root: str  # its `kernel/`
    soc: str
    kind: Kind
    text: Text
    entries: tuple[Entry, ...]
    frame: dict[str, Any]  # all that it says outside of the entries
    library: str  # "ops_nn/" in the toolkit's own packages, whose paths may leave that directory out
    whole: bool  # it has no path outside of the entries

    def with_paths(self, change: Callable[[str], str]) -> str:
        """The text, in which only the paths are changed."""

        def changed(match: re.Match[str]) -> str:
            new = change(old := json.loads(match[2]))
            return match[0] if new == old else match[1] + json.dumps(new)

        return _PATH.sub(changed, self.text.text)

    def object_of(self, path: str) -> str:
        """The object that a path stands for: its name in the container, without `.o`."""
        return self.root + (path[:-2] if path.endswith(".o") else path.removesuffix(".json"))


class Use(NamedTuple):
    """An object, and the column for which an index names it."""

    path: str  # without `.o`
    keys: tuple[str, ...]
    operands: tuple[Operand, ...]  # empty if the indexes do not say


def kind_of(name: str) -> Kind:
    return next((kind for kind, file in KEYED_FILES.items() if posixpath.basename(name) == file), "columns")


def below_kernel(name: str) -> str:
    """A file's name as an index would have it."""
    return name.rpartition("/tbe/kernel/")[2]


def mode_in(path: str) -> str | None:
    """A launcher takes the implementation mode from the sidecar's path, if that names one."""
    return next((mode for mode in _MODES if mode in path), None)


class Indexes:
    def __init__(self, container: Container) -> None:
        self._container = container
        self._matches = {match[0]: match for match in map(INDEX.fullmatch, container.members) if match}
        self._read: dict[str, Index | Finding | None] = {}

    def read(self, name: str) -> Index | Finding | None:
        """A finding if the file is not even JSON, and None if it is not laid out as an index."""
        if name not in self._read:
            try:
                self._read[name] = _index(self._matches[name], read_member_text(self._container, name))
            except BinoptError as problem:
                self._read[name] = problem.finding
            except ValueError:
                self._read[name] = None
        return self._read[name]

    @cached_property
    def files(self) -> dict[str, Index]:
        """Those that binopt understands in full. To `shrink`, any other is a file like any other."""
        return {name: index for name in self._matches if isinstance(index := self.read(name), Index) and index.whole}

    @cached_property
    def damaged(self) -> dict[tuple[str, str | None], Finding]:
        """By `kernel/` and SoC: one that is not even JSON."""
        return {
            (f"{match['tbe']}/kernel/", match["soc"]): finding
            for name, match in self._matches.items()
            if isinstance(finding := self.read(name), Finding)
        }

    @cached_property
    def objects(self) -> set[str]:
        """All that are named, without `.o`."""
        entries = ((index, entry) for index in self.files.values() for entry in index.entries)
        return {index.object_of(path) for index, entry in entries for path in entry.paths.values()}

    @cached_property
    def uses(self) -> dict[str, list[Use]]:
        """By the directory of the operator, on the SoC of the index.

        Only <op>.json has the columns. A relocatable twin has the keys and the rank of its ordinary object.
        """
        uses: dict[str, list[Use]] = defaultdict(list)
        columns: dict[tuple[str, tuple[str, ...]], list[Use]] = defaultdict(list)
        twins: dict[tuple[str, tuple[str, ...]], list[Use]] = defaultdict(list)
        for index in self.files.values():
            for home, use in _named(index):
                if use.path + ".o" not in self._container.members:
                    continue
                if index.kind == "relocatable":
                    twins[home, use.keys].append(use)
                elif use.operands:
                    columns[home, use.keys].append(use)
                    uses[home].append(use)
        for (home, keys), group in twins.items():
            ordinary = columns.get((home, keys), [])
            paired = (twin._replace(operands=each.operands) for twin, each in zip(group, ordinary))
            uses[home] += paired if len(group) == len(ordinary) else group
        return uses


def _named(index: Index) -> Iterator[tuple[str, Use]]:
    for entry in index.entries if index.kind != "keys" else ():
        path = next(iter(entry.paths.values()))
        home = posixpath.dirname(f"{index.root}{index.soc}/{path.partition('/')[2]}")
        with suppress(ValueError):
            yield home, Use(index.object_of(path), simplified_keys(entry.rest), operands(entry.rest))


def _index(match: re.Match[str], text: Text) -> Index:
    """Raises ValueError or BinoptError."""
    frame, kind = parse_json_object(text), kind_of(match[0])
    entries = []
    if kind == "columns":
        for entry in _objects(frame.pop("binList", None)):
            (info,) = _objects([entry.get("binInfo")])
            entries.append(Entry("", _take(info, "jsonFilePath"), entry))
    else:
        for name, table in zip(frame, _objects(list(frame.values()))):
            listed = _objects(table.pop("binaryList", []))
            entries += [Entry(name, _take(entry, "binPath", "jsonPath"), entry) for entry in listed]
    written = sorted(json.loads(path) for _, path in _PATH.findall(text.text))
    whole = written == sorted(path for entry in entries for path in entry.paths.values())
    root = f"{match['tbe']}/kernel/"
    return Index(root, match["soc"], kind, text, tuple(entries), frame, match["library"] or "", whole)


def _objects(value: object) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise ValueError("not a list of objects")
    return value


def _take(entry: dict[str, Any], *fields: str) -> dict[str, str]:
    paths = {field: entry.pop(field) for field in fields if field in entry}
    if not paths or not all(isinstance(path, str) for path in paths.values()):
        raise ValueError("an entry has no path")
    return paths
