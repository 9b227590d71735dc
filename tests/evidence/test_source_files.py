"""Finding a kernel, its includes and its options; and refusing what cannot be followed."""

import os
from pathlib import Path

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

from binopt.base.findings import Span
from binopt.evidence.source import find_kernel, kernel_files, view_kernel
from binopt.model import Operator, SocConfig

USE = "A<DTYPE_X> a;\n"
COLUMNS = columns_of(TYPES)
LIBRARY = {"cmake/gen_ops_info.cmake": ""}


def found(folder, soc, **keywords):
    path = find_kernel(operator_in(folder, **keywords), soc)
    return path and Path(path).relative_to(folder / "op_kernel").as_posix()


def test_the_usual_name_is_the_type_in_snake_case(tmp_path):
    write(tmp_path, {"op_kernel/add_rms_norm_v2.cpp": ""})
    assert found(tmp_path, "ascend910b", name="AddRmsNormV2") == "add_rms_norm_v2.cpp"
    beside = Operator("AddRmsNormV2", span=Span(os.path.relpath(tmp_path / "op.json")))
    assert find_kernel(beside, None) == str(tmp_path / "op_kernel" / "add_rms_norm_v2.cpp")


def test_each_soc_has_its_own_file(tmp_path):
    cmake = "add_kernel_sources(KERNEL_SRC arch35/fast.cpp COMPUTE_UNITS ascend950 AUTO_SYNC false)"
    write(tmp_path, {"CMakeLists.txt": cmake, **{f"op_kernel/{n}.cpp": "" for n in ("pick", "old", "arch35/fast")}})
    names = {"ascend950": "old", "ascend310p": "old", "ascend910": "gone", "kirin9030": None}
    configs = [SocConfig(soc, info=(("opFile.value", name),)) for soc, name in names.items()]
    files = [found(tmp_path, soc, configs=configs) for soc in (*names, "ascend910b")]
    assert files == ["arch35/fast.cpp", "old.cpp", None, None, "pick.cpp"]
    view = view_kernel(operator_in(tmp_path, configs=configs), "ascend910", X, COLUMNS)
    assert (view.path, view.expected, view.classes) == (None, True, None)
    assert "gone.cpp" in view.unknown


def test_a_project_may_name_a_file_per_operator(tmp_path):
    cmake = (
        "npu_op_kernel_sources(k OP_TYPE Other KERNEL_FILE other.cpp)\n"
        "npu_op_kernel_sources(k OP_TYPE Pick COMPUTE_UNIT Ascend910B1 KERNEL_DIR sub KERNEL_FILE main.cpp)"
    )
    write(tmp_path, {"op_kernel/CMakeLists.txt": cmake, "op_kernel/sub/main.cpp": "", "op_kernel/pick.cpp": ""})
    assert (found(tmp_path, "ascend910b"), found(tmp_path, "ascend910")) == ("sub/main.cpp", "pick.cpp")


@pytest.mark.parametrize(
    "files",
    [
        {"CMakeLists.txt": "if(FAST)\nadd_kernel_sources(KERNEL_SRC b.cpp)\nendif()", "op_kernel/b.cpp": USE},
        {"op_kernel/arch35/pick.cpp": USE},
        {"op_kernel/CMakeLists.txt": "npu_op_kernel_sources(k OP_TYPE ${T} KERNEL_FILE b.cpp)", "op_kernel/b.cpp": USE},
        {
            "op_kernel/CMakeLists.txt": "include(sources.cmake)",
            "op_kernel/sources.cmake": "npu_op_kernel_sources(k OP_TYPE Pick KERNEL_FILE b.cpp)",
            "op_kernel/b.cpp": USE,
        },
    ],
)
def test_every_file_that_may_be_the_entry_counts(tmp_path, files):
    assert view_of(tmp_path, "", files=files).classes == ALL_APART


def test_a_command_that_names_no_file_may_mean_the_directory(tmp_path):
    files = {"CMakeLists.txt": "add_kernel_sources(AUTO_SYNC false)", "op_kernel/pick.cpp": USE, "op_kernel/b.cpp": ""}
    write(tmp_path / "pick", files)
    op = operator_in(tmp_path / "pick", configs=[SocConfig("ascend950", info=(("opFile.value", "b"),))])
    assert view_kernel(op, "ascend950", X, COLUMNS).classes == ALL_APART


