"""Work that is done once for several SoCs, or in another process, must give each its own answer."""

import json
import os

from support.lists import LIST, entry, library
from support.operators import chain, copy_cpp, definition, kernel, run, run_json, write

from binopt.read.files.cache import SourceTree
from binopt.read.files.folders import real_path

SECOND_LIST = LIST.replace("ascend910b", "ascend950")


def on_two_socs(root, entries, setting=""):
    """Both have the same list."""
    first = library(root, entries)
    write(root / SECOND_LIST, first.read_text())
    path, added = root / "math/copy/op_host/copy_def.cpp", 'this->AICore().AddConfig("ascend910b");'
    second = f'OpAICoreConfig config;\n{setting}\nthis->AICore().AddConfig("ascend950", config);'
    write(path, path.read_text().replace(added, f"{added}\n{second}"))


def binaries_after(capsys, root):
    return {each["soc"]: each["binaries_after"] for each in run_json(capsys, "suggest", root)[1]["operators"]}


def test_equal_lists_with_different_kernels_get_different_advice(tmp_path, capsys):
    on_two_socs(tmp_path, [entry("float16"), entry("int16")], 'config.ExtendCfgInfo("opFile.value", "typed");')
    write(tmp_path / "math/copy/op_kernel/typed.cpp", kernel("DTYPE_X value;"))
    assert binaries_after(capsys, tmp_path) == {"ascend910b": 1, "ascend950": 2}


def test_equal_lists_with_different_key_modes_get_different_advice(tmp_path, capsys):
    on_two_socs(tmp_path, [entry("float16"), entry("int16")])
    write(tmp_path / SECOND_LIST.replace("binary.json", "simplified_key.ini"), "[Copy]\ndefault=2\n")
    assert binaries_after(capsys, tmp_path) == {"ascend910b": 1, "ascend950": 2}


def test_each_copy_of_a_list_is_edited(tmp_path, capsys):
    on_two_socs(tmp_path, [entry("float16"), entry("int16")])
    assert run(capsys, "suggest", tmp_path, "--write")[0] == 0
    assert [len(json.loads((tmp_path / path).read_text())["op_list"]) for path in (LIST, SECOND_LIST)] == [1, 1]


def test_a_fault_in_equal_lists_is_reported_in_each_file(tmp_path, capsys):
    on_two_socs(tmp_path, [entry("float16"), {**entry("int16"), "bin_filename": entry("float16")["bin_filename"]}])
    found = [each for each in run_json(capsys, "check", tmp_path)[1]["findings"] if each["code"] == "list-name-clash"]
    assert [(each["soc"], each["path"].split(os.sep)[-2]) for each in found] == [
        ("ascend910b", "ascend910b"),
        ("ascend950", "ascend950"),
    ]


def test_a_soc_that_restates_a_tensor_has_its_own_table_wherever_it_stands(tmp_path, capsys):
    restated = "OpAICoreConfig config;\n" + chain("Input", "x", "INT8", owner="config.")
    socs = ['"ascend310p"', '"ascend910b", config', '"ascend950"']
    body = chain("Input", "x", "INT8 INT16") + restated + "".join(f"AICore().AddConfig({soc});\n" for soc in socs)
    report = run_json(capsys, "check", write(tmp_path / "copy_def.cpp", definition(body, socs=())))[1]
    assert [each["binaries"] for each in report["operators"]] == [2, 1, 2]


def test_a_fault_of_a_shared_table_names_each_soc(tmp_path, capsys):
    body = chain("Input", "x", "INT8 INT16", ".UnknownShapeFormat({ge::FORMAT_ND})")
    path = write(tmp_path / "copy_def.cpp", definition(body, socs=("ascend910b", "ascend950")))
    findings = run_json(capsys, "check", path)[1]["findings"]
    assert [f["soc"] for f in findings if f["code"] == "unknown-shape-format-length"] == ["ascend910b", "ascend950"]


def test_files_get_together_what_each_gets_alone(tmp_path, capsys):
    write(tmp_path / "a/op_host/a_def.cpp", copy_cpp(name="First") + copy_cpp(name="Second"))
    write(tmp_path / "b/op_host/b_def.cpp", copy_cpp(name="Stopped"))
    write(tmp_path / "b/binopt.toml", '[operators.Stopped]\nshare = ["absent:any"]\n')
    write(tmp_path / "c/op_host/c_def.cpp", copy_cpp(name="Last"))
    for folder, name, code in (("a", "first", ""), ("a", "second", "DTYPE_X value;"), ("c", "last", "")):
        write(tmp_path / folder / f"op_kernel/{name}.cpp", kernel(code, name))
    _, together = run_json(capsys, "suggest", tmp_path)
    alone = [run_json(capsys, "suggest", tmp_path / folder)[1] for folder in "abc"]
    assert [each["op"] for each in together["operators"]] == ["First", "Last", "Second"]  # by saving, then by path
    assert {each["op"]: each for each in together["operators"]} == {
        each["op"]: each for report in alone for each in report["operators"]
    }
    assert [each["op"] for each in together["findings"] if each["code"] == "bad-setting"] == ["Stopped"]


def test_paths_resolve_as_the_system_resolves_them(tmp_path, monkeypatch):
    write(tmp_path / "a/b/file", "")
    for link, target in (("deep", "a/b"), ("a/up", ".."), ("a/b/alias", "file"), ("broken", "nowhere/else")):
        (tmp_path / link).symlink_to(target)
    monkeypatch.chdir(tmp_path)
    names = ["deep", "deep/alias", "deep/../b/file", "a/up/deep/./alias", "broken/x", "a/b/", "a//b/absent", "."]
    tree, paths = SourceTree(), [*names, *(f"{tmp_path}/{name}" for name in names), "/"]
    assert [real_path(tree, path) for path in paths] == list(map(os.path.realpath, paths))
