"""A record of a fold holds for the code that was accepted, wherever that moves, and for no other."""

import shutil
from pathlib import Path

import pytest
from support.operators import run, run_json, write
from support.project import USES_TYPE, add_operator, commit, problems

import binopt
from binopt.commands import writing

FOLD, CLEAN = "FLOAT16 FLOAT16 INT16", (0, [])
SETTINGS, KERNEL, HEADER = Path("binopt.toml"), Path("old/op_kernel/old.cpp"), Path("common/tile.h")
SEEN = (1, [("fold-seen-by-kernel", "Old")])
VERSION_1 = """\
# Ours.
[[accepted]]
path = "old/op_host/old_def.cpp"  # the first one
op = "Old"
soc = "ascend910b"
code = "fold-seen-by-kernel"
folds = [
    "x=bfloat16 as float16, y=bfloat16 as float16",  # tried on a device
]
"""


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()
    write(HEADER, "constexpr int TILE = 8;\n")
    add_operator("old", asks=FOLD, body=USES_TYPE, includes=["../../common/tile.h"])


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def warnings(*paths, **options):
    return [finding for finding in binopt.check_paths(*paths, **options).findings if finding.severity != "note"]


@pytest.mark.parametrize(
    ("path", "old", "new", "named"),
    [(KERNEL, "= 1;", "= 1 + 1;", "op_kernel/old.cpp has changed"), (HEADER, "8", "9", ".../tile.h has changed")],
)
def test_changed_code_fails_until_it_is_accepted(capsys, path, old, new, named):
    problems(capsys, "--record")
    replace_in(path, old, new)
    (finding,) = warnings()
    assert finding.message.endswith(f"; since the fold was accepted, {named}")
    assert "confirm the fold with `binopt check --record`" in finding.help
    assert (problems(capsys, "--record"), problems(capsys, "--strict")) == (CLEAN, CLEAN)
    replace_in(path, new, old)
    assert problems(capsys) == SEEN


def test_comments_and_spacing_do_not_count(capsys):
    problems(capsys, "--record")
    before = SETTINGS.read_text()
    replace_in(KERNEL, "value = 1;", "value/* one */=\n\n  1 ; // typo fix")
    assert (problems(capsys, "--strict"), problems(capsys, "--record"), SETTINGS.read_text()) == (CLEAN, CLEAN, before)


def test_an_option_of_the_build_counts_if_the_kernel_names_it(capsys):
    def give(options):
        write(Path("old/CMakeLists.txt"), f"add_ops_compile_options(OP_NAME Old OPTIONS {options})\n")

    replace_in(KERNEL, "= 1;", "= STEP;")
    give("-DSTEP=0")
    problems(capsys, "--record")
    give("-DSTEP=0 -DOTHER=1")
    assert warnings() == []
    give("-DSTEP=1")
    assert [finding.message.rpartition(", ")[2] for finding in warnings()] == ["the build's options have changed"]


def test_a_fold_without_evidence_is_bound_to_all_kernel_sources(capsys):
    add_operator("old", asks=FOLD, includes=["gone/absent.h"])
    body = write(Path("old/op_kernel/body.h"), "int a = 1;\n")
    problems(capsys, "--record")
    write(Path("old/op_kernel/.body.h.swp"), "an editor's file")
    assert problems(capsys, "--strict") == CLEAN
    replace_in(body, "1", "2")
    assert problems(capsys) == (1, [("fold-unproven", "Old")])


def test_a_kernel_that_was_given_by_hand_is_still_watched(capsys):
    given = Path(shutil.move(KERNEL, "old/elsewhere.cpp"))
    replace_in(given, '#include "../../common/tile.h"', "")
    problems(capsys, "old", "--record", "--kernel", str(given))
    assert problems(capsys, "--strict") == CLEAN
    replace_in(given, "= 1;", "= 2;")
    assert problems(capsys) == (1, [("fold-unproven", "Old")])


def test_a_record_of_version_1_holds_with_a_note_and_is_brought_up_to_date(capsys):
    SETTINGS.write_text(VERSION_1)
    status, report = run_json(capsys, "check", "--strict")
    assert (status, [finding["code"] for finding in report["findings"]]) == (0, ["record-unbound"])
    problems(capsys, "--record")
    assert SETTINGS.read_text().startswith(VERSION_1 + "kernel = [\n")
    assert binopt.check_paths(strict=True).findings == ()
    replace_in(KERNEL, "= 1;", "= 2;")
    assert problems(capsys) == SEEN


