"""`--compile` joins the columns of a kernel that only moves its data, and no others."""

import ctypes
import itertools
import subprocess

import numpy as np
import pytest
from support.compiled import FLAGS, TYPED_KEYS, kernel, needs_clang, own_cache, project, suggested  # noqa: F401
from support.operators import codes, run, run_json, write
from support.samples import COMPILER

import binopt
from binopt.evidence.compiled import groups as column_groups
from binopt.evidence.source import view_kernel
from binopt.toolchain.table import expand

pytestmark = needs_clang

# Each is run as a function of x and y. The first six only move.
STATEMENTS = [
    "y[1] = x[2]; y[2] = x[1];",
    "T kept = x[1]; for (int i = 1; i < 4; ++i) { T next = x[i]; y[i] = kept; kept = next; }",
    "y[1] = 0; y[2] = T();",
    "y[1] = ((int*)x)[0] & 1 ? x[1] : x[2];",
    "switch (((int*)x)[0] & 3) { case 0: y[1] = x[2]; break; case 1: y[1] = x[3]; break; default: y[2] = x[1]; }",
    "struct Pair { T a, b; } pair{x[2], x[1]}; *(Pair*)(y + 1) = pair;",
    "y[1] = 1;",
    "static const T table[] = {0, 2}; y[1] = table[((int*)x)[0] & 1];",
    "y[1] = x[1] + x[2];",
    "y[1] = x[1] < x[2] ? x[1] : x[2];",
    "if (x[1]) y[1] = x[2];",
    "y[1] = x[1] == x[2] ? x[3] : x[0];",
    "((long*)y)[1] = x[1];",
    "y[1] = x[1] / 2;",
    "y[1] = x[std::is_signed<T>::value ? 1 : 2];",
    "T a = x[1]; x[1] = x[2]; y[1] = std::is_integral<T>::value ? a : x[1];",
    "auto put = [&] { x[1] = x[2]; }; T a; if (std::is_integral<T>::value) { a = x[1]; put(); } "
    "else { put(); a = x[1]; } y[1] = a;",
]
MOVERS = 6
TYPES = {"FLOAT": "float", "INT32": "int", "UINT32": "unsigned"}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The oracle: what each statement really writes, in each type, when the host's compiler builds it."""
    folder = tmp_path_factory.mktemp("oracle")
    functions = (
        f'extern "C" void {name}{at}({kind}* x, {kind}* y) {{ using T = {kind}; {statement} }}\n'
        for at, statement in enumerate(STATEMENTS)
        for name, kind in TYPES.items()
    )
    source = write(folder / "all.cpp", "#include <type_traits>\n" + "".join(functions))
    subprocess.run([COMPILER, "-std=c++17", "-w", "-shared", "-fPIC", source, "-o", folder / "all.so"], check=True)
    library = ctypes.CDLL(str(folder / "all.so"))
    telling = np.array([0, 1, 0x80000000, 0x7FC00000, 0xFFFFFFFE, 0x3F800000], np.uint32)  # -0.0 and NaN among them
    inputs = np.random.default_rng(0).choice(telling, (300, 4))

    def run(name, at):
        x, y = inputs.copy(), np.full_like(inputs, 7)
        for rows in zip(x, y):
            library[f"{name}{at}"](*(ctypes.c_void_p(row.ctypes.data) for row in rows))
        return y.tobytes()

    return run


@pytest.mark.skipif(COMPILER is None, reason="no C++ compiler")
@pytest.mark.parametrize("at", range(len(STATEMENTS)))
def test_columns_are_joined_only_if_they_write_the_same_bits(at, results, tmp_path):
    groups = suggested(project(tmp_path, kernel(STATEMENTS[at]), " ".join(TYPES))).interchangeable
    written = [results(name, at) for name in TYPES]
    assert (len(set(written)) == 1) == (at < MOVERS)
    assert all(written[a] == written[b] for group in groups for a, b in itertools.combinations(group, 2))
    assert at >= MOVERS or groups == ((0, 1, 2),)


@pytest.mark.parametrize(
    ("body", "groups"),
    [
        ("T v = x[1]; tile(2) = v; tile(3) = x[2]; Duplicate(tile, v, 8); Duplicate(tile, (T)0, 8);", ((0, 1, 2),)),
        ("volatile T* v = y; v[1] = x[1]; v[2] = v[3]; y[4] = T{};", ((0, 1, 2),)),
        ("Duplicate(tile, (T)1, 8);", ()),
        ("y[1] = (T)-0.0f;", ()),
        ("((float*)y)[1] = x[1];", ()),
        ("y[1] = x[1] + x[2];", ()),
    ],
)
def test_floats_that_clang_lacks_are_moved_like_numbers_and_converted_by_name(body, groups, tmp_path):
    assert suggested(project(tmp_path, kernel(body), "FLOAT16 BF16 INT16")).interchangeable == groups