def test_the_socs_macros_excuse_missing_includes(tmp_path):
    assert view_of(tmp_path, '#if __CCE_AICORE__ == 200\n#include "gone.h"\n#endif\n').classes == ALL_ONE
    for soc in ("ascend310p", "ascend9999", None):
        assert view_kernel(operator_in(tmp_path), soc, X, COLUMNS).classes is None


@pytest.mark.parametrize("name", ["a.h", "kernel_utils.h"])
@pytest.mark.parametrize(("own", "classes"), [({}, ALL_APART), ({"CMakeLists.txt": ""}, ALL_ONE)])
def test_operators_without_cmake_files_may_share_one_directory(tmp_path, name, own, classes):
    write(tmp_path, {"CMakeLists.txt": "", f"fill/op_kernel/{name}": USE})
    assert view_of(tmp_path / "pick", f'#include "{name}"\n', files={"op_kernel/a.h": "", **own}).classes == classes


def test_no_kernel_sources(tmp_path):
    for op in (Operator("Pick"), operator_in(tmp_path)):
        view = view_kernel(op, None, X, COLUMNS)
        assert (view.expected, view.classes, find_kernel(op, None), kernel_files(op, None)) == (False, None, None, ())
    named = view_kernel(Operator("Pick"), None, X, COLUMNS, kernel=str(tmp_path / "gone.cpp"))
    assert (named.expected, named.classes, named.path) == (True, None, None)


@pytest.mark.parametrize(
    ("include", "header"),
    [
        ('"deep/a.hpp"', "math/pick/op_kernel/deep/a.hpp"),
        ('"../fill/arch35/a.h"', "conversion/fill/op_kernel/arch35/a.h"),
        ('"../../fill/op_kernel/a.h"', "conversion/fill/op_kernel/a.h"),
        ('"../vendored/fill/op_kernel/a.h"', "matmul/vendored/fill/op_kernel/a.h"),
        ('"../inc/a.h"', "common/inc/op_kernel/a.h"),
        ('"tiles/a.h"', "matmul/common/tiles/a.h"),
        ("<a.h>", "common/include/kernel/a.h"),
        ('"kernel_utils.h"', "conv/common/op_kernel/kernel_utils.h"),
    ],
)
def test_includes_are_resolved_as_staged(tmp_path, include, header):
    write(tmp_path, {**LIBRARY, header: USE})
    view = view_of(tmp_path / "math/pick", f"#include {include}\n")
    assert view.classes == ALL_APART
    assert view.type_uses[0].span == Span(str(tmp_path / header), 1, 3)


def test_an_ambiguous_include_is_followed_everywhere(tmp_path):
    write(tmp_path, {**LIBRARY, "math/fill/op_kernel/a.h": "", "experimental/math/fill/op_kernel/a.h": USE})
    assert view_of(tmp_path / "math/pick", '#include "../fill/a.h"\n').classes == ALL_APART


@pytest.mark.parametrize("entry", ["ascendc/pick/pick.cpp", "dynamic/pick.cpp"])
def test_a_package_is_staged_already(tmp_path, entry):
    files = {
        entry: '#include "shared.h"\n',
        "ascendc/common/shared.h": '#include "../fill/a.h"\n',
        "ascendc/fill/a.h": USE,
    }
    write(tmp_path, files)
    kernel = str(tmp_path / entry)
    assert view_kernel(Operator("Pick"), None, X, COLUMNS, kernel=kernel).classes == ALL_APART
    assert kernel_files(Operator("Pick"), None, kernel=kernel) == tuple(str(tmp_path / name) for name in files)


def test_include_paths(tmp_path):
    write(tmp_path, {"pick/k.cpp": "#include <tiles/a.h>\n", "elsewhere/tiles/a.h": ""})
    arguments = (Operator("Pick"), None, X, COLUMNS)
    kernel = str(tmp_path / "pick/k.cpp")
    assert view_kernel(*arguments, kernel=kernel).classes is None
    assert view_kernel(*arguments, kernel=kernel, include_paths=[str(tmp_path / "elsewhere")]).classes == ALL_ONE


