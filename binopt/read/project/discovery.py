"""Find the files that define operators: definitions and prototypes, both by their content."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...base.findings import BinoptError, Finding, Span
from ...base.paths import is_within
from ...base.wording import plain_name
from ..files.cache import SourceTree, searched
from ..files.folders import Listing, real_path, walk
from ..files.index import Index, code_of, project_index
from ..files.kinds import SOURCE_SUFFIXES, is_source, kind_of
from ..files.layout import KERNEL, ancestry, host_of, project_of
from ..files.marks import OPERATOR_MACRO
from ..files.text import searchable
from .config import Config
from .settings import config_for

# No operator is looked for in these. Hazards are.
_PASSED_OVER = re.compile(
    r"\..*|tests?|testcases?|unit_?tests?|ut|st|mocks?|stubs?"
    r"|build|build[-_]out|build-.*|cmake-build-.*|binopt-build|_CPack_Packages",
    re.I,
)
_PROTOTYPE = re.compile(rb'"\s*(?:in|out)put_desc\s*"', re.I)
_OTHER_JSON = re.compile(rb'"(?:case_name|op_list)"')
_NAMES = re.compile(rf'\b(?:class|struct)\s+(\w+)[\w\s]*:|"op"\s*:\s*"(\w+)|^\s*{OPERATOR_MACRO}([\w\s,]*)', re.M)


class Found(NamedTuple):
    definitions: list[str]
    prototypes: list[str]
    findings: list[Finding]


def identity(tree: SourceTree, path: str) -> tuple[str, str | None]:
    """Equal for two names of one file, unless they are in different operators, which compile different kernels."""
    if "\0" in path:
        return path, None
    real = real_path(tree, path)
    host = host_of(path) or host_of(real)
    return real, host and real_path(tree, os.path.dirname(host))


def discover(tree: SourceTree, root: str, exclude: Sequence[str] = ()) -> Found:
    """Paths start as `root` does."""
    findings: list[Finding] = []
    failures: list[Finding] = []
    top = absolute_folder(root)
    files = list(walk(tree, top, failures, _Wanted(tree, exclude, findings)))
    code = Index(tree, (path for path in files if kind_of(path) != "script"))

    def named(path: str) -> str:
        return os.path.normpath(root + os.sep + path[len(top) :])

    wanted = _definitions(code)
    unread = list(code.failures)
    prototypes = [named(path) for path in files if _is_prototype(path, unread)]
    for failure in (*failures, *filter(_may_hide_operator, unread)):
        findings.append(replace(failure, span=Span(named(failure.path or top))))
    hosts = {None, *map(host_of, wanted)}
    # In an op_host with no definition so far, a macro from a header outside `root` may make one.
    lone = next((path for path in code.files if is_source(path) and host_of(path) not in hosts), None)
    if lone and not is_within(around := project_of(tree, lone).top, top):
        wanted |= _definitions(project_index(tree, around))
    definitions = (named(path) for path in code.files if path in wanted)
    return Found(_distinct(tree, definitions), _distinct(tree, prototypes), findings)


@searched
def files_by_operator(tree: SourceTree, top: str) -> dict[str, list[str]]:
    """For the plain name of each operator that the project may have, its definitions and prototypes. None is read."""
    index, found = project_index(tree, top), defaultdict(list)
    for path in (*index.having("defines"), *(path for path in index.files if _is_prototype(path, []))):
        if not is_passed_over(path, top):
            words = {word for match in _NAMES.findall(code_of(path)) for word in re.findall(r"\w+", " ".join(match))}
            users = [path] if path.lower().endswith(".json") else filter(is_source, index.includers.leading_to([path]))
            for user in users:
                for name in set(map(plain_name, words)):
                    found[name].append(user)
    return dict(found)


def is_passed_over(path: str, top: str) -> bool:
    """Whether a search from `top` leaves this file out, by the names of the folders between them."""
    return any(map(_PASSED_OVER.fullmatch, os.path.dirname(path)[len(top) :].split(os.sep)))


def is_excluded(tree: SourceTree, path: str, top: str, exclude: Sequence[str]) -> bool:
    """Whether the settings leave out this absolute path, or a folder between it and `top`."""
    wanted = _Wanted(tree, exclude, [])
    steps = (os.path.split(each) for each in ancestry(path, top)[:-1])
    return any(config.excludes(os.path.join(*step)) for step in steps for config in wanted.excluding(step[0]) or ())


def absolute_folder(path: str) -> str:
    """`..` after a symbolic link leads elsewhere than it seems to."""
    short = os.path.abspath(path)
    return short if os.path.isdir(short) and os.path.samefile(short, path) else os.path.realpath(path)


def _may_hide_operator(failure: Finding) -> bool:
    """For a file that was not read. A huge one is likely to be an operator's only if it is named so."""
    endings = ("_def.cpp", "op.json") if failure.code == "limit-exceeded" else (*SOURCE_SUFFIXES, ".json")
    return (failure.path or "").lower().endswith(endings)


def _definitions(index: Index) -> set[str]:
    making = index.includers.leading_to((*index.having("defines"), *index.having("registers")))
    return {*filter(is_source, making), *(path for path in index.files if path.endswith("_def.cpp") and host_of(path))}


def _is_prototype(path: str, failures: list[Finding]) -> bool:
    if not path.lower().endswith(".json") or path.lower().endswith("_binary.json"):
        return False
    try:
        data = searchable(path)
    except BinoptError as failure:
        failures.append(failure.finding)
        return False
    return os.path.basename(path).lower() == "op.json" or bool(not _OTHER_JSON.search(data) and _PROTOTYPE.search(data))


def _distinct(tree: SourceTree, paths: Iterable[str]) -> list[str]:
    first: dict[object, str] = {}
    for path in paths:
        first.setdefault(identity(tree, path), path)
    return list(first.values())


class _Wanted:
    """The part of a folder in which operators are looked for. Nothing is read under settings that are broken."""

    def __init__(self, tree: SourceTree, patterns: Sequence[str], findings: list[Finding]) -> None:
        self._tree, self._findings = tree, findings
        self._given = Config(os.path.join(os.getcwd(), "binopt.toml"), exclude=tuple(patterns))

    def __call__(self, folder: str, found: Listing) -> Listing:
        configs = self.excluding(folder)
        if configs is None:
            return Listing()
        files = [name for name in found.files if not name.startswith(".")]
        folders = [name for name in found.folders if name != KERNEL and not _PASSED_OVER.fullmatch(name)]
        for config in configs:
            files = [name for name in files if not config.excludes(os.path.join(folder, name))]
            folders = [name for name in folders if not config.excludes(os.path.join(folder, name))]
        return Listing(tuple(files), tuple(folders), found.links)

    def excluding(self, folder: str) -> list[Config] | None:
        """The settings in force that exclude anything; None if they cannot be read."""
        try:
            own = config_for(self._tree, folder)
        except BinoptError as failure:
            if failure.finding not in self._findings:
                self._findings.append(failure.finding)
            return None
        return [config for config in (self._given, own) if config.exclusions]
