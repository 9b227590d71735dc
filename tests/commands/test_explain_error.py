"""`explain --error`: each wording of a lookup error, and each cause."""

import io
import json
import sys
import textwrap

import pytest
from support.lists import entry, library
from support.operators import chain, codes, copy_cpp, definition, query, run, run_json, write

import binopt
from binopt.read.errors import excerpts
from binopt.read.errors.wordings import find_failures

KEY = "EZ9999: [PID: 41] 2026-01-05-10:00:00.000.001 Cannot find bin of op {}, integral key 0/1/|{}."
NAMES = (
    "EZ1009: ... defined in the operator prototype OpDef, details of parameter are {}\nSupportInfo[0]: x(DT_INT8, ND)"
)
NO_FILE = "EZ1009: Cannot find kernel file for operator {}. The corresponding simplifiedKey is missing"
SOC = "SoC version {} verification failed. See the AddConfig API, in aclnnCopyGetWorkspaceSize"
CALL = "RuntimeError: call aclnn{} failed, detail:[PID: 7] 2026-01-05-10:00:00.000.001 "
IO = "Io input dtype or format is not supported, get io input info is {} but supported list is:"
REFUSED = (
    CALL.format("InplaceCopy") + "Tensor {} not implemented for {}, should be in dtype support list [DT_FLOAT16,]."
)
GRAPH = (
    "EZ3002: Optype [Copy] of Ops kernel [AIcoreEngine] is unsupported. "
    "Reason: [tbe-custom]:op type Copy is not found in this op store.{}"
)
OLD_GRAPH = "[Check][OpSupported]Op type Copy of ops kernel AIcoreEngine is unsupported, reason : {}"
TYPE = "data type {} of input [x] is not supported. All supported data type of tensor input0.x is: Data Type: {{{}}}"
NOT_IN_PACKAGE = "Get regInfo failed, The binary_info_config.json of socVersion [{}] does not support opType [{}]."
NO_ENGINE = "EZ3003: No supported Ops kernel and engine are found for [layer2/Blend_0], optype [Copy].\n"
ENTRY = "aclrtBinaryGetFunctionByEntry failed, kernel name: Copy, tiling key: 4021"


@pytest.fixture
def tree(tmp_path):
    optional = ".ParamType(OPTIONAL)"
    lossy = chain("Input", "x", "FLOAT16 FLOAT16 BF16", query("FLOAT16 FLOAT16 FLOAT16"))
    lossy += chain("Input", "bias", "FLOAT16 FLOAT FLOAT", optional) + chain(
        "Input", "mask", "BOOL BOOL BOOL", optional
    )
    write(tmp_path / "lossy_def.cpp", definition(lossy, name="Lossy"))
    write(tmp_path / "copy_def.cpp", copy_cpp(asks="FLOAT16 FLOAT16 FLOAT"))
    gains = [
        ("Input", "row_gain", optional),
        ("Input", "state", ""),
        ("Output", "state", ""),
        ("Output", "row_sum", ""),
    ]
    blend = "".join(chain(side, name, "FLOAT16 FLOAT", more) for side, name, more in gains)
    write(tmp_path / "blend_def.cpp", definition(blend, name="Blend"))
    return tmp_path


