"""Several settings for one operator: a `none` is never lost, and a conflict is an error."""

from pathlib import Path

import pytest
from support.operators import run_json, write
from support.project import USES_TYPE, add_operator

NONE, SECTION = '[operators.Pick]\nshare = ["x:none"]\n', '[tool.binopt]\nexclude = ["legacy"]\n'
IN_SECTION = NONE.replace("[op", "[tool.binopt.op")


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()
    add_operator("ops/pick")


def suggest(capsys, files, path="."):
    for name, text in files.items():
        write(Path(name), text)
    status, report = run_json(capsys, "suggest", path, "--write")
    problems = [(f["code"], f["path"], f["line"]) for f in report["findings"] if f["severity"] != "note"]
    return status, report.get("written", []), problems


@pytest.mark.parametrize(
    "files",
    [
        {},
        {
            "binopt.toml": NONE.replace("Pick", "Other"),
            "other/op.json": '[{"op": "Other", "input_desc": [{"name": "x", "type": ["int8"], "format": ["ND"]}]}]',
        },
    ],
)
def test_the_operator_folds_if_nothing_forbids_it(capsys, files):
    assert suggest(capsys, files, "ops") == (0, ["ops/pick/op_host/pick_def.cpp"], [])


@pytest.mark.parametrize(
    "files",
    [
        {"binopt.toml": NONE + SECTION},
        {"binopt.toml": "ignore = []\n" + IN_SECTION},
        {"binopt.toml": "", "pyproject.toml": IN_SECTION},
        {"binopt.toml": NONE, "pyproject.toml": SECTION},
        {"pyproject.toml": IN_SECTION.replace("tool.binopt", "Tool.BinOpt")},
        {
            "binopt.toml": NONE,
            "ops/binopt.toml": '[operators.Pick]\nshare = ["any"]',
            "ops/pick/pyproject.toml": SECTION,
        },
        {"binopt.toml": NONE, "ops/.git": "gitdir: ../.git/modules/ops"},
        {"binopt.toml": NONE + 'Share = ["any"]'},
        {"binopt.toml": NONE.replace("operators", "Operators") + "[operators.Pick]\nignore = []"},
        {"binopt.toml": NONE.replace("Pick", "PICK") + '[operators.Pick]\nshare = ["any"]'},
        {"binopt.toml": "[operators.pick]\nignore = []\n" + NONE.replace("Pick", "p_ick").replace(":none", " : None")},
    ],
)
def test_a_none_holds_wherever_it_stands(capsys, files):
    assert suggest(capsys, files) == (0, [], [])


def test_a_none_holds_through_a_link_and_for_each_operator_of_that_name(capsys):
    add_operator("ops/experimental/pick")
    Path("link").symlink_to("ops/pick")
    for path in (".", "link"):
        assert suggest(capsys, {"ops/binopt.toml": NONE}, path) == (0, [], [])


def test_a_share_that_fits_two_operators_is_written_for_neither(capsys):
    for folder in ("ops/pick", "experimental/pick"):
        add_operator(folder, body=USES_TYPE)
    table = NONE.replace("x:none", "any")
    assert suggest(capsys, {"binopt.toml": table}) == (0, [], [])
    assert suggest(capsys, {"binopt.toml": "", "ops/binopt.toml": table}) == (0, ["ops/pick/op_host/pick_def.cpp"], [])


def test_an_exclusion_holds_below_a_nearer_file(capsys):
    add_operator("ops/kept", "INT8")
    assert suggest(capsys, {"binopt.toml": 'exclude = ["pick"]', "ops/binopt.toml": ""}) == (0, [], [])


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"binopt.toml": NONE.replace("Pick", "Pik")}, ("write-refused", "binopt.toml", 1)),
        ({"pyproject.toml": SECTION + NONE}, ("likely-typo", "pyproject.toml", 3)),
        ({"pyproject.toml": IN_SECTION.replace("tool.", "")}, ("likely-typo", "pyproject.toml", 1)),
        ({"binopt.toml": NONE.replace("share", "shares"), "ops/binopt.toml": ""}, ("likely-typo", "binopt.toml", 2)),
        ({"binopt.toml": NONE + NONE}, ("bad-setting", "binopt.toml", 3)),
        ({"binopt.toml": NONE.replace('"]', '", "x:any"]')}, ("bad-setting", "binopt.toml", 2)),
        ({"binopt.toml": NONE, "ops/binopt.toml": NONE.replace("none", "any")}, ("bad-setting", "ops/binopt.toml", 2)),
        ({"binopt.toml": NONE.replace("none", "any"), "pyproject.toml": IN_SECTION}, ("bad-setting", "binopt.toml", 2)),
        (
            {"binopt.toml": 'operators.Pick.kernel = "a"\noperators.pick.kernel = "b"'},
            ("bad-setting", "binopt.toml", 2),
        ),
        ({"binopt.toml": '\ndefines = ["A=1", "A=2"]'}, ("bad-setting", "binopt.toml", 2)),
        ({"binopt.toml": '\n[[accepted]]\npath = "a"\ncode = 3'}, ("bad-setting", "binopt.toml", 2)),
    ],
)
def test_a_conflict_or_a_slip_is_named_and_nothing_is_written(capsys, files, expected):
    assert suggest(capsys, files, "ops/pick/op_host/pick_def.cpp")[1:] == ([], [expected])
