"""Tell an operator prototype from the other JSON files that CANN projects hold."""

from __future__ import annotations

import re
from typing import Any

_MINDSPORE_TYPE = re.compile(r"(?:[IUF](?:8|16|32|64)|BOOL|None)_[A-Z0-9]\w*")


def other_kind(document: Any) -> str | None:
    """What the document is instead of a prototype; None if it may be one."""
    entries = document if isinstance(document, list) else [document]
    objects = [{key.strip().lower(): value for key, value in e.items()} for e in entries if isinstance(e, dict)]
    if not objects:
        return "JSON with no operator in it"
    keys = {key for entry in objects for key in entry}
    sides = [entry.get(side) for entry in objects for side in ("input_desc", "output_desc")]
    tensors = [tensor for side in sides if isinstance(side, list) for tensor in side if isinstance(tensor, dict)]
    if "op_list" in keys:
        return "a build list (*_binary.json)" if "op_type" in keys else "a graph for the operator compiler"
    if "case_name" in keys:
        return "a list of msOpST test cases"
    if any("shape" in tensor and not isinstance(tensor.get("type", []), list) for tensor in tensors):
        return "a single-operator model for atc"
    if any("data_distribute" in tensor or "value_range" in tensor for tensor in tensors):
        return "a list of msOpST test cases"
    if any(_is_mindspore(tensor) for tensor in tensors):
        return "a MindSpore Python operator, which has no OpDef"
    if "op" in keys:
        return None
    if any(isinstance(v, dict) and v.keys() & {"input0", "output0", "opInfo"} for e in objects for v in e.values()):
        return "ops-info, which the build writes"
    return 'a description with no "op" key' if tensors else "JSON with no operator in it"


def _is_mindspore(tensor: dict[str, Any]) -> bool:
    types = tensor.get("type")
    first = types[0] if isinstance(types, list) and types else types
    return isinstance(first, str) and "format" not in tensor and _MINDSPORE_TYPE.fullmatch(first) is not None
