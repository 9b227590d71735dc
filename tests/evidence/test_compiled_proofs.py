"""`--compile` joins the columns of a kernel that only moves its data, and no others."""

import ctypes
import itertools
import shutil
import subprocess

import numpy as np
import pytest
from support.compiled import HEADERS, TYPED_KEYS, kernel, needs_clang, own_cache, project, replace_in, suggested  # noqa: F401
from support.operators import copy_json, write
from support.samples import COMPILER

import binopt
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
        ("volatile T* v = x; ((float*)y)[1] = v[1] * 2.0f;", ()),
        ("y[1] = x[1] + x[2];", ()),
    ],
)
def test_floats_that_clang_lacks_are_moved_like_numbers_and_converted_by_name(body, groups, tmp_path):
    best = suggested(project(tmp_path, kernel(body), "FLOAT16 BF16 INT16"))
    assert (best.interchangeable, [each for each in best.findings if each.code == "compile-unknown"]) == (groups, [])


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
    "a key that is a type": kernel(
        "if constexpr (kind == 3) { WORK }",
        "ASCENDC_TPL_ARGS_DECL(Copy, ASCENDC_TPL_DTYPE_DECL(kind, 0, 3)); ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL("
        "ASCENDC_TPL_KERNEL_TYPE_SEL(0), ASCENDC_TPL_DTYPE_SEL(kind, C_DT_FLOAT, C_DT_INT32)));",
        "template <int kind>",
    ),
    "the struct of one key": kernel(
        "TILING_KEY_IS(1); TILING_KEY_IS(2); REGISTER_TILING_DEFAULT(Plain);"
        "GET_TILING_DATA(data, tiling); data.Do(x, y);"
        'REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR == 2", Busy);\n#if TILING_KEY_VAR\n#endif',
        "struct Plain { void Do(T*, T*) {} }; struct Busy { void Do(T* x, T* y) { WORK } };",
    ),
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


def test_a_column_that_fails_leaves_the_others_proven(tmp_path):
    best = suggested(project(tmp_path, kernel("static_assert(std::is_integral<T>::value);"), "FLOAT INT32 UINT32"))
    assert best.interchangeable == ((1, 2),)


def test_what_the_driver_sees_still_keeps_columns_apart(tmp_path):
    assert suggested(project(tmp_path, kernel(""), output=".InitValue(0)")).binaries_after == 2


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


def test_a_tiling_struct_is_found_in_the_header_of_another_operator(tmp_path):
    body = "GET_TILING_DATA(data, tiling); y[1] = x[data.at[1]];"
    folder = project(tmp_path / "math/copy", kernel(body))
    write(folder / "op_host/tiling.cpp", '#include "math/other/op_host/tiling.h"\n')
    write(tmp_path / "math/other/op_host/sizes.h", "constexpr int SIZE = 2;\n")
    assert suggested(folder).binaries_after == 2
    write(
        tmp_path / "math/other/op_host/tiling.h",
        '#include "sizes.h"\nBEGIN_TILING_DATA_DEF(Shared)\nTILING_DATA_FIELD_DEF_ARR(int32_t, SIZE, at);\n'
        "END_TILING_DATA_DEF;\nREGISTER_TILING_DATA_CLASS(Copy, Shared)\n",
    )
    assert suggested(folder).binaries_after == 1


@pytest.mark.parametrize(
    "source",
    [
        kernel("Step<T, 1>(x, y);", "template <class E, int> __global__ void Step(E* x, E* y) { WORK }"),
        kernel("WORK", core="KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_VECTOR_CORE);"),
        kernel("WORK", '\n#include "lib/matmul_intf.h"\n#include <cmath>\n'),
    ],
    ids=["a second __global__", "a core type of another SoC", "headers of an installation and of the host"],
)
def test_what_real_kernels_have_is_compiled(source, tmp_path):
    headers = shutil.copytree(HEADERS, tmp_path / "headers")
    replace_in(
        headers / "kernel_operator.h", "enum class TPosition", "inline float acosf(float);\nenum class TPosition"
    )
    moving = suggested(project(tmp_path / "a", source.replace("WORK", "y[1] = x[1];")), headers=headers)
    adding = suggested(project(tmp_path / "b", source.replace("WORK", "y[1] += x[1];")), headers=headers)
    assert (moving.binaries_after, adding.obstacles[0].how) == (1, "adds in a way that depends on the type")


