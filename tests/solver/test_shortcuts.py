"""The solver's shortcuts against its general model and against brute force, on random tables."""

import itertools
import os
import random

from binopt import Operator, Tensor
from binopt.base.bitset import bits, members
from binopt.solver import cover as covers
from binopt.solver import cpsat
from binopt.solver.budget import Budget
from binopt.solver.coupled import solve_coupled
from binopt.solver.cover import CoverColumn, solve_cover
from binopt.solver.factored import solve_factored
from binopt.solver.problem import TableProblem
from binopt.solver.sets import greedy_cover, minimal, one_of_each_kind, packing, parts
from binopt.toolchain.queries import evaluate
from binopt.toolchain.table import expand

FUZZ = int(os.environ.get("BINOPT_FUZZ", "0"))
TYPES = ["float16", "int16", "int32", "int8"]


def seeds(number):
    return [random.Random(None if FUZZ else seed) for seed in range(FUZZ or number)]


def random_sets(chance, size):
    """Classes, as a proof gives them, with some further one-way edges, as shares do."""
    classes = [chance.randrange(size) for _ in range(size)]
    density = chance.choice([0, 0.1, 0.3])
    return [bits(b for b in range(size) if classes[a] == classes[b] or chance.random() < density) for a in range(size)]


def best_cover(sets, labels):
    """By trying every set of binaries: the fewest, then the fewest edits, then the earliest."""

    def edits(guest, built):
        return min(
            sum(a != b for a, b in zip(labels[guest], labels[host])) for host in built if sets[guest] >> host & 1
        )

    for size in range(1, len(sets) + 1):
        choices = itertools.combinations(range(len(sets)), size)
        if found := [built for built in choices if all(hosts & bits(built) for hosts in sets)]:
            return min((sum(edits(guest, built) for guest in range(len(sets))), built) for built in found)
    raise AssertionError("each column may run on its own binary")


def test_the_closed_answer_and_cp_sat_equal_brute_force(monkeypatch):
    searches = []
    minimise = cpsat.minimise
    monkeypatch.setattr(cpsat, "minimise", lambda *given: searches.append(1) or minimise(*given))
    closed = 0
    for chance in seeds(80):
        sets = random_sets(chance, chance.randint(2, 9))
        labels = [[chance.randrange(3) for _ in range(3)] for _ in sets]
        guests = [CoverColumn(hosts, [label]) for hosts, label in zip(sets, labels)]
        before = len(searches)
        usual = solve_cover(guests, labels, Budget(60))
        closed += len(searches) == before
        with monkeypatch.context() as patch:  # the whole table in one model, with no reduction
            patch.setattr(covers, "parts", lambda sets: [range(len(sets))])
            patch.setattr(covers._Part, "solve", lambda part, sets=sets: part._search(sets, (1 << len(sets)) - 1))
            searched = solve_cover(guests, labels, Budget(60))
        fewest_edits, built = best_cover(sets, labels)
        for cover in (usual, searched):
            assert all(hosts >> target & 1 for hosts, target in zip(sets, cover.targets))
            assert (tuple(sorted(set(cover.targets))), cover.lower_bound) == (built, len(built))
            changed = (a != b for own, target in zip(labels, cover.targets) for a, b in zip(own, labels[target]))
            assert (sum(changed), cover.fewest_edits) == (fewest_edits, True)
    assert 0.2 < closed / (FUZZ or 80) < 0.9


def test_the_reductions_equal_their_definitions():
    for chance in seeds(200):
        sets = [bits(chance.sample(range(30), chance.randint(1, 3))) for _ in range(chance.randint(1, 20))]
        assert set(minimal(sets, Budget(60))) == {a for a in sets if not any(b != a and a & b == b for b in sets)}

        linked = [{index} for index in range(len(sets))]
        for a, b in itertools.combinations(range(len(sets)), 2):
            if sets[a] & sets[b]:
                joined = linked[a] | linked[b]
                linked = [joined if index in joined else part for index, part in enumerate(linked)]
        assert {frozenset(part) for part in parts(sets)} == set(map(frozenset, linked))

        kinds = {host: [hosts >> host & 1 for hosts in sets] for host in range(30)}
        first = [a for a in kinds if any(kinds[a]) and all(kinds[a] != kinds[b] for b in range(a))]
        assert one_of_each_kind(sets) == first

        greedy = greedy_cover(sets)
        assert all(hosts & greedy for hosts in sets)
        assert all(any(hosts & greedy == 1 << host for hosts in sets) for host in members(greedy))
        assert packing(sets) <= greedy.bit_count()


