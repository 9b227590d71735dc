"""Find the files of a project: definitions by content, and prototypes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...base.findings import BinoptError, Finding, Span
from ...base.paths import is_within
from ..files.cache import SourceTree
from ..files.index import (
    SOURCE_SUFFIXES,
    Discovered,
    Sources,
    discovered,
    host_of,
    is_source,
    search_root,
    searchable,
    sources_in,
)
from ..files.layout import real_path
from ..files.text import Text
from .config import Config
from .settings import config_for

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
    return Text(path, match.string.decode("latin-1")).span(match.start())


def identity(tree: SourceTree, path: str) -> tuple[str, str | None]:
    """Equal for two names of one file, unless they are in different operators, which compile different kernels."""
    if "\0" in path:
        return path, None
    real = real_path(tree, path)
    host = host_of(path) or host_of(real)
    return real, host and real_path(tree, os.path.dirname(host))


def discover(tree: SourceTree, root: str, exclude: Sequence[str] = ()) -> Found:
    findings: list[Finding] = []
    top, exclusions = _absolute(root), _Exclusions(tree, exclude, findings)
    sources = Sources(top, exclusions, exclusions.links.add)
    unlisted = len(sources.failures)

    def named(path: str) -> str:
        """As the user would write it."""
        return os.path.normpath(root + os.sep + path[len(top) :])

    wanted = _definitions(sources)
    failures = list(sources.failures)
    prototypes = [named(path) for path in sources.named((".json",)) if _is_prototype(path, failures)]
    for failure in (*failures[:unlisted], *filter(_may_hide_operator, failures[unlisted:])):
        findings.append(replace(failure, span=Span(named(failure.path or top))))
    discovered(tree)[top] = Discovered(sources, complete=not exclusions.any)
    hosts = {None, *map(host_of, wanted)}
    # In an op_host with no definition so far, a macro from a header outside `root` may make one.
    lone = next((path for path in sources.code if is_source(path) and host_of(path) not in hosts), None)
    if lone and not is_within(project := search_root(tree, lone), top):
        wanted |= _definitions(sources_in(tree, project))
    definitions = (named(path) for path in sources.code if path in wanted)
    return Found(_distinct(tree, definitions), _distinct(tree, prototypes), findings)


def _may_hide_operator(failure: Finding) -> bool:
    """For a file that was not read. A huge one is likely to be an operator's only if it is named so."""
    endings = ("_def.cpp", "op.json") if failure.code == "limit-exceeded" else (*SOURCE_SUFFIXES, ".json")
    return (failure.path or "").lower().endswith(endings)


def _absolute(path: str) -> str:
    """`..` after a symbolic link leads elsewhere than it seems to."""
    short = os.path.abspath(path)
    return short if os.path.isdir(short) and os.path.samefile(short, path) else os.path.realpath(path)


def _definitions(sources: Sources) -> set[str]:
    defining = [path for path, data in sources.building.items() if _defines(path, data)]
    named = (path for path in sources.code if path.endswith("_def.cpp") and host_of(path))
    return {*sources.users(defining), *sources.registering, *sources.macro_made, *named}


def _defines(path: str, data: bytes) -> bool:
    """A class in a header is an operator only through an OP_ADD."""
    return bool(_ADDS.search(data) or (is_source(path) and _DERIVES.search(data)))


def _is_prototype(path: str, failures: list[Finding]) -> bool:
    name = os.path.basename(path).lower()
    if name.endswith("_binary.json"):
        return False
    try:
        data = searchable(path)
    except BinoptError as failure:
        failures.append(failure.finding)
        return False
    return name == "op.json" or bool(not _OTHER_JSON.search(data) and _PROTOTYPE.search(data))


def _distinct(tree: SourceTree, paths: Iterable[str]) -> list[str]:
    first: dict[object, str] = {}
    for path in paths:
        first.setdefault(identity(tree, path), path)
    return list(first.values())


class _Exclusions:
    """What the settings in force in a directory exclude. Nothing is read under settings that are broken."""

    def __init__(self, tree: SourceTree, patterns: Sequence[str], findings: list[Finding]) -> None:
        self._tree, self._findings = tree, findings
        self.any = False  # whether something may have been left out
        self.links: set[str] = set()  # the symbolic links that the walk has met
        self._given = Config(os.path.join(os.getcwd(), "binopt.toml"), exclude=tuple(patterns))
        self._in_force: dict[str, list[Config] | None] = {}  # by directory, those that exclude anything

    def __call__(self, folder: str, names: list[str]) -> list[str]:
        """The names in a directory that stay. Most directories have their parent's settings."""
        parent = folder.rpartition(os.sep)[0]
        inherits = parent in self._in_force and _SETTINGS.isdisjoint(map(str.lower, names)) and folder not in self.links
        configs = self._in_force[folder] = self._in_force[parent] if inherits else self._settings(folder)
        self.any |= configs != []
        if not configs:
            return [] if configs is None else names
        return [name for name in names if not any(config.excludes(os.path.join(folder, name)) for config in configs)]

    def _settings(self, folder: str) -> list[Config] | None:
        try:
            own = config_for(self._tree, folder)
        except BinoptError as failure:
            if failure.finding not in self._findings:
                self._findings.append(failure.finding)
            return None
        return [config for config in (self._given, own) if any(each.exclude for each in (config, *config.outer))]
