"""Properties of the evaluator and the solver, on random operators."""

import itertools
import math
from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support.operators import operators, share_rules

import binopt
from binopt import Operator, Tensor
from binopt.base.dtypes import DTYPES
from binopt.model import Query, SocConfig, with_queries
from binopt.toolchain.queries import evaluate
from binopt.toolchain.table import expand, socs


def may_run_on(table, guest, host):
    """The share rules, written out once more and without the evidence module."""
    a, b = table.columns[guest], table.columns[host]
    shares = {tensor.name: tensor.share for tensor in (*table.op.inputs, *table.op.outputs)}

    def allows(rules, one, other):
        by_width = "width" in rules and DTYPES[one].bits == DTYPES[other].bits
        return one == other or ("none" not in rules and ("any" in rules or by_width or f"{one}-as-{other}" in rules))

    return a.formats == b.formats and all(
        allows(shares[p.name], x, y) for p, x, y in zip(table.params, a.types, b.types)
    )


def problems(op):
    return {
        (f.soc, f.code) for f in binopt.check(op).findings if f.severity != "note" or f.code == "fold-lost-in-graph"
    }


def keeps_promise(old, new):
    """The first three lines of the promise, on every SoC."""
    for soc in socs(old):
        before, after = expand(old, soc), expand(new, soc)
        had, has = evaluate(before), evaluate(after)
        if after.columns != before.columns or not set(has.compiled) <= set(had.compiled):
            return False
        for column, (was, now) in enumerate(zip(had.claims, has.claims)):
            columns = before.columns
            asked = [
                b for b in was if any((columns[c].types, columns[b].formats) == columns[column] for c in had.jobs[b])
            ]
            by_right = (asked or was) if len(asked) < 2 else ()
            if now != was and not (len(now) == 1 and (now[0] in by_right or may_run_on(before, column, now[0]))):
                return False
    return True


def chains(op):
    """`(soc, io, tensor, the list that its query is parallel to)` for each tensor that can carry one."""
    sides = [(None, "input", op.inputs), (None, "output", op.outputs)]
    sides += [(c.soc, io, side) for c in op.configs for io, side in (("input", c.inputs), ("output", c.outputs))]
    for soc, io, side in sides:
        for tensor in side:
            leader = op.inputs[0] if tensor.follow else tensor
            if not tensor.to_type:
                yield soc, io, tensor, leader.types or leader.type_list


def binaries(op):
    return sum(evaluate(expand(op, soc)).binaries for soc in socs(op))


def brute_force(op):
    """Every sound mapping that keeps the promise, as (binaries, changed entries, compiled)."""
    slots = list(chains(op))
    assume(math.prod(len(set(types)) ** len(types) for *_, types in slots) <= 800)
    found = [(binaries(op), 0, evaluate(expand(op, socs(op)[0])).compiled)]
    for choice in itertools.product(*(itertools.product(sorted(set(types)), repeat=len(types)) for *_, types in slots)):
        now = [tensor.type_query or types for _, _, tensor, types in slots]
        queries = [Query(t.name, io, new, soc) for (soc, io, t, _), new, old in zip(slots, choice, now) if new != old]
        new = with_queries(op, queries)
        outcomes = [evaluate(expand(new, soc)) for soc in socs(op)]
        sound = all(outcome.sound and not outcome.undeclared for outcome in outcomes)
        if sound and keeps_promise(op, new) and problems(new) <= problems(op):
            edits = sum(a != b for one, other in zip(choice, now) for a, b in zip(one, other))
            found.append((binaries(new), edits, outcomes[0].compiled))
    return found


def applied(op):
    suggestions = [binopt.suggest(op, soc=soc) for soc in socs(op)]
    stated = {(soc, io, tensor.name): tensor.type_query for soc, io, tensor, _ in chains(op)}
    queries = [q for best in suggestions for q in best.queries if q.types != stated[q.soc, q.io, q.name]]
    return suggestions, with_queries(op, queries)


@st.composite
def written_tables(draw):
    """Columns and what each asks for, as lists of `(type, format)` for two or three required tensors."""
    cell = st.tuples(st.sampled_from(["float16", "int16", "int32"]), st.sampled_from(["ND", "ND", "ND", "NC"]))
    column = st.tuples(*[cell] * draw(st.integers(2, 3)))
    declared = draw(st.lists(column, min_size=2, max_size=6, unique=True))
    return declared, [draw(st.sampled_from(declared) | column) for _ in declared]


