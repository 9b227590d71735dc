"""Pairs of small projects that differ in one place. A fold is wrong in the first, and must be offered in the second.

In a file's text or name, `<<a||b>>` is `a` in the first project and `b` in the second.
"""

import json
import re

import pytest
from support.operators import chain, copy_cpp, copy_json, definition, kernel, write

import binopt

TYPE = "<<DTYPE_X||half>>"
TYPES = "FLOAT16 BF16"
HOST, KERNEL, CMAKE = "op_host/copy.cpp", "op_kernel/copy.cpp", "op_kernel/CMakeLists.txt"
ROOT = "project(ops)\nadd_subdirectory(op_host)\nadd_subdirectory(op_kernel)\n"
OPERATOR = {HOST: copy_cpp(TYPES), KERNEL: kernel("Elem value;")}
PROJECT = OPERATOR | {"CMakeLists.txt": ROOT, CMAKE: "", "op_host/CMakeLists.txt": ""}
TYPED = {"op_kernel/typed.h": f"using Elem = {TYPE};\n"}
GIVEN_HEADER = TYPED | {CMAKE: 'set(H plain.h CACHE STRING "")\nadd_ops_compile_options(ALL OPTIONS -include ${H})'}
GIVEN_HEADER["op_kernel/plain.h"] = "using Elem = half;\n"
OTHER_KERNEL = {"op_kernel/v2/copy.cpp": kernel(f"{TYPE} value;")}
PATCH = {"typed.patch": "--- a/op_kernel/copy.cpp\n+++ b/op_kernel/copy.cpp\n"}


def including(name):
    return {KERNEL: f'#include "{name}"\n' + kernel("Elem value;")}


def running(command):
    return {CMAKE: f"<<execute_process(COMMAND {command})||>>"}


