"""By which routes an operator is called."""

from __future__ import annotations

import os

from ...base.findings import Span
from ...base.paths import shown
from ...model import Operator
from ...toolchain.project import ROUTES, Routes
from .cmake import operator_commands
from .discovery import SOURCE_SUFFIXES
from .generator import find_generator
from .launchers import find_launchers
from .layout import is_library, operator_directory, project_root
from .tree import SourceTree

_ACLNN_TARGETS = {"op_host_aclnn": "aclnn", "op_host_aclnnInner": "aclnn_inner", "op_host_aclnnExc": "aclnn_exclude"}
_GENERATING = ("aclnn", "aclnn_inner")
_NOUNS = {"generated": "the generated aclnn call", "launcher": "a hand-written launcher"}


def find_routes(tree: SourceTree, op: Operator, configured: tuple[str, ...]) -> Routes:
    """Every route that is seen or configured. Where neither tells, the routes that cannot be ruled out."""
    reasons = dict.fromkeys(configured, "is named in the settings")
    if op._language != "cpp" or op.span is None:
        lone = {"generated": "is assumed, and no hand-written launcher, since there is no project to search"}
        return _routes(reasons or lone, configured)
    folder = operator_directory(tree, op.span.path)
    root = project_root(tree, folder)
    kinds = _aclnn_kinds(tree, folder, os.path.basename(op.span.path))
    launchers, unreadable = find_launchers(tree, root)
    if generated := next((span for kind, span in kinds.items() if kind in _GENERATING), None):
        reasons["generated"] = f"is switched on at {_brief(generated, root)}"
    elif not kinds and not is_library(root) and not find_generator(tree, op).reads_lists:
        reasons["generated"] = "is the default of an operator project"
    if launcher := launchers.get(op.name):
        reasons["launcher"] = f"is at {_brief(launcher, root)}"
    seen = tuple(reasons)
    if not configured:
        excluded = next((span for kind, span in kinds.items() if kind in ("aclnn_exclude", "no_need_aclnn")), None)
        if excluded:
            reasons.setdefault("launcher", f"is presumed, since {_brief(excluded, root)} generates no aclnn call")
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
    why = "; ".join(f"{_NOUNS[name]} {reasons[name]}" for name in names)
    return Routes(names, why or "the settings say that it runs in graphs only", seen)


def _brief(span: Span, root: str) -> Span:
    return span._replace(path=os.path.relpath(span.path, root))


def _aclnn_kinds(tree: SourceTree, folder: str, file: str) -> dict[str, Span]:
    """The kinds of aclnn call that the directory's CMake files ask for. A target that lists `file` settles it."""
    kinds: dict[str, Span] = {}
    own: dict[str, Span] = {}
    for name, arguments, span, _ in operator_commands(tree, folder):
        if name == "target_sources" and arguments and arguments[0] in _ACLNN_TARGETS:
            sources = [word for word in arguments[1:] if word.lower().endswith(SOURCE_SUFFIXES) or "$" in word]
            if sources:
                kinds.setdefault(_ACLNN_TARGETS[arguments[0]], span)
            if file in map(os.path.basename, sources):
                own.setdefault(_ACLNN_TARGETS[arguments[0]], span)
        elif "ACLNNTYPE" in arguments:
            for argument in arguments[arguments.index("ACLNNTYPE") + 1 :]:
                if argument.isupper() and "$" not in argument:
                    break
                kinds.setdefault(argument, span)
    return own or kinds
