"""Each reason why a piece of a kernel is not understood, beside a twin that is. The hazard's uses must then count."""

from itertools import product

import pytest
from support.source import ALL_APART, ALL_ONE, TOOLKIT, TYPES, X, columns_of, operator_in, view_of, write

from binopt.evidence.source import view_kernel
from binopt.evidence.source.expressions import evaluate
from binopt.model import Operator, Param, Tensor

USE = "A<DTYPE_X> a;"
NEVER = "sizeof(DTYPE_X) == 9"
AS_TYPE, AS_VALUE, PASTED = "uses DTYPE_X as a type", "uses the value of ORIG_DTYPE_X", "may paste DTYPE_X together"


def dead(condition=NEVER):
    return f"if constexpr ({condition}) {{ {USE} }}"


def chosen(condition=NEVER, then="DTYPE_X", otherwise="int", end=""):
    return f"using T = std::conditional_t<{condition}, {then}, {otherwise}>{end};"


def branch(condition, before=""):
    """No type has the number 99."""
    return f"{before}\n#if ORIG_DTYPE_X == 99 && ({condition})\nf();\n#endif"


def by_constant(before, after="", declaration="constexpr int n = 9;"):
    return f"{before}{declaration} {after} void f() {{ {dead('sizeof(DTYPE_X) == n')} }}"


def aliases(count):
    return "#define M0 1\n" + "".join(f"#define M{n + 1} M{n}\n" for n in range(count))


def switches(count):
    """Macros with three readings each, and a condition that names them all."""
    macros = "".join(f"#ifdef S{n}\n#define M{n} a\n#else\n#define M{n} b\n#endif\n" for n in range(count))
    return branch(" + ".join(f"M{n}" for n in range(count)), macros)


def constants(count):
    return "constexpr auto n0 = 9;" + "".join(f"constexpr auto n{n + 1} = n{n};" for n in range(count))


def retyped(before="", inside="", value="float", after=""):
    return f"{before}\n#if 1\n#undef DTYPE_X\n#define DTYPE_X {value}\n{inside}\n#endif\n{after}\n{USE}"


PUSH, POP = '_Pragma("push_macro(\\"DTYPE_X\\")")', '_Pragma("pop_macro(\\"DTYPE_X\\")")'