WORDINGS = pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (IO.format("rowGainOptional(DT_INT8, ND) stateRef(DT_FLOAT, ND)"), "lookup-not-declared", "row_gain=int8"),
        (NAMES.format("stateRef(DT_FLOAT, ND), rowSumOut(DT_BOOL, ND)"), "lookup-not-declared", "row_sum=bool"),
        (IO.format("rowGainOptional(NULL, NULL) stateRef(DT_FLOAT, ND) ..."), "lookup-incomplete", "lacks state"),
        (CALL.format("Copy") + IO.format("x(DT_INT8, ND) out(DT_INT8, ND)"), "lookup-not-declared", "x=int8, y=int8"),
        (CALL.format("Copy") + IO.format("(DT_FLOAT, ND) (DT_INT8, ND)"), "lookup-not-declared", "x=float32, y=int8"),
        (CALL.format("Copy") + IO.format("x(DT_FLOAT, ND) z(DT_INT8, ND)"), "lookup-installation", "another one"),
        (CALL.format("Relu") + IO.format("x(DT_INT8, ND) out(DT_INT8, ND)"), "not-an-operator", "about Relu"),
        (CALL.format("Lossy") + "The binary bin not found!", "lookup-column-lost", "leave it with no binary"),
        (CALL.format("Relu") + "The binary bin not found!", "lookup-installation", "has no binary for them"),
        (REFUSED.format("self", "DT_INT8"), "lookup-not-declared", "int8 is not declared for x"),
        (REFUSED.format("out", "DT_BFLOAT16"), "lookup-refused", "for y, but the hand-written"),
        (
            CALL.format("Copy") + "\npromote dtype DT_INT8 should be in dtype support list [[DT_FLOAT,]].",
            "lookup-not-declared",
            "int8 is not declared for this operator",
        ),
        (GRAPH.format(TYPE.format("DT_INT8", "DT_FLOAT")), "lookup-not-declared", "int8 is not declared for x"),
        (OLD_GRAPH.format(TYPE.format("DT_BF16", "DT_FLOAT")), "lookup-installation", "installed one has float32"),
        (OLD_GRAPH.format(TYPE.format("DT_FLOAT", "DT_FLOAT")), "lookup-not-declared", "format: it must be ND"),
        (GRAPH.format("origin format NC1HWC0 of output [y] is not supported."), "lookup-not-declared", "NC1HWC0"),
        (GRAPH.format("The format and dtype is not precisely equivalent"), "lookup-incomplete", "only a format"),
        (GRAPH.format(""), "lookup-installation", "no installed package declares"),
        (
            CALL.format("Copy") + "Cannot find any bin for output 0 with [storage format 29, primary format 29].",
            "lookup-not-declared",
            "format FRACTAL_NZ is not declared for y",
        ),
        (KEY.format("Copy", "float/FRACTAL_NZ/float/ND/"), "lookup-not-declared", "ND for x, not FRACTAL_NZ"),
        (ENTRY + ".", "lookup-tiling-key", "tiling key 4021. The operator has folds"),
        ("Parse dynamic kernel config fail. Copy ADD_TO_LAUNCHER_LIST_AICORE", "lookup-installation", "for the chip"),
        ("Cannot find and bin for op Copy.", "lookup-installation", "no binary at all"),
        ("Cannot find binary for op Blend.", "lookup-incomplete", "declared columns are (row_gain=float16"),
        ("Op Copy not support soc version Ascend910_9382.", "lookup-soc-unsupported", "for ascend910_93:"),
        (
            SOC.format("Ascend910B2").replace("See the AddConfig", "through the HcclServerType"),
            "lookup-soc-unsupported",
            "Hccl",
        ),
        ("The dtype size of input[0] of op Copy is 0.", "lookup-incomplete", "no definition here has that fault"),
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
        ("inconsistent with that defined in the operator prototype OpDef.", "lookup-incomplete", "does not print them"),
        (NO_FILE.format("Lossy"), "lookup-column-lost", "the queries leave it with no binary"),
        (NO_FILE.format("Copy"), "lookup-installation", "every declared column has a binary"),
        (SOC.format("Ascend310P3"), "lookup-soc-unsupported", "not declared for ascend310p"),
        (SOC.format("Ascend910B2"), "lookup-installation", "ascend910b is declared"),
        ("EZ1001: read binary_info_config.json failed", "lookup-installation", "package is missing"),
        ("Op Copy does not has any binary.", "lookup-installation", "no binary at all"),
        ("aclnnCopy or aclnnCopyGetWorkspaceSize not in libopapi.so", "lookup-installation", "call itself"),
        ("Cannot find binary for op Copy.", "lookup-incomplete", "lines above"),
        (KEY.format("Cpy", "float/ND/"), "not-an-operator", "Cpy, which is not defined here"),
        (NOT_IN_PACKAGE.format("ascend910b", "Copy"), "lookup-installation", "ascend910b is declared, so the loaded"),
        (NOT_IN_PACKAGE.format("ascend310p", "Copy"), "lookup-soc-unsupported", "not declared for ascend310p"),
        (NOT_IN_PACKAGE.format("ascend310p", "Relu"), "lookup-installation", "has Relu for ascend310p"),
        (NO_ENGINE, "lookup-installation", "no loaded package has a kernel"),
        (NO_ENGINE + GRAPH.format(TYPE.format("DT_INT8", "DT_FLOAT")), "lookup-not-declared", "int8 is not declared"),
        ("Node[Copy]: failed to initialize data type and format", "lookup-incomplete", "no definition here"),
        ("Cannot find tilingKey[7] in kernel json file of it.", "lookup-tiling-key", "tiling key 7"),
        ("Segmentation fault", "bad-setting", "no lookup error"),
    ],
)


