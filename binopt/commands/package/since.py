"""What changed between two packages: the calls that are served, and the size and instances of each operator."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ...base.findings import Finding, Span
from ...base.wording import count, series
from ...model import Column, Param, spell, varying_rows

if TYPE_CHECKING:
    from ...read.package.kernels import BuiltOperator
    from ...read.package.operators import PackagedOperator

_CALLERS = frozenset({"generated", "launcher", "graph engine"})  # a super kernel's twin is only a shortcut
_MOST_CALLS = 3  # in one message


class Sizes(NamedTuple):
    objects: int = 0
    bytes: int = 0
    instances: int = 0  # the entries of the sidecars' kernelList


@dataclass(frozen=True)
class OperatorChange:
    op: str  # its type
    soc: str | None
    lost: tuple[str, ...]  # calls, as in "x=float16, y=float16"
    gained: tuple[str, ...]
    before: Sizes
    after: Sizes
    tensors_changed: bool  # so that no old call fits, whatever its types


@dataclass(frozen=True)
class Comparison:
    package: str  # the older one
    bytes_before: int  # of the file, or of all files in a directory
    bytes_after: int
    changes: tuple[OperatorChange, ...]  # those that lose calls first, then by the change in size


@dataclass
class Offer:
    """What a package has of one operator for one SoC, in all its vendor directories."""

    copies: list[PackagedOperator] = field(default_factory=list)
    sizes: Sizes = field(default_factory=Sizes)


Offers = dict[tuple[str, str | None], Offer]  # by type and SoC


def offers(operators: Iterable[PackagedOperator], built: Iterable[BuiltOperator]) -> Offers:
    found: Offers = defaultdict(Offer)
    for op in operators:
        found[op.name, op.soc].copies.append(op)
    for each in built:
        offer = found[each.folder.op_type, each.folder.soc]
        offer.sizes = Sizes(
            offer.sizes.objects + len(each.objects),
            offer.sizes.bytes + sum(one.size for one in each.objects),
            offer.sizes.instances + sum(one.sidecar.entry_points for one in each.objects),
        )
    return found


def changes_between(old: Offers, new: Offers) -> tuple[OperatorChange, ...]:
    changes = []
    for op, soc in old.keys() | new.keys():
        before, after = old.get((op, soc), Offer()), new.get((op, soc), Offer())
        lost = _calls_without_match(before.copies, after.copies, newer=False)
        gained = _calls_without_match(after.copies, before.copies, newer=True)
        if lost or gained or before.sizes != after.sizes:
            fits = [_shared_rows(one.params, other.params) for one in before.copies for other in after.copies]
            tensors_changed = bool(fits) and not any(fits)
            changes.append(OperatorChange(op, soc, lost, gained, before.sizes, after.sizes, tensors_changed))
    changes.sort(key=lambda each: (not each.lost, -abs(each.after.bytes - each.before.bytes), each.op, each.soc or ""))
    return tuple(changes)


def loss_findings(comparison: Comparison, package: str) -> Iterator[Finding]:
    for change in comparison.changes:
        if change.lost:
            calls = series((f"({call})" for call in change.lost), _MOST_CALLS)
            message = f"{count(len(change.lost), 'call')} that the older package served would now fail: {calls}"
            if change.tensors_changed:
                message += "; the operator now has other tensors"
            elif not change.after.objects:
                message += "; none of its objects is left"
            advice = "if that is meant, say so in the release note, and pass --ignore calls-lost for this release"
            yield Finding("calls-lost", message, Span(package), advice, change.op, change.soc)


def _calls_without_match(
    copies: Sequence[PackagedOperator], others: Sequence[PackagedOperator], newer: bool
) -> tuple[str, ...]:
    """The calls that `copies` serve on a route on which `others` do not. `newer` says which side `copies` are."""
    calls = []
    for op in copies:
        served = _served(op)
        for other in others:
            rows = _shared_rows(other.params, op.params) if newer else _shared_rows(op.params, other.params)
            if rows is not None:
                own_rows, other_rows = (rows[1], rows[0]) if newer else rows
                matches = {(_on(column, other_rows), route) for column, route in _served(other)}
                served = [(column, route) for column, route in served if (_on(column, own_rows), route) not in matches]
        shown = varying_rows(op.columns)
        calls += [spell(op.params, column, shown, len(shown)) for column, _ in served]
    return tuple(dict.fromkeys(calls))


def _served(op: PackagedOperator) -> list[tuple[Column, str]]:
    """Each column, with each route on which it reaches its files."""
    served = []
    for column in dict.fromkeys(op.columns):
        if found := op.serving(column):
            served += [(column, route) for route in _CALLERS.difference(*(each.faults for each in found))]
    return served


def _shared_rows(old: Sequence[Param], new: Sequence[Param]) -> tuple[list[int], list[int]] | None:
    """The rows of the old tensors, and where these are now. None if an old call does not fit the new tensors.

    A call still fits if tensors were only renamed, made optional, or added as optional ones.
    """
    rows = list(range(len(old)))
    if [(param.io, param.param_type) for param in old] == [(param.io, param.param_type) for param in new]:
        return rows, rows
    places = {(param.io, param.name): row for row, param in enumerate(new)}
    if any((param.io, param.name) not in places for param in old):
        return None
    moved = [places[param.io, param.name] for param in old]
    kinds = {row: param.param_type for row, param in zip(moved, old)}
    fits = all(param.param_type in ("optional", kinds.get(row)) for row, param in enumerate(new))
    return (rows, moved) if fits else None


def _on(column: Column, rows: Sequence[int]) -> Column:
    return Column(tuple(column.types[row] for row in rows), tuple(column.formats[row] for row in rows))
