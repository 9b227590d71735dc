"""Where a kernel's entry function is defined. A file with none is not what the build compiles."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from ...read.files.cxx import WORD
from .source_file import Group, SourceFile
from .unit import Unit

Site = tuple[SourceFile, Group]

_HEAD = re.compile(r"[^;{}]{0,20000}\{")


def entry_functions(unit: Unit, entry: SourceFile, names: Iterable[str]) -> list[Site]:
    """The `__global__` definitions in the entry file, and those in its includes that have one of the names.

    An include may be another operator's kernel, so there the name must fit.
    """
    wanted = {_plain(name) for name in (*names, os.path.splitext(os.path.basename(entry.path))[0])}
    markers = unit.dependents(["__global__"])
    with_body = [macro for name in markers for macro in unit.macros.get(name, ()) if "{" in (macro.body or "")]
    whole = unit.dependents(macro.name for macro in with_body)  # macros that expand to a whole definition
    sites = []
    for file in [entry] if _is_plain_entry(entry) else unit.reached_from([entry]):
        for marker in markers:
            for at in file.find(marker):
                head = _HEAD.match(file.code, at)
                words = WORD.findall(head[0] if head else file.code[at : at + 500])
                words += (word for macro in with_body if marker in whole for word in macro.words)
                if (head or marker in whole) and (file is entry or not wanted.isdisjoint(map(_plain, words))):
                    sites.append((file, file.group_at(at)))
    return sites


def _is_plain_entry(entry: SourceFile) -> bool:
    return any(entry.group_at(at) is entry.root and _HEAD.match(entry.code, at) for at in entry.find("__global__"))


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