@WORDINGS
def test_each_wording(tree, capsys, text, code, words):
    _, report = run_json(capsys, "explain", tree, "--error", text)
    assert codes(report) == [code]
    assert words in report["findings"][0]["message"]


def prefixed(prefix, lines):
    return "".join(f"{prefix}{line}\r\n" for line in lines)


def cut(text, width):
    return [line[at : at + width] for line in text.splitlines() for at in range(0, len(line), width)]


@WORDINGS
def test_a_paste_reads_the_same_however_it_was_logged_or_wrapped(text, code, words):
    def read(pasted):
        return [failure._replace(nearby=()) for failure in find_failures(pasted)]

    worker = "\x1b[1;36m(Worker_TP1 pid=88)\x1b[0;0m ERROR 01-05 10:00:00 [executor.py:511] "
    pastes = [
        prefixed(worker, textwrap.wrap(text, 50, break_long_words=False)),
        prefixed("2026-01-05T10:00:00.1234567Z [rank3]: ", text.splitlines()) * 3,
        json.dumps({"log": prefixed(worker, text.splitlines())}),
        *(prefixed("> ", cut(text, width)) for width in range(60, 100, 2)),
    ]
    for pasted in pastes if "\r" not in text and "|true" not in text else ():
        assert read(pasted) == read(text), pasted


NOISE = "[INFO] RUNTIME(7,python):2026-01-05-10:00:00.000.001 KernelLaunch: stream_id=2 ok\n" * 160


@WORDINGS
def test_a_long_log_reads_like_its_errors_alone(monkeypatch, text, code, words):
    pastes = [text, *(prefixed("> ", cut(text, width)) for width in range(40, 100, 7))]
    expected = list(map(find_failures, pastes))
    monkeypatch.setattr(excerpts, "LONG", 0)
    assert [find_failures(f"{NOISE}{pasted}\n{NOISE}") for pasted in pastes] == expected


def test_a_long_log_is_cut_to_its_distinct_errors(monkeypatch):
    log = "".join(f"{CALL.format(op)}\nThe binary bin not found!\n{NOISE * 2}" for op in ["Copy"] * 60 + ["Blend"])
    assert [failure.nearby for failure in find_failures(log)] == [("Copy",), ("Blend",)]
    assert len(excerpts.excerpts(log, ["The binary bin"])) < len(log) / 5


def test_the_error_may_be_a_file(tree, capsys):
    log = tree / "运行.log"
    log.write_bytes(f"错误 {KEY.format('Copy', 'int8/ND/int8/ND/')}\r\n".encode("gbk"))
    assert codes(run_json(capsys, "explain", tree, "--error", log)[1]) == ["lookup-not-declared"]
    assert [finding.code for finding in binopt.explain_error(tree, log)] == ["lookup-not-declared"]
    assert codes(run_json(capsys, "explain", tree, "--error", tree)[1]) == ["unreadable-input"]


@pytest.mark.parametrize(
    "text",
    [
        KEY.format("Copy", "float/FRACTAL_NZ/float/ND/"),
        GRAPH.format("origin format NC1HWC0 of output [y] is not supported."),
        GRAPH.format("The format and dtype is not precisely equivalent"),
        OLD_GRAPH.format(TYPE.format("DT_FLOAT", "DT_FLOAT")),
    ],
)
def test_where_only_the_format_differs_the_help_names_the_match_mode(tree, text):
    (finding,) = binopt.explain_error(tree, text)
    assert "FormatAgnostic" in finding.help


