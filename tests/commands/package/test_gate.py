"""Every declared call of a package must reach an object and a sidecar that fit, in `audit` and in `shrink`."""

import json

import pytest
from support.operators import codes, run, run_json
from support.package import (
    SOC,
    indexed,
    installed,
    kernel,
    ops_info,
    read_package,
    stem,
    tbe,
    tensor,
    write_directory,
    write_installer,
    write_wheel,
)
from support.shrinking import FLIP, KERNELS, ORDINARY, TWINS, edited, flip, without

from binopt import BinoptError, audit, shrink

SHORT = stem(ORDINARY[1])  # int16
CODE, SIDECAR = (f"{KERNELS}{SOC}/flip/{SHORT}{suffix}" for suffix in (".o", ".json"))
CONFIG = f"{KERNELS}config/{SOC}/"
KEYED, LAUNCHER = f"{CONFIG}binary_info_config.json", f"{CONFIG}flip.json"
RELOCATABLE = f"{CONFIG}relocatable_kernel_info_config.json"
(OPS_INFO,) = ops_info({})
ASCEND_C = {"prebuildPattern": {"value": "Opaque"}, "input0": {"name": "x", "dtype": "int8,bool"}}


@pytest.fixture
def problems(tmp_path):
    return lambda files, **options: audit(write_wheel(tmp_path / "p.whl", files), **options).findings


def drop(entries):
    entries[:] = [entry for entry in entries if SHORT not in json.dumps(entry)]


def own_entry(index):
    return next(entry for entry in index["Flip"]["binaryList"] if SHORT in entry["binPath"])


def declaring(files, **columns):
    """With a further column."""

    def change(info):
        for side in ("input0", "output0"):
            for key, word in ({"format": "ND"} | columns).items():
                info["Flip"][side][key] += f",{word}"

    return edited(files, OPS_INFO, change)


@pytest.mark.parametrize("write", [write_directory, write_wheel, write_installer])
def test_a_whole_package_passes_before_and_after_shrink(tmp_path, write):
    shrink(write(tmp_path / "in", FLIP), tmp_path / "out")
    for result in (audit(tmp_path / "in"), audit(tmp_path / "out")):
        assert (result.findings, result.columns_checked) == ((), 4)


ALL_ROUTES = "generated, launcher and graph engine routes"
GAPS = {
    "object": (without(FLIP, CODE), f"{ALL_ROUTES}: the package lacks {SHORT}.o"),
    "sidecar": (without(FLIP, SIDECAR), f"{ALL_ROUTES}: the package lacks {SHORT}.json"),
    "both": (without(FLIP, CODE, SIDECAR), f"{ALL_ROUTES}: the package lacks {SHORT}.json"),
    "empty object": (FLIP | {CODE: b""}, "SHA-256 is not that of"),
    "cut sidecar": (FLIP | {SIDECAR: b"{"}, f"cannot read {SHORT}.json"),
    "sidecar names another object": (
        edited(FLIP, SIDECAR, lambda sidecar: sidecar.update(binFileName=stem(ORDINARY[3]))),
        "graph engine route: the sidecar's SHA-256",
    ),
    "launcher's entry": (edited(FLIP, LAUNCHER, lambda index: drop(index["binList"])), "launcher route: an entry"),
    "keyed entry": (edited(FLIP, KEYED, lambda index: drop(index["Flip"]["binaryList"])), "generated route: an entry"),
    "one key": (edited(FLIP, KEYED, lambda index: own_entry(index)["simplifiedKey"].pop()), "generated route: an"),
    "one path": (
        edited(FLIP, KEYED, lambda index: own_entry(index).update(binPath="gone.o")),
        "generated route: the package lacks gone.json",
    ),
    "twin": (without(FLIP, f"{SHORT}_relocatable.o"), "super kernel route: the package lacks"),
    "twin's entry": (edited(FLIP, RELOCATABLE, lambda index: drop(index["Flip"]["binaryList"])), "super kernel route"),
}


