"""One quick pass over a file's bytes: which of CANN's mechanisms it names, and what it includes.

Comments count too, so a mark says only that the file is worth a closer look.
"""

from __future__ import annotations

import os
import re
from typing import Literal, NamedTuple

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from ...base.findings import BinoptError, Finding
from .cxx import included_names
from .kinds import HEADER_SUFFIXES, is_source, kind_of
from .layout import host_of
from .text import searchable

Mark = Literal[
    "builder",  # sees OpDef or its parts
    "defines",  # may define an operator
    "registers",  # may register a config for an operator
    "launches",
    "calls",  # may call a launcher, or load a binary by itself
    "generated",  # has a generated aclnn call, or calls one
    "typed",  # names a tensor's macro
    "vetoes",  # may have a share `none`
    "forces",  # a script that may force a header into a compilation
    "compiles",  # may call the kernel compiler
    "patches",
    "kernel",  # may have a kernel's entry function
    "script",
    "fragment",
]

# A macro call where a class would stand. Those of the toolkit that are for shapes and tiling define no operator.
OPERATOR_MACRO = r"(?!\w*(?:IMPL|INFER|TILING|VERIF|REG_OP|OP_TYPE_REG|PYBIND|TORCH))([A-Z][A-Z0-9]*_[A-Z0-9_]+)\s*\("

_WORDS: dict[bytes, tuple[Mark, ...]] = {
    b"OpDef": ("builder",),
    b"OpParamDef": ("builder",),
    b"OpAICore": ("builder",),
    b"OP_ADD": ("builder",),
    b"_AICORE_CONFIG": ("builder", "registers"),
    b"RegisterOpAICoreConfig": ("builder", "registers"),
    b"LIST_AICORE": ("launches",),
    b"OP_TYPE_REG": ("launches",),
    b"OpTypeId": ("launches",),
    b"AiCoreKernelLauncher": ("launches",),
    b"l0op::": ("calls",),
    b"BinaryLoad": ("calls",),
    b"Nnopbase": ("generated",),
    b"aclnnInner": ("generated",),
    b"__global__": ("kernel",),
    b"DTYPE_": ("typed",),
    b"ASCENDC_TPL_": ("typed",),
    b"compile_op(": ("compiles",),
}
_MARKS = list(_WORDS.values())
_FINDER = BytesAhoCorasick(list(_WORDS), matchkind=MatchKind.LeftmostFirst)  # finds them all in one pass
_ADDS = re.compile(rb"OP_ADD\b")
_VETO = re.compile(rb"""(?i)none\s*["']""")
_DERIVES = re.compile(rb"public\s+(?:::)?(?:\w+\s*::\s*)*OpDef\b")
_FIRST_CALL = re.compile(
    rb"\s*(?:(?://.*(?=\n)|/\*[^*]*(?:\*(?!/)[^*]*)*\*/|using .*(?=\n)|namespace\s+\w+\s*\{)\s+){0,20}"
    + OPERATOR_MACRO.encode()
)
_TOOLKIT_BUILDERS = ("op_def.h", "op_def_registry.h", "op_def_factory.h")  # a project may have copies of these
_LARGEST_CONFIGURATION = 2**16  # bytes; a larger JSON file or table holds data, unless its name says otherwise


class Scan(NamedTuple):
    marks: tuple[Mark, ...] = ()
    includes: tuple[str, ...] = ()
    failure: Finding | None = None


def scan(path: str) -> Scan:
    kind = kind_of(path)
    try:
        if kind == "inert" or (path.endswith((".json", ".csv", ".tsv")) and _holds_data(path)):
            return Scan()
        data = searchable(path)
    except BinoptError as failure:
        is_data = failure.finding.code == "limit-exceeded" and kind != "source"
        return Scan(failure=None if is_data else failure.finding)
    marks = {mark for word, _, _ in _FINDER.find_matches_as_indexes(data) for mark in _MARKS[word]}
    if "builder" in marks and _ADDS.search(data):
        marks.add("defines")
    if kind != "source" and not path.endswith(HEADER_SUFFIXES) and b"share" in data and _VETO.search(data):
        marks.add("vetoes")
    if path.endswith("binopt.toml"):  # no build reads it
        return Scan(("vetoes",) if "vetoes" in marks else ())
    if kind == "script":
        if b"-include" in data or b"-imacros" in data:
            marks.add("forces")
        if b"\n+++ " in data:
            marks.add("patches")
        return Scan((*marks.difference(("builder", "defines", "kernel")), "script"))
    if kind == "fragment":
        marks.add("fragment")
    if "builder" in marks and os.path.basename(path).startswith(_TOOLKIT_BUILDERS):
        marks -= {"builder", "defines", "registers"}
    elif is_source(path) and (_DERIVES.search(data) if "builder" in marks else host_of(path) and _calls_macro(data)):
        marks.update(("builder", "defines"))
    return Scan(tuple(marks), included_names(data))


def _holds_data(path: str) -> bool:
    if path.endswith("_binary.json"):
        return True
    is_large = os.path.isfile(path) and os.path.getsize(path) > _LARGEST_CONFIGURATION
    return is_large and not re.search(r"(?i)config|preset|option|setting", os.path.basename(path))


def _calls_macro(data: bytes) -> bool:
    """After the last `#include`, or at the start of the last `namespace ops`."""
    if (include := data.rfind(b"#include")) < 0:
        return False
    starts = data.find(b"\n", include), data.rfind(b"\nnamespace ops")
    return any(start >= 0 and _FIRST_CALL.match(data, start) for start in starts)
