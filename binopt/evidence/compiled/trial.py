"""Try a compiler on a sample with known answers, so that a fault of its own is never blamed on a kernel."""

from __future__ import annotations

import tempfile
from pathlib import Path

from . import cache
from .clang import EMIT_IR, VARIABLE, Clang, Rejection, Runner, tool_failure
from .irtypes import NotUnderstood
from .module import Module

_PAIRS = (("half", "int16_t", False), ("float", "int32_t", False), ("float", "int32_t", True))  # and whether it adds


def require_understood(clang: Clang) -> None:
    """Raises BinoptError."""
    key = cache.digest("trial", cache.own_digest(), clang.identity)
    cache.stored(cache.directory("results") / key, lambda: _try(clang))


def _try(clang: Clang) -> None:
    try:
        fault = _wrong_answer(clang)
    except Rejection as rejection:
        fault = f"it rejects binopt's sample kernel: {rejection}"
    except NotUnderstood as cause:
        fault = f"binopt does not understand {cause} in its IR"
    if fault:
        advice = f"name another clang with --clang or ${VARIABLE}; it needs the headers of the C++ library"
        raise tool_failure(f"--compile cannot use clang {clang.version} ({clang.path}): {fault}", advice)


def _wrong_answer(clang: Clang) -> str | None:
    dialect, sample = ((cache.HERE / "prelude" / name).read_text() for name in ("dialect.h", "sample.h"))
    with Runner(clang) as runner, tempfile.TemporaryDirectory(prefix="binopt-") as folder:
        Path(folder, "sample.cpp").write_text(dialect + sample)
        for *types, adds in _PAIRS:
            options = (*EMIT_IR, "-DADD" if adds else "-UADD", "sample.cpp", "-o-")
            one, other = (Module(runner.compile([f"-DELEMENT={name}", *options], folder)).digest for name in types)
            if (one != other) != adds:
                return "binopt gets the wrong answer from its IR for a sample kernel"
    return None