@pytest.mark.parametrize(("files", "cause"), GAPS.values(), ids=GAPS)
def test_a_call_that_does_not_arrive_is_named_with_the_cause(problems, files, cause):
    (finding,) = (each for each in problems(files) if each.code != "object-damaged")
    assert (finding.code, finding.severity, finding.op, finding.soc) == ("kernel-missing", "error", "Flip", SOC)
    assert finding.message.startswith("calls with (x=int16, y=int16) find no binary")
    assert cause in finding.message


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (without(FLIP, LAUNCHER), "launcher route: the package lacks the index flip.json"),
        (without(FLIP, KEYED), "generated route: the package lacks the index binary_info_config.json"),
        (FLIP | {KEYED: b"{"}, "cannot read the index binary_info_config.json"),
        (FLIP | {LAUNCHER: b"{}"}, "cannot read the index flip.json"),
        (edited(FLIP, KEYED, lambda index: index.update(Fl=index.pop("Flip"))), "under another operator's name"),
    ],
    ids=["no launcher index", "no keyed index", "cut", "no entries", "misfiled"],
)
def test_a_lost_index_loses_every_column(problems, files, cause):
    (finding,) = problems(files)
    assert (finding.code, finding.op, finding.columns) == ("kernel-missing", "Flip", (0, 1, 2, 3))
    assert cause in finding.message


def test_a_shrunk_package_that_loses_an_entry_or_an_object(problems, tmp_path):
    shrink(write_wheel(tmp_path / "in.whl", FLIP), tmp_path / "out.whl")
    files = read_package(tmp_path / "out.whl")
    kept = next(name for name in files if name.endswith(".o") and b"code" in files[name] and "reloc" not in name)
    assert [len(each.columns) for each in problems(without(files, kept))] == [3]
    for at in range(4):
        gone = json.loads(files[LAUNCHER])["binList"][at]["inputs"][0]["dtype"]
        (finding,) = problems(edited(files, LAUNCHER, lambda index, at=at: index["binList"].pop(at)))
        assert f"(x={gone}, y={gone}) find no binary on the launcher route" in finding.message


@pytest.mark.parametrize(
    ("column", "lost"),
    [
        ({"dtype": "int8"}, "(x=int8, y=int8)"),
        ({"dtype": "a_newer_type"}, "x=a_newer_type"),
        ({"dtype": "int16", "format": "FRACTAL_NZ"}, "x=int16/FRACTAL_NZ"),
        ({"dtype": "int16", "format": "NCHW"}, None),
        ({"dtype": "float"}, None),
    ],
    ids=str,
)
def test_a_declared_column_that_was_never_built(problems, column, lost):
    findings = problems(declaring(FLIP, **column))
    assert [(each.code, each.op, each.columns) for each in findings] == (
        [("column-not-built", "Flip", (4,))] if lost else []
    )
    assert all(lost in each.message for each in findings)


def test_queries_widths_and_optional_tensors_serve_their_columns(problems):
    asked = kernel("Flip", [tensor("x", "int32", dtypeForBinQuery=["int16", "int32"])])
    assert problems(indexed(installed("flip", asked))) == ()
    sides = ([tensor(name, "int16", dtype_match_mode="DtypeByte")] for name in "xy")
    wide = indexed(installed("flip", kernel("Flip", *sides)))
    assert problems(declaring(wide, dtype="bfloat16")) == ()
    assert [each.code for each in problems(declaring(wide, dtype="int32"))] == ["column-not-built"]
    masked = indexed(installed("flip", kernel("Flip", [tensor("x", "int8"), tensor("m", "int8", "ND", "optional")])))
    assert problems(edited(masked, OPS_INFO, lambda info: info["Flip"]["input1"].update(dtype="bool"))) == ()


