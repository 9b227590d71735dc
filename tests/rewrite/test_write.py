"""`--write` and `--diff`: the smallest edit, and nothing of the user's lost."""

import errno
import json
import os
import signal
import subprocess

import pytest
from support.operators import copy_cpp, copy_json, run, run_json, write

import binopt
from binopt.rewrite.edits import Edit, apply_edit

ONE_LINE = '[{"op":"A","input_desc":[{"name":"x","format":["ND"],"type":["fp16","bf16"]}]}]'
COMMENTED = """[{"op": "A", "input_desc": [{
\t"name": "x",
\t"type": ["fp16", "bf16"], // 两种类型
\t"format": ["ND"],
}]}]
"""


def test_the_query_is_laid_out_and_spelled_like_its_list(tmp_path, capsys):
    path = write(tmp_path / "op.json", copy_json("half bf16"))
    run(capsys, "suggest", "--write", "--share", "any", path)
    expected = copy_json("half bf16")
    for side in ("input_desc", "output_desc"):
        (t,) = expected[0][side]
        expected[0][side] = [
            {"name": t["name"], "type": t["type"], "type_for_bin_query": ["half"] * 2, "format": t["format"]}
        ]
    assert path.read_text() == json.dumps(expected, indent=2)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ONE_LINE, ONE_LINE.replace('"bf16"]', '"bf16"],"type_for_bin_query":["fp16","fp16"]')),
        (COMMENTED, COMMENTED.replace('\t"format"', '\t"type_for_bin_query": ["fp16", "fp16"],\n\t"format"')),
    ],
)
@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gbk", "\r\n"), ("utf-16", "\n")]
)
@pytest.mark.parametrize("how", ["--write", "--diff"])
def test_encoding_line_ends_and_mode_survive(tmp_path, capfdbinary, monkeypatch, old, new, encoding, line_end, how):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "我的 算子" / "op.json"
    path.parent.mkdir()
    path.write_bytes(old.replace("\n", line_end).encode(encoding))
    path.chmod(0o755)
    status, out, _ = run(capfdbinary, "suggest", how, "--share", "any", path)
    if how == "--diff":
        subprocess.run(["git", "apply", "--whitespace=nowarn"], input=out, check=True)
    assert (status, path.read_bytes()) == (0, new.replace("\n", line_end).encode(encoding))
    assert (path.stat().st_mode & 0o777, os.listdir(path.parent)) == (0o755, ["op.json"])


def test_an_existing_query_changes_only_where_it_must(tmp_path, capsys):
    path = write(tmp_path / "op.json", copy_json("int8 uint8 bool", query="int8 INT8 bool"))
    run(capsys, "suggest", "--write", "--share", "any", path)
    assert json.loads(path.read_text()) == copy_json("int8 uint8 bool", query="int8 INT8 int8")


def test_several_operators_of_one_file_are_edited_at_once(tmp_path, capsys):
    path = write(tmp_path / "both_def.cpp", copy_cpp(name="One") + copy_cpp(name="Two"))
    _, report = run_json(capsys, "suggest", "--write", "--share", "any", path)
    assert report["written"] == [str(path)]
    assert [binopt.check(op).tables[0].binaries for op in binopt.load(path)] == [1, 1]


def test_a_link_stays_a_link(tmp_path, capsys):
    real, link = write(tmp_path / "real/op.json", copy_json()), tmp_path / "link.json"
    link.symlink_to(real)
    status, _, _ = run(capsys, "suggest", "--write", "--share", "any", link, real)
    assert (status, link.is_symlink()) == (0, True)
    assert "type_for_bin_query" in real.read_text()


def test_a_file_that_changed_meanwhile_is_left_alone(tmp_path):
    path = write(tmp_path / "op.json", "the user's new text")
    with pytest.raises(binopt.BinoptError, match="changed while"):
        apply_edit(Edit(str(path), b"what binopt read", b"its edit"))
    assert (path.read_text(), os.listdir(tmp_path)) == ("the user's new text", ["op.json"])


@pytest.mark.parametrize(
    ("failure", "expected"), [(OSError(errno.ENOSPC, "No space left"), 2), (KeyboardInterrupt(), 130)]
)
def test_a_full_disk_or_ctrl_c_leaves_the_file_whole(tmp_path, capsys, monkeypatch, failure, expected):
    def fail(_):
        raise failure

    path = write(tmp_path / "op.json", copy_json())
    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    status, _, _ = run(capsys, "suggest", "--write", "--share", "any", path)
    assert (status, path.read_bytes(), os.listdir(tmp_path)) == (expected, before, ["op.json"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_write_names_the_files_that_it_changed(tmp_path, capsys, monkeypatch, number):
    def replace_and_signal(source, target, replace=os.replace):
        replace(source, target)
        if target.endswith("b.json"):
            signal.raise_signal(number)

    monkeypatch.chdir(tmp_path)
    paths = [write(tmp_path / f"{name}.json", copy_json()) for name in "abc"]
    monkeypatch.setattr(os, "replace", replace_and_signal)
    status, _, err = run(capsys, "suggest", "--write", "--share", "any", ".")
    assert (status, "written so far: a.json and b.json;" in err) == (130, True)
    assert ["bin_query" in path.read_text() for path in paths] == [True, True, False]
    assert sorted(tmp_path.iterdir()) == paths


def test_extended_attributes_stay_and_the_time_is_new(tmp_path):
    path = write(tmp_path / "op.json", "old")
    os.utime(path, (1, 1))
    try:
        os.setxattr(path, "user.origin", b"mine")
    except (AttributeError, OSError):
        pytest.skip("this file system has no extended attributes")
    apply_edit(Edit(str(path), b"old", b"new"))
    assert (path.read_text(), os.getxattr(path, "user.origin"), path.stat().st_mtime > 1) == ("new", b"mine", True)