@pytest.mark.parametrize(
    ("cmake", "text", "classes"),
    [
        ("add_ops_compile_options(ALL OPTIONS -DT=DTYPE_X)", "A<T> a;", ALL_APART),
        ("add_ops_compile_options(OP_NAME Other OPTIONS -DT=DTYPE_X)", "A<T> a;", ALL_ONE),
        ('add_kernel_sources(OPTIONS "-O2 -D T=DTYPE_X")', "A<T> a;", ALL_APART),
        ("add_ops_compile_options(Pick OPTIONS -D__CCE_KT_TEST__)", f"#ifdef __CCE_KT_TEST__\n{USE}#endif", ALL_APART),
        ("npu_op_kernel_options(k ALL OPTIONS -I${CMAKE_CURRENT_SOURCE_DIR}/extra)", '#include "a.h"', ALL_APART),
        (
            "list(APPEND O -include${CMAKE_SOURCE_DIR}/extra/a.h)\nadd_ops_compile_options(ALL OPTIONS ${O})",
            "",
            ALL_APART,
        ),
        ("add_ops_compile_options(ALL OPTIONS -include ${SOMEWHERE}/a.h)", "", None),
        ("add_kernel_sources(KERNEL_SRC ${WHICH})", "", None),
        ("my_options(Pick -DT=half)", "A<T> a;", None),
        ("add_definitions(-DDTYPE_ANY)", f"#ifdef DTYPE_ANY\n{USE}#endif", ALL_APART),
        ('target_compile_options(cpu_test PRIVATE "-DDTYPE_X=half")', "n = sizeof(DTYPE_X);", BY_WIDTH),
        ("add_ops_compile_options(ALL OPTIONS -DT=DTYPE_${NAME})", "A<T> a;", None),
        ("add_ops_compile_options(ALL OPTIONS $<$<CONFIG:Release>:-includeextra/a.h>)", "", ALL_APART),
        ("add_ops_compile_options(ALL OPTIONS -I${SOMEWHERE}/extra)", '#include "a.h"', None),
    ],
)
def test_cmake_options(tmp_path, cmake, text, classes):
    assert view_of(tmp_path, text, files={"CMakeLists.txt": cmake, "extra/a.h": USE}).classes == classes


FORCE = "-include${CMAKE_SOURCE_DIR}/extra/a.h"
PRESETS = '{"configurePresets": [{"cacheVariables": {"O": {"value": "-include${sourceDir}/extra/a.h"}}}]}'
OPTIONS = {"op_kernel/CMakeLists.txt": "add_ops_compile_options(ALL OPTIONS ${O})"}


@pytest.mark.parametrize(
    "files",
    [
        {"CMakeLists.txt": "include(cmake/config.cmake)", "cmake/config.cmake": f"set(O {FORCE})", **OPTIONS},
        {
            "CMakeLists.txt": "set(CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR}/cmake)\ninclude(config)",
            "cmake/config.cmake": f'string(APPEND O " {FORCE}")',
            **OPTIONS,
        },
        {
            "CMakeLists.txt": "include(${CMAKE_SOURCE_DIR}/a.cmake)",
            "a.cmake": f"include_guard()\ninclude(a.cmake)\nadd_ops_compile_options(ALL OPTIONS {FORCE})",
        },
        {"CMakeLists.txt": "", "CMakePresets.json": PRESETS, **OPTIONS},
        {"scripts/kernel/binary_config/ascendc_config.json": '[{"compile_options": ["-DT=DTYPE_X"]}]'},
    ],
)
def test_options_from_other_build_files(tmp_path, files):
    assert view_of(tmp_path, "A<T> a;", files={"extra/a.h": USE, **files}).classes == ALL_APART


def test_a_project_inside_a_repository_has_its_own_source_directory(tmp_path):
    write(tmp_path, {".git/HEAD": ""})
    files = {"CMakeLists.txt": "project(p)\nset(O -I${CMAKE_SOURCE_DIR}/inc)", "inc/kernel_common.h": USE, **OPTIONS}
    assert view_of(tmp_path / "samples/pick", '#include "kernel_common.h"\n', files=files).classes == ALL_APART


def test_a_named_kernel_brings_the_options_of_its_own_project(tmp_path):
    cmake = "add_ops_compile_options(ALL OPTIONS -DT=DTYPE_X)"
    write(tmp_path, {"project/op_kernel/pick.cpp": "A<T> a;", "project/op_kernel/CMakeLists.txt": cmake})
    op = Operator("Pick", span=Span(str(tmp_path / "op.json")))
    assert view_kernel(op, None, X, COLUMNS, kernel=str(tmp_path / "project/op_kernel/pick.cpp")).classes == ALL_APART


