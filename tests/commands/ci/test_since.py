"""`check --since`: only what a change adds."""

import os
import shutil
from pathlib import Path

import pytest
from support.lists import entry, library
from support.operators import copy_json, run, run_json, write
from support.project import USES_TYPE, add_operator, commit, git, problems

import binopt

ONE_FOLD, TWO_FOLDS = "FLOAT16 FLOAT16 INT16", "FLOAT16 FLOAT16 FLOAT16"
HEADER, CLEAN = "../../common/move.h", (0, [])
BROKEN = (1, [("fold-seen-by-kernel", "Safe")])
LOST = (1, [("fold-unproven", "Safe")])


@pytest.fixture(autouse=True)
def _in_a_repository(tmp_path, monkeypatch):
    """One operator with an old warning, and one with a proven fold."""
    monkeypatch.chdir(write(tmp_path / "我的 repo/common/move.h", "void Move();\n").parents[1])
    add_operator("old", asks=ONE_FOLD, body=USES_TYPE)
    add_operator("safe", asks=ONE_FOLD, includes=[HEADER])
    commit()


def since(capsys, *arguments):
    return problems(capsys, "--since", "HEAD", *arguments)


def changes(*arguments, **options):
    found = binopt.check_paths(*arguments, **{"since": "HEAD", **options}).changes
    return [(row["op"], row["soc"], row["before"], row["after"]) for row in found]


def test_an_old_warning_stays_old_when_lines_and_columns_move(capsys):
    assert problems(capsys) == (1, [("fold-seen-by-kernel", "Old")])
    path = add_operator("old", "INT32 INT16 BF16 FLOAT16", "INT32 INT16 FLOAT16 FLOAT16", "\n\n" + USES_TYPE)
    path.write_text("\n\n" + path.read_text())
    assert (since(capsys), changes()) == (CLEAN, [("Old", "ascend910b", 2, 3)])
    assert since(capsys, "--max-growth", "1") == CLEAN
    assert since(capsys, "--max-growth", "0") == (1, [("too-many-binaries", None)])


def test_a_further_unsafe_fold_is_new_and_the_message_names_it_alone(capsys):
    add_operator("old", asks=TWO_FOLDS, body=USES_TYPE)
    status, report = run_json(capsys, "check", "--since", "HEAD")
    (finding,) = (each for each in report["findings"] if each["severity"] == "warning")
    assert (status, finding["columns"]) == (1, [2])
    assert finding["message"].startswith(
        "column 3 (x=int16, y=int16) runs on the binary of column 1 (x=float16, y=float16), but"
    )


def test_the_same_fold_on_another_soc_is_new(capsys):
    add_operator("old", asks=ONE_FOLD, body=USES_TYPE, socs=("ascend910b", "ascend950"))
    assert (since(capsys), changes()) == ((1, [("fold-seen-by-kernel", "Old")]), [("Old", "ascend950", 0, 2)])


@pytest.mark.parametrize("place", [".", "safe", "safe/op_host"])
def test_a_shared_header_breaks_a_fold_or_takes_its_proof(capsys, monkeypatch, place):
    header = Path("common/move.h").resolve()
    monkeypatch.chdir(place)
    header.write_text(USES_TYPE)
    assert since(capsys) == BROKEN
    header.unlink()
    assert (since(capsys), problems(capsys, "--op", "Safe")) == (LOST, CLEAN)


def test_a_call_that_loses_its_binary_is_a_warning_unless_its_column_goes_too(capsys):
    def build(*types, declared=("float16", "double")):
        library(Path("lib"), list(map(entry, types)), "launcher", declared=[(name, "float32") for name in declared])

    build("float16", "float32")
    commit()
    build("float16", "double")  # as a warning on the old list may suggest; but the launcher used float32
    assert (problems(capsys, "lib"), since(capsys, "--ignore", "calls-lost")) == (CLEAN, CLEAN)
    (finding,) = (each for each in binopt.check_paths(since="HEAD").findings if each.severity != "note")
    assert finding.message.startswith("a call with x=float32, bias=float32 found a binary through a launcher before")
    commit()
    build("float16", declared=["float16"])
    assert since(capsys) == CLEAN


def test_a_build_list_that_is_no_longer_judged_has_lost_its_proofs(capsys):
    entries = [entry("float16", dtype_match_mode="DtypeByte")]
    path = library(Path("lib"), entries, "launcher", declared=[("float16", "float32"), ("bfloat16", "float32")])
    commit()
    write(path, {"op_type": "Other", "op_list": entries})
    assert (since(capsys), problems(capsys, "lib")) == ((1, [("build-list-mismatch", "Copy")]), CLEAN)


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("old/CMakeLists.txt", "add_ops_compile_options(Safe OPTIONS -DT=DTYPE_X)", "fold-seen-by-kernel"),
        ("stub/a.c", 'CreatAiCoreKernelLauncher("Safe", id, executor, args);', "fold-lost-on-route"),
    ],
)
def test_it_fails_wherever_a_full_check_newly_fails(capsys, name, text, code):
    add_operator("safe", asks=ONE_FOLD, body="T value;")
    write(Path("CMakeLists.txt"), "project(p)\nadd_subdirectory(old)\nadd_subdirectory(safe)")
    for folder in ("safe", "old"):
        write(Path(folder, "CMakeLists.txt"), "")
    commit()
    write(Path(name), text)
    assert since(capsys) == problems(capsys, "--op", "Safe") == (1, [(code, "Safe")])


