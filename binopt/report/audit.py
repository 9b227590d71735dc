"""An audit as JSON, as text and as Markdown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from ..base.findings import Finding
from ..base.wording import count, printable, series, size
from .since import print_since, release_note, since_json
from .sizes import OPERATOR_HEADINGS, next_steps, operator_rows, print_sizes, verdict
from .terminal import Terminal

if TYPE_CHECKING:
    from ..commands.package.audit import Audit, AuditedOperator
    from ..commands.package.shrink import Shrunk

_MOST_ROWS = 20
_MOST_GROUPS = 4  # shown for one operator
_MOST_TYPES = 6  # shown for one group


def audit_json(result: Audit | Shrunk) -> list[dict[str, object]]:
    return [
        {
            "soc": operator.soc,
            "op": operator.op,
            "objects": operator.objects,
            "bytes": operator.bytes,
            "groups": [list(group) for group in operator.groups],
            "bytes_saved": operator.bytes_saved,
            "directory": operator.directory,
            "tensors": list(operator.tensors),
            "serves": {
                name: [{"type": list(column.types), "format": list(column.formats)} for column in columns]
                for name, columns in operator.serves.items()
            },
            "entry_points": operator.entry_points,
            "repeated_functions": operator.repeated_functions,
            "repeated_bytes": operator.repeated_bytes,
            **({"cross_check": asdict(operator.prediction)} if operator.prediction else {}),
        }
        for operator in result.operators
    ]


def package_json(result: Audit) -> dict[str, object]:
    """The top-level keys."""
    libraries = [each._asdict() for each in result.host_libraries]
    return {
        "download": result.download._asdict(),
        "contents": result.contents._asdict(),
        "host_libraries": libraries,
        "columns_checked": result.columns_checked,
        **({"since": since_json(result.since)} if result.since else {}),
    }


def audit_markdown(result: Audit, findings: Sequence[Finding]) -> str:
    from .markdown import Section, render_sections

    if result.since:
        return release_note(result.since, findings)
    largest = Section("Largest operators", OPERATOR_HEADINGS, operator_rows(result)[:_MOST_ROWS])
    return render_sections("Package audit", [verdict(result), *_summary(result)], [largest], findings)


def print_audit(out: Terminal, result: Audit) -> None:
    if result.since:
        print_since(out, result.since)
        out.line(verdict(result))
        return
    wasteful = [operator for operator in result.operators if operator.removable]
    if wasteful:
        _print_ranking(out, wasteful[:_MOST_ROWS])
        if len(wasteful) > _MOST_ROWS:
            out.line(f"... and {len(wasteful) - _MOST_ROWS} more; --format json lists them all")
        out.line()
    print_sizes(out, result)
    for line in (*_summary(result), verdict(result)):
        out.line(line)
    if steps := list(next_steps(result)):
        out.line()
    for step in steps:
        out.line("- ", step)


def _print_ranking(out: Terminal, operators: Sequence[AuditedOperator]) -> None:
    """A row for each operator, and under it, across the whole width, the types that get the same code."""
    places = [(printable(operator.op), printable(operator.soc or "-")) for operator in operators]
    headings = ("duplicates in", "SoC")
    op_width, soc_width = (max(map(len, column)) for column in zip(headings, *places))

    def row(op: str, soc: str, objects: str, wasted: str) -> None:
        out.line((f"{op:<{op_width}}  {soc:<{soc_width}}  {objects:>10}  {wasted:>8}", "bold"))

    row(*headings, "objects", "wasted")
    for operator, place in zip(operators, places):
        row(*place, f"{operator.objects} -> {len(operator.groups)}", size(operator.bytes_saved))
        for line in ([f"in {operator.directory}"] if places.count(place) > 1 else []) + _details(operator):
            out.line("    ", line)


def _details(operator: AuditedOperator) -> list[str]:
    lines = list(dict.fromkeys(_group_types(operator, group) for group in operator.groups if len(group) > 1))
    if len(lines) > _MOST_GROUPS:
        lines[_MOST_GROUPS - 1 :] = [f"... and {len(lines) - _MOST_GROUPS + 1} more groups"]
    if prediction := operator.prediction:
        unknown = f"from source: unknown, as {prediction.reason}"
        lines.append(unknown if prediction.reason else f"from source: {prediction.predicted} of {operator.removable}")
    return lines


def _group_types(operator: AuditedOperator, group: Sequence[str]) -> str:
    """'x, y: bfloat16 = float16', naming only the tensors that vary within the group."""
    columns = [column for name in group for column in operator.serves[name]]
    for side in ([column.types for column in columns], [column.formats for column in columns]):
        tensors_of: dict[tuple[str | None, ...], list[str]] = {}
        for tensor, row in zip(operator.tensors, zip(*side)):
            if len(set(row)) > 1:
                tensors_of.setdefault(row, []).append(tensor)
        if tensors_of:
            names = " / ".join(_first_of(tensors) for tensors in tensors_of.values())
            values = sorted({"/".join(value or "absent" for value in each) for each in zip(*tensors_of)})
            if len(values) > _MOST_TYPES:
                values[_MOST_TYPES - 1 :] = [f"{len(values) - _MOST_TYPES + 1} more"]
            return f"{names}: {' = '.join(values)}"
    return f"{count(len(group), 'object')} for the same types" if columns else series(group, 3)


def _first_of(tensors: Sequence[str]) -> str:
    return ", ".join(tensors) if len(tensors) < 3 else f"{tensors[0]} and {len(tensors) - 1} more"


def _summary(result: Audit) -> Iterator[str]:
    operators, (code, host, other) = result.operators, result.contents
    yield (
        f"The package is {size(result.download.bytes)}. "
        f"Unpacked: {size(code)} of kernel objects, {size(host)} of host libraries, {size(other)} of other files."
    )
    objects, removable = sum(each.objects for each in operators), sum(each.removable for each in operators)
    total_bytes, wasted = sum(each.bytes for each in operators), sum(each.bytes_saved for each in operators)
    read = (
        f"{count(objects, 'object')} of {count(len({each.op for each in operators}), 'operator')}, {size(total_bytes)}"
    )
    if removable:
        yield f"{read}. Duplicates: {count(removable, 'object')}, {size(wasted)} ({wasted / total_bytes:.1%})."
    else:
        yield f"{read}. No duplicates."
    if total := result.prediction:
        yield (
            f"Cross-check: of {count(removable, 'duplicate')}, the kernel sources predict {total.predicted:,} and miss "
            f"{total.missed:,}; {total.unknown:,} unknown. {count(total.wrong, 'wrong prediction')}."
        )
        differing = dict.fromkeys(each.op for each in operators if each.prediction and each.prediction.instances_differ)
        yield (
            f"The sources give the right number of instances for {total.instances_equal:,} of "
            f"{count(total.instances_equal + total.instances_differ, 'object')}; {total.instances_unknown:,} unknown."
        ) + (f" They differ in {series(differing)}." if differing else "")
