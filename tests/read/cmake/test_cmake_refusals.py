"""Each reason why CMake code is not understood must reach the user, when it bears on the kernel's options."""

import inspect
import sys

import pytest
from support.source import ALL_APART, ALL_ONE, view_of, write

PASS = "add_ops_compile_options(ALL OPTIONS ${O})"
FORCE = "-include${CMAKE_SOURCE_DIR}/typed.h"
HERE = "${CMAKE_CURRENT_SOURCE_DIR}"
LOOP = "file(GLOB all ${CMAKE_SOURCE_DIR}/ops/*)\nforeach(each ${all})\nadd_subdirectory(${each})\n%s\nendforeach()\n"
MANY = {f"ops/{name}/CMakeLists.txt": "" for name in "abcde"}


def view(root, text, files=None):
    """Of a kernel that uses no type. Its options are in the variable O, once the text has run."""
    start = {".git/HEAD": "", "CMakeLists.txt": "add_subdirectory(ops/pick)", "typed.h": "A<DTYPE_X> a;\n"}
    write(root, {**start, "ops/pick/CMakeLists.txt": f"set(O -g)\n{text}\n{PASS}\n", **(files or {})})
    return view_of(root / "ops/pick", '#include "kernel_operator.h"\n#include "kernel_utils.h"\n')


def switched(name, count):
    return "".join(f"if(S{n})\nset({name} -DS{n})\nendif()\n" for n in range(count))


def result_of(command):
    return f"the result of {command}() is not known"


