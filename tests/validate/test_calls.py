"""Which calls a change takes a binary from."""

from support.builds import listed, queried
from support.lists import entry, valued

from binopt import Tensor
from binopt.validate.calls import lost_calls

TWO = [entry("int8"), entry("uint8")]
ROUTES = ("generated", "launcher")


def lost(before, after, routes=ROUTES):
    return [(route, *column.types) for route, column in lost_calls(before, after, routes)]


def test_a_declared_column_that_loses_its_entry():
    assert lost(listed(TWO), listed(TWO[:1])) == [(route, "uint8", "float32") for route in (*ROUTES, "graph")]
    assert lost(listed(TWO[:1]), listed(TWO)) == lost(listed(TWO), listed(TWO[::-1])) == []


def test_a_column_that_left_the_definition_is_not_lost():
    assert lost(listed(TWO), listed(TWO[:1], "int8")) == []
    assert lost(queried("int8 uint8"), queried("int8")) == []
    assert lost(queried("int8"), queried("int8", bias="int8")) == []


def test_only_a_launcher_calls_an_entry_that_was_never_declared():
    before, retyped = listed([TWO[0], entry("bool")]), listed(TWO)
    assert lost(before, retyped) == [("launcher", "bool", "float32")]
    assert lost(before, retyped, ["generated"]) == []


def test_a_fold_is_lost_on_the_route_that_does_not_read_it():
    assert lost(queried("int8 uint8"), queried("int8 uint8", "int8 int8")) == [("launcher", "uint8")]
    by_width = listed([entry("int8", dtype_match_mode="DtypeByte")])
    assert lost(listed(TWO), by_width) == [("generated", "uint8", "float32")]


def test_a_call_without_its_optional_tensor():
    assert lost(listed(TWO[:1]), listed(TWO[:1], mode="1"), []) == [("graph", "int8", None)]
    assert lost(listed(TWO[:1]), listed(TWO[:1], mode="1", optional_input_mode="gen_placeholder"), []) == []


def test_an_attribute_value_counts_where_a_lookup_reads_it():
    both = [valued(TWO[0], flip=value) for value in (True, False)]
    assert lost(listed(both, mode="1"), listed(both[:1], mode="1"), []) == [("graph", "int8", "float32")]
    assert lost(listed(both), listed(both[:1])) == []
    further = [valued(TWO[0], flip=value, deep=True) for value in (True, False)]
    assert lost(listed(both, mode="1"), listed(further, mode="1")) == []


def test_a_graph_needs_the_match_mode_of_a_format_and_a_launcher_does_not():
    tensors = [Tensor("x", ["int8"], ["NHWC"]), Tensor("bias", ["float32"], param_type="optional")]
    before = listed([entry("int8", format_match_mode="FormatAgnostic")], tensors=tensors)
    assert lost(before, listed(TWO[:1], tensors=tensors), ["launcher"]) == [("graph", "int8", "float32")]
