"""Small projects, each of which shows one kind of fault. Its `case.json` says what binopt should do."""

import io
import json
import shutil
import sys

import pytest
from support import ROOT
from support.operators import run, write
from support.refusals import assert_refused_because

import binopt

CASES = sorted((ROOT / "tests/data/projects").glob("*/*/case.json"))


@pytest.mark.parametrize("file", CASES, ids=lambda file: "/".join(file.parts[-3:-1]))
def test_the_command_does_what_the_case_says(file, tmp_path, monkeypatch, capfd):
    case = json.loads(file.read_text("utf-8"))
    project = shutil.copytree(file.parent, tmp_path / "project", ignore=shutil.ignore_patterns("case.json"))
    (project / ".git").mkdir()
    for name, text in case.get("files", {}).items():
        write(project / name, text)
    for name, target in case.get("links", {}).items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).symlink_to(target)
    if "stdin" in case:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((project / case["stdin"]).read_bytes())))
    monkeypatch.chdir(project)
    status, out, _ = run(capfd, *case["command"])
    out = " ".join(out.split())
    missing, present = (
        [text for text in case["has"] if text not in out],
        [text for text in case["lacks"] if text in out],
    )
    assert (status in case["exit"], missing, present) == (True, [], []), case["should"]
    if file.parts[-3] == "safety" and case["command"][0] == "suggest" and case["lacks"]:
        assert_refused_because(f"safety/{file.parent.name}", binopt.suggest_paths(case["command"][1]))
