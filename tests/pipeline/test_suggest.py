"""`suggest` on definitions: evidence, SoCs, routes, and large tables."""

import itertools
import random
import re
import shlex

import pytest
from support.operators import chain, codes, copy_cpp, copy_json, definition, kernel, run, run_json, write

import binopt
from binopt import Operator, Tensor
from binopt.base.dtypes import DTYPES
from binopt.model import with_queries

TYPES = ["int8", "uint8", "int16", "float16", "bfloat16", "int32", "float32", "int64"]


def counts(report):
    return {
        entry["soc"]: (entry["binaries_now"], entry["binaries_after"], entry["blocked"])
        for entry in report["operators"]
    }


def test_with_no_evidence_nothing_is_saved_and_each_share_is_priced(tmp_path, capsys):
    path = write(tmp_path / "my op.json", copy_json())
    status, out, _ = run(capsys, "suggest", path)
    assert (status, out.splitlines()[0], "ForBinQuery" in out) == (0, "Copy: 3 binaries, no saving is proven", False)
    commands = [shlex.split(line)[1:] for line in out.splitlines() if line.startswith("    binopt ")]
    promised = map(int, re.findall(r"(\d) binar(?:y|ies) will do", " ".join(out.split())))
    assert (
        [run_json(capsys, *each)[1]["operators"][0]["binaries_after"] for each in commands[1:]] == [*promised] == [2, 1]
    )
    before = path.read_bytes()
    (entry,) = run_json(capsys, "suggest", "--write", path)[1]["operators"]
    assert (entry["basis"], entry["edits"], path.read_bytes()) == (None, None, before)


@pytest.mark.parametrize(("name", "text"), [("copy.cpp", '#include "third_party/x.h"'), ("other.cpp", "")])
def test_where_there_is_a_kernel_nothing_is_assumed(tmp_path, capsys, name, text):
    write(tmp_path / "op_host/copy.cpp", copy_cpp())
    write(tmp_path / "op_kernel" / name, text + "\n" + kernel())
    _, report = run_json(capsys, "suggest", tmp_path)
    assert (counts(report), codes(report)) == ({"ascend910b": (3, 3, 0)}, ["kernel-unknown"])


def two_kernels(tmp_path, restated=""):
    """ascend910b's kernel sees no type; ascend950's sees them all."""
    config = f'OpAICoreConfig c;\n{restated}c.ExtendCfgInfo("opFile.value", "copy_apt");\n'
    body = chain("Input", "x", "FLOAT16 BF16") + config + 'this->AICore().AddConfig("ascend950", c);\n'
    write(tmp_path / "op_kernel/copy.cpp", kernel())
    write(tmp_path / "op_kernel/copy_apt.cpp", kernel("Run<DTYPE_X>();"))
    return write(tmp_path / "op_host/copy.cpp", definition(body))


@pytest.mark.parametrize("restated", ["", chain("Input", "x", "FLOAT16 BF16 FLOAT", owner="c.")])
def test_a_query_needs_proof_on_every_soc_that_it_reaches(tmp_path, capsys, restated):
    path = two_kernels(tmp_path, restated)
    before = path.read_bytes()
    _, report = run_json(capsys, "suggest", "--write", "--soc", "ascend910b", tmp_path)
    assert (counts(report), codes(report)) == ({"ascend910b": (2, 2, 1)}, ["saving-blocked"])
    assert path.read_bytes() == before


def test_a_restated_tensor_gets_a_query_of_its_own(tmp_path, capsys):
    two_kernels(tmp_path, chain("Input", "x", "INT8 INT16 FLOAT", owner="c."))
    run(capsys, "suggest", "--write", "--share", "int8-as-int16", tmp_path)
    status, report = run_json(capsys, "check", "--share", "int8-as-int16", tmp_path)
    assert status == 0
    assert {e["soc"]: e["served_by"] for e in report["operators"]} == {"ascend950": [1, 1, 2], "ascend910b": [0, 0]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("api/launch.cpp", "ADD_TO_LAUNCHER_LIST_AICORE(Copy, OP_INPUT(x));"),
        ("api/launch.h", "OP_TYPE_REGISTER(Copy);\n#define GO(op) \\\n ADD_TO_LAUNCHER_LIST_AICORE(op, x)"),
        ("copy/op_host/CMakeLists.txt", "target_sources(op_host_aclnnExc PRIVATE copy.cpp)"),
        ("api/launch.cpp", "ADD_TO_LAUNCHER_LIST_AICORE(  // first, the type\n l0op::Copy, OP_INPUT(x));"),
        (
            "copy/op_host/CMakeLists.txt",
            "target_sources(op_host_aclnn PRIVATE other.cpp)\ntarget_sources(op_host_aclnnExc PRIVATE ${REST})",
        ),
        ("api/launch.cpp", "#define GO ADD_TO_LAUNCHER_LIST_AICORE\n#define OP Copy\nGO /* now */ (OP, x);"),
        ("Binopt.TOML", '[operators.copy]\nroutes = ["launcher"]'),
    ],
)
def test_a_launcher_anywhere_blocks_a_query(tmp_path, capsys, name, text):
    (tmp_path / ".git").mkdir()
    path = write(tmp_path / "copy/op_host/copy.cpp", copy_cpp())
    write(tmp_path / "copy/op_kernel/copy.cpp", kernel())
    write(tmp_path / name, text)
    before = path.read_bytes()
    _, report = run_json(capsys, "suggest", "--write", path)
    (entry,) = report["operators"]
    assert (counts(report), entry["mechanism"], entry["queries"]) == ({"ascend910b": (3, 3, 2)}, "none", [])
    assert "launcher" in entry["routes"] and "ForBinQuery" not in entry["code"]
    assert path.read_bytes() == before


