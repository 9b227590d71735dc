"""`explain` gives the one reason why a column keeps its binary."""

import pytest
from support.operators import chain, copy_cpp, definition, kernel, run, run_json, write

TYPES = "FLOAT16 BF16"
ON_950 = 'OpAICoreConfig c; c.ExtendCfgInfo("opFile.value", "typed"); this->AICore().AddConfig("ascend950", c);'
LISTED = (
    'this->Input("x").DataTypeList({ge::DT_FLOAT16, ge::DT_BF16});'
    'this->Input("w").DataTypeList({ge::DT_INT8, ge::DT_INT32});'
)
TYPED_FOR_INT32 = "#if ORIG_DTYPE_W == DT_INT32\nRun<DTYPE_X>();\n#endif"


@pytest.mark.parametrize(
    ("text", "body", "options", "reason"),
    [
        (copy_cpp(TYPES), "", ["--route", "launcher"], "safe on column 2, but a launcher does not read queries"),
        (definition(chain("Input", "x", TYPES) + ON_950), "", [], "would also apply on ascend950"),
        (definition(LISTED), TYPED_FOR_INT32, [], "the same query entry would also move column 2"),
        (copy_cpp(TYPES), "Run<DTYPE_X>();", [], "seen at copy.cpp:3"),
        (copy_cpp(TYPES), '#include "gone.h"', [], "gone.h"),
        (copy_cpp(TYPES), "", ["--share", "y:none"], "y:none"),
    ],
)
def test_the_reason(tmp_path, capsys, text, body, options, reason):
    write(tmp_path / "op_host/copy.cpp", text)
    write(tmp_path / "op_kernel/copy.cpp", kernel(body))
    write(tmp_path / "op_kernel/typed.cpp", kernel("Run<DTYPE_X>();"))
    (found,) = run_json(capsys, "explain", tmp_path, "--soc", "ascend910b", *options)[1]["operators"]
    assert reason in found["why_kept"][0]


def test_a_cause_that_many_columns_have_is_printed_once(tmp_path, capsys):
    write(tmp_path / "op_host/copy.cpp", copy_cpp())
    write(tmp_path / "op_kernel/copy.cpp", kernel())
    out = " ".join(run(capsys, "explain", tmp_path, "--route", "launcher", "--ignore", "saving-blocked")[1].split())
    assert (out.count("a launcher does not read queries"), out.count("[1]")) == (1, 4)