REASONS = {
    # the text
    "#" * 1_000_001: "over 1,000,000 characters",
    "set(A \0)": "not CMake text",
    "set A": "not a CMake command",
    'set(A "b)': "arguments never end",
    "set(A [[b)": "arguments never end",
    "endif()": "endif() belongs to no block",
    "foreach(a b)\nelse()\nendforeach()": "else() belongs to no block",
    "if(A)\n" * 61: "blocks are nested more than 60 deep",
    # control
    "block()\nendblock()": "block() is not defined in the project, or not followed",
    "FetchContent_MakeAvailable(kernels)": "fetchcontent_makeavailable() is not defined",
    "function(${NAME})\nendfunction()": "the name or a parameter of this function is not known",
    "function()\nendfunction()": "the name or a parameter of this function is not known",
    "if(S)\nset(O f)\nendif()\nmacro(${O})\nendmacro()": "the name or a parameter of this macro is not known",
    "break()": "this break() is not followed",
    "return(PROPAGATE O)": "this return() is not followed",
    "macro(skip)\ncontinue()\nendmacro()\nforeach(a b)\nskip()\nendforeach()": "this continue() is not followed",
    "foreach(a IN ZIP_LISTS O O)\nendforeach()": "this form of foreach() is not followed",
    "foreach(a IN ITEMS b LISTS O)\nendforeach()": "this form of foreach() is not followed",
    "foreach(n RANGE 3 1)\nset(O ${n})\nendforeach()": "the range of this loop is not followed",
    "foreach(n RANGE 0 -1)\nset(O ${n})\nendforeach()": "the range of this loop is not followed",
    "foreach(n RANGE 1 3 0)\nset(O ${n})\nendforeach()": "the range of this loop is not followed",
    "while(MORE)\nlist(APPEND O -g)\nendwhile()": "a loop of unknown length changes a variable",
    "while(TRUE)\n" + "message()\n" * 100 + "endwhile()": "more than 100,000 steps",
    "macro(m a)\nset(O ${a})\nendmacro()\nm([[${a}]])": "a macro's argument names another",
    "macro(m a)\nset(O ${a})\nendmacro()\nm([[\\b]])": "the macro's argument a has a backslash",
    "macro(m)\nset(O ${ARGV1})\nendmacro()\nif(S)\nlist(APPEND O -g)\nendif()\nm(${O})": "may have fewer arguments",
    "macro(m a)\nset(O ${ARGN})\nendmacro()\nm(${LIST} -g)": "does not set the CMake variable LIST",
    "macro(m a b)\nset(O ${b} ${ARGN})\nendmacro()\nm(${LIST} -g)": "does not set the CMake variable LIST",
    # values
    "set(O ${A)": "a variable reference never ends",
    "set(O ${${NAME}})": "does not set the CMake variable NAME",
    "set(${NAME} b)": "does not set the CMake variable NAME",
    "set(CMAKE_MATCH_1 -g)\nset(O ${CMAKE_MATCH_1})": "CMAKE_MATCH_1 is not followed",
    "list(APPEND ENV{A} b)": "ENV{A} is not followed",
    "set(O ${O}${O})\n" * 17: "more than 100,000 characters",
    "set(N O)\n" + "set(O ${${N}}${O})\n" * 17: "more than 100,000 characters",
    "set(N O)\n" + "set(O ${O}${O})\n" * 15 + PASS.replace("${O}", "${${N}}${O}"): "more than 100,000 characters",
    f"set(O -g{'a' * 2000})\nstring(REGEX REPLACE z {'b' * 5000} O ${{O}})": result_of("string"),
    "string(APPEND O ${O})\n" * 17: "more than 100,000 characters",
    switched("O", 64): "too many values",
    "set(A -g)\nset(B -g)\n" + switched("A", 16) + switched("B", 16) + "string(LENGTH ${A}${B} N)\n"
    "add_ops_compile_options(ALL OPTIONS ${A} ${B})": "too many values",
    'set(O a\\\\b CACHE PATH "")\nset(O $CACHE{O})': "a path is not a plain one",
    "get_filename_component(O ~/a ABSOLUTE)": "a path is not a plain one",
    "get_filename_component(O a.b EXT)": result_of("get_filename_component"),
    "list(REVERSE O)": result_of("list"),
    "list(POP_BACK O)": result_of("list"),
    "set(L a)\nlist(POP_FRONT L O)": result_of("list"),
    "list(GET O 0_0 O)": result_of("list"),
    'list(REMOVE_ITEM O "a;-g")': result_of("list"),
    "set(L g)\nlist(TRANSFORM L PREPEND - OUTPUT_VARIABLE O)": result_of("list"),
    'list(FILTER O INCLUDE REGEX "(")': result_of("list"),
    "string(REPLACE a ${MAY_BE_NONE} B O c)": result_of("string"),
    "string(MD5 O a)": result_of("string"),
    "string(SUBSTRING -g 0 2 O)": result_of("string"),
    "string(TOUPPER é O)": result_of("string"),
    'string(REGEX REPLACE "(a+)+b" c O -g)': result_of("string"),
    f"string(REGEX REPLACE {'a' * 1001} c O -g)": result_of("string"),
    f"string(REGEX REPLACE a*a*a*a*b c O -g{'a' * 100})": result_of("string"),
    "string(REGEX REPLACE ^- - O --g)": result_of("string"),
    'string(REGEX REPLACE a* "" O -g)': result_of("string"),
    'string(REGEX REPLACE a "\\\\n" O -g)': result_of("string"),
    f"string(JOIN {'a' * 1001} O {'-g ' * 100})": result_of("join"),
    'math(EXPR O "4 / 2")': result_of("math"),
    "separate_arguments(O UNIX_COMMAND \"-g '-g'\")": result_of("separate_arguments"),
    "separate_arguments(O UNIX_COMMAND -g\u00a0-g)": result_of("separate_arguments"),
    "separate_arguments(EXTRA)\nset(O ${EXTRA})": "does not set the CMake variable EXTRA",
    'cmake_parse_arguments(PARSE_ARGV 0 P "" "" A)\nset(O ${P_A})': "PARSE_ARGV is not followed",
    'cmake_parse_arguments(P "" A "" A -g ${MORE})\nset(O ${P_A})': "does not set the CMake variable MORE",
    'cmake_parse_arguments(P "" "" "")\nset(O ${P_KEYWORDS_MISSING_VALUES})': result_of("cmake_parse_arguments"),
    "get_property(O GLOBAL PROPERTY P)": result_of("get_property"),
    "set_property(GLOBAL PROPERTY P -g)\nget_property(O DIRECTORY PROPERTY P)": result_of("get_property"),
    "set_property(GLOBAL PROPERTY P -g)\nget_property(O GLOBAL PROPERTY P SET)": result_of("get_property"),
    "set_property(CACHE A PROPERTY VALUE b)\nset(O ${A})": result_of("set_property"),
    "find_program(O a)": result_of("find_program"),
    "cmake_path(GET a FILENAME O)": result_of("cmake_path"),
    "execute_process(COMMAND uname OUTPUT_VARIABLE O)": result_of("execute_process"),
    # files
    "file(READ gone O)": result_of("file"),
    "file(READ flags O LIMIT 2)": result_of("file"),
    "file(READ binary O)": result_of("file"),
    "file(STRINGS accents O)": result_of("file"),
    "file(REMOVE flags)\nfile(READ flags O)": result_of("file"),
    "file(REAL_PATH a O)": result_of("file"),
    "file(GLOB O ${CMAKE_BINARY_DIR}/*)": result_of("file"),
    "file(WRITE ${ANYWHERE}/flags a)\nfile(READ flags O)": result_of("file"),
    "file(READ ${ANYWHERE}/flags O)": "does not set the CMake variable ANYWHERE",
    "file(GLOB O z*/)": result_of("file"),
    "file(GLOB O .//z*)": result_of("file"),
    "file(GLOB O [z]*)": result_of("file"),
    "file(GLOB O *z*z*z*z*)": result_of("file"),
    "file(GLOB_RECURSE O LIST_DIRECTORIES TRUE *.z)": result_of("file"),
    "file(TOUCH a.z)\nfile(GLOB O *.z)": result_of("file"),
    "file(TOUCH op_kernel/a.z)\nfile(GLOB_RECURSE O *.z)": result_of("file"),
    "aux_source_directory(${CMAKE_BINARY_DIR} O)": result_of("aux_source_directory"),
    "file(DOWNLOAD address kernel_utils.h)": "may write kernel_utils.h",
    'file(GENERATE OUTPUT kernel_utils.h CONTENT "$<CONFIG>")': "may write kernel_utils.h",
    "configure_file(flags kernel_utils.h ESCAPE_QUOTES)": "may write kernel_utils.h",
    "configure_file(nested kernel_utils.h)": "may write kernel_utils.h",
    "configure_file(${ELSEWHERE} kernel_utils.h COPYONLY)": "may write kernel_utils.h",
    "file(ARCHIVE_EXTRACT INPUT a.tar DESTINATION op_kernel)": "may write the kernel file",
    "execute_process(COMMAND tar xf a.tar WORKING_DIRECTORY op_kernel)": "may write the kernel file",
    f"file(COPY ${{ELSEWHERE}} DESTINATION {HERE}/op_kernel)": "may write the kernel file",
    "add_custom_command(OUTPUT custom_compile_options.ini COMMAND gen)": "a program writes it",
    f"file(WRITE a.cmake ${{TEXT}})\ninclude({HERE}/a.cmake)": "the build writes a.cmake, with a text that is not",
    f"configure_file(flags {HERE}/made)\nfile(READ made O)": result_of("file"),
    "file(RENAME flags moved)\nfile(READ flags O)": result_of("file"),
    "file(COPY_FILE gone custom_compile_options.ini)": result_of("file"),
    "add_subdirectory(gone)": "the CMake directory ops/pick/gone is not there",
    "add_subdirectory(${CMAKE_BINARY_DIR}/made)": "the CMake directory CMAKE_BINARY_DIR/made is not there",
    # CANN's commands
    "set(CMAKE_CURRENT_SOURCE_DIR ..)\nadd_kernel_sources()": "CMAKE_CURRENT_SOURCE_DIR is changed",
    "function(add_kernel_sources)\nset(A -DB)\nendfunction()\nadd_kernel_sources()": "has options of its own",
}
FILES = {"ops/pick/flags": "-g", "ops/pick/binary": "-g\0", "ops/pick/accents": "-gé", "ops/pick/nested": "${${O}}"}