def test_an_operator_of_cann_s_libraries_gets_no_advice_to_add_a_config(tmp_path):
    library(tmp_path, [entry("float16")], "launcher")
    (finding,) = binopt.explain_error(tmp_path, NOT_IN_PACKAGE.format("ascend310p", "Copy"))
    assert finding.code == "lookup-soc-unsupported"
    assert "AddConfig" not in finding.help and "CANN's kernel package" in finding.help


def test_an_unknown_operator_may_be_cann_s_own_before_it_is_a_typo(tree):
    (finding,) = binopt.explain_error(tree, KEY.format("Cpy", "float/ND/"))
    assert finding.help.index("CANN's own") < finding.help.index("nearest name here is Copy")


def test_several_errors_each_get_their_own_operator(tree, capsys):
    log = [
        CALL.format("Lossy") + "\nThe binary bin not found!",
        CALL.format("Copy") + "\n" + IO.format("x(DT_INT8, ND) out(DT_INT8, ND)") + "\nThe binary bin not found!",
        KEY.format("Relu", "int8/ND/"),
        "Cannot find binary for op Blend.",
    ]
    status, report = run_json(capsys, "explain", tree, "--error", "\n".join(log))
    answers = [(finding["code"].removeprefix("lookup-"), finding["op"]) for finding in report["findings"]]
    assert answers == [
        ("column-lost", "Lossy"),
        ("not-declared", "Copy"),
        ("incomplete", "Blend"),
        ("incomplete", None),
    ]
    assert status == 1


@pytest.mark.parametrize(
    ("text", "more", "code"),
    [
        ("opbuild ops error: The dtype size of input[0] of op\n  Odd is 0.", "", "lengths-not-aligned"),
        ("Inconsistent format size [1] and data type size [2]!", "", "lookup-incomplete"),
        ("Inconsistent format size [2] and data type size [1]!", "ND, ge::FORMAT_ND", "unknown-shape-format-length"),
    ],
)
def test_errors_from_build_time_and_start_up_lead_to_the_list_at_fault(tree, capsys, text, more, code):
    odd = chain("Input", "x", "INT8", f".UnknownShapeFormat({{ge::FORMAT_{more}}})" if more else "")
    write(tree / "odd_def.cpp", definition(odd + chain("Output", "y", "INT8" if more else "INT8 BOOL"), name="Odd"))
    assert codes(run_json(capsys, "explain", tree, "--error", text)[1]) == [code]


@pytest.mark.parametrize(
    ("chip", "soc"),
    [
        ("Ascend910B3", "ascend910b"),
        ("910B4-1", "ascend910b"),
        ("310P3", "ascend310p"),
        ("Ascend310B4", "ascend310b"),
        ("Ascend910_9391", "ascend910_93"),
        ("910ProB", "ascend910"),
        ("Ascend950PR_9599", "ascend950"),
        ("KirinX90", "kirinx90"),
    ],
)
def test_chips_as_npu_smi_prints_them(tree, capsys, chip, soc):
    (finding,) = run_json(capsys, "explain", tree, "--soc", chip, "--error", NO_FILE.format("Copy"))[1]["findings"]
    assert finding["soc"] == soc or f'AddConfig("{soc}")' in finding["help"]


def test_op_names_the_operator_behind_a_call_of_another_name(tree, capsys):
    text = REFUSED.format("self", "DT_INT8").replace("InplaceCopy", "Clone")
    assert codes(run_json(capsys, "explain", tree, "--error", text)[1]) == ["not-an-operator"]
    assert codes(run_json(capsys, "explain", tree, "--op", "Copy", "--error", text)[1]) == ["lookup-not-declared"]


def test_reinstalling_comes_last_and_needs_no_sources(tmp_path, capsys):
    status, report = run_json(capsys, "explain", tmp_path, "--error", "read binary_info_config.json failed")
    advice = report["findings"][0]["help"]
    assert status == 0 and max(advice.index("build script"), advice.index("key mode")) < advice.index("reinstall")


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
