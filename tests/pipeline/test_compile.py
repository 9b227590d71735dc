"""`--compile` on the command line, its cache, and `binopt.lock`."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import ROOT
from support.compiled import FLAGS, HEADERS, kernel, needs_clang, own_cache, project, suggested  # noqa: F401
from support.operators import codes, run, run_json, write

import binopt
from binopt.evidence.compiled import clang


@pytest.fixture
def folded(tmp_path, monkeypatch):
    """int32 runs on the float32 binary of a kernel that has a header."""
    folder = project(tmp_path / "copy", kernel("Move(x, y);", '\n#include "move.h"\n'), asks="FLOAT FLOAT")
    write(folder / "op_kernel/move.h", "template <class E> void Move(E* x, E* y) { y[1] = x[1]; }\n")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def locked(folded, capsys, monkeypatch):
    assert run(capsys, "check", *FLAGS, "--record")[0] == 0
    monkeypatch.setenv(clang.VARIABLE, "no-such-compiler")
    return folded


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_without_the_flag_a_note_says_what_it_might_decide(tmp_path):
    best = suggested(project(tmp_path, kernel(""), "FLOAT INT32 UINT32 INT8"), compile=False, headers=None)
    (note,) = [finding for finding in best.findings if finding.code == "compile-possible"]
    assert (best.binaries_after, note.message.startswith("up to 2 more binaries")) == (4, True)


def test_a_missing_compiler_stops_the_run_and_says_how_to_get_one(folded, capsys):
    status, report = run_json(capsys, "check", *FLAGS, "--clang", "true")
    assert (status, codes(report)) == (2, ["compiler-missing"])
    assert "apt install clang" in report["findings"][0]["help"]


@needs_clang
def test_missing_headers_stop_the_run_and_say_how_to_get_them(folded, capsys):
    status, report = run_json(capsys, "check", "--compile", "--headers", folded)
    assert (status, codes(report)) == (2, ["headers-missing"])
    assert "asc-devkit" in report["findings"][0]["help"]


@needs_clang
def test_check_writes_nothing_unless_it_is_asked_to(folded, capsys):
    assert codes(run_json(capsys, "check")[1], "warning") == ["fold-seen-by-kernel"]
    status, report = run_json(capsys, "check", *FLAGS)
    assert (status, codes(report), report["operators"][0]["basis"]) == (0, ["lock-missing"], "compiled")
    run(capsys, "suggest", ".", *FLAGS)
    assert sorted(path.name for path in folded.iterdir()) == ["op_host", "op_kernel"]


@needs_clang
def test_a_second_run_compiles_nothing_until_a_file_changes(folded, monkeypatch):
    assert suggested(folded).basis == "compiled"
    runs, real = [], clang.Clang.run
    monkeypatch.setattr(clang.Clang, "run", lambda *arguments: runs.append(1) or real(*arguments))
    assert (suggested(folded).basis, runs) == ("compiled", [])
    replace_in(folded / "op_kernel/move.h", "x[1]", "x[1] + x[2]")
    assert suggested(folded).basis == "unproven"


@needs_clang
def test_a_change_of_the_vendors_headers_is_not_served_from_the_cache(tmp_path):
    headers = shutil.copytree(HEADERS, tmp_path / "headers")
    folder = project(tmp_path / "copy", kernel("tile.SetValue(1, x[1]);"))
    assert suggested(folder, headers=headers).binaries_after == 1
    replace_in(headers / "kernel_operator.h", "const { start[at] = value; }", "const { start[at] += value; }")
    assert suggested(folder, headers=headers).binaries_after == 2


@needs_clang
def test_a_compile_that_takes_too_long_is_stopped(tmp_path, monkeypatch):
    slow = "template <int n, long k> int f = f<n - 1, 2 * k> + f<n - 1, 2 * k + 1>; template <long k> int f<0, k> = 1;"
    monkeypatch.setattr(clang, "SECONDS", 1)
    best = suggested(project(tmp_path, kernel("(void)f<40, 1>;", slow)))
    assert any("clang was stopped" in finding.message for finding in best.findings)


@needs_clang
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
    "its entry was edited": lambda: replace_in(Path.cwd() / "binopt.lock", "x=int32/ND", "x=int32/NC"),
}


@needs_clang
@pytest.mark.parametrize("cause", CHANGES)
def test_a_stale_proof_does_not_count_and_says_why(cause, locked, capsys):
    CHANGES[cause]()
    status, report = run_json(capsys, "check")
    assert (status, report["operators"][0]["basis"]) == (1, "unproven")
    assert [cause in each["message"] for each in report["findings"] if each["code"] == "lock-stale"] == [True]


@needs_clang
@pytest.mark.parametrize("change", [{"types": "FLOAT UINT32"}, {"output": ".InitValue(0)"}])
def test_the_lock_proves_no_more_than_was_compiled(change, locked, capsys):
    project(locked, (locked / "op_kernel/copy.cpp").read_text(), asks="FLOAT FLOAT", **change)
    assert codes(run_json(capsys, "check")[1], "warning") == ["fold-seen-by-kernel"]


@needs_clang
@pytest.mark.parametrize("text", ["<<<<<<< HEAD\n", "[]", '{"version": 2, "proofs": {}}'])
def test_a_lock_that_cannot_be_read_is_reported_and_kept(text, folded, capsys):
    write(folded / "binopt.lock", text)
    assert set(codes(run_json(capsys, "check")[1], "warning")) == {"lock-unreadable", "fold-seen-by-kernel"}
    assert run(capsys, "check", *FLAGS, "--record")[0] == 2
    assert (folded / "binopt.lock").read_text() == text


@needs_clang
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


@needs_clang
def test_the_walk_through_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    for folder in ("kernels/take_even", "tests/ascendc/device"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    text = "".join(
        re.findall(r"^```shell-session\n(.*?)^```", (ROOT / "docs/guides/build.md").read_text(), re.M | re.S)
    )
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M)
    assert len(steps) > 3
    for command, expected in steps:
        program, *arguments = shlex.split(command)
        if program == "sed":
            replace_in(tmp_path / arguments[-1], *arguments[1].split("/")[1:3])
        else:
            out = run(capsys, *arguments)[1]
            assert re.fullmatch(".*".join(map(re.escape, expected.strip().split("..."))) + ".*", out, re.S), out
