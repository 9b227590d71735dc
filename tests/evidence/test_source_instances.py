"""The instances in each binary, held against the real preprocessor and against the selections written out."""

import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.source import TOOLKIT, X, columns_of, operator_in, write

from binopt import BinoptError
from binopt.evidence.source import count_kernel
from binopt.model import Column

TYPES = ("float16", "float32", "int8")
NUMBERS = {"float32": 0, "float16": 1, "int8": 2}


def counts(root, text, files=None, soc="ascend910b", columns=None):
    write(root, {"op_kernel/pick.cpp": TOOLKIT + text, **(files or {})})
    return count_kernel(operator_in(root), soc, X, columns or columns_of(TYPES)).instances


def preprocessed_counts(root):
    """As the driver does it for ascend910b: a run for each kind of core, and a search of the output."""
    write(root, {"toolkit/kernel_operator.h": "#define TILING_KEY_IS(k) (g_tilingKey == (k))\n"})
    common = "-D__CCE_AICORE__=220 -D__NPU_ARCH__=2201 -DDT_FLOAT=0 -DDT_FLOAT16=1 -DDT_INT8=2 -Itoolkit -E -w"
    found = []
    for dtype in TYPES:
        command = ["g++", *common.split(), f"-DORIG_DTYPE_X={NUMBERS[dtype]}", "op_kernel/pick.cpp"]
        runs = (
            subprocess.run([*command, f"-D__DAV_C220_{core}__"], cwd=root, capture_output=True, text=True, check=True)
            for core in ("CUBE", "VEC")
        )
        keys = {int(key) for run in runs for key in re.findall(r"g_tilingKey == \((\d+)", run.stdout)}
        found.append(len(keys) or 1)
    return found


CONDITIONS = [
    "ORIG_DTYPE_X == DT_FLOAT16", "ORIG_DTYPE_X != DT_INT8", "ORIG_DTYPE_X == -1", "defined(FAST)", "!defined(FAST)",
    "LEVEL > 1", "IS_HALF", "__CCE_AICORE__ == 200", "__NPU_ARCH__ == 2201", "defined(__DAV_C220_CUBE__)",
    "TILING_KEY_VAR == 7", "NOWHERE", "0",
]  # fmt: skip
LINES = [
    "TILING_KEY_IS(1);", "TILING_KEY_IS(2UL);", "TILING_KEY_IS(KEY);", "BOTH(3, 4)", "TILING_KEY_IS(JOIN(1, KEY));",
    "#define FAST", "#undef FAST", "#undef KEY\n#define KEY 5", "#undef LEVEL\n#define LEVEL 2", "// TILING_KEY_IS(9)",
    "#undef ORIG_DTYPE_X\n#define ORIG_DTYPE_X DT_INT8",
]  # fmt: skip
HEADER = """#pragma once
#define KEY 2
#define IS_HALF (ORIG_DTYPE_X == DT_FLOAT16)
#define BOTH(a, b) TILING_KEY_IS(a); TILING_KEY_IS(b);
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
"""
BLOCKS = st.recursive(
    st.lists(st.sampled_from(LINES), min_size=1, max_size=3).map("\n".join),
    lambda inner: st.builds("#if {}\n{}\n#else\n{}\n#endif\n{}".format, st.sampled_from(CONDITIONS), *[inner] * 3),
    max_leaves=7,
)


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
@given(text=BLOCKS)
def test_tested_keys_are_those_that_the_preprocessor_leaves(tmp_path_factory, text):
    root = tmp_path_factory.mktemp("kernel")
    found = counts(root, f'#include "keys.h"\n{text}\n', {"op_kernel/keys.h": HEADER})
    assert found == preprocessed_counts(root)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", [1, 1, 1]),
        ("if (TILING_KEY_LIST(1, 2)) {} else if (TILING_KEY_IS(3)) {}", [2, 2, 2]),
        ("if constexpr (sizeof(DTYPE_X) == 1) { TILING_KEY_IS(1); } else { TILING_KEY_IS(2); }", [2, 2, 2]),
        ("TILING_KEY_IS(1);\n#if __DAV_NEXT__\nTILING_KEY_IS(1);\n#endif", [1, 1, 1]),
        ('#include "vendor/tiles.h"\nTILING_KEY_IS(1); TILING_KEY_IS(2);', [2, 2, 2]),
    ],
)
def test_tested_keys(tmp_path, text, expected):
    assert counts(tmp_path, text + "\n") == expected


def test_a_type_that_is_redefined_counts_as_it_was_up_to_there(tmp_path):
    text = "#if ORIG_DTYPE_X == DT_INT8\n#undef ORIG_DTYPE_X\n#define ORIG_DTYPE_X DT_FLOAT16\n#endif\n"
    text += "TILING_KEY_IS(1);\n#if ORIG_DTYPE_X == DT_FLOAT16\nTILING_KEY_IS(2);\n#endif\n"
    assert counts(tmp_path, '#include "keys.h"\n', {"op_kernel/keys.h": text}) == [2, 1, 2]


