"""`check --since` sees a change in kernel instances, also where the binaries stay the same."""

import os
import shutil

import pytest
from support.lists import edit
from support.operators import run, run_json, write
from support.project import add_operator, commit, problems

import binopt
from binopt.evidence import source

FLAG = "ASCENDC_TPL_BOOL_SEL(fast, 0, 1)"
DEPTH = "ASCENDC_TPL_UINT_SEL(depth, ASCENDC_TPL_UI_LIST, 1, 2, 3)"
LIMITED = "--since", "HEAD", "--max-instance-growth"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(select(tmp_path / "repo", FLAG).parents[1])
    add_operator("deep", includes=["../../common/keys.h"])
    add_operator("flat")
    add_operator("odd", body="TILING_KEY_IS(FIRST);")
    commit()
    return tmp_path / "repo"


def select(root, *arguments):
    return write(root / "common/keys.h", f"ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL({', '.join(arguments)}));\n")


def changes(since="HEAD"):
    keys = "op", "before", "after", "instances_before", "instances_after"
    return [tuple(map(row.get, keys)) for row in binopt.check_paths(since=since).changes]


def test_one_more_template_argument_in_a_shared_header_triples_the_build(root, capsys):
    old = shutil.copytree(root, root.parent / "old")
    select(root, FLAG, DEPTH)
    assert changes() == changes(old) == [("Deep", 3, 3, 6, 18)]
    assert problems(capsys, *LIMITED, "12") == (0, [])
    assert problems(capsys, *LIMITED, "11") == (1, [("too-many-instances", None)])
    out = run(capsys, "check", "--since", "HEAD")[1]
    assert out.endswith("6 to 18 (+12)\nThe number of binaries is unchanged. The change adds 12 kernel instances.\n")


def test_only_the_operators_that_the_change_reaches_are_counted(root, monkeypatch):
    counted, count_kernel = [], source.count_kernel

    def spy(op, *arguments, **keywords):
        counted.append(op.name)
        return count_kernel(op, *arguments, **keywords)

    monkeypatch.setattr(source, "count_kernel", spy)
    select(root, DEPTH)
    binopt.check_paths()
    assert counted == []
    assert (changes(), counted) == ([("Deep", 3, 3, 6, 9)], ["Deep", "Deep"])


def test_a_new_a_removed_and_a_moved_operator(root):
    add_operator("fresh", body="TILING_KEY_IS(1); TILING_KEY_IS(2);")
    shutil.rmtree("deep")
    os.renames("flat", "group/flat")
    assert changes() == [("Fresh", 0, 3, 0, 6), ("Deep", 3, 0, 6, 0)]


def test_a_change_cannot_pass_the_limit_by_hiding_its_keys(root, capsys):
    select(root, FLAG, "FROM_ELSEWHERE(depth)")
    assert problems(capsys, "--since", "HEAD") == (0, [])
    assert problems(capsys, *LIMITED, "100") == (1, [("instances-unknown", "Deep")])


def test_a_kernel_that_could_not_be_counted_before_is_named_and_does_not_fail(capsys):
    add_operator("odd", body="TILING_KEY_IS(FIRST); TILING_KEY_IS(2);")
    status, report = run_json(capsys, "check", *LIMITED, "0")
    assert (status, [(f["code"], f["op"]) for f in report["findings"]]) == (0, [("instances-unknown", "Odd")])


def test_a_kernel_that_becomes_countable_is_held_to_the_most_that_it_can_have_grown(capsys):
    add_operator("odd", body="".join(f"TILING_KEY_IS({key});" for key in range(5)))
    assert changes() == [("Odd", 3, 3, None, 15)]
    assert problems(capsys, *LIMITED, "12") == (0, [])
    status, out, _ = run(capsys, "check", *LIMITED, "11")
    assert (status, "may add up to 12 kernel instances" in out, "unknown to 15" in out) == (1, True, True)


def test_a_kernel_that_is_no_longer_found_does_not_pass_the_limit(capsys):
    shutil.rmtree("deep/op_kernel")
    assert changes() == [("Deep", 3, 3, 6, None)]
    assert problems(capsys, *LIMITED, "100") == (1, [("instances-unknown", "Deep")])


def test_a_definition_that_could_not_be_read_before_is_named(root, capsys):
    edit(root / "flat/op_host/flat_def.cpp", "ge::DT_BF16", "Elsewhere()")
    commit()
    add_operator("flat")
    status, out, _ = run(capsys, "check", *LIMITED, "0")
    assert (status, "this definition could not be read" in out) == (0, True)


@pytest.mark.parametrize(
    "option", ["OPTIONS --op_relocatable_kernel_binary=true", "IMPL_MODE high_performance,high_precision"]
)
def test_compiling_every_instance_again_is_growth(root, capsys, option):
    write(root / "deep/CMakeLists.txt", f"add_kernel_sources({option})")
    assert problems(capsys, *LIMITED, "6") == (0, [])
    status, out, _ = run(capsys, "check", *LIMITED, "5")
    assert (status, "6 to 12 with repeats (+6)" in out) == (1, True)


@pytest.fixture
def experimental(root):
    write(root / "CMakeLists.txt", 'option(ENABLE_EXPERIMENTAL "More operators" OFF)')
    shutil.rmtree("odd")
    add_operator("experimental/trial", body="".join(f"TILING_KEY_IS({key});" for key in range(10)))
    commit()


def test_a_cut_in_experimental_hides_no_growth_of_the_build(root, experimental, capsys):
    shutil.rmtree("experimental")
    select(root, FLAG, DEPTH)
    status, out, _ = run(capsys, "check", *LIMITED, "11")
    assert (status, "adds 12 kernel instances to the build" in out) == (1, True)
    assert "In experimental/: The change removes 3 binaries. It removes 30 kernel" in " ".join(out.split())


def test_an_operator_that_leaves_experimental_is_growth_of_the_build(experimental, capsys):
    os.renames("experimental/trial", "trial")
    assert changes() == [("Trial", 3, 0, 30, 0), ("Trial", 0, 3, 0, 30)]
    assert problems(capsys, *LIMITED, "29") == (1, [("too-many-instances", None)])
    assert problems(capsys, "--since", "HEAD", "--max-growth", "0") == (0, [])


def test_experimental_is_held_to_the_limit_on_its_own(experimental, capsys):
    add_operator("experimental/fresh")
    shutil.rmtree("deep")
    assert "adds 3 kernel instances to experimental/" in run(capsys, "check", *LIMITED, "2")[1]


def test_the_limit_needs_since(capsys):
    assert problems(capsys, "--max-instance-growth", "1") == (2, [("bad-setting", None)])
