"""An op.json and the project that was generated from it."""

import pytest
from support.operators import chain, codes, copy_cpp, copy_json, definition, kernel, run, run_json, write

DIVIDES = kernel("*(DTYPE_Y*)y = *(DTYPE_X*)x / 2;")


def suggested(capsys, path, *options):
    _, report = run_json(capsys, "suggest", path, *options)
    (found,) = report["operators"]
    return found["binaries_after"], found["basis"], codes(report)


@pytest.mark.parametrize(
    ("prototype", "project"),
    [("op.json", "."), ("op.json", "Generated"), ("op.json", "a/b"), ("json/op.json", "copy"), ("docs/op.json", ".")],
)
@pytest.mark.parametrize(("text", "expected"), [(DIVIDES, (3, None, [])), (kernel(), (1, "source", []))])
def test_the_kernel_of_the_project_decides(tmp_path, capsys, prototype, project, text, expected):
    write(tmp_path / project / "op_host/copy.cpp", copy_cpp())
    write(tmp_path / project / "op_kernel/copy.cpp", text)
    assert suggested(capsys, write(tmp_path / prototype, copy_json())) == expected


@pytest.mark.parametrize(
    "text",
    [
        copy_cpp().replace('"x"', '"input"'),
        copy_cpp("FLOAT16 BF16 FLOAT INT32"),
        copy_cpp().replace('Input("x")', 'Input("x").ParamType(OPTIONAL)'),
        definition("Unknown();"),
    ],
)
@pytest.mark.parametrize("options", [(), ("--kernel", "copy/op_kernel/copy.cpp")])
def test_a_definition_that_has_changed_proves_nothing(tmp_path, capsys, monkeypatch, text, options):
    write(tmp_path / "copy/op_host/copy.cpp", text)
    write(tmp_path / "copy/op_kernel/copy.cpp", kernel())
    monkeypatch.chdir(tmp_path)
    assert suggested(capsys, write(tmp_path / "op.json", copy_json()), *options) == (3, None, ["prototype-outdated"])


@pytest.mark.parametrize("typed", ["copy.cpp", "wide.cpp"])
def test_the_proof_must_hold_on_every_soc_of_the_definition(tmp_path, capsys, typed):
    other = 'OpAICoreConfig c; c.ExtendCfgInfo("opFile.value", "wide"); this->AICore().AddConfig("ascend950", c);'
    types = "FLOAT16 BF16 FLOAT"
    write(
        tmp_path / "copy/op_host/copy.cpp", definition(chain("Input", "x", types) + chain("Output", "y", types) + other)
    )
    for name in ("copy.cpp", "wide.cpp"):
        write(tmp_path / "copy/op_kernel" / name, kernel("Move<sizeof(DTYPE_X)>();" * (name == typed)))
    assert suggested(capsys, write(tmp_path / "op.json", copy_json()), "--soc", "ascend910b")[:2] == (2, "source")


@pytest.mark.parametrize("settings", ['share = ["x:none"]', 'routes = ["launcher"]'])
def test_the_settings_of_the_project_count(tmp_path, capsys, settings):
    write(tmp_path / "copy/op_host/copy.cpp", copy_cpp())
    write(tmp_path / "copy/op_kernel/copy.cpp", kernel())
    write(tmp_path / "copy/binopt.toml", f"[operators.Copy]\n{settings}\n")
    assert suggested(capsys, write(tmp_path / "op.json", copy_json()))[0] == 3


def test_a_share_that_overrides_the_kernel_is_named_above_the_code(tmp_path, capsys):
    write(tmp_path / "op_host/copy.cpp", copy_cpp())
    write(tmp_path / "op_kernel/copy.cpp", DIVIDES)
    status, out, _ = run(capsys, "suggest", tmp_path, "--share", "width")
    assert status == 0
    assert out.index("copy.cpp:3: note share-overrides-kernel") < out.index("*(DTYPE_Y*)y") < out.index("ForBinQuery({")
