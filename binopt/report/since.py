"""The change between two packages, as JSON, as text and as a release note."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..base.findings import Finding
from ..base.wording import count, series, size
from .terminal import Terminal

if TYPE_CHECKING:
    from ..commands.package.since import Comparison, OperatorChange

HEADINGS = "operator", "SoC", "calls", "size", "instances", "objects"
_MOST_ROWS = 30  # in text
_MOST_CALLS = 6  # of one operator, in a release note


def since_json(comparison: Comparison) -> dict[str, object]:
    changes = [
        {
            "op": each.op,
            "soc": each.soc,
            "lost": each.lost,
            "gained": each.gained,
            "tensors_changed": each.tensors_changed,
            "before": each.before._asdict(),
            "after": each.after._asdict(),
        }
        for each in comparison.changes
    ]
    sizes = {"bytes_before": comparison.bytes_before, "bytes_after": comparison.bytes_after}
    return {"package": comparison.package, **sizes, "changes": changes}


def print_since(out: Terminal, comparison: Comparison) -> None:
    rows = list(change_rows(comparison))
    if rows:
        out.table(HEADINGS, rows[:_MOST_ROWS], right=range(2, len(HEADINGS)))
        if rows[_MOST_ROWS:]:
            out.line((f"... and {len(rows) - _MOST_ROWS:,} more; --format markdown has them", "dim"))
        out.line()
    out.line(summary(comparison))


def release_note(comparison: Comparison, findings: Sequence[Finding]) -> str:
    """The lost calls have a section of their own, so their findings are left out."""
    from .markdown import Section, render_sections

    changes, columns = comparison.changes, ("operator", "SoC", "types")
    sections = [
        Section("Calls that no longer work", columns, [_lost_row(each) for each in changes if each.lost]),
        Section("New calls", columns, [_calls_row(each, each.gained) for each in changes if each.gained]),
        Section("Changes by operator", HEADINGS, list(change_rows(comparison))),
    ]
    others = [finding for finding in findings if finding.code != "calls-lost"]
    return render_sections("Operator changes", [summary(comparison)], sections, others)


def summary(comparison: Comparison) -> str:
    changes, before, after = comparison.changes, comparison.bytes_before, comparison.bytes_after
    lost, gained = sum(len(each.lost) for each in changes), sum(len(each.gained) for each in changes)
    instances = sum(each.after.instances - each.before.instances for each in changes)
    name = comparison.package.rstrip("/").rpartition("/")[2]
    return (
        f"Since {name}: {count(lost, 'call')} lost and {gained:,} gained; {instances:+,} kernel instances; "
        f"the package went from {size(before)} to {size(after)} ({after / max(before, 1) - 1:+.1%})."
    )


def change_rows(comparison: Comparison) -> Iterator[Sequence[str]]:
    for each in comparison.changes:
        calls = [f"{sign}{len(calls):,}" for sign, calls in (("-", each.lost), ("+", each.gained)) if calls]
        grown = each.after.bytes - each.before.bytes
        yield (
            each.op,
            each.soc or "",
            " ".join(calls),
            f"{'+' if grown > 0 else '-'}{size(abs(grown))}" if grown else "",
            _from_to(each.before.instances, each.after.instances),
            _from_to(each.before.objects, each.after.objects),
        )


def _from_to(before: int, after: int) -> str:
    return f"{before:,}" if before == after else f"{before:,} to {after:,}"


def _lost_row(change: OperatorChange) -> Sequence[str]:
    if change.tensors_changed:
        return change.op, change.soc or "", "all: the operator now has other tensors"
    if not change.after.objects:
        return change.op, change.soc or "", "all: the operator is gone"
    return _calls_row(change, change.lost)


def _calls_row(change: OperatorChange, calls: Sequence[str]) -> Sequence[str]:
    return change.op, change.soc or "", series((f"({call})" for call in calls), _MOST_CALLS)
