"""An operator's SoCs against the lists that its library keeps, and a definition that depends on the build."""

import pytest
from support.lists import assert_one, edit, entry, found, library
from support.operators import chain, codes, definition, kernel, query, run, run_json, write

DEFINITION = "math/copy/op_host/copy_def.cpp"
OPTIONS = "scripts/kernel/binary_config/ascendc_config.json"
UNITS = 'set(ASCEND_ALL_COMPUTE_UNIT\n    "ascend910b;ascend950" CACHE STRING "all of them")\n'


def project(root, socs, cmake=UNITS):
    library(root, [entry("int8")]).unlink()
    write(root / "CMakeLists.txt", cmake + "gen_ops_info_and_python()")
    write(root / DEFINITION, definition(chain("Input", "x", "INT8"), socs))


@pytest.mark.parametrize(
    ("socs", "parts"),
    [
        (["ascend910_95"], ["warning soc-not-in-project", 'write "ascend950"']),
        (["ascend910b", "ascend910_95"], ["warning soc-not-in-project", 'write "ascend950"']),
        (["ascend310p"], ["warning soc-not-in-project", "which has ascend910b and ascend950"]),
        (["ascend950", "ascend910_95"], ["note soc-not-in-project", "; remove it"]),
        (["ascend910b", "ascend310p"], ["note soc-not-in-project"]),
        (["Ascend910B3"], ["warning soc-not-built"]),
    ],
)
def test_a_soc_that_the_project_does_not_have(tmp_path, capsys, socs, parts):
    project(tmp_path, socs)
    assert_one(capsys, tmp_path, *parts)


@pytest.mark.parametrize(
    "cmake",
    [
        "",
        "# " + UNITS.replace("\n ", ""),
        UNITS + "list(APPEND ASCEND_ALL_COMPUTE_UNIT ascend310p)\n",
        "set(ASCEND_ALL_COMPUTE_UNIT ascend910b ${MORE})\n",
        "set(ASCEND_ALL_COMPUTE_UNIT ascend910b ascend310p)\nmessage(${ASCEND_ALL_COMPUTE_UNIT})\n",
    ],
)
def test_a_list_of_socs_that_has_it_or_may_have_it(tmp_path, capsys, cmake):
    project(tmp_path, ["ascend310p"], cmake)
    assert found(capsys, tmp_path) == []


def test_options_that_leave_out_a_soc(tmp_path, capsys):
    def notes(*entries):
        write(tmp_path / OPTIONS, list(entries))
        findings = run_json(capsys, "check", tmp_path, "--verbose")[1]["findings"]
        return [(each["code"], each["soc"], '"auto_sync": false' in each["message"]) for each in findings]

    project(tmp_path, ["ascend910b", "ascend950"])
    one = {"name": "Copy", "compute_units": ["ascend910b"], "auto_sync": False}
    assert notes(one) == [("soc-without-options", "ascend950", True)]
    assert notes(one | {"auto_sync": True}) == notes(one | {"name": "Cut"}) == []
    assert notes(one, one | {"compute_units": ["ascend950"]}) == []
    write(tmp_path / "math/copy/op_kernel/CMakeLists.txt", "add_kernel_sources(AUTO_SYNC false)")
    assert notes(one) == []


def either(wide, narrow):
    return f"\n#ifdef WIDE\n{wide}#else\n{narrow}#endif\n"


NARROW = chain("Input", "x", "INT8 UINT8")
WIDER = either(chain("Input", "x", "INT8 UINT8 BOOL"), NARROW)
BY_VALUE = '\n#ifdef SOC\nif (std::string(SOC) == "ascend950") { %s AICore().AddConfig("ascend950"); }\n#endif\n'


@pytest.mark.parametrize(
    ("body", "columns", "part"),
    [
        (WIDER, 3, "the columns depend on WIDE"),
        (either(NARROW, chain("Input", "x", "INT8")), 2, "the columns depend on WIDE"),
        (NARROW + BY_VALUE % "", 2, "ascend950 is not checked"),
    ],
)
def test_a_macro_that_only_adds_is_reported_and_stops_every_edit(tmp_path, capsys, body, columns, part):
    path = write(tmp_path / "op_host/copy.cpp", definition(body))
    write(tmp_path / "op_kernel/copy.cpp", kernel())
    status, report = run_json(capsys, "check", tmp_path)
    assert (status, [each["columns"] for each in report["operators"]]) == (0, [columns])
    assert part in run(capsys, "check", tmp_path)[1]
    assert "saving-blocked" in codes(run_json(capsys, "suggest", tmp_path, "--write")[1])
    assert path.read_text() == definition(body)


def test_the_list_of_a_definition_that_is_read_in_part_is_not_edited(tmp_path, capsys):
    path = library(tmp_path, [entry("int8"), entry("uint8")])
    edit(tmp_path / DEFINITION, "this->AICore()", BY_VALUE % "" + "this->AICore()")
    before = path.read_text()
    assert "saving-blocked" in codes(run_json(capsys, "suggest", tmp_path, "--write")[1])
    assert path.read_text() == before
    run_json(capsys, "suggest", tmp_path, "--write", "-U", "SOC")
    assert path.read_text() != before


@pytest.mark.parametrize(
    "body",
    [
        either(chain("Input", "x", "INT8 BOOL"), NARROW),
        either(NARROW + chain("Input", "w", "INT8 INT8"), NARROW),
        either(chain("Input", "x", "INT8 UINT8 BOOL"), chain("Input", "x", "INT8 UINT8", query("INT8 INT8"))),
        either(chain("Input", "x", "INT8 UINT8 BOOL"), NARROW.replace("ge::FORMAT_ND, ", "")),
        NARROW + BY_VALUE % chain("Input", "w", "INT8 INT8"),
    ],
    ids=["another type", "another tensor", "a query", "a fault", "a tensor in unread code"],
)
def test_a_macro_that_does_more_is_refused(tmp_path, capsys, body):
    status, report = run_json(capsys, "check", write(tmp_path / "op_host/copy.cpp", definition(body)))
    assert (status, codes(report)) == (2, ["cannot-evaluate"])