# The hazard, its twin, and what is said of the hazard.
CHOICES = {
    "an arm with no braces": (f"if constexpr ({NEVER}) f<DTYPE_X>();", dead()),
    "an else-if with no braces": (
        f"if constexpr (!({NEVER})) {{}} else if (n) f<DTYPE_X>();",
        f"if constexpr (!({NEVER})) {{}} else if (n) {{ f<DTYPE_X>(); }}",
    ),
    "an else with no braces": (
        f"if constexpr (!({NEVER})) {{}} else f<DTYPE_X>();",
        f"if constexpr (!({NEVER})) {{}} else {{ f<DTYPE_X>(); }}",
    ),
    "a choice that is too long": (dead(NEVER + " && 1" * 2000), dead(NEVER + " && 1" * 100)),
    "an include in an arm": (dead().replace("{", "{\n#include <tuple>\n"), dead()),
    "too many choices": (dead() + "if constexpr (a) {}" * 1000, dead() + "if constexpr (a) {}" * 999),
    "a choice in a call": (f"F({dead()});", f"F(); {dead()}"),
    "a macro with an open bracket": (f"#define OPEN {{\nOPEN; {dead()}", f"#define OPEN {{}}\nOPEN; {dead()}"),
    "a macro named like syntax": (f"#define constexpr\n{dead()}", f"#define other\n{dead()}"),
    "a macro's parameter in a condition": (
        f"#define GO(n) {dead(NEVER + ' && n')}\nGO(1 || 1);",
        f"#define GO(m) {dead(NEVER + ' && n')}\nGO(1 || 1);",
    ),
    "a condition on no type": (dead("false"), dead(f"false && {NEVER}")),
    "a constant that is no type's": (f"constexpr int n = 0; {dead('n')}", f"constexpr int n = {NEVER}; {dead('n')}"),
    "a conditional with no ::type": (
        chosen().replace("conditional_t", "conditional"),
        chosen(end="::type").replace("conditional_t", "conditional"),
    ),
    "another template": (chosen().replace("conditional_t<", "conditional_t<a, b, c>, std::pair<"), chosen()),
    "a template in a condition": (chosen("sizeof(DTYPE_X) > 9"), chosen("(sizeof(DTYPE_X) > 9)")),
    "a template that is not is_same": (
        chosen("own::equal_v<DTYPE_X, bool>"),
        chosen("std::is_same_v<DTYPE_X, bool>"),
    ),
    "a constant that may not fit": (
        by_constant("", declaration="constexpr int n = 128;"),
        by_constant("", declaration="constexpr bool n = 128;"),
    ),
    "constants that take too long": (
        by_constant("", "{}" * 50_001 + "void g() { if constexpr (n) {} }"),
        by_constant("", "{}" * 10_000 + "void g() { if constexpr (n) {} }"),
    ),
    "an arm that is no name": (chosen(otherwise="::Own"), chosen(otherwise="own::Own")),
    "an arm with a star": (chosen(otherwise="int*"), chosen()),
    "a template's arguments": (dead(f"{NEVER} && a < b"), dead(f"{NEVER} && a <= b")),
    "a condition with two readings": (
        f"#ifdef S\n#define M a\n#endif\n{dead(NEVER + ' && M')}",
        f"#define M a\n{dead(NEVER + ' && M')}",
    ),
    "a call of a macro in a choice": (f"#define M(a) a\n{dead(NEVER + ' && M')}", dead(NEVER + " && M")),
    "a type with another meaning": (
        "using double = Own;".replace("double", "uint8_t") + dead("std::is_same_v<DTYPE_X, uint8_t>"),
        dead("std::is_same_v<DTYPE_X, uint8_t>"),
    ),
    "a type of no known size": (dead("std::is_same_v<DTYPE_X, Own>"), dead("std::is_same_v<DTYPE_X, bool>")),
    "a number that may wrap": (dead("sizeof(DTYPE_X) == 2147483648"), dead("sizeof(DTYPE_X) == 2147483647")),
    "a negative number": (dead("sizeof(DTYPE_X) - 5 == 9"), dead("sizeof(DTYPE_X) + 1 == 9")),
    "a division by zero": (dead("sizeof(DTYPE_X) / 0 == 9"), dead("sizeof(DTYPE_X) / 1 == 9")),
    "a long shift": (dead("sizeof(DTYPE_X) >> 31"), dead("sizeof(DTYPE_X) >> 30")),
    "an unknown side of ?:": (dead(f"{NEVER} ? n : 0"), dead(f"{NEVER} ? 1 : 0")),
    "a constant that is a macro too": (by_constant("#ifdef S\n#define n 2\n#endif\n"), by_constant("")),
    "a constant that a macro names": (by_constant("#define HIDE int n\n"), by_constant("#define HIDE int m\n")),
    "a constant that comes later": (by_constant("", declaration="") + "constexpr int n = 9;", by_constant("")),
    "a constant with a macro in it": (
        by_constant("#define N 9\n", declaration="constexpr int n = N;"),
        by_constant("#define N 9\n"),
    ),
    "a constant that is no statement": (by_constant("OWN "), by_constant("static ")),
    "a constant in a call": (by_constant("F(;", ");"), by_constant("F();")),
    "a constant under a switch": (by_constant("#ifdef S\n", "\n#endif\n"), by_constant("")),
    "a constant before an include": (by_constant("", "\n#include <tuple>\n"), by_constant("#include <tuple>\n")),
    "a constant of a member": (by_constant("").replace("== n", "== B::n"), by_constant("")),
    "a constant with another value": (
        by_constant("void g() { constexpr int n = 2; }"),
        by_constant("void g() { constexpr int n = 9; }"),
    ),
    "constants nested too deeply": (
        constants(8) + dead("sizeof(DTYPE_X) == n8"),
        constants(7) + dead("sizeof(DTYPE_X) == n7"),
    ),
    "a redefinition beside other code": (retyped(inside="f();"), retyped()),
    "a redefinition beside an #if": (retyped(inside="#if S\n#endif"), retyped()),
    "a redefinition under a switch": (
        retyped().replace("#if 1", "#if S").replace("#endif", "#else\n#undef DTYPE_X\n#define DTYPE_X float\n#endif"),
        retyped().replace("#endif", "#else\n#undef DTYPE_X\n#define DTYPE_X float\n#endif"),
    ),
    "a redefinition to another name": (retyped(value="Own"), retyped()),
    "too many redefinitions": (retyped(inside="#undef DTYPE_X\n#define DTYPE_X float\n" * 50), retyped()),
    "a redefinition beside a paste": (
        retyped(after="#define J(a) DTYPE_##a\nint X;"),
        retyped(after="#define J(a) OWN_##a\nint X;"),
    ),
}
DIRECTIVES = {
    "a call": (branch("F(1)"), branch("F")),
    "a macro with parameters": (branch("F", "#define F(a) a"), branch("F", "#define F a")),
    "a macro that names itself": (branch("M", "#define M M"), branch("M", "#define M N")),
    "macros nested too deeply": (branch("M9", aliases(9)), branch("M8", aliases(8))),
    "too many expansions": (branch("+".join(["M0"] * 999), aliases(0)), branch("+".join(["M0"] * 998), aliases(0))),
    "too many readings": (switches(4), switches(3)),
    "a condition that is too long": (branch("1" + " + 1" * 2000), branch("1" + " + 1" * 100)),
    "an expansion that is too long": (
        branch("M + M", "#define M 1" + " | 1" * 1000),
        branch("M", "#define M 1" + " | 1" * 100),
    ),
    "a tensor's macro of the project": (branch("DTYPE_Q", "#define DTYPE_Q 1"), branch("Q", "#define Q 1")),
    "a character": (branch("'a'"), branch("97")),
    "a missing operand": (branch("1 +"), branch("1 + 1")),
    "brackets nested too deeply": (branch("(" * 100 + "1" + ")" * 100), branch("(" * 99 + "1" + ")" * 99)),
}
PASTES = {
    "a stem": ("A<JOIN(DTYPE_, X)> a;", "A<JOIN(DTYPE_, Q)> a;"),
    "a stem with no underscore": ("A<JOIN(DTYPE, _X)> a;", "A<JOIN(MY_DTYPE, _X)> a;"),
}
CASES = {
    name: (*texts, how)
    for table, how in ((CHOICES, AS_TYPE), (DIRECTIVES, AS_VALUE), (PASTES, PASTED))
    for name, texts in table.items()
}
CASES["a marker"] = (branch("ASCENDC_TPL_INPUT"), branch("OWN"), "has its tiling keys filtered by ASCENDC_TPL_INPUT")


