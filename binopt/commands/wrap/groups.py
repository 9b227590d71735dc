"""Which jobs are equal: they differ in nothing but names, attribute values, and types that the kernel cannot see."""

from __future__ import annotations

import glob
import hashlib
import json
import os
import re
import threading
from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from ...base.findings import BinoptError, Span
from ...base.paths import where
from ...evidence.source.staged import StagedKernel
from ...evidence.views import KernelView
from ...model import Column
from ...read.cmake.flags import Flag
from ...read.files.text import version
from .call import Call, Entry, kernel_name_of, name_of
from .original import Original
from .reasons import Doubt, Reason
from .script import Compilation

# These differ from job to job, and the compiler's result does not depend on them.
_PASSING_VARIABLES = re.compile(r"_|(?:OLD)?PWD|SHLVL|MAKE\w*|MFLAGS|PARALLEL_\w+|TMPDIR")
_INCLUDE_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH")
_PATH_OPTION = re.compile(r"(?:-I|-include)(?:(?![\s,;]-).)+")  # one word may hold several options
_TILING_LIBRARIES = "op_impl/ai_core/tbe/op_[th]*/**/*.so"  # op_tiling and op_host; the tiling structs come from them
_TWIN_SOCS = ("ascend910b", "ascend910_93")
_PER_JOB = ("dtype", "dtypeForBinQuery", "formatForBinQuery")

Identity = dict[str, Mapping[str, Hashable]]  # by the code of the reason for which two jobs differ in it


@dataclass(eq=False)
class Group:
    """Equal jobs. The first is compiled, and the others wait until it is `settled`."""

    name: str  # of the first
    column: Column
    digests: Mapping[str, str]  # of the files that the proof read, by path
    settled: threading.Event = field(default_factory=threading.Event)
    original: Original | Reason = field(default=Reason("failed"))
    seconds: float = 0.0

    def is_current(self) -> bool:
        return all(_digest(path) == digest for path, digest in self.digests.items())


@dataclass
class _Family:
    """Jobs that differ only in their types."""

    identity: Identity
    kernel: StagedKernel
    groups: list[Group] = field(default_factory=list)


class Groups:
    def __init__(self, across_socs: bool) -> None:
        self._across_socs = across_socs
        self._families: dict[tuple[str, str], list[_Family]] = defaultdict(list)  # by operator and SoC
        self._lock = threading.Lock()

    def place(self, call: Call, entry: Entry, compilation: Compilation) -> tuple[Group, Reason]:
        """The job's group. Unless the reason is `equal`, the group is new, and the caller has to settle it.

        Raises Doubt.
        """
        with self._lock:  # the reader of kernels is made for one thread
            try:
                return self._place(call, entry, compilation)
            except BinoptError as refusal:
                raise Doubt("kernel", _at(refusal.finding.span, refusal.finding.message)) from None
            except OSError as cause:
                raise Doubt("kernel", f"{cause.filename}: {cause.strerror}") from None

    def _place(self, call: Call, entry: Entry, compilation: Compilation) -> tuple[Group, Reason]:
        kernel = _read_kernel(call, compilation)
        digests = {path: _digest(path) for path in kernel.paths}
        if not kernel.is_current():
            raise Doubt("kernel", "a file changed while it was read")
        if kernel.mentions(kernel_name_of(entry)) or kernel_name_of(entry) in compilation.details:
            raise Doubt("kernel", "it has the binary's name in it")

        soc = _TWIN_SOCS[0] if self._across_socs and call.soc in _TWIN_SOCS else call.soc
        identity = _identity(call, entry, compilation, digests, self._across_socs and soc in _TWIN_SOCS)
        families = self._families[call.op, soc]
        family = next((each for each in families if each.identity == identity), None)
        kernel = family.kernel if family else kernel  # it has the work on the earlier columns
        kernel.require_readable(soc, compilation.params, compilation.column)

        if family is None:
            reason = _difference(identity, [each.identity for each in families])
            family = _Family(identity, kernel)
            families.append(family)
        else:
            columns = [*(group.column for group in family.groups), compilation.column]
            view = kernel.view(soc, compilation.params, columns)
            if view.classes is None:
                raise Doubt("kernel", _at(view.unknown_at, view.unknown))
            for group, number in zip(family.groups, view.classes):
                if number == view.classes[-1]:
                    return group, Reason("equal", group.name)
            reason = Reason("types", _where_seen(view, columns))
        family.groups.append(Group(name_of(entry), compilation.column, digests))
        return family.groups[-1], reason


