"""`check`: findings on mappings, and folds held against the evidence."""

import subprocess
import sys

import pytest
from support.operators import chain, codes, copy_cpp, copy_json, definition, kernel, query, run, run_json, write

import binopt
from binopt import Operator, Tensor


def finding(result, code):
    (found,) = (finding for finding in result.findings if finding.code == code)
    return found


def test_one_entry_at_fault_is_reported_once():
    x = Tensor("x", ["int8", "uint8", "fp16", "fp16", "bf16"], type_query=["int8", "int8", "fp16", "fp16", "fp16"])
    bias = Tensor("bias", ["fp16", "fp16", "fp16", "float", "float"], param_type="optional")
    result = binopt.check(Operator("Add", [x, bias]))
    assert finding(result, "column-without-binary").columns == (4,)
    assert "entries-to-blame" not in [each.code for each in result.findings]


def test_a_follower_needs_its_own_query():
    x = Tensor("x", type_list=["fp16", "bf16"], type_query=["fp16", "fp16"])
    result = binopt.check(Operator("Copy", [x], [Tensor("y", follow="x")]))
    assert "also query y for float16" in finding(result, "query-not-declared").help


def test_a_sound_mapping_is_told_its_distance_from_the_optimum():
    x = Tensor("x", ["int8", "int16", "int32"], type_query=["int8", "int8", "int32"])
    op = Operator("Copy", [x])
    assert "1 binary would do, 1 fewer" in finding(binopt.check(op, share=["any"]), "saving-possible").message
    assert [finding.code for finding in binopt.check(op).findings] == ["fold-unproven"]


@pytest.mark.parametrize(
    ("share", "basis", "warned"),
    [
        (["int16-as-int32"], "declared", False),
        (["int32-as-int16"], "unproven", True),
        (["width"], "unproven", True),
        (["any", "x:width"], "unproven", True),
        (["x:width", "x:int16-as-int32"], "declared", False),
        (["x:any", "x:none"], "unproven", True),
        (["w:none"], "unproven", False),
        ([], "unproven", False),
    ],
)
def test_declared_shares_judge_a_fold(share, basis, warned):
    result = binopt.check(
        Operator("Copy", [Tensor("x", ["int16", "int32"], type_query=["int32"] * 2), Tensor("w", ["bool"] * 2)]),
        share=share,
    )
    assert result.tables[0].basis == basis
    assert ("fold-forbidden" in {finding.code for finding in result.findings}) == warned


def test_many_faults_of_one_kind_are_summed_up():
    types = ["int8", "uint8", "int16", "int32", "int64"]
    inputs = [Tensor("x", type_list=types, type_query=["bool"] * 5), Tensor("w", type_list=types)]
    found = [f for f in binopt.check(Operator("Add", inputs)).findings if f.code == "query-not-declared"]
    assert len(found) == 10
    assert sorted(column for finding in found for column in finding.columns) == list(range(25))


@pytest.fixture
def folded(tmp_path):
    write(tmp_path / "op_host/copy.cpp", copy_cpp(asks="FLOAT16 FLOAT16 FLOAT"))
    write(tmp_path / "op_kernel/copy.cpp", kernel("Move<sizeof(DTYPE_X)>(x, y);"))
    return tmp_path


def test_a_kernel_edit_makes_an_old_fold_fail_until_it_is_declared(folded, capsys):
    status, report = run_json(capsys, "check", folded)
    assert (status, report["operators"][0]["basis"], report["findings"]) == (0, "source", [])

    write(folded / "op_kernel/copy.cpp", kernel("Scale<DTYPE_X>(x, y);"))
    status, report = run_json(capsys, "check", folded)
    assert (status, codes(report, "warning")) == (1, ["fold-seen-by-kernel"])
    warning = next(finding for finding in report["findings"] if finding["severity"] == "warning")
    assert [(at["path"].endswith("op_kernel/copy.cpp"), at["line"]) for at in warning["labels"]] == [(True, 3)]

    write(folded / "binopt.toml", 'operators.Copy.share = ["any"]')
    status, report = run_json(capsys, "check", folded)
    assert (status, report["operators"][0]["basis"]) == (0, "declared")


