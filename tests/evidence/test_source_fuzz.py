"""Source evidence against noise, and against the host's compiler: one class must never hide different code."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from random import Random

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.source import TOOLKIT, columns_of, unexplained, view_of, write

from binopt.base.dtypes import DTYPES
from binopt.read.files.cxx import count_lines, lex

FUZZ = int(os.environ.get("BINOPT_FUZZ", "0"))
TYPES = ("int16", "uint16", "int32", "float32")
DECLARED = (*TYPES, "int8")
NUMBERED = "".join(f"#define {DTYPES[name].enum} {DTYPES[name].value}\n" for name in DECLARED)
PRELUDE = """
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


def conditions(atoms):
    return st.recursive(
        atoms,
        lambda inner: fill("{} {} {}", inner, one_of("&&", "||"), inner) | fill("{}({})", one_of("!", ""), inner),
        max_leaves=3,
    )


NAMES = ("A", "B", "DTYPE_X", "ORIG_DTYPE_X", "DTYPE_S")
# Settings of the build that binopt is not told, each with what a toolkit defines for ascend910b.
BUILDS = (
    ["-D__CCE_AICORE__=220"],
    ["-D__CCE_AICORE__=220", "-D__NPU_ARCH__=2201", "-DARCH=1", "-DDT_FLOAT32=6"],
    ["-D__CCE_AICORE__=220", "-D__NPU_ARCH__=2201", "-DARCH=6", "-DDTYPE_MODE=1"],
)
# Hazards that chance meets too seldom.
RARE = (
    "#if ORIG_DTYPE_X == DT_INT16 && ARCH\n#undef DTYPE_X\n#define DTYPE_X float\n#endif\nuse sizeof(DTYPE_X);\n",
    "#ifndef __NPU_ARCH__\nuse DTYPE_X;\n#endif\n",
    "#define A __LINE__\n#if ORIG_DTYPE_X == DT_INT16\nat A;\n#else\nat A;\n#endif\n",
)
MACROS = "#define F(a) a\n#define S(a) #a\n#define Q(a) S(a)\n#define J(a, b) a##b\n"


def operand(random):
    return random.choice([*NAMES, "ORIG_DTYPE_X", "ARCH", "DT_INT16", "DT_INT8", "DT_FLOAT32", "0", "3", "-1", "7u"])


def condition(random, depth=0):
    if depth < 2 and random.random() < 0.3:
        shape = random.choice(["{} && {}", "{} || {}", "!({}) && ({})"])
        return shape.format(condition(random, depth + 1), condition(random, depth + 1))
    compared = f"{operand(random)} {random.choice(['==', '==', '!=', '<', '-', '&'])} {operand(random)}"
    by_type = f"ORIG_DTYPE_X == {random.choice(['DT_INT16', 'DT_FLOAT', '9', 'DT_UINT16'])}"
    defined = f"{random.choice(['!', ''])}defined({random.choice([*NAMES, 'DTYPE_MODE', '__NPU_ARCH__', 'DT_INT8'])})"
    soc = random.choice(["__CCE_AICORE__ < 220", "__CCE_AICORE__ == 220", "__NPU_ARCH__ == 2201", "DTYPE_MODE"])
    return random.choice([compared, by_type, by_type, defined, soc, "A", "F(B)"])


def phrase(random, depth=0):
    if depth < 2 and random.random() < 0.4:
        return f"{random.choice(['sizeof', 'sizeof', 'F', 'Q'])}({phrase(random, depth + 1)})"
    odd = ['"DTYPE_X"', "/* \" */ 1'0", "ORIG_DTYPE_X == 6", "1 || 0", "J(DTYPE_, X)", "DTY\\\nPE_X", "__LINE__"]
    return random.choice([*NAMES, "DTYPE_X", "9", random.choice(odd), random.choice(odd)])


def directive(random, depth=0):
    if depth < 2 and random.random() < 0.25:
        return branches(random, lambda: directive(random, depth + 1))
    name = random.choice(NAMES)
    define = f"#undef {name}\n#define {name} {phrase(random)}"
    return random.choice([define, define, define, f"#undef {name}", '#include "a.h"', TOOLKIT])


def redefinition(random):
    """Of a tensor's macro, to a value that the driver could have given it."""
    macro, value = random.choice(list(driver_macros(random.choice(TYPES)).items()))
    return branches(random, lambda: f"#undef {macro}\n#define {macro} {value}")


def branches(random, body):
    heads = [f"#if {condition(random)}", *random.choice([[], [], ["#else"], [f"#elif {condition(random)}", "#else"]])]
    return "".join(f"{head}\n{body()}\n" for head in heads) + "#endif"