@pytest.mark.parametrize(("text", "reason"), REASONS.items(), ids=[ascii(text[:40]) for text in REASONS])
def test_the_reason_is_given(tmp_path, text, reason):
    seen = view(tmp_path, text, FILES)
    assert seen.classes is None
    assert reason in seen.unknown


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"CMakePresets.json": "[]"}, "these are not CMake presets"),
        (
            {"CMakePresets.json": '{"configurePresets": [{"cacheVariables": {"G": "$env{A}"}}]}'},
            "a macro in a preset has no known value",
        ),
        ({"build.sh": 'cmake -DG="$1" ..'}, "a script's variable gives G its value"),
        ({"build.sh": 'F=-DA; cmake -DTILING_KEY="$F"', "CMakeLists.txt": "set(G ${TILING_KEY})"}, "gives TILING_KEY"),
        ({"build.sh": "echo a >> build/custom_compile_options.ini"}, "a script writes custom_compile_options.ini"),
        ({"build.sh": "cp -r $1 ops/pick/op_kernel/"}, "may write the kernel file"),
        ({"build.sh": "git apply a.patch", "a.patch": "+++ b/op_kernel/pick.cpp"}, "may write the kernel file"),
        ({**MANY, "CMakeLists.txt": "set(G -g)\n" + LOOP % "set(G ${each})"}, "the directory is one of many"),
        ({**MANY, "CMakeLists.txt": LOOP % "", "ops/c/CMakeLists.txt": "cmake_language()"}, "cmake_language()"),
        ({**MANY, "CMakeLists.txt": LOOP % "", "ops/c/CMakeLists.txt": "own(-DA)"}, "own() is not defined"),
        ({**MANY, "CMakeLists.txt": LOOP % "", "ops/c/CMakeLists.txt": "own(Pick)"}, "own() is not defined"),
        ({**MANY, "CMakeLists.txt": LOOP % "", "ops/f/CMakeLists.txt/a": ""}, "not a regular file"),
        ({"CMakeLists.txt": "", "ops/CMakeLists.txt": "project("}, "arguments never end"),
    ],
    ids=range(13),
)
def test_the_reason_from_another_file_is_given(tmp_path, files, reason):
    seen = view(tmp_path, "list(APPEND G -g)\nset(O ${G})", files)
    assert seen.classes is None
    assert reason in seen.unknown


