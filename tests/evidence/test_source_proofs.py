"""What a kernel's text proves, and the hazards that must not be taken for a proof."""

from itertools import product

import pytest
from support.source import (
    ALL_APART,
    ALL_ONE,
    BY_WIDTH,
    TOOLKIT,
    TYPES,
    X,
    columns_of,
    operator_in,
    unexplained,
    view_of,
    write,
)

from binopt.evidence.source import view_kernel
from binopt.model import Column, Operator, Param, Tensor

HALF_APART = (0, 1, 1, 1, 1)
NARROW_FOLDED = (0, 0, 0, 1, 2)
NARROW = "sizeof(DTYPE_X) == 2"
IS_HALF = "ORIG_DTYPE_X == DT_FLOAT16"
XY = (*X, Param("y", "output", "required"))


def twice(code):
    return f"#if {IS_HALF}\n{code}\n#else\n{code}\n#endif"


def retype(dtype, name, macro="DTYPE_X"):
    return f"#if ORIG_DTYPE_X == {dtype}\n#undef {macro}\n#define {macro} {name}\n#endif\n"


USE = "A<DTYPE_X> a;\n"
AS_HALF = retype("DT_BF16", "half")

KERNELS = {
    # names
    "no macro": ("Run<int>();", ALL_ONE),
    "a type": ("Run<DTYPE_X>();", ALL_APART),
    "a value": ("Run(ORIG_DTYPE_X);", ALL_APART),
    "comments and strings": ('// DTYPE_X \\\n DTYPE_X\n/* DTYPE_X */ f("DTYPE_X", R"a()" DTYPE_X)a");', ALL_ONE),
    "look-alikes": ("template <class DTYPE_Q> A<DTYPE_X_, MY_DTYPE_X, DTYPE_XY, FORMAT_X> a;", ALL_ONE),
    "after a quote in a character": ("f('\"'); Run<DTYPE_X>(); f('\"');", ALL_APART),
    "after a digit separator": ("f(1'000); Run<DTYPE_X>(); f(2'000);", ALL_APART),
    "after a comment mark in a string": ('f("/*"); Run<DTYPE_X>(); f("*/");', ALL_APART),
    "split by splices": ("Run<DTY\\\n\\\nPE_X>();", ALL_APART),
    "in a pragma": ("#pragma unroll ORIG_DTYPE_X", ALL_APART),
    # sizes
    "sizeof": ("n = 32 / sizeof ( DTYPE_X );", BY_WIDTH),
    "sizeof another type": ("n = sizeof(Pair<DTYPE_X>);", ALL_APART),
    "sizeof an alias": ("#define T DTYPE_X\nn = sizeof(T);", BY_WIDTH),
    "sizeof in a macro's argument": ("#define UP(n) ((n) + 31)\nn = UP(sizeof(DTYPE_X));", BY_WIDTH),
    "sizeof spelled out": ("#define S(a) #a\n#define Q(a) S(a)\nf(Q(sizeof(DTYPE_X)));", ALL_APART),
    "sizeof spelled out from afar": ("#define S(a) #a\n#define N(f) f(sizeof(DTYPE_X))\ng(N(S));", ALL_APART),
    "sizeof redefined": ("#define sizeof(t) Size<t>\nn = sizeof(DTYPE_X);", ALL_APART),
    "a type renamed to its size": ("#define bfloat16_t int16_t\nn = sizeof(DTYPE_X);", BY_WIDTH),
    "a type renamed to another size": ("using bfloat16_t = float;\nn = sizeof(DTYPE_X);", (0, 1, 0, 2, 2)),
    # macros
    "a macro that is used": ("#define GO() Run<DTYPE_X>()\n#define ALL GO()\nALL;", ALL_APART),
    "a macro that is not": ("#define GO() Run<DTYPE_X>()\nRun<int>();", ALL_ONE),
    "a macro that the toolkit may use": ("#define BUFFER_TYPE DTYPE_X\n", ALL_APART),
    "a parameter of the same name": ("#define GO(DTYPE_X) Run<DTYPE_X>()\nGO(int);", ALL_ONE),
    "macros in a circle": ("#define A B\n#define B A DTYPE_X\nA;", ALL_APART),
    "a fallback": ("#ifndef DTYPE_X\n#define DTYPE_X half\n#endif\nRun<DTYPE_X>();", ALL_APART),
    "a fallback and sizeof": ("#ifndef DTYPE_X\n#define DTYPE_X half\n#endif\nn = sizeof(DTYPE_X);", BY_WIDTH),
    "a renamed tensor": ("#ifndef DTYPE_S\n#define DTYPE_S DTYPE_X\n#endif\nRun<DTYPE_S>();", ALL_APART),
    "pasted": ("#define TYPE(n) DTYPE_##n\nRun<TYPE(X)>();", ALL_APART),
    "pasted by the toolkit": ("Run<ASCENDC_JOIN(ORIG_DTYPE_, X)>();", ALL_APART),
    "pasted from crumbs": ("#define J(a, b) a##b\n#define K(a, b) J(a, b)\nRun<K(J(DT, YPE), _X)>();", ALL_APART),
    "a pasted alias": ("#define MY_T(a) A<DTYPE_X>\n#define M(n) MY_##n\nM(T)(1);", ALL_APART),
    "pasting that cannot spell it": ("#define J(a, b) a##b\nJ(Run, Fast)();", ALL_ONE),
    # #if
    "one branch": (f"#if {IS_HALF}\nA();\n#else\nB();\n#endif", HALF_APART),
    "equal branches": (f"#if {IS_HALF}\nA();\n#elif ORIG_DTYPE_X == DT_BF16\n A(); // too\n#endif", (0, 0, 1, 1, 1)),
    "branches that differ in a string": (f'#if {IS_HALF}\nA("a");\n#else\nA("b");\n#endif', HALF_APART),
    "equal branches with a line number": (twice("f(__LINE__);"), HALF_APART),
    "a line number behind a macro": ("#define L __LINE__\n#define M f(L)\n" + twice("M;"), HALF_APART),
    "a line number in a toolkit's check": (twice("ASCENDC_ASSERT(n, {});"), HALF_APART),
    "a line number as a default": ("void f(int n = __builtin_LINE());\n" + twice("f();"), HALF_APART),
    "a line number elsewhere": ("f(__LINE__);\n" + twice("f();"), ALL_ONE),
    "a use in a branch": ("#if ORIG_DTYPE_X == DT_FLOAT || ORIG_DTYPE_X == 3\nA<DTYPE_X>();\n#endif", NARROW_FOLDED),
    "a flag": (f"#if {IS_HALF}\n#define FAST\n#endif\n#ifdef FAST\nA();\n#endif", HALF_APART),
    "an alias in a test": ("#define O ORIG_DTYPE_X\n#if O == DT_FLOAT16\nA();\n#endif", HALF_APART),
    "a call in a test": ("#define IS(t) (ORIG_DTYPE_X == t)\n#if IS(DT_BF16)\nA();\n#endif", ALL_APART),
    "a switch named like a number": ("#if DT_GENERIC\nA<DTYPE_X>();\n#endif", ALL_APART),
    "a number that is not CANN's": ("#if ORIG_DTYPE_X == DT_FLOAT32\nA();\n#endif", ALL_APART),
    "a switch named like a type": ("#ifdef DTYPE_GENERIC\nA<DTYPE_X>();\n#endif", ALL_APART),
    "the value of such a switch": ("#if ORIG_DTYPE_MODE > 1\nA<DTYPE_X>();\n#endif", ALL_APART),
    "such a switch behind a macro": ("#define ON DTYPE_MODE\n#if ON\nA<DTYPE_X>();\n#endif", ALL_APART),
    "a number that is defined": ("#ifndef DT_INT32\nA<DTYPE_X>();\n#endif", ALL_ONE),
    "a C++ type is 0": ("#if DTYPE_X == half\nA();\n#else\nB<DTYPE_X>();\n#endif", ALL_ONE),
    "either core": ("#ifdef __DAV_C220_VEC__\nA();\n#else\nB<DTYPE_X>();\n#endif", ALL_APART),
    "another SoC": ("#if __CCE_AICORE__ < 220 || __NPU_ARCH__ == 3510\nB<DTYPE_X>();\n#endif", ALL_ONE),
    "another SoC behind a macro": ("#define OLD (__CCE_AICORE__ < 220)\n#if OLD\nB<DTYPE_X>();\n#endif", ALL_ONE),
    "this SoC": ("#if __CCE_AICORE__ == 220\nB<DTYPE_X>();\n#endif", ALL_APART),
    "this SoC in a newer toolkit": ("#if __NPU_ARCH__ == 2201\nB<DTYPE_X>();\n#endif", ALL_APART),
    "this SoC in an older toolkit": ("#ifndef __NPU_ARCH__\nB<DTYPE_X>();\n#endif", ALL_APART),
    "a SoC's macro that is redefined": (
        "#define __NPU_ARCH__ 3510\n#if __NPU_ARCH__ == 3510\nB<DTYPE_X>();\n#endif",
        ALL_APART,
    ),
    "a SoC and a type": (f"#if __NPU_ARCH__ == 2201 && {IS_HALF}\nA();\n#endif", HALF_APART),
    "an unknown number": ("#if ORIG_DTYPE_X == LIMIT\nA();\n#endif", ALL_APART),
    "a macro that regroups": ("#define ON 1 || 0\n#if ON && ORIG_DTYPE_X == 99\nA<DTYPE_X>();\n#endif", ALL_APART),
    "never compiled": ("#if 0\nA<DTYPE_X>();\n#endif\n#ifdef __CCE_KT_TEST__\nA<DTYPE_X>();\n#endif", ALL_ONE),
    "a redefined number": (
        "#undef ORIG_DTYPE_X\n#define ORIG_DTYPE_X 99\n#if ORIG_DTYPE_X == 99\nA<DTYPE_X>();\n#endif",
        ALL_APART,
    ),
    # redefined types
    "redefined before its use": (AS_HALF + USE, (0, 0, 1, 2, 3)),
    "redefined for all": (f"#undef DTYPE_X\n#define DTYPE_X float\n{USE}", ALL_ONE),
    "redefined, and its size": (retype("DT_BF16", "float") + "n = sizeof(DTYPE_X);", (0, 1, 0, 1, 1)),
    "redefined, but not its number": (f"{AS_HALF}{USE}f(ORIG_DTYPE_X);", ALL_APART),
    "redefined with its number": (
        AS_HALF + retype("DT_BF16", "DT_FLOAT16", "ORIG_DTYPE_X") + f"{USE}f(ORIG_DTYPE_X);",
        (0, 0, 1, 2, 3),
    ),
    "redefined after a use": (USE + AS_HALF + USE, ALL_APART),
    "redefined after a use of an alias": (f"#define T DTYPE_X\nA<T> a;\n{AS_HALF}", ALL_APART),
    "redefined by a switch": (retype("DT_BF16 && FAST", "half") + USE, ALL_APART),
    "redefined under a switch": (f"#ifdef FAST\n{AS_HALF}#endif\n{USE}", ALL_APART),
    "redefined beside code": (AS_HALF.replace("#endif", "f();\n#endif") + USE, ALL_APART),
    "redefined beside a flag": (AS_HALF.replace("#endif", "#define FAST\n#endif") + USE, ALL_APART),
    "only undefined": ("#if ORIG_DTYPE_X == DT_BF16\n#undef DTYPE_X\n#endif\nf();", (0, 1, 0, 0, 0)),
    # dead arms
    "if constexpr": (f"if constexpr ({NARROW}) {{ A<short>(); }} else {{ A<DTYPE_X>(); }}", NARROW_FOLDED),
    "a chain": (
        f"if constexpr ({NARROW}) {{ A(); }} else if (n) {{ B<DTYPE_X>(); }} else {{ C<DTYPE_X>(); }}",
        NARROW_FOLDED,
    ),
    "after the chain": (f"if constexpr ({NARROW}) {{ A(); }} else {{ B(); }} C<DTYPE_X>();", ALL_APART),
    "a plain if": (f"if ({NARROW}) {{ A<short>(); }} else {{ A<DTYPE_X>(); }}", ALL_APART),
    "an arm in a macro": (f"#define GO if constexpr (!({NARROW})) {{ A<DTYPE_X>(); }}\nGO;", NARROW_FOLDED),
    "a macro in an arm": (f"#define GO A<DTYPE_X>()\nif constexpr (!({NARROW})) {{ GO; }}", NARROW_FOLDED),
    "by number": (f"if constexpr ({IS_HALF}) {{ A<DTYPE_X>(); }}", HALF_APART),
    "by sameness": ("if constexpr (std::is_same_v<DTYPE_X, int32_t>) { A<DTYPE_X>(); }", (0, 0, 0, 0, 1)),
    "types that may be one": ("if constexpr (IsSameType<DTYPE_X, half>::value) { A(); }", (0, 1, 2, 2, 2)),
    "a template parameter": ("if constexpr (sizeof(DTYPE_X) == N) { A<DTYPE_X>(); }", ALL_APART),
    "a brace in a macro": (
        "#define END }\n#define BEGIN {\nif constexpr (sizeof(DTYPE_X) == 9) { END BEGIN A<DTYPE_X>(); }",
        ALL_APART,
    ),
    "a brace in a branch": (
        "if constexpr (sizeof(DTYPE_X) == 9) {\n#if A\n{\n#else\n{\n#endif\n} } A<DTYPE_X>(); }",
        ALL_APART,
    ),
    "a key that the driver finds": ("if constexpr (sizeof(DTYPE_X) == 9) { TILING_KEY_IS(ORIG_DTYPE_X); }", ALL_APART),
    "conditional_t": (f"using T = std::conditional_t<{NARROW}, uint16_t, DTYPE_X>;", NARROW_FOLDED),
    "nested conditionals": (
        f"using T = std::conditional_t<{NARROW}, short,\n"
        "  typename std::conditional<sizeof(DTYPE_X) == sizeof(float), int, DTYPE_X>::type>;",
        BY_WIDTH,
    ),
    "a less-than in an arm": ("F<std::conditional_t<sizeof(DTYPE_X) == 9, B<a < b>, DTYPE_X>, Z> f;", ALL_APART),
    "constants": (
        "constexpr auto two = sizeof(uint16_t); constexpr int n = sizeof(DTYPE_X);\n"
        "void f() { using T = std::conditional_t<n == two, short, DTYPE_X>; }",
        NARROW_FOLDED,
    ),
    "a constant that is hidden": (
        "constexpr int n = 2; template <int n> void f() { if constexpr (sizeof(DTYPE_X) != n) { A<DTYPE_X>(); } }",
        ALL_APART,
    ),
    "a constant hidden in its own scope": (
        "constexpr int n = 2; template <int n> using T = std::conditional_t<sizeof(DTYPE_X) == n, short, DTYPE_X>;",
        ALL_APART,
    ),
    "a constant out of scope": (
        "void g() { constexpr int n = 2; } void f() { if constexpr (sizeof(DTYPE_X) != n) { A<DTYPE_X>(); } }",
        ALL_APART,
    ),
    "a constant per SoC": (
        "#if A\nconstexpr int n = 4;\n#else\nconstexpr int n = 2;\n#endif\n"
        "using T = std::conditional_t<sizeof(DTYPE_X) == n, short, DTYPE_X>;",
        ALL_APART,
    ),
    "a constant that wraps": (
        "constexpr uint8_t n = 128 * sizeof(DTYPE_X); using T = std::conditional_t<n == 0, DTYPE_X, int>;",
        ALL_APART,
    ),
}


