"""A query is written only if it reaches no kernel but those that were read.

In each project, Copy's own kernel ignores the types. Every other kernel uses them.
"""

import os

import pytest
from support.operators import chain, codes, copy_cpp, definition, kernel, run, run_json, write
from support.refusals import assert_refused_because

import binopt

OWN = "copy/op_host/copy_def.cpp"
CHAINS = chain("Input", "x", "FLOAT16 BF16") + chain("Output", "y", "FLOAT16 BF16")
SOC = 'this->AICore().AddConfig("ascend910b");'
CONFIG = '[]() { ops::OpAICoreConfig c; c.ExtendCfgInfo("opFile.value", "typed"); return c; }'
NEW_SOC = f'this->AICore().AddConfig("ascend950", {CONFIG}());\n'
REGISTER = f"REGISTER_OP_AICORE_CONFIG(Copy, ascend950, {CONFIG});\n"
DECLARED = "namespace ops { struct Copy : OpDef { explicit Copy(const char*); }; }\n"
OUT_OF_LINE = (
    f'#include "copy.h"\nnamespace ops {{ Copy::Copy(const char* n) : OpDef(n) {{ {CHAINS}{SOC} }} OP_ADD(Copy); }}'
)
HELPER = definition("Fill(*this);").replace(
    "class", f"void Fill(OpDef& d) {{ {CHAINS.replace('this->', 'd.')} }} class"
)
HEIR = "namespace ops { struct Heir : Copy { Heir(const char* n) : Copy(n) {} }; OP_ADD(Heir); }"
COUNTING = "".join(f"#ifdef M{n}\n++n;\n#endif\n" for n in range(8))
DEFAULT = "#ifndef NEW\n#define NEW %s\n#endif\n"


def own(body, before=""):
    return {OWN: before + definition(CHAINS + "\n" + body)}


