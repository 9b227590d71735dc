"""`binopt.lock` holds a proof for as long as the code is the same, wherever it lies and however it is spaced."""

import json
import shutil
from pathlib import Path

import pytest
from support import ROOT
from support.compiled import FLAGS, HEADERS, files, kernel, needs_clang, own_cache, project, replace_in  # noqa: F401
from support.operators import codes, run, run_json, write

import binopt
from binopt.evidence.compiled import clang

pytestmark = needs_clang


@pytest.fixture
def locked(folded, capsys, monkeypatch):
    assert run(capsys, "check", *FLAGS, "--record")[0] == 0
    monkeypatch.setenv(clang.VARIABLE, "no-such-compiler")
    return folded


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_the_lock_serves_without_a_compiler_however_the_files_are_saved(encoding, folded, capsys):
    header = folded / "op_kernel/move.h"
    text = "// 搬运数据，不做任何计算\n" + header.read_text()
    header.write_text(text, encoding, newline="\r\n")
    run(capsys, "check", *FLAGS, "--record")
    header.write_text(text, "utf-8")
    status, report = run_json(capsys, "check", shutil.copytree(folded, folded.parent / "elsewhere"))
    assert (status, codes(report), report["operators"][0]["basis"]) == (0, [], "compiled")


CHANGES = {
    "op_kernel/move.h has changed": lambda: replace_in(Path.cwd() / "op_kernel/move.h", "x[1]", "x[1] + 1"),
    "options, tensors or tiling structs": lambda: write(
        Path.cwd() / "op_kernel/CMakeLists.txt", "add_ops_compile_options(ALL OPTIONS -DMove=Add)"
    ),
    "now includes op_kernel/kernel_operator.h": lambda: write(Path.cwd() / "op_kernel/kernel_operator.h", "int a;"),
    "move.h": lambda: (Path.cwd() / "op_kernel/move.h").unlink(),
    "the kernel proves nothing now": lambda: write(Path.cwd() / "op_kernel/copy.cpp", "// to do\n"),
    "its entry was edited": lambda: replace_in(Path.cwd() / "binopt.lock", "x=int32/ND", "x=int32/NC"),
}


@pytest.mark.parametrize("cause", CHANGES)
def test_a_stale_proof_does_not_count_and_says_why(cause, locked, capsys):
    CHANGES[cause]()
    status, report = run_json(capsys, "check")
    assert (status, report["operators"][0]["basis"]) == (1, "unproven")
    assert [cause in each["message"] for each in report["findings"] if each["code"] == "lock-stale"] == [True]


@pytest.mark.parametrize("change", [{"types": "FLOAT UINT32"}, {"output": ".InitValue(0)"}])
def test_the_lock_proves_no_more_than_was_compiled(change, locked, capsys):
    project(locked, (locked / "op_kernel/copy.cpp").read_text(), asks="FLOAT FLOAT", **change)
    assert codes(run_json(capsys, "check")[1], "warning") == ["fold-seen-by-kernel"]


@pytest.mark.parametrize(
    "text", ["<<<<<<< HEAD\n", "[]", '{"version": 3, "proofs": {}}', '{"version": 2, "proofs": {"a": 1}}']
)
def test_a_lock_that_cannot_be_read_is_reported_and_kept(text, folded, capsys):
    write(folded / "binopt.lock", text)
    assert set(codes(run_json(capsys, "check")[1], "warning")) == {"lock-unreadable", "fold-seen-by-kernel"}
    before = files(folded)
    assert (run(capsys, "check", *FLAGS, "--record")[0], files(folded)) == (2, before)


def test_one_lock_holds_each_operator_and_loses_a_proof_that_no_fold_needs(tmp_path):
    (tmp_path / ".git").mkdir()
    folders = [project(tmp_path / name, kernel("")) for name in "ab"]
    options = {"compile": True, "headers": HEADERS}

    def names():
        return list(json.loads((tmp_path / "binopt.lock").read_text())["proofs"])

    for folder in folders:
        binopt.suggest_paths(folder, **options).write()
    assert names() == ["a Copy ascend910b", "b Copy ascend910b"]
    assert binopt.check_paths(tmp_path).findings == ()
    binopt.check_paths(project(folders[0], kernel("")), record=True, **options).write()
    assert names() == ["b Copy ascend910b"]


def entries():
    return json.loads(Path("binopt.lock").read_text())["proofs"]


def warnings(capsys, *arguments):
    return codes(run_json(capsys, "check", "--strict", *arguments)[1], "warning")


def test_comments_and_spacing_leave_a_proof_standing(locked, capsys):
    before = entries()
    replace_in(locked / "op_kernel/move.h", "{ y[1] = x[1]; }", "\n{\n    y[1]=x[1];  // typo fix\n}")
    replace_in(locked / "op_kernel/copy.cpp", "#include", "/* Copies. */\n\n#include")
    assert warnings(capsys) == []
    run(capsys, "check", "--record")
    assert entries() == before


def test_an_option_that_becomes_settable_makes_a_proof_stale(folded, capsys):
    replace_in(folded / "op_kernel/move.h", "y[1] = x[1];", "\n#if MODE\ny[1] += x[1];\n#endif\n")
    build = write(folded / "op_kernel/CMakeLists.txt", "set(M 0)\nadd_ops_compile_options(ALL OPTIONS -DMODE=${M})\n")
    run(capsys, "check", *FLAGS, "--record")
    assert (warnings(capsys), len(entries())) == ([], 1)
    replace_in(build, "set(M 0)", 'set(M 0 CACHE STRING "")')
    assert set(warnings(capsys)) == {"lock-stale", "fold-seen-by-kernel"}


