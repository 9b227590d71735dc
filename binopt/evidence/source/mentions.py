"""The places outside a kernel's own files that name a tensor's macro, and that may yet reach the kernel.

Each mention in the project must be explained: it lies in another operator's folder, in a source that is compiled by
itself or in a header of one, or in a build command that was followed. What is left counts as a use of the type. The
same goes for the kernel's switches, and for patches to its files.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...base.findings import Span
from ...read.files.cache import SourceTree, remembered, searched
from ...read.files.cxx import occurrences
from ...read.files.index import code_of, index_below
from ...read.files.kinds import kind_of
from ...read.files.text import Lines, content
from .around import Around, without_comments
from .dormant import switches_of
from .rivals import Entries, rivals_of
from .supplied import archives_with_types, macros_per_type
from .unit import Unit

ANY_TENSOR = ""  # stands for a name that a variable completes, and for the markers of tiling keys

# Giving the macro a value, as a test on the CPU does, or asking whether it has one, shows nothing of the type.
_MENTION = re.compile(
    r"(?:-D\s*|#\s*(?:define|undef|ifn?def)\s+|defined\s*\(?\s*)(?:ORIG_)?DTYPE_\w*"
    r"|\b((?:ORIG_)?DTYPE_\w*)\b(?!=[^=])([$@{%]|\s*##|(?<=_)[\"'])?|\b(ASCENDC_TPL_(?:IN|OUT)PUT)"
)
_PATCHED = re.compile(r"(?m)^\+\+\+ (?:\S*/)?(\S+)")


class Mention(NamedTuple):
    span: Span
    where: str  # completes "the kernel may get DTYPE_X from ..."


def unexplained_mentions(tree: SourceTree, home: str, unit: Unit, entries: Entries) -> dict[str, Mention]:
    """The first for each macro. `home` is the operator's folder."""
    found: dict[str, Mention] = {}
    around = Around(tree, home, unit)
    rivals = rivals_of(around, entries)
    for path, where in _suspects(around, rivals):
        for name, span in _mentions(tree, path):
            if name not in found and around.is_open(span):
                found[name] = Mention(span, where)
    if unit.driver_names and (change := next(_changes(around, rivals), None)):
        found = dict.fromkeys(unit.driver_names, change) | found
    for span in archives_with_types(tree, around.top, home, unit):
        found.setdefault(ANY_TENSOR, Mention(span, "an archive that the build may unpack over its files"))
    for span in macros_per_type(tree, around.top, home, unit):
        found.setdefault(ANY_TENSOR, Mention(span, "a macro that the project has added to CANN's compile script"))
    return found


def _suspects(around: Around, rivals: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Files that name a tensor's macro, each with what it is to the kernel."""
    for path in around.typed:
        if kind_of(path) == "script":
            yield path, "a script or a configuration"
    for path in around.typed:
        if kind_of(path) == "fragment" and not around.is_included(path):
            yield path, "a file that nothing is seen to include"
    yield from (rival for rival in rivals.items() if rival[0] in _typed(around.tree, around.top))


def _changes(around: Around, rivals: Mapping[str, str]) -> Iterator[Mention]:
    """The places that may turn on a use of a type which the kernel has turned off."""
    own_names = set(map(os.path.basename, around.read))
    for patch in around.index.near(around.home, "patches"):
        for name in sorted(own_names.intersection(_PATCHED.findall(code_of(patch)))):
            yield Mention(Span(patch, 1), f"a patch to {name}")
    switches = sorted(switches_of(around.unit))
    texts = {path: content(path) for path in rivals} if switches else {}
    for switch in switches:
        rivals_naming = (path for path, data in texts.items() if switch.encode() in data)
        for path in (*around.loose_files_naming(switch), *rivals_naming):
            text = without_comments(path)
            for span in (Lines(text).point(path, at) for at in occurrences(text, switch)):
                if around.is_open(span):
                    yield Mention(span, f"a file that may change {switch}, which decides whether it uses the type")


@searched
def _typed(tree: SourceTree, top: str) -> frozenset[str]:
    return frozenset(index_below(tree, top).having("typed"))


@remembered
def _mentions(tree: SourceTree, path: str) -> list[tuple[str, Span]]:
    text = without_comments(path)
    lines = Lines(text)
    uses = (match for match in _MENTION.finditer(text) if match[1] or match[3])
    return [(ANY_TENSOR if use[2] or use[3] else use[1], lines.point(path, use.start())) for use in uses]
