"""The ways in which a build may choose a kernel file, options, a key mode or a route; and what ends a proof."""

import json

import pytest
from support.lists import LIST, entry, library
from support.operators import run_json
from support.source import ALL_APART, ALL_ONE, TYPES, X, columns_of, operator_in, view_of, write

import binopt
from binopt.evidence.source import view_kernel
from binopt.read.files.cache import SourceTree
from binopt.read.project.hostoptions import host_options
from binopt.read.project.keymode import find_key_mode, implementation_modes
from binopt.read.project.routes import find_routes

USE = "A<DTYPE_X> a;\n"
FORCE = "-include${CMAKE_SOURCE_DIR}/typed/kernel_utils.h"
PASS = f"add_ops_compile_options(ALL OPTIONS {FORCE})"
PASS_O = "add_ops_compile_options(ALL OPTIONS ${O})"
CONFIG = "scripts/kernel/binary_config/ascendc_config.json"
LISTING = "file(GLOB all ${CMAKE_SOURCE_DIR}/ops/*)\nforeach(each ${all})\nadd_subdirectory(${each})\nendforeach()"
MANY = {"CMakeLists.txt": LISTING, **{f"ops/{name}/CMakeLists.txt": "" for name in "abcde"}}


def view(root, files):
    """Of a kernel that uses no type, unless the build brings in a file from `typed/`."""
    files = {"ops/pick/CMakeLists.txt": files} if isinstance(files, str) else files
    start = {".git/HEAD": "", "CMakeLists.txt": "add_subdirectory(ops/pick)", "ops/pick/CMakeLists.txt": ""}
    write(root, {**start, "typed/kernel_utils.h": USE, "typed/pick.cpp": USE, **files})
    return view_of(root / "ops/pick", '#include "kernel_operator.h"\n#include "kernel_utils.h"\n')


@pytest.mark.parametrize(
    "files",
    [
        f"file(WRITE a.txt [[ ) ]])\n{PASS}",
        f"if(ANYTHING)\nreturn()\nendif()\n{PASS}",
        f"macro(give)\n{PASS_O.replace('O}', 'ARGN}')}\nendmacro()\ngive({FORCE})",
        f"function(f a b)\n{PASS_O.replace('O}', 'b}')}\nendfunction()\nif(X)\nset(E 1)\nendif()\nf(${{E}} -g {FORCE})",
        f'file(APPEND ${{CMAKE_BINARY_DIR}}/custom_compile_options.ini "ALL,,{FORCE}\\n")',
        f"execute_process(COMMAND python3 util/ascendc_gen_options.py out.ini Pick {FORCE})",
        f"function(add_ops_compile_options)\n_add_ops_compile_options(ALL OPTIONS {FORCE})\nendfunction()\n"
        "add_ops_compile_options(Other OPTIONS -g)",
        "add_ops_compile_options(ALL OPTIONS -Xclang -include -Xclang ${CMAKE_SOURCE_DIR}/typed/kernel_utils.h)",
        "add_ops_compile_options(ALL OPTIONS -Wp,-I${CMAKE_SOURCE_DIR}/typed)",
        "add_kernel_compile(Pick ${CMAKE_SOURCE_DIR}/typed/pick.cpp)",
        "npu_op_kernel_library(k SRC_BASE ${CMAKE_SOURCE_DIR}/typed TILING_LIBRARY t)",
        "npu_op_kernel_sources(k KERNEL_DIR typed)\nnpu_op_kernel_library(k SRC_BASE ${CMAKE_SOURCE_DIR})",
        "add_bin_compile_target(TARGET t IMPL_DIR ${CMAKE_SOURCE_DIR}/typed)",
        "install(FILES ../../typed/pick.cpp DESTINATION ${ASCEND_IMPL_OUT_DIR}/dynamic)",
        "configure_file(../../typed/pick.cpp ${CMAKE_CURRENT_SOURCE_DIR}/op_kernel/pick.cpp COPYONLY)",
        "execute_process(COMMAND cp -r ${CMAKE_SOURCE_DIR}/typed/. op_kernel)",
        'string(TOUPPER dtype_x T)\nfile(GENERATE OUTPUT kernel_utils.h CONTENT "A<${T}> a;")',
        {
            "ops/pick/CMakeLists.txt": "string(TOUPPER dtype_x T)\nconfigure_file(u.in kernel_utils.h)",
            "ops/pick/u.in": "@T@ a;",
        },
        {"CMakeLists.txt": "add_subdirectory(ops/pick)\nadd_subdirectory(late)", "late/CMakeLists.txt": PASS},
        {**MANY, "ops/c/CMakeLists.txt": PASS},
        {**MANY, "ops/c/CMakeLists.txt": f"project(c)\n{PASS}"},
        {"ops/pick/op_api/CMakeLists.txt": PASS},
        {"build.sh": "cp -f typed/kernel_utils.h ops/pick/op_kernel/"},
        "function(stage)\ninstall(FILES ../../typed/pick.cpp DESTINATION impl)\nendfunction()\nstage()",
        f'set(K plain)\nif("K" STREQUAL plain)\n{PASS}\nendif()',
        {
            **MANY,
            "ops/a/CMakeLists.txt": f"set(O {FORCE} PARENT_SCOPE)",
            "ops/pick/CMakeLists.txt": f"if(DEFINED O)\n{PASS_O}\nendif()",
        }
        | {"CMakeLists.txt": f'set(O "")\n{LISTING}'},
        {"CMakeLists.txt": "set(CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR})\nfind_package(Own)", "FindOwn.cmake": PASS},
        {"CMakeLists.txt": "set(BISHENG_FLAGS -I${CMAKE_SOURCE_DIR}/typed)\ngen_ops_info_and_python()"},
        {"build.sh": "cmake -DO=-Ityped ..", "CMakeLists.txt": f"list(APPEND O -g)\n{PASS_O}"},
        {CONFIG: json.dumps([{"name": "Pick", "compile_options": {"ascend950": ["-I", "typed"]}}])},
    ],
)
def test_what_the_build_brings_into_the_kernel_is_read(tmp_path, files):
    assert view(tmp_path, files).classes == ALL_APART