def below(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


BUILDS = {
    "a script in scripts/": GIVEN_HEADER | {"scripts/build.sh": "cmake -DH=typed.h .\n"},
    "a sourced script": GIVEN_HEADER | {"build.sh": "source $DIR/env/flags.sh\n", "env/flags.sh": 'A="-DH=typed.h"\n'},
    "setup.py": GIVEN_HEADER | {"setup.py": 'run(["cmake", "-DH=typed.h"])\n'},
    "a Makefile": GIVEN_HEADER | {"Makefile": "all:\n\tcmake -DH=typed.h .\n"},
    "an initial cache": GIVEN_HEADER | {"build.sh": "cmake -C c.cmake .\n", "c.cmake": 'set(H typed.h CACHE PATH "")'},
    "a script adds options": {"build.sh": '<<echo "ALL,,$1" > out/custom_compile_options.ini||>>\n'},
    "CPATH": including("kernel_utils.h") | {"a/kernel_utils.h": f"{TYPE} a;\n", "build.sh": "export CPATH=$PWD/a\n"},
    "sed on all kernels": {"build.sh": '<<sed -i "s/Elem/$1/" op_kernel/*.cpp||>>\n'},
    "a copied directory": {"build.sh": "cp -r v2/* op_kernel/\n", "v2/copy.cpp": kernel(f"{TYPE} value;")},
    "a patch by a script": PATCH | {"build.sh": "<<git apply typed.patch||>>\n"},
    "a patch by CMake": PATCH | running("patch -p1 -i ${CMAKE_SOURCE_DIR}/typed.patch"),
    "a generator among the kernels": running("python3 gen.py") | {"op_kernel/gen.py": "write(name)\n"},
    "a generator that is given them": running("generate ${CMAKE_CURRENT_SOURCE_DIR}"),
    "a generator in cmake/util": running("python3 ../cmake/util/own.py")
    | {"cmake/util/own.py": "write('<<copy||fill>>.cpp')"},
    "an archive": {CMAKE: "<<file(ARCHIVE_EXTRACT INPUT k.tar DESTINATION ${CMAKE_CURRENT_SOURCE_DIR})||>>"},
    "ALL in lower case": TYPED | {CMAKE: "add_ops_compile_options(all OPTIONS -include typed.h)"},
    "no value": {CMAKE: 'set(T <<""||half>> CACHE STRING "")\nadd_ops_compile_options(ALL OPTIONS -DElem=${T})'},
    "a test switch that is on": TYPED
    | {CMAKE: 'option(BENCHMARK "" ON)\nif(BENCHMARK)\nadd_ops_compile_options(ALL OPTIONS -include typed.h)\nendif()'},
    "a changed stock command": TYPED
    | {
        CMAKE: 'function(add_kernels_compile)\nfile(APPEND custom_compile_options.ini "ALL,,-include typed.h")\n'
        "endfunction()\nadd_kernels_compile()"
    },
    "a lost directory": {"CMakeLists.txt": ROOT + "add_subdirectory(<<common||framework>>)"},
    "an option in a file that is not read": {"cmake/util/ascendc_impl_build.py": f'add("-DElem={TYPE}")\n'},
    "a header like the toolkit's": including("kernel_utils.h") | {"include/kernel_utils.h": f"{TYPE} a;\n"},
    "a quoted list of SoCs": OTHER_KERNEL
    | {CMAKE: 'add_kernel_sources(KERNEL_SRC v2/copy.cpp COMPUTE_UNITS "ascend950;ascend910b")'},
    "a missing KERNEL_DIR": {
        CMAKE: "npu_op_kernel_sources(k OP_TYPE Copy KERNEL_DIR <<v3||.>>)\nnpu_op_kernel_library(k SRC_BASE .)"
    },
    "an .asc file": {"op_kernel/copy.asc": kernel(f"{TYPE} value;")},
    "a placeholder": {KERNEL: kernel("<<@ELEM@||half>> value;")},
    "a header cut after its licence": including("a.h") | {"op_kernel/a.h": "// Licence\n<<||int a;>>\n"},
}

ROUTES = {
    "a target from a function": {
        "op_host/CMakeLists.txt": "function(f k)\ntarget_sources(op_host_${k} PRIVATE copy.cpp)\nendfunction()\n"
        "f(aclnn<<Exc||>>)"
    },
    "a generator expression": {
        "op_host/CMakeLists.txt": "target_sources(op_host_aclnn<<Exc||>> PRIVATE $<1:copy.cpp>)"
    },
    "the environment": {"build.sh": "export OPS_ACLNN_GEN=<<0||1>>\n"},
    "an absent op_api": {".gitmodules": "path = <<op_api||third_party/json>>\n"},
    "a launcher's macro": {
        "op_api/name.h": "#define THE_OP <<Copy||Fill>>\n",
        "op_api/a.cpp": "void f() { ADD_TO_LAUNCHER_LIST_AICORE(THE_OP, x); }\n",
    },
}

CHAINS = chain("Input", "x", TYPES, owner="op.") + chain("Output", "y", TYPES, owner="op.")
WITH_HELPER = f"static void Tensors(ops::OpDef& op) {{\n{CHAINS}}}\n" + definition("Tensors(*this);\n")
REGISTER = "REGISTER_OP_AICORE_CONFIG({}, ascend950, []() {{ return ops::OpAICoreConfig(); }});\n".format
NONE = '[operators.{}]\nshare = [<<"x:none"||>>]\n'.format
DEFINITIONS = {
    "a helper that is passed on": {
        HOST: WITH_HELPER + "void Common(ops::OpDef& op) { Tensors(op); }\n",
        "op_host/fill.cpp": "<<void Common(ops::OpDef&);\n" + definition("Common(*this);\n", name="Fill") + "||>>",
    },
    "a weak helper": {HOST: WITH_HELPER.replace("static", "<<__attribute__((weak))||static>>")},
    "a renamed copy": {"gen.py": '<<text = read("op_host/copy.cpp")\nwrite(text.replace("Copy", "Fill"))||>>\n'},
    "a config in a template": {"op_host/more.cpp.in": REGISTER("<<@OP@||Fill>>")},
    "a config in a table": {"lib/more.cpp": '#include "a.tbl"\n', "lib/a.tbl": REGISTER("<<Copy||Fill>>")},
    "a config for a build macro": {
        "op_host/more.cpp": REGISTER("THE_OP"),
        "op_host/CMakeLists.txt": "add_definitions(-DTHE_OP=<<Copy||Fill>>)",
    },
    "a macro with no header": {"op_host/more.cpp": '#include "socs.h"\nint a;\nADD_950(<<Copy||Fill>>);\n'},
    "a header in a submodule": {
        HOST: '#include "../socs/more.h"\n' + copy_cpp(TYPES),
        ".gitmodules": "path = <<socs||docs>>\n",
    },
    "a header that is written anew": {
        HOST: '#include "socs.h"\n' + copy_cpp(TYPES),
        "op_host/socs.h": "",
        "build.sh": "<<python3 gen.py > op_host/socs.h||>>\n",
    },
    "a forced header": {
        HOST: "#ifndef MORE\n#define MORE\n#endif\n" + copy_cpp(TYPES).replace("this->AICore", "MORE this->AICore"),
        "op_host/more.h": '#define <<MORE||OTHER>> this->AICore().AddConfig("ascend950");\n',
        "op_host/CMakeLists.txt": "add_compile_options(-include more.h)",
    },
    "an encrypted neighbour": {"op_host/more.cpp": "<<" + "\1\2\3" * 9 + "||>>"},
    "a none in a hidden file": {".binopt.toml": NONE("Copy")},
    "a none beside the kernel": {"op_kernel/binopt.toml": NONE("Copy")},
    "a none for a pattern": {"binopt.toml": NONE('<<"*"||Copy>>')},
}

BASE = below("base/copy", OPERATOR)
LAYOUTS = {
    "a neighbour's glob": below("a", OPERATOR)
    | {f"b/{KERNEL}": kernel("DTYPE_X value;"), "b/CMakeLists.txt": "<<set(A ../a)\nfile(GLOB S ${A}/op_host/*)||>>"},
    "a link checked out as text": below("a", OPERATOR)
    | {f"b/{KERNEL}": kernel("DTYPE_X value;"), f"b/{HOST}": f"<<../../a/{HOST}||>>"},
    "a route from above": below("copy", OPERATOR)
    | {"CMakeLists.txt": "add_modules_sources(OPTYPE copy ACLNNTYPE aclnn<<_exclude||>>)"},
    "unknown sources from above": below("copy", OPERATOR)
    | {"CMakeLists.txt": "<<target_sources(op_host_aclnnExc PRIVATE ${SOURCES})||>>"},
    "the libraries' template": below("scripts/opgen/<<template||ops>>/copy", OPERATOR),
    "the libraries' example": below("examples/<<add_example||copy>>", OPERATOR),
    "a scaffold in the settings": BASE | {"binopt.toml": 'scaffolds = ["<<base||other>>"]'},
    "no scaffolds in the settings": below("examples/add_example", OPERATOR) | {"binopt.toml": "<<||scaffolds = []>>"},
}

ENTRY = {"index": 0, "format": "ND", "paramType": "required", "shape": [-2]}
ENTRIES = [
    {
        "bin_filename": f"Copy_{name}",
        "inputs": [ENTRY | {"name": "x", "dtype": name}],
        "outputs": [ENTRY | {"name": "y", "dtype": name}],
    }
    for name in ("float16", "bfloat16")
]
CONFIG = "copy/op_host/config/ascend910b/copy"
LIBRARY = below("copy", OPERATOR) | {
    "CMakeLists.txt": "add_subdirectory(copy)\ngen_ops_info_and_python()",
    "cmake/gen_ops_info.cmake": "",
    "copy/CMakeLists.txt": "add_modules_sources(OPTYPE copy ACLNNTYPE aclnn_exclude)",
    f"{CONFIG}_binary.json": json.dumps({"op_type": "Copy", "op_list": ENTRIES}, indent=2),
}
LISTS = {
    "an inner call": {"copy/op_api/a.cpp": "auto f = aclnnInner<<Copy||Fill>>GetWorkspaceSize;\n"},
    "an executor from elsewhere": {"api/aclnn_<<copy||fill>>.cpp": "void f() { NnopbaseRunForWorkspace(e, size); }\n"},
    "two key modes": {f"{CONFIG}_simplified_key.ini": "[Copy]\ndefault=0\ndefault=<<2||0>>\n"},
    "a quoted key mode": {f"{CONFIG}_simplified_key.ini": '[Copy]\ndefault=<<"2"||0>>\n'},
}

EDITS = (
    {name: PROJECT | files for name, files in (BUILDS | ROUTES | DEFINITIONS).items()}
    | {name: LIBRARY | files for name, files in LISTS.items()}
    | LAYOUTS
)

GENERATED = OPERATOR | {KERNEL: kernel(f"{TYPE} value;")}
PROTOTYPES = {  # where the op.json is, and the other files
    "three levels down": ("op.json", below("a/b/c", GENERATED)),
    "two projects": ("op.json", below("a", OPERATOR) | below("b/c", GENERATED)),
    "a cousin": ("docs/json/op.json", below("ops/mine", GENERATED)),
    "no definition": ("op.json", {f"mine/{KERNEL}": GENERATED[KERNEL]}),
    "a definition in a header": (
        "op.json",
        below("a", GENERATED | {HOST: '#include "a.h"', "op_host/a.h": copy_cpp(TYPES)}),
    ),
    "a renamed operator": ("op.json", below("copy", OPERATOR | {HOST: copy_cpp(TYPES, name="Copy<<V2||>>")})),
    "a renamed tensor": ("op.json", {KERNEL: kernel("<<DTYPE_INPUT||half>> value;")}),
    "a kernel beside it": ("op.json", {"<<kernel||op_kernel>>/copy.cpp": GENERATED[KERNEL]}),
}


@pytest.fixture
def both(tmp_path, monkeypatch):
    """What `suggest` gives in each project of a pair."""

    def run(files, path="."):
        for side in (1, 2):
            for item in files.items():
                name, text = (re.sub(r"(?s)<<(.*?)\|\|(.*?)>>", rf"\{side}", each) for each in item)
                write(tmp_path / str(side) / "project" / name, text)
            (tmp_path / str(side) / "project/.git").mkdir()
            monkeypatch.chdir(tmp_path / str(side) / "project")
            yield binopt.suggest_paths(path, jobs=1)

    return run


@pytest.mark.parametrize("name", EDITS)
def test_only_the_safe_twin_is_edited(both, name):
    assert [bool(run.diff()) for run in both(EDITS[name])] == [False, True]


@pytest.mark.parametrize("name", PROTOTYPES)
def test_only_the_safe_twin_of_a_prototype_is_folded(both, name):
    path, files = PROTOTYPES[name]
    wrong, safe = both(files | {path: json.dumps(copy_json("float16 bfloat16"))}, path)
    assert not any(each.saved for each in wrong.operators)
    assert [(each.saved, each.basis) for each in safe.operators] == [(1, "source")]


def test_a_none_in_the_prototype_holds_when_only_the_definition_is_named(both):
    prototype = json.dumps(copy_json("float16 bfloat16", share="<<none||width>>"))
    files = below("copy", OPERATOR) | {"copy.json": prototype}
    assert [bool(run.diff()) for run in both(files, f"copy/{HOST}")] == [False, True]
