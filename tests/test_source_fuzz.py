"""Source evidence against noise, and against the host's compiler: one class must never hide different code."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from source_support import TOOLKIT, columns_of, unexplained, view_of

from binopt.dtypes import DTYPES
from binopt.evidence.source.lexer import count_lines, lex

TYPES = ("int16", "uint16", "int32", "float32")
PRELUDE = """#pragma once
#define DT_FLOAT 0
#define DT_INT32 3
#define DT_INT16 6
#define DT_UINT16 7
typedef short int16_t; typedef unsigned short uint16_t; typedef int int32_t; typedef unsigned char uint8_t;
namespace std {
template <bool, class A, class B> struct conditional { using type = A; };
template <class A, class B> struct conditional<false, A, B> { using type = B; };
template <bool C, class A, class B> using conditional_t = typename conditional<C, A, B>::type;
template <class, class> constexpr bool is_same_v = false;
template <class A> constexpr bool is_same_v<A, A> = true;
}
template <class> void run();
"""
needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")


def fill(template, *parts):
    @st.composite
    def filled(draw):
        return template.format(*(draw(part) for part in parts))

    return filled()


def one_of(*texts):
    return st.sampled_from(texts)


def lines(line, most):
    return st.lists(line, min_size=1, max_size=most).map("\n".join)


def conditions(atoms):
    return st.recursive(
        atoms,
        lambda inner: fill("{} {} {}", inner, one_of("&&", "||"), inner) | fill("{}({})", one_of("!", ""), inner),
        max_leaves=3,
    )


NAMES = one_of("A", "B", "A", "B", "DTYPE_X", "ORIG_DTYPE_X", "DTYPE_S")
NUMBERS = one_of("ORIG_DTYPE_X", "ORIG_DTYPE_X", "A", "B", "ARCH", "DTYPE_X", "DT_INT16", "DT_FLOAT32", "3", "-1", "7u")
TESTS = conditions(
    fill("{} {} {}", NUMBERS, one_of("==", "==", "!=", "<", "-", "&"), NUMBERS)
    | fill("ORIG_DTYPE_X == {}", one_of("DT_INT16", "DT_UINT16", "DT_FLOAT"))
    | fill("defined({})", NAMES)
    | one_of("A", "ARCH", "0", "F(3)")
)
TEXT = st.recursive(
    NAMES
    | one_of("1", "2", "x", '"DTYPE_X"', "/* \" */ 1'0", "ORIG_DTYPE_X == 6", "1 || 0", "DTYPE_", "X", "DTY\\\nPE_X"),
    lambda inner: fill("{}({})", one_of("sizeof", "sizeof", "F", "Q"), inner) | fill("J({}, {})", inner, inner),
    max_leaves=3,
)
DIRECTIVES = st.recursive(
    fill("use {};", TEXT)
    | fill("#define {} {}", NAMES | one_of("F(a)"), TEXT)
    | fill("#undef {}", NAMES)
    | one_of('#include "a.h"', TOOLKIT, "#define F(a) a", "#define S(a) #a\n#define Q(a) S(a)", "#define J(a, b) a##b"),
    lambda inner: (
        fill("#if {}\n{}\n#endif", TESTS, lines(inner, 2))
        | fill("#if {}\n{}\n#elif {}\n{}\n#else\n{}\n#endif", TESTS, inner, TESTS, inner, inner)
    ),
    max_leaves=5,
)

CONSTANTS = conditions(
    fill("{} {} {}", one_of("sizeof(DTYPE_X)", "n", "m"), one_of("==", "!=", "<="), one_of("2", "sizeof(float)", "m"))
    | one_of("ORIG_DTYPE_X == DT_INT16", "std::is_same_v<DTYPE_X, float>", "ARCH", "false")
)
KERNEL_TYPES = st.recursive(
    one_of("DTYPE_X", "DTYPE_X", "char", "float"),
    lambda inner: fill("std::conditional_t<{}, {}, {}>", CONSTANTS, inner, inner),
    max_leaves=3,
)
BLOCKS = st.recursive(
    fill("run<{}>();", KERNEL_TYPES),
    lambda inner: (
        fill("if constexpr ({}) {{ {} }}", CONSTANTS, inner)
        | fill("if constexpr ({}) {{ {} }} else {}", CONSTANTS, inner, inner)
        | fill("if constexpr ({}) {{ }} else {{ {} }}", CONSTANTS, inner)
        | fill(
            "{{ {} {} = {}; {} }}",
            one_of("constexpr auto", "constexpr uint8_t", "constexpr bool", "const int"),
            one_of("n", "m"),
            one_of("2", "4", "sizeof(DTYPE_X)", "sizeof(DTYPE_X) * 128 + 2"),
            inner,
        )
        | fill("{{\n#if ARCH\n{}\n#endif\n{} }}", inner, inner)
    ),
    max_leaves=4,
)


def assert_classes_hide_nothing(kernel, header, flags, normalise):
    """A column that does not compile is passed over: it has no binary to share."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "pick")
        Path(scratch, "kernel_operator.h").write_text(PRELUDE)
        view = view_of(root, kernel, TYPES, files={"op_kernel/a.h": header})
        assert view.classes is not None, view.unknown
        assert not unexplained(view, columns_of(TYPES))
        outputs = {}
        for name, number in zip(TYPES, view.classes):
            if view.classes.count(number) > 1:
                macros = [f"-DDTYPE_X={DTYPES[name].kernel_type}", f"-DORIG_DTYPE_X={DTYPES[name].enum}"]
                command = ["g++", "-std=c++17", "-w", "-I", scratch, *flags, *macros, "-o", "-", view.path]
                done = subprocess.run(command, capture_output=True, text=True, check=False)
                if done.returncode == 0:
                    output = normalise(done.stdout)
                    assert outputs.setdefault(number, output) == output