def test_a_chain_in_a_header_is_printed_and_not_edited(tmp_path, capsys):
    header = write(
        tmp_path / "tensors.h",
        f"inline void Add(ops::OpDef& op) {{\n{chain('Input', 'x', 'INT8 UINT8', owner='op.')}}}",
    )
    path = write(tmp_path / "copy_def.cpp", '#include "tensors.h"\n' + definition("Add(*this);\n"))
    before = header.read_bytes(), path.read_bytes()
    _, out, _ = run(capsys, "suggest", "--write", "--share", "any", path)
    assert ".DataTypeForBinQuery({ge::DT_INT8, ge::DT_INT8})" in out and "no-safe-edit" in out
    assert (header.read_bytes(), path.read_bytes()) == before


def test_columns_with_one_key_that_the_kernel_tells_apart_are_pointed_out(tmp_path):
    op = Operator("Copy", [Tensor("x", ["fp16", "fp16"]), Tensor("bias", ["fp16", "float"], param_type="optional")])
    best = binopt.suggest(op, kernel=write(tmp_path / "k.cpp", kernel("Run<DTYPE_BIAS>();")))
    assert [(finding.code, finding.tensor) for finding in best.findings] == [("key-shared", "bias")]


def wide(rules, columns=2560):
    table = list(itertools.islice(itertools.product(TYPES, repeat=4), columns))
    return Operator(
        "Wide", [Tensor(f"t{i}", types, share=rule) for i, (types, rule) in enumerate(zip(zip(*table), rules))]
    )


UPWARD = [f"{a}-as-{b}" for a, b in itertools.combinations(TYPES, 2)]
RING = [f"{a}-as-{b}" for a, b in zip(TYPES, TYPES[1:] + TYPES[:1])]


@pytest.mark.parametrize(
    ("op", "fewest"),
    [
        (wide([["any"]] * 4), 1),
        (wide([["width"]] * 3 + [["any"]]), 32),
        (wide([["none"], UPWARD, UPWARD, UPWARD]), 5),
        (wide([["any"], ["any"], ["any"], RING]), 4),
        (Operator("Lists", [Tensor(f"t{i}", type_list=TYPES, share=["width" if i else "any"]) for i in range(4)]), 64),
    ],
)
def test_thousands_of_columns_are_proven(op, fewest):
    best = binopt.suggest(op)
    assert (best.status, best.binaries_after, best.lower_bound) == ("optimal", fewest, fewest)
    assert len(set(best.served_by)) == fewest


def test_out_of_time_the_answer_is_still_safe_and_has_a_bound():
    names, chance = sorted(DTYPES)[:14], random.Random(1)
    rules = [[f"{a}-as-{b}" for a in names for b in chance.sample(names, 2)] for _ in range(2)]
    rows = zip(*itertools.product(names, repeat=2))
    op = Operator("Hard", [Tensor(f"t{i}", types, share=rules[i]) for i, types in enumerate(rows)])
    best = binopt.suggest(op, time_limit=0)
    assert best.status == "feasible"
    assert 1 <= best.lower_bound < best.binaries_after < best.binaries_now
    result = binopt.check(with_queries(op, best.queries), share=())
    assert result.tables[0].binaries == best.binaries_after
    assert {finding.severity for finding in result.findings} <= {"note"}


def test_explain_names_the_kernel_line_for_each_column_that_stays(tmp_path, capsys):
    write(tmp_path / "op_host/copy.cpp", copy_cpp())
    write(tmp_path / "op_kernel/copy.cpp", kernel("Move<sizeof(DTYPE_X)>();"))
    _, report = run_json(capsys, "explain", tmp_path)
    (entry,) = report["operators"]
    assert entry["why_kept"] == [
        "unlike column 3 in x, seen at copy.cpp:3",
        None,
        "unlike column 1 in x, seen at copy.cpp:3",
    ]
    assert [(o["tensor"], o["line"], o["text"]) for o in entry["obstacles"]] == [("x", 3, "Move<sizeof(DTYPE_X)>();")]


