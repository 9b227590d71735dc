"""The one checker refuses a broken change of each kind, and `suggest` withholds what it refuses."""

import json
from dataclasses import replace

import pytest
from support.builds import listed, queried
from support.lists import entry, library, valued
from support.operators import codes, copy_cpp, kernel, run_json, write

from binopt import Operator, Tensor
from binopt.model import Query
from binopt.pipeline import propose
from binopt.pipeline.gate import rules
from binopt.read.files.text import Text
from binopt.read.project.lists import read_build_list
from binopt.solver.list_search import ListPlan
from binopt.toolchain.table import expand
from binopt.validate.promise import broken_promises

GENERATED, LAUNCHER, GRAPH = "on the generated route", "on the launcher route", "in graph mode"
ALL = [GENERATED, LAUNCHER, GRAPH]
BY_WIDTH = {"dtype_match_mode": "DtypeByte"}


def verdict(before, after, evidence=True, routes=("generated", "launcher"), **options):
    """Each line of the promise that is broken, with the route."""
    broken = broken_promises(before, after, lambda *_: evidence, routes, **options)
    return {(line, next((place for place in (*ALL, "overflow") if place in what), None)) for line, what in broken}


def on(line, *places):
    return {(line, place) for place in places}


TWO = [entry("int8"), entry("uint8")]
WITH_QUERY = [entry("int8", dtypeForBinQuery=["int8", "uint8"])]
WITH_FLAG = [entry("int8", **BY_WIDTH)]


def test_a_query_holds_on_the_generated_call_and_in_graphs_but_not_on_a_launcher():
    assert verdict(queried("int8 uint8"), queried("int8 uint8", "int8 int8")) == on(1, LAUNCHER)
    assert verdict(listed(TWO), listed(WITH_QUERY)) == on(1, LAUNCHER)


def test_dtype_byte_holds_on_a_launcher_and_in_graphs_but_not_on_the_generated_call():
    assert verdict(listed(TWO), listed(WITH_FLAG)) == on(1, GENERATED)


def test_line_1_the_declared_columns_stay():
    assert verdict(queried("int8 uint8"), queried("uint8 int8")) == {(1, None)}
    assert verdict(listed(TWO), listed(TWO, "int8")) == {(1, None)}


def test_line_1_a_column_keeps_a_binary():
    assert verdict(listed(TWO), listed(TWO[:1])) == on(1, *ALL)
    types, bias = "int8 int8 uint8", "int8 int16 int16"  # the job that uint8 asks for repeats a key, and is skipped
    assert verdict(queried(types, "", bias), queried(types, "int8 int8 int8", bias)) == on(1, *ALL)


def test_line_1_a_column_gets_one_binary_only():
    three = [*TWO, entry("bool")]
    both = [entry(name, dtypeForBinQuery=[name, "bool"]) for name in ("int8", "uint8")]
    assert (1, GENERATED) in verdict(listed(three), listed(both))
    flagged = [entry(name, **BY_WIDTH) for name in ("int8", "uint8")]
    assert (1, LAUNCHER) in verdict(listed(TWO), listed(flagged))
    types, bias = "int8 int8 uint8 bool", "int8 int16 int8 int8"
    split = queried(types, "uint8 bool uint8 bool", bias, "int8 int8 int8 int8")
    assert (1, GENERATED) in verdict(queried(types, "", bias), split)


@pytest.mark.parametrize(
    ("before", "after", "route", "place"),
    [
        (queried("int8 uint8"), queried("int8 uint8", "int8 int8"), "generated", GENERATED),
        (listed(TWO), listed(WITH_QUERY), "generated", GENERATED),
        (listed(TWO), listed(WITH_FLAG), "launcher", LAUNCHER),
        (listed(TWO[:1]), listed(WITH_FLAG), "launcher", LAUNCHER),  # uint8 had no binary
        (listed([entry("int8"), entry("int8", "int8")]), listed([entry("int8")]), "launcher", LAUNCHER),
    ],
)
def test_line_2_a_column_moves_only_with_evidence(before, after, route, place):
    assert verdict(before, after, True, [route]) == set()
    assert verdict(before, after, False, [route]) == on(2, place, GRAPH)


def test_line_2_evidence_has_a_direction():
    def uint8_as_int8(guest, host):
        return (guest.types[0], host.types[0]) == ("uint8", "int8")

    before = queried("int8 uint8")
    assert not broken_promises(before, queried("int8 uint8", "int8 int8"), uint8_as_int8, ["generated"])
    assert broken_promises(before, queried("int8 uint8", "uint8 uint8"), uint8_as_int8, ["generated"])