@pytest.mark.parametrize(("text", "classes"), KERNELS.values(), ids=KERNELS)
def test_classes(tmp_path, text, classes):
    view = view_of(tmp_path, f"{TOOLKIT}{text}\n")
    assert view.classes == classes
    assert not unexplained(view, columns_of(TYPES))
    assert view_kernel(operator_in(tmp_path), "ascend910b", X, columns_of(TYPES), quick=True).classes == classes


@pytest.mark.parametrize(
    "declaration",
    [
        "template <typename half> void f();",
        "template <class A, class half = float> void f();",
        "template <class... half> void f();",
        "struct half { float a; };",
        "typedef float one, half;",
        "typedef struct { float a; } half;",
        "using wide::half;",
        "void f(long half) {}",
        "void f(char* half, int n) {}",
        "void f() { const long half = n / 2; }",
        "void f() { long one, half, none; }",
        "void f() { Vector<int> half(3); }",
        "enum Part : long { whole, half };",
    ],
)
def test_a_type_name_that_is_declared_again_has_no_size(tmp_path, declaration):
    assert view_of(tmp_path, f"{declaration}\nn = sizeof(DTYPE_X);").classes == (0, 1, 1, 2, 2)


def test_a_type_name_that_is_only_used_keeps_its_size(tmp_path):
    uses = (
        "using T = half; using std::int16_t; enum E : int16_t { a }; A<int, half, const half> b(half(1), 2 * half(2));"
        "half f(__gm__ half* p, half, int) { return half{sizeof( half )} + (const half)1; } using half = int16_t;"
    )
    assert view_of(tmp_path, f"{uses}\nn = sizeof(DTYPE_X);").classes == BY_WIDTH


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        (f'#include "a.h"\n{USE}', (0, 1, 1)),
        ('#include "a.h"\n#include "use.h"\n', (0, 1, 1)),
        (f'#include "use.h"\n#include "a.h"\n{USE}', (0, 1, 2)),
        (f'#ifdef FAST\n#include "a.h"\n#endif\n{USE}', (0, 1, 2)),
        (f'#define A_H\n#include "a.h"\n{USE}', (0, 1, 2)),
        ('#include "a.h"\n#define S(a) #a\n#define Q(a) S(a)\nf(Q(DTYPE_X));', (0, 1, 2)),
    ],
)
def test_int4_that_is_packed_into_int32(tmp_path, text, classes):
    header = f"#ifndef A_H\n#define A_H\n{retype('DT_INT32', 'AscendC::int4b_t')}#endif\n"
    types, files = ["int8", "int4", "int32"], {"op_kernel/a.h": header, "op_kernel/use.h": USE}
    assert view_of(tmp_path, TOOLKIT + text, types, files=files).classes == classes
    assert view_kernel(operator_in(tmp_path), "ascend910b", X, columns_of(types), quick=True).classes == classes