def test_the_library_raises_and_never_prints(tmp_path, capsys):
    op = Operator("Copy", [Tensor("x", ["int16", "int32"])])
    for call in (
        lambda: binopt.suggest(op, share=["wide"]),
        lambda: binopt.suggest(op, share=["z:any"]),
        lambda: binopt.suggest(op, kernel=tmp_path / "none.cpp"),
        lambda: binopt.suggest(Operator("Bad", [Tensor("x")])),
        lambda: binopt.load(tmp_path / "none.json"),
        lambda: binopt.check([op]),
        lambda: Tensor("x", [None]),
        lambda: Tensor("x", ["int17"]),
    ):
        with pytest.raises(binopt.BinoptError):
            call()
    assert capsys.readouterr() == ("", "")


def test_a_named_kernel_does_not_stand_for_a_soc_with_another(tmp_path, capsys):
    two_kernels(tmp_path)
    given = ("--kernel", tmp_path / "op_kernel/copy.cpp")
    status, report = run_json(capsys, "suggest", tmp_path, *given)
    assert (status, codes(report)) == (2, ["bad-setting"])
    assert counts(run_json(capsys, "suggest", tmp_path, *given, "--soc", "ascend910b")[1]) == {"ascend910b": (2, 2, 1)}


def test_a_named_kernel_does_not_stand_for_a_namesake(tmp_path, capsys):
    for folder in "ab":
        write(tmp_path / folder / "op_host/copy.cpp", copy_cpp())
    status, report = run_json(capsys, "suggest", tmp_path, "--kernel", write(tmp_path / "k.cpp", kernel()))
    assert (status, codes(report)) == (2, ["bad-setting"])


def test_a_veto_in_a_superseded_prototype_stops_the_edit(tmp_path, capsys):
    path = write(tmp_path / "op_host/copy.cpp", copy_cpp())
    write(tmp_path / "op_kernel/copy.cpp", kernel())
    write(tmp_path / "op.json", copy_json(share=["none"]))
    status, report = run_json(capsys, "suggest", tmp_path, "--write")
    assert (status, codes(report), path.read_text()) == (1, ["write-refused"], copy_cpp())


def test_a_generator_from_before_queries_blocks_the_saving(tmp_path, capsys):
    write(tmp_path / "op_host/copy.cpp", copy_cpp())
    script = write(tmp_path / "cmake/util/ascendc_bin_param_build.py", "print('one job for each column')")
    assert counts(run_json(capsys, "suggest", tmp_path, "--share", "any")[1]) == {"ascend910b": (3, 3, 2)}
    write(script, "print(for_bin_dtype)")
    assert counts(run_json(capsys, "suggest", tmp_path, "--share", "any")[1]) == {"ascend910b": (3, 1, 0)}


def test_a_prototype_gets_no_proof_that_its_definition_would_not(tmp_path, capsys):
    types = "FLOAT16 BF16 FLOAT"
    write(
        tmp_path / "op_host/copy.cpp",
        definition(chain("Input", "x", types) + chain("Output", "y", types, ".InitValue(0)")),
    )
    write(tmp_path / "op_kernel/copy.cpp", kernel())
    _, report = run_json(capsys, "suggest", write(tmp_path / "op.json", copy_json()))
    assert (counts(report), codes(report)) == ({None: (3, 3, 0)}, [])


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"copy.cpp": "// to be written\n"}, None),
        ({"copy.cpp": "version https://git-lfs.github.com/spec/v1\nsize 12\n"}, None),
        ({"copy.cpp": '#include "impl.h"\n' + kernel(), "impl.h": "../../shared/impl.h"}, None),
        ({"copy.cpp": kernel("Run<DTYPE_X>();"), "tiling.h": "struct Tiling { int size; };"}, "tiling.h"),
    ],
)
def test_a_file_that_is_no_kernel_proves_nothing(tmp_path, capsys, files, named):
    write(tmp_path / "op_host/copy.cpp", copy_cpp())
    for name, text in files.items():
        write(tmp_path / "op_kernel" / name, text)
    _, report = run_json(capsys, "suggest", tmp_path, *(["--kernel", tmp_path / "op_kernel" / named] if named else []))
    assert (counts(report), codes(report)) == ({"ascend910b": (3, 3, 0)}, ["kernel-unknown"])


def test_where_shares_save_nothing_the_tensor_in_the_way_is_named(tmp_path, capsys):
    _, out, _ = run(capsys, "suggest", write(tmp_path / "op.json", copy_json()), "--share", "x:any")
    assert "nothing to save" in out and "in y, which no share allows" in out