def test_toolkit_and_standard_headers_need_not_be_there(tmp_path):
    names = ("kernel_tiling/kernel_tiling.h", "lib/matmul_intf.h", "atvoss/util/dag.h", "cstdint", "stdint.h", "tuple")
    assert view_of(tmp_path, "".join(f"#include <{name}>\n" for name in names)).classes == ALL_ONE


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('#include "tiles/tile.h"', "tiles/tile.h was not found"),
        ('#include "kernel_pick_impl.h"', "kernel_pick_impl.h was not found"),
        ('#include "lib/mine.h"', "lib/mine.h was not found"),
        ("#include HEADER", "a macro names"),
        ("#include_next <a.h>", "#include_next"),
        ("#if A", "no #endif"),
        ("#else", "no #if"),
        ("%:define T 1", "digraph"),
        ("void f() <% }", "digraph"),
        ('#pragma pop_macro("T")', "pop_macro"),
    ],
)
def test_what_is_not_understood_proves_nothing(tmp_path, text, reason):
    view = view_of(tmp_path, '#include "a.h"\nn = sizeof(DTYPE_X);', files={"op_kernel/a.h": f"\n{text}\n"})
    assert (view.classes, view.expected, view.unknown_at) == (None, True, Span(str(tmp_path / "op_kernel/a.h"), 2))
    assert reason in view.unknown
    assert view.type_uses[0].span.line == 2


@pytest.mark.parametrize(
    ("condition", "classes"),
    [
        ("ifdef __CCE_KT_TEST__", ALL_ONE),
        ("if __NPU_ARCH__ == 2201", None),
        ("if __CCE_AICORE__ == 200", ALL_ONE),
        ("if __CCE_AICORE__ == 220", None),
        ("ifdef __DAV_C310__", ALL_ONE),
        ("define __DAV_C310__\n#ifdef __DAV_C310__", None),
        ('if __has_include("gone.h")', None),
        ("if ORIG_DTYPE_X == DT_FLOAT || ORIG_DTYPE_X == DT_INT32", (0, 0, 0, 1, 2)),
    ],
)
def test_a_missing_include_matters_where_it_may_be_read(tmp_path, condition, classes):
    view = view_of(tmp_path, f'{TOOLKIT}#{condition}\n#include "gone.h"\n#endif\n')
    assert view.classes == classes
    assert not unexplained(view, COLUMNS)


@pytest.mark.parametrize(("staged", "classes"), [("../../fill/a.h", ALL_ONE), ("../generated/a.h", None)])
def test_one_header_spelled_for_two_layouts(tmp_path, staged, classes):
    text = f'#if __has_include("{staged}")\n#include "{staged}"\n#else\n#include "../fill/a.h"\n#endif\n'
    assert view_of(tmp_path, text, files={"fill/a.h": "n = 1;"}).classes == classes


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_files_as_editors_save_them(tmp_path, encoding, line_end):
    text = "// 类型\n#define T \\\n DTYPE_X\nA<T> a; // 输入\n".replace("\n", line_end)
    (type_use,) = view_of(tmp_path / "算子 目录", text.encode(encoding)).type_uses
    assert (type_use.span.line, type_use.text, type_use.classes) == (4, "A<T> a; // 输入", ALL_APART)


def test_include_cycles_and_link_loops_end(tmp_path):
    assert view_of(tmp_path, '#include "a.h"\n', files={"op_kernel/a.h": '#include "pick.cpp"\n'}).classes == ALL_ONE
    (tmp_path / "op_kernel/loop.h").symlink_to("loop.h")
    assert "cannot read" in view_of(tmp_path, '#include "loop.h"\n').unknown
    assert kernel_files(operator_in(tmp_path), None)[-1].endswith("loop.h")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('#include "0.h"\n', "nested more than 64"),
        ("#if 1\n" * 101 + "#endif\n" * 101, "nested more than 100"),
        ("#undef A\n" * 20_001, "20,000 directives"),
        (" " * (2**21 + 1), "the limit"),
        ("".join(f"#define T{n} DTYPE_X\n" for n in range(1001)), "1,000 macros"),
    ],
    ids=["includes", "nesting", "directives", "size", "macros"],
)
def test_limits(tmp_path, text, reason):
    view = view_of(tmp_path, text, files={f"op_kernel/{n}.h": f'#include "{n + 1}.h"\n' for n in range(70)})
    assert view.classes is None
    assert reason in view.unknown


def test_a_macro_that_expands_without_end_is_a_plain_use(tmp_path):
    macros = "#define A0\n" + "".join(f"#define A{n + 1}{f' A{n}' * 50}\n" for n in range(7))
    assert view_of(tmp_path, f"{TOOLKIT}{macros}#if A7 ORIG_DTYPE_X\n#endif\n").classes == ALL_APART