REACHING = {
    "heir of a declared class": {
        OWN: OUT_OF_LINE, "copy/op_host/copy.h": DECLARED, "heir/op_host/heir.cpp": '#include "copy.h"\n' + HEIR,
    },
    "heir whose header is missing": {"heir/op_host/heir.cpp": '#include "generated.h"\n' + HEIR},
    "heir that only a header names": {
        OWN: OUT_OF_LINE, "copy/op_host/copy.h": DECLARED + HEIR.replace("OP_ADD(Heir);", ""),
        "heir/op_host/heir.cpp": '#include "copy.h"\nnamespace ops { OP_ADD(Heir); }',
    },
    "heir two headers away": {
        "inc/middle.h": '#include "generated.h"\nnamespace ops { using Middle = Copy; }',
        "heir/op_host/heir.cpp": '#include "inc/middle.h"\n' + HEIR.replace("Copy", "Middle"),
    },
    "heir in a header of its own file": {OWN: own("")[OWN] + '#include "heirs.h"', "inc/heirs.h": HEIR},
    "missing header after the class": {OWN: own("")[OWN] + '#include "more.h"'},
    "missing list before the class": own("", '#include "configs.inc"\n'),
    "header that CMake writes": {**own("", '#include "chips.h"\n'), "cmake/a.cmake": 'file(WRITE ${OUT}/chips.h "")'},
    "generated header": {**own("", '#include "chips.h"\n'), "cmake/chips.h.in": "@CONFIGS@"},
    "compiled by another operator through a variable": {
        "other/CMakeLists.txt": "set(FROM ../copy)\ntarget_sources(t PRIVATE ${FROM}/op_host/copy_def.cpp)",
    },
    "heir that includes the file": {"heir/op_host/heir.cpp": f'#include "../../{OWN}"\n' + HEIR},
    "include through a header": {
        "inc/base.h": f'#include "../{OWN}"', "heir/op_host/heir.cpp": '#include "inc/base.h"\n' + HEIR,
    },
    "include under another name": {"other/op_host/other.cpp": f'#define Copy Other\n#include "../../{OWN}"'},
    "include by the same name": {"other/op_host/copy.cpp": f'#include "../../{OWN}"'},
    "include that only some builds make": {
        "other/op_host/other.cpp": f'#ifdef MORE\n#define Copy Other\n#include "../../{OWN}"\n#endif',
    },
    "include that the build names": {"other/op_host/other.cpp": "#include SOURCE"},
    "helper of another operator": {
        OWN: HELPER, "other/op_host/other.cpp": "void Fill(OpDef&);" + definition("Fill(*this);", name="Other"),
    },
    "helper behind a helper": {OWN: HELPER, "lib/more.cpp": "void Fill(OpDef&); void More(OpDef& d) { Fill(d); }"},
    "copy from the factory": {"lib/twin.cpp": 'ops::OpDef Twin() { return OpDefFactory::OpDefCreate("Copy"); }'},
    "config beside it": {"copy/op_host/more.cpp": REGISTER},
    "config far away": {"chips/new.cpp": REGISTER},
    "config in some builds": {"chips/new.cpp": f"#if LEVEL > 2\n{REGISTER}#endif"},
    "config by a pasting macro": {
        "inc/add.h": f"#define ADD(a) REGISTER_OP_AICORE_CONFIG(Co##a, ascend950, {CONFIG})",
        "copy/op_host/more.cpp": '#include "add.h"\nADD(py);',
    },
    "config by a missing macro": {"copy/op_host/more.cpp": '#include "generated.h"\nADD_CHIP(Copy);'},
    "config by hand": {"lib/a.cpp": 'int a = (OpConfigRegistry().RegisterOpAICoreConfig("Copy", "ascend950", f), 0);'},
    "config that is not understood": {"chips/new.cpp": "REGISTER_OP_AICORE_CONFIG(Copy, ascend950, Elsewhere);"},
    "config in a header on the build's path": {**own("", '#include "new.h"\n'), "inc/new.h": REGISTER},
    "variable that another file changes": {
        **own("if (wide) {" + NEW_SOC + "}", "bool wide = false;"),
        "lib/a.cpp": "extern bool wide; static bool done = wide = true;",
    },
    "compiled by another operator": {"other/op_host/CMakeLists.txt": f"target_sources(t PRIVATE ../../{OWN})"},
    "source of a generated file": {"cmake/more.cmake": f"configure_file({OWN} other/op_host/copy.cpp COPYONLY)"},
    "missing include in the constructor": own('#include "more.inc"\n'),
    "missing include in angle brackets": own("#include <more.inc>\n"),
    "missing include in a helper": own("More(*this);", 'static void More(OpDef& d) {\n#include "more.inc"\n}\n'),
    "two macros": own(f"#ifdef A\n#ifndef B\n#else\n{NEW_SOC}#endif\n#endif\n", "#ifdef B\n#endif\n"),
    "two macros through a third": own(f"#if defined(C) && B\n{NEW_SOC}#endif\n", "#ifdef A\n#define C\n#endif\n"),
    "too many macros": own(f"int n = 0;\n{COUNTING}if (n == 8) {NEW_SOC}"),
    "default in a condition": own(f"#if NEW >= 9\n{NEW_SOC}#endif\n", DEFAULT % 8),
    "default in the code": own(f"if (NEW) {NEW_SOC}", DEFAULT % "false"),
    "default that CMake overrides": {
        **own(f"if (NEW > 8) {NEW_SOC}", DEFAULT % 8), "copy/CMakeLists.txt": "add_compile_definitions(NEW=9)",
    },
    "default that a script overrides": {
        **own(f"if (NEW > 8) {NEW_SOC}", DEFAULT % 8), "build.sh": "cmake -DCMAKE_CXX_FLAGS=-DNEW=$1",
    },
    "default after a missing header": own(f"if (NEW > 8) {NEW_SOC}", '#include "level.h"\n' + DEFAULT % 8),
    "include that is found by its name alone": {**own('#include "more.inc"\n'), "docs/more.inc": ""},
    "include that a setting of the build chooses": {
        **own('#include "more.inc"\n'), "copy/old/more.inc": "", "copy/new/more.inc": NEW_SOC,
        "copy/CMakeLists.txt": "if(NOT NEW)\ninclude_directories(old)\nelse()\ninclude_directories(new)\nendif()",
    },
    "renamed by the build": {"copy/CMakeLists.txt": "add_compile_definitions(Copy=Other)"},
    "default that a header overrides": {
        **own(f"if (NEW > 8) {NEW_SOC}", '#include "level.h"\n' + DEFAULT % 8), "inc/level.h": "#define NEW 9",
    },
}  # fmt: skip
HARMLESS = {
    "nothing else": {},
    "a declared class with no heir": {OWN: OUT_OF_LINE, "copy/op_host/copy.h": DECLARED},
    "another operator that cannot be read": {"other/op_host/other.cpp": definition("Elsewhere();", name="Other")},
    "a namesake": {"other/op_host/copy_def.cpp": copy_cpp("INT8")},
    "a namesake that cannot be read": {"other/op_host/copy_def.cpp": definition("Elsewhere();")},
    "a helper of the same name": {OWN: HELPER, "other/op_host/other.cpp": HELPER.replace("Copy", "Other")},
    "tiling code": {"copy/op_host/tiling.cpp": '#include "missing.h"\nIMPL_OP_OPTILING(Copy).Tiling(f);'},
    "a config of another operator": {"chips/new.cpp": REGISTER.replace("Copy", "Other")},
    "a config with a proof": {"copy/op_host/more.cpp": REGISTER.replace("typed", "copy")},
    "a SoC under a macro, with a proof": own(f"#ifdef A\n{NEW_SOC.replace('typed', 'copy')}#endif\n"),
    "a default that nothing overrides": own(f"if (NEW > 8) {NEW_SOC}", DEFAULT % 8),
    "a missing header outside the class": own("", '#include "log.h"\nnamespace a {\n#include "b.h"\n}\n'),
    "an include on the build's path": {
        **own('#include "more.inc"\n'), "copy/inc/more.inc": "", "copy/CMakeLists.txt": "include_directories(inc)",
    },
    "a unity build": {"copy/op_host/all.cpp": '#include "copy_def.cpp"'},
}  # fmt: skip


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(files):
        kernels = {"copy/op_kernel/copy.cpp": kernel(), "copy/op_kernel/typed.cpp": kernel("DTYPE_X x;")}
        kernels |= {"other/op_kernel/copy.cpp": kernel("DTYPE_X x;"), "other/ophost/README.md": ""}
        for name, text in {**own(""), **kernels, **files}.items():
            write(tmp_path / name, text)

    return make