def _read_kernel(call: Call, compilation: Compilation) -> StagedKernel:
    lists = filter(None, map(call.environment.get, _INCLUDE_VARIABLES))
    flags = [*compilation.flags, *(Flag("directory", path) for paths in lists for path in paths.split(os.pathsep))]
    home = call.environment.get("ASCEND_HOME_PATH")
    return StagedKernel(compilation.source, flags, Span(call.script), call.cwd, home)


def _identity(
    call: Call, entry: Entry, compilation: Compilation, digests: Mapping[str, str], across_socs: bool
) -> Identity:
    """All that goes into a job, but for its name, its types and the values of its attributes."""

    def neutral(path: str) -> str:
        """Builds stage each SoC's files in a directory of that name."""
        return path.replace(call.soc, "\0") if across_socs else path

    flags = {f"--{name}": value for name, value in call.flags.items() if name not in ("input_param", "output")}
    if across_socs:
        del flags["--soc_version"]
    flags |= {key: json.dumps(value) for key, value in call.parameters.items() if key != "op_list"}
    options = [
        [neutral(word) if _PATH_OPTION.fullmatch(word) else word for word in each] for each in compilation.options
    ]
    variables = {name: value for name, value in call.environment.items() if not _PASSING_VARIABLES.fullmatch(name)}
    return {
        "flags": {**flags, "the compiler": os.path.realpath(call.compiler)},
        "tensors": {
            "inputs": _outline(entry["inputs"]),
            "outputs": _outline(entry["outputs"]),
            "attrs": "attrs" in entry and json.dumps([each | {"value": None} for each in entry["attrs"]]),
            "simplified_key": bool(entry.get("simplified_key")),
            "_relocatable": name_of(entry).endswith("_relocatable"),
        },
        "options": {"options": json.dumps(options), "compile_op": compilation.details, "macros": compilation.params},
        "sources": {
            "the entry file": neutral(next(iter(digests))),
            **{neutral(path): digest for path, digest in digests.items()},
        },
        "environment": {
            **{name: neutral(value) for name, value in variables.items()},
            "the tiling library": tuple(map(_digest, _tiling_libraries(call))),
        },
    }


def _outline(side: list[Any]) -> str:
    """The tensors without their types. A key that one job has, the other has too, so the recipe is tested on it."""

    def masked(tensor: Any) -> object:
        if isinstance(tensor, list):
            return list(map(masked, tensor))
        return tensor and {key: None if key in _PER_JOB else value for key, value in tensor.items()}

    return json.dumps(masked(side), sort_keys=True)


def _tiling_libraries(call: Call) -> list[str]:
    vendors = [glob.escape(path.strip()) for path in call.environment.get("ASCEND_CUSTOM_OPP_PATH", "").split(":")]
    if opp := call.environment.get("ASCEND_OPP_PATH"):
        vendors.append(os.path.join(glob.escape(opp), "vendors/*"))
    patterns = (os.path.join(glob.escape(call.cwd), vendor, _TILING_LIBRARIES) for vendor in vendors if vendor)
    found = (path for pattern in patterns for path in sorted(glob.glob(pattern, recursive=True)))
    return list(filter(os.path.isfile, found))


def _difference(identity: Identity, earlier: list[Identity]) -> Reason:
    """From the earlier job that agrees with this one in the most parts."""
    reason = Reason("first")
    for code, own in identity.items():
        if not earlier:
            break
        other = earlier[0][code]
        earlier = [each for each in earlier if each[code] == own]
        if not earlier:
            reason = Reason(code, min(key for key in {*own, *other} if own.get(key) != other.get(key)))
    return reason


def _where_seen(view: KernelView, columns: list[Column]) -> str:
    """The first place that tells the last column from the first."""
    for use in view.type_uses:
        seen = use.classes or [column.types[use.row] for column in columns]
        if seen[0] != seen[-1]:
            return _at(use.span, use.how)
    return ""


def _at(span: Span | None, text: str) -> str:
    return f"{where(span)}: {text}" if span else text


def _digest(path: str) -> str:
    return _digest_of_version(path, version(path))


@lru_cache(maxsize=16384)
def _digest_of_version(path: str, _version: tuple[int, ...]) -> str:
    with open(path, "rb") as file:
        return hashlib.sha256(file.read()).hexdigest()
