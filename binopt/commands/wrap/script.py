"""What each job of a call is compiled from, as its compile script says when it is run."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ...base.dtypes import DTYPES
from ...model import Column, Io, Param
from ...read.cmake.flags import Flag, parse_flags
from .call import Call, Entry, name_of, tensors_of
from .reasons import Doubt

_RECORDER = os.path.join(os.path.dirname(__file__), "recorder.py")
_SECONDS = 120
_TENSOR_FIELDS = ("inputs", "outputs", "origin_inputs", "origin_outputs")
_INFO_FIELDS = {
    *("kernel_name", "op_type", "attrs", "impl_mode", "param_type_dynamic", "mc2_ctx", "param_type_list"),
    *("init_value_list", "output_shape_depend_on_compute", *_TENSOR_FIELDS),
}
_PLAIN_OPTION = re.compile(r"cce|--gcc-toolchain=\S+")  # the language after -x, and the place of the standard headers
_DEBUG_OPTION = re.compile(r"-g(?!0$)|-O0|.*(?:sanitize|-oom|_OOM|save-temp|coverage|-fprofile)")


@dataclass(frozen=True)
class Compilation:
    """The arguments of the script's `compile_op`. Two jobs with equal fields, `column` aside, differ only in types."""

    source: str
    params: tuple[Param, ...]  # each with the name that is in its macros
    column: Column
    options: tuple[tuple[str, ...], ...]  # without the tensors' macros; for each way to run the script
    details: str  # all the rest, as JSON

    @property
    def flags(self) -> list[Flag]:
        return list(dict.fromkeys(flag for words in self.options for flag in _flags(words)))


def compilations(call: Call) -> list[Compilation]:
    """One for each entry. Raises Doubt."""
    answer = _record(call)
    if "doubt" in answer:
        raise Doubt("script", answer["doubt"])
    try:
        return [_compilation(call, entry, runs, answer["names"]) for entry, runs in zip(call.entries, answer["jobs"])]
    except (LookupError, TypeError, AttributeError):
        raise Doubt("script", "the arguments of compile_op have an unknown form") from None


def _record(call: Call) -> Any:
    modes = (mode.strip() for mode in call.flags.get("impl_mode", "").split(","))
    short_name = re.sub(r"^.|(?<=\d)[bp]$|x", lambda letter: letter[0].upper(), call.soc)  # Ascend910B, KirinX90
    request = {
        "script": call.script,
        "function": call.flags["main_func"],
        "environment": call.environment,
        "specs": {"SOC_VERSION": call.flags["soc_version"], "SHORT_SOC_VERSION": short_name},
        "impl_mode": ",".join(mode for mode in modes if mode != "optional"),
        "jobs": list(map(_request, call.entries)),
    }
    command = [sys.executable, "-ISB", _RECORDER]
    try:
        done = subprocess.run(
            command, input=json.dumps(request).encode(), capture_output=True, cwd=call.cwd, timeout=_SECONDS
        )
        return json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        raise Doubt("script", f"it ran for more than {_SECONDS} s") from None
    except ValueError:
        raise Doubt("script", "it ends without a compile") from None


def _request(entry: Entry) -> dict[str, object]:
    """The compiler hands the script only these keys of a tensor, and only the value of an attribute."""

    def passed(tensor: Any) -> object:
        if not isinstance(tensor, dict):
            return tensor and list(map(passed, tensor))
        shapes = {"shape": [-2], "ori_shape": [-2], "range": [[1, None]]}
        return {**shapes, "format": tensor["format"], "ori_format": tensor["format"], "dtype": tensor["dtype"]}

    tensors = [passed(tensor) for tensor in (*entry["inputs"], *entry["outputs"])]
    values = [attribute["value"] for attribute in entry.get("attrs", ())]
    return {"name": name_of(entry), "tensors": len(tensors), "arguments": tensors + values}