def test_one_tensor_may_decide_the_type_of_another(tmp_path):
    types = [("int8", "int8"), ("int32", "int8"), ("bool", "int8")]
    view = view_of(tmp_path, TOOLKIT + retype("DT_INT32", "float", "DTYPE_Y") + "A<DTYPE_Y> a;", types, XY)
    assert view.classes == (0, 1, 0)
    assert not unexplained(view, columns_of(types))


def test_a_missing_header_does_not_matter_if_all_columns_differ_already(tmp_path):
    text = f'#include "gemm/tile.h"\n{USE}'
    together = view_of(tmp_path, text, [("int8", "int8"), ("bool", "bool")], XY)
    alone = view_of(tmp_path, text, [("int8", "int8"), ("bool", "bool"), ("bool", "int8")], XY)
    assert (together.classes, together.unknown, alone.classes) == ((0, 1), "", None)


def test_the_namesake_of_a_missing_header_is_named_and_not_used(tmp_path):
    write(tmp_path, {"CMakeLists.txt": "project(p)", "helpers/lanes.h": ""})
    view = view_of(tmp_path / "pick", '#include "lanes.h"\n')
    assert view.classes is None
    assert "helpers" in view.unknown


def test_a_proof_lists_what_it_read_and_trusted(tmp_path):
    text = '#include "a.h"\n#if __CCE_AICORE__ < 220\nA<DTYPE_X> a;\n#endif\n'
    view = view_of(tmp_path, text, files={"op_kernel/a.h": "n = sizeof(DTYPE_X);", "op_kernel/unused.h": ""})
    assert view.read == (str(tmp_path / "op_kernel/pick.cpp"), str(tmp_path / "op_kernel/a.h"))
    assert all(any(word in phrase for phrase in view.trusted) for word in ("CANN", "this SoC", "usual sizes"))
    assert view_of(tmp_path, USE).trusted == ()