def test_code_that_is_too_deep_for_the_stack(tmp_path):
    assert view(tmp_path / "shallow", "").classes == ALL_ONE
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 200)
    try:
        seen = view(tmp_path / "deep", "foreach(a b)\n" * 50 + "endforeach()\n" * 50)
    finally:
        sys.setrecursionlimit(limit)
    assert "the CMake code is nested too deeply" in seen.unknown


@pytest.mark.parametrize(
    ("unknown", "false"),
    [
        ("NEVER_SET", "OFF"),
        ('"${NEVER_SET}"', '""'),
        ("NO AND ${NEVER_SET}", 'NO AND "${NEVER_SET}"'),
        ("ENV{E}", "E"),
        ('"O"', '"P"'),
        ('"O" STREQUAL a', "O STREQUAL a"),
        ("NEVER_SET STREQUAL a", "E STREQUAL a"),
        ('E STREQUAL "a${NEVER_SET}"', 'E STREQUAL "a"'),
        (f"EXISTS {HERE}/${{NEVER_SET}}", f"EXISTS {HERE}/a"),
        ("DEFINED NEVER_SET", "DEFINED GONE"),
        ('DEFINED "${NEVER_SET}"', "DEFINED GONE"),
        ("0x0", "00"),
        ("1.5 EQUAL 2", "1 EQUAL 2"),
        ("1 VERSION_GREATER 2", "1 GREATER 2"),
        ('"" IN_LIST O', '"a" IN_LIST O'),
        ('"a" MATCHES "(b)*c"', '"a" MATCHES "b*c"'),
        ('"a" MATCHES "("', '"a" MATCHES "b"'),
        ("TARGET t", "NO"),
        ("NO NO", "NO"),
        ("NOT", "NOT YES"),
        ("(NO NO)", "(NO)"),
        ("NO OR NO AND NO OR NO", "NO OR NO AND NO"),
        ("EXISTS ${CMAKE_BINARY_DIR}/a", f"EXISTS {HERE}/a"),
        (f"EXISTS {HERE}/made", f"EXISTS {HERE}/other"),
    ],
)
def test_a_condition_that_is_not_known_takes_both_ways(tmp_path, unknown, false):
    text = f'set(E "")\nset(ENV{{E}} "")\nunset(GONE)\nfile(MAKE_DIRECTORY made/a)\nif(%s)\nset(O {FORCE})\nendif()'
    seen = view(tmp_path / "unknown", text % unknown)
    assert (seen.classes, seen.type_uses[0].span.path) == (ALL_APART, str(tmp_path / "unknown/typed.h"))
    assert view(tmp_path / "false", text % false).classes == ALL_ONE


