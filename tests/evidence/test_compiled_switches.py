"""A branch that some build may take is compiled, or the answer is unknown."""

import pytest
from support.compiled import kernel, needs_clang, own_cache, project, suggested  # noqa: F401
from support.operators import write

pytestmark = needs_clang

SETTABLE = 'set(MODE 0 CACHE STRING "")\nadd_ops_compile_options(ALL OPTIONS -DMODE=${MODE})\n'
FIXED = "add_ops_compile_options(ALL OPTIONS -DMODE=0)\n"
DEFAULT = "#ifndef MODE\n#define MODE 0\n#endif\n"


def answer(folder, body, build="", **options):
    write(folder / "op_kernel/CMakeLists.txt", build)
    return suggested(project(folder, kernel(body), **options))


@pytest.mark.parametrize(
    ("head", "build"),
    [
        ("#ifdef L2_CACHE_HINT", ""),
        ("#if defined(DETERMINISTIC_MODE) && DETERMINISTIC_MODE == 0", ""),
        ("#if ASCENDC_API_VERSION > 20250330UL && 20250332 > (ASCENDC_API_VERSION)", ""),
        ("#if LEVEL < 0", ""),
        ("#if !LEVEL < 1", ""),
        ("#ifndef DT_INT32", "add_ops_compile_options(ALL OPTIONS -UDT_INT32)\n"),
        ("#if LEVEL && LEVEL != 1 && LEVEL != 0x2", ""),
        ("#if __clang_major__ == 3", ""),
        ("#ifndef __x86_64__", ""),
        ("#if ASCENDC_CHECKS", ""),
        ("#if ASC_DEVKIT_MAJOR >= 9", ""),
        ("#if defined(A) && !defined(B) && defined(C)", ""),
        ("#define FAST 7\n#define CHOSEN LEVEL\n#define IS_FAST (CHOSEN == FAST)\n#if IS_FAST", ""),
        (DEFAULT + "#if MODE == 2", ""),
        ("#if MODE == 3", SETTABLE),
        ("#if MODE == 5", "if(FAST)\nadd_ops_compile_options(ALL OPTIONS -DMODE=5)\nendif()\n"),
    ],
)
def test_each_branch_is_compiled(head, build, tmp_path):
    assert answer(tmp_path / "a", f"{head}\ny[1] = x[1];\n#endif", build).binaries_after == 1
    adding = answer(tmp_path / "b", f"{head}\ny[1] += x[1];\n#endif", build)
    assert (adding.binaries_after, adding.obstacles[0].how) == (2, "adds in a way that depends on the type")


@pytest.mark.parametrize(("soc", "binaries"), [("ascend310p", 2), ("ascend910b", 1)])
def test_ascend310p_may_be_compiled_for_its_vector_core(soc, binaries, tmp_path):
    assert answer(tmp_path, "#ifdef __DAV_M200_VEC__\ny[1] += x[1];\n#endif", socs=[soc]).binaries_after == binaries


def test_the_drivers_switch_overrides_a_default_in_the_code_too(tmp_path):
    body = DEFAULT.replace("MODE", "DETERMINISTIC_MODE") + "if constexpr (DETERMINISTIC_MODE) { y[1] += x[1]; }"
    assert answer(tmp_path, body).obstacles[0].how.startswith("adds")


@pytest.mark.parametrize(
    ("head", "build"),
    [
        ('#ifdef ASCENDC_CPU_DEBUG\n#include "absent.h"', ""),
        ("#if __CCE_AICORE__ == 200 || defined(__DAV_C310__)", ""),
        ("#define MODE 0\n#if MODE == 1", ""),
        ("#ifndef GM_ADDR", ""),
        ("#if DETERMINISTIC_MODE == 2", ""),
        ("#if MODE == 1", FIXED),
        (DEFAULT + "y[MODE] = x[0];\n#if 0", ""),
    ],
)
def test_a_branch_that_no_build_takes_is_not(head, build, tmp_path):
    assert answer(tmp_path, f"{head}\ny[1] += x[1];\n#endif", build).binaries_after == 1


@pytest.mark.parametrize(
    ("body", "build", "why"),
    [
        ("#if LEVEL % 4 == 3\n#endif", "", "it tests LEVEL, whose value is not known, other than against a number"),
        ("#if LEVEL == OTHER\n#endif", "", "it tests LEVEL, whose value is not known"),
        ("#if LEVEL == DT_INT32\n#endif", "", "it tests LEVEL, whose value is not known"),
        ("#define IS(n) (LEVEL == n)\n#if IS(3)\n#endif", "", "it tests LEVEL, whose value is not known"),
        ("#define A (A + LEVEL)\n#if A\n#endif", "", "it tests LEVEL, whose value is not known"),
        ("#if __has_builtin(__builtin_trap)\n#endif", "", "whose value is not known"),
        ("#ifdef LEVEL\nif constexpr (LEVEL == 3) { y[1] += x[1]; }\n#endif", "", "its code uses LEVEL"),
        (DEFAULT + "#define M MODE\nif constexpr (M == 3) { y[1] += x[1]; }", SETTABLE, "its code uses MODE"),
        ("#if defined A || defined B || defined C || defined D || defined E\n#endif", "", "in more than 16 ways, by A"),
    ],
)
def test_a_value_that_cannot_be_tried_makes_the_answer_unknown(body, build, why, tmp_path):
    best = answer(tmp_path, body, build)
    assert best.binaries_after == 2
    assert [why in finding.message for finding in best.findings if finding.code == "compile-unknown"] == [True]


def test_a_header_that_the_build_includes_or_the_kernel_looks_for_is_compiled(tmp_path):
    write(tmp_path / "op_kernel/early.h", "#define STEP(x, y) y[1] += x[1]\n")
    assert answer(tmp_path, "").binaries_after == 1
    forced = answer(
        tmp_path,
        "#ifdef STEP\nSTEP(x, y);\n#endif",
        "add_ops_compile_options(ALL OPTIONS -include ${CMAKE_CURRENT_SOURCE_DIR}/early.h)\n",
    )
    sought = answer(tmp_path, '#if __has_include("early.h")\n#include "early.h"\nSTEP(x, y);\n#endif')
    assert [each.obstacles[0].how.split()[0] for each in (forced, sought)] == ["adds", "adds"]