def test_too_many_conditions_for_a_wide_table_are_refused(tmp_path):
    params = [Param(f"t{row}", "input", "required") for row in range(4)]
    text = "".join(f"#if ORIG_DTYPE_T{n % 4} == {n}\nf();\n#endif\n" for n in range(100))
    view = view_of(tmp_path, TOOLKIT + text, product(TYPES, repeat=4), params)
    assert view.classes is None
    assert "625 columns times 100 conditions" in view.unknown


def test_type_numbers_are_zero_until_a_toolkit_header_defines_them(tmp_path):
    test = "#if ORIG_DTYPE_X == DT_INT8\nA<DTYPE_X>();\n#endif\n"
    assert view_of(tmp_path, test + TOOLKIT).classes == ALL_APART
    header = {"op_kernel/base.h": f"#ifndef BASE_H\n#define BASE_H\n{TOOLKIT}#endif\n"}
    assert view_of(tmp_path, '#include "base.h"\n' + test, files=header).classes == ALL_ONE


def test_an_older_toolkit_reads_later_type_numbers_as_float32(tmp_path):
    text = TOOLKIT + "#if ORIG_DTYPE_X == DT_HIFLOAT8\nA();\n#endif\n"
    assert view_of(tmp_path, text).classes == (0, 0, 0, 1, 0)
    assert view_of(tmp_path, text, [*TYPES, "hifloat8"]).classes == (*ALL_ONE, 1)
    assert view_kernel(operator_in(tmp_path), "ascend950", X, columns_of(TYPES)).classes == ALL_ONE