def random_problem(chance):
    """A required tensor, perhaps an optional one so that columns share keys, and perhaps a DataTypeList."""
    size = chance.randint(2, 4)
    tensors = [Tensor("x", chance.choices(TYPES[:3], k=size), ["ND"] * size)]
    kind = chance.choice(["required", "optional", "optional"])
    tensors.append(Tensor("y", chance.choices(TYPES[:2], k=size), ["ND"] * size, param_type=kind))
    if size < 4 and chance.random() < 0.4:
        kind = chance.choice(["required", "optional"])
        tensors.append(Tensor("z", type_list=TYPES[2:], format_list=["ND"], param_type=kind))
    table = expand(Operator("Random", tensors), None)
    now = evaluate(table)
    density = chance.choice([0.5, 1])
    allowed = [bits(had) | bits(b for b in now.jobs if chance.random() < density) for had in now.claims]
    return TableProblem(table, now, allowed)


def is_safe(problem, outcome):
    """The promise, from its wording."""
    keys = [tuple(column.types[row] for row in problem.table.key_rows) for column in problem.table.columns]
    return (
        not outcome.undeclared
        and set(outcome.jobs) <= set(problem.now.jobs)
        and all(len(had) == 1 and had[0] in members(mask) for had, mask in zip(outcome.claims, problem.allowed))
        and not (any(len({keys[c] for c in job}) < len(job) for job in outcome.jobs.values()))
    )


def fewest_binaries(problem):
    variables = list(dict.fromkeys(filter(None, problem.variables)))
    choices = (itertools.product(sorted(set(each.types)), repeat=len(each.types)) for each in variables)
    outcomes = (problem.outcome(dict(zip(variables, choice))) for choice in itertools.product(*choices))
    return min(outcome.binaries for outcome in outcomes if is_safe(problem, outcome))


def test_the_product_of_covers_and_the_general_model_equal_brute_force():
    factored = saving = 0
    for chance in seeds(100):
        problem = random_problem(chance)
        if len(set(problem.table.columns)) < len(problem.table.columns):
            continue
        fewest = fewest_binaries(problem)
        quick, general = solve_factored(problem, (), Budget(60)), solve_coupled([problem], (), (), Budget(60))
        for answer in filter(None, (quick, general)):
            outcome = problem.outcome(answer.values)
            assert is_safe(problem, outcome)
            assert (outcome.binaries, answer.binaries[problem], answer.bounds[problem]) == (fewest,) * 3
        assert general is not None
        factored += quick is not None
        saving += fewest < problem.now.binaries
    assert min(factored, saving) > 15


def test_columns_that_share_keys_need_no_search(monkeypatch):
    """Two keys of 48 columns each become one, by one edit in each column that moves."""
    rows = list(itertools.product(TYPES[:2], TYPES, TYPES, TYPES[:3]))
    kinds = ("required", "optional", "optional", "optional")
    tensors = [Tensor(f"t{n}", row, ["ND"] * len(row), param_type=kinds[n]) for n, row in enumerate(zip(*rows))]
    table = expand(Operator("Wide", tensors), None)
    problem = TableProblem(table, evaluate(table), [bits(evaluate(table).jobs)] * len(rows))
    monkeypatch.delattr(cpsat, "minimise")
    answer = solve_factored(problem, (), Budget(60))
    assert is_safe(problem, problem.outcome(answer.values))
    assert (answer.binaries[problem], answer.edits) == (1, 48)


def test_no_binary_lists_a_key_twice():
    """The last two columns share a key, and may run on the first. Both would have to ask for it."""
    x = Tensor("x", ["float16", "int16", "int16"], ["ND"] * 3)
    bias = Tensor("bias", ["float16", "float16", "int16"], ["ND"] * 3, param_type="optional")
    table = expand(Operator("Twice", [x, bias]), None)
    problem = TableProblem(table, evaluate(table), [0b01, 0b11, 0b11])
    answer = solve_coupled([problem], (), (), Budget(60))
    assert answer.binaries[problem] == fewest_binaries(problem) == 2
    assert solve_factored(problem, (), Budget(60)) is None
