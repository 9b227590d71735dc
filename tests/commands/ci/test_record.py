"""`--record`: what is accepted, what is not, and what becomes of the settings file."""

import re
import shutil
from pathlib import Path

import pytest
from support.operators import codes, copy_json, run, run_json, write
from support.project import USES_TYPE, add_operator, problems

import binopt

ONE_FOLD, TWO_FOLDS = "FLOAT16 FLOAT16 INT16", "FLOAT16 FLOAT16 FLOAT16"
SETTINGS, CLEAN = Path("binopt.toml"), (0, [])
SEEN = (1, [("fold-seen-by-kernel", "Old")])


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()
    add_operator("old", asks=ONE_FOLD, body=USES_TYPE)


def test_a_record_accepts_one_fold_wherever_it_moves_and_allows_no_other(capsys):
    assert (problems(capsys), problems(capsys, "--record"), problems(capsys)) == (SEEN, CLEAN, CLEAN)
    assert re.sub("[0-9a-f]{16}", "DIGEST", SETTINGS.read_text().partition("\n")[2]) == (
        '[[accepted]]\npath = "old/op_host/old_def.cpp"\nop = "Old"\nsoc = "ascend910b"\ncode = "fold-seen-by-kernel"\n'
        'folds = [\n    "x=bfloat16 as float16, y=bfloat16 as float16",\n]\n'
        'kernel = [\n    "op_kernel/old.cpp: DIGEST",\n]\n'
    )
    (op,) = binopt.load("old")
    assert (binopt.check(op).findings, binopt.suggest(op).saved) == ((), 0)
    add_operator("old", "INT16 BF16 FLOAT16", "INT16 FLOAT16 FLOAT16", "\n" + USES_TYPE)
    assert problems(capsys) == CLEAN
    add_operator("old", asks=TWO_FOLDS, body=USES_TYPE)
    assert [f.columns for f in binopt.check_paths().findings if f.severity == "warning"] == [(2,)]
    add_operator("old", asks=ONE_FOLD, body=USES_TYPE, socs=("ascend950",))
    assert problems(capsys) == SEEN


def test_another_operator_of_the_same_name_is_not_covered(capsys):
    problems(capsys, "--record")
    shutil.copytree("old", "experimental/old")
    assert (problems(capsys), problems(capsys, "--record"), problems(capsys)) == (SEEN, CLEAN, CLEAN)


@pytest.mark.parametrize("includes", [[], ["gone/absent.h"]], ids=["proven", "unproven"])
def test_a_kernel_edit_still_breaks_a_fold(capsys, includes):
    add_operator("old", asks=ONE_FOLD, includes=includes)
    assert (problems(capsys, "--record"), problems(capsys, "--strict")) == (CLEAN, CLEAN)
    add_operator("old", asks=ONE_FOLD, body=USES_TYPE)
    assert problems(capsys) == SEEN


def test_a_none_and_an_error_are_never_accepted(capsys):
    problems(capsys, "--record")
    SETTINGS.write_text(SETTINGS.read_text() + '[operators.Old]\nshare = ["x:none"]\n')
    write(Path("bad/op.json"), "[{")
    expected = (2, [("fold-forbidden", "Old"), ("unreadable-input", None)])
    assert (problems(capsys), problems(capsys, "--record"), problems(capsys)) == (expected,) * 3


def test_other_warnings_are_accepted_by_the_types_of_their_columns(capsys):
    write(Path("plain/op.json"), copy_json("int8 uint8 bool", query="int8 int32 bool"))
    assert {"query-not-declared", "query-saves-nothing"} <= set(codes(run_json(capsys, "check")[1]))
    problems(capsys, "--record")
    write(Path("plain/op.json"), copy_json("uint8 int8 bool", query="int32 int8 bool"))
    assert problems(capsys) == CLEAN
    write(Path("plain/op.json"), copy_json("uint8 int8 bool", query="uint8 int32 bool"))
    assert problems(capsys) == (1, [("query-not-declared", "Copy")])


