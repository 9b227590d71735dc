"""Pairs of small projects that differ in one place. A fold is wrong in the first, and must be offered in the second.

In a file's text or name, `<<a||b>>` is `a` in the first project and `b` in the second.
"""

import json
import re
import shutil

import pytest
from support.operators import chain, copy_cpp, copy_json, definition, kernel, write
from support.refusals import assert_refused_because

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
SWITCHED = {KERNEL: "#define BY_TYPE() DTYPE_X\n#define BY_KEY() half\n" + kernel("BY_KEY() value;")}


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
    "a file below a variable": including("a.h")
    | {
        "op_kernel/a.h": "int a;\n",
        "shared/a.h": f"{TYPE} a;\n",
        "shared/a.cpp": '#include "a.h"\n',
        "build.sh": 'cp "${ROOT}/shared/a.h" "${OUT}/op_kernel"\n',
    },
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

OPTION = f"add_ops_compile_options(ALL OPTIONS -DElem={TYPE})\n"
ON_310P = {KERNEL: kernel("#if __CCE_AICORE__ == 200\nDTYPE_X value;\n#endif")}
MENTIONS = {
    "a file that a test directory includes": {"tests/CMakeLists.txt": "include(../more.cmake)", "more.cmake": OPTION},
    "an include that a setting chooses": {CMAKE: 'set(F "" CACHE PATH "")\ninclude(${F} OPTIONAL)', "a.cmake": OPTION},
    "a list that a package fills": {CMAKE: "find_package(Tuning)", "deps/tuning/flags.cmake": f"set(F -DElem={TYPE})"},
    "ascendc_compile_definitions": {CMAKE: f"ascendc_compile_definitions(kernels PRIVATE Elem={TYPE})"},
    "a test switch": {CMAKE: f"if(ENABLE_TEST)\n{OPTION}endif()", "build.sh": "cmake -DENABLE_TEST=ON .\n"},
    "a CI file": {".github/workflows/ci.yml": f"run: cmake -DFLAGS=-DElem={TYPE} .\n"},
    "pyproject.toml": {"pyproject.toml": f'[tool.scikit-build]\ncmake.args = ["-DFLAGS=-DElem={TYPE}"]\n'},
    "a name that a script completes": {"tools/go.sh": 'FLAGS="<<-DElem=DTYPE_$1||-DDTYPE_$1=half>>"\n'},
    "a moved ascendc_config.json": {"cfg/ascendc_config.json": f'[{{"compile_options": ["-DElem={TYPE}"]}}]'},
    "a header that nothing includes": {"op_kernel/old.h": f"using Elem = {TYPE};\n"},
    "a header that only a comment includes": {"lib/a.h": "DTYPE_X a;", "lib/a.cpp": '<<// ||>>#include "a.h"\n'},
    "a forced header of a test": {
        "ci/run": "<<make FLAGS='-include outer.h'||>>\n", "t/a.cpp": '#include "outer.h"\n',
        "t/outer.h": '#include "inner.h"\n', "t/inner.h": "using Elem = DTYPE_X;\n",
    },
    "a forced header that a setting chooses": GIVEN_HEADER | {"t/a.cpp": '#include "../op_kernel/typed.h"\n'},
    "a directory that a setting chooses": including("a.h") | {
        CMAKE: 'set(D one CACHE STRING "")\nadd_ops_compile_options(ALL OPTIONS -I${CMAKE_SOURCE_DIR}/${D}/op_kernel)',
        "one/op_kernel/a.h": "int a;\n", "two/op_kernel/a.h": f"{TYPE} a;\n", "two/op_host/two.h": "",
    },
    "a kernel with the entry's function": {
        "op_kernel/fast.cpp": kernel("DTYPE_X value;", "<<copy||fill>>"), "build.sh": "cp $VARIANT.cpp $OP.cpp\n"
    },
    "a notebook": {"build.ipynb": f'["%%writefile copy.h\\n", "using Elem = {TYPE};"]'},
    "a patch to a kernel that names a type": SWITCHED | {"a.patch": "--- a/x\n+++ b/op_kernel/<<copy||fill>>.cpp\n"},
    "a script that names a typed macro": SWITCHED | {"tune.py": 'swap("BY_KEY", "<<BY_TYPE||BY_SIZE>>")\n'},
    "a profile that names a typed macro": SWITCHED | {"profiles/fast.h": "#define GO <<BY_TYPE||BY_KEY>>\n"},
    "a script that names a constant": {
        KERNEL: kernel("constexpr int WIDE = 4;\nif constexpr (sizeof(DTYPE_X) == WIDE) { DTYPE_X value; }"),
        "tune.py": 'swap("<<WIDE||TILE>> = 4", "2")\n',
    },
    "a script that names a tested macro": {
        KERNEL: kernel("#define NATIVE 0\n#if NATIVE\nDTYPE_X value;\n#endif"),
        "tune.py": 'swap("<<NATIVE||TILE>> 0", "1")\n',
    },
    "a header of any operator that a script copies": including("a.h") | {
        "build.sh": 'cp -rf "${FROM}/op_kernel"/* gen/op_kernel/\n',
        "op_kernel/a.h": "int a;\n", "fill/op_kernel/a.h": f"{TYPE} a;\n", "fill/op_host/fill.h": "",
    },
    "a SoC that a variable completes": ON_310P | {"ci.yml": "run: build ascend<<${{ chip }}||910b>>\n"},
    "sed on the sources that it finds": {"release.sh": "find . -name '*.<<cpp||json>>' | xargs sed -i s/a/b/\n"},
    "a loop that writes sources": {"make.py": 'for op in OPS:\n    open(f"{op}.<<cpp||json>>", "w").write(text)\n'},
    "sed on a file that a variable names": {"port.sh": "sed -i s/a/b/ op_kernel/<<$OP.cpp||notes.txt>>\nls $OP.cpp\n"},
    "CMake that reads definitions": {"oem/CMakeLists.txt": "file(GLOB all ../op_host/*)\nfile(<<READ||SIZE>> ${a} b)"},
    "a manifest": {"default.xml": '<manifest><copyfile src="a.h" dest="<<op_kernel||docs>>/a.h"/></manifest>'},
    "a table of options": {"ops.csv": f"op,flags\nCopy,-DElem={TYPE}\n"},
    "a script among a build's output": {"build/CMakeCache.txt": "", "build/release.sh": f"make F=-DElem={TYPE}\n"},
    "a script that sorts binaries": {"slim.py": "if meta['supportInfo']['<<dtype||op>>'] == A:\n    drop()\n"},
    "a stock script that reads one type": {"cmake/util/ascendc_impl_build.py": "__inputs__[0]['<<dtype||name>>']\n"},
    "a script that reads a job": {"trim.py": "kind = job['<<op_list||loop_list>>'][0]['dtype']\n"},
    "a job that a script names": {"one.sh": "make ascendc_bin_ascend910b<<_copy_1||>>\n"},
    "another entry file": {"variants/copy.cpp": kernel(f"{TYPE} value;")},
    "a submodule that a script stages": including("kernel_utils.h")
    | {".gitmodules": "path = third/shared\n", "build.sh": "<<cp third/shared/*.h out/||>>\n"},
    "a macro added to CANN's compile script": {
        "cmake/util/ascendc_impl_build.py": 'add("-DDTYPE_{n}={t}")\nif t == "half":\n    add("-D<<Elem||A>>=half")\n'
    },
    "an archive that a script names and that cannot be read": {
        "vendor/tuned.tar.gz": "version https://git-lfs", "build.sh": "<<tar xzf vendor/tuned.tar.gz||>>\n"
    },
    "a header cut after #pragma once": including("a.h") | {"op_kernel/a.h": "#pragma once\n<<||int a;>>\n"},
    "a template's placeholder": {KERNEL: kernel("Run<<<{{ dtype }}||half>>>();".replace("<<<", "< <<"))},
    "an entry of another name": {KERNEL: kernel("Elem value;", "<<fill||copy>>")},
    "a kernel in Python": {"op_kernel/<<copy||notes>>.py": ""},
    "a SoC that a script builds for": ON_310P | {"build.sh": "cmake -DASCEND_COMPUTE_UNIT=ascend<<310p||910b>> .\n"},
    "a SoC that a script puts in": ON_310P | {"build.sh": '<<sed -i "s/ascend910b/$1/" op_host/*.cpp||>>\n'},
}  # fmt: skip