def with_sizes(text):
    """Tokens, with the size of a type in place of sizeof. A string stays as it is."""
    sizes = {"int16_t": "2", "uint16_t": "2", "int32_t": "4", "float": "4"}
    text = re.sub(r'"(?:\\.|[^"\\])*"|\bsizeof\s*\(\s*(\w+)\s*\)', lambda found: sizes.get(found[1], found[0]), text)
    return re.findall(r"\w+|\S", text)


@needs_compiler
@given(st.booleans(), lines(DIRECTIVES, 4), DIRECTIVES, one_of("-UARCH", "-DARCH=1", "-DARCH=6"))
def test_one_class_preprocesses_alike(toolkit_first, kernel, header, arch):
    header = f"#ifndef A_H\n#define A_H\n{header}\n#endif\n"
    assert_classes_hide_nothing(f"{TOOLKIT * toolkit_first}{kernel}\n", header, ["-E", "-P", arch], with_sizes)


@needs_compiler
@given(BLOCKS, one_of("-DARCH=0", "-DARCH=1"))
def test_one_class_compiles_alike(block, arch):
    kernel = f"{TOOLKIT}constexpr auto n = sizeof(DTYPE_X);\nconstexpr int m = 2;\nvoid entry() {{\n{block}\n}}\n"
    assert_classes_hide_nothing(kernel, "", ["-S", "-O1", arch], str)


NOISE = st.lists(
    one_of(
        *"\"'\\\n\r\0(){}<>,;#1 \x01",
        *("/*", "*/", "//", "\\\n", 'R"(', ')"', "##", "::", "==", "&&", "\n#if ", "\n#elif ", "\n#else", "\n#endif"),
        *("\n#define A", "\n#define F(a)", "\n#undef ", "\n#include ", '"pick.cpp"', "defined", "A", "F", " else "),
        *(
            " DTYPE_X ",
            " ORIG_DTYPE_X ",
            "sizeof(DTYPE_X)",
            " if constexpr (",
            "std::conditional_t<",
            "constexpr int A =",
        ),
    )
    | st.text(max_size=2),
    max_size=40,
).map("".join)


@given(NOISE)
def test_the_lexer_keeps_the_count_of_lines(text):
    code = lex(text).code
    assert count_lines(code, 0, len(code)) == len(re.findall(r"\r\n|\r|\n", text))


@given(NOISE | st.binary(max_size=60))
def test_noise_gets_classes_or_a_reason(text):
    with tempfile.TemporaryDirectory() as scratch:
        view = view_of(Path(scratch), text, TYPES)
    assert bool(view.unknown and view.unknown_at) == (view.classes is None)
    assert not unexplained(view, columns_of(TYPES))
