"""Every way into binopt takes its answer from the gate."""

import json

import pytest
from support import package
from support.lists import LIST, entry, library
from support.operators import chain, copy_cpp, copy_json, definition, kernel, run, write

import binopt
from binopt.base import limits
from binopt.base.findings import error
from binopt.evidence import source
from binopt.pipeline import gate


def test_objects_with_no_sources_to_compare_are_written_only_on_trust(tmp_path):
    built = (package.kernel("Copy", {"x": name}, {"y": name}, code=b"same") for name in ("float16", "bfloat16"))
    wheel = package.write_wheel(tmp_path / "p.whl", package.installed("copy", *built))
    write(tmp_path / "copy/op_host/copy.cpp", copy_cpp("FLOAT16 BF16"))
    write(tmp_path / "copy/op_kernel/copy.cpp", kernel("Run<DTYPE_X>();"))
    doubted, trusted = (binopt.suggest_paths(tmp_path / "copy", objects=wheel, trust_objects=t) for t in (False, True))
    assert [(best.saved, best.edits) for best in doubted.operators] == [(0, None)]
    assert [each.help for each in doubted.findings if "--trust-objects" in each.help]
    assert (doubted.diff(), "DataTypeForBinQuery" in trusted.diff()) == ("", True)


def test_a_list_that_two_socs_read_is_left_alone(tmp_path):
    path = library(tmp_path, [entry("float16"), entry("bfloat16")])
    definition = tmp_path / "math/copy/op_host/copy_def.cpp"
    call = 'this->AICore().AddConfig("ascend910b");'
    write(definition, definition.read_text().replace(call, call + call.replace("910b", "950")))
    assert binopt.suggest_paths(tmp_path).diff()
    link = tmp_path / LIST.replace("910b", "950")
    link.parent.mkdir()
    link.symlink_to(path)
    suggested = binopt.suggest_paths(tmp_path)
    assert (suggested.diff(), {(best.saved, best.blocked) for best in suggested.operators}) == ("", {(0, 1)})
    assert "several SoCs read this one file" in suggested.findings[0].message


def project(root, files, asks=None):
    write(root / "op_kernel/copy.cpp", kernel("Run();"))
    for name, text in files.items():
        write(root / name, text)
    return write(root / "op_host/copy.cpp", copy_cpp("FLOAT16 BF16 FLOAT", asks))


def test_the_library_withholds_what_the_command_does(tmp_path):
    path = project(tmp_path, {"binopt.toml": '[operators.Cpy]\nshare = ["x:none"]\n'})
    best = binopt.suggest(*binopt.load(path))
    assert (best.saved, best.blocked, best.edits, "ForBinQuery" in best.code) == (0, 2, None, False)
    assert [(each.code, each.line) for each in best.findings] == [("write-refused", 1)]
    assert binopt.suggest_paths(path).findings == best.findings


@pytest.mark.parametrize(("name", "offered"), [("Fill", True), ("Copy", False)])
def test_check_offers_only_a_saving_that_suggest_would_write(tmp_path, name, offered):
    path = project(tmp_path, {"op_api/a.cpp": f"OP_TYPE_REGISTER({name});"}, "FLOAT16 FLOAT16 FLOAT")
    assert ("saving-possible" in [each.code for each in binopt.check_paths(path).findings]) == offered
    assert bool(binopt.suggest_paths(path).diff()) == offered


def test_a_scaffold_is_neither_saved_nor_blocked(tmp_path, capsys):
    project(tmp_path / "scripts/opgen/template/copy", {})
    project(tmp_path / "stencil", {})
    assert run(capsys, "suggest", tmp_path, "--format", "markdown")[1].startswith("## Build 2 fewer of 6 ")
    assert [(each.saved, each.blocked) for each in binopt.suggest_paths(tmp_path).operators] == [(2, 0), (0, 0)]


def blocked_by(root):
    run = binopt.suggest_paths(root)
    assert not run.diff()
    return " ".join(each.message for each in run.findings)


