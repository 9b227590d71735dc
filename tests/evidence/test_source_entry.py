"""A file that is damaged, or is no kernel, names no type. That must not be taken for a proof."""

import base64
import random

import pytest
from support.source import ALL_ONE, TOOLKIT, TYPES, X, columns_of, operator_in, write

from binopt.evidence.source import view_kernel

ENTRY = 'extern "C" __global__ __aicore__ void pick(GM_ADDR x) { Run(x); }\n'
HEADER = """#include "kernel_operator.h"
namespace pick { /* the work */
template <class T> void Cast(T* x, const char* name = "x") { Add(x, 1); }
void Run(GM_ADDR x) { Cast((DTYPE_X*)x); }
}
"""


def view(root, kernel, header="", named=False, quick=False):
    write(root, {"op_kernel/pick.cpp": kernel, "op_kernel/a.h": header})
    path = str(root / "op_kernel/pick.cpp") if named else None
    columns = columns_of(TYPES)
    return view_kernel(operator_in(root), "ascend910b", X, columns, kernel=path, in_checkout=True, quick=quick)


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    "kernel",
    [
        "",
        "// to do\n",
        TOOLKIT,
        "__aicore__ inline void Helper() {}\n",
        "__global__ __aicore__ void pick(GM_ADDR x);\nvoid Helper() {}\n",
        "__global__ __aicore__ void pick(GM_ADDR x)\n",
        f"/* {ENTRY} */",
        f"#if 0\n{ENTRY}#endif\n",
        f"#ifdef __CCE_KT_TEST__\n{ENTRY}#endif\n",
        f"#if __CCE_AICORE__ == 200\n{ENTRY}#endif\n",
        f"#define UNUSED {ENTRY}",
        '#include "a.h"\n',
        ENTRY.replace("pick", "fill"),
        "__global__ void pick(GM_ADDR x, GM_ADDR t) {\n  GET_TILING_DATA(data, t);\n  (void)x;  // TODO\n}\n",
    ],
)
def test_a_file_with_no_entry_function_proves_nothing(tmp_path, kernel, named):
    found = view(tmp_path, kernel, ENTRY.replace("pick", "fill"), named)
    assert found.classes is None
    assert "not a finished kernel" in found.unknown


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize(
    ("kernel", "header"),
    [
        (ENTRY, ""),
        ('#include "a.h"\n', ENTRY),
        ('#include "a.h"\nAPI void pick() { Run(); }\n', "#define API __global__ __aicore__\n"),
        ('#include "a.h"\nDEFINE(pick)\n', "#define DEFINE(name) __global__ void name() {}\n"),
        ("#ifdef A\n__global__ void pick(int a,\n#else\n__global__ void pick(\n#endif\nint b) { Run(); }\n", ""),
        (f"{ENTRY}#if 0\nnot code {{\n#endif\n", ""),
        (f"BEGIN\n{ENTRY}END\n#pragma pack()\n#pragma once", ""),
    ],
)
def test_the_ways_to_write_an_entry_function(tmp_path, kernel, header, quick):
    assert view(tmp_path, kernel, header, quick=quick).classes == ALL_ONE


def test_a_column_with_no_entry_function_stays_alone(tmp_path):
    assert view(tmp_path, f"{TOOLKIT}#if ORIG_DTYPE_X < 3\n{ENTRY}#endif\n").classes == (0, 1, 2, 0, 3)


def test_a_file_that_is_cut_anywhere_before_its_use_of_the_type_proves_no_fold(tmp_path):
    kernel = HEADER + ENTRY
    for length in range(len(TOOLKIT) + 1, HEADER.index("DTYPE_X") + 7):
        assert view(tmp_path, kernel[:length]).classes is None
        assert view(tmp_path, f'#include "a.h"\n{ENTRY}', HEADER[:length]).classes is None, HEADER[:length]
    for header, reason in (("", "empty"), ("#pragma once\n#define Run(x) Cast<DTY", "inside a #define")):
        assert reason in view(tmp_path, f'#include "a.h"\n{ENTRY}', header).unknown
    assert "inside a comment" in view(tmp_path, ENTRY + "/* the rest").unknown
    assert "more } than {" in view(tmp_path, "f(); }\n" + ENTRY).unknown


@pytest.mark.parametrize("disguise", [bytes, base64.encodebytes, base64.b16encode, lambda data: bytes(len(data))])
def test_an_encrypted_file_proves_nothing(tmp_path, disguise):
    for seed in range(20):
        data = disguise(random.Random(seed).randbytes(300))
        assert view(tmp_path, data).classes is None
        assert view(tmp_path, f'#include "a.h"\n{ENTRY}', data).unknown_at.path.endswith("a.h")
    assert "encrypted" in view(tmp_path, ENTRY + "\x02\x17\n" + ENTRY).unknown