def test_line_2_entries_with_other_shapes_do_not_stand_for_each_other():
    before = listed([entry("int8"), entry("uint8", shape=[-1])])
    assert verdict(before, listed(WITH_QUERY), routes=["generated"]) == on(2, GENERATED, GRAPH)


def test_line_3_nothing_new_is_compiled():
    assert (3, None) in verdict(listed(TWO), listed([entry("bool", dtypeForBinQuery=["int8", "uint8"])]))
    folded, turned = queried("int8 uint8", "int8 int8"), queried("int8 uint8", "uint8 uint8")
    assert verdict(folded, turned, routes=["generated"]) == {(3, None)}


def test_line_5_the_build_does_not_grow():
    assert (5, None) in verdict(listed(TWO), listed([*TWO, TWO[0]]))
    assert (5, None) in verdict(queried("int8 uint8", "int8 int8"), queried("int8 uint8"))


def test_a_graph_drops_all_keys_if_a_query_lists_one_twice():
    before, after = queried("int8 uint8 uint8"), queried("int8 uint8 uint8", "int8 int8 int8")
    assert verdict(before, after, routes=["generated"]) == on(1, GRAPH)
    assert verdict(before, after, routes=["generated"], graph=False) == set()
    twice = [entry("int8", dtypeForBinQuery=["int8", "uint8", "uint8"])]
    assert verdict(listed(TWO), listed(twice), routes=["generated"]) == on(1, GRAPH)


def test_a_graph_drops_all_keys_if_two_other_entries_share_one():
    rivals = [entry("int32"), entry("int32", "float16")]
    assert verdict(listed(TWO + rivals), listed(WITH_QUERY + rivals), routes=["generated"]) == on(1, GRAPH)
    assert verdict(listed(TWO + rivals, mode="1"), listed(WITH_QUERY + rivals, mode="1"), routes=["generated"]) == set()


def renamed(entries):
    return [{**each, "bin_filename": each["bin_filename"].replace("_", "")} for each in entries]


def with_output(entries, **keys):
    return [{**each, "outputs": [{"dtype": "int8", "format": "ND", "shape": [-2], **keys}]} for each in entries]


@pytest.mark.parametrize(
    ("spoil", "options"),
    [
        (renamed, {}),
        (list, {"optional_input_mode": "no_placeholder"}),
        (lambda entries: [valued(each, axis=1) for each in entries], {"mode": "1"}),
        (lambda entries: [*entries, entry("int64", index=7)], {}),
        (lambda entries: [*entries, entry("int64", None)], {"mode": "None"}),
    ],
    ids=["name", "no placeholder", "a number in the key", "unlike entries", "two inferred modes"],
)
def test_a_graph_loses_the_folds_of_an_operator_that_is_not_in_the_index(spoil, options):
    before, after = listed(spoil(TWO), **options), listed(spoil(WITH_QUERY), **options)
    assert verdict(before, after, routes=["generated"]) == on(1, GRAPH)
    assert verdict(before, before) == set()


@pytest.mark.parametrize(
    ("keys", "expected"), [({}, set()), ({"shape": [8]}, on(1, GRAPH)), ({"range": 1}, on(1, GRAPH))]
)
def test_an_odd_output_gets_no_key(keys, expected):
    op = Operator(
        "Copy",
        [Tensor("x", ["int8", "uint8"]), Tensor("bias", type_list=["float32"])],
        [Tensor("y", type_list=["int8"])],
    )
    before, after = (
        read_build_list(
            Text("", json.dumps({"op_type": "Copy", "op_list": with_output(each, **keys)})), expand(op, None), "0"
        )
        for each in (TWO, WITH_QUERY)
    )
    assert verdict(before, after, routes=["generated"]) == expected


def test_the_tensor_lists_of_one_side_share_a_match_mode():
    tensors = [Tensor("x", ["int8", "uint8"], param_type="dynamic"), Tensor("w", ["float16"] * 2, param_type="dynamic")]

    def build(names, *flagged):
        def slot(name, dtype):
            return [
                {"name": name, "dtype": dtype, "format": "ND", "shape": [-2], **(BY_WIDTH if name in flagged else {})}
            ]

        return listed([{"inputs": [slot("x", name), slot("w", "float16")]} for name in names], tensors=tensors)

    before = build(["int8", "uint8"])
    assert verdict(before, build(["int8"], "x"), routes=["launcher"]) == on(1, GRAPH)
    assert verdict(before, build(["int8"], "x", "w"), routes=["launcher"]) == set()


