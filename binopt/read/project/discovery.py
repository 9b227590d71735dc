"""Find the files of a project: definitions by content, and prototypes."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from ...base.findings import BinoptError, Finding, Span
from .config import Config, config_for
from .sources import HEADER_SUFFIXES, SOURCE_SUFFIXES, Sources, discovered, host_of, is_source, searchable, walk
from .tree import SourceTree

__all__ = ["HEADER_SUFFIXES", "SOURCE_SUFFIXES", "Found", "discover", "identity", "searchable", "span_of", "walk"]

_ADDS = re.compile(rb"OP_ADD\b")
_DERIVES = re.compile(rb"public\s+(?:::)?(?:\w+\s*::\s*)*OpDef\b")
_PROTOTYPE = re.compile(rb'"\s*(?:in|out)put_desc\s*"', re.I)
_SETTINGS = frozenset({"binopt.toml", "pyproject.toml", ".git"})  # names that may change the settings
_OTHER_JSON = re.compile(rb'"(?:case_name|op_list)"')


class Found(NamedTuple):
    definitions: list[str]
    prototypes: list[str]
    findings: list[Finding]


def span_of(path: str, match: re.Match[bytes]) -> Span:
    """Where a match in a file's `searchable` bytes lies."""
    return Span(path, match.string.count(b"\n", 0, match.start()) + 1)


def identity(path: str) -> tuple[str, str | None]:
    """Equal for two names of one file, unless they are in different operators, which compile different kernels."""
    if "\0" in path:
        return path, None
    real = os.path.realpath(path)
    host = host_of(path) or host_of(real)
    return real, host and os.path.realpath(os.path.dirname(host))


def discover(tree: SourceTree, root: str, exclude: Sequence[str] = ()) -> Found:
    findings: list[Finding] = []
    sources = Sources(root, _Exclusions(tree, exclude, findings))
    findings += sources.failures
    sources.failures.clear()
    defining = [path for path, data in sources.building.items() if _defines(path, data)]
    wanted = {*sources.users(defining), *sources.registering, *sources.macro_made}
    wanted.update(path for path in sources.code if path.endswith("_def.cpp") and host_of(path))
    prototypes = [path for path in sources.paths if _is_prototype(path, sources.failures)]
    for failure in sources.failures:  # only a file that is named like an operator's is likely to be one if it is huge
        path = os.path.normpath(failure.path or "")
        if path.lower().endswith(("_def.cpp", "op.json")) or (
            failure.code != "limit-exceeded" and (is_source(path) or path.lower().endswith(".json"))
        ):
            findings.append(Finding(failure.code, failure.message, Span(path)))
    discovered(tree)[os.path.abspath(root)] = list(map(os.path.abspath, sources.registering))
    return Found(_distinct([path for path in sources.code if path in wanted]), _distinct(prototypes), findings)


def _defines(path: str, data: bytes) -> bool:
    """A class in a header is an operator only through an OP_ADD."""
    return bool(_ADDS.search(data) or (is_source(path) and _DERIVES.search(data)))


def _is_prototype(path: str, failures: list[Finding]) -> bool:
    if not path.lower().endswith(".json"):
        return False
    name = os.path.basename(path).lower()
    if name.startswith(".") or name.endswith("_binary.json"):
        return False
    try:
        data = searchable(path)
    except BinoptError as failure:
        failures.append(failure.finding)
        return False
    return name == "op.json" or bool(_PROTOTYPE.search(data) and not _OTHER_JSON.search(data))


def _distinct(paths: Sequence[str]) -> list[str]:
    first: dict[object, str] = {}
    for path in map(os.path.normpath, paths):
        first.setdefault(identity(path), path)
    return list(first.values())


class _Exclusions:
    """What the settings in force in a directory exclude. Nothing is read under settings that are broken."""

    def __init__(self, tree: SourceTree, patterns: Sequence[str], findings: list[Finding]) -> None:
        self._tree, self._findings = tree, findings
        self._cwd = os.getcwd()
        self._given = Config(os.path.join(self._cwd, "binopt.toml"), exclude=tuple(patterns))
        self._in_force: dict[str, list[Config] | None] = {}  # by directory, those that exclude anything

    def __call__(self, folder: str, names: list[str]) -> list[str]:
        """The names in a directory that stay. Most directories have their parent's settings."""
        parent = folder.rpartition(os.sep)[0]
        inherits = (
            parent in self._in_force and _SETTINGS.isdisjoint(map(str.lower, names)) and not os.path.islink(folder)
        )
        configs = self._in_force[folder] = self._in_force[parent] if inherits else self._settings(folder)
        if not configs:
            return [] if configs is None else names
        folder = os.path.normpath(os.path.join(self._cwd, folder))
        return [name for name in names if not any(config.excludes(os.path.join(folder, name)) for config in configs)]

    def _settings(self, folder: str) -> list[Config] | None:
        try:
            own = config_for(self._tree, os.path.normpath(os.path.join(self._cwd, folder)))
        except BinoptError as failure:
            if failure.finding not in self._findings:
                self._findings.append(failure.finding)
            return None
        return [config for config in (self._given, own) if any(each.exclude for each in (config, *config.outer))]