def test_an_operator_with_its_own_keys_is_followed_only_by_its_entries(problems):
    files = declaring(indexed(installed("flip", flip("int16", support={"simplifiedKeyMode": 2}))), dtype="int8")
    assert problems(files) == ()
    assert [each.code for each in problems(without(files, KEYED))] == ["kernel-missing"]


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        (ASCEND_C, ["column-not-built"]),
        (ASCEND_C | {"coreType": {"value": "AICPU"}}, []),
        ({"input0": ASCEND_C["input0"]}, []),
    ],
    ids=["Ascend C", "AI CPU", "TIK"],
)
@pytest.mark.parametrize("place", [{}, {"soc": "ascend310p"}, {"vendor": "other"}], ids=str)
def test_an_operator_with_no_binary_at_all(problems, declaration, expected, place):
    if place:
        files = FLIP | ops_info({"Pick": declaration}, **place)
    else:
        files = edited(FLIP, OPS_INFO, lambda info: info.update(Pick=declaration))
    assert [each.code for each in problems(files)] == expected
    assert [each.code for each in problems(files, op="Pick")] == expected
    assert problems(files, op="flip") == ()


def test_a_copy_of_ops_info_in_a_build_directory_is_no_fault(problems):
    assert problems(FLIP | {f"tmp/{OPS_INFO}": FLIP[OPS_INFO]}) == ()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (without(FLIP, OPS_INFO), "no ops-info declares it"),
        (FLIP | {OPS_INFO: b"{"}, "cannot be read: not valid JSON"),
        (edited(FLIP, OPS_INFO, lambda info: info["Flip"]["input0"].update(dtype="int8,bool")), "differ in length"),
    ],
    ids=["gone", "cut", "uneven"],
)
def test_without_a_declaration_the_gate_does_not_pass_and_still_follows_the_entries(problems, files, cause):
    (finding,) = problems(files)
    assert (finding.code, finding.severity, cause in finding.message) == ("columns-unchecked", "warning", True)
    missing, _ = problems(without(files, CODE))
    assert (missing.code, "x=int16" in missing.message) == ("kernel-missing", True)


def test_a_soc_whose_directories_are_links_to_another_s(tmp_path):
    other = {name: data.replace(SOC.encode(), b"ascend910_93") for name, data in FLIP.items() if "/config/" in name}
    package = write_directory(
        tmp_path, FLIP | {name.replace(SOC, "ascend910_93"): data for name, data in other.items()}
    )
    assert {each.soc for each in audit(package).findings} == {"ascend910_93"}
    (package / KERNELS / "ascend910_93").symlink_to(SOC)
    assert (audit(package).findings, audit(package).columns_checked) == ((), 8)


def test_a_toolkit_s_own_package_has_its_library_in_the_paths(problems):
    files = edited(FLIP, OPS_INFO, lambda info: info["Flip"].update(coreType={"value": "AiCore"}))
    files |= ops_info({"Flip": ASCEND_C | {"coreType": {"value": "AiCore"}}}, soc="ascend310p")
    moved = {}
    for name, data in files.items():
        placed = name.replace(f"/{SOC}/", f"/{SOC}/ops_nn/") if "/kernel/" in name else name
        moved[placed.replace(tbe(), "opp/built-in/op_impl/ai_core/tbe")] = data
    assert problems(moved) == ()
    assert [each.code for each in problems(without(moved, f"{SHORT}.o"))] == ["kernel-missing"]


def test_shrink_writes_nothing_unless_the_gap_is_ignored(tmp_path, capsys):
    wheel, output = write_wheel(tmp_path / "in.whl", declaring(FLIP, dtype="int8")), tmp_path / "out.whl"
    status, report = run_json(capsys, "shrink", wheel, "-o", output)
    assert (status, codes(report), output.exists()) == (1, ["column-not-built"], False)
    assert run(capsys, "shrink", wheel, "-o", output, "--ignore", "column-not-built")[0] == 0
    with pytest.raises(BinoptError, match=r"the package lacks .*nothing was written"):
        shrink(write_wheel(wheel, without(FLIP, stem(TWINS[0]))), output, ignore="column-not-built")


def test_the_verdict_is_printed(tmp_path, capsys):
    assert "Checked 4 declared columns" in run(capsys, "audit", write_wheel(tmp_path / "p.whl", FLIP))[1]
    status, out, _ = run(capsys, "audit", write_wheel(tmp_path / "p.whl", without(FLIP, CODE)))
    assert (status, "Calls of 1 operator find no binary" in out, "Checked" in out) == (1, True, False)