@pytest.fixture
def library(tmp_path, monkeypatch, capsys):
    """Two operators of one name, whose kernels differ, with one lock."""
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    for at, name in enumerate("ab"):
        project(tmp_path / name, kernel(f"y[1] = x[{at}];"), asks="FLOAT FLOAT")
    assert run(capsys, "check", *FLAGS, "--record")[0] == 0
    monkeypatch.setenv(clang.VARIABLE, "no-such-compiler")
    return tmp_path


@pytest.mark.parametrize("path", [".", "far/away"])
def test_a_moved_operator_keeps_its_proof(path, library, capsys):
    shutil.move("a", "far/away")
    assert warnings(capsys) == []
    assert run(capsys, "check", path, "--record")[0] == 0
    assert (list(entries()), warnings(capsys)) == (["b Copy ascend910b", "far/away Copy ascend910b"], [])


def test_a_moved_operator_that_changed_has_a_stale_proof_which_no_record_can_replace(library, capsys):
    replace_in(Path(shutil.move("a", "c")) / "op_kernel/copy.cpp", "y[1] =", "y[1] +=")
    assert set(warnings(capsys)) == {"lock-stale", "fold-seen-by-kernel"}
    run(capsys, "check", "--record")
    assert ("a Copy ascend910b" in entries(), "lock-stale" in warnings(capsys)) == (True, True)


def test_a_namesake_with_other_code_borrows_nothing(library, capsys):
    project(library / "c", kernel("y[1] += x[0];"), asks="FLOAT FLOAT")
    assert warnings(capsys) == ["fold-seen-by-kernel"]


GONE = {
    "directory": lambda: shutil.rmtree("a"),
    "name": lambda: write(path := Path("a/op_host/copy.cpp"), path.read_text().replace("Copy", "Other")),
    "soc": lambda: replace_in(Path("a/op_host/copy.cpp"), "ascend910b", "ascend310p"),
}


@pytest.mark.parametrize("what", GONE)
def test_the_entry_of_an_operator_that_is_gone_is_dropped(what, library, capsys):
    GONE[what]()
    run(capsys, "check", "--record")
    assert list(entries()) == ["b Copy ascend910b"]


@pytest.mark.parametrize("part", [["b"], ["--exclude", "c"], ["--op", "Other"]], ids=str)
def test_a_run_over_a_part_drops_nothing(part, library, capsys):
    write(library / "other/op_host/other.cpp", (library / "a/op_host/copy.cpp").read_text().replace("Copy", "Other"))
    shutil.move("a", "c")
    run(capsys, "check", *part, "--record")
    assert warnings(capsys, "c") == []


@pytest.fixture
def released(tmp_path, monkeypatch):
    """With the lock that binopt 0.1 wrote."""
    shutil.copytree(ROOT / "tests/data/lock-version-1", tmp_path, dirs_exist_ok=True)
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(clang.VARIABLE, "no-such-compiler")
    return tmp_path


def test_a_lock_of_version_1_counts_and_the_next_record_renews_it(released, capsys):
    before = entries()
    assert warnings(capsys, "plain") == []
    assert run(capsys, "suggest", "plain", "--diff")[1] == ""
    shutil.move("plain", "moved")
    assert run(capsys, "check", "moved", "--record")[0] == 0
    after = entries()
    assert after.pop("moved Copy ascend910b")["classes"] == before.pop("plain Copy ascend910b")["classes"]
    assert after == before
    replace_in(released / "moved/op_kernel/copy.cpp", "#include", "// typo fix\n#include")
    assert warnings(capsys, "moved") == []


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("op_kernel/copy.cpp", "y[0] =", "y[0] +=", "op_kernel/copy.cpp has changed"),
        ("op_host/copy.cpp", '"y"', '"z"', "tensors or tiling structs have changed"),
    ],
)
def test_a_lock_of_version_1_goes_stale_too(name, old, new, cause, released, capsys):
    replace_in(released / "plain" / name, old, new)
    assert cause in run(capsys, "check", "plain")[1]


@pytest.mark.parametrize(
    ("folder", "reason"),
    [
        ("filtered", "but the kernel has its tiling keys filtered by ASCENDC_TPL_INPUT"),
        ("switched", "did not try every value of DETERMINISTIC_MODE"),
    ],
)
def test_the_false_proofs_of_version_1_do_not_count(folder, reason, released, capsys):
    status, report = run_json(capsys, "check", folder)
    assert (status, report["operators"][0]["basis"]) == (1, "unproven")
    assert "fold-seen-by-kernel" in codes(report)
    assert any(reason in finding["message"] for finding in report["findings"])


@pytest.mark.parametrize("code", ["x[1] + 1", "x[1] +", '\n#include "gone.h"\nx[1]'])
def test_a_fold_that_is_not_proven_again_is_accepted_only_by_a_plain_record(code, folded, capsys):
    run(capsys, "check", *FLAGS, "--record")
    replace_in(folded / "op_kernel/move.h", "x[1]", code)
    before = files(folded)
    status, report = run_json(capsys, "check", *FLAGS, "--record")
    assert (status, codes(report, "error"), files(folded)) == (1, ["proof-lost"], before)
    run(capsys, "check", "--record")
    assert (run(capsys, "check", *FLAGS, "--record")[0], entries(), warnings(capsys)) == (0, {}, [])


def test_a_fold_is_not_written_if_the_lock_cannot_take_its_proof(tmp_path):
    write(project(tmp_path, kernel("")) / "binopt.lock", "<<<<<<< HEAD\n")
    run = binopt.suggest_paths(tmp_path, compile=True, headers=HEADERS)
    (refusal,) = (each for each in run.findings if each.code == "write-refused")
    assert ("its proof cannot be" in refusal.message, run.diff()) == (True, "")
