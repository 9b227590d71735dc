"""Sets of columns as integers: bit i stands for column i. A table of 20,000 columns has too many pairs to list."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeVar

_Label = TypeVar("_Label", bound=Hashable)


def bits(indexes: Iterable[int]) -> int:
    mask = 0
    for index in indexes:
        mask |= 1 << index
    return mask


def members(mask: int) -> list[int]:
    """The indexes in a set, in order."""
    found: list[int] = []
    if mask.bit_count() <= 32:  # cheaper than a string of all the digits
        while mask:
            found.append(mask.bit_length() - 1)
            mask ^= 1 << found[-1]
        return found[::-1]
    digits = bin(mask)[:1:-1]
    at = digits.find("1")
    while at >= 0:
        found.append(at)
        at = digits.find("1", at + 1)
    return found


def lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def positions(labels: Iterable[_Label]) -> dict[_Label, list[int]]:
    """For each label, in order of first appearance, where it stands."""
    found: dict[_Label, list[int]] = defaultdict(list)
    for index, label in enumerate(labels):
        found[label].append(index)
    return dict(found)


def sets_by(labels: Iterable[_Label]) -> dict[_Label, int]:
    """For each label, the set of the places where it stands."""
    return {label: bits(indexes) for label, indexes in positions(labels).items()}


def class_numbers(labels: Iterable[Hashable]) -> tuple[int, ...]:
    """Equal numbers for equal labels, from 0 in order of appearance."""
    numbers: dict[Hashable, int] = {}
    return tuple([numbers.setdefault(label, len(numbers)) for label in labels])
