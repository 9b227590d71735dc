"""The kinds of project that CANN builds, and the commands that build each."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from ...base.findings import error
from ...read.cmake import Command, read_commands
from ...read.files.cache import SourceTree
from ...read.files.json import parse_json
from ...read.files.layout import operator_directory, project_around
from ...read.files.text import read_text

PRESETS = "CMakePresets.json"
_SOCS = "ASCEND_COMPUTE_UNIT"
_MAKES_PACKAGE = re.compile(r"^[^#\n]*--target\b.*\spackage\b", re.M)


class Step(NamedTuple):
    """Commands that together make one package."""

    commands: tuple[tuple[str, ...], ...]
    label: str = ""  # tells it from the project's other steps


@dataclass(frozen=True)
class Project:
    """`template` has msOpGen's build.sh, `library` one that takes --pkg, `cmake` none; `bare` has no build at all."""

    root: str
    kind: Literal["template", "library", "cmake", "bare"]
    socs: tuple[str, ...] = ()  # those that it builds unless told otherwise; none if it does not say
    fixed_socs: bool = False  # they are set in CMake code, so it cannot be told otherwise
    makes_installer: bool = True  # else a library, and CMake has no target `package`
    has_preset: bool = False  # one named `default`

    def builds(self, soc: str, asked: bool) -> bool:
        return not self.socs or soc.lower() in self.socs or (asked and not self.fixed_socs)

    def steps(self, wanted: Sequence[tuple[str, str]]) -> list[tuple[Step, Sequence[int]]]:
        """For pairs of a definition's path and a SoC: each step, with the indexes of the pairs that it builds."""
        if self.kind == "library":
            return self._library_steps(wanted)
        commands: tuple[tuple[str, ...], ...] = (("bash", "build.sh"),)
        if self.kind == "cmake":
            socs = ";".join(dict.fromkeys(soc for _, soc in wanted))
            configure = ("cmake", "-S", ".", "-B", "build_out", *(["--preset=default"] if self.has_preset else []))
            make = ("cmake", "--build", "build_out", f"-j{os.cpu_count() or 1}", "--target", "binary")
            commands = (*configure, f"-D{_SOCS}={socs}"), (*make, "package" if self.makes_installer else "all")
        return [(Step(commands), range(len(wanted)))]

    def _library_steps(self, wanted: Sequence[tuple[str, str]]) -> list[tuple[Step, Sequence[int]]]:
        """One run takes one SoC, and either the main operators or those under experimental/."""
        groups: dict[tuple[str, bool], dict[int, str]] = {}
        for index, (path, soc) in enumerate(wanted):
            parts = os.path.relpath(operator_directory(SourceTree(), path), self.root).split(os.sep)
            groups.setdefault((soc, parts[0] == "experimental"), {})[index] = parts[-1]
        steps: list[tuple[Step, Sequence[int]]] = []
        for (soc, experimental), names in groups.items():
            options = (
                *(["--experimental"] if experimental else []),
                f"--soc={soc}",
                f"--ops={','.join(sorted({*names.values()}))}",
            )
            step = Step((("bash", "build.sh", "--pkg", *options),), soc + ("-experimental" if experimental else ""))
            steps.append((step, list(names)))
        return steps


def find_project(tree: SourceTree, path: str, has_definition: bool) -> Project:
    """The nearest build around the file. No build reads an op.json, so one is always on its own."""
    folder = above = operator_directory(tree, path)
    while has_definition:
        if project := _project_at(tree, above, own=above == folder):
            return project
        if above in (project_around(tree, folder).root, os.path.dirname(above)):
            break
        above = os.path.dirname(above)
    return Project(folder, "bare")


def _project_at(tree: SourceTree, folder: str, own: bool) -> Project | None:
    """A build.sh further up may be for anything, so it has to look like one of CANN's."""

    def has(name: str) -> bool:
        return os.path.isfile(os.path.join(folder, name))

    if not has("CMakeLists.txt"):
        return None
    root, _, is_library = project_around(tree, folder)
    if has("build.sh") and ((is_library and root == folder) or "--ops=" in _text(folder, "build.sh")):
        return Project(folder, "library")
    commands = [
        c for name in ("CMakeLists.txt", "cmake/config.cmake") for c in read_commands(tree, os.path.join(folder, name))
    ]
    packs = [command for command in commands if command.name == "npu_op_package"]
    preset = has(PRESETS) and _SOCS in _text(folder, PRESETS)
    if not (packs or (has("build.sh") and (own or preset))):
        return None
    installer = not packs or any(map(_makes_installer, packs))
    # The template's build.sh asks for the target `package` even if the project has been changed to make a library.
    scripted = has("build.sh") and (installer or not _MAKES_PACKAGE.search(_text(folder, "build.sh")))
    presets = read_presets(folder) if preset else {"configurePresets": []}
    default = any(each.get("name") == "default" for each in presets["configurePresets"])
    project = Project(folder, "template" if scripted else "cmake", makes_installer=installer, has_preset=default)
    for command in commands:
        if command.name == "set" and command.arguments[:1] == (_SOCS,) and not (preset and command.conditional):
            values = command.arguments[1:]
            values = values[: values.index("CACHE")] if "CACHE" in values else values
            return replace(project, socs=_soc_names(values), fixed_socs=True)
    stated = [variables[_SOCS] for variables in preset_variables(presets) if _SOCS in variables]
    value = next((each.get("value") if isinstance(each, dict) else each for each in stated), "")
    return replace(project, socs=_soc_names(str(value).split(";")))


def _makes_installer(command: Command) -> bool:
    """No if that is not certain: the objects are counted either way."""
    words = [argument.upper() for argument in command.arguments]
    following = dict(pairwise(words))
    return following.get("TYPE", "RUN") == "RUN" and following.get("ENABLE_CPACK", "ON") in ("ON", "TRUE", "YES", "1")


def _text(folder: str, name: str) -> str:
    return read_text(os.path.join(folder, name)).text


def _soc_names(values: Sequence[str]) -> tuple[str, ...]:
    """Empty if one is a variable or a placeholder."""
    names = tuple(value.strip().lower() for value in values if value.strip())
    return names if all(name[0].isalpha() and "$" not in name for name in names) else ()


def read_presets(folder: str) -> dict[str, Any]:
    root = parse_json(read_text(os.path.join(folder, PRESETS)))
    presets = root.value.get("configurePresets") if isinstance(root.value, dict) else None
    if not isinstance(presets, list) or not all(
        isinstance(preset, dict) and isinstance(preset.get("cacheVariables", {}), dict) for preset in presets
    ):
        raise error("unreadable-input", "configurePresets must be a list of objects with cacheVariables", root.span)
    return dict(root.value)


def preset_variables(presets: dict[str, Any]) -> list[dict[str, Any]]:
    """The cache variables of each preset; first those of `default`, which build.sh uses."""
    ordered = sorted(presets["configurePresets"], key=lambda preset: preset.get("name") != "default")
    return [preset.setdefault("cacheVariables", {}) for preset in ordered]