@pytest.mark.parametrize("soc", ["ascend950", "kirinx90", "kirin9030"])
def test_each_soc_is_compiled_as_itself(soc, tmp_path):
    body = "vector_f16 held;\n#if __NPU_ARCH__ == 3113\ny[1] += x[1];\n#endif"
    assert suggested(project(tmp_path, kernel(body), socs=[soc])).binaries_after == (2 if soc == "kirin9030" else 1)


def test_a_checkout_and_an_installation_give_their_version(tmp_path):
    folder = project(tmp_path / "copy", kernel("#if ASC_DEVKIT_MAJOR < 9\ny[1] += x[1];\n#endif"))
    shutil.copytree(HEADERS, tmp_path / "devkit/include")
    write(tmp_path / "devkit/include/adv_api/kernel_api.h", "")
    assert suggested(folder, headers=tmp_path / "devkit").binaries_after == 2
    write(tmp_path / "devkit/version.cmake", 'set_package(devkit VERSION "9.1.0")')
    assert suggested(folder, headers=tmp_path / "devkit").binaries_after == 1


def test_a_constant_of_16_bits_has_its_real_bits(tmp_path):
    values = np.array(
        [1, -2.5, 0.1, 65504, 65520, 2049, 2051, 6e-8, 2e-8, 6.1e-5, -0.0, 3e38, 1e-40, -np.inf], np.float32
    )
    with np.errstate(over="ignore"):
        halves = values.astype(np.float16).view(np.uint16)
    words = values.view(np.uint32)
    brains = (words + 0x7FFF + (words >> 16 & 1)) >> 16
    literals = [float(value).hex().replace("inf", "__builtin_inf()") for value in values]
    checks = "".join(
        f"static_assert(half({value}).bits == {one} && bfloat16_t({value}).bits == {other});"
        for value, one, other in zip(literals, halves, brains)
    )
    body = f"{checks} constexpr T one = 1; y[1] = one;"
    best = suggested(project(tmp_path, kernel(body), "FLOAT16 BF16 INT16 UINT16"))
    assert (best.interchangeable, [each for each in best.findings if each.code == "compile-unknown"]) == (((2, 3),), [])


def test_a_specialisation_of_the_vendors_that_a_new_clang_cannot_rank(tmp_path):
    headers = shutil.copytree(HEADERS, tmp_path / "headers")
    write(
        headers / "op_kernel/math_util.h",
        "template <class E> struct Out;\ntemplate <class E> struct Other;\ntemplate <class...> struct Rank;\n"
        "template <class E> struct Rank<Out<E>> { enum { value = 1 }; };\n"
        "template <typename U, template <typename, int...> typename K>\nstruct Rank<K<U>> { enum { value = 2 }; };\n",
    )
    body = "static_assert(Rank<Out<T>>::value == 1 && Rank<Other<T>>::value == 2);"
    folder = project(tmp_path / "copy", kernel(body, '\n#include "op_kernel/math_util.h"\n'))
    assert suggested(folder, headers=headers).binaries_after == 1


def test_an_op_json_is_proven_by_the_definition_that_was_generated_from_it(tmp_path):
    write(tmp_path / "op.json", copy_json("float32 int32"))
    source = kernel("#if __NPU_ARCH__ == 2002\ny[1] += x[1];\n#endif")
    for socs, binaries in ((["ascend910b"], 1), (["ascend910b", "ascend310p"], 2)):
        project(tmp_path / "copy", source, socs=socs)
        (op,) = binopt.load(tmp_path / "op.json")
        assert binopt.suggest(op, compile=True, headers=HEADERS).binaries_after == binaries
