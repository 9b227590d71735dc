"""What `--compile` cannot follow leaves the columns apart, and a note says why."""

import pytest
from support.compiled import FLAGS, HEADERS, kernel, needs_clang, own_cache, project, suggested  # noqa: F401
from support.operators import chain, copy_json, definition, run, write

import binopt
from binopt.evidence.compiled.irtypes import NotUnderstood
from binopt.evidence.compiled.module import Module


def causes(best):
    assert best.binaries_after == 2
    return [finding.message for finding in best.findings if finding.code == "compile-unknown"]


def template(selected, declared="ASCENDC_TPL_UINT_DECL(mode, 16, ASCENDC_TPL_UI_LIST, 0)"):
    keys = f"ASCENDC_TPL_ARGS_DECL(Copy, {declared}); ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL({selected}));"
    return kernel("", keys, "template <int mode>")


MANY_KEYS = " ".join(f"TILING_KEY_IS({key});" for key in range(101))
TWO_STRUCTS = "REGISTER_TILING_DEFAULT(int); REGISTER_TILING_DEFAULT(long); GET_TILING_DATA(data, tiling);"
KERNELS = {
    "clang says: invalid operands": kernel("y[1] = x[1] % 2;"),
    "no code that writes a result": kernel("").replace("y[0] = x[0];", ""),
    "its keys are not listed": kernel("#if TILING_KEY_VAR == 2\ny[1] = 1;\n#endif"),
    "it has 101 tiling keys": kernel(f"{MANY_KEYS}\n#if TILING_KEY_VAR == 2\n#endif"),
    "has incompatible initializer": kernel("", head="template <int mode>"),
    "recursion in Down": kernel("Down(3);", "void Down(int n) { if (n) Down(n - 1); }"),
    "also the name of an intrinsic": kernel("vadds(y, 1);", "void vadds(void* y, long) { *(T*)y += 1; }"),
    "clang says: function-like macro": kernel('#if __has_include("absent.h")\ny[1] = 1;\n#endif'),
    "before kernel_operator.h": "#if ORIG_DTYPE_X == DT_FLOAT\n#define ADD\n#endif\n" + kernel(""),
    "no __global__ function for this SoC": f"#ifdef WANTED\n{kernel('')}#endif\n",
    "the head of a __global__ function": kernel("", "__global__ int counter;"),
    "more than 1,000 instances": template("ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_RANGE, 1, 0, 1000)"),
    "does not give every argument": template("ASCENDC_TPL_BOOL_SEL(other, 0)"),
    "a range in ASCENDC_TPL_UINT_SEL": template("ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_RANGE, 2, 0, 1)"),
    "value FIRST is not a plain number": template("ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_LIST, FIRST)"),
    "binopt_does_not_compile_Matmul": kernel("MatmulType a;", '\n#include "lib/matmul_intf.h"\n'),
    "more than one tiling struct": kernel(TWO_STRUCTS),
    "the include absent.h was not found": kernel("", '\n#include "absent.h"\n'),
}


@needs_clang
@pytest.mark.parametrize("why", KERNELS)
def test_a_kernel(why, tmp_path):
    (cause,) = causes(suggested(project(tmp_path, KERNELS[why])))
    assert why in cause


@needs_clang
@pytest.mark.parametrize(
    ("soc", "why"), [("ascend610", "cannot compile for ascend610"), ("ascend310p", "on the vector core of ascend310p")]
)
def test_a_soc(soc, why, tmp_path):
    source = kernel("", core="KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_VECTOR_CORE);")
    (cause,) = causes(suggested(project(tmp_path, source, socs=[soc])))
    assert why in cause


@needs_clang
def test_an_op_json_with_no_soc(tmp_path):
    (op,) = binopt.load(write(tmp_path / "op.json", copy_json("float32 int32")))
    options = {"compile": True, "headers": HEADERS, "kernel": write(tmp_path / "move.cpp", kernel(""))}
    (cause,) = causes(binopt.suggest(op, **options))
    assert "name a SoC with --soc" in cause


