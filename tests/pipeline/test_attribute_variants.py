"""Entries of a build list that differ only in attribute values."""

import json

import pytest
from support.lists import entry, library, suggested, valued
from support.operators import codes, write

TYPED = "Run<DTYPE_X>();"


def variants(*values, **keys):
    return [valued(entry(name, **keys), a=value) for name in ("int8", "int32") for value in values]


def values_in(path):
    return [each["attrs"][0]["value"] for each in json.loads(path.read_text())["op_list"]]


@pytest.mark.parametrize("route", ["generated", "launcher", "both"])
def test_in_key_mode_0_they_are_deleted(tmp_path, capsys, route):
    path = library(tmp_path, variants("mean", "sum", "none"), route, TYPED)
    result, report = suggested(capsys, tmp_path, "--write")
    (found,) = report["operators"]
    assert (result, found["attribute_variants_removed"], found["basis"]) == ((2, 0, "delete_duplicate"), 4, "source")
    assert (values_in(path), codes(report)) == (["mean", "mean"], [])


def test_types_and_values_fold_in_one_edit(tmp_path, capsys):
    library(tmp_path, variants(True, False))
    result, report = suggested(capsys, tmp_path)
    assert (result, report["operators"][0]["attribute_variants_removed"]) == ((1, 0, "query"), 2)


def test_in_key_mode_1_numbers_become_null_and_nothing_else_changes(tmp_path, capsys):
    path = library(tmp_path, variants(1, 2), "launcher", TYPED, mode=1)
    before = set(path.read_text().splitlines())
    assert suggested(capsys, tmp_path, "--write")[0] == (2, 0, "delete_duplicate")
    assert [line.strip() for line in set(path.read_text().splitlines()) - before] == ['"value": null']
    assert values_in(path) == [None, None]


@pytest.mark.parametrize(("placeholders", "after"), [(True, [None, None]), (False, [True, False, True, False])])
def test_null_is_written_where_it_makes_the_inferred_mode_0(tmp_path, capsys, placeholders, after):
    path = library(tmp_path, variants(True, False), "launcher", TYPED, mode="None")
    write(path, json.loads(path.read_text()) | ({"optional_input_mode": "gen_placeholder"} if placeholders else {}))
    suggested(capsys, tmp_path, "--write")
    assert values_in(path) == after


def without_kernel(root):
    (root / "math/copy/op_kernel/copy.cpp").unlink()


def with_own_script(root):
    write(root / "math/copy/op_kernel/compile_copy.py", "")


def with_values_as_macros(root):
    write(root / "scripts/util/ascendc_impl_build.py", 'options += ["-DA=" + a["value"] for a in __attrs__]\n')


@pytest.mark.parametrize(
    ("entries", "mode", "change", "cause"),
    [
        (variants(True, False), 1, None, "never with null"),
        (variants(1, 2, bias=None, shape=[8]), 0, None, "static shapes"),
        (variants(1, 2), 0, without_kernel, "no Ascend C kernel"),
        (variants(1, 2), 0, with_own_script, "copy.py"),
        (variants(1, 2), 0, with_values_as_macros, "ascendc_impl_build.py"),
        (
            [{**each, "simplified_key": f"diy,{at}"} for at, each in enumerate(variants(1, 2))],
            0,
            None,
            "own lookup key",
        ),
        ([{**each, "bin_filename": f"C{at}"} for at, each in enumerate(variants("a", "b"))], 0, None, "start with"),
    ],
)
def test_they_stay_where_a_value_may_count(tmp_path, capsys, entries, mode, change, cause):
    library(tmp_path, entries, "launcher", TYPED, mode=mode)
    if change:
        change(tmp_path)
    result, report = suggested(capsys, tmp_path)
    (note,) = (finding for finding in report["findings"] if finding["code"] == "attribute-variants")
    assert (result[0], report["operators"][0]["attribute_variants_removed"]) == (4, 0)
    assert cause in note["message"]