def test_types_of_no_known_size_stay_apart(tmp_path):
    view = view_of(tmp_path, "n = sizeof(DTYPE_X);", ["int4", "float4_e2m1", "int8", "qint8", "quint8", "bool"])
    assert view.classes == (0, 1, 1, 2, 3, 1)


@pytest.mark.parametrize(
    ("marker", "classes"),
    [
        ("ASCENDC_TPL_INPUT(0)", (0, 0, 1)),
        ("ASCENDC_TPL_OUTPUT( 0 )", (0, 1, 0)),
        ("ASCENDC_TPL_INPUT(FIRST)", (0, 1, 2)),
        ("ASCENDC_TPL_INPUT_BIAS + 0", (0, 1, 2)),
    ],
)
def test_tiling_key_templates_see_a_tensor(tmp_path, marker, classes):
    types = [("int8", "int8"), ("int8", "uint8"), ("uint8", "int8")]
    assert view_of(tmp_path, f"ASCENDC_TPL_DATATYPE_DECL(T, C_DT_INT8, {marker})", types, XY).classes == classes


def test_an_output_named_like_an_input_is_ref(tmp_path):
    params, types = (*X, Param("x", "output", "required")), [("int8", "int8"), ("int8", "bool"), ("bool", "int8")]
    assert view_of(tmp_path, "A<DTYPE_X_REF> a;", types, params).classes == (0, 1, 0)
    assert view_of(tmp_path, "A<DTYPE_X> a;", types, params).classes == (0, 0, 1)
    assert view_of(tmp_path, "A<DTYPE_X> a;", [(None, "int8"), (None, "bool")], params).classes == (0, 1)


