"""`explain --error` for someone who has a package, or just an installation, and no sources."""

import pytest
from support.operators import codes, copy_cpp, run_json, write
from support.package import (
    SOC,
    indexed,
    installed,
    kernel,
    ops_info,
    stem,
    tensor,
    write_directory,
    write_installer,
    write_wheel,
)
from support.shrinking import FLIP, ORDINARY, edited, flip, without

from binopt import BinoptError, explain_error
from binopt.read.project import toolkit

KEY = "Cannot find bin of op {0}, integral key 0/1/|{1}/ND/{1}/ND/."
NAMED = "call aclnnFlip failed: Io input dtype or format is not supported, get io input info is x({0}, ND) out({0}, ND)"
NOT_IN_PACKAGE = "The binary_info_config.json of socVersion [{}] does not support opType [{}]."
(OPS_INFO,) = ops_info({})
NO_OBJECT = without(FLIP, f"{stem(ORDINARY[1])}.o")
UNBUILT = indexed(installed("flip", ORDINARY[0])) | {OPS_INFO: FLIP[OPS_INFO]}
ASKED = indexed(
    installed("flip", kernel("Flip", *([tensor(n, "int8", dtypeForBinQuery=["int8", "bool"])] for n in "xy")))
)


@pytest.fixture(autouse=True)
def _nothing_installed(monkeypatch):
    for name in (*toolkit._VARIABLES, "ASCEND_CUSTOM_OPP_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(toolkit, "_INSTALL_PATHS", ())


@pytest.mark.parametrize("write_package", [write_directory, write_wheel, write_installer])
@pytest.mark.parametrize(
    ("files", "text", "code", "words"),
    [
        (FLIP, KEY.format("Flip", "int16"), "lookup-installation", "nothing is wrong in the package"),
        (FLIP, KEY.format("Flip", "int8"), "lookup-not-declared", "x=int8, y=int8; nearest"),
        (FLIP, NAMED.format("DT_BOOL"), "lookup-not-declared", "x=bool, y=bool"),
        (UNBUILT, KEY.format("Flip", "int16"), "lookup-column-lost", "indexes have no binary"),
        (NO_OBJECT, KEY.format("Flip", "int16"), "lookup-column-lost", "the package lacks Flip_"),
        (NO_OBJECT, KEY.format("Flip", "float"), "lookup-installation", "a binary serves"),
        (NO_OBJECT, "Cannot find kernel file for operator Flip.", "lookup-column-lost", "x=int16"),
        (NO_OBJECT, "Cannot find binary for op Flip.", "lookup-column-lost", "x=int16"),
        (FLIP, "Cannot find binary for op Flip.", "lookup-incomplete", "declared columns are"),
        (without(FLIP, "flip.json"), KEY.format("Flip", "float"), "lookup-column-lost", "lacks the index flip.json"),
        (without(FLIP, "flip.json"), NAMED.format("DT_FLOAT"), "lookup-installation", "a binary serves"),
        (ASKED, KEY.format("Flip", "bool"), "lookup-column-lost", "a query, which a launcher does not read"),
        (ASKED, NAMED.format("DT_BOOL"), "lookup-installation", "a binary serves"),
        (FLIP, NOT_IN_PACKAGE.format("ascend310p", "Flip"), "lookup-soc-unsupported", f"for {SOC} only"),
        (FLIP, NOT_IN_PACKAGE.format(SOC, "Flip"), "lookup-installation", "every declared column has a binary"),
        (without(FLIP, "/kernel/"), NOT_IN_PACKAGE.format(SOC, "Flip"), "lookup-column-lost", "no binary"),
        (FLIP, KEY.format("Relu", "int8"), "not-an-operator", "about Relu"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_each_cause(tmp_path, write_package, files, text, code, words):
    deep = {f"site/pkg/{name}": data for name, data in files.items()}
    (finding,) = explain_error(write_package(tmp_path / "package", deep), text)
    assert (finding.code, words in finding.message) == (code, True), finding.message
    assert "AddConfig" not in finding.help


def test_an_archive_with_no_operators(tmp_path):
    with pytest.raises(BinoptError, match="declares no operator"):
        explain_error(write_wheel(tmp_path / "p.whl", {"a.py": b""}), KEY.format("Flip", "int8"))


def test_in_a_checkout_the_definition_answers_before_its_build(tmp_path):
    write(tmp_path / "copy_def.cpp", copy_cpp())
    write_directory(tmp_path / "build_out", indexed(installed("copy", kernel("Copy", {"x": "int8"}, {"y": "int8"}))))
    (finding,) = explain_error(tmp_path, KEY.format("Copy", "int8"))
    assert (finding.code, finding.path) == ("lookup-not-declared", str(tmp_path / "copy_def.cpp"))


def vendor(place, files):
    return write_directory(place, {name.removeprefix("packages/vendors/acme/"): data for name, data in files.items()})


def test_with_no_path_the_operators_are_those_that_cann_loads(tmp_path, monkeypatch, capsys):
    def answer():
        (finding,) = explain_error(None, KEY.format("Flip", "int16"))
        return finding

    assert "set_env.sh" in answer().help
    opp = tmp_path / "opp"
    vendor(opp / "built-in", FLIP)
    vendor(opp / "vendors/old", indexed(installed("flip", flip("int8"))))
    monkeypatch.setenv("ASCEND_OPP_PATH", str(opp))
    assert (answer().code, "built-in" in answer().path) == ("lookup-installation", True)
    write(opp / "vendors/config.ini", "load_priority=gone,old\r\n")
    assert (answer().code, "is loaded before the one in" in answer().message) == ("lookup-not-declared", True)
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", f"{vendor(tmp_path / 'mine', NO_OBJECT)}:")
    assert codes(run_json(capsys, "explain", "--error", KEY.format("Flip", "int16"))[1]) == ["lookup-column-lost"]
    assert codes(run_json(capsys, "explain")[1]) == ["bad-setting"]


def test_a_toolkit_without_the_kernels_of_the_chip(tmp_path):
    files = edited(FLIP, OPS_INFO, lambda info: info["Flip"].pop("prebuildPattern"))
    vendor(tmp_path / "opp/built-in", files | {OPS_INFO.replace(SOC, "ascend310p"): files[OPS_INFO]})
    text = KEY.format("Flip", "int16")
    assert [(each.code, each.soc) for each in explain_error(tmp_path, text)] == [("lookup-installation", SOC)]
    (finding,) = explain_error(tmp_path, text, soc="310P3")
    assert (finding.code, "install CANN's kernel package" in finding.help) == ("lookup-column-lost", True)