LAUNCH = "ADD_TO_LAUNCHER_LIST_AICORE(<<Copy||Fill>>, x);\n"
ROUTES = {
    **{f"a launcher in {name}": {name: LAUNCH} for name in ("stub/a.cpp", "tests/a.cpp", "api/a.c", "op_kernel/a.asc")},
    "a call of CANN's own launcher": {"api/a.cpp": "void f() { l0op::<<Copy||Fill>>(x, executor); }\n"},
    "the header of CANN's own launcher": {"api/a.cpp": '#include "level0/<<copy||fill>>.h"\n'},
    "the header of CANN's own call": {"torch/a.cpp": "#include <aclnnop/aclnn_<<copy||fill>>.h>\n"},
    "a registered type": {"api/a.cpp": "OP_TYPE_REGISTER(<<Copy||Fill>>);\n"},
    "a launcher in UTF-16": {"api/a.cpp": "".join(f"{each}\0" for each in "OP_TYPE_REGISTER(") + "<<Copy||Fill>>);"},
    "a type as a string": {
        "api/go.cpp": "void Go(const char* type) { CreatAiCoreKernelLauncher(type, 0, executor, args); }\n",
        "torch/a.cpp": 'void f() { Go("<<Copy||Fill>>"); }\n',
    },
    "a pasted type": {"api/a.cpp": "#define GO(n) ADD_TO_LAUNCHER_LIST_AICORE(<<Co||Fi>>##n, x)\nGO(py);\n"},
    "a type from the build": {
        "api/a.cpp": "OP_TYPE_REGISTER(OP);\n",
        "api/b.cmake": "add_definitions(-DOP=<<Copy||Fill>>)",
    },
    "a launcher that a script writes": {"gen.py": 'write(f"OP_TYPE_REGISTER(<<{name}||Fill>>);")\n'},
    "a launcher from a template of another style": {"gen.py": 'T = "OP_TYPE_REGISTER(<<%(op)s||Fill>>);"\n'},
    "a launcher that a script joins": {"gen.py": 'write("OP_TYPE_REGISTER(<<" + op + "||Fill>>);")\n'},
    "the environment of a CI job": {".gitlab-ci.yml": 'OPS_ACLNN_GEN: "<<0||1>>"\n'},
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
TYPED_SOC = 'OpAICoreConfig c; c.ExtendCfgInfo("opFile.value", "other"); this->AICore().AddConfig("ascend950", c);'
DEFINITIONS = {
    "a helper that is passed on": {
        HOST: WITH_HELPER + "void Common(ops::OpDef& op) { Tensors(op); }\n",
        "op_host/fill.cpp": "<<void Common(ops::OpDef&);\n" + definition("Common(*this);\n", name="Fill") + "||>>",
    },
    "another version of a header": {
        HOST: '#include "socs.h"\n' + definition(CHAINS.replace("op.", "this->") + f"if (NEW) {{ {TYPED_SOC} }}"),
        "op_host/socs.h": "constexpr bool NEW = false;\n",
        "compat/socs.h": "constexpr bool <<NEW||OTHER>> = true;\n",
    },
    "a tensor's setting in a config": {
        HOST: definition(
            CHAINS.replace("op.", "this->")
            + 'OpAICoreConfig c; c.ExtendCfgInfo("<<output0.initValue||a.value>>", "1");\n'
            'this->AICore().AddConfig("ascend910_93", c);\n'
        )
    },
    "a value that the build contradicts": {
        HOST: definition(CHAINS.replace("op.", "this->") + f"\n#if NEW\n{TYPED_SOC}\n#endif\n"),
        "op_host/CMakeLists.txt": "opbuild(OPS_SRC copy.cpp -DNEW=<<1||0>> OUT_DIR out)",
        "binopt.toml": 'defines = ["NEW=0"]\n',
    },
    "a header of another copy": {
        "old/a.cpp": '#include "a.h"\nops::OpDef* def;\n',
        "old/a.h": "<<struct More : Copy {};||REGISTER_TILING_DATA_CLASS(Copy, Data)>>\n",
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
    "a config among the kernels": {"op_kernel/more.cpp": REGISTER("<<Copy||Fill>>")},
    "a config in stub/": {"stub/more.cpp": REGISTER("<<Copy||Fill>>")},
    "a SoC under __cplusplus": {
        HOST: copy_cpp(TYPES).replace(
            "this->AICore", f"\n#if __cplusplus < 201703L\n{TYPED_SOC}\n#endif\nthis->AICore"
        ),
        "op_kernel/other.cpp": kernel(f"{TYPE} value;"),
    },
    "a none in a file of another name": {"cfg/rules.toml": NONE("Copy")},
    "a none under another name": {"binopt.toml": NONE("Transfer")},
    "a none in a hidden file": {".binopt.toml": NONE("Copy")},
    "a none beside the kernel": {"op_kernel/binopt.toml": NONE("Copy")},
    "a none for a pattern": {"binopt.toml": NONE('<<"*"||Copy>>')},
}

BASE = below("base/copy", OPERATOR)
LAYOUTS = {
    "a neighbour's glob": below("a", OPERATOR)
    | {
        f"b/{KERNEL}": kernel("DTYPE_X value;"),
        "b/op_host/tiling.h": "",
        "b/CMakeLists.txt": "<<set(A ../a)\nfile(GLOB S ${A}/op_host/*)||>>",
    },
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
    "a checked-in call in stub/": {"stub/aclnn_<<copy||fill>>.cpp": "void f() { NnopbaseGetExecutor(space); }\n"},
    "a list that is copied": {
        "copy/op_host/CMakeLists.txt": "<<file(COPY config/ascend910b/ DESTINATION ${OUT}/ascend950)||>>"
    },
    "a list that a script copies": {
        "build.sh": "for c in */op_host/config; do\n  <<cp -r $c/ascend910b $c/ascend950||ls $c>>\ndone\n"
    },
    "a list that a script filters": {
        "slim.yml": "<<run: jq -f slim copy_binary.json||paths:\n  - copy/op_host/config/\nrun: cp a b>>\n"
    },
    "a list that a script rewrites": {"slim.py": "del doc['<<op_list||notes>>'][0]\ndump(doc)\n"},
    "a list that CMake chooses": {
        "cmake/lists.cmake": "<<set(from ascend910b)||>>\nfile(GLOB lists */op_host/config/${from}/*.json)\n"
    },
    "a second generator of calls": {"torch/CMakeLists.txt": "<<||# >>npu_op_code_gen(SRC ${definitions})\n"},
    "a binary that a wildcard picks": {"pack.sh": "cp out/*_<<bfloat16||float16>>.* dist/\n"},
    "a binary that the project loads": {"run.cpp": 'void f() { aclrtBinaryLoadFromFile("<<Copy||Fill>>_" + type); }\n'},
    "a script that runs the generator": {"setup.py": 'run("<<op_build||g++>>", definitions)\n'},
    "a patch that asks for a call": {"a.patch": "+add_modules_sources(OPTYPE copy ACLNNTYPE aclnn_<<inner||exclude>>)"},
    "a key mode in a stock script": {"scripts/kernel/tasks.sh": "opc --simplified_key_mode=<<1||0>>\n"},
    "a table of SoC aliases": {
        f"copy/{HOST}": definition(CHAINS.replace("op.", "this->"), ("ascend910b", "ascend950")),
        "alias.json": '{"ascend950": "ascend<<910b||950pr>>"}',
    },
    "a stock script that swaps the SoC": {
        f"copy/{HOST}": definition(CHAINS.replace("op.", "this->"), ("ascend910b", "ascend950")),
        "scripts/kernel/tasks.sh": "if [ $soc = ascend950 ]; then\n  soc=ascend<<910b||950pr>>\nfi\n",
    },
    "a binary that a script names": {"pack.sh": "cp out/<<Copy_bfloat16||Copy_float16>>.o dist/\n"},
    "a key mode in a command of the project": {
        "CMakeLists.txt": "macro(add_modules_sources)\nadd_kernel_sources(SIMPLIFIED_KEY <<2||0>>)\nendmacro()\n"
        + LIBRARY["CMakeLists.txt"]
    },
    "two key modes": {f"{CONFIG}_simplified_key.ini": "[Copy]\ndefault=0\ndefault=<<2||0>>\n"},
    "a quoted key mode": {f"{CONFIG}_simplified_key.ini": '[Copy]\ndefault=<<"2"||0>>\n'},
}

EDITS = (
    {name: PROJECT | files for name, files in (BUILDS | MENTIONS | ROUTES | DEFINITIONS).items()}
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
    runs = both(EDITS[name])
    wrong = next(runs)
    assert not wrong.diff()
    assert_refused_because(f"twins/{name}", wrong)
    assert next(runs).diff()


@pytest.mark.parametrize("name", PROTOTYPES)
def test_only_the_safe_twin_of_a_prototype_is_folded(both, name):
    path, files = PROTOTYPES[name]
    wrong, safe = both(files | {path: json.dumps(copy_json("float16 bfloat16"))}, path)
    assert not any(each.saved for each in wrong.operators)
    assert [(each.saved, each.basis) for each in safe.operators] == [(1, "source")]


def test_the_header_beside_the_target_of_a_linked_kernel_counts(tmp_path):
    for name, text in below("copy", {HOST: OPERATOR[HOST], "op_kernel/a.h": "int a;\n"}).items():
        write(tmp_path / name, text)
    write(tmp_path / "other/op_host/other.h", "")
    (tmp_path / "copy" / KERNEL).symlink_to(write(tmp_path / "other" / KERNEL, including("a.h")[KERNEL]))
    for text, obstacles in (("DTYPE_X a;\n", ["x"]), ("half a;\n", [])):
        write(tmp_path / "other/op_kernel/a.h", text)
        (best,) = binopt.suggest_paths(tmp_path / "copy").operators
        assert ([each.tensor for each in best.obstacles], best.saved) == (obstacles, 0 if obstacles else 1)


def test_a_declared_root_ends_the_search(both):
    files = below("copy", OPERATOR) | {"other/a.cpp": LAUNCH.replace("<<Copy||Fill>>", "Copy")}
    assert [bool(run.diff()) for run in both(files | {"copy/binopt.toml": "<<# ||>>root = true\n"})] == [False, True]


def test_a_none_in_the_prototype_holds_when_only_the_definition_is_named(both):
    prototype = json.dumps(copy_json("float16 bfloat16", share="<<none||width>>"))
    files = below("copy", OPERATOR) | {"copy.json": prototype}
    assert [bool(run.diff()) for run in both(files, f"copy/{HOST}")] == [False, True]


@pytest.mark.parametrize("form", ["gztar", "zip"])
@pytest.mark.parametrize(
    ("name", "type_name", "saved"), [("copy", "DTYPE_X", 0), ("copy", "half", 1), ("a", "DTYPE_X", 1)]
)
def test_an_archive_may_be_unpacked_over_the_kernel(tmp_path, form, name, type_name, saved):
    for path, text in PROJECT.items():
        write(tmp_path / "project" / path, text)
    write(tmp_path / f"tuned/op_kernel/{name}.cpp", kernel(f"{type_name} value;"))
    shutil.make_archive(tmp_path / "project/vendor/tuned", form, tmp_path / "tuned")
    shutil.rmtree(tmp_path / "tuned")
    (best,) = binopt.suggest_paths(tmp_path / "project").operators
    blamed = {each.how for each in best.obstacles if "tuned" in each.span.path}
    assert (best.saved, "may get DTYPE_X from an archive that the build may unpack over its files" in blamed) == (
        saved,
        not saved,
    )


@pytest.mark.parametrize(("launched", "saved"), [("Copy", 0), ("Fill", 1)])
def test_an_archive_may_hold_a_launcher(tmp_path, launched, saved):
    for path, text in PROJECT.items():
        write(tmp_path / "project" / path, text)
    write(tmp_path / "adapter/l0.cpp", f"OP_TYPE_REGISTER({launched});\n")
    shutil.make_archive(tmp_path / "project/adapter", "gztar", tmp_path / "adapter")
    run = binopt.suggest_paths(tmp_path / "project")
    is_blamed = any("launcher is at adapter.tar.gz" in finding.message for finding in run.findings)
    assert (run.operators[0].saved, is_blamed) == (saved, not saved)


@pytest.mark.parametrize("file", [KERNEL, HOST])
@pytest.mark.parametrize(("word", "is_joined"), [("成功", True), ("完成", False)])
def test_a_character_that_ends_in_a_backslash_is_not_misread(tmp_path, file, word, is_joined):
    for path, text in PROJECT.items():
        write(tmp_path / path, text)
    comment = f"// {word}\n".encode("big5")
    assert comment.endswith(b"\\\n") == is_joined
    (tmp_path / file).write_bytes(comment + PROJECT[file].encode())
    run = binopt.suggest_paths(tmp_path)
    is_blamed = any("last byte is a backslash" in finding.message for finding in run.findings)
    assert (bool(run.diff()), is_blamed) == (not is_joined, is_joined)


SECOND_PROJECT = below("two", PROJECT | {KERNEL: kernel("DTYPE_X value;")})
NEIGHBOURS = {
    "a kernel that a script may copy over this one": below("two", OPERATOR | {KERNEL: kernel(f"{TYPE} value;")})
    | {"build.sh": "cp -r $FROM/op_kernel/* $TO/op_kernel\n"},
    "a header that another operator lends": below("one", including("a.h") | {"op_kernel/a.h": "int a;\n"})
    | {
        "fill/op_kernel/a.h": "DTYPE_X a;\n",
        "fill/op_host/fill.h": "",
        "build.sh": "<<cp||ls>> fill/op_kernel/*.h $DIR\n",
    },
    "a project that builds this op_host": SECOND_PROJECT
    | {"two/more.cmake": "add_subdirectory(../<<one||two>>/op_host)"},
    "a script that mirrors this op_host": SECOND_PROJECT
    | {"sync.sh": "rsync -a one/op_host/ <<two||backup>>/op_host/\n"},
}


@pytest.mark.parametrize("name", NEIGHBOURS)
def test_a_neighbour_may_take_part_in_the_build(both, name):
    runs = both(below("one", PROJECT) | NEIGHBOURS[name], "one")
    wrong = next(runs)
    assert not wrong.diff()
    assert_refused_because(f"twins/{name}", wrong)
    assert next(runs).diff()


def test_operators_with_no_build_of_their_own_may_share_one_folder(both):
    files = below("ops/copy", OPERATOR | including("a.h") | {"op_kernel/a.h": "int a;\n"})
    files["build.py"] = "for op in OPS:\n    shutil.copytree(op, 'gen', dirs_exist_ok=True)\n"
    wrong, safe = both(files | below("ops/fill", {"op_kernel/a.h": f"{TYPE} a;\n", "op_host/fill.h": ""}))
    assert_refused_because("twins/operators with no build of their own", wrong)
    assert wrong.operators[0].saved == 0
    assert safe.operators[0].saved == 1


def test_an_op_json_from_which_a_script_makes_another_is_not_edited(both):
    files = {"op.json": json.dumps(copy_json("float16 bfloat16")), KERNEL: OPERATOR[KERNEL]}
    runs = both(files | {"run.sh": "<<jq -f rename||cat>> op.json > fill.json\n"}, "op.json")
    assert_refused_because("twins/an op.json that a script renames", wrong := next(runs))
    assert (bool(wrong.diff()), bool(next(runs).diff())) == (False, True)


def test_contiguous_launches_operators_of_other_names(both):
    files = {HOST: copy_cpp(TYPES, name="Slice"), "op_kernel/slice.cpp": kernel("", "slice")}
    runs = both(files | {"api/a.cpp": "void f() { l0op::<<Contiguous||Cast>>(x, executor); }\n"})
    assert [run.operators[0].routes for run in runs] == [("generated", "launcher"), ("generated",)]