def test_stale_records_go_but_only_where_the_run_has_looked(capsys):
    for name in ("gone", "mended"):
        add_operator(name, asks=ONE_FOLD, body=USES_TYPE)
    problems(capsys, "--record")
    everything = SETTINGS.read_text()
    shutil.rmtree("gone")
    add_operator("mended")
    for options in (["old"], ["--op", "Old"], ["--ignore", "fold-seen-by-kernel"], ["old/op_kernel/old.cpp"]):
        assert (problems(capsys, "--record", *options), SETTINGS.read_text()) == (CLEAN, everything)
    write(Path("old/op_host/old_def.cpp"), "OP_ADD(Old); /*")
    problems(capsys, "--record")
    assert [line for line in SETTINGS.read_text().splitlines() if line.startswith("op")] == ['op = "Old"']


@pytest.mark.parametrize(("name", "head"), [("binopt.toml", ""), ("pyproject.toml", "[tool.binopt]\n")])
@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gb18030", "\r\n"), ("utf-16", "\n")]
)
def test_comments_and_layout_stay(capsys, name, head, encoding, end):
    def save(text):
        Path(name).write_bytes(text.replace("\n", end).encode(encoding))
        return Path(name).read_bytes()

    start = save(f"# 设置\n{head}ignore   = [ 'equal-columns' ]  # why")
    problems(capsys, "--record")
    assert Path(name).read_bytes().startswith(start)
    text = Path(name).read_text(encoding).replace('float16",\n', 'float16",  # checked\n')
    text += f"\n# about Old\n[{'tool.binopt.' * bool(head)}operators.Old]\nignore = []\n"
    commented = save(text)
    assert (run_json(capsys, "check", "--record")[1]["written"], Path(name).read_bytes()) == ([], commented)
    add_operator("old", asks=TWO_FOLDS, body=USES_TYPE)
    problems(capsys, "--record")
    added = text.replace("checked\n", 'checked\n    "x=int16 as float16, y=int16 as float16",\n')
    assert Path(name).read_bytes() == save(added)
    add_operator("old")
    problems(capsys, "--record")
    assert "accepted]]" not in (left := Path(name).read_text(encoding)) and "# about Old\n[" in left


def test_records_in_another_layout_are_read_but_not_damaged(capsys):
    text = 'accepted = [{path = "gone.json", code = "likely-typo"}]\n'
    SETTINGS.write_text(text)
    assert (problems(capsys, "--record"), SETTINGS.read_text()) == ((2, [("write-failed", None)]), text)


def test_each_operator_is_recorded_in_the_file_in_force(capsys, monkeypatch):
    add_operator("inner/own", asks=ONE_FOLD, body=USES_TYPE)
    write(Path("inner/binopt.toml"), "")
    planned = binopt.check_paths(record=True)
    assert (planned.diff().count("+[[accepted]]"), SETTINGS.exists()) == (2, False)
    assert planned.write() == ["binopt.toml", "inner/binopt.toml"]
    monkeypatch.chdir("old")
    assert problems(capsys, "..") == CLEAN


def test_suggest_records_the_folds_that_it_makes_from_a_share_and_no_others(capsys):
    add_operator("new", body=USES_TYPE)
    add_operator("proven")
    status, out, _ = run(capsys, "suggest", ".", "--share", "bf16-as-fp16", "--write", "--record")
    assert (status, "Recorded 1 fold" in out, problems(capsys, "--strict")) == (0, True, SEEN)
    assert "Proven" not in SETTINGS.read_text()


def test_without_record_suggest_says_that_check_will_reject_the_edit(capsys):
    add_operator("new", body=USES_TYPE)
    status, out, _ = run(capsys, "suggest", "new", "--share", "any", "--write")
    assert (status, "the next `binopt check` will reject" in out, SETTINGS.exists()) == (0, True, False)
    assert problems(capsys, "new") == (1, [("fold-seen-by-kernel", "New")])
    assert run(capsys, "suggest", "new", "--record")[0] == 2