KEY_TEMPLATE = (
    "ASCENDC_TPL_ARGS_DECL(Copy, ASCENDC_TPL_UINT_DECL(mode, 2, ASCENDC_TPL_UI_RANGE, 1, 0, 3)); "
    "ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_LIST, 0)), "
    "ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_RANGE, 1, 2, 3)));"
)
# In each, the code at WORK is easy to miss. The kernel is proven if that copies, and not if it adds.
HIDDEN = {
    "a key at run time": kernel("if (TILING_KEY_IS(1)) {} else if (TILING_KEY_IS(2)) { WORK }"),
    "a key in an #if": kernel("TILING_KEY_IS(1); TILING_KEY_IS(2);\n#if TILING_KEY_VAR == 2\nWORK\n#endif"),
    "a key behind a macro": kernel(
        "TILING_KEY_IS(1); TILING_KEY_IS(2);\n#define KEY TILING_KEY_VAR\n#if KEY == 2\nWORK\n#endif"
    ),
    "a template's last key": kernel("if constexpr (mode == 3) { WORK }", KEY_TEMPLATE, "template <int mode>"),
    "the cube core": kernel("if ASCEND_IS_AIC { WORK }", core=""),
    "a cube's macro": kernel("#ifdef __DAV_C220_CUBE__\nWORK\n#endif"),
    "a driver's switch": kernel("#if defined(DETERMINISTIC_MODE) && DETERMINISTIC_MODE == 1\nWORK\n#endif"),
    "a function's address": kernel("void (*f)(T*, T*) = [](T* x, T* y) { WORK }; f(x, y);"),
    "a virtual function": kernel(
        "Step step; Step& s = step; s.Do(x, y);", "struct Step { virtual void Do(T* x, T* y) { WORK } };"
    ),
    "a global's constructor": kernel("", "struct Early { Early() { T* x = (T*)64; T* y = x; WORK } } early;"),
}


@pytest.mark.parametrize("source", HIDDEN.values(), ids=HIDDEN)
def test_all_code_that_may_be_built_is_compared(source, tmp_path):
    moving = suggested(project(tmp_path / "a", source.replace("WORK", "y[1] = x[1];")))
    adding = suggested(project(tmp_path / "b", source.replace("WORK", "y[1] = x[1] + x[2];")))
    assert (moving.binaries_after, moving.basis, adding.binaries_after) == (1, "compiled", 2)
    assert adding.obstacles[0].how == "adds in a way that depends on the type"
    assert "x[1] + x[2]" in adding.obstacles[0].text


def test_a_build_option_is_tried_both_ways(tmp_path):
    folder = project(tmp_path, kernel("#ifdef SUM\ny[1] = x[1] + x[2];\n#endif"))
    assert suggested(folder).binaries_after == 1
    write(folder / "op_kernel/CMakeLists.txt", "if(FAST)\nadd_ops_compile_options(ALL OPTIONS -DSUM)\nendif()\n")
    assert suggested(folder).obstacles[0].how.startswith("adds")


@pytest.mark.parametrize(("kind", "binaries"), [("int32_t", 1), ("float", 2)])
def test_the_hosts_tiling_struct_of_each_key_is_generated(kind, binaries, tmp_path):
    body = "GET_TILING_DATA(data, tiling); y[1] = data.fill[1];"
    folder = project(tmp_path, kernel(body), "INT32 UINT32")
    struct = "BEGIN_TILING_DATA_DEF({0})\nTILING_DATA_FIELD_DEF_ARR({1}, SIZE, fill);\nEND_TILING_DATA_DEF;\n"
    struct += "REGISTER_TILING_DATA_CLASS({2}, {0})\n"
    text = struct.format("Usual", "int32_t", "Copy") + struct.format("Special", kind, "Copy_7")
    write(folder / "op_host/copy_tiling.h", f"constexpr int SIZE = 2;\n{text}")
    assert suggested(folder).binaries_after == binaries


@pytest.mark.parametrize(
    ("body", "how"),
    [
        ("Adds(tile, (T)0, 8);", "reaches vadds, which depends on the type, in Adds"),
        ("SetAtomicAdd<T>();", "reaches set_atomic_"),
        ("vector_dup(y, 1L, 8);", "fills or moves data in a way that depends on the type"),
        ("Exchange(y, x[1]);", "reaches Exchange"),
        ("Prefetch(y);", "uses a constant that depends on the type, in Prefetch"),
        ("if constexpr (std::is_same<T, float>::value) { TILING_KEY_IS(1); }\n#if ORIG_DTYPE_X == DT_FLOAT\n"
         "#define ASCENDC_CHECKS 1\n#endif", "has other tiling keys or settings"),
    ],
)  # fmt: skip
def test_calls_that_only_look_like_moves_keep_columns_apart(body, how, tmp_path):
    best = suggested(project(tmp_path, kernel(body)))
    assert best.binaries_after == 2
    assert best.obstacles[0].how.startswith(how)
    assert best.obstacles[0].span.line == (2 if "keys" in how else 6)


