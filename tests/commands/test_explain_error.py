"""`explain --error`: each wording of a lookup error, and each cause."""

import io
import sys

import pytest
from support.lists import entry, library
from support.operators import chain, codes, copy_cpp, definition, query, run, run_json, write

KEY = "EZ9999: [PID: 41] 2026-01-05-10:00:00.000.001 Cannot find bin of op {}, integral key 0/1/|{}."
NAMES = (
    "EZ1009: ... defined in the operator prototype OpDef, details of parameter are {}\nSupportInfo[0]: x(DT_INT8, ND)"
)
NO_FILE = "EZ1009: Cannot find kernel file for operator {}. The corresponding simplifiedKey is missing"
SOC = "SoC version {} verification failed. See the AddConfig API, in aclnnCopyGetWorkspaceSize"


@pytest.fixture
def tree(tmp_path):
    optional = ".ParamType(OPTIONAL)"
    lossy = chain("Input", "x", "FLOAT16 FLOAT16 BF16", query("FLOAT16 FLOAT16 FLOAT16"))
    lossy += chain("Input", "bias", "FLOAT16 FLOAT FLOAT", optional) + chain(
        "Input", "mask", "BOOL BOOL BOOL", optional
    )
    write(tmp_path / "lossy_def.cpp", definition(lossy, name="Lossy"))
    write(tmp_path / "copy_def.cpp", copy_cpp(asks="FLOAT16 FLOAT16 FLOAT"))
    return tmp_path


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (KEY.format("Copy", "int8/ND/float/ND/"), "lookup-not-declared", "nearest: column 3 (x=float32)"),
        (KEY.format("Copy", "float/ND/float/ND/"), "lookup-installation", "column 3 declares"),
        (KEY.format("Copy", "float/ND/dynamic num:2/float/ND/|true"), "lookup-installation", "attribute values true"),
        (KEY.format("Copy", "bf16/ND/bf16/ND/"), "lookup-column-lost", "a query, which a launcher does not read"),
        (KEY.format("Copy", "float/ND/"), "lookup-installation", "built from another one"),
        (KEY.format("Lossy", "float16/ND/int8/ND/"), "lookup-not-declared", "bias=int8; nearest"),
        (KEY.format("Lossy", "float16/ND/int8/ND/"), "lookup-not-declared", "Or x=float16, mask=int8"),
        (KEY.format("Copy", "float/NZ/float/ND/"), "lookup-not-declared", "x=float32/NZ"),
        (KEY.format("Copy", "float/ND/flo\r\nat/ND/"), "lookup-installation", "column 3 declares"),
        ("Cannot find bin of op Copy, integral key 0/1/|float/ND/fl", "lookup-incomplete", "cut short"),
        ("Cannot find bin of op Copy, integral key d=0,p=1/diy,2/2.", "lookup-incomplete", "makes itself"),
        (NAMES.format("x(DT_BF16, ND), y(DT_BF16, NCHW)"), "lookup-installation", "column 2 declares"),
        (NAMES.format("x(DT_BF16, ND), y(DT_FLOAT, ND)"), "lookup-not-declared", "x=bfloat16, y=float32"),
        (NAMES.format("x(DT_BF16, ND), bias(DT_FLOAT, ND), mask(NULL, NULL)"), "lookup-column-lost", "column 3"),
        ("inconsistent with that defined in the operator prototype OpDef.", "lookup-incomplete", "does not print"),
        (NO_FILE.format("Lossy"), "lookup-column-lost", "the queries leave it with no binary"),
        (NO_FILE.format("Copy"), "lookup-installation", "every declared column has a binary"),
        (SOC.format("Ascend310P3"), "lookup-soc-unsupported", "not declared for ascend310p"),
        (SOC.format("Ascend910B2"), "lookup-installation", "ascend910b is declared"),
        ("EZ1001: read binary_info_config.json failed", "lookup-installation", "package is missing"),
        ("Op Copy does not has any binary.", "lookup-installation", "no binary at all"),
        ("aclnnCopy or aclnnCopyGetWorkspaceSize not in libopapi.so", "lookup-installation", "call itself"),
        ("Cannot find binary for op Copy.", "lookup-incomplete", "lines above"),
        (KEY.format("Cpy", "float/ND/"), "not-an-operator", "Cpy, which is not defined here"),
        ("Segmentation fault", "bad-setting", "no lookup error"),
    ],
)
def test_each_wording(tree, capsys, text, code, words):
    _, report = run_json(capsys, "explain", tree, "--error", text)
    assert codes(report) == [code]
    assert words in report["findings"][0]["message"]


def test_a_whole_log_gives_one_answer(tree, capsys, monkeypatch):
    rank = (
        "[rank{}]: " + KEY.format("Copy", "int8/ND/int8/ND/") + "\r\n  Cannot find binary for op Copy.\r\nTraceback\r\n"
    )
    log = "".join(rank.format(number) for number in range(8))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(log.encode("utf-16"))))
    status, out, _ = run(capsys, "explain", tree, "--error", "-")
    assert (status, out.count("lookup-")) == (1, 1)


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (KEY.format("Copy", "int8/ND/"), "lookup-installation", "any type as wide as int16"),
        (KEY.format("Copy", "uint8/ND/"), "lookup-column-lost", "no entry"),
        (NAMES.format("x(DT_BF16, ND)"), "lookup-column-lost", "only through DtypeByte"),
    ],
)
def test_a_tensor_matched_by_width_prints_its_size_as_a_type(tmp_path, capsys, text, code, words):
    declared = [(name, "float32") for name in ("float16", "bfloat16", "int32")]
    library(tmp_path, [entry("float16", dtype_match_mode="DtypeByte")], "launcher", declared=declared)
    _, report = run_json(capsys, "explain", tmp_path, "--error", text)
    assert codes(report) == [code]
    assert words in report["findings"][0]["message"]
