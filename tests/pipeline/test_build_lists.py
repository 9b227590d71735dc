"""Libraries whose `*_binary.json` files decide the build."""

import json

import pytest
from support.lists import LIST, entry, library, suggested
from support.operators import codes, copy_cpp, kernel, run, run_json, write


def first_tensors(path):
    return [each["inputs"][0] for each in json.loads(path.read_text())["op_list"]]


FOUR = [entry("float16"), entry("bfloat16"), entry("float32"), entry("float32", "float16")]


@pytest.mark.parametrize(
    ("route", "expected"),
    [("generated", (1, 0, "query")), ("launcher", (2, 1, "dtype_byte")), ("both", (3, 2, "delete_duplicate"))],
)
def test_the_mechanism_suits_every_route_and_a_second_write_changes_nothing(tmp_path, capsys, route, expected):
    path = library(tmp_path, FOUR, route)
    assert suggested(capsys, tmp_path, "--write")[0] == expected
    written = path.read_bytes()
    status, report = run_json(capsys, "check", tmp_path)
    assert (status, report["operators"][0]["build_list"]["binaries"], report["findings"]) == (0, expected[0], [])
    assert report["operators"][0]["basis"] == (None if route == "both" else "source")
    assert suggested(capsys, tmp_path, "--write")[0] == (*expected[:2], "none")
    assert path.read_bytes() == written


def test_a_query_lists_each_key_once_and_only_removes_or_adds_lines(tmp_path, capsys):
    path = library(tmp_path, FOUR)
    before = set(path.read_text().splitlines())
    suggested(capsys, tmp_path, "--write")
    assert first_tensors(path)[0]["dtypeForBinQuery"] == ["float16", "bfloat16", "float32"]
    assert all("dtypeForBinQuery" in line for line in set(path.read_text().splitlines()) - before)


def test_an_existing_query_grows_together_with_its_formats(tmp_path, capsys):
    folded = entry("int8", dtypeForBinQuery=["int8", "uint8"], formatForBinQuery=["ND", "ND"])
    path = library(tmp_path, [folded, entry("bool")])
    suggested(capsys, tmp_path, "--write")
    (x,) = first_tensors(path)
    assert (x["dtypeForBinQuery"], x["formatForBinQuery"]) == (["int8", "uint8", "bool"], ["ND"] * 3)


def test_dtype_byte_is_all_or_nothing_for_a_tensor(tmp_path, capsys):
    library(tmp_path, [entry(name) for name in ("int8", "uint8", "float16", "bfloat16")], "launcher", "Run<DTYPE_X>();")
    assert suggested(capsys, tmp_path, "--share", "uint8-as-int8")[0] == (4, 1, "none")
    result, report = suggested(capsys, tmp_path, "--share", "width")
    assert result == (2, 0, "dtype_byte")
    assert report["operators"][0]["side_effects"] == [
        "Undeclared types start to match: bool, float8_e4m3fn, float8_e5m2, float8_e8m0, hifloat8, "
        "int16 and uint16 for x."
    ]


def test_dtype_byte_does_not_hand_a_declared_column_to_a_wrong_binary(tmp_path, capsys):
    declared = [(name, "float32") for name in ("int16", "uint16", "float16")]
    library(tmp_path, [entry("int16"), entry("uint16")], "launcher", "Run<DTYPE_X>();", declared)
    assert suggested(capsys, tmp_path, "--share", "uint16-as-int16")[0] == (2, 1, "none")


def test_int4_is_kept_out_of_dtype_byte(tmp_path, capsys):
    library(tmp_path, [entry("int8"), entry("uint8"), entry("int4")], "launcher")
    assert suggested(capsys, tmp_path)[0] == (3, 2, "none")


def test_an_absent_tensor_keeps_entries_apart(tmp_path, capsys):
    library(tmp_path, [entry("int8"), entry("uint8", None)], mode=1)
    result, report = suggested(capsys, tmp_path)
    assert result == (2, 0, "none")
    assert report["operators"][0]["params"][1]["type"] == ["float32", None]


def test_optional_tensors_make_no_duplicates_where_the_key_holds_them(tmp_path, capsys):
    library(tmp_path, FOUR[2:], "both", mode=1)
    assert suggested(capsys, tmp_path)[0] == (2, 1, "none")


def test_duplicates_that_the_kernel_tells_apart_are_reported(tmp_path, capsys):
    library(tmp_path, FOUR[2:], "both", "Run<DTYPE_BIAS>();")
    result, report = suggested(capsys, tmp_path)
    assert (result, codes(report)) == ((2, 0, "none"), ["key-shared"])


def test_a_custom_key_blocks_every_edit(tmp_path, capsys):
    library(tmp_path, [{**each, "simplified_key": "diy,1"} for each in FOUR])
    assert suggested(capsys, tmp_path)[0] == (4, 3, "none")


