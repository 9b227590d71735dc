"""The sidecar that the compiler would have written for a job, from that of an equal job."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Sequence
from typing import Any

from ...base.dtypes import DTYPES, FORMATS
from ...toolchain.build import WIDTH_CLASS
from .call import Entry, tensors_of
from .reasons import Doubt

# None of these depends on a type, but for `parameters`, which has the initial values of outputs.
_KEYS = re.compile(
    r"binFileName|binFileSuffix|blockDim|compileInfo|core_?[Tt]ype|debugBufSize|debugOptions|deterministic|feature_list"
    r"|dynamicParamMode|globalworkspace_spec_workspace|intercoreSync|kernelList|kernelName|localMemorySize|magic"
    r"|memoryStamping|(?:op|oriOp)ParaSize|optional(?:In|Out)putMode|parameters|platformInfo|schedule_mode|sha256"
    r"|split_mode|sub_op\w+|supportInfo|supportSuperKernel|taskRation|workspace"
)
_SUPPORT_KEYS = re.compile(
    r"attrs|deterministic|dynamicParamMode|implMode|(?:in|out)puts|int64Mode|opMode|optional(?:In|Out)putMode"
    r"|simplifiedKey(?:Mode)?|staticKey|tilingKey"
)
_KEY_HEAD = re.compile(r"[^/]+/d=\d,p=\d")


class Recipe:
    """Releases of the compiler differ in details, so a recipe exists only if it gives the compiled job's own sidecar.

    Raises Doubt.
    """

    def __init__(self, text: bytes, entry: Entry, name: str, code: bytes, fills_outputs: bool) -> None:
        self._text, self._name = text.decode("ascii", "replace"), name
        indent = re.match(r"\{\n( +)", self._text)
        self._indent = indent[1] if indent else None
        try:
            document = json.loads(self._text)
            _check(document, fills_outputs)
            for self._optional_as_null in (True, False):
                made = self.sidecar(entry, name, code)
                if made == text:
                    return
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Doubt("files", "the sidecar has an unknown form") from None
        raise Doubt("files", f"binopt cannot reproduce the sidecar's {first_difference(made, text)}")

    def sidecar(self, entry: Entry, name: str, code: bytes) -> bytes:
        document = json.loads(self._text.replace(self._name, name))
        document["sha256"] = hashlib.sha256(code).hexdigest()
        support = document["supportInfo"] = json.loads(self._text)["supportInfo"]  # it has no kernel name
        support |= {key: entry[key] for key in ("inputs", "outputs", "attrs") if key in entry}

        heads = dict.fromkeys(_KEY_HEAD.findall(key)[0] for key in support["simplifiedKey"])
        support["simplifiedKey"] = [head + tail for head in heads for tail in _key_tails(entry)]

        modes = (support.get("implMode") or "").split(",")
        if len(support["staticKey"].split(",")) > len(modes):  # the mode is optional
            modes.append("")
        support["staticKey"] = ",".join(self._static_key(entry, mode) for mode in modes)
        return (json.dumps(document, indent=self._indent) + self._text[len(self._text.rstrip()) :]).encode()

    def _static_key(self, entry: Entry, mode: str) -> str:
        def described(tensor: Any) -> object:
            if isinstance(tensor, list):
                return list(map(described, tensor))
            return tensor and {key: tensor[key] for key in ("dtype", "format", "shape")}

        def is_left_out(tensor: Any) -> bool:
            return self._optional_as_null and isinstance(tensor, dict) and tensor.get("paramType") == "optional"

        hashed: dict[str, object] = {}
        if "attrs" in entry:
            hashed["attrs"] = [
                {"dtype": each["dtype"], "value": None if each["dtype"] in ("float", "list_float") else each["value"]}
                for each in entry["attrs"]
            ]
        hashed["buildOptions"] = {"implMode": mode, "status_check": "true"} if mode else {"status_check": "true"}
        hashed["inputs"] = [None if is_left_out(tensor) else described(tensor) for tensor in entry["inputs"]]
        hashed["outputs"] = described(entry["outputs"])
        return hashlib.sha256(json.dumps(hashed, separators=(",", ":")).encode()).hexdigest()


def first_difference(one: bytes, other: bytes) -> str:
    """The first key in which two sidecars differ."""
    try:
        first, second = ({**each, "supportInfo": None, **each["supportInfo"]} for each in map(json.loads, (one, other)))
    except (ValueError, LookupError, TypeError):
        return "form"
    return next((key for key in {**first, **second} if first.get(key) != second.get(key)), "layout")


def _check(document: dict[str, Any], fills_outputs: bool) -> None:
    for holder, known in ((document, _KEYS), (document["supportInfo"], _SUPPORT_KEYS)):
        for key in holder:
            if not known.fullmatch(key):
                raise Doubt("files", f"the sidecar has the key {key}")
    if document.get("compileInfo"):
        raise Doubt("files", "the sidecar has compileInfo")
    if any(document.get("parameters", ())) and not fills_outputs:
        raise Doubt("files", "the sidecar has initial values, and the script has none")


def _key_tails(entry: Entry) -> Sequence[str]:
    """What follows the modes in a simplifiedKey: the entry's own key, or one for each column that it serves."""
    if entry.get("simplified_key"):
        return ["/" + entry["simplified_key"]]
    tensors = tensors_of(entry)
    columns = max(len(values) for tensor in tensors if tensor for values in (_key_types(tensor), _key_formats(tensor)))
    tails = [""] * columns
    for tensor in tensors:
        if tensor is None:
            tails = [tail + "/," for tail in tails]
        elif tensor.get("paramType") != "optional":
            types, formats = (
                values * (columns // len(values)) for values in (_key_types(tensor), _key_formats(tensor))
            )
            tails = [f"{tail}/{DTYPES[t].value},{FORMATS.index(f)}" for tail, t, f in zip(tails, types, formats)]
    return tails


def _key_types(tensor: Entry) -> list[str]:
    name = tensor["dtype"]
    if not tensor.get("dtype_match_mode"):
        return list(tensor.get("dtypeForBinQuery", [name]))
    if DTYPES[name].value > DTYPES["bfloat16"].value:  # a release may have such a type and no width class for it
        raise Doubt("files", f"the key of {name} with DtypeByte depends on the release")
    return [WIDTH_CLASS.get(name, [name])[0]]


def _key_formats(tensor: Entry) -> list[str]:
    if tensor.get("format_match_mode"):
        return [tensor["format"]]
    return list(tensor.get("formatForBinQuery", [tensor["format"]]))