def preprocessor_kernel(random):
    """Directives, then few uses: one plain use would set all columns apart and hide any other mistake."""

    def use():
        return random.choice([f"use {phrase(random)};", "use DTYPE_X;", "other;", "at __LINE__;"])

    setup = [random.choice([directive, directive, redefinition])(random) for _ in range(random.randrange(4))]
    same = random.choice(["other;", "at __LINE__;", "at A;"])
    last = random.choice([branches(random, use), branches(random, use), branches(random, lambda: same), use()])
    return "\n".join([MACROS, random.choice([TOOLKIT, TOOLKIT, ""]), *setup, last, ""])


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
            one_of("n", "m", "int16_t"),
            one_of("2", "4", "sizeof(DTYPE_X)", "sizeof(DTYPE_X) * 128 + 2"),
            inner,
        )
        | fill("{{\n#if ARCH\n{}\n#endif\n{} }}", inner, inner)
    ),
    max_leaves=4,
)


def folded_types(root, kernel, header=""):
    """The classes of more than one type."""
    view = view_of(root, kernel, TYPES, files={"op_kernel/a.h": header})
    assert view.classes is not None, view.unknown
    assert not unexplained(view, columns_of(TYPES))
    groups = ([name for name, own in zip(TYPES, view.classes) if own == number] for number in set(view.classes))
    return [group for group in groups if len(group) > 1]


def driver_macros(name):
    return {"DTYPE_X": DTYPES[name].kernel_type, "ORIG_DTYPE_X": DTYPES[name].enum}


def compiler(*arguments):
    return subprocess.run(
        ["g++", "-std=c++17", "-w", "-fpermissive", "-o-", *arguments], capture_output=True, text=True, check=False
    )


def with_sizes(text):
    """Tokens, with the size of a type in place of sizeof. A string stays as it is."""
    sizes = {"int16_t": "2", "uint16_t": "2", "int32_t": "4", "float": "4"}
    text = re.sub(r'"(?:\\.|[^"\\])*"|\bsizeof\s*\(\s*(\w+)\s*\)', lambda found: sizes.get(found[1], found[0]), text)
    return re.findall(r"\w+|\S", text)


@needs_compiler
@pytest.mark.parametrize("build", BUILDS)
def test_one_class_preprocesses_alike(tmp_path, build):
    """Many kernels go through one run of the preprocessor, each from a clean state. It rejects a few of them."""
    random = Random(None if FUZZ else len(" ".join(build)))
    reset = "".join(f"#undef {name}\n" for name in (*NAMES, "A_H", *(DTYPES[name].enum for name in DECLARED)))
    cases, main = [], ""
    for index in range(FUZZ or 200):
        root = tmp_path / f"case{index}_"
        inner = random.choice([directive, directive, redefinition])(random)
        kernel, header = preprocessor_kernel(random), f"#ifndef A_H\n#define A_H\n{inner}\n#endif\n"
        kernel = TOOLKIT + RARE[index] if index < len(RARE) else kernel
        for group in folded_types(root, kernel, header):
            cases.append((root.name, kernel + header, group))
            for name in group:
                macros = "".join(f"#define {macro} {value}\n" for macro, value in driver_macros(name).items())
                main += f'{reset}{macros}NEXT\n#include "{root}/op_kernel/pick.cpp"\n'
    write(tmp_path, {"kernel_operator.h": NUMBERED, "main.cpp": main})
    done = compiler("-E", "-P", *build, "-I", tmp_path, tmp_path / "main.cpp")
    outputs = done.stdout.split("NEXT")[1:]
    assert len(outputs) == sum(len(group) for *_, group in cases), done.stderr[:1000]
    rejected = set(re.findall(r"case\d+_", done.stderr))
    texts = map(with_sizes, outputs)
    for folder, text, group in cases:
        first, *others = (next(texts) for _ in group)
        assert folder in rejected or all(other == first for other in others), f"{group} differ in\n{text}"
    assert len({folder for folder, *_ in cases} - rejected) > (FUZZ or 200) / 3


@needs_compiler
@given(BLOCKS, one_of("-DARCH=0", "-DARCH=1"))
@example("run<std::conditional_t<sizeof(DTYPE_X) == 2, char, float>>();", "-DARCH=0")
@example("{ const int int16_t = 2; run<std::conditional_t<sizeof(DTYPE_X) == 2, char, float>>(); }", "-DARCH=0")
def test_one_class_compiles_alike(block, arch):
    """A kernel in which a variable hides a type may be rejected. Every other one must compile."""
    kernel = f"{TOOLKIT}constexpr auto n = sizeof(DTYPE_X);\nconstexpr int m = 2;\nvoid entry() {{\n{block}\n}}\n"
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch), {"kernel_operator.h": NUMBERED + PRELUDE})
        for group in folded_types(Path(scratch, "pick"), kernel):
            flags = ([f"-D{macro}={value}" for macro, value in driver_macros(name).items()] for name in group)
            runs = [
                compiler("-S", "-O1", arch, "-I", scratch, *own, f"{scratch}/pick/op_kernel/pick.cpp") for own in flags
            ]
            compiled = [run.stdout for run in runs if run.returncode == 0 and "entry" in run.stdout]
            assert len(compiled) == len(runs) or "int16_t =" in block, runs[0].stderr
            assert len(set(compiled)) <= 1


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