def test_none_vetoes_a_proof(folded, capsys):
    _, report = run_json(capsys, "check", folded, "--share", "y:none")
    assert codes(report, "warning") == ["fold-forbidden"]


def test_a_launcher_loses_the_types_of_a_query(folded, capsys):
    write(folded / "CMakeLists.txt", "")
    write(folded / "op_api/copy.cpp", "auto ret = ADD_TO_LAUNCHER_LIST_AICORE(\n    Copy, OP_INPUT(x));")
    status, report = run_json(capsys, "check", folded)
    assert (status, codes(report)) == (1, ["fold-lost-on-route"])


def test_unknown_shape_format_is_measured_against_the_expanded_table():
    x = Tensor("x", type_list=["fp16", "bf16"], format_list=["ND"], unknown_shape_formats=["ND"])
    assert (
        "1 entry for 2 columns" in finding(binopt.check(Operator("Copy", [x])), "unknown-shape-format-length").message
    )


@pytest.mark.parametrize(("asks", "tables"), [(["fp16"], 0), (["fp16"] * 3, 1)])
def test_a_followers_query_of_another_length_is_an_error(asks, tables):
    op = Operator("Copy", [Tensor("x", ["fp16", "bf16"])], [Tensor("y", follow="x", type_query=asks)])
    result = binopt.check(op)
    assert (finding(result, "query-misaligned").severity, len(result.tables)) == ("error", tables)


@pytest.mark.parametrize(
    ("call", "warned"),
    [
        (query("FLOAT16 BF16") + "  // binopt: ignore[query-saves-nothing]", False),
        ("\n    // binopt: ignore[likely-typo, query-saves-nothing]" + query("FLOAT16 BF16"), False),
        (query("FLOAT16 BF16") + "\n\n\n/* binopt: ignore-file[query-saves-nothing] */", False),
        (query("FLOAT16 BF16") + "  // binopt: ignore[query-dropped]", True),
        ("  // binopt: ignore[query-saves-nothing]" + query("FLOAT16 BF16"), True),
    ],
)
def test_a_comment_suppresses_a_finding_on_its_line(tmp_path, capsys, call, warned):
    path = write(tmp_path / "copy_def.cpp", definition(chain("Input", "x", "FLOAT16 BF16", call)))
    assert run(capsys, "check", path)[0] == warned


def test_max_binaries(tmp_path, capsys):
    path = write(tmp_path / "op.json", copy_json())
    assert run(capsys, "check", path, "--max-binaries", 3)[0] == 0
    status, report = run_json(capsys, "check", path, "--max-binaries", 2)
    assert (status, codes(report)) == (1, ["too-many-binaries"])


def test_an_operator_with_no_fold_loads_nothing_heavy(folded):
    write(folded / "op_host/copy.cpp", copy_cpp())
    heavy = "{'ortools', 'networkx', 'numpy', 'rich', 'elftools', 'binopt.evidence.source'}"
    script = f"import sys; from binopt.cli import main; main(['check', sys.argv[1]]); print({heavy} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", script, folded], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-2:] == ["Checked 1 operator, 3 binaries. No problems.", "set()"]


def test_a_long_repair_is_given_as_queries_to_paste():
    x = Tensor("x", ["int8", "uint8", "int16", "int32", "int64"], type_query=["int8"] * 5)
    y = Tensor("y", ["bool", "bool", "int16", "int32", "int64"], type_query=["bool"] * 5)
    advice = finding(binopt.check(Operator("Copy", [x], [y]), share=["width"]), "entries-to-blame").help
    repaired = ".DataTypeForBinQuery({ge::DT_INT8, ge::DT_INT8, ge::DT_INT16, ge::DT_INT32, ge::DT_INT64})"
    assert advice == f"the smallest repair sets 6 entries back: on x, {repaired}; on y, no query"


def test_a_rejected_operator_is_a_result_on_standard_output(tmp_path, capsys):
    path = write(tmp_path / "copy_def.cpp", definition(chain("Input", "x", "INT8") + chain("Output", "y", "INT8 BOOL")))
    status, out, err = run(capsys, "check", path)
    assert (status, "error lengths-not-aligned" in out, err) == (1, True, "")
