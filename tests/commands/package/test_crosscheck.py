"""Folds predicted from the sources in a package, held against its objects."""

import io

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


@pytest.fixture
def checked(tmp_path):
    return lambda files: audit(write_wheel(tmp_path / "p.whl", files), cross_check=True)


@pytest.mark.parametrize("entry", ["dynamic/flip.cpp", "ascendc/flip/flip.cpp", "ascendc/flip/op_kernel/flip.cpp"])
def test_a_kernel_that_cannot_see_types_predicts_every_duplicate(tmp_path, entry):
    result = audit(write_installer(tmp_path / "p.run", SAME | shipped({entry: BLIND})), cross_check=True)
    assert (result.operators[0].prediction, result.findings) == (Prediction(predicted=2), ())


def test_the_layout_of_the_toolkits_own_packages(checked):
    files = under(f"{tbe()}/kernel/{SOC}/ops_nn/flip", *flips(b"a", b"a"))
    files |= under(f"{tbe()}/impl/ops_nn", {"ascendc/flip/flip.cpp": BLIND.encode()})
    assert checked(files).prediction == Prediction(predicted=1)


def test_duplicates_that_the_source_does_not_show_are_missed(checked):
    files = SAME | shipped({"ascendc/flip/flip.cpp": '#include "run.h"\n', "ascendc/common/run.h": SEEING})
    assert checked(files).prediction == Prediction(missed=2)


@pytest.mark.parametrize(
    ("sources", "reason"),
    [({}, "not in the package"), ({"dynamic/flip.cpp": '#include "lost/header.h"\n'}, "header.h")],
)
def test_sources_that_cannot_be_followed_are_unknown(checked, sources, reason):
    result = checked(SAME | shipped(sources))
    assert (result.prediction, result.findings) == (Prediction(unknown=2), ())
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
    assert checked(SAME | shipped({"ascendc/flip/flip.cpp": entry, **sources})).prediction == expected


def test_a_predicted_fold_whose_objects_differ_is_an_error(checked):
    built = flips(b"a", b"a", b"b")
    result = checked(installed("flip", *built) | shipped({"dynamic/flip.cpp": BLIND}))
    (finding,) = result.findings
    assert (finding.code, finding.op, finding.soc) == ("prediction-wrong", "flip", SOC)
    assert f"{stem(built[2])} (x=float32, y=float32)" in finding.message
    assert result.prediction == Prediction(predicted=1, wrong=1)


def test_a_twin_is_not_predicted_to_equal_its_object(checked):
    twins = installed("flip", *flips(b"b", b"b", b"b", suffix="_relocatable"))
    assert checked(SAME | twins | shipped({"dynamic/flip.cpp": BLIND})).prediction == Prediction(predicted=4)


@pytest.mark.parametrize(
    "info", [{}, {"Flip": {"output0": {"name": "y", "initValue": "0"}}}], ids=["sidecar", "ops-info"]
)
def test_an_init_value_is_seen(checked, info):
    cleared = [
        kernel("Flip", {"x": dtype}, {"y": dtype}, launch={"parameters": [None, {"dtype": dtype, "init_value": 0}]})
        for dtype in ("float16", "float32")
    ]
    result = checked(installed("flip", *cleared) | shipped({"dynamic/flip.cpp": BLIND}) | ops_info(info))
    assert (result.operators[0].removable, result.prediction, result.findings) == (0, Prediction(), ())


def test_each_vendor_has_its_own_sources_and_the_report_adds_them_up(checked):
    other = installed("flip", *flips(b"a", b"a"), vendor="other") | shipped({"dynamic/flip.cpp": SEEING}, "other")
    result = checked(SAME | shipped({"dynamic/flip.cpp": BLIND}) | other)
    assert [entry["cross_check"] for entry in audit_json(result)] == [
        {"predicted": 2, "missed": 0, "unknown": 0, "wrong": 0, "reason": None},
        {"predicted": 0, "missed": 1, "unknown": 0, "wrong": 0, "reason": None},
    ]
    print_audit(Terminal(text := io.StringIO()), result)
    assert "of 3 duplicates, the kernel sources predict 2 and miss 1; 0 unknown" in text.getvalue()


def test_a_source_is_never_unpacked_outside_the_scratch_directory(tmp_path, checked, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    result = checked(SAME | shipped({"dynamic/flip.cpp": BLIND, "../stray.h": "", "dynamic/../../stray.h": ""}))
    assert result.prediction == Prediction(predicted=2)
    assert list(scratch.iterdir()) == []
