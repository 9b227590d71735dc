"""Search a whole project for hand-written launchers, and for generated calls that were checked in."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from ...base.findings import Span
from ..files.archives import sources_in
from ..files.cache import SourceTree, searched
from ..files.index import Index, index_below
from ..files.kinds import kind_of
from ..files.layout import ancestry, snake_case
from ..files.text import content, span_of
from .named import Named

_MACROS = ("ADD_TO_LAUNCHER_LIST_AICORE", "OP_TYPE_REGISTER")
_FUNCTIONS = ("CreatAiCoreKernelLauncher", "GenOpTypeId")
_LAUNCHED_BY_CONTIGUOUS = ("AsStrided", "BroadcastTo", "Slice", "StridedSlice", "TensorMove", "Transpose")
_GENERATED = re.compile(rb"Nnopbase(?:GetExecutor|RunForWorkspace|AddInput)")
_INNER = re.compile(rb"aclnnInner(\w+)GetWorkspaceSize")  # only the generator makes a function of this name
_LEVEL_0 = re.compile(rb"l0op::(\w+)\s*\(")
_BINARY_NAME = re.compile(rb'["/]([A-Z][A-Za-z0-9]*)_')
_STRING = re.compile(rb'"(\w+)"')


class Callers(NamedTuple):
    launched: Named
    archived: dict[str, Span]  # by each word of a source that launches something, in an archive that is checked in
    called: dict[str, Span]  # by the name after `l0op::`. The launcher itself may be CANN's
    loaded: dict[str, Span]  # by the word before a `_` in a string, in a file that loads binaries by itself
    generated: dict[str, Span]  # generated calls that were checked in: by operator, and by the directories around them
    unreadable: Span | None  # the first file that could not be searched


@searched
def find_callers(tree: SourceTree, top: str) -> Callers:
    index = index_below(tree, top)
    launched = Named(index, index.having("launches"), _MACROS, _FUNCTIONS)
    unreadable = index.failures[0].span if index.failures else None
    called: dict[str, Span] = {}
    loaded: dict[str, Span] = {}
    for path in index.having("calls"):
        data = content(path)
        _add_first_places(called, path, _LEVEL_0.finditer(data))
        if b"BinaryLoad" in data:
            _add_first_places(loaded, path, _BINARY_NAME.finditer(data))
    if contiguous := called.get("Contiguous"):
        called = dict.fromkeys(_LAUNCHED_BY_CONTIGUOUS, contiguous) | called
    return Callers(launched, _archived_launchers(index), called, loaded, _generated_calls(index, top), unreadable)


def toolkit_call_included(tree: SourceTree, top: str, op_type: str, has_own_call: bool) -> Span | None:
    """Where the project includes the toolkit's header for a call of this name. The operator then replaces CANN's."""
    name, includers = snake_case(op_type), index_below(tree, top).includers
    headers = [f"level0/{name}.h", f"aclnn_kernels/{name}.h"]
    if not has_own_call:
        headers += (f"aclnnop/aclnn_{name}.h", f"level2/aclnn_{name}.h")
    return next((Span(path) for header in headers for path in includers.spelling(header)), None)


def _add_first_places(found: dict[str, Span], path: str, matches: Iterable[re.Match[bytes]]) -> None:
    for match in matches:
        if (name := match[1].decode()) not in found:
            found[name] = span_of(path, match)


def _archived_launchers(index: Index) -> dict[str, Span]:
    found: dict[str, Span] = {}
    for path in index.archives:
        for _, data in filter(None, sources_in(path)):
            if any(name.encode() in data for name in (*_MACROS, *_FUNCTIONS)):
                found |= dict.fromkeys(re.findall(r"\w+", data.decode("latin-1")), Span(path))
    return found


def _generated_calls(index: Index, top: str) -> dict[str, Span]:
    """A call names its operator in a string, or in its file's name. The files that include such a header count too."""
    marked = {path: content(path) for path in index.having("generated") if kind_of(path) != "script"}
    found: dict[str, Span] = {}
    for path in index.includers.leading_to(path for path, data in marked.items() if _GENERATED.search(data)):
        data, stem = content(path), re.sub(r"^aclnn_(?:inner_)?|\.\w+$", "", os.path.basename(path))
        span = span_of(path, call) if (call := _GENERATED.search(data)) else Span(path, 1)
        for key in (stem, *map(bytes.decode, _STRING.findall(data)), *ancestry(os.path.dirname(path), top)):
            found.setdefault(key, span)
    for path, data in marked.items():
        _add_first_places(found, path, _INNER.finditer(data))
    return found
