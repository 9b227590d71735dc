"""The operators that may depend on given files. Where that is not plain, it is all of them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from ...base.paths import is_within, shown
from ...read.cmake.survey import keeps_to_itself
from ...read.files.cache import SourceTree
from ...read.files.cxx import included_names
from ...read.files.folders import Listing, walk
from ...read.files.includers import Includers
from ...read.files.index import Index
from ...read.files.kinds import ARCHIVE_SUFFIXES, HEADER_SUFFIXES, is_cmake, kind_of
from ...read.files.layout import HOST_DIRECTORIES, OPERATOR_PARTS, host_of, operator_around, project_around
from ...read.files.marks import scan
from ...read.files.text import content
from ...read.project.discovery import Found, discover, is_excluded, is_passed_over
from ...read.project.settings import is_settings_file
from ..options import Settings

_OPERATOR = re.compile(rb"OP_ADD\b|\bOpDef\b|\.\s*DataType(?:List)?\s*\(\s*\{")
_RECORDED_FILE = re.compile(rb'"[^"\n]*: [0-9a-f]{16}"')  # in a record of a fold
_NOT_FOR_KERNELS = frozenset({"docs", "examples", "tests", "op_api", "op_graph", "framework", "op_kernel_aicpu"})


def holds_operators(path: str) -> bool:
    """Whether the file itself seems meant to define an operator, be it valid or not."""
    name = os.path.basename(path).lower()
    if name.endswith(".json"):  # its reader says what kind of JSON it is
        return not name.endswith(("_binary.json", "presets.json", "ascendc_config.json"))
    if name.endswith(HEADER_SUFFIXES):
        return re.search(rb"^\s*OP_ADD\b", content(path), re.M) is not None
    is_text = kind_of(path) != "inert" and not is_cmake(path)
    return name.endswith("_def.cpp") or (is_text and _OPERATOR.search(content(path)) is not None)


def dependents(tree: SourceTree, paths: Sequence[str], settings: Settings) -> Found:
    """For absolute paths. With `skip_unrelated`, only operators that a run on the whole project would read."""
    found = Found([], [], [])
    for top in sorted({project_around(tree, _home(tree, path)).top for path in paths}):
        changed = [path for path in paths if is_within(path, top)]
        for folder in sorted(set(_folders_reached(tree, top, changed))):
            own = discover(tree, folder, settings.exclude)
            for kept, files in ((found.definitions, own.definitions), (found.prototypes, own.prototypes)):
                read = (each for each in files if not (settings.skip_unrelated and is_passed_over(each, top)))
                kept.extend(shown(each) for each in read if not is_excluded(tree, each, top, settings.exclude))
            found.findings.extend(own.findings)
    return found


def _home(tree: SourceTree, path: str) -> str:
    return operator_around(tree, os.path.dirname(path)) or os.path.dirname(path)


def _folders_reached(tree: SourceTree, top: str, changed: Sequence[str]) -> Iterator[str]:
    """The folders in which every operator may depend on one of the files."""
    if any(path.lower().endswith(ARCHIVE_SUFFIXES) for path in changed):
        yield top
    changed = [path for path in changed if kind_of(path) != "inert" or path.endswith("binopt.lock")]
    code = [path for path in changed if kind_of(path) in ("source", "fragment")]
    index = Index(tree, walk(tree, top, [], _may_hold_kernel_code) if code else ())
    is_library = project_around(tree, top).is_library
    texts = {path: content(path) for path in index.files if _may_lead_to_an_operator(path, is_library)}
    includers = Includers(index.by_name, {path: included_names(data) for path, data in texts.items()})
    reached = includers.leading_to((*code, *(name for path in code for name in index.names_of(path))))
    names = {os.fsencode(os.path.basename(path)) for path in reached}
    scripts = ((path, _RECORDED_FILE.sub(b"", data)) for path, data in texts.items() if kind_of(path) == "script")
    naming = (path for path, data in scripts if any(name in data for name in names))
    computing = (path for path in includers.computing if kind_of(path) != "script")  # a script only writes such a line
    for path in dict.fromkeys((*changed, *reached, *naming, *computing)):
        home = operator_around(tree, os.path.dirname(path))
        is_local = home is None and path.endswith("CMakeLists.txt") and keeps_to_itself(tree, os.path.dirname(path))
        if is_local or is_settings_file(path) or path.endswith("binopt.lock"):
            yield os.path.dirname(path)
        elif (path in changed or kind_of(path) == "script") and _may_reach_any(tree, path, home, includers):
            yield top
        elif home:
            yield home
        elif holds_operators(path):
            yield os.path.dirname(path)


def _may_reach_any(tree: SourceTree, path: str, home: str | None, includers: Includers) -> bool:
    marks = scan(path).marks
    if kind_of(path) != "script":
        is_loose = home is None and "typed" in marks and not any(includers.of(path))
        return is_loose or any(mark in marks for mark in ("launches", "generated", "registers"))
    if home is None:
        return not holds_operators(path) or "vetoes" in marks or "typed" in marks  # a JSON file may be a prototype
    return is_cmake(path) and not (path.endswith("CMakeLists.txt") and keeps_to_itself(tree, os.path.dirname(path)))


def _may_hold_kernel_code(folder: str, found: Listing) -> Listing:
    """To be quick, includes are not looked for in the parts of an operator that make no kernel or definition."""
    if os.path.basename(folder) in HOST_DIRECTORIES:
        return found._replace(folders=tuple(name for name in found.folders if name not in ("config", "op_api")))
    if OPERATOR_PARTS.isdisjoint(found.folders):
        return found
    return found._replace(folders=tuple(name for name in found.folders if name not in _NOT_FOR_KERNELS))


def _may_lead_to_an_operator(path: str, is_library: bool) -> bool:
    """CANN's libraries compile only `*_def.cpp` files as definitions."""
    if kind_of(path) == "source":
        return not is_library or path.endswith("_def.cpp") or not host_of(path)
    return kind_of(path) == "fragment" or is_cmake(path) or is_settings_file(path) or path.endswith(".sh")