@pytest.mark.parametrize(("hazard", "twin", "how"), CASES.values(), ids=CASES)
def test_what_is_not_understood_counts_as_a_use(tmp_path, hazard, twin, how):
    view = view_of(tmp_path / "hazard", f"{TOOLKIT}{hazard}\n")
    assert view.classes == ALL_APART
    assert how in [use.how for use in view.type_uses]
    assert len(set(view_of(tmp_path / "twin", f"{TOOLKIT}{twin}\n").classes)) <= 2


def test_a_macro_that_a_pragma_operator_restores_is_not_taken_as_redefined(tmp_path):
    view = view_of(
        tmp_path, f"{PUSH}\n#undef DTYPE_X\n#define DTYPE_X half\n{POP}\n{USE}\n".replace("DTYPE_X\\", "X\\")
    )
    assert view.classes is None
    assert "pop_macro" in view.unknown


def test_a_chain_with_an_else_is_no_include_guard(tmp_path):
    text = "#ifndef A_H\n#define A_H\n" + TOOLKIT + "%s#endif\n#if ORIG_DTYPE_X == DT_INT8\n" + USE + "\n#endif\n"
    view = view_of(tmp_path, text % "#else\n")
    assert (view.classes, view.type_uses[0].how) == (ALL_APART, AS_TYPE)
    assert view_of(tmp_path, text % "").classes == ALL_ONE


def test_a_condition_that_is_too_long_has_no_value():
    assert evaluate(("0", *("&&", "1") * 1999)) == 0
    assert evaluate(("0", *("&&", "1") * 2000)) is None


def header_view(root, header):
    write(root, {"op_kernel/pick.cpp": '#include "a.h"\n__global__ void pick() { Run(); }\n', "op_kernel/a.h": header})
    return view_kernel(operator_in(root), "ascend910b", X, columns_of(TYPES), in_checkout=True)


@pytest.mark.parametrize("body", ["1000000000000022888", "0x10UL", "(8 * N)", '"text"', "f(x);", "{ f(); }", " "])
def test_a_last_define_that_is_complete_needs_no_line_end(tmp_path, body):
    assert header_view(tmp_path, f"#pragma once\n#define KEY {body}").classes == ALL_ONE


