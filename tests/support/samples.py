"""Run the operators in kernels/ on the host, against the stand-in for Ascend C in tests/ascendc/."""

from __future__ import annotations

import ctypes
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np

from binopt.base.dtypes import DTYPES
from binopt.commands.build.jobs import macros
from binopt.read.files.layout import snake_case
from binopt.toolchain.table import Table
from support import ROOT

KERNELS = ROOT / "kernels"
COMPILER = shutil.which(os.environ.get("CXX", "c++"))
_STANDIN = ROOT / "tests/ascendc"
_UB_BYTES = 2048


def storage(dtype: str) -> np.dtype:
    """numpy has no bfloat16, so its bits are held as uint16."""
    return np.dtype("uint16" if dtype == "bfloat16" else dtype)


def encode(values: np.ndarray, dtype: str) -> np.ndarray:
    """float32 values as the given float type, rounded to nearest even."""
    if dtype != "bfloat16":
        return values.astype(dtype)
    bits = values.view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def decode(stored: np.ndarray, dtype: str) -> np.ndarray:
    return (stored.astype(np.uint32) << 16).view(np.float32) if dtype == "bfloat16" else stored.astype(np.float32)


class _Tensor(ctypes.Structure):
    _fields_ = (("rank", ctypes.c_int64), ("dims", ctypes.c_int64 * 4), ("type", ctypes.c_int64))


class _Context(ctypes.Structure):
    _fields_ = (
        ("inputs", _Tensor * 2),
        ("output", _Tensor),
        ("workspace", ctypes.c_size_t),
        ("cores", ctypes.c_uint32),
        ("attribute", ctypes.c_float),
        ("tiling", ctypes.c_uint64 * 8),
    )


class _Region(ctypes.Structure):
    _fields_ = (("start", ctypes.c_void_p), ("bytes", ctypes.c_uint64))


class KernelFault(Exception):
    """The kernel broke a rule that the stand-in checks."""


class HostBuild:
    """An operator's host side, and one kernel binary for each of the `compiled` columns."""

    def __init__(self, folder: Path, table: Table, compiled: tuple[int, ...], scratch: Path) -> None:
        name = snake_case(table.op.name)
        self._table = table
        self._host = _compile(folder / "op_host" / f"{name}.cpp", [], scratch / "host.so")
        self._host.prepare.restype = ctypes.c_bool
        entry = [f"-DKERNEL={name}", "-include", str(folder / "op_kernel" / f"{name}.cpp")]
        self.binaries = {
            index: _compile(
                _STANDIN / "launch.cpp", [*macros(table.params, table.columns[index]), *entry], scratch / f"{index}.so"
            )
            for index in compiled
        }

    def call(self, column: int, binary: int, inputs: list[np.ndarray], attribute: float = 0) -> np.ndarray:
        """Tile with the column's real types, as the runtime does, and start the binary."""
        types = self._table.columns[column].types
        context = _Context(attribute=attribute)
        for index, array in enumerate(inputs):
            context.inputs[index] = _Tensor(array.ndim, array.shape, DTYPES[types[index]].value)
        assert self._host.prepare(ctypes.byref(context))
        assert context.output.type == DTYPES[types[-1]].value

        output = np.empty(context.output.dims[: context.output.rank], storage(types[-1]))
        output.reshape(-1).view(np.uint8).fill(0x5A)
        arguments = [*inputs, output, np.empty(context.workspace, np.uint8), np.array(context.tiling, np.uint64)]
        regions = (_Region * (len(arguments) + 1))(*((array.ctypes.data, array.nbytes) for array in arguments))
        launch = self.binaries[binary].launch
        launch.restype = ctypes.c_char_p
        if fault := launch(context.cores, regions):
            raise KernelFault(fault.decode())
        return output


def _compile(source: Path, options: list[str], target: Path) -> ctypes.CDLL:
    command = [COMPILER, "-std=c++17", "-Wall", "-shared", "-fPIC", "-fvisibility=hidden", "-ffp-contract=off"]
    command += [f"-I{_STANDIN}", f"-DSTANDIN_UB_BYTES={_UB_BYTES}", *options, str(source), "-o", str(target)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return ctypes.CDLL(str(target))