def is_edited(capfd, path, *options):
    return f"+++ b/{OWN}" in run(capfd, "suggest", path, "--diff", *options)[1]


@pytest.mark.parametrize("path", [".", OWN])
@pytest.mark.parametrize("name", REACHING)
def test_no_query_reaches_a_kernel_that_was_not_read(name, path, project, capfd):
    os.mkdir(".git")
    project(REACHING[name])
    assert not is_edited(capfd, path)
    assert_refused_because(f"isolation/{name}", binopt.suggest_paths(OWN))


@pytest.mark.parametrize("path", [".", OWN])
@pytest.mark.parametrize("name", HARMLESS)
def test_what_shares_no_code_does_not_block_the_edit(name, path, project, capfd):
    project(HARMLESS[name])
    assert is_edited(capfd, path)


@pytest.mark.parametrize("path", [".", OWN, "other/op_host/copy_def.cpp"])
@pytest.mark.parametrize("kind", ["symbolic", "hard", "directory"])
def test_a_definition_that_is_linked_into_another_operator_is_not_edited(kind, path, project, capfd):
    project({})
    if kind == "directory":
        os.symlink("../copy/op_host", "other/op_host")
    else:
        os.mkdir("other/op_host")
        (os.link if kind == "hard" else os.symlink)(os.path.abspath(OWN), "other/op_host/copy_def.cpp")
    assert "+++" not in run(capfd, "suggest", path, "--diff", "--share", "any")[1]


def test_a_link_from_the_project_next_door_is_found(project, capfd, monkeypatch):
    project({"copy/CMakeLists.txt": "", "other/op_host/CMakeLists.txt": ""})
    os.symlink(f"../../{OWN}", "other/op_host/copy_def.cpp")
    monkeypatch.chdir("copy")
    _, out, err = run(capfd, "suggest", ".", "--diff")
    assert out == "" and "other/op_host/copy_def.cpp is the same file" in " ".join(err.split())


def test_an_heir_in_the_project_next_door_is_found(project, capfd, monkeypatch):
    heir = '#include "../../copy/op_host/copy.h"\n' + HEIR
    project({OWN: OUT_OF_LINE, "copy/op_host/copy.h": DECLARED, "heir/op_host/heir.cpp": heir})
    monkeypatch.chdir("copy")
    assert "+++" not in run(capfd, "suggest", ".", "--diff")[1]


def test_the_project_around_a_submodule_is_searched(project, capfd, monkeypatch):
    project(
        {".git/HEAD": "", ".gitmodules": "", "copy/.git": "gitdir: ../.git/modules/copy", "chips/new.cpp": REGISTER}
    )
    monkeypatch.chdir("copy")
    assert "+++" not in run(capfd, "suggest", ".", "--diff")[1]


def test_an_excluded_operator_is_still_reached(project, capfd):
    project(REACHING["heir that includes the file"])
    assert not is_edited(capfd, ".", "--exclude", "heir")


def test_undefining_the_macro_allows_the_edit(project, capfd):
    project(REACHING["two macros"])
    assert is_edited(capfd, ".", "-U", "A")


def test_check_judges_a_fold_on_a_soc_that_another_file_registers(project, capfd):
    project({OWN: copy_cpp("FLOAT16 BF16", "FLOAT16 FLOAT16"), "copy/op_host/more.cpp": REGISTER})
    for path in (".", OWN):
        _, report = run_json(capfd, "check", path)
        assert [(f["code"], f["soc"]) for f in report["findings"] if f["severity"] == "warning"] == [
            ("fold-seen-by-kernel", "ascend950")
        ]
        assert "config-not-read" not in codes(report)
