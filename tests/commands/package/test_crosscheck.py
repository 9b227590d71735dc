"""Folds predicted from the sources in a package, held against its objects."""

import io
from dataclasses import replace

import pytest
from support.package import SOC, installed, kernel, ops_info, shipped, stem, tbe, under, write_installer, write_wheel

from binopt.commands.package.audit import audit
from binopt.commands.package.crosscheck import Prediction
from binopt.report.audit import audit_json, print_audit
from binopt.report.terminal import Terminal

BLIND = '#include "kernel_operator.h"\nvoid flip(GM_ADDR x, GM_ADDR y) { Run<half>(x, y); }\n'
SEEING = BLIND.replace("half", "DTYPE_X")


def flips(*codes, **options):
    types = ("float16", "bfloat16", "float32")
    return [kernel("Flip", {"x": dtype}, {"y": dtype}, code, **options) for dtype, code in zip(types, codes)]


SAME = installed("flip", *flips(b"a", b"a", b"a"))


def duplicates(audited):
    """The prediction without its instances."""
    return replace(audited.prediction, instances_equal=0, instances_differ=0, instances_unknown=0)


@pytest.fixture
def checked(tmp_path):
    return lambda files: audit(write_wheel(tmp_path / "p.whl", files), cross_check=True)


@pytest.mark.parametrize("entry", ["dynamic/flip.cpp", "ascendc/flip/flip.cpp", "ascendc/flip/op_kernel/flip.cpp"])
def test_a_kernel_that_cannot_see_types_predicts_every_duplicate(tmp_path, entry):
    result = audit(write_installer(tmp_path / "p.run", SAME | shipped({entry: BLIND})), cross_check=True)
    assert (duplicates(result.operators[0]), result.findings) == (Prediction(predicted=2), ())


def test_the_layout_of_the_toolkits_own_packages(checked):
    files = under(f"{tbe()}/kernel/{SOC}/ops_nn/flip", *flips(b"a", b"a"))
    files |= under(f"{tbe()}/impl/ops_nn", {"ascendc/flip/flip.cpp": BLIND.encode()})
    assert duplicates(checked(files)) == Prediction(predicted=1)


def test_duplicates_that_the_source_does_not_show_are_missed(checked):
    files = SAME | shipped({"ascendc/flip/flip.cpp": '#include "run.h"\n', "ascendc/common/run.h": SEEING})
    assert duplicates(checked(files)) == Prediction(missed=2)


@pytest.mark.parametrize(
    ("sources", "reason"),
    [({}, "not in the package"), ({"dynamic/flip.cpp": '#include "lost/header.h"\n'}, "header.h")],
)
def test_sources_that_cannot_be_followed_are_unknown(checked, sources, reason):
    result = checked(SAME | shipped(sources))
    assert (duplicates(result), result.findings) == (Prediction(unknown=2), ())
    assert reason in result.operators[0].prediction.reason


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        ({}, Prediction(predicted=2)),
        ({"ascendc/flip/arch35/other.h": ""}, Prediction(unknown=2)),
        ({"ascendc/common/arch35/run.h": SEEING}, Prediction(missed=2)),
    ],
)
def test_only_a_directory_that_is_left_out_whole_is_another_chips(checked, sources, expected):
    entry = '#if CHIP == 35\n#include "arch35/run.h"\n#endif\n' + BLIND
    assert duplicates(checked(SAME | shipped({"ascendc/flip/flip.cpp": entry, **sources}))) == expected


def test_a_predicted_fold_whose_objects_differ_is_an_error(checked):
    built = flips(b"a", b"a", b"b")
    result = checked(installed("flip", *built) | shipped({"dynamic/flip.cpp": BLIND}))
    (finding,) = result.findings
    assert (finding.code, finding.op, finding.soc) == ("prediction-wrong", "flip", SOC)
    assert f"{stem(built[2])} (x=float32, y=float32)" in finding.message
    assert duplicates(result) == Prediction(predicted=1, wrong=1)


def test_a_twin_is_not_predicted_to_equal_its_object(checked):
    twins = installed("flip", *flips(b"b", b"b", b"b", suffix="_relocatable"))
    assert duplicates(checked(SAME | twins | shipped({"dynamic/flip.cpp": BLIND}))) == Prediction(predicted=4)


@pytest.mark.parametrize(
    "info", [{}, {"Flip": {"output0": {"name": "y", "initValue": "0"}}}], ids=["sidecar", "ops-info"]
)
def test_an_init_value_is_seen(checked, info):
    cleared = [
        kernel("Flip", {"x": dtype}, {"y": dtype}, launch={"parameters": [None, {"dtype": dtype, "init_value": 0}]})
        for dtype in ("float16", "float32")
    ]
    result = checked(installed("flip", *cleared) | shipped({"dynamic/flip.cpp": BLIND}) | ops_info(info))
    assert (result.operators[0].removable, duplicates(result), result.findings) == (0, Prediction(), ())


def test_each_vendor_has_its_own_sources_and_the_report_adds_them_up(checked):
    other = installed("flip", *flips(b"a", b"a"), vendor="other") | shipped({"dynamic/flip.cpp": SEEING}, "other")
    result = checked(SAME | shipped({"dynamic/flip.cpp": BLIND}) | other)
    counts = {"instances_differ": 0, "instances_unknown": 0}
    assert [entry["cross_check"] for entry in audit_json(result)] == [
        {"predicted": 2, "missed": 0, "unknown": 0, "wrong": 0, "reason": None, "instances_equal": 3, **counts},
        {"predicted": 0, "missed": 1, "unknown": 0, "wrong": 0, "reason": None, "instances_equal": 2, **counts},
    ]
    print_audit(Terminal(text := io.StringIO()), result)
    assert "of 3 duplicates, the kernel sources predict 2 and miss 1; 0 unknown" in text.getvalue()


def test_a_source_is_never_unpacked_outside_the_scratch_directory(tmp_path, checked, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    result = checked(SAME | shipped({"dynamic/flip.cpp": BLIND, "../stray.h": "", "dynamic/../../stray.h": ""}))
    assert duplicates(result) == Prediction(predicted=2)
    assert list(scratch.iterdir()) == []


def test_the_instances_in_the_sources_are_held_against_each_sidecar(checked):
    def with_keys(dtype, number):
        listed = [{"tilingKey": key} for key in range(number)]
        return kernel("Flip", {"x": dtype}, {"y": dtype}, dtype.encode(), launch={"kernelList": listed})

    source = SEEING + "TILING_KEY_IS(0);\n#if ORIG_DTYPE_X != DT_BF16\nTILING_KEY_IS(1);\n#endif\n"
    objects = installed("flip", with_keys("float16", 2), with_keys("bfloat16", 1), with_keys("float32", 3))
    result = checked(objects | shipped({"dynamic/flip.cpp": source}))
    assert result.prediction == Prediction(instances_equal=2, instances_differ=1)
    print_audit(Terminal(text := io.StringIO()), result)
    assert "instances for 2 of 3 objects; 0 unknown. They differ in flip." in text.getvalue()
    assert checked(objects).prediction.instances_unknown == 3
