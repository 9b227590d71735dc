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
# What msOpGen writes, and what people leave until they write the kernel. It shows nothing of the kernel to come.
_SKELETON = re.compile(r"(?:[\s;]|\w*(?:TILING|KERNEL_TASK)\w*\s*\([^()]*\)|\(\s*void\s*\)\s*\w+|return\b)*\}")


def entry_functions(unit: Unit, entry: SourceFile, names: Iterable[str]) -> list[Site]:
    """The `__global__` definitions that have one of the names, or their file's, and more than a skeleton for a body."""
    wanted = {_plain(name) for name in (*names, os.path.splitext(os.path.basename(entry.path))[0])}
    markers = unit.dependents(["__global__"])
    with_body = [macro for name in markers for macro in unit.macros.get(name, ()) if "{" in (macro.body or "")]
    whole = unit.dependents(macro.name for macro in with_body)  # macros that expand to a whole definition
    sites = []
    for file in unit.reached_from([entry]):
        for marker in markers:
            for at in file.find(marker):
                head = _HEAD.match(file.code, at)
                words = WORD.findall(head[0] if head else file.code[at : at + 500])
                words += (word for macro in with_body if marker in whole for word in macro.words)
                is_named = not wanted.isdisjoint(map(_plain, words)) or (
                    file is entry and not unit.macros.keys().isdisjoint(words)
                )
                is_written = marker in whole or (head and not _SKELETON.match(file.code, head.end()))
                if is_named and is_written:
                    sites.append((file, file.group_at(at)))
        if any(group is entry.root for _, group in sites):
            break
    return sites


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
