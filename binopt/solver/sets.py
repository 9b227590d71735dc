"""Reductions of a set cover, and quick answers to it. A set holds the binaries that may serve one column."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from ..base.bitset import bits, lowest, members, positions
from .budget import UNTIMED_COLUMNS, Budget

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_ROWS_AT_ONCE = 1_000  # unpacked to a byte per binary


def parts(sets: Sequence[int]) -> list[list[int]]:
    """The indexes of the sets that overlap, directly or through others."""
    groups = positions(sets)
    if disjoint(list(groups)):
        return list(groups.values())
    unions: dict[int, int] = {}  # per part, its binaries
    part_of: dict[int, int] = {}  # per binary
    reached = 0
    for number, hosts in enumerate(groups):
        met, shared = [], hosts & reached
        while shared:
            met.append(part_of[shared.bit_length() - 1])
            shared &= ~unions[met[-1]]
        part = max(met, key=lambda each: unions[each].bit_count(), default=number)  # the others join the largest
        joining = reduce(or_, (unions.pop(each) for each in met if each != part), hosts & ~reached)
        part_of.update(dict.fromkeys(members(joining), part))
        unions[part] = unions.get(part, 0) | joining
        reached |= hosts
    return list(positions(part_of[hosts.bit_length() - 1] for hosts in sets).values())


def disjoint(sets: Sequence[int]) -> bool:
    return sum(hosts.bit_count() for hosts in sets) == reduce(or_, sets, 0).bit_count()


def minimal(sets: Sequence[int], budget: Budget) -> list[int]:
    """The sets that contain no other: binaries that meet these meet all. When time is up, the rest are kept too."""
    ordered = sorted(dict.fromkeys(sets), key=int.bit_count)
    kept: list[int] = []
    by_lowest: dict[int, list[int]] = {}
    starts = 0
    for done, hosts in enumerate(ordered):
        if done > UNTIMED_COLUMNS and budget.is_spent():
            return kept + ordered[done:]
        inside = (other for start in members(hosts & starts) for other in by_lowest[start])
        if not any(other & hosts == other for other in inside):
            kept.append(hosts)
            by_lowest.setdefault(lowest(hosts), []).append(hosts)
            starts |= hosts & -hosts
    return kept


def packing(sets: Sequence[int]) -> int:
    """A lower bound: sets with no host in common need a binary each."""
    taken = number = 0
    for hosts in sets:
        if not hosts & taken:
            taken, number = taken | hosts, number + 1
    return number


def greedy_cover(sets: Sequence[int]) -> int:
    """Binaries that meet every set, each chosen for meeting the most that are left; less those that end up spare."""
    import numpy as np

    matrix = _packed(sets)
    gains, times_met = _column_sums(matrix), np.zeros(len(sets), dtype=np.int32)
    chosen: dict[int, NDArray[np.bool_]] = {}
    while gains[best := int(gains.argmax())]:
        chosen[best] = meets = (matrix[:, best // 8] >> best % 8 & 1).astype(bool)
        gains -= _column_sums(matrix[meets & (times_met == 0)])
        times_met += meets
    for host in list(chosen):
        if times_met[chosen[host]].min() > 1:
            times_met -= chosen.pop(host)
    return bits(chosen)


def one_of_each_kind(sets: Sequence[int]) -> list[int]:
    """The first of each class of binaries that meet exactly the same sets."""
    import numpy as np

    matrix = _packed(sets)
    first: dict[bytes, int] = {}
    for start in range(0, matrix.shape[1], _ROWS_AT_ONCE // 8):
        block = np.unpackbits(matrix[:, start : start + _ROWS_AT_ONCE // 8], axis=1, bitorder="little")
        for host, meets in enumerate(np.packbits(np.ascontiguousarray(block.T), axis=1), 8 * start):
            if meets.any():
                first.setdefault(meets.tobytes(), host)
    return list(first.values())


def _packed(sets: Sequence[int]) -> NDArray[np.uint8]:
    """A row per set, and a bit per binary."""
    import numpy as np

    width = max(sets).bit_length() // 8 + 1
    data = b"".join(hosts.to_bytes(width, "little") for hosts in sets)
    return np.frombuffer(data, dtype=np.uint8).reshape(len(sets), width)


def _column_sums(matrix: NDArray[np.uint8]) -> NDArray[np.int32]:
    import numpy as np

    sums = np.zeros(8 * matrix.shape[1], dtype=np.int32)
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        sums += np.unpackbits(matrix[start : start + _ROWS_AT_ONCE], axis=1, bitorder="little").sum(0, dtype=np.uint16)
    return sums
