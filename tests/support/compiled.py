"""Operators for `--compile`, with the small headers in tests/ascendc/device/."""

import os
import shlex

import pytest

import binopt
from binopt.evidence.compiled.clang import find_clang
from support import ROOT
from support.operators import chain, definition, query, write

HEADERS = ROOT / "tests/ascendc/device"
FLAGS = ("--compile", "--headers", HEADERS)


def _has_clang():
    try:
        return bool(find_clang(None))
    except binopt.BinoptError:
        return False


# With BINOPT_REQUIRE_CLANG, as in CI, the tests run and fail instead.
needs_clang = pytest.mark.skipif(
    not (os.environ.get("BINOPT_REQUIRE_CLANG") or _has_clang()), reason="--compile needs clang 14 or newer"
)


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """One for all tests, so that the headers are precompiled once."""
    monkeypatch.setenv("BINOPT_CACHE", str(tmp_path_factory.getbasetemp() / "compiled"))


def kernel(body, before="", head="", core="KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);"):
    """It copies one element, and then runs `body`, which starts on line 6 if `before` is one line."""
    return (
        f'#include "kernel_operator.h"\nusing namespace AscendC; using T = DTYPE_X; {before}\n'
        f"{head} __global__ __aicore__ void copy(GM_ADDR in, GM_ADDR out, GM_ADDR tiling) {{ {core}\n"
        "T* x = (T*)in; T* y = (T*)out; LocalTensor<T> tile{x};\n"
        f"y[0] = x[0];\n{body}\n}}\n"
    )


# The driver keeps only the keys of x's own type. With `// FILTER` left as it is, each binary has them all.
TYPED_KEYS = """
ASCENDC_TPL_ARGS_DECL(Copy, ASCENDC_TPL_DTYPE_DECL(kind, 0, 3 // FILTER
));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DTYPE_SEL(kind, 0, 3)));
"""


def project(folder, source, types="FLOAT INT32", asks=None, output="", socs=("ascend910b",)):
    extra = query(asks) if asks else ""
    body = chain("Input", "x", types, extra) + chain("Output", "y", types, extra + output)
    write(folder / "op_host/copy.cpp", definition(body, socs))
    write(folder / "op_kernel/copy.cpp", source)
    return folder


def wrapper(folder, when, action):
    """A clang that runs a line of shell first, if its arguments have the word `when`."""
    real = shlex.quote(find_clang(None).path)
    path = write(folder / "clang", f'#!/bin/sh\ncase " $* " in *{when}*) {action};; esac\nexec {real} "$@"\n')
    path.chmod(0o755)
    return path


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def suggested(folder, **options):
    (op,) = binopt.load(folder / "op_host/copy.cpp")
    return binopt.suggest(op, **{"compile": True, "headers": HEADERS, **options})
