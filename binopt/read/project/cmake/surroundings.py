"""What a build has besides its CMake code: presets, the scripts that start it, and submodules."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any

from ....base.findings import BinoptError, Span, error
from ...jsontext import parse_json
from ...text import read_text
from ..sources import HEADER_SUFFIXES, SOURCE_SUFFIXES, sources_in
from ..tree import SourceTree, remembered
from .cann import SETTINGS
from .record import Doubt, Record, Written
from .state import Table
from .values import unknown

CODE_SUFFIXES = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES, ".asc", ".cce", ".cmake")
PRESETS = ("CMakePresets.json", "CMakeUserPresets.json")

_DEFINITION = re.compile(r"""-D ?([A-Za-z_]\w*)(?::[A-Z]+)?=("[^"\n]*"|'[^'\n]*'|[^\s"']*)""")
_WRITING_LINE = re.compile(r"\b(?:cp|mv|ln|patch|rsync|tee|wget|curl|sed[^|\n]{0,80} -i)\b|(?<![0-9&])>")
_PLAIN_COPY = re.compile(r"cp(?: -\w+)* ([\w./-]+) [\w./${}\"-]+")
_FILE_NAME = re.compile(r"[\w.+-]{1,200}")
_PRESET_MACRO = re.compile(r"\$\w*\{[^}]*\}")


def given_variables(tree: SourceTree, root: str, record: Record) -> Table:
    """The cache that a build may start with, from the presets and from the shell scripts beside them."""
    given: dict[str, dict[str, None]] = {}
    for name in sorted(entries(tree, root)):
        if name not in PRESETS and not name.endswith(".sh"):
            continue
        record.read(root, path := os.path.join(root, name))
        try:
            for variable, value in _presets(path, root, record, {path}) if name in PRESETS else _passed(path, root):
                setting = unknown(Span(path), f"{variable} can be set when the build is run", True, variable)
                given.setdefault(variable, {"": None, setting: None})[value] = None
            record.written |= dict.fromkeys(() if name in PRESETS else written_by_script(path, root))
        except BinoptError as failure:
            record.doubts[Doubt(failure.finding.span or Span(path), failure.finding.message, root)] = None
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


def _passed(path: str, root: str) -> Iterator[tuple[str, str]]:
    """Each -DNAME=VALUE of a shell script."""
    source = read_text(path)
    for match in _DEFINITION.finditer(source.text):
        name, value = match[1], match[2].strip("\"'")
        if "$" not in value and "`" not in value and "\0" not in value:
            yield name, value
        elif name not in SETTINGS or "-" in value.replace(":-}", "") or _assigns_option(source.text, value):
            yield name, unknown(source.span(match.start()), f"a shell variable gives {name} its value", False, name)


def _assigns_option(script: str, value: str) -> bool:
    """Whether the script itself puts an option into a variable of this value, and does not just pass on the user's."""
    names = "|".join(re.findall(r"\$\{?(\w+)", value)) or "$^"
    return re.search(rf"\b(?:{names})\+?=[^\n]{{0,500}}?(?<![\w-])-(?:[DIU]|include|imacros)", script) is not None


def written_by_script(path: str, directory: str) -> Iterator[Written]:
    """The source files that a script names: in a shell script, only on lines that may write. Raises BinoptError."""
    for number, line in enumerate(read_text(path).text.split("\n"), 1):
        if (
            "." in line
            and not line.lstrip().startswith("#")
            and (not path.endswith(".sh") or _WRITING_LINE.search(line))
        ):
            copy = _PLAIN_COPY.fullmatch(line.strip())
            source = os.path.normpath(os.path.join(path, "..", copy[1])) if copy else ""
            for name in _FILE_NAME.findall(line):
                if name.endswith(CODE_SUFFIXES):
                    yield Written(
                        name, Span(path, number), directory, source=source if os.path.isfile(source) else None
                    )


@remembered
def entries(tree: SourceTree, folder: str) -> frozenset[str]:
    try:
        return frozenset(os.listdir(folder))
    except (OSError, ValueError):
        return frozenset()


@remembered
def files_by_name(tree: SourceTree, folder: str) -> dict[str, list[str]]:
    """All below the directory."""
    found: dict[str, list[str]] = {}
    for path in sources_in(tree, folder).paths:
        found.setdefault(os.path.basename(path), []).append(path)
    return found


@remembered
def absent_submodules(tree: SourceTree, folder: str) -> dict[str, Span]:
    """The submodules of the repositories around the directory that are not checked out, and where each is declared."""
    above = os.path.dirname(folder)
    found = dict(absent_submodules(tree, above)) if above != folder else {}
    if os.path.isfile(path := os.path.join(folder, ".gitmodules")):
        source = read_text(path)
        for match in re.finditer(r'(?m)^[ \t]*path[ \t]*=[ \t]*"?([^\r\n"]+)', source.text):
            if not entries(tree, module := os.path.normpath(os.path.join(folder, match[1].strip()))) - {".git"}:
                found[module] = source.span(match.start(1))
    return found
