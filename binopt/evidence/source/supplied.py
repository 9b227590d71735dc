"""What a build may give a kernel that no text search of the project shows: an archive's files, or a macro per type."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from fnmatch import filter as matching

from ...base.findings import Span
from ...read.files.archives import sources_in
from ...read.files.cache import SourceTree, remembered, searched
from ...read.files.index import index_below
from ...read.files.layout import is_of_another_operator
from ...read.files.text import content, span_of
from .unit import Unit

_GIVES_TENSOR_MACROS = re.compile(rb"""-DDTYPE_[{%"']""")
_MACRO_OPTION = re.compile(rb"""(?<![\w-])-D((?:\w|\{+\w*\}+|%s)+|(?=["']))""")
_STOCK_MACRO = re.compile(
    r"(?:ORIG_DTYPE|DTYPE|FORMAT)_\*|ASCENDC_API_VERSION|DETERMINISTIC_MODE|HIGH_PERFORMANCE|HIGH_PRECISION"
)


def archives_with_types(tree: SourceTree, top: str, home: str, unit: Unit) -> Iterator[Span]:
    """Those with a file named like one of the kernel's, and a tensor's macro in that file's folder or below it."""
    names = {os.path.basename(path) for path in unit.paths}
    names.update(os.path.basename(each.name) for file in unit.edges for each in file.includes if each.name)
    for path, over_types in _archives(tree, top).items():
        if not is_of_another_operator(tree, path, home) and (over_types is None or over_types & names):
            yield Span(path)


@searched
def _archives(tree: SourceTree, top: str) -> dict[str, set[str] | None]:
    """Per archive, the names of such files. None for one that cannot be read, and that a script names."""
    index, found = index_below(tree, top), dict[str, set[str] | None]()
    for path in index.archives:
        names, typed = [], set[str]()
        for source in sources_in(path):
            if source is None:
                own_name = os.fsencode(os.path.basename(path))
                if any(own_name in content(script) for script in index.having("script")):
                    found[path] = None
                continue
            names.append(os.path.join(os.sep, os.path.normpath(source[0])))
            if re.search(rb"\b(?:ORIG_)?DTYPE_|ASCENDC_TPL_", source[1]):
                typed.add(os.path.join(os.path.dirname(names[-1]), ""))
        over_types = (name for name in names if any(each.startswith(os.path.dirname(name)) for each in typed))
        found.setdefault(path, set(map(os.path.basename, over_types)))
    return found


def macros_per_type(tree: SourceTree, top: str, home: str, unit: Unit) -> Iterator[Span]:
    """Where the project's copy of the script that gives the tensors' macros gives one more, which the kernel names."""
    scripts = (path for path in index_below(tree, top).near(home, "typed") if path.endswith(".py"))
    for pattern, span in (added for path in scripts for added in _added_macros(tree, path)):
        if any(matching(file.words, pattern) for file in unit.edges):
            yield span


@remembered
def _added_macros(tree: SourceTree, script: str) -> list[tuple[str, Span]]:
    """Each name has * for a part that the script fills in."""
    data, found = content(script), []
    for option in _MACRO_OPTION.finditer(data) if _GIVES_TENSOR_MACROS.search(data) else ():
        is_continued = data[option.end() : option.end() + 8].lstrip(b"\"' ").startswith(b"+")
        pattern = re.sub(r"\{+\w*\}+|%s", "*", option[1].decode()) + ("*" if is_continued else "")
        if not _STOCK_MACRO.fullmatch(pattern):
            found.append((pattern, span_of(script, option)))
    return found
