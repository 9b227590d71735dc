"""The bytes of a package are claimed once, and blocked savings lead to `shrink`."""

import pytest
from support.operators import chain, definition, write
from support.package import indexed, installed, kernel, stem, write_wheel

import binopt

KERNELS = [kernel("Copy", {"x": dtype}, {"y": dtype}) for dtype in ("float16", "int16")]
SIZE = len(KERNELS[0][stem(KERNELS[0]) + ".o"])


@pytest.fixture
def package(tmp_path):
    return write_wheel(tmp_path / "p.whl", indexed(installed("copy", *KERNELS) | installed("copy", *KERNELS, soc="b")))


def tree(root, **socs):
    body = chain("Input", "x", "FLOAT16 INT16") + chain("Output", "y", "FLOAT16 INT16")
    for name, soc in socs.items():
        write(root / "tree" / name / "op_host/copy.cpp", definition(body, socs=[soc]))
    return root / "tree"


def blocked(run):
    return [finding.help for finding in run.findings if finding.code == "saving-blocked"]


@pytest.mark.parametrize(("second", "saved"), [("ascend910b", [SIZE, 0]), ("b", [SIZE, SIZE])])
def test_two_copies_of_an_operator_claim_the_bytes_of_one_soc_once(tmp_path, package, second, saved):
    run = binopt.suggest_paths(
        tree(tmp_path, one="ascend910b", two=second), objects=package, trust_objects=True, routes=["generated"]
    )
    assert [(each.saved, each.bytes_saved) for each in run.operators] == [(1, each) for each in saved]
    assert ("counted for" in run.operators[1].reasons[-1]) == (not saved[1])


def test_a_blocked_saving_states_its_bytes_once(tmp_path, package):
    root = tree(tmp_path, one="ascend910b", two="ascend910b")
    advice = blocked(binopt.suggest_paths(root, objects=package, trust_objects=True, routes=["launcher"]))
    assert [("binopt shrink" in each, f"{SIZE} B" in each) for each in advice] == [(True, True), (True, False)]


def test_a_shrunk_package_promises_no_further_bytes(tmp_path, package):
    output = binopt.shrink(package, tmp_path / "out.whl").output
    (advice,) = blocked(
        binopt.suggest_paths(tree(tmp_path, one="ascend910b"), objects=output, trust_objects=True, routes=["launcher"])
    )
    assert ("once already" in advice, "at least" in advice) == (True, False)