def test_a_list_for_another_operator_is_left_alone(tmp_path, capsys):
    write(library(tmp_path, FOUR), {"op_type": "Other", "op_list": FOUR})
    result, report = suggested(capsys, tmp_path)
    assert (result, codes(report)) == ((4, 0, "none"), ["build-list-mismatch"])


def test_with_no_list_the_saving_is_blocked_and_a_query_has_no_effect(tmp_path, capsys):
    library(tmp_path, FOUR).unlink()
    assert suggested(capsys, tmp_path)[0] == (3, 2, "none")
    path = tmp_path / "math/copy/op_host/copy_def.cpp"
    asks = ".DataTypeForBinQuery({ge::DT_FLOAT16, ge::DT_FLOAT16, ge::DT_FLOAT, ge::DT_FLOAT})"
    path.write_text(path.read_text().replace(".Format", asks + ".Format", 1))
    _, report = run_json(capsys, "check", tmp_path)
    assert (report["operators"][0]["binaries"], report["operators"][0]["built"]) == (2, 3)
    assert codes(report) == ["query-ignored"]
    result, report = suggested(capsys, tmp_path)
    assert (result, codes(report)) == ((3, 2, "none"), ["query-ignored", "saving-blocked"])


def test_a_list_that_the_build_never_reads_is_not_counted(tmp_path, capsys):
    library(tmp_path, FOUR[:1], declared=[("int8", "int8"), ("uint8", "int8")])
    write(tmp_path / "CMakeLists.txt", "# gen_ops_info_and_python()")
    _, report = suggested(capsys, tmp_path)
    assert report["operators"][0]["edits"].endswith("copy_def.cpp")


def test_check_judges_the_folds_of_a_list(tmp_path, capsys):
    declared = [("float16", "float32"), ("bfloat16", "float32")]
    library(tmp_path, [entry("float16", dtype_match_mode="DtypeByte")], "generated", "Run<DTYPE_X>();", declared)
    _, report = run_json(capsys, "check", tmp_path)
    assert codes(report) == ["fold-seen-by-kernel", "fold-lost-on-route"]
    assert (report["findings"][0]["path"], report["findings"][0]["line"]) == (str(tmp_path / LIST), 16)


@pytest.mark.parametrize(
    "broken", [7, {"inputs": 3}, {"inputs": [[]]}, entry("float17"), entry("int8", dtypeForBinQuery="int8")]
)
def test_a_broken_entry_is_an_error_with_its_line(tmp_path, capsys, broken):
    write(library(tmp_path, FOUR), {"op_type": "Copy", "op_list": [broken]})
    status, _, err = run(capsys, "suggest", tmp_path)
    assert status == 2
    assert "copy_binary.json:4: error unreadable-input: entry 1: " in err


def test_the_key_mode_is_read_from_the_operators_own_section(tmp_path, capsys):
    library(tmp_path, FOUR[2:], "both")
    write(tmp_path / LIST.replace("binary.json", "simplified_key.ini"), "[Other]\ndefault=0\n[Copy]\r\ndefault=1\r\n")
    assert suggested(capsys, tmp_path)[0] == (2, 1, "none")


def test_a_served_column_does_not_travel_along_two_edges(tmp_path, capsys):
    entries = [entry("int32"), entry("uint32", dtypeForBinQuery=["uint32", "int16"])]
    path = library(tmp_path, entries, body="f(sizeof(DTYPE_X));")
    suggested(capsys, tmp_path, "--write", "--share", "int16-as-uint32")
    assert [tensor["dtype"] for tensor in first_tensors(path)] == ["uint32"]


def test_a_link_into_a_library_is_followed(tmp_path, capsys):
    library(tmp_path / "lib", FOUR, "both")
    (tmp_path / "mine").symlink_to(tmp_path / "lib/math/copy")
    assert suggested(capsys, tmp_path / "mine")[0] == (3, 2, "delete_duplicate")


@pytest.mark.parametrize(
    ("entries", "route", "code"),
    [
        ([entry("int8", dtypeForBinQuery=["uint8"])], "generated", "column-without-binary"),
        ([entry("int8", dtypeForBinQuery=["int8", "uint8"]), entry("uint8")], "generated", "column-with-two-binaries"),
        ([entry("uint8", dtype_match_mode="DtypeByte")], "generated", "fold-lost-on-route"),
        ([entry("int8", dtypeForBinQuery=["int8", "uint8"])], "launcher", "fold-lost-on-route"),
    ],
)
def test_check_finds_the_columns_that_a_list_loses(tmp_path, capsys, entries, route, code):
    library(tmp_path, entries, route, declared=[("int8", "float32"), ("uint8", "float32")])
    status, report = run_json(capsys, "check", tmp_path)
    assert (status, codes(report)) == (1, [code])


@pytest.mark.parametrize(
    ("route", "mechanism", "expected"),
    [
        ("generated", "delete_duplicate", (3, 0, "delete_duplicate")),
        ("generated", "query", (1, 0, "query")),
        ("generated", "dtype_byte", (4, 0, "none")),
        ("launcher", "dtype_byte", (2, 0, "dtype_byte")),
        ("both", "query", (4, 0, "none")),
    ],
)
def test_the_best_plan_among_the_chosen_mechanisms_is_given(tmp_path, capsys, route, mechanism, expected):
    library(tmp_path, FOUR, route)
    assert suggested(capsys, tmp_path, "--mechanism", mechanism)[0] == expected


