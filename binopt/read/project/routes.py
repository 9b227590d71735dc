"""By which routes an operator is called."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from ...base.findings import Span
from ...base.paths import is_within, shown
from ...model import Operator
from ...toolchain.project import ROUTES, Routes
from ..cmake import Build, cann, operator_build
from ..cmake.flags import without_conditions
from ..cmake.record import Call
from ..cmake.values import MARK, absolute, is_open, may_equal
from ..files.cache import SourceTree
from ..files.folders import absent_submodules, real_path
from ..files.kinds import is_source
from ..files.layout import HOST, operator_directory, project_around, snake_case
from .generator import find_generator
from .launchers import find_callers, toolkit_call_included
from .scripts import call_generated_elsewhere, generated_call_switched_off

_TARGETS = ("op_host_aclnn", "op_host_aclnnInner", "op_host_aclnnExc")
_KINDS = {"aclnn": True, "aclnn_inner": True, "aclnn_exclude": False, "no_need_aclnn": False}
_NOUNS = {"generated": "the generated aclnn call", "launcher": "a hand-written launcher"}


class _Kind(NamedTuple):
    generates: bool  # an aclnn call
    call: Call


def find_routes(tree: SourceTree, op: Operator, configured: tuple[str, ...]) -> Routes:
    """Every route that is seen or configured. Where neither tells, the routes that cannot be ruled out."""
    reasons = dict.fromkeys(configured, "is named in the settings")
    if op.language != "cpp" or op.span is None:
        lone = {"generated": "is assumed, and no hand-written launcher, since there is no project to search"}
        return _routes(reasons or lone, configured)
    folder = operator_directory(tree, op.span.path)
    root, top, is_library = project_around(tree, folder)
    definition = os.path.join(folder, os.path.relpath(real_path(tree, op.span.path), real_path(tree, folder)))
    kinds, doubt = _aclnn_kinds(operator_build(tree, folder), op.name, os.path.normpath(definition))
    callers = find_callers(tree, top)
    absent = absent_submodules(tree, root).items()
    doubt = doubt or next((span for path, span in absent if _may_hold_calls(path, folder)), None)
    if generated := next((kind.call.span for kind in kinds if kind.generates), None):
        reasons["generated"] = f"is switched on at {_brief(generated, root)}"
    elif checked_in := next(filter(None, map(callers.generated.get, (op.name, folder, snake_case(op.name)))), None):
        reasons["generated"] = f"is checked in at {_brief(checked_in, root)}"
    elif not _settled(kinds) and not is_library and not find_generator(tree, op).reads_lists:
        reasons["generated"] = "is the default of an operator project"
    if launcher := callers.launched.find(op.name) or callers.archived.get(op.name):
        reasons["launcher"] = f"is at {_brief(launcher, root)}"
    elif call := callers.called.get(op.name):
        reasons["launcher"] = f"is called at {_brief(call, root)}"
    elif not is_library and (header := toolkit_call_included(tree, top, op.name, bool(generated))):
        reasons["launcher"] = f"is CANN's own, since {_brief(header, root)} includes its header for this operator"
    seen = tuple(reasons)
    if not configured:
        excluded = next((kind.call.span for kind in kinds if not kind.generates), None)
        excluded = excluded or (None if is_library else generated_call_switched_off(tree, op))
        if excluded:
            reasons.setdefault("launcher", f"is presumed, since {_brief(excluded, root)} generates no aclnn call")
        if is_library and (generator := call_generated_elsewhere(tree, op)):
            reasons.setdefault("generated", f"cannot be ruled out, since {_brief(generator, root)} may generate it")
        for route in ROUTES:
            if doubt:
                reasons.setdefault(route, f"cannot be ruled out, since {_brief(doubt, root)} is not understood")
            elif callers.unreadable:
                reasons.setdefault(
                    route, f"cannot be ruled out, since {_brief(callers.unreadable, root)} cannot be read"
                )
        for route in ROUTES if not excluded and "generated" not in reasons else ():
            reasons.setdefault(route, "cannot be ruled out, since the operator's CMake files do not tell")
    routes = _routes(reasons, seen)
    if "launcher" in routes.names:
        return routes
    searched = "the working directory" if top == os.getcwd() else shown(top)
    return routes._replace(why=f"{routes.why}; no launcher is in the sources under {searched}")


def _may_hold_calls(submodule: str, folder: str) -> bool:
    return re.fullmatch(r"op_?api|aclnn|l0(?:_?op)?", os.path.basename(submodule)) is not None and is_within(
        folder, os.path.dirname(submodule).removesuffix(f"/{HOST}")
    )


def _routes(reasons: dict[str, str], seen: tuple[str, ...]) -> Routes:
    names = tuple(route for route in ROUTES if route in reasons)
    why = "; ".join(f"{_NOUNS[name]} {reasons[name]}" for name in names)
    return Routes(names, why or "the settings say that it runs in graphs only", seen)


def _brief(span: Span, root: str) -> Span:
    return span._replace(path=os.path.relpath(span.path, root))


def _aclnn_kinds(build: Build, op_type: str, definition: str) -> tuple[list[_Kind], Span | None]:
    """The kinds of aclnn call that the build may ask for, and the first place that is not understood.

    A target that lists the definition settles it; else what the operator's directories say counts.
    """
    kinds: list[_Kind] = []
    listed: list[_Kind] = []
    doubts = [doubt.span for doubt in filter(None, [build.doubt(op_type, from_afar=False)])]
    foreign = [call for call in build.calls(["target_sources"]) if not build.is_own(call.directory)]
    names = {snake_case(op_type), os.path.basename(build.folder)}
    foreign += (
        call
        for call in build.calls_above
        if cann.OWN_MODULES.fullmatch(call.name) and any(map(names.intersection, call.ways))
    )
    for call in (*build.own_calls, *foreign):
        for target, *words in filter(None, call.ways):
            if call.name == "target_sources":
                words = list(map(without_conditions, words))
                sources = [absolute(call.directory, word) for word in words if is_source(word) or MARK in word]
                named = cann.ACLNN_TARGET.fullmatch(target)
                kind = _Kind(named is not None and "Exc" not in target and "exclude" not in target, call)
                if not named:
                    may_be = MARK in target and definition in sources and any(may_equal(target, t) for t in _TARGETS)
                    if may_be:
                        doubts.append(call.span)
                elif definition in sources:
                    listed.append(kind)
                elif sources and build.is_own(call.directory):
                    kinds.append(kind)
                elif build.is_shared(call.directory) and any(may_equal(path, definition) for path in sources):
                    kinds += [] if kind.generates else [kind._replace(call=call._replace(certain=False))]
            elif cann.OWN_MODULES.fullmatch(call.name):
                stated = _stated_kinds([target, *words])
                if any(word not in _KINDS for word in stated):
                    doubts.append(call.span)
                kinds += [_Kind(_KINDS[word], call) for word in stated if word in _KINDS]
    if listed:
        kinds = listed + [kind for kind in kinds if kind.call.name != "target_sources" and not _settled(listed)]
    return kinds or _switched_off(build), next(iter(doubts), None)


def _settled(kinds: Sequence[_Kind]) -> bool:
    return any(kind.call.certain for kind in kinds)


def _stated_kinds(words: Sequence[str]) -> list[str]:
    """The words after ACLNNTYPE; without that keyword, the unknown words that may hold it."""
    if "ACLNNTYPE" not in words:
        return list(filter(is_open, words))
    return list(takewhile(lambda word: MARK in word or not word.isupper(), words[words.index("ACLNNTYPE") + 1 :]))


def _switched_off(build: Build) -> list[_Kind]:
    """Where an operator project may tell its generator to write no aclnn call."""
    return [
        _Kind(False, call._replace(certain=False))
        for call in build.calls(["set", *sorted(cann.GENERATING_COMMANDS)])
        for way in call.ways
        for name, value in pairwise(way)
        if "OPS_ACLNN_GEN" in name and value != "1" and build.is_shared(call.directory)
    ]
