"""What a build has besides its CMake code: presets, the scripts that start it, and submodules."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any

from ...base.findings import BinoptError, Span, error
from ..files.cache import SourceTree
from ..files.folders import entries
from ..files.json import parse_json
from ..files.text import read_text
from .cann import TEST_SWITCHES, TOOLKIT_PATH, TOOLKIT_VARIABLE
from .programs import passed_variables, record_script, starting_scripts
from .record import Doubt, Record
from .state import Table
from .values import MARK, causes, unknown

PRESETS = ("CMakePresets.json", "CMakeUserPresets.json")

_PRESET_MACRO = re.compile(r"\$\w*\{[^}]*\}")


def given_variables(tree: SourceTree, root: str, record: Record) -> Table:
    """The cache that a build may start with, from the presets and from the scripts that start it."""
    given: dict[str, dict[str, None]] = {}
    try:
        for path in (*(f"{root}/{name}" for name in PRESETS if name in entries(tree, root)), *starting_scripts(root)):
            if path.endswith(PRESETS):
                record.read(root, path)
                values = _presets(path, root, record, {path})
            else:
                record.read(root, path)
                if not path.endswith((".py", ".cmake")):
                    record_script(record, path, root)
                values = (pair for pair in passed_variables(path) if pair[0] not in TEST_SWITCHES)
            for variable, value in values:
                setting = unknown(Span(path), f"{variable} can be set when the build is run", True, variable)
                given.setdefault(variable, {"": None, setting: None})[value] = None
    except BinoptError as failure:
        record.doubts[Doubt(failure.finding.span or Span(root), failure.finding.message, root)] = None
    return {f"CACHE{{{name}}}": tuple(value or None for value in values) for name, values in given.items()}


def _presets(path: str, root: str, record: Record, seen: set[str]) -> Iterator[tuple[str, str]]:
    """The values of all presets, since any of them may be chosen."""
    document: Any = parse_json(read_text(path)).value
    hidden = unknown(Span(path), "a macro in a preset has no known value")
    try:
        for other in (os.path.normpath(os.path.join(path, "..", name)) for name in document.get("include", ())):
            if other not in seen:
                seen.add(other)
                record.read(root, other)
                yield from _presets(other, root, record, seen)
        for preset in document.get("configurePresets", ()):
            if preset.get("toolchainFile"):
                yield "CMAKE_TOOLCHAIN_FILE", preset["toolchainFile"].replace("${sourceDir}", root)
            for name, value in preset.get("cacheVariables", {}).items():
                value = value.get("value") if isinstance(value, dict) else value
                yield name, _PRESET_MACRO.sub(hidden, str(value or "").replace("${sourceDir}", root))
    except (AttributeError, TypeError):
        raise error("unreadable-input", "these are not CMake presets", Span(path)) from None


def is_toolkit_path(path: str, root: str) -> bool:
    if path.startswith(MARK):
        is_named = any(TOOLKIT_VARIABLE.fullmatch(cause.variable) for cause in causes(path))
        return is_named or bool(TOOLKIT_PATH.search(path))
    return not os.path.exists(path) and bool(TOOLKIT_PATH.search(path.removeprefix(root) + "/"))