@needs_clang
def test_a_project_that_may_build_for_another_soc(tmp_path):
    write(tmp_path / "build.sh", "cmake . -DASCEND_COMPUTE_UNIT=ascend310p\n")
    (cause,) = causes(suggested(project(tmp_path, kernel(""))))
    assert "for a SoC that it does not name" in cause


@needs_clang
def test_an_op_json_with_two_kernels(tmp_path, capsys):
    command = ("suggest", write(tmp_path / "op.json", copy_json("float32 int32")), *FLAGS, "--soc", "ascend910b")
    write(tmp_path / "a/op_kernel/copy.cpp", kernel(""))
    assert "2 -> 1 binary" in run(capsys, *command)[1]
    write(tmp_path / "b/op_kernel/copy.cpp", kernel("y[1] += x[1];"))
    out = run(capsys, *command)[1]
    assert "nothing to save" in out
    assert "it is not the operator's only one" in out


@needs_clang
def test_a_macro_that_two_tensors_may_mean(tmp_path):
    folder = project(tmp_path, kernel(""))
    tensors = chain("Input", "x", "FLOAT INT32") + chain("Input", "X", "FLOAT INT32")
    write(folder / "op_host/copy.cpp", definition(tensors))
    (cause,) = causes(suggested(folder))
    assert "not certain which tensor DTYPE_X stands for" in cause


@needs_clang
@pytest.mark.parametrize(
    ("line", "why"),
    [
        ('#include "move.h"', "the include move.h may mean any of 2 files"),
        ('#include \\\n"a/move.h"', "an #include is not"),
    ],
)
def test_an_include(line, why, tmp_path):
    folder = project(tmp_path, kernel("", f"\n{line}\n"))
    paths = [write(folder / "op_kernel" / name / "move.h", f"int {name};\n").parent for name in "ab"]
    (cause,) = causes(suggested(folder, include_paths=paths))
    assert why in cause


@needs_clang
def test_headers_with_no_kernel_operator(tmp_path):
    (tmp_path / "opbase/include/op_common").mkdir(parents=True)
    with pytest.raises(binopt.BinoptError, match=r"needs Ascend C's kernel_operator\.h"):
        suggested(project(tmp_path / "copy", kernel("")), headers=tmp_path / "opbase")


@needs_clang
def test_a_missing_header_of_the_vendor_asks_for_opbase(tmp_path):
    best = suggested(project(tmp_path, kernel("", '\n#include "op_kernel/math_util.h"\n')))
    assert ["opbase" in each.help for each in best.findings if each.code == "compile-unknown"] == [True]


def function(name, *lines):
    return f"\ndefine void @{name}() {{\n" + "".join(f"  {line}\n" for line in (*lines, "ret void")) + "}\n"


CHAIN = "".join(function(f"f{at}", f"call void @f{at + 1}()") for at in range(1000)) + function("f1000")
MODULES = {
    "the head of a function": "\ndefine void (novel)\n",
    "the name absent": function("f0", "call void @absent()"),
    "the global odd": "\n@odd = ifunc novel" + function("f0", "store i8 0, ptr @odd"),
    "the type ppc_fp128": function("f0", "%1 = alloca ppc_fp128"),
    r"an instruction \('%9'\)": function("f0", "store i8 0, ptr %9"),
    "the operand ptr no_cfi @0": function("f0", "store ptr no_cfi @f1, ptr null") + function("f1"),
    "calls that are nested this deeply": CHAIN,
}


@pytest.mark.parametrize("why", MODULES)
def test_ir(why):
    entry = "\n@binopt_entry_0000 = global ptr @f0\n"
    assert Module(entry + function("f0")).digest
    with pytest.raises(NotUnderstood, match=why):
        Module(entry + MODULES[why])