def test_a_query_is_not_written_if_it_would_reach_a_soc_that_is_rejected(tmp_path):
    broken = chain("Input", "x", "FLOAT16", owner="c.") + 'this->AICore().AddConfig("ascend950", c);'
    tensors = chain("Input", "x", "FLOAT16 BF16") + chain("Output", "y", "FLOAT16 BF16")
    write(project(tmp_path, {}), definition(f"{tensors}OpAICoreConfig c; {broken}"))
    assert "a query would also reach a SoC on which the operator is rejected" in blocked_by(tmp_path)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("target_sources(op_host_${KIND} PRIVATE copy.cpp)", "CMakeLists.txt:2 is not understood"),
        ("add_modules_sources(OPTYPE copy ${KIND})", "CMakeLists.txt:2 is not understood"),
    ],
)
def test_a_kind_of_call_that_is_not_known_may_be_a_launcher(tmp_path, line, cause):
    cmake = f"execute_process(COMMAND kind OUTPUT_VARIABLE KIND)\n{line}\n"
    project(tmp_path, {"CMakeLists.txt": "add_subdirectory(op_host)", "op_host/CMakeLists.txt": cmake})
    assert cause in blocked_by(tmp_path)


@pytest.mark.parametrize(("routes", "cause"), [("", "cannot be read"), ('routes = ["generated"]', "may share this")])
def test_a_source_that_cannot_be_searched_may_launch_or_share(tmp_path, monkeypatch, routes, cause):
    project(tmp_path, {"api/large.cpp": "int a;\n" * 1000, "binopt.toml": f"[operators.Copy]\n{routes}\n"})
    assert binopt.suggest_paths(tmp_path).diff()
    monkeypatch.setattr(limits, "FILE_BYTES", 5000)
    assert f"large.cpp {cause}" in blocked_by(tmp_path)


def test_a_list_that_cannot_be_edited_is_not_counted(tmp_path, monkeypatch):
    def refuse(*_):
        raise error("no-safe-edit", "the list does not read back")

    library(tmp_path, [entry("float16"), entry("bfloat16")])
    monkeypatch.setattr(gate, "edit_build_list", refuse)
    assert "the list does not read back" in blocked_by(tmp_path)


def test_one_operator_that_cannot_be_edited_does_not_keep_another_of_its_file_from_it(tmp_path):
    tensors = chain("Input", "x", "FLOAT16 BF16") + chain("Output", "y", "FLOAT16 BF16")
    in_a_macro = f"#define TENSORS {tensors.replace(chr(10), ' ')}\n" + definition("TENSORS\n", name="Fill")
    write(project(tmp_path, {"op_kernel/fill.cpp": kernel("", "fill")}), definition(tensors) + in_a_macro)
    run = binopt.suggest_paths(tmp_path)
    assert {best.op: (best.saved, best.blocked) for best in run.operators} == {"Copy": (1, 0), "Fill": (0, 1)}
    assert [each.op for each in run.findings if each.code == "no-safe-edit"] == ["Fill"]


@pytest.mark.parametrize("fault", [OSError(5, "Input/output error"), RecursionError()])
def test_a_kernel_that_cannot_be_followed_proves_nothing(tmp_path, monkeypatch, fault):
    def fail(*_):
        raise fault

    project(tmp_path, {})
    monkeypatch.setattr(source, "entry_files", fail)
    cause = "Input/output error" if isinstance(fault, OSError) else "nested too deeply"
    assert cause in blocked_by(tmp_path)


def test_an_op_json_proves_nothing_if_a_definition_beside_it_has_an_initial_value(tmp_path):
    write(tmp_path / "op_kernel/copy.cpp", kernel("Run();"))
    path = write(tmp_path / "op.json", json.dumps(copy_json("float16 bfloat16")))
    assert binopt.suggest_paths(path).diff()
    write(tmp_path / "op_host/more.cpp", 'void Copy(Def& op) { op.Output("y").InitValue(0); }\n')
    assert "InitValue" in blocked_by(path)