def test_macros_are_named_by_the_definition_not_the_build_list(tmp_path):
    write(tmp_path, {"k.cpp": "A<DTYPE_SOURCE> a;"})
    op = Operator("Pick", [Tensor("source", TYPES)])
    assert view_kernel(op, None, X, columns_of(TYPES), kernel=str(tmp_path / "k.cpp")).classes == ALL_APART


def test_an_absent_tensor_defines_no_macro(tmp_path):
    params = (*X, Param("bias", "input", "optional"))
    text = "#ifndef DTYPE_BIAS\n#define DTYPE_BIAS DTYPE_X\n#endif\nA<DTYPE_BIAS> a;"
    types = [("int8", "int32"), ("bool", "int32"), ("int8", None), ("bool", None)]
    assert view_of(tmp_path, text, types, params).classes == (0, 0, 1, 2)


def test_the_driver_sees_init_values_and_the_width_of_lists(tmp_path):
    cleared = view_of(tmp_path, "", params=[Param("y", "output", "required", init_value=True)])
    listed = view_of(tmp_path, "", params=[Param("x", "input", "dynamic")])
    assert (cleared.classes, listed.classes) == (ALL_APART, BY_WIDTH)
    assert "InitValue" in cleared.type_uses[0].how
    assert listed.type_uses[0].classes == BY_WIDTH


