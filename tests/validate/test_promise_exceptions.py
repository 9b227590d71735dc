"""Each exception in the checker lets its own example through, and refuses the nearest change that is not one."""

from support.builds import listed, queried
from support.lists import entry, valued

from binopt import Tensor
from binopt.validate.promise import broken_promises

TENSORS = [
    Tensor("x", type_list=["int8", "uint8"]),
    Tensor("bias", type_list=["float32", "float16"], param_type="optional"),
]
ONE_BIAS = [TENSORS[0], Tensor("bias", type_list=["float32"], param_type="optional")]
BY_WIDTH = {"dtype_match_mode": "DtypeByte"}
SERVES_BOTH = {"dtypeForBinQuery": ["int8", "uint8"]}
RIVALS = [entry("int8"), entry("int8", "float16")]


def no_evidence(guest, host):
    return False


def any_evidence(guest, host):
    return True


def same_bias(guest, host):
    """The kernel does not see the type of x, and sees that of bias."""
    return guest.types[1] == host.types[1]


def refusals(before, after, evidence, route, tensors=TENSORS, mode="0", **options):
    builds = (listed(entries, tensors=tensors, mode=mode) for entries in (before, after))
    return [what for _, what in broken_promises(*builds, evidence, [route], graph=False, **options)]


def flagged(entries):
    return [{**each, "inputs": [each["inputs"][0] | BY_WIDTH, each["inputs"][1]]} for each in entries]


def test_inert_attribute_values_are_no_part_of_the_code():
    before = [valued(entry("int8"), axis=value) for value in (0, 1)]
    assert refusals(before, before[:1], no_evidence, "launcher", inert_attributes=True) == []
    assert refusals(before, before[:1], any_evidence, "launcher") == [
        "on the launcher route, (int8, float32) runs on another binary with no evidence"
    ]


def test_binaries_that_competed_may_go_on_competing():
    assert refusals(RIVALS, RIVALS, no_evidence, "launcher") == []
    apart = [entry("int8"), entry("uint8")]
    assert "on the launcher route, (int8, float32) finds several binaries" in refusals(
        apart, flagged(apart), any_evidence, "launcher"
    )


def test_the_winner_of_a_key_must_stay_the_same_code():
    assert refusals(RIVALS, RIVALS, no_evidence, "generated") == []
    assert "on the generated route, (int8, float32) runs on another binary with no evidence" in refusals(
        RIVALS, RIVALS[::-1], no_evidence, "generated"
    )


def test_an_entry_that_never_won_is_still_deleted_only_with_evidence():
    assert refusals(RIVALS, RIVALS[:1], any_evidence, "generated") == []
    assert refusals(RIVALS, RIVALS[:1], same_bias, "generated") == [
        "on the generated route, (int8, float16) runs on another binary with no evidence"
    ]


def test_a_call_that_only_shared_a_key_moves_with_that_entry():
    before, after = [entry("int8"), entry("uint8")], [entry("int8", **SERVES_BOTH)]
    assert refusals(before, after, same_bias, "generated") == []
    assert "on the generated route, (uint8, float16) runs on another binary with no evidence" in refusals(
        before, after, no_evidence, "generated"
    )


def test_a_call_that_had_evidence_for_its_entry_needs_evidence_for_the_next():
    def one_tensor_at_a_time(guest, host):
        return guest.types[0] == host.types[0] or guest.types[1] == host.types[1]

    before, after = [entry("int8"), entry("uint8")], [entry("int8", **SERVES_BOTH)]
    assert refusals(before, after, one_tensor_at_a_time, "generated") == [
        "on the generated route, (uint8, float16) runs on another binary with no evidence"
    ]


def test_a_call_that_a_query_or_a_width_led_to_its_entry_does_not_move_with_it():
    def only(guest_types, host_types):
        return lambda guest, host: (guest.types, host.types) == (guest_types, host_types)

    evidence = only(("int8", "float32"), ("bool", "float32"))
    kept = flagged([entry("bool")])
    assert "on the launcher route, (uint8, float32) runs on another binary with no evidence" in refusals(
        flagged([entry("int8"), entry("bool")]), kept, evidence, "launcher"
    )
    named = entry("int8")
    named["inputs"][1]["dtypeForBinQuery"] = ["float32", "float16"]
    after = [entry("int8", dtypeForBinQuery=["uint8"]), entry("bool", dtypeForBinQuery=["bool", "int8"])]
    assert "on the generated route, (int8, float16) runs on another binary with no evidence" in refusals(
        [named, entry("bool")], after, evidence, "generated"
    )


def test_in_a_definition_each_column_that_moves_needs_evidence():
    types, bias = "int8 uint8 uint8", "float32 float32 float16"
    before, after = queried(types, "", bias), queried(types, "int8 int8 int8", bias, "float32 float32 float32")
    assert [what for _, what in broken_promises(before, after, same_bias, ["generated"], graph=False)] == [
        "on the generated route, (uint8, float16) runs on another binary with no evidence"
    ]


def test_a_call_needs_no_evidence_for_the_binary_of_its_own_types():
    before, after = [entry("int8", dtypeForBinQuery=["uint8"])], [entry("int8", **SERVES_BOTH)]
    assert refusals(before, after, no_evidence, "generated", ONE_BIAS) == []


def test_new_attribute_values_need_no_evidence_and_new_types_do():
    def with_axis(values, **keys):
        base = valued(entry("int8", **keys), axis=0)
        return [{**base, "attrs": [{**base["attrs"][0], "value": value}]} for value in values]

    options = {"mode": "1", "inert_attributes": True}
    after = with_axis([None], **SERVES_BOTH)
    assert refusals(with_axis([0, 1], **SERVES_BOTH), after, no_evidence, "generated", **options) == []
    assert "on the generated route, (uint8, float32) runs on another binary with no evidence" in refusals(
        with_axis([0, 1]), after, no_evidence, "generated", **options
    )


def test_a_graph_may_start_to_use_the_keys_that_there_were():
    folded = [entry("int8", **SERVES_BOTH)]
    assert refusals(folded * 2, folded, no_evidence, "graph", ONE_BIAS) == []
    before = [*folded * 2, entry("bool", shape=[-1])]
    after = [entry("int8"), entry("bool", shape=[-1], dtypeForBinQuery=["bool", "uint8"])]
    assert refusals(before, after, any_evidence, "graph", ONE_BIAS) == []
    assert refusals(before, after, no_evidence, "graph", ONE_BIAS) == [
        "in graph mode, (uint8, float32) runs on another binary with no evidence"
    ]


def test_a_graph_does_not_start_to_use_a_key_that_a_call_only_shared():
    assert refusals([entry("int8")] * 2, [entry("int8")], same_bias, "graph") == [
        "in graph mode, (int8, float16) runs on another binary with no evidence"
    ]


def test_a_call_that_is_newly_served_needs_evidence_for_one_binary_of_its_key():
    assert refusals(RIVALS, flagged(RIVALS), same_bias, "launcher") == []
    assert "on the launcher route, (uint8, float16) runs on another binary with no evidence" in refusals(
        RIVALS[:1], flagged(RIVALS[:1]), same_bias, "launcher"
    )