def test_a_format_can_remove_a_key(tmp_path):
    text = "TILING_KEY_IS(1);\n#if FORMAT_X == FORMAT_FRACTAL_NZ\nTILING_KEY_IS(2);\n#endif\n"
    columns = [Column(("float16",), (name,)) for name in ("ND", "FRACTAL_NZ")]
    assert counts(tmp_path, text, columns=columns) == [1, 2]


def test_each_soc_has_its_own_keys(tmp_path):
    text = "TILING_KEY_IS(1);\n#ifdef __DAV_C310__\nTILING_KEY_IS(2);\n#endif\n"
    assert [counts(tmp_path, text, soc=soc)[0] for soc in ("ascend910b", "ascend950", "kirinx90")] == [1, 2, 1]


def select(*groups):
    return "ASCENDC_TPL_SEL(" + ", ".join(f"ASCENDC_TPL_ARGS_SEL({group})" for group in groups) + ");\n"


FLAG = "ASCENDC_TPL_BOOL_SEL(flag, 0, 1)"
TIED = "ASCENDC_TPL_ARGS_DECL(Pick, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT16, C_DT_FLOAT, ASCENDC_TPL_INPUT(0)));\n"
BOTH_TYPES = "ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16, C_DT_FLOAT)"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (select(f"{FLAG}, {BOTH_TYPES}"), [4, 4, 4]),
        (TIED + select(f"{FLAG}, {BOTH_TYPES}"), [2, 2, 0]),
        (select(FLAG) + "TILING_KEY_IS(1); TILING_KEY_IS(2); TILING_KEY_IS(3);", [2, 2, 2]),
        (select(FLAG) + select(BOTH_TYPES + ", " + FLAG), [2, 2, 2]),
        (select(FLAG, ""), [2, 2, 2]),
        (select(f"{FLAG}, ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(core, ASCENDC_TPL_AIV_ONLY, 1)"), [2, 2, 2]),
        (select(f"BRC_TEMP_SCH_MODE_KEY_SEL(mode), {FLAG}"), [28, 28, 28]),
        (select("REDUCE_TPL_KEY_SEL_EMPTY()", "REDUCE_TPL_KEY_SEL_ARA_NORMAL_BATCH_INVARIANT()"), [17, 17, 17]),
        ('#include "atvoss/reduce/reduce_tiling_key_sel.h"', [102, 102, 102]),
    ],
)
def test_selections(tmp_path, text, expected):
    assert counts(tmp_path, text + "\n") == expected


@pytest.mark.parametrize(
    ("text", "files", "reason", "line"),
    [
        ("constexpr int KEY = 1;\nTILING_KEY_IS(KEY);", {}, "no number", 3),
        ("TILING_KEY_IS(1);\n#if __DAV_NEXT__\nTILING_KEY_IS(2);\n#endif", {}, "the toolkit decides", 4),
        ('#include "vendor/keys.h"', {}, "was not found", 2),
        (select("ASCENDC_TPL_BOOL_SEL(flag, SOME_LIST)"), {}, "SOME_LIST is not known", 2),
        (select("\n#if __DAV_NEXT__\n" + FLAG + "\n#endif\n"), {}, "this #if depends on the toolkit", 3),
        ("#define K 1\n#if __DAV_NEXT__\n#undef K\n#define K 2\n#endif\nTILING_KEY_IS(K);", {}, "meaning of K", 7),
        (f"#if __DAV_NEXT__\n{select(FLAG)}#endif\n{select(BOTH_TYPES)}", {}, "which ASCENDC_TPL_SEL counts", 3),
        (f"ASCENDC_TPL_SEL({FLAG});", {}, "ASCENDC_TPL_BOOL_SEL is not understood", 2),
        (select("ASCENDC_TPL_UINT_SEL(n, ASCENDC_TPL_UI_NEW, 1, 2)"), {}, "a range of integers", 2),
        (select(", ".join(FLAG.replace("flag", f"f{at}") for at in range(30))), {}, "are selected", 2),
        (TIED.replace("INPUT(0)", "INPUT(5)") + select(BOTH_TYPES), {}, "names no tensor", 3),
        ("TILING_KEY_IS(1", {}, "not closed|truncated", 2),
        ("", {"CMakeLists.txt": "add_ops_compile_options(ALL OPTIONS --tiling_key=1)"}, "chooses among", 1),
    ],
)
def test_what_is_not_understood_gives_no_count(tmp_path, text, files, reason, line):
    with pytest.raises(BinoptError, match=reason) as raised:
        counts(tmp_path, text + "\n", files)
    assert raised.value.finding.line == line
