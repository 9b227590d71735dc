"""One call of the operator compiler. Each entry of its parameter file is a job."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...base.dtypes import DTYPES, FORMATS, KEYLESS
from ...toolchain.chips import compute_unit
from .reasons import Doubt

Entry = dict[str, Any]

_FLAGS = {
    *("main_func", "input_param", "soc_version", "output", "impl_mode", "simplified_key_mode", "op_mode", "log"),
    *("deterministic", "tiling_key", "kernel-template-input", "op_relocatable_kernel_binary", "core_type"),
    *("aicore_num", "optional_input_mode", "optional_output_mode", "dynamic_param_mode", "debug_dir"),
    *("op_debug_config", "op_debug_level"),
}
_CHIP = re.compile(r"Ascend(?:910A|910B\d[\w-]*|910_9[35]\d\w*|310[BP]\d|[39]50\w+)|Kirin(?:X90|9030)")
_LIST_KEYS = {"op_type", "op_list", "optional_input_mode", "optional_output_mode", "dynamic_param_mode", "_comment"}
_ENTRY_KEYS = {"bin_filename", "inputs", "outputs", "attrs", "simplified_key"}
_ATTRIBUTE_KEYS = {"name", "dtype", "value", "paramType"}
_TENSOR_CHOICES = {
    "paramType": (None, "required", "optional", "dynamic"),
    "dtype_match_mode": (None, "DtypeByte"),
    "format_match_mode": (None, "FormatAgnostic", "FormatDefault", "FormatFixed"),
    "formatMode": (None, "normal", "nd_agnostic", "static_nd_agnostic"),
}
_TENSOR_KEYS = {"name", "index", "shape", "dtype", "format", "dtypeForBinQuery", "formatForBinQuery", *_TENSOR_CHOICES}
# The name is replaced wherever it occurs, so a short one could be taken for a part of another word.
_NAME = re.compile(r"[A-Za-z_]\w{11,}", re.ASCII)


@dataclass(frozen=True)
class Call:
    compiler: str
    arguments: Sequence[str]
    cwd: str
    environment: Mapping[str, str]
    flags: Mapping[str, str]
    parameters: Mapping[str, Any]  # the file of --input_param; empty if it cannot be read

    @property
    def op(self) -> str:
        return str(self.parameters.get("op_type", ""))

    @property
    def soc(self) -> str:
        return compute_unit(self.flags.get("soc_version", "")).lower()

    @property
    def script(self) -> str:
        return os.path.realpath(os.path.join(self.cwd, self.arguments[0]))

    @property
    def output(self) -> str:
        return os.path.join(self.cwd, self.flags.get("output", ""))

    @property
    def entries(self) -> list[Entry]:
        """One empty entry stands for those of a call that cannot be read."""
        entries = self.parameters.get("op_list")
        if isinstance(entries, list) and entries and all(isinstance(entry, dict) for entry in entries):
            return entries
        return [{}]

    def arguments_for(self, entries: Sequence[Entry], path: str) -> list[str]:
        """The same call for fewer entries, which are written to `path`."""
        with open(path, "w") as file:
            json.dump({**self.parameters, "op_list": entries}, file, indent=2)
        return [f"--input_param={path}" if word.startswith("--input_param=") else word for word in self.arguments]


def read_call(compiler: str, arguments: Sequence[str], cwd: str, environment: Mapping[str, str]) -> Call:
    """Reads what it can. `require_understood` is the check."""
    pairs = (word[2:].partition("=") for word in arguments if word.startswith("--"))
    flags = {name: value for name, _, value in pairs}
    parameters = {}
    path = os.path.join(cwd, flags.get("input_param", ""))
    try:
        if os.path.isfile(path):  # a pipe could be read only once
            with open(path, encoding="utf-8") as file:
                parameters = json.load(file)
    except (OSError, ValueError, RecursionError):
        pass
    return Call(compiler, arguments, cwd, environment, flags, parameters if isinstance(parameters, dict) else {})


def name_of(entry: Entry) -> str:
    return str(entry.get("bin_filename", ""))


def kernel_name_of(entry: Entry) -> str:
    """The part of the name that all of a job's symbols have."""
    return name_of(entry).removesuffix("_relocatable")


def tensors_of(entry: Entry) -> list[Entry | None]:
    """The inputs, then the outputs. A tensor list is compiled as its first element."""
    return [each[0] if isinstance(each, list) else each for each in (*entry["inputs"], *entry["outputs"])]


