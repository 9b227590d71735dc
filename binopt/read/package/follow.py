"""Follow one operator's index entries to their files, and hold the indexes against each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from .indexes import Entry, Index
from .lookups import Fault, Kernels, loads
from .operators import Listed
from .sidecar import Operand, operands, simplified_keys

Row = tuple[Index, Entry]


class Rows(NamedTuple):
    """What one kind of index has for one operator."""

    rows: Sequence[Row]
    fault: Fault  # for a binary that is not among them


class Follower:
    """An entry of <op>.json has a binary's types and its lookup keys. The other indexes have only keys."""

    def __init__(self, kernels: Kernels, op: str, launcher: Rows, keyed: Rows, twins: Rows) -> None:
        self._kernels, self._op, self._launcher = kernels, op, launcher
        self._keyed = {"generated": keyed, "super kernel": twins} if twins.rows else {"generated": keyed}
        self._by_key: dict[str, dict[str, list[Row]]] = {route: defaultdict(list) for route in self._keyed}
        for route, index in self._keyed.items():
            for row in index.rows:
                for key in simplified_keys(row[1].rest):
                    self._by_key[route][key].append(row)

    def listed(self) -> Iterator[Listed]:
        known: set[str] = set()
        for row in self._launcher.rows:
            keys = simplified_keys(row[1].rest) or self._described_by_sidecar(row)[1]
            known.update(keys)
            yield Listed(_operands_of(row[1]), self._file_faults([row]) | self._key_faults(keys))
        for row in (row for index in self._keyed.values() for row in index.rows):
            keys = simplified_keys(row[1].rest)
            if not keys or not known.issuperset(keys):
                described, own_keys = self._described_by_sidecar(row)
                if not keys or not set(own_keys).issuperset(keys):  # it is another column's, as after `shrink`
                    described, own_keys = (), keys
                known.update(own_keys)
                faults = self._file_faults([row]) | self._key_faults(own_keys)
                yield Listed(described, faults | {"launcher": self._launcher.fault})

    def _described_by_sidecar(self, row: Row) -> tuple[tuple[Operand, ...], tuple[str, ...]]:
        sidecar = self._kernels.sidecar(next(loads(self._kernels, *row)).sidecar)
        return (sidecar.operands, sidecar.keys) if sidecar else ((), ())

    def _key_faults(self, keys: Sequence[str]) -> dict[str, Fault]:
        faults: dict[str, Fault] = {}
        for route, by_key in self._by_key.items():
            rows = [row for key in keys for row in by_key.get(key, ())]
            faults |= self._file_faults(rows)
            lack = self._keyed[route].fault
            if any(key not in by_key and key.startswith(f"{self._op}/") for key in keys):
                faults[route] = lack
            elif any(entry.table != self._op for _, entry in rows):
                faults[route] = lack._replace(cause="their entries stand under another operator's name in")
        return faults

    def _file_faults(self, rows: Iterable[Row]) -> dict[str, Fault]:
        found = (load for row in rows for load in loads(self._kernels, *row))
        return {load.route: fault for load in found if (fault := self._kernels.fault(load.code, load.sidecar))}


def _operands_of(entry: Entry) -> tuple[Operand, ...]:
    with suppress(ValueError):
        return operands(entry.rest)
    return ()