@pytest.mark.parametrize(
    ("source", "why"),
    [
        (kernel("y[1] = x[1] % 2;"), "clang says: invalid operands"),
        (kernel("").replace("y[0] = x[0];", ""), "no code that writes a result"),
        (kernel("#if TILING_KEY_VAR == 2\ny[1] = 1;\n#endif"), "its keys are not listed"),
        (kernel("#if ASC_DEVKIT_MAJOR >= 9\ny[1] = 1;\n#endif"), "whose value is not known"),
        (kernel("", head="template <int mode>"), "clang says"),
        (kernel("Down(3);", "void Down(int n) { if (n) Down(n - 1); }"), "recursion in Down"),
        (kernel("vadds(y, 1);", "void vadds(void* y, long) { *(T*)y += 1; }"), "also the name of an intrinsic"),
        (kernel('#if __has_include("absent.h")\ny[1] = 1;\n#endif'), "clang says"),
        ("#if ORIG_DTYPE_X == DT_FLOAT\n#define ADD\n#endif\n" + kernel(""), "before kernel_operator.h"),
    ],
)
def test_what_cannot_be_compared_is_unknown(source, why, tmp_path):
    best = suggested(project(tmp_path, source))
    assert best.binaries_after == 2
    assert [why in finding.message for finding in best.findings if finding.code == "compile-unknown"] == [True]


def test_a_column_that_fails_leaves_the_others_proven(tmp_path):
    best = suggested(project(tmp_path, kernel("static_assert(std::is_integral<T>::value);"), "FLOAT INT32 UINT32"))
    assert best.interchangeable == ((1, 2),)


def test_what_the_driver_sees_still_keeps_columns_apart(tmp_path):
    assert suggested(project(tmp_path, kernel(""), output=".InitValue(0)")).binaries_after == 2


def test_a_soc_that_is_not_known_is_not_compiled_as_another(tmp_path):
    best = suggested(project(tmp_path, kernel(""), socs=["kirinx90"]))
    assert best.binaries_after == 2
    assert any("cannot compile for kirinx90" in finding.message for finding in best.findings)


def with_keys(folder, marker="", **options):
    """The keys lie two includes down, and the type is also used before them."""
    write(folder / "op_kernel/outer.h", '#include "keys.h"\n')
    write(folder / "op_kernel/keys.h", TYPED_KEYS.replace("// FILTER", marker))
    return project(folder, kernel("", '\n#include "outer.h"\n', "template <int kind>"), **options)


@pytest.mark.parametrize("marker", ["INPUT(0)", "OUTPUT(0)", "INPUT_BIAS"])
def test_keys_that_the_driver_filters_by_type_keep_columns_apart(marker, tmp_path):
    assert suggested(with_keys(tmp_path / "a")).binaries_after == 1
    best = suggested(with_keys(tmp_path / "b", f", ASCENDC_TPL_{marker}"))
    assert best.binaries_after == 2
    assert any(each.how.startswith("has its tiling keys filtered") for each in best.obstacles)


def test_a_stored_proof_for_filtered_keys_does_not_count(tmp_path, monkeypatch, capsys):
    folder = with_keys(tmp_path, ", ASCENDC_TPL_INPUT(0)", asks="FLOAT FLOAT")
    with monkeypatch.context() as wrongly:
        wrongly.setattr(column_groups, "_told_apart", lambda use, columns: [0] * len(columns))
        assert run(capsys, "check", folder, *FLAGS, "--record")[0] == 0
        assert run(capsys, "check", folder)[0] == 0
    status, report = run_json(capsys, "check", folder)
    assert (status, codes(report, "warning")) == (1, ["fold-seen-by-kernel"])
    assert any("tiling keys filtered by ASCENDC_TPL_INPUT" in each["message"] for each in report["findings"])


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("move.h", "#define ASCENDC_CHECKS std::is_integral<DTYPE_X>::value\n", "setting"),
        ("move.h", "", "unread"),
        ("CMakeLists.txt", "message(DTYPE_X)\n", "build"),
    ],
)
def test_only_a_use_in_the_compiled_code_is_lifted(name, text, kind, tmp_path):
    folder = project(tmp_path, kernel("", '\n#include "move.h"\n'))
    write(folder / "op_kernel/move.h", "int unused;\n")
    assert suggested(folder).binaries_after == 1
    write(folder / "op_kernel" / name, text)
    assert suggested(folder).binaries_after == 2
    (op,) = binopt.load(folder)
    table = expand(op, "ascend910b")
    seen = view_kernel(op, table.soc, table.params, table.columns, in_checkout=True)
    assert {use.kind for use in seen.type_uses} == {"code", kind}