def blocked_by(report):
    (note,) = (finding for finding in report["findings"] if finding["code"] == "saving-blocked")
    assert note["help"].startswith(("`binopt wrap", "`binopt shrink"))
    return note["message"]


@pytest.mark.parametrize("route", ["generated", "launcher"])
def test_with_another_name_only_identical_entries_go(tmp_path, capsys, route):
    entries = [{**each, "bin_filename": f"Copy{at}"} for at, each in enumerate([*FOUR[:2], FOUR[0]])]
    library(tmp_path, entries, route)
    result, report = suggested(capsys, tmp_path)
    assert (result, "does not start with Copy_" in blocked_by(report)) == ((2, 1, "delete_duplicate"), True)


def test_a_key_that_stays_twice_blocks_the_other_folds(tmp_path, capsys):
    library(tmp_path, FOUR, body="Run<DTYPE_BIAS>();")
    result, report = suggested(capsys, tmp_path)
    assert (result[0], "have the same lookup key" in blocked_by(report)) == (4, True)


def test_static_shapes_void_the_proof_from_source(tmp_path, capsys):
    library(tmp_path, [entry(name, None, shape=[16]) for name in ("int8", "uint8")])
    result, report = suggested(capsys, tmp_path)
    assert (result, "static shapes" in report["findings"][0]["message"]) == ((2, 0, "none"), True)


def test_the_overflow_check_is_never_folded(tmp_path, capsys):
    entries = [{**each, "bin_filename": f"NonFiniteCheck_{at}"} for at, each in enumerate(FOUR[:2])]
    path = library(tmp_path, entries, name="NonFiniteCheck")
    result, report = suggested(capsys, tmp_path, "--share", "any")
    assert (result, "overflow check" in blocked_by(report)) == ((2, 1, "none"), True)
    path.unlink()
    write(tmp_path / "CMakeLists.txt", "")
    result, report = suggested(capsys, tmp_path, "--share", "any")
    assert (result, "overflow check" in blocked_by(report)) == ((2, 1, "none"), True)


def test_an_unknown_key_mode_allows_no_edit(tmp_path, capsys):
    library(tmp_path, FOUR, mode="maybe")
    result, _ = suggested(capsys, tmp_path, "--share", "any")
    assert result == (4, 3, "none")


def test_dtype_byte_goes_on_all_tensor_lists_of_a_side(tmp_path, capsys):
    entries = [entry(name) for name in ("int8", "uint8")]
    for each in entries:
        each["inputs"] = [[{**tensor, "paramType": "dynamic"}] for tensor in each["inputs"]]
    path = library(tmp_path, entries, "launcher", declared=[("int8", "float32"), ("uint8", "float32")])
    assert suggested(capsys, tmp_path, "--write")[0] == (1, 0, "dtype_byte")
    (kept,) = json.loads(path.read_text())["op_list"]
    assert [slot[0]["dtype_match_mode"] for slot in kept["inputs"]] == ["DtypeByte"] * 2


@pytest.mark.parametrize(
    ("extra", "name"), [([entry("int32"), entry("int32", "float16")], "Copy_a"), ([], "CopyA")], ids=["key", "name"]
)
def test_check_warns_of_a_fold_that_a_graph_loses(tmp_path, capsys, extra, name):
    folded = {**entry("int8", dtypeForBinQuery=["int8", "uint8"]), "bin_filename": name}
    library(tmp_path, [folded, *extra])
    _, report = run_json(capsys, "check", tmp_path)
    (warning,) = (finding for finding in report["findings"] if finding["code"] == "fold-lost-in-graph")
    assert (warning["severity"], "x=uint8" in warning["message"]) == ("warning", True)


def test_a_query_that_would_list_a_key_twice_is_blocked_and_one_that_does_draws_a_warning(tmp_path, capsys):
    write(tmp_path / "op_kernel/copy.cpp", kernel())
    write(tmp_path / "op_host/copy.cpp", copy_cpp("INT8 UINT8 UINT8"))
    result, report = suggested(capsys, tmp_path)
    assert (result, "lookup key twice" in blocked_by(report)) == ((2, 1, "none"), True)
    write(tmp_path / "op_host/copy.cpp", copy_cpp("INT8 UINT8 UINT8", "INT8 INT8 INT8"))
    assert codes(run_json(capsys, "check", tmp_path)[1], "warning") == ["fold-lost-in-graph"]


def test_entries_with_equal_queries_are_no_duplicates_for_a_launcher(tmp_path, capsys):
    library(tmp_path, [entry(name, dtypeForBinQuery=["int8", "uint8"]) for name in ("int8", "uint8")], "launcher")
    assert suggested(capsys, tmp_path)[0] == (2, 1, "none")
