"""What an operator's lookup keys hold, and in which implementation modes it is compiled, as its build sets them."""

from __future__ import annotations

import contextlib
import os
import re
from typing import NamedTuple

from ...base.findings import BinoptError, Span, error
from ...base.paths import is_within
from ...model import Operator
from ..cmake import operator_build, read_commands, survey
from ..cmake.cann import OWN_KERNEL
from ..files.cache import SourceTree, remembered
from ..files.layout import OPERATOR_PARTS, operator_directory, project_around, project_of
from ..files.text import Text, read_text
from .kernelcalls import Arguments, own_kernel_calls
from .opconfig import config_entries, listed_modes

_DEFAULT = re.compile(r"(?:[^=]*default[^=]*=|default\b)\s*(\w+|.*)")


class KeyMode(NamedTuple):
    value: str | None  # None: unknown
    span: Span | None = None  # where it is set, or what is not understood; None for the default
    why: str = ""  # it is unknown


class ImplementationModes(NamedTuple):
    names: tuple[str, ...] = ()  # each entry of the build is compiled once for each; none if the build names none
    span: Span | None = None


def find_key_mode(tree: SourceTree, path: str, op: Operator, soc: str | None) -> KeyMode:
    """From `add_kernel_sources`, where 0 is the default; with no such call, from the ini file beside the list."""
    from_ini = _from_ini(tree, path.removesuffix("binary.json") + "simplified_key.ini", op.name)
    try:
        calls = _calls(tree, op, soc, from_ini.value)
        modes = [_mode("".join(each.known("SIMPLIFIED_KEY", "the key mode")[:1]), each.span) for each in calls]
    except BinoptError as failure:
        return KeyMode(None, failure.finding.span, failure.finding.message)
    if not any(each.certain for each in calls):
        modes.append(from_ini)
    if len({mode.value for mode in modes}) > 1:
        return KeyMode(None, modes[0].span, "the key mode depends on how the build is set up")
    return modes[0]


def key_mode(tree: SourceTree, path: str, op: Operator, soc: str | None) -> str:
    """An unknown mode counts as 2, the one that allows no fold."""
    return find_key_mode(tree, path, op, soc).value or "2"


def implementation_modes(tree: SourceTree, op: Operator, soc: str | None) -> ImplementationModes:
    """Several in ascendc_config.json come first; then `add_kernel_sources`, or else the library's ini file."""
    if op.span is None:
        return ImplementationModes()
    root = project_of(tree, op.span.path).root
    with contextlib.suppress(BinoptError):  # they are only for a note
        entries = (each for each in config_entries(tree, root, op.name) if soc in each.value.get("compute_units", ()))
        stated = [(modes, each.span) for each in entries if "," in (modes := str(each.value.get("impl_mode")))]
        stated += [
            ("".join(each.known("IMPL_MODE", "the mode")[:1]), each.span) for each in _calls(tree, op, soc, None)
        ]
        modes, span = stated[0] if stated else listed_modes(tree, root).get(op.name, ("", op.span))
        if names := tuple(name for name in modes.split(",") if name not in ("", "optional")):
            return ImplementationModes(names, span)
    return ImplementationModes()


def has_no_kernel_call(tree: SourceTree, folder: str) -> bool:
    """Whether the text alone shows that `add_kernel_sources` sets nothing for the operator in this directory."""
    return _written_modes(tree, folder) == set()


def _calls(tree: SourceTree, op: Operator, soc: str | None, mode: str | None) -> list[Arguments]:
    """A call for the SoC overrides one for all. Nothing is evaluated if the text shows that none can change `mode`."""
    if op.span is None:
        return []
    folder = operator_directory(tree, op.span.path)
    if (written := _written_modes(tree, folder)) is not None and written <= {mode}:
        return []
    build = operator_build(tree, folder)
    if doubt := build.doubt(op.name, from_afar=False):
        raise error("kernel-unknown", doubt.reason, doubt.span)
    calls = own_kernel_calls(build, soc)
    is_in_shared_code = folder != build.root and survey.shared_code_calls(
        tree, os.path.dirname(folder), build.root, OWN_KERNEL
    )
    if is_in_shared_code and all(is_within(call.span.path, folder) for call in build.calls([OWN_KERNEL])):
        raise error(
            "kernel-unknown", f"the project's shared CMake code calls {OWN_KERNEL} where it is not followed", op.span
        )
    return [each for each in calls if each.units] if any(each.units and each.certain for each in calls) else calls


@remembered
def _written_modes(tree: SourceTree, folder: str) -> set[str | None] | None:
    """The key modes in the operator's calls of `add_kernel_sources`; None if its text alone does not tell."""
    own = [folder, *(os.path.join(folder, name) for name in OPERATOR_PARTS)]
    root = project_around(tree, folder).root
    if folder == root or survey.shared_code_calls(tree, os.path.dirname(folder), root, OWN_KERNEL):
        return None
    if not all(survey.keeps_to_itself(tree, each) for each in own):
        return None
    files = (os.path.join(each, "CMakeLists.txt") for each in own if survey.calls_command(tree, each, OWN_KERNEL))
    calls = [command for path in files for command in read_commands(tree, path) if command.name == OWN_KERNEL]
    if any("$" in call.text or "\\" in call.text for call in calls):
        return None
    stated = (dict(zip(call.arguments, call.arguments[1:])).get("SIMPLIFIED_KEY", "0") for call in calls)
    return {_mode(text, Span(folder)).value or text for text in stated}


def _mode(text: str, span: Span) -> KeyMode:
    value = "None" if text.lower() == "none" else text or "0"
    return KeyMode(value, span) if value in ("0", "1", "2", "None") else KeyMode(None, span, f"{text} is no key mode")


@remembered
def read_ini(tree: SourceTree, path: str) -> Text:
    """A key-mode file is read for its mode, and then for its mistakes."""
    return read_text(path)


def _from_ini(tree: SourceTree, ini: str, op_type: str) -> KeyMode:
    """The build takes any line of the section that has the word `default`, even one that looks like a comment."""
    section, modes = None, []
    lines = read_ini(tree, ini).text.splitlines() if os.path.lexists(ini) else []
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith("["):
            section = line[1:].partition("]")[0].strip()
        elif section == op_type and (default := _DEFAULT.match(line)):
            modes.append(_mode(default[1], Span(ini, number)))
    if len({mode.value for mode in modes}) > 1:
        return KeyMode(None, modes[-1].span, "the file gives several key modes")
    return modes[0] if modes else KeyMode("0")