def _compilation(call: Call, entry: Entry, runs: list[dict[str, Any]], names: list[str]) -> Compilation:
    """`names` are those of the script's arguments."""
    count = len(tensors_of(entry))
    if names[count : names.index("kernel_name")] != [attribute["name"] for attribute in entry.get("attrs", ())]:
        raise Doubt("call", "an entry has other tensors or attributes than the script")
    shapes, options, details = set(), [], []
    for run in runs:
        info = run.pop("info")
        _check_run(run, info, entry)
        words = run.pop("options")
        params, column, used = _table(entry, info, words, names)
        shapes.add((os.path.join(call.cwd, run.pop("source")), params, column))
        by_soc = run["settings"].pop("compile_options", {})
        options.append((*words[used:], *by_soc.get("__ALL__", ()), *by_soc.get(call.soc, ())))
        del info["kernel_name"]
        info.pop("attrs", None)  # the driver reads them only for static shapes
        details.append([run, {key: _without_types(info[key]) if key in _TENSOR_FIELDS else info[key] for key in info}])
    if len(shapes) > 1:
        raise Doubt("script", "the kernel file or the tensors depend on the mode")
    compilation = Compilation(*shapes.pop(), tuple(options), json.dumps(details))
    for kind, value in compilation.flags:
        if kind in ("harmless", "other", "define") and _DEBUG_OPTION.match(value):
            raise Doubt("debug", value)
    return compilation


def _check_run(run: dict[str, Any], info: dict[str, Any], entry: Entry) -> None:
    unknown = [
        *(info.keys() - _INFO_FIELDS),
        *(run["settings"].keys() - {"auto_sync", "compile_options"}),
        *(run["extensions"].keys() - {"valueDepend"}),
    ]
    if unknown:
        raise Doubt("script", f"it passes {min(unknown)} to compile_op")
    if info["kernel_name"] != name_of(entry):
        raise Doubt("script", "it changes the kernel's name")
    tensors = [tensor for tensor in (*info["inputs"], *info["outputs"]) if tensor]
    if len(info["inputs"]) != len(entry["inputs"]) or len(info["outputs"]) != len(entry["outputs"]):
        raise Doubt("script", "it changes the number of tensors")
    if not any(tensor["shape"] == [-2] for tensor in tensors):
        raise Doubt("script", "it makes the shapes static")
    # The compiler marks such a tensor as optional, but only in the first entry of a call.
    for tensor, kind in zip(tensors_of(entry), info.get("param_type_list") or ()):
        if tensor and kind == "optional" and tensor.get("paramType") != "optional":
            raise Doubt("call", "an entry does not mark an optional tensor as optional")


def _table(
    entry: Entry, info: dict[str, Any], options: Sequence[str], names: Sequence[str]
) -> tuple[tuple[Param, ...], Column, int]:
    """The options start with three macros for each tensor that is there. Also returns how many options those are."""
    tensors = [*info["inputs"], *info["outputs"]]
    given = [*entry["inputs"], *entry["outputs"]]
    kinds = info.get("param_type_list") or [None] * len(tensors)
    fills = [None] * len(info["inputs"]) + (info.get("init_value_list") or [None] * len(info["outputs"]))
    macros: dict[int, str] = {}
    for row, tensor in enumerate(tensors):
        if tensor is not None:
            macros[row] = _macro_name(tensor, options[3 * len(macros) :][:3])
    if len(set(macros.values())) < len(macros):
        raise Doubt("script", "two tensors have the same macro")
    params = []
    for row in range(len(tensors)):
        absent = re.sub(r"_(?:in__|out_)$", "", names[row]).upper()  # a guess is safe: no option defines its macros
        name = macros.get(row) or (f"{row}" if absent in macros.values() else absent)
        io: Io = "input" if row < len(info["inputs"]) else "output"
        kind: Literal["required", "dynamic"] = "required"
        if kinds[row] == "dynamic" or isinstance(given[row], list):
            kind = "dynamic"
        params.append(Param(name, io, kind, fills[row] is not None))
    types, formats = (tuple(tensor and tensor[key] for tensor in tensors) for key in ("dtype", "format"))
    return tuple(params), Column(types, formats), 3 * len(macros)


def _macro_name(tensor: Entry, options: Sequence[str]) -> str:
    """The X of DTYPE_X. The proof knows what each type is in a kernel, so the script has to agree."""
    dtype = DTYPES[tensor["dtype"]]
    name = "".join(options[:1]).removeprefix("-DDTYPE_").partition("=")[0]
    usual = [
        f"-DDTYPE_{name}={dtype.kernel_type or 'unknown'}",
        f"-DORIG_DTYPE_{name}={dtype.enum}",
        f"-DFORMAT_{name}=FORMAT_{tensor['format']}",
    ]
    if options != usual or not re.fullmatch(r"[A-Z_\d]+", name):
        raise Doubt("script", f"it does not define the usual macros for a tensor of {dtype.name}")
    return name


def _without_types(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_without_types, value))
    return value and {**value, "dtype": None}


def _flags(words: Sequence[str]) -> list[Flag]:
    return [flag for flag in parse_flags(words) if not (flag.kind == "other" and _PLAIN_OPTION.fullmatch(flag.value))]