def test_a_moved_operator_keeps_its_records_and_their_comments(capsys):
    SETTINGS.write_text(VERSION_1)
    problems(capsys, "--record")
    before = SETTINGS.read_text()
    shutil.move("old", "moved")
    assert problems(capsys, "--strict") == CLEAN
    problems(capsys, "moved", "--record")
    assert SETTINGS.read_text() == before.replace('"old/', '"moved/')
    shutil.move("moved", "old")
    replace_in(KERNEL, "= 1;", "= 2;")
    assert problems(capsys) == SEEN
    problems(capsys, "--record")
    assert SETTINGS.read_text().startswith(VERSION_1)


def test_a_comment_on_a_digest_stays_when_the_digest_changes(capsys):
    run(capsys, "check", "--record")
    (line,) = (line for line in SETTINGS.read_text().splitlines() if "old.cpp: " in line)
    replace_in(SETTINGS, line, f"{line}  # tried on a device")
    replace_in(KERNEL, "= 1;", "= 2;")
    run(capsys, "check", "--record")
    (now,) = (line for line in SETTINGS.read_text().splitlines() if "old.cpp: " in line)
    assert now.endswith("  # tried on a device") and not now.startswith(line)


def test_comments_stay_when_the_evidence_against_a_fold_changes(capsys):
    SETTINGS.write_text(VERSION_1)
    problems(capsys, "--record")
    add_operator("old", asks=FOLD, includes=["gone/absent.h"])
    problems(capsys, "--record")
    assert SETTINGS.read_text().startswith(VERSION_1.replace("seen-by-kernel", "unproven"))


def test_since_fails_on_changed_code_under_a_fold_that_was_unsafe_before(capsys):
    shutil.rmtree(".git")
    commit()
    replace_in(KERNEL, "= 1;", "= 1; // a comment")
    assert warnings(since="HEAD") == []
    replace_in(HEADER, "8", "9")
    (finding,) = warnings(since="HEAD")
    assert finding.message.endswith("; in this change, .../tile.h has changed")
    problems(capsys, "--record")
    assert warnings(since="HEAD") == []


def test_a_broken_lock_stops_recording_and_no_old_record_accepts_it(capsys):
    write(Path("binopt.lock"), "<<<<<<< HEAD\n")
    text = '[[accepted]]\npath = "old/op_host/old_def.cpp"\nop = "Old"\ncode = "lock-unreadable"\n'
    SETTINGS.write_text(text + text.replace('op = "Old"\n', ""))
    before = SETTINGS.read_text()
    assert "lock-unreadable" in [finding.code for finding in warnings()]
    assert (problems(capsys, "--record"), SETTINGS.read_text()) == ((2, [("write-failed", None)]), before)


@pytest.mark.parametrize("failure", [binopt.BinoptError(binopt.Finding("write-failed", "full")), KeyboardInterrupt()])
def test_a_fold_and_its_record_are_written_together_or_not_at_all(capsys, monkeypatch, failure):
    def fail_on_settings(edit, real=writing.apply_edit):
        if edit.path.endswith(".toml"):
            raise failure
        real(edit)

    definition = add_operator("new", body=USES_TYPE)
    before = definition.read_bytes()
    monkeypatch.setattr(writing, "apply_edit", fail_on_settings)
    with pytest.raises(type(failure)):
        binopt.suggest_paths("new", share="any", record=True).write()
    assert (definition.read_bytes(), SETTINGS.exists()) == (before, False)
    monkeypatch.setattr(writing, "apply_edit", fail_on_settings.__defaults__[0])
    assert run(capsys, "suggest", "new", "--share", "any", "--write", "--record")[0] == 0
    assert (definition.read_bytes() != before, SETTINGS.exists()) == (True, True)


@pytest.mark.parametrize("file", ["binopt.toml", "pyproject.toml"])
def test_a_record_does_not_keep_its_definition_from_an_edit(capsys, file):
    write(Path(file), "[tool.binopt]\n" if file == "pyproject.toml" else "")
    run(capsys, "check", "--record")
    assert "old_def.cpp" in Path(file).read_text()
    replace_in(KERNEL, "DTYPE_X", "half")
    assert "old_def.cpp" in binopt.suggest_paths(".").diff()