def test_the_overflow_check_needs_each_compiled_type():
    before, after = (queried("int8 uint8", asks, name="NonFiniteCheck") for asks in ("", "int8 int8"))
    assert verdict(before, after, routes=["generated"]) == on(1, "overflow")


@pytest.mark.parametrize(
    ("values", "kept", "mode", "inert", "expected"),
    [
        ((True, False), True, "0", True, set()),
        ((True, False), True, "0", False, on(2, *ALL)),
        ((True, False), True, "1", True, on(1, *ALL)),
        ((True, False), None, "1", True, on(1, *ALL)),
        ((1, 2), None, "1", True, set()),
        ((1, 2), 1, "1", True, on(1, *ALL)),
        ((1, 2), None, "1", False, {(3, None), *on(2, *ALL)}),
    ],
)
def test_attribute_values_go_only_if_no_lookup_and_no_compiler_needs_them(values, kept, mode, inert, expected):
    before = [valued(entry("int8"), a=value) for value in values]
    after = [{**before[0], "attrs": [{**before[0]["attrs"][0], "value": kept}]}]
    assert verdict(listed(before, mode=mode), listed(after, mode=mode), inert_attributes=inert) == expected


def test_static_shapes_take_attribute_values_into_the_code():
    before = [valued(entry("int8", None, shape=[8]), a=value) for value in (1, 2)]
    assert (2, LAUNCHER) in verdict(listed(before), listed(before[:1]), inert_attributes=True)


def assert_withheld(capsys, root, path, line):
    before = path.read_bytes()
    status, report = run_json(capsys, "suggest", root, "--write")
    assert (status, codes(report, "error"), [each["edits"] for each in report["operators"]]) == (
        2,
        ["internal-error"],
        [None],
    )
    assert f"line {line} of the promise" in next(f["message"] for f in report["findings"] if f["severity"] == "error")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("route", "body", "plan", "line"),
    [
        ("generated", "Run<DTYPE_X>();", ListPlan([0, 0], 1, "query"), 2),
        ("launcher", "", ListPlan([0, 0], 1, "query"), 1),
        ("launcher", "Run<DTYPE_X>();", ListPlan([0, 0], 1, "dtype_byte", frozenset({0})), 2),
        ("generated", "", ListPlan([0, 0], 1, "dtype_byte", frozenset({0})), 1),
    ],
)
def test_a_wrong_plan_for_a_list_is_withheld(tmp_path, capsys, monkeypatch, route, body, plan, line):
    monkeypatch.setattr(propose, "best_entries", lambda *_: plan)
    assert_withheld(capsys, tmp_path, library(tmp_path, TWO, route, body), line)


def test_a_plan_that_only_a_graph_loses_is_withheld(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(propose, "best_entries", lambda *_: ListPlan([0, 0], 1, "query"))
    assert_withheld(capsys, tmp_path, library(tmp_path, renamed(TWO)), 1)


def test_a_plan_that_check_would_warn_about_is_withheld(tmp_path, capsys, monkeypatch):
    """The needless flag serves uint8 for the first time, but not on the generated call."""
    monkeypatch.setattr(propose, "best_entries", lambda *_: ListPlan([0, 0], 1, "dtype_byte", frozenset({0})))
    monkeypatch.setattr(rules, "broken_promises", lambda *_, **__: ())
    path = library(tmp_path, [TWO[0], TWO[0]], declared=[("int8", "float32"), ("uint8", "float32")])
    assert_withheld(capsys, tmp_path, path, 4)


@pytest.mark.parametrize(
    ("types", "body", "asks", "line"),
    [
        ("INT8 UINT8", "Run<DTYPE_X>();", "int8 int8", 2),
        ("INT8 UINT8 UINT8", "", "int8 int8 int8", 1),
        ("INT8 UINT8", "", "int8 int64", 4),
    ],
)
def test_wrong_queries_are_withheld(tmp_path, capsys, monkeypatch, types, body, asks, line):
    queries = (Query("x", "input", tuple(asks.split())), Query("y", "output", tuple(asks.split())))
    real = propose.best_queries
    monkeypatch.setattr(propose, "best_queries", lambda *args: replace(real(*args), queries=queries))
    write(tmp_path / "op_kernel/copy.cpp", kernel(body))
    assert_withheld(capsys, tmp_path, write(tmp_path / "op_host/copy.cpp", copy_cpp(types)), line)
