"""`--compile` on the command line, and its cache."""

import re
import shlex
import shutil

import pytest
from support import ROOT
from support.compiled import FLAGS, HEADERS, kernel, needs_clang, own_cache, project, replace_in, suggested  # noqa: F401
from support.operators import codes, run, run_json

from binopt.evidence.compiled import clang


@pytest.mark.parametrize(("types", "notes"), [("FLOAT INT32 INT8", 1), ("FLOAT INT8", 0)])
def test_without_the_flag_a_note_says_where_it_might_help(types, notes, tmp_path):
    best = suggested(project(tmp_path, kernel(""), types), compile=False, headers=None)
    assert [finding.code for finding in best.findings].count("compile-possible") == notes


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
    runs, real = [], clang.Runner.compile
    monkeypatch.setattr(clang.Runner, "compile", lambda *arguments: runs.append(1) or real(*arguments))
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
def test_a_kernel_that_computes_is_found_out_by_one_instance_of_its_template(tmp_path, monkeypatch):
    keys = (
        "ASCENDC_TPL_ARGS_DECL(Copy, ASCENDC_TPL_UINT_DECL(mode, 8, ASCENDC_TPL_UI_RANGE, 1, 0, 29)); "
        "ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_RANGE, 1, 0, 29)));"
    )
    printed, real = [], clang.Runner.compile
    monkeypatch.setattr(clang.Runner, "compile", lambda *arguments: printed.append(real(*arguments)) or printed[-1])

    def instances(name, body):
        printed.clear()
        assert suggested(project(tmp_path / name, kernel(body, keys, "template <int mode>"))).binaries_after == 2
        return {text.count("\n@binopt_entry_") for text in printed} - {0}

    assert instances("all", "y[1] = x[1] + x[2];") == {1}
    assert instances("first", "if constexpr (mode == 0) { y[1] = x[1] + x[2]; }") == {1, 8, 30}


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
