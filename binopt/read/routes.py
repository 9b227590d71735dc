"""How a project builds an operator, and by which routes the operator is called."""

from __future__ import annotations

import glob
import os
import re
from typing import NamedTuple

from ..caches import for_this_run, until_next_load
from ..findings import BinoptError, Finding, Span
from ..model import Operator
from ..paths import shown
from .cmake import Command, read_commands
from .config import ROUTES
from .layout import operator_directory, project_root
from .tree import HEADER_SUFFIXES, SOURCE_SUFFIXES, searchable, walk

_LAUNCH = re.compile(
    rb'(?:ADD_TO_LAUNCHER_LIST_AICORE|CreatAiCoreKernelLauncher)\s*\((?:\s|\\|"|\w+::|/\*.*?\*/)*(\w+)'
)
_LAUNCH_IN_MACRO = re.compile(rb"#\s*define(?:[^\n]|\\\r?\n)*?\bADD_TO_LAUNCHER_LIST_AICORE")
_REGISTERED = re.compile(rb"OP_TYPE_REGISTER\s*\(\s*(\w+)")
_ACLNN_TARGETS = {"op_host_aclnn": "aclnn", "op_host_aclnnInner": "aclnn_inner", "op_host_aclnnExc": "aclnn_exclude"}


class Routes(NamedTuple):
    names: tuple[str, ...]  # of ROUTES; none if the operator is only run in graphs
    why: str  # how that is known, for a reader
    seen: tuple[str, ...]  # those of `names` that are not merely presumed


def ignores_queries(op: Operator) -> bool:
    """Whether the build takes its binaries from `*_binary.json` files, and never reads a definition's queries."""
    if op._language != "cpp" or op.span is None:
        return False
    folder = operator_directory(op.span.path)
    root = project_root(folder)
    if _is_library(root):
        return _calls_list_generator(root)
    return bool(glob.glob(os.path.join(glob.escape(folder), "op_host", "config", "*", "*_binary.json")))


def find_routes(op: Operator, configured: tuple[str, ...]) -> Routes:
    """Every route that is seen or configured. Where neither tells, the routes that cannot be ruled out."""
    reasons = dict.fromkeys(configured, "is named in the settings")
    if op._language != "cpp" or op.span is None:
        return _routes(
            reasons or {"generated": "is taken for granted, since a lone operator shows no route"}, configured
        )
    folder = operator_directory(op.span.path)
    root = project_root(folder)
    kinds = _aclnn_kinds(folder)
    launchers, unreadable = _launchers(root)
    if generated := next((span for kind, span in kinds.items() if kind in ("aclnn", "aclnn_inner")), None):
        reasons["generated"] = f"is switched on at {_brief(generated, root)}"
    elif not kinds and not _is_library(root) and not ignores_queries(op):
        reasons["generated"] = "is the default of an operator project"
    if launcher := launchers.get(op.name):
        reasons["launcher"] = f"is at {_brief(launcher, root)}"
    seen = tuple(reasons)
    if not configured:
        excluded = kinds.keys() & {"aclnn_exclude", "no_need_aclnn"}
        if excluded and "generated" not in reasons:
            reasons.setdefault("launcher", "is presumed, since no aclnn call is generated")
        elif unreadable:
            reasons.setdefault("launcher", f"cannot be ruled out, since {_brief(unreadable, root)} cannot be read")
        if (not excluded and "generated" not in reasons) or any("$" in kind for kind in kinds):
            for route in ROUTES:
                reasons.setdefault(route, "cannot be ruled out, since the operator's CMake files do not tell")
    routes = _routes(reasons, seen)
    if "launcher" in routes.names:
        return routes
    searched = "the working directory" if root == os.getcwd() else shown(root)
    return routes._replace(why=f"{routes.why}; no launcher is in the sources under {searched}")


def _routes(reasons: dict[str, str], seen: tuple[str, ...]) -> Routes:
    names = tuple(route for route in ROUTES if route in reasons)
    nouns = {"generated": "the generated aclnn call", "launcher": "a hand-written launcher"}
    why = "; ".join(f"{nouns[name]} {reasons[name]}" for name in names)
    return Routes(names, why or "the settings say that it runs in graphs only", seen)


def _brief(span: Span, root: str) -> Span:
    return span._replace(path=os.path.relpath(span.path, root))


def _is_library(root: str) -> bool:
    return os.path.exists(os.path.join(root, "cmake", "gen_ops_info.cmake"))


@for_this_run
def _calls_list_generator(root: str) -> bool:
    files = [os.path.join(root, "CMakeLists.txt"), *glob.glob(os.path.join(glob.escape(root), "cmake", "*.cmake"))]
    return any(command.name == "gen_ops_info_and_python" for path in files for command in read_commands(path))


def operator_commands(folder: str) -> list[Command]:
    """The CMake commands of an operator's own directories."""
    return [
        c for part in ("", "op_host", "op_kernel") for c in read_commands(os.path.join(folder, part, "CMakeLists.txt"))
    ]


def _aclnn_kinds(folder: str) -> dict[str, Span]:
    kinds: dict[str, Span] = {}
    for command in operator_commands(folder):
        arguments = command.arguments
        if command.name == "target_sources" and arguments and arguments[0] in _ACLNN_TARGETS:
            if any(argument.lower().endswith(SOURCE_SUFFIXES) or "$" in argument for argument in arguments[1:]):
                kinds.setdefault(_ACLNN_TARGETS[arguments[0]], command.span)
        elif "ACLNNTYPE" in arguments:
            for argument in arguments[arguments.index("ACLNNTYPE") + 1 :]:
                if argument.isupper() and "$" not in argument:
                    break
                kinds.setdefault(argument, command.span)
    return kinds


@until_next_load
def _launchers(root: str) -> tuple[dict[str, Span], Span | None]:
    """Where each operator is launched by hand, and the first source that could not be searched."""
    launchers: dict[str, Span] = {}
    failures: list[Finding] = []
    for path in walk(root, lambda _: False, failures.append):
        if not path.lower().endswith(SOURCE_SUFFIXES + HEADER_SUFFIXES):
            continue
        try:
            data = searchable(path)
        except BinoptError as failure:
            failures.append(failure.finding)
            continue
        if b"_LAUNCHER_LIST_AICORE" in data or b"CoreKernelLauncher" in data:
            matches = list(_LAUNCH.finditer(data))
            if _LAUNCH_IN_MACRO.search(data):  # the macro may launch any operator that the file registers
                matches += _REGISTERED.finditer(data)
            for match in matches:
                launchers.setdefault(match[1].decode(), Span(path, data.count(b"\n", 0, match.start()) + 1))
    return launchers, failures[0].span if failures else None
