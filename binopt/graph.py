"""The graph of columns, in networkx, and its independent parts.

Columns with the same hosts point at one hub rather than at each host, so the graph stays linear in size even when
every column may run on every other.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable

import networkx as nx

from .bitset import lowest, members


class ColumnGraph:
    """A node per column of one or more tables; an edge wherever a choice for one column bears on another."""

    def __init__(self) -> None:
        self._graph: nx.Graph[Hashable] = nx.Graph()
        self._columns: set[tuple[int, int]] = set()

    def add_hosts(self, table: int, hosts: Iterable[tuple[int, int]]) -> None:
        """Tie each column of `(column, set of hosts)` to the columns that may serve it."""
        hubs: dict[int, Hashable] = {}
        reached = 0
        first_set: dict[int, int] = {}  # per column, the first set that held it
        for column, mask in hosts:
            if mask not in hubs:
                hubs[mask] = hub = ("hosts", table, len(hubs))
                known = mask & reached
                while known:  # one link stands for all the columns that an earlier hub has tied together
                    self.couple(table, lowest(known), hub)
                    known &= ~first_set[lowest(known)]
                for host in members(mask & ~reached):
                    self.couple(table, host, hub)
                    first_set[host] = mask
                reached |= mask
            self.couple(table, column, hubs[mask])

    def couple(self, table: int, column: int, through: Hashable) -> None:
        """Tie a column to all others that share `through`: a lookup key, or an entry of a query."""
        self._columns.add((table, column))
        self._graph.add_edge((table, column), ("through", through))

    def parts(self) -> list[list[tuple[int, int]]]:
        """The `(table, column)` pairs of each part that can be solved alone, in order."""
        return sorted(sorted(self._columns & part) for part in nx.connected_components(self._graph))