def test_a_new_fold_with_no_evidence_fails_only_if_strict(capsys):
    add_operator("fresh", asks=ONE_FOLD, includes=["gone/absent.h"])
    assert (since(capsys), since(capsys, "--strict")) == (CLEAN, (1, [("fold-unproven", "Fresh")]))
    assert changes() == [("Fresh", "ascend910b", 0, 2)]


def test_moved_and_removed_operators(capsys):
    os.renames("old", "group/old")
    shutil.rmtree("safe")
    assert (since(capsys), changes()) == (CLEAN, [("Safe", "ascend910b", 2, 0)])
    shutil.copytree("group/old", "second/old")
    assert since(capsys) == (1, [("fold-seen-by-kernel", "Old")])


def test_only_the_operators_that_a_change_affects_are_listed(capsys):
    assert binopt.check_paths(since="HEAD").operators == ()
    write(Path("common/move.h"), USES_TYPE)
    assert [table.op for table in binopt.check_paths(since="HEAD").operators] == ["Safe"]
    write(Path("common/move.h"), "void Move(int);\n")
    assert since(capsys, "--op", "Old") == CLEAN
    assert since(capsys, "--max-binaries", "3") == (1, [("too-many-binaries", None)])


def test_changed_settings(capsys):
    write(Path("binopt.toml"), '[operators.Old]\nshare = ["any"]\n[operators.Gone]\nshare = ["any"]\n')
    assert since(capsys) == (1, [("likely-typo", None)])
    commit()
    write(Path("binopt.toml"), 'exclude = ["safe"]\n[operators.Gone]\nshare = ["any"]\n')
    assert (since(capsys), changes()) == ((1, [("fold-seen-by-kernel", "Old")]), [])


def test_a_file_that_was_unreadable_before_is_no_news_and_no_growth(capsys):
    write(Path("plain/op.json"), "[{")
    assert since(capsys) == (2, [("unreadable-input", None)])
    commit()
    write(Path("plain/op.json"), "\n[{")
    assert since(capsys) == CLEAN
    assert since(capsys, "missing.json") == (2, [("unreadable-input", None)])
    write(Path("plain/op.json"), copy_json())
    assert changes() == []


def test_nothing_in_the_repository_is_written(capsys):
    def state():
        return {path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in Path().rglob("*")}

    write(Path("common/move.h"), USES_TYPE)
    git("add", "common")
    os.utime("old/op_kernel/old.cpp", (1, 1))  # git would like to note that in its index
    before = state()
    assert (since(capsys), state()) == (BROKEN, before)


def test_a_submodule_is_compared_too(capsys, tmp_path):
    commit(write(tmp_path / "headers/lib.h", "void Lib();\n").parent)
    git("submodule", "add", "-q", str(tmp_path / "headers"), "third")
    add_operator("safe", asks=ONE_FOLD, includes=["../../third/lib.h"])
    commit()
    write(Path("third/lib.h"), '#include "gone/absent.h"\n')
    assert since(capsys) == LOST
    commit("third")
    commit()
    assert (since(capsys), problems(capsys, "--since", "HEAD~")) == (CLEAN, LOST)


@pytest.mark.parametrize(
    ("change", "expected"), [(["mv", "third", "moved"], []), (["rm", "-q", "third"], [("Sub", 2, 0)])]
)
def test_a_submodule_that_is_moved_or_removed(capsys, tmp_path, change, expected):
    add_operator(str(tmp_path / "module/sub"), asks=ONE_FOLD, body=USES_TYPE)
    commit(tmp_path / "module")
    git("submodule", "add", "-q", str(tmp_path / "module"), "third")
    commit()
    git(*change)
    assert (since(capsys), [(op, *figures) for op, _, *figures in changes()]) == (CLEAN, expected)


def test_a_revision_is_named_by_its_message(capsys):
    git("commit", "-qm", "the base", "--allow-empty")
    write(Path("common/move.h"), USES_TYPE)
    commit()
    assert problems(capsys, "--since", ":/the base") == BROKEN


def test_a_directory_stands_for_the_old_tree(capsys, tmp_path, monkeypatch):
    old = shutil.copytree(".", tmp_path / "before", ignore=shutil.ignore_patterns(".git"))
    assert problems(capsys, "--since", old) == CLEAN
    Path("common/move.h").unlink()
    add_operator("old", "FLOAT16 BF16", "FLOAT16 FLOAT16", USES_TYPE)
    rows = [("Old", "ascend910b", 2, 1), ("Safe", "ascend910b", 2, 2)]  # Safe's instances are no longer known
    assert (problems(capsys, "--since", old), changes(since=old)) == (LOST, rows)
    monkeypatch.chdir(tmp_path)
    assert problems(capsys, "我的 repo", "--since", "before") == LOST
    assert problems(capsys, "我的 repo/safe", "--since", "before") == LOST


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--since", "HEAD~"], "shallow clone"),
        (["--since=--output=x"], "is no revision"),
        (["--since", ""], "is no revision"),
        (["--since", "safe"], "both a directory and a git revision"),
        (["--max-growth", "1"], "needs --since"),
        (["--since", "HEAD", "--record"], "cannot go with"),
    ],
)
def test_errors(capsys, tmp_path, monkeypatch, options, words):
    git("commit", "-qm", "second", "--allow-empty")
    git("clone", "-q", "--depth=1", Path().resolve().as_uri(), str(tmp_path / "clone"))
    monkeypatch.chdir(tmp_path / "clone")
    git("tag", "safe")
    status, out, err = run(capsys, "check", *options)
    assert (status, out, words in err) == (2, "", True)
