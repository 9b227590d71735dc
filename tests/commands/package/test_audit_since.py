"""`audit --since`: the calls that were lost and gained, and the change in size."""

import json

import pytest
from support.operators import run, run_json
from support.package import SOC, indexed, installed, kernel, stem, tensor, write_directory, write_wheel
from support.shrinking import FLIP, ORDINARY, flip, without

from binopt import BinoptError, audit, shrink

HALF, SHORT = ORDINARY[:2]
OLD = indexed(installed("flip", HALF, SHORT))
MANY_KEYS = flip("int8", launch={"kernelList": [{}] * 5})
NEW = indexed(installed("flip", HALF, MANY_KEYS))


@pytest.fixture
def compared(tmp_path):
    def compare(old, new, **options):
        older = write_directory(tmp_path / "old", old)
        return audit(write_wheel(tmp_path / "new.whl", new), since=older, **options)

    return compare


def test_lost_and_gained_calls_with_sizes_and_instances(compared):
    result = compared(OLD, NEW)
    (change,), (finding,) = result.since.changes, result.findings
    assert (change.op, change.soc, change.lost, change.gained) == (
        "Flip",
        SOC,
        ("x=int16, y=int16",),
        ("x=int8, y=int8",),
    )
    assert (change.before.instances, change.after.instances) == (2, 6)
    assert change.after.bytes == sum(len(data) for name, data in NEW.items() if name.endswith(".o"))
    assert (finding.code, finding.severity, finding.op) == ("calls-lost", "warning", "Flip")
    assert "(x=int16, y=int16)" in finding.message


def test_shrinking_loses_no_call(tmp_path):
    shrink(write_wheel(tmp_path / "in.whl", FLIP), tmp_path / "out.whl")
    result = audit(tmp_path / "out.whl", since=tmp_path / "in.whl")
    (change,) = result.since.changes
    assert (result.findings, change.lost, change.gained, change.before.objects, change.after.objects) == (
        (),
        (),
        (),
        8,
        4,
    )


def one(*inputs, **place):
    return indexed(installed("flip", kernel("Flip", inputs), **place))


X, MASK = tensor("x", "int8"), tensor("mask", "bool", param_type="optional")
CHANGES = {
    "another vendor's name": (one(X), one(X, vendor="other"), False),
    "a tensor is renamed": (one(X), one(tensor("self", "int8")), False),
    "a new optional tensor": (one(X), one(MASK, X), False),
    "a tensor becomes optional": (one(X, tensor("mask", "bool")), one(X, MASK), False),
    "a fold by a query": (one(X), one(tensor("x", "bool", dtypeForBinQuery=["bool", "int8"])), False),
    "no twins": (FLIP, indexed(installed("flip", *ORDINARY)), False),
    "a new required tensor": (one(X), one(X, tensor("mask", "bool")), True),
    "an optional tensor goes": (one(X, MASK), one(X), True),
    "an optional tensor's type": (one(X, MASK), one(X, tensor("mask", "int8", param_type="optional")), True),
    "another format": (one(X), one(tensor("x", "int8", "FRACTAL_NZ")), True),
    "another SoC": (one(X), one(X, soc="ascend310p"), True),
    "an object is missing": (OLD, without(OLD, f"{stem(SHORT)}.o"), True),
    "it was missing before": (without(OLD, f"{stem(SHORT)}.o"), indexed(installed("flip", HALF)), False),
}


@pytest.mark.parametrize(("old", "new", "loses"), CHANGES.values(), ids=CHANGES)
def test_what_loses_a_call(compared, old, new, loses):
    assert ("calls-lost" in [finding.code for finding in compared(old, new).findings]) == loses


def test_a_loss_says_if_it_is_the_tensors_that_changed(compared):
    (finding,) = compared(one(X), one(X, tensor("mask", "bool"))).findings
    assert finding.message.endswith("the operator now has other tensors")


def test_an_operator_that_only_the_older_package_has_can_be_named(compared):
    both = indexed(installed("flip", HALF) | installed("pick", kernel("Pick", [X])))
    assert [each.op for each in compared(both, NEW, op="pick").findings] == ["Pick"]


def test_a_package_with_no_indexes_cannot_be_compared(compared):
    with pytest.raises(BinoptError, match="no indexes"):
        compared(installed("flip", HALF), NEW)


def test_each_format(tmp_path, capsys):
    command = "audit", write_wheel(tmp_path / "new.whl", NEW), "--since", write_wheel(tmp_path / "<old>.whl", OLD)
    status, out, _ = run(capsys, *command)
    assert (status, "1 call lost and 1 gained; +4 kernel instances" in out) == (1, True)
    (change,) = run_json(capsys, *command)[1]["since"]["changes"]
    assert (change["lost"], change["after"]["instances"]) == (["x=int16, y=int16"], 6)
    note = run(capsys, *command, "--format", "markdown")[1]
    lost, gained = note.split("### ")[1:3]
    assert "| Flip | ascend910b | (x=int16, y=int16) |" in lost and "(x=int8, y=int8)" in gained
    assert r"Since \<old\>.whl" in note
    (result,) = json.loads(run(capsys, *command, "--format", "sarif")[1])["runs"][0]["results"]
    assert (result["ruleId"], result["properties"]["op"]) == ("calls-lost", "Flip")
    assert "instances 2 to 6" in run(capsys, *command, "--format", "html")[1]
    assert run(capsys, *command, "--ignore", "calls-lost")[0] == 0
    assert "Checked 2 declared columns" in run(capsys, *command[:2], "--format", "markdown")[1]
