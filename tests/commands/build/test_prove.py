"""`build --prove`. The stand-in compiler expands the type macros for itself, and so is the oracle."""

import json

import pytest
from support.npu import counts, problems, rows, script, snapshot, template_files, text_of
from support.package import tensor, write_directory

TYPES = "{ge::DT_FLOAT16, ge::DT_INT16, ge::DT_FLOAT}"
QUERY = ".DataTypeForBinQuery({ge::DT_FLOAT16, /* :) */ ge::DT_FLOAT16,\n ge::DT_FLOAT})"
MOVES, COMPUTES = "Copy(x, y, sizeof(DTYPE_X));", "Add<DTYPE_X>(x, y);"


def kernel(body):
    return f'extern "C" __global__ __aicore__ void move(GM_ADDR x, GM_ADDR y) {{ {body} }}\n'.encode()


def operator(body, query=""):
    chains = "".join(f"this->{side}.DataType({TYPES}){query};\n" for side in ('Input("x")', 'Output("y")'))
    definition = f"""namespace ops {{ class Move : public OpDef {{
        public: explicit Move(const char *name) : OpDef(name) {{
        {chains} this->AICore().AddConfig("ascend910b"); }} }}; OP_ADD(Move); }}"""
    return {"op_host/move.cpp": definition.encode(), "op_kernel/move.cpp": kernel(body)}


@pytest.fixture(params=["suggested", "existing", "suggested in a list", "listed", "by width"])
def make(request, tmp_path):
    """A project in which int16 runs, or is to run, on the binary of float16."""

    def entry(dtype, **more):
        sides = {"inputs": [tensor("x", dtype, **more)], "outputs": [tensor("y", dtype, **more)]}
        return {"bin_filename": f"Move_{dtype}", **sides}

    def make(body):
        if request.param in ("suggested", "existing"):
            files = operator(body, QUERY * (request.param == "existing"))
            return write_directory(tmp_path / "move", files | template_files("ascend910b"))
        entries = {
            "suggested in a list": [entry("float16"), entry("int16"), entry("float32")],
            "listed": [entry("float16", dtypeForBinQuery=["float16", "int16"]), entry("float32")],
            "by width": [entry(dtype, dtype_match_mode="DtypeByte") for dtype in ("float16", "float32")],
        }[request.param]
        listing = json.dumps({"op_type": "Move", "op_list": entries}, indent=2).encode()
        files = {"op_host/config/ascend910b/move_binary.json": listing, **operator(body)}
        files["CMakeLists.txt"] = b"add_modules_sources(OPTYPE move ACLNNTYPE aclnn)"
        write_directory(tmp_path / "library/index/move", files)
        root = {"build.sh": script("library"), "CMakeLists.txt": b"gen_ops_info_and_python()"}
        return write_directory(tmp_path / "library", {"cmake/gen_ops_info.cmake": b"", **root})

    return make


def verdicts(result):
    return [(f["type"][0], f["runs_on"]["type"][0], f["basis"], f["confirmed"]) for f in rows(result)[0]["folds"]]


def test_a_true_proof_is_confirmed(run, make):
    before = snapshot(root := make(MOVES))
    result = run(root, prove=True)
    assert (problems(result), verdicts(result)) == ([], [("int16", "float16", "source", True)])
    assert [objects for _, objects in counts(result).values()] == [2]
    assert "1 fold: 1 confirmed (source)" in text_of(result) and snapshot(root) == before


def test_a_planted_false_proof_is_caught_and_no_package_is_made(run, make, tmp_path):
    """binopt is shown a kernel that only moves data, and the project compiles one that computes."""
    (tmp_path / "harmless.cpp").write_bytes(kernel(MOVES))
    result = run(make(COMPUTES), prove=True, kernel="harmless.cpp")
    assert (problems(result), verdicts(result)) == (["prediction-wrong"], [("int16", "float16", "source", False)])
    assert "(x=int16, y=int16) on (x=float16, y=float16)" in result.findings[-1].message
    assert [path.suffix for path in (tmp_path / "out/packages").iterdir()] == [".unfolded"]
    assert "not built" in text_of(result)


def test_a_declared_fold_of_different_code_is_only_not_confirmed(run, tmp_path):
    result = run(write_directory(tmp_path / "move", operator(COMPUTES)), prove=True, share=("int16-as-float16",))
    assert (problems(result), verdicts(result)) == ([], [("int16", "float16", "declared", False)])
    assert result.findings[-1].code == "fold-not-confirmed" and counts(result) == {("Move", "ascend910b"): (3, 2)}


def test_without_folds_there_is_one_build(run, tmp_path):
    result = run(write_directory(tmp_path / "move", operator(COMPUTES)), prove=True)
    assert verdicts(result) == [] and [path.name for path in (tmp_path / "out/work").iterdir()] == ["move"]


def test_a_dry_run_lists_both_builds(run, make):
    result = run(make(MOVES), prove=True, dry_run=True)
    assert verdicts(result) == [("int16", "float16", "source", None)]
    assert "3 binaries without folds, to test 1 fold" in text_of(result) and "5 compile jobs" in text_of(result)


def test_a_first_build_that_fails_proves_nothing_and_stops_the_second(run, tmp_path, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", "fail")
    result = run(write_directory(tmp_path / "move", operator(MOVES)), prove=True)
    assert (problems(result), verdicts(result)) == (["build-failed"], [("int16", "float16", "source", None)])
    assert not (tmp_path / "out/work/move").exists()
