"""`check FILE`: the operators that depend on a file."""

import random
import shlex
import subprocess
from pathlib import Path

import pytest
from support import ROOT
from support.operators import codes, copy_cpp, copy_json, kernel, run_json, write
from support.project import USES_TYPE, add_operator, problems

import binopt

ALL = {"One", "Two", "Three"}


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()
    add_operator("math/one", includes=["util.h", "../../../common/outer.h"])
    add_operator("math/two", includes=["util.h", "../one/shared.h"])  # as the build stages it
    path = add_operator("nn/three")
    path.write_text('#include "../../../common/types.inc"\n' + path.read_text())
    for name in ("math/one/op_kernel/util.h", "math/two/op_kernel/util.h", "math/one/op_kernel/shared.h"):
        write(Path(name), "")
    write(Path("common/outer.h"), '#if 0\n#  include "stub/middle.tpp"\n#endif')
    write(Path("common/stub/middle.tpp"), '#include "../inner.h"')
    for name in ("common/inner.h", "common/types.inc", "common/unused.h", "CMakeLists.txt", "math/CMakeLists.txt"):
        write(Path(name), "")
    for name in ("one", "two"):
        write(Path(f"math/{name}/CMakeLists.txt"), "")


def reached(*paths, **options):
    return {table.op for table in binopt.check_paths(paths, **options).operators}


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("math/one/op_kernel/one.cpp", None, {"One"}),
        ("math/one/op_kernel/util.h", None, {"One"}),
        ("math/one/op_kernel/shared.h", None, {"One", "Two"}),
        ("common/inner.h", None, {"One"}),
        ("common/types.inc", None, {"Three"}),
        ("math/two/op_host/config/ascend310p/two_binary.json", "{}", {"Two"}),
        ("math/two/op_host/config/ascend310p/two_simplified_key.ini", "", {"Two"}),
        ("math/two/CMakeLists.txt", None, {"Two"}),
        ("math/CMakeLists.txt", None, {"One", "Two"}),
        ("CMakeLists.txt", None, ALL),
        ("cmake/func.cmake", "", ALL),
        ("scripts/ascendc_config.json", "[]", ALL),
        ("math/binopt.toml", "", {"One", "Two"}),
        ("binopt.lock", "", ALL),
        ("api/calls.cpp", "ADD_TO_LAUNCHER_LIST_AICORE(Three, x);", ALL),
    ],
)
def test_each_kind_of_file(path, text, expected, monkeypatch):
    file = (Path(path) if text is None else write(Path(path), text)).resolve()
    assert reached(path) == reached(path, skip_unrelated=True) == expected
    monkeypatch.chdir("nn")
    assert reached(file) == expected


def test_a_kernel_that_is_reached_through_settings_cmake_or_a_link():
    write(Path("flat/k.cpp"), kernel())
    write(Path("binopt.toml"), '[operators.three]\nkernel = "flat/k.cpp"')
    write(Path("math/two/CMakeLists.txt"), "add_ops_compile_options(Two OPTIONS -include ${ROOT}/common/unused.h)")
    write(Path("CMakeLists.txt"), "set(SOURCES ${ROOT}/other/op_api/unused.h my_unused.h)")
    Path("nn/three/op_kernel/more").symlink_to("../../../math/one/op_kernel")
    assert (reached("flat/k.cpp"), reached("common/unused.h")) == (
        ALL,
        ALL,
    )  # settings and options may be for any operator
    assert reached("math/one/op_kernel/util.h") == {"One", "Three"}


@pytest.mark.parametrize("seed", range(3))
def test_no_operator_that_the_compiler_names_is_missed(seed):
    chance = random.Random(seed)
    headers = [f"{folder}/{name}.h" for folder in ("inc", "inc/sub", "math/one/op_kernel") for name in "abc"]
    kernels = {path.stem.title(): path for path in Path().glob("*/*/op_kernel/*.cpp")}
    for path in (*map(Path, headers), *kernels.values()):
        spellings = [f"{'../' * (len(path.parts) - 1)}{each}" for each in headers] + ["a.h", "b.h", "sub/c.h"]
        write(
            path,
            "#pragma once\n" + "".join(f'#include "{each}"\n' for each in chance.sample(spellings, 2)) + f"// {path}",
        )
    for name, path in kernels.items():
        _, _, *used = subprocess.check_output(["g++", "-MM", "-w", "-Iinc", path], text=True).replace("\\", "").split()
        assert used and all(name in reached(header) for header in used)


def test_the_hook_fails_on_a_broken_fold_and_on_no_file_that_is_unrelated(capsys):
    (entry,) = (line for line in (ROOT / ".pre-commit-hooks.yaml").read_text().splitlines() if "entry:" in line)
    flags = shlex.split(entry.partition("binopt check")[2])
    write(Path("binopt.toml"), 'exclude = ["legacy"]')
    unrelated = {"nn/legacy/bad/op.json": "[{", "tests/x_def.cpp": "OP_ADD(", "a/b_def.cpp": ""}
    for name, text in unrelated.items():
        write(Path(name), text)
    assert run_json(capsys, "check", *flags, "common/unused.h", *unrelated) == (0, {"operators": [], "findings": []})
    add_operator("nn/three", asks="BF16 BF16 BF16", body=USES_TYPE)
    assert problems(capsys, *flags, "nn/three/op_kernel/three.cpp") == (1, [("fold-seen-by-kernel", "Three")])


def test_a_changed_prototype_stays_superseded_for_the_hook():
    write(Path("copy/op_host/copy.cpp"), copy_cpp())
    write(Path("copy/op.json"), copy_json())
    assert [t.path for t in binopt.check_paths("copy/op.json", skip_unrelated=True).operators] == [
        "copy/op_host/copy.cpp"
    ]


def test_a_file_that_nothing_uses_is_an_error(capsys, tmp_path_factory):
    status, report = run_json(capsys, "check", "common/unused.h")
    assert (status, codes(report)) == (2, ["not-an-operator"])
    assert problems(capsys, write(tmp_path_factory.mktemp("alone") / "a.cpp", "int a;")) == (
        2,
        [("not-an-operator", None)],
    )


def test_a_script_that_writes_include_lines_does_not_make_a_kernel_reach_every_operator():
    write(Path("cmake/headers.cmake"), 'set(text "${text}#include \\"${name}\\"\\n")')
    assert reached("math/one/op_kernel/one.cpp") == {"One"}
