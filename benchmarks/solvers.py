"""CP-SAT beside a greedy cover and networkx's dominating set, on random one-way share rules."""

from __future__ import annotations

import argparse
import importlib
import itertools
import random
import time
from collections.abc import Callable, Sequence

import networkx as nx

from binopt import Operator, Tensor
from binopt.base.bitset import members
from binopt.base.dtypes import DTYPES
from binopt.evidence.declared import rules_by_row, written_shares
from binopt.graph import ColumnGraph
from binopt.solver.budget import Budget
from binopt.solver.cover import cover_sets
from binopt.solver.sets import greedy_cover
from binopt.toolchain.table import expand

SHAPES = ((1, 30, 3), (2, 8, 2), (2, 12, 2), (3, 6, 1))  # tensors, types of each, and rules for each type
TIME_LIMIT = 30


def problem(tensors: int, types: int, rules: int, seed: int) -> list[int]:
    """Per column of a full product of types, the set of the binaries that may serve it."""
    chance, names = random.Random(seed), list(DTYPES)[:types]
    inputs = [
        Tensor(f"t{row}", values, share=[f"{a}-as-{b}" for a in names for b in chance.sample(names, rules)])
        for row, values in enumerate(zip(*itertools.product(names, repeat=tensors)))
    ]
    table = expand(Operator("Hard", inputs), None)
    evidence = ColumnGraph(table.params, table.columns, rules_by_row(table.params, (), written_shares(table.op)))
    return [evidence.hosts(column) for column in range(len(table.columns))]


def by_cp_sat(hosts: Sequence[int]) -> tuple[int, bool]:
    cover = cover_sets(hosts, Budget(TIME_LIMIT))
    return cover.binaries, cover.lower_bound == cover.binaries


def by_greedy(hosts: Sequence[int]) -> tuple[int, bool]:
    return greedy_cover(hosts).bit_count(), False


def by_networkx(hosts: Sequence[int]) -> tuple[int, bool]:
    graph: nx.DiGraph[int] = nx.DiGraph((host, guest) for guest, mask in enumerate(hosts) for host in members(mask))
    return len(nx.dominating_set(graph)), False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="problems of each shape; binaries and times are summed")
    seeds = parser.parse_args().seeds
    importlib.import_module("binopt.solver.cpsat")  # loading OR-Tools is not part of any one problem
    methods: tuple[Callable[[Sequence[int]], tuple[int, bool]], ...] = (by_cp_sat, by_greedy, by_networkx)
    print("| tensors x types | columns | CP-SAT | greedy | networkx | proven |\n|---|--:|--:|--:|--:|--:|")
    for tensors, types, rules in SHAPES:
        problems = [problem(tensors, types, rules, seed) for seed in range(seeds)]
        cells, proven = [], 0
        for method in methods:
            start = time.perf_counter()
            answers = [method(hosts) for hosts in problems]
            cells.append(f"{sum(n for n, _ in answers)} in {1000 * (time.perf_counter() - start):,.0f} ms")
            proven += sum(sure for _, sure in answers)
        print(f"| {tensors} x {types} | {types**tensors} | {' | '.join(cells)} | {proven} of {seeds} |", flush=True)


if __name__ == "__main__":
    main()
