"""Every way into binopt takes its answer from the gate."""

import pytest
from support import package
from support.lists import LIST, entry, library
from support.operators import copy_cpp, kernel, run, write

import binopt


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
