"""A search that the clock cuts short still gives a valid answer, and says that it was cut short."""

import random

import pytest

from binopt.base.bitset import bits
from binopt.solver.budget import Budget
from binopt.solver.cover import cover_sets
from binopt.solver.sets import minimal


@pytest.mark.parametrize("seconds", [0, 0.2])
def test_a_search_that_hits_its_time_limit(seconds):
    chance = random.Random(1)
    sets = [bits(chance.sample(range(400), 8)) for _ in range(2000)]  # far too hard to prove
    budget = Budget(seconds)
    cover = cover_sets(sets, budget)
    assert budget.ran_out
    assert all(hosts >> target & 1 for hosts, target in zip(sets, cover.targets))
    assert 0 < cover.lower_bound < cover.binaries


def test_the_reductions_of_a_wide_table_stop_when_time_is_up():
    sets = [1 << host for host in range(3000)] + [0b11]
    budget = Budget(0)
    assert (minimal(sets, budget), budget.ran_out) == (sets, True)
    assert minimal(sets, Budget(60)) == sets[:-1]
