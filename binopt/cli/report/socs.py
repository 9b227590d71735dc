"""What several SoCs have in common, said once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from ...base.bitset import positions
from ...base.findings import Finding
from ...commands.results import TableResult

_Item = TypeVar("_Item", bound=Finding | TableResult)


def across_socs(items: Sequence[_Item]) -> list[tuple[_Item, list[str]]]:
    """The first of the items that differ in nothing but their SoC, with the SoCs that have it."""
    groups = positions(replace(item, soc=None) for item in items).values()
    return [(items[group[0]], list(dict.fromkeys(soc for at in group if (soc := items[at].soc)))) for group in groups]


def subject(op: str | None, socs: Sequence[str]) -> str:
    """'Add on ascend910b, ascend950'."""
    return " on ".join(filter(None, (op, ", ".join(socs))))