@pytest.mark.parametrize(
    ("header", "reason"),
    [
        ("#define T DTY", "inside a #define"),
        ("#define N 32 /", "inside a #define"),
        ("#define N (32", "inside a #define"),
        ("#define GO { f();", "inside a #define"),
        ("#define N a[1", "inside a #define"),
        ("f(a;\n", "more ( than )"),
        ("int a = 1 +\n", "middle of a statement"),
        ("#if A\n{\n#else\n{\n#endif\n", "more { than }"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("../common/a.h", "a link's target"),
        ("A<@TYPE@> a;\n", "the placeholder @TYPE@"),
        ("#elifdef A\n", "#elifdef is not followed"),
    ],
)
def test_a_header_that_is_not_whole_source(tmp_path, header, reason):
    view = header_view(tmp_path, header)
    assert view.classes is None
    assert reason in view.unknown


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("".join(f"#define T{n} A<DTYPE_T{n % 4}>\nT{n} t;\n" for n in range(250)), "uses of their types"),
        (
            "#if ORIG_DTYPE_T0 + ORIG_DTYPE_T1 + ORIG_DTYPE_T2 + ORIG_DTYPE_T3\n#endif\n" + "#if A\n#endif\n" * 500,
            "#if and #include directives",
        ),
    ],
    ids=["uses", "directives"],
)
def test_a_wide_table_that_would_take_too_long(tmp_path, text, reason):
    params = [Param(f"t{row}", "input", "required") for row in range(4)]
    view = view_of(tmp_path, TOOLKIT + text, product(TYPES, repeat=4), params)
    assert view.classes is None
    assert reason in view.unknown


@pytest.mark.parametrize(
    ("names", "classes"),
    [(["x"], ALL_ONE), (["source"], ALL_APART)],
    ids=["one name", "the list and the definition differ"],
)
def test_a_macro_that_may_be_another_tensors_has_no_value(tmp_path, names, classes):
    write(tmp_path, {"k.cpp": TOOLKIT + "#if ORIG_DTYPE_X == 99\nf();\n#endif\n"})
    op = Operator("Pick", [Tensor(name, TYPES) for name in names])
    view = view_kernel(op, None, X, columns_of(TYPES), kernel=str(tmp_path / "k.cpp"))
    assert view.classes == classes
    assert classes == ALL_ONE or view.type_uses[0].how == AS_VALUE


def test_a_tensor_that_the_list_lacks_may_be_defined(tmp_path):
    write(tmp_path, {"k.cpp": f"{TOOLKIT}#if ORIG_DTYPE_BIAS + ORIG_DTYPE_X == 99 && 0\nf();\n#endif\n"})
    kernel, x = str(tmp_path / "k.cpp"), Tensor("x", TYPES)
    view = view_kernel(Operator("Pick", [x, Tensor("bias", TYPES)]), None, X, columns_of(TYPES), kernel=kernel)
    assert (view.classes, view.type_uses[0].how) == (ALL_APART, AS_VALUE)
    assert view_kernel(Operator("Pick", [x]), None, X, columns_of(TYPES), kernel=kernel).classes == ALL_ONE


@pytest.mark.parametrize("name", ["ASCENDC_TYPE", "half"])
def test_a_macro_that_the_toolkit_may_read_counts_whatever_the_kernel_does_with_it(tmp_path, name):
    view = view_of(tmp_path, f"#define {name} A<DTYPE_X>\n#if 0\n{name};\n#endif\n")
    assert (view.classes, view.type_uses[0].how) == (ALL_APART, AS_TYPE)
    assert view_of(tmp_path, "#define OWN A<DTYPE_X>\n#if 0\nOWN;\n#endif\n").classes == ALL_ONE


@pytest.mark.parametrize(
    "before",
    [f"#ifdef S\n{TOOLKIT}#endif\n", f"#ifdef S\n{TOOLKIT}#else\n#endif\n", "#include <cstdint>\n"],
)
def test_type_numbers_that_may_not_be_defined_yet_decide_nothing(tmp_path, before):
    test = f"#if ORIG_DTYPE_X == DT_INT8\n{USE}\n#endif\n"
    view = view_of(tmp_path, before + test)
    assert (view.classes, view.type_uses[0].how) == (ALL_APART, AS_TYPE)
    assert view_of(tmp_path, f"#ifdef S\n{TOOLKIT}#else\n{TOOLKIT}#endif\n{test}").classes == ALL_ONE


@pytest.mark.parametrize(
    ("kernel", "files"),
    [
        ('#include "a.h"\n#include "b.h"\n', {"op_kernel/b.h": '#include "a.h"\n'}),
        ('#include "a.h"\n', {"CMakeLists.txt": "add_ops_compile_options(ALL OPTIONS -DT=DTYPE_X)"}),
    ],
    ids=["included twice", "named by an option"],
)
def test_a_redefinition_that_may_not_come_first_or_once(tmp_path, kernel, files):
    header = {"op_kernel/a.h": "#undef DTYPE_X\n#define DTYPE_X float\n"}
    view = view_of(tmp_path / "hazard", kernel + USE, files=header | files)
    assert (view.classes, view.type_uses[0].how) == (ALL_APART, AS_TYPE)
    assert view_of(tmp_path / "twin", kernel + USE, files=header | dict.fromkeys(files, "")).classes == ALL_ONE