def test_formats_never_share_a_class(tmp_path):
    write(tmp_path, {"op_kernel/pick.cpp": ""})
    columns = [Column(("int8",), ("ND",)), Column(("int8",), ("NCHW",)), Column(("bool",), ("ND",))]
    assert view_kernel(operator_in(tmp_path), None, X, columns).classes == (0, 1, 0)


def test_the_first_sight_is_a_real_use(tmp_path):
    text = "/* a\n b */ #define T \\\n DTYPE_X\nn = sizeof(T);\n#if 0\nOld<T>();\n#endif\n  Run<T>();  // here\n"
    (type_use,) = view_of(tmp_path, text).type_uses
    assert (type_use.row, type_use.span.line, type_use.text) == (0, 8, "Run<T>();  // here")
    assert type_use.how == "uses DTYPE_X as a type"


def test_the_proof_says_what_is_seen(tmp_path):
    view = view_of(tmp_path, "n = sizeof(DTYPE_X);", [("int8", "int8"), ("bool", "float32")], XY)
    assert "never sees the type of y" in view.proof
    assert "only the size of x" in view.proof


def test_an_edit_is_seen_by_the_same_process(tmp_path):
    assert view_of(tmp_path, "A<DTYPE_Q> a;").classes == ALL_ONE
    assert view_of(tmp_path, "A<DTYPE_X> a;").classes == ALL_APART


def test_a_condition_reads_the_projects_own_macro_for_a_type_number(tmp_path):
    """By the toolkit's numbers no column would take the branch. The project's make int16 and int32 take it."""
    own = "#define DT_INT16 (40 + 2)\n#define DT_INT32 (40 + 2)\n"
    view = view_of(tmp_path, f"{TOOLKIT}{own}#if ORIG_DTYPE_X == 42\nint a;\n#endif\n")
    assert view.classes == (0, 0, 1, 0, 1)


def test_a_type_number_that_the_project_may_define_has_no_certain_value(tmp_path):
    own = "#ifdef OLD\n#define DT_INT16 42\n#endif\n"
    view = view_of(tmp_path, f"{TOOLKIT}{own}#if ORIG_DTYPE_X == 42\nint a;\n#endif\n")
    assert view.classes == (0, 0, 1, 0, 0)


def test_a_type_number_that_the_project_defines_may_regroup_a_condition(tmp_path):
    """For int16 the preprocessor reads `1 || 1 == 42 && 0`, which holds."""
    view = view_of(tmp_path, f"{TOOLKIT}#define DT_INT16 1 || 1\n#if ORIG_DTYPE_X == 42 && 0\nint a;\n#endif\n")
    assert view.classes == (0, 0, 1, 0, 0)
