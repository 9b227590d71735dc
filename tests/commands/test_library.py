"""The library does what the command line does."""

import json
import os
import subprocess

import pytest
from support import package
from support.lists import entry, library
from support.operators import copy_cpp, kernel, run, write

import binopt
from binopt import BinoptError


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """A library with a build list, an operator project, and a file that cannot be read."""
    library(tmp_path / "tree/listed", [entry("float16"), entry("bfloat16")])
    write(tmp_path / "tree/own/op_host/copy.cpp", copy_cpp())
    write(tmp_path / "tree/own/op_kernel/copy.cpp", kernel())
    write(tmp_path / "tree/far/broken/op.json", "[{")
    monkeypatch.chdir(tmp_path / "tree")
    return tmp_path / "tree"


@pytest.mark.usefixtures("tree")
def test_the_same_json_and_patch_and_an_unreadable_file_is_a_finding(capfd):
    checked, suggested = binopt.check_paths(["."]), binopt.suggest_paths(["."])
    assert [finding.code for finding in checked.findings if finding.severity == "error"] == ["unreadable-input"]
    assert [best.saved for best in suggested.operators] == [2, 1]
    assert checked.to_json() == run(capfd, "check", ".", "--format", "json")[1]
    assert suggested.to_json() == run(capfd, "suggest", ".", "--format", "json")[1]
    assert suggested.diff() == run(capfd, "suggest", ".", "--diff")[1]
    subprocess.run(["git", "apply", "--check"], input=suggested.diff().encode(), check=True)


def test_a_change_of_directory_changes_no_answer(tree):
    (op,) = binopt.load("own")
    before, suggested = binopt.suggest(op), binopt.suggest_paths(["own", "listed"])
    patch = suggested.diff()
    os.chdir(tree / "listed")
    after = binopt.suggest(op)
    assert (after.basis, after.served_by) == ("source", before.served_by)
    assert os.path.samefile(after.edits, tree / before.edits)
    assert suggested.diff() == patch
    assert len(suggested.write()) == 2
    assert [table.built for table in binopt.check_paths([tree / "own", tree / "listed"]).operators] == [1, 1]


def test_write_leaves_a_file_that_changed_meanwhile_and_says_so(tree):
    suggested = binopt.suggest_paths(["own", "listed"])
    changed = write(tree / "own/op_host/copy.cpp", copy_cpp() + "// mine\n")
    with pytest.raises(BinoptError, match="1 other file written"):
        suggested.write()
    assert changed.read_text() == copy_cpp() + "// mine\n"


@pytest.mark.usefixtures("tree")
@pytest.mark.parametrize(
    ("options", "savings"),
    [
        ({"routes": ["launcher"]}, [0, 0]),
        ({"min_saving": 2}, [2]),
        ({"mechanism": "dtype_byte"}, [0, 0]),
        ({"exclude": ["own"]}, [1]),
        ({"op": ["Copy"], "share": "x:none"}, [0, 0]),
    ],
)
def test_options_choose_a_part_of_the_change(options, savings):
    suggested = binopt.suggest_paths(".", **options)
    assert [
        each["binaries_now"] - each["binaries_after"] for each in json.loads(suggested.to_json())["operators"]
    ] == savings
    assert suggested.diff().count("+++ ") == sum(map(bool, savings))


@pytest.mark.usefixtures("tree")
@pytest.mark.parametrize(
    "call",
    [
        lambda: binopt.check_paths(7),
        lambda: binopt.check_paths([]),
        lambda: binopt.check_paths([b"own"]),
        lambda: binopt.check_paths("own", shares=["any"]),
        lambda: binopt.check_paths("own", share=[1]),
        lambda: binopt.check_paths("own", soc=910),
        lambda: binopt.check_paths("own", jobs=-1),
        lambda: binopt.check_paths("own", routes=["aclnn"]),
        lambda: binopt.suggest_paths("own", time_limit="1"),
        lambda: binopt.suggest_paths("own", trust_objects="no"),
        lambda: binopt.suggest_paths("own", mechanism=["width"]),
        lambda: binopt.suggest_paths("own", objects=3),
        lambda: binopt.load(None),
        lambda: binopt.audit(None),
        lambda: binopt.check(binopt.load("own")),
        lambda: binopt.check(*binopt.load("own"), since="HEAD"),
        lambda: binopt.column_graph(*binopt.load("own"), "ascend1"),
        lambda: binopt.Tensor("x", 3),
        lambda: binopt.Operator("Copy", ["x"]),
    ],
)
def test_a_wrong_argument_is_a_binopt_error(call):
    with pytest.raises(BinoptError) as failure:
        call()
    assert failure.value.finding.code == "bad-setting"


@pytest.mark.usefixtures("tree")
def test_a_build_and_a_pasted_error_as_calls(capfd):
    planned = binopt.build("own", dry_run=True)
    assert planned.to_json() == run(capfd, "build", "own", "--dry-run", "--format", "json")[1]
    (finding,) = binopt.explain_error("own", "Cannot find bin of op Copy, integral key 0/1/|int8/ND/int8/ND/.")
    assert finding.code == "lookup-not-declared"


def test_an_audit_serves_as_objects_after_a_change_of_directory(tmp_path, monkeypatch):
    built = (package.kernel("Copy", {"x": name}, {"y": name}, code=name.encode()) for name in ("float16", "bfloat16"))
    package.write_wheel(tmp_path / "p.whl", package.installed("copy", *built))
    write(tmp_path / "copy/op_host/copy.cpp", copy_cpp("FLOAT16 BF16", asks="FLOAT16 FLOAT16"))
    monkeypatch.chdir(tmp_path)
    audit = binopt.audit("p.whl")
    monkeypatch.chdir(tmp_path / "copy")
    findings = binopt.check_paths(".", objects=audit).findings
    assert [finding.code for finding in findings if finding.severity != "note"] == ["fold-objects-differ"]


def test_an_operator_for_a_cpu_is_a_note(tmp_path):
    text = copy_cpp(socs=()).replace("{\nthis->Input", "{\nthis->AICPU();\nthis->Input")
    checked = binopt.check_paths(write(tmp_path / "copy_aicpu_def.cpp", text))
    assert (checked.operators, [finding.code for finding in checked.findings]) == ((), ["cpu-operator"])
