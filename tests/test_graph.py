"""The graph of columns."""

import itertools

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st
from support.operators import copy_cpp, kernel, operators, run_json, write

import binopt
from binopt.base.bitset import members
from binopt.evidence.declared import rules_by_row, written_shares
from binopt.evidence.views import KernelView, ObjectsView
from binopt.graph import ColumnGraph, independent_parts
from binopt.toolchain.table import expand


@st.composite
def graphs(draw):
    op = draw(operators(most_positions=5))
    table = expand(op, None)
    size = len(table.columns)
    seen = draw(st.none() | st.tuples(*[st.integers(0, 2)] * size))
    built = draw(st.none() | st.tuples(*[st.none() | st.integers(0, 2)] * size))
    rules = draw(st.sampled_from([None, rules_by_row(table.params, (), written_shares(op))]))
    return ColumnGraph(table.params, table.columns, rules, KernelView(classes=seen), ObjectsView(built))


@given(graphs())
def test_hosts_and_basis_agree_on_every_pair_of_unequal_columns(graph):
    for a, b in itertools.permutations(range(len(graph.columns)), 2):
        if graph.columns[a] != graph.columns[b]:
            assert (b in members(graph.hosts(a))) == (graph.basis(a, b) is not None)


@given(graphs())
def test_interchangeable_columns_have_edges_both_ways_and_none_is_left_out(graph):
    def mutual(a, b):
        return graph.columns[a] == graph.columns[b] or (graph.basis(a, b) and graph.basis(b, a))

    size = len(graph.columns)
    groups = graph.interchangeable((1 << size) - 1)
    grouped = [column for group in groups for column in group]
    assert len(set(grouped)) == len(grouped)
    assert all(mutual(a, b) for group in groups for a, b in itertools.combinations(group, 2))
    alone = set(range(size)) - set(grouped)
    assert not any(mutual(a, b) for a, b in itertools.combinations(alone, 2))


@given(st.lists(st.integers(0, 255), min_size=8, max_size=8))
def test_independent_parts_are_the_connected_components(masks):
    plain = nx.Graph((column, host) for column, mask in enumerate(masks) for host in members(mask | 1 << column))
    parts = independent_parts((0, column, mask | 1 << column) for column, mask in enumerate(masks))
    assert [[column for _, column in part] for part in parts] == sorted(map(sorted, nx.connected_components(plain)))


def test_the_library_gives_each_edge_with_its_basis(tmp_path):
    write(tmp_path / "op_kernel/copy.cpp", kernel("Move<sizeof(DTYPE_X)>();"))
    (op,) = binopt.load(write(tmp_path / "op_host/copy.cpp", copy_cpp()))
    graph = binopt.column_graph(op, "ascend910b", share=["float16-as-float32"])
    assert graph.nodes[1] == {"types": ("bfloat16", "bfloat16"), "formats": ("ND", "ND")}
    assert sorted(graph.edges(data="basis")) == [(0, 1, "source"), (0, 2, "declared"), (1, 0, "source")]


def test_columns_are_interchangeable_even_where_no_route_can_fold_them(tmp_path, capsys):
    write(tmp_path / "op_kernel/copy.cpp", kernel("Move<sizeof(DTYPE_X)>();"))
    write(tmp_path / "op_host/copy.cpp", copy_cpp())
    (entry,) = run_json(capsys, "suggest", tmp_path, "--route", "launcher")[1]["operators"]
    assert (entry["binaries_after"], entry["interchangeable"]) == (3, [[0, 1]])


def test_equal_width_alone_makes_no_edge():
    op = binopt.Operator("Copy", [binopt.Tensor("x", ["float16", "bfloat16"])])
    assert (binopt.suggest(op).interchangeable, list(binopt.column_graph(op).edges)) == ((), [])