@pytest.mark.parametrize(
    "text",
    [
        "file(GLOB S ${UNSET}/*_aicpu.cpp)\nif(S)\nadd_aicpu_kernel_modules()\nendif()",
        "protobuf_generate(t SOURCES HEADERS ${TOP}/task.proto TARGET)",
        "function(name_of path out)\nset(${out} a PARENT_SCOPE)\nendfunction()\nname_of(${UNSET} NAME)",
        'function(name_of path out)\nset(${out} ${ARGN} PARENT_SCOPE)\nendfunction()\nname_of("${UNSET}" NAME a)',
        "file(TOUCH op_kernel/a.z)\nfile(MAKE_DIRECTORY op_kernel)\nfile(GLOB O *.z)",
        'list(APPEND O --own-a-b)\nlist(FILTER O EXCLUDE REGEX "^--own-a-[a-z0-9]")',
        "file(RELATIVE_PATH R /a /a/pick.cpp)",
    ],
)
def test_what_is_not_known_and_cannot_matter_leaves_the_proof(tmp_path, text):
    assert view(tmp_path, text).classes == ALL_ONE


@pytest.mark.parametrize(
    ("text", "files"),
    [
        (f"macro(add_aicpu_kernel_modules)\nset(O {FORCE})\nendmacro()\nadd_aicpu_kernel_modules()", {}),
        (f"function(message)\n_message(a)\nset(O {FORCE} PARENT_SCOPE)\nendfunction()\nmessage()", {}),
        (
            "string(TOUPPER dtype_x T)\nset(ON_IT 1)\nconfigure_file(u.in kernel_utils.h)",
            {"ops/pick/u.in": "  #cmakedefine ON_IT\n#ifdef ON_IT\nA<@T@> a;\n#endif\n"},
        ),
        ("add_subdirectory(../${NAME})", {"ops/other/CMakeLists.txt": PASS.replace("${O}", FORCE)}),
        ("add_subdirectory(tests)", {"ops/pick/tests/CMakeLists.txt": PASS.replace("${O}", FORCE)}),
        (f"set(ENABLE_TEST ON CACHE BOOL a)\nif(ENABLE_TEST)\nset(O {FORCE})\nendif()", {}),
        (
            f'function(gen_ops_info_and_python)\nfile(APPEND custom_compile_options.ini "ALL,,{FORCE}")\n'
            "endfunction()\ngen_ops_info_and_python()",
            {},
        ),
        ('string(TOUPPER dtype_x T)\nfile(CONFIGURE OUTPUT kernel_utils.h CONTENT "A<@T@> a;" @ONLY)', {}),
        (
            f'aux_source_directory(d S)\nif(S STREQUAL "d/a.cpp;d/b.cu")\nset(O {FORCE})\nendif()',
            {"ops/pick/d/a.cpp": "", "ops/pick/d/b.cu": "", "ops/pick/d/c.h": ""},
        ),
    ],
)
def test_what_is_followed_reaches_the_kernel(tmp_path, text, files):
    assert view(tmp_path, text, files).classes == ALL_APART