def require_understood(call: Call) -> None:
    """Raises Doubt."""
    _check_flags(call)
    if call.entries == [{}] or not isinstance(call.parameters.get("op_type"), str):
        raise Doubt("call", f"{call.flags.get('input_param')} is not a JSON file with op_type and op_list")
    _check_keys(call.parameters, _LIST_KEYS, "the parameter file")
    if len(set(map(name_of, call.entries))) < len(call.entries):
        raise Doubt("call", "two entries have the same bin_filename")
    for entry in call.entries:
        _check_entry(entry, call)


def _check_flags(call: Call) -> None:
    flags = call.flags
    if flags.get("op_debug_config") or flags.get("op_debug_level", "0") != "0":
        raise Doubt("debug", "--op_debug_config or --op_debug_level")
    if call.environment.get("ASCENDC_COV", "0") != "0":
        raise Doubt("debug", "ASCENDC_COV")
    if not call.arguments[0].endswith(".py"):
        raise Doubt("call", "it does not start with a compile script")
    for word in call.arguments[1:]:
        name, equals, _ = word.partition("=")
        if not (name.startswith("--") and equals and name[2:] in _FLAGS):
            raise Doubt("call", f"the argument {name}")
    if len(flags) != len(call.arguments) - 1:
        raise Doubt("call", "a flag is given twice")
    if "main_func" not in flags:
        raise Doubt("call", "it has no --main_func")
    if flags.get("op_mode", "dynamic") != "dynamic":
        raise Doubt("call", f"--op_mode={flags['op_mode']}")
    if not _CHIP.fullmatch(flags.get("soc_version", "")):
        raise Doubt("call", f"--soc_version={flags.get('soc_version', '')}")
    if "CCC_OVERRIDE_OPTIONS" in call.environment:
        raise Doubt("call", "CCC_OVERRIDE_OPTIONS changes the compiler's options")


def _check_entry(entry: Entry, call: Call) -> None:
    _check_keys(entry, _ENTRY_KEYS, "an entry")
    if not _NAME.fullmatch(kernel_name_of(entry)):
        raise Doubt("call", f"the bin_filename {name_of(entry)!r} is not a C name of 12 or more characters")
    if not isinstance(entry.get("simplified_key", ""), str):
        raise Doubt("call", "a simplified_key is not a string")
    if not entry.get("simplified_key") and call.flags.get("simplified_key_mode") != "0":
        raise Doubt("call", "the key mode is not 0, and the entry has no key of its own")
    sides = [entry.get("inputs"), entry.get("outputs"), entry.get("attrs", [])]
    if not all(isinstance(side, list) for side in sides):
        raise Doubt("call", "inputs, outputs or attrs is not a list")
    if any(isinstance(each, list) and len(each) != 1 for each in (*entry["inputs"], *entry["outputs"])):
        raise Doubt("call", "a tensor list does not have one element")
    tensors = [tensor for tensor in tensors_of(entry) if tensor is not None]
    if not tensors:
        raise Doubt("call", "an entry has no tensors")
    for tensor in tensors:
        _check_tensor(tensor)
    queries = (tensor.get(key) for tensor in tensors for key in ("dtypeForBinQuery", "formatForBinQuery"))
    if len({len(query) for query in queries if query}) > 1:
        raise Doubt("call", "the queries of an entry differ in length")
    for attribute in entry.get("attrs", ()):
        _check_keys(attribute, _ATTRIBUTE_KEYS, "an attribute")
        if not attribute.keys() >= {"name", "dtype", "value"}:
            raise Doubt("call", "an attribute lacks its name, dtype or value")


def _check_tensor(tensor: Entry) -> None:
    """With anything else, the compiler makes no lookup key, and passes optional tensors in another way."""
    if isinstance(tensor, dict) and tensor.get("shape") != [-2]:
        raise Doubt("call", "a tensor has a static shape or rank")
    _check_keys(tensor, _TENSOR_KEYS, "a tensor")
    for key, choices in _TENSOR_CHOICES.items():
        if tensor.get(key) not in choices:
            raise Doubt("call", f"the {key} {tensor[key]}")
    for key, known in (("dtype", DTYPES), ("format", FORMATS)):
        query = tensor.get(f"{key}ForBinQuery", [tensor.get(key)])
        if not isinstance(query, list) or not query:
            raise Doubt("call", f"a {key}ForBinQuery is not a list of names")
        for name in (tensor.get(key), *query):
            if not isinstance(name, str) or name not in known or name in KEYLESS:
                raise Doubt("call", f"the {key} {name}")


def _check_keys(holder: object, known: set[str], what: str) -> None:
    if not isinstance(holder, dict):
        raise Doubt("call", f"{what} is not an object")
    if unknown := holder.keys() - known:
        raise Doubt("call", f"{what} has the key {min(unknown)}")