@pytest.mark.parametrize(
    "files",
    [
        f"set(O {FORCE})\nlist(REMOVE_ITEM O {FORCE})\n{PASS_O}",
        f"set(F OFF)\nif(F)\n{PASS}\nendif()",
        f"function(never)\n{PASS}\nendfunction()",
        f"#[[\n{PASS}\n]]",
        PASS.replace("ALL", "Other"),
        "add_ops_compile_options(ALL OPTIONS ${OPS_COMPILE_OPTIONS} -I$ENV{ASCEND_HOME_PATH}/include -mllvm -cce-x=1)",
        'set(N 8 CACHE STRING "")\nadd_ops_compile_options(ALL OPTIONS -DN=${N})',
        'file(WRITE ${CMAKE_BINARY_DIR}/kernel_utils.h "int n;")',
        "execute_process(COMMAND uname OUTPUT_VARIABLE O)\ntarget_compile_options(host PRIVATE ${O})",
        {**MANY, "ops/c/CMakeLists.txt": "their_own_command(c)"},
        {".gitmodules": "[submodule]\npath = third_party/json"},
    ],
)
def test_what_cannot_reach_the_kernel_leaves_the_proof(tmp_path, files):
    assert view(tmp_path, files).classes == ALL_ONE


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("set_up_kernels()", "set_up_kernels() is not defined"),
        ('cmake_language(EVAL CODE "")', "cmake_language()"),
        ("include(gone.cmake)", "gone.cmake is not there"),
        ("include(${ELSEWHERE}/a.cmake)", "does not set the CMake variable ELSEWHERE"),
        ("add_subdirectory(${CMAKE_SOURCE_DIR}/shared)", "submodule that is not checked out"),
        ("add_ops_compile_options(ALL OPTIONS -I${CMAKE_SOURCE_DIR}/shared/include)", "may come from shared/include"),
        ("add_ops_compile_options(ALL OPTIONS $ENV{FLAGS})", "ENV{FLAGS}"),
        ("add_ops_compile_options(${ALL_ARGUMENTS})", "ALL_ARGUMENTS"),
        ("add_ops_compile_options(ALL OPTIONS @flags.txt)", "@flags.txt is not understood"),
        ("add_ops_compile_options(ALL OPTIONS $<TARGET_PROPERTY:a,b>)", "not understood"),
        ("add_kernel_sources(AUTO_SYNC false ${MORE})", "MORE"),
        ("add_kernel_sources(KERNEL_SRC ${CMAKE_BUILD_TYPE}/pick.cpp)", "can be set when the build is run"),
        ('set(option_list "Pick ALL -DA" CACHE INTERNAL "")', "set directly"),
        ("add_custom_command(OUTPUT kernel_utils.h COMMAND gen)", "may write kernel_utils.h"),
        ("execute_process(COMMAND sed -i s/a/b/ op_kernel/pick.cpp)", "may write the kernel file"),
        ("add_ops_compile_options(ALL OPTIONS -DT=$(TYPE))", "not understood"),
        ("if(A)", "no endif"),
        ("#[[ x\n" * 20_000, "never ends"),
        ("include(CMakeLists.txt)", "nested more than"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_not_understood_is_named_with_its_line(tmp_path, text, reason):
    seen = view(tmp_path, {"ops/pick/CMakeLists.txt": f"\n{text}", ".gitmodules": "[submodule]\npath = shared"})
    assert (seen.classes, seen.unknown_at[:2]) == (None, (str(tmp_path / "ops/pick/CMakeLists.txt"), 2))
    assert reason in seen.unknown


@pytest.mark.parametrize(
    "files",
    [
        "set(O a)\n" + "set(O ${O}${O})\n" * 40 + PASS_O,
        "".join(f"if(S{n})\nlist(APPEND O -DS{n})\nendif()\n" for n in range(40)) + PASS_O,
        f'string(REGEX MATCH "(a+)+b" O {"a" * 60})\n{PASS_O}',
        {"build.sh": 'cmake -DO="$1" ..', "CMakeLists.txt": f"list(APPEND O -g)\n{PASS_O}"},
        {"build.sh": "sed -i s/a/b/ ops/pick/op_kernel/pick.cpp"},
        {
            "ops/pick/CMakeLists.txt": "execute_process(COMMAND python3 gen.py)",
            "ops/pick/gen.py": "open('kernel_utils.h')",
        },
        {".gitmodules": "[submodule]\npath = common"},
        "while(TRUE)\n" + "message()\n" * 100 + "endwhile()",
        {"CMakePresets.json": "[]"},
        {CONFIG: '[{"name": "Pick", "kernel": "other"}]'},
    ],
    ids=range(10),
)
def test_other_inputs_and_limits_end_the_proof(tmp_path, files):
    assert view(tmp_path, files).classes is None


def test_a_proof_lists_the_build_files_that_it_read(tmp_path):
    files = {**MANY, "ops/c/CMakeLists.txt": "add_ops_compile_options(ALL OPTIONS -g)"}
    read = {path.removeprefix(f"{tmp_path}/") for path in view(tmp_path, files).read if path.endswith(".txt")}
    assert read == {"CMakeLists.txt", "ops/c/CMakeLists.txt", "ops/pick/CMakeLists.txt"}


def test_a_header_that_a_script_copies_needs_an_include_path(tmp_path):
    write(tmp_path, {"CMakeLists.txt": "", "build.sh": "cp helpers/a.h op_kernel/", "helpers/a.h": "n = 1;"})
    assert "helpers" in view_of(tmp_path, '#include "a.h"\n').unknown
    paths = [str(tmp_path / "helpers")]
    assert view_kernel(operator_in(tmp_path), None, X, columns_of(TYPES), include_paths=paths).classes == ALL_ONE


def copy_in(root, files, **keywords):
    library(root, [entry("float16"), entry("bfloat16")], **keywords)
    write(root, {"CMakeLists.txt": "add_subdirectory(math/copy)\ngen_ops_info_and_python()", **files})
    (op,) = binopt.load(root / "math/copy/op_host/copy_def.cpp")
    return op


@pytest.mark.parametrize(
    ("text", "mode"),
    [
        ("", "1"),
        ("add_kernel_sources(AUTO_SYNC false)", "0"),
        ("add_kernel_sources(SIMPLIFIED_KEY 2 COMPUTE_UNITS ascend950)", "1"),
        (
            "add_kernel_sources(SIMPLIFIED_KEY 2)\nadd_kernel_sources(SIMPLIFIED_KEY none COMPUTE_UNITS ascend910b)",
            "None",
        ),
        ("own_key(2)", "2"),
        ("if(A)\nadd_kernel_sources()\nendif()", None),
        ("add_kernel_sources(SIMPLIFIED_KEY ${K})", None),
        ("include(gone.cmake)", None),
    ],
)
def test_key_mode(tmp_path, text, mode):
    macro = "macro(own_key)\nadd_kernel_sources(SIMPLIFIED_KEY ${ARGV0})\nendmacro()\n" * ("own_key" in text)
    files = {"math/copy/CMakeLists.txt": text, "CMakeLists.txt": f"{macro}add_subdirectory(math/copy)"}
    op = copy_in(tmp_path, files, mode="1")
    assert find_key_mode(SourceTree(), str(tmp_path / LIST), op, "ascend910b").value == mode


def test_a_file_that_the_build_never_adds_leaves_the_key_mode_known(tmp_path):
    files = {
        "CMakeLists.txt": "add_subdirectory(math/copy/op_kernel)",
        "math/copy/CMakeLists.txt": "add_subdirectory(op_kernel)",
        "math/copy/op_kernel/CMakeLists.txt": "add_kernel_sources(SIMPLIFIED_KEY 1)",
    }
    assert find_key_mode(SourceTree(), str(tmp_path / LIST), copy_in(tmp_path, files), "ascend910b").value == "1"


BOTH = ("generated", "launcher")


@pytest.mark.parametrize(
    ("files", "routes"),
    [
        ({"CMakeLists.txt": "set(K aclnn)\nadd_modules_sources(OPTYPE copy ACLNNTYPE ${K})"}, ("generated",)),
        ({"CMakeLists.txt": "add_modules_sources(OPTYPE copy ACLNNTYPE ${K})"}, BOTH),
        (
            {
                "CMakeLists.txt": "include(a.cmake)",
                "a.cmake": "target_sources(op_host_aclnnExc PRIVATE op_host/copy_def.cpp)",
            },
            ("launcher",),
        ),
        ({"op_host/CMakeLists.txt": "register_it()"}, BOTH),
        ({"op_host/CMakeLists.txt": "add_library(op_host_aclnn SHARED copy_def.cpp)"}, BOTH),
        ({"op_api/a.cpp": "NnopbaseGetExecutor(space, name);"}, BOTH),
        ({"../api/a.cpp": '#include "a.h"\nRun("Copy");', "../api/a.h": "NnopbaseGetExecutor(space, name);"}, BOTH),
        ({"../api/a.cpp": 'NnopbaseGetExecutor(space, "Other");'}, ("launcher",)),
    ],
)
def test_routes(tmp_path, files, routes):
    op = copy_in(tmp_path, {f"math/copy/{name}": text for name, text in files.items()}, route="launcher")
    assert find_routes(SourceTree(), op, ()).names == routes


@pytest.mark.parametrize(
    ("files", "modes"),
    [
        ({"math/copy/CMakeLists.txt": "add_kernel_sources(IMPL_MODE a,b,optional)"}, ("a", "b")),
        ({CONFIG.replace("ascendc_config.json", "all_ops_impl_mode.ini"): "Other=a\nCopy=b,c\n"}, ("b", "c")),
        ({CONFIG: '[{"name": "Copy", "compute_units": ["ascend910b"], "impl_mode": "c,d"}]'}, ("c", "d")),
        ({}, ()),
    ],
)
def test_implementation_modes(tmp_path, files, modes):
    assert implementation_modes(SourceTree(), copy_in(tmp_path, files), "ascend910b").names == modes


def test_host_options(tmp_path):
    own = (
        "if(A)\ntarget_compile_definitions(op_host_aclnn PRIVATE WIDE N=${N})\nendif()\ninclude_directories(op_kernel)"
    )
    flags = 'string(APPEND CMAKE_CXX_FLAGS " -O2 -DM=2")'
    root = "include(cmake/flags.cmake)\nadd_subdirectory(math/copy)"
    op = copy_in(tmp_path, {"math/copy/CMakeLists.txt": own, "cmake/flags.cmake": flags, "CMakeLists.txt": root})
    host = host_options(SourceTree(), op.span.path)
    assert [macro[:2] for macro in host.macros] == [("WIDE", "1"), ("N", None), ("M", "2")]
    assert (host.directories, host.unknown) == ((str(tmp_path / "math/copy/op_kernel"),), None)
    write(tmp_path, {"cmake/flags.cmake": "add_definitions(${MORE})"})
    assert host_options(SourceTree(), op.span.path).unknown.span.path == str(tmp_path / "cmake/flags.cmake")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_files_as_editors_save_them(tmp_path, encoding):
    text = f"# 选项\r\nset(O\r\n  {FORCE}) # 类型\r\n{PASS_O}\r\n"
    assert view(tmp_path / "算子 目录", {**MANY, "ops/c/CMakeLists.txt": text.encode(encoding)}).classes == ALL_APART


def test_the_kernel_beside_ophost(tmp_path, capsys):
    copy_in(tmp_path / "library", {})
    source = tmp_path / "library/math/copy"
    files = {"ophost/copy_def.cpp": source / "op_host/copy_def.cpp", "copy.cpp": source / "op_kernel/copy.cpp"}
    write(tmp_path / "copy", {name: path.read_text() for name, path in files.items()})
    (table,) = run_json(capsys, "suggest", tmp_path / "copy")[1]["operators"]
    assert (table["basis"], table["binaries_after"]) == ("source", 1)


def test_a_long_loop_over_directories_leaves_its_variables_behind(tmp_path):
    loop = LISTING.replace("add_subdirectory(${each})", f"add_subdirectory(${{each}})\nset(O {FORCE})")
    assert view(tmp_path, {**MANY, "CMakeLists.txt": f"set(O -g)\n{loop}\n{PASS_O}"}).classes != ALL_ONE
    assert view(tmp_path, {**MANY, "CMakeLists.txt": f"set(O -g)\n{LISTING}\n{PASS_O}"}).classes == ALL_ONE