@given(written_tables())
def test_a_query_takes_effect_exactly_when_the_substituted_column_is_declared(written):
    declared, asked = written
    tensors = [
        Tensor(f"t{row}", *zip(*own), type_query=[t for t, _ in query], format_query=[f for _, f in query])
        for row, (own, query) in enumerate(zip(zip(*declared), zip(*asked)))
    ]
    outcome = evaluate(expand(Operator("Written", tensors), None))
    for column, wanted in enumerate(asked):
        takes_effect = wanted in declared
        assert column in outcome.jobs[declared.index(wanted) if takes_effect else column]
        assert (column in outcome.undeclared) != takes_effect


@given(operators())
def test_suggest_equals_brute_force(op):
    fewest = min(brute_force(op))
    (best,), new = applied(op)
    assert (best.status, best.binaries_after, best.lower_bound) == ("optimal", fewest[0], fewest[0])
    edits = sum(a != b for _, _, tensor, types in chains(new) for a, b in zip(tensor.type_query, types))
    table = expand(op, None)
    if evaluate(table).binaries_before == len(set(table.columns)):  # else a lost job can hide a pointless edit
        assert (edits, evaluate(expand(new, None)).compiled) == fewest[1:]


@given(operators(most_positions=3, queries=True))
def test_suggest_equals_brute_force_from_an_existing_mapping(op):
    assert binopt.suggest(op).binaries_after == min(brute_force(op))[0]


@pytest.mark.parametrize(
    "lists",
    [
        {"type_list": ["float16", "bfloat16"], "type_query": ["int16", "float16"]},
        {"types": ["float16", "float16", "bfloat16"], "type_query": ["float16", "bfloat16", "bfloat16"]},
    ],
)
def test_a_column_that_a_broken_query_gives_two_binaries_does_not_move_without_evidence(lists):
    op = Operator("Broken", [Tensor("x", **lists, share="none")])
    assert "ambiguous" in binopt.check(op).tables[0].served_by
    assert binopt.suggest(op).binaries_after == 2


def test_a_column_does_not_lose_its_own_binary_to_another_that_only_has_its_key():
    x = Tensor("x", ["float16", "bfloat16", "bfloat16"], type_query=["float16"] * 3, share="any")
    y = Tensor("y", ["float16", "float16", "bfloat16"], param_type="optional", share="none")
    assert binopt.suggest(Operator("Broken", [x], [y])).binaries_after == 2


@given(operators(most_positions=6) | operators(most_positions=5, queries=True))
def test_each_line_of_the_promise_holds(op):
    (best,), new = applied(op)
    assert keeps_promise(op, new)
    assert problems(new) <= problems(op)
    assert binopt.check(new).tables[0].served_by == best.served_by
    assert binaries(new) == best.binaries_after
    again = binopt.suggest(new)
    assert (again.saved, again.queries) == (0, best.queries)
    assert binopt.suggest(op) == best


@given(operators(most_positions=6), st.randoms(use_true_random=False))
def test_permuting_columns_or_tensors_does_not_change_the_count(op, random):
    table = expand(op, None)
    assume(evaluate(table).binaries_before == len(set(table.columns)))  # else the order decides what is compiled
    order = list(range(max(len(tensor.types) for tensor in (*op.inputs, *op.outputs))))
    random.shuffle(order)

    def shuffled(side):
        tensors = [
            replace(t, types=[t.types[at] for at in order], formats=[t.formats[at] for at in order])
            if t.types
            else replace(t, type_list=random.sample(t.type_list, len(t.type_list)))
            for t in side
        ]
        return random.sample(tensors, len(tensors))

    permuted = replace(op, inputs=shuffled(op.inputs), outputs=shuffled(op.outputs))
    assert binopt.suggest(permuted).binaries_after == binopt.suggest(op).binaries_after


@st.composite
def operators_with_socs(draw):
    """x and y on two or three SoCs; a config restates either, both or none, at the same length."""
    types = ["float16", "int16", "int32"]
    length = draw(st.integers(2, 3))
    lists = st.lists(st.sampled_from(types), min_size=length, max_size=length)
    x, y = (Tensor(name, draw(lists), share=draw(share_rules(types))) for name in "xy")
    configs = [SocConfig("a")]
    for soc in "bc"[: draw(st.integers(1, 2))]:
        inputs, outputs = ((Tensor(name, draw(lists)),) * draw(st.booleans()) for name in "xy")
        configs.append(SocConfig(soc, inputs, outputs))
    return Operator("Random", [x], [y], configs=configs)


@given(operators_with_socs())
def test_socs_that_share_a_query_are_solved_together(op):
    suggestions, new = applied(op)
    assert keeps_promise(op, new)
    assert problems(new) <= problems(op)
    assert binaries(new) == sum(best.binaries_after for best in suggestions)
    assert {best.status for best in suggestions} == {"optimal"}
    assert binaries(new) <= min(brute_force(op))[0]
