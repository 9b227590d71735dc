"""Where the bytes of an audited package go, and what to do about it, for the text and the HTML report."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from ..base.bitset import positions
from ..base.wording import count, series, size
from ..commands.package.audit import GAP_CODES, Audit, AuditedOperator
from ..commands.package.download import Library
from .terminal import Terminal

OPERATOR_HEADINGS = "largest operators", "SoC", "size", "share", "objects", "entry points", "repeated code"

_MOST_ROWS = 8
_MANY_ENTRY_POINTS = 16
_NOTABLE = 0.05  # of all bytes of its kind: less gets no advice


def verdict(result: Audit) -> str:
    """That of the gate."""
    if failed := {finding.op for finding in result.findings if finding.code in GAP_CODES}:
        return f"Calls of {count(len(failed), 'operator')} find no binary."
    if not result.columns_checked:
        return "No declared column was checked: that needs the package's ops-info and indexes."
    return f"Checked {count(result.columns_checked, 'declared column')}: each reaches its object and sidecar."


def operator_rows(result: Audit) -> list[Sequence[str]]:
    largest = sorted((each for each in result.operators if each.objects), key=lambda each: -each.bytes)
    total = sum(each.bytes for each in largest)
    return [
        (
            *(each.op, each.soc or "-", size(each.bytes), f"{each.bytes / total:.1%}"),
            *(f"{each.objects:,}", f"{each.entry_points:,}", size(each.repeated_bytes) if each.repeated_bytes else "-"),
        )
        for each in largest
    ]


def print_sizes(out: Terminal, result: Audit) -> None:
    _print_table(out, OPERATOR_HEADINGS, operator_rows(result), right=range(2, 7))
    libraries = [(name, size(each.bytes), str(len(each.paths))) for name, each in named(result.host_libraries)]
    _print_table(out, ("host libraries", "size", "copies"), libraries, right=(1, 2))


def _print_table(out: Terminal, headings: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[int]) -> None:
    if rows:
        out.table(headings, rows[:_MOST_ROWS], right)
        if rows[_MOST_ROWS:]:
            out.line((f"... and {len(rows) - _MOST_ROWS:,} more", "dim"))
        out.line()


def named(libraries: Sequence[Library]) -> Iterator[tuple[str, Library]]:
    """'libcust_opmaster_rt2.0.so = liboptiling.so'. Libraries with one name also get their directories."""
    names = [" = ".join(sorted({path.rpartition("/")[2] for path in each.paths})) for each in libraries]
    common = {
        name: len(PurePosixPath(posixpath.commonpath([libraries[at].paths[0] for at in group])).parts)
        for name, group in positions(names).items()
        if group[1:]
    }
    for name, each in zip(names, libraries):
        place = "/".join(each.paths[0].split("/")[common.get(name, 0) : -1][:3]) or "."
        yield f"{name} (in {place})" if name in common else name, each


def extra_copies(libraries: Sequence[Library]) -> int:
    """In bytes."""
    return sum(each.bytes * (len(each.paths) - 1) for each in libraries)


def next_steps(result: Audit) -> Iterator[str]:
    package, (whole, saved, across) = shlex.quote(result.package), result.download
    if any(finding.code in GAP_CODES for finding in result.findings):
        yield "Do not publish this package before the calls that find no binary are mended."
    if saved:
        yield f"To take about {size(saved)} ({saved / whole:.1%}) off the package: `binopt shrink {package} -o PATH`"
    if across > saved:
        yield (
            f"`binopt shrink --across-socs` takes off about {size(across)} ({across / whole:.1%}), "
            "but then one SoC needs the directory of another."
        )
    if any(each.removable for each in result.operators):
        yield f"To stop compiling the duplicates, with PATH the source tree: `binopt suggest PATH --objects {package}`"
    yield from _entry_point_steps(result.operators)
    if (copied := extra_copies(result.host_libraries)) > _NOTABLE * result.contents.host_libraries:
        names = series((name for name, each in named(result.host_libraries) if each.paths[1:]), 2)
        yield (
            f"Further copies of host libraries take {size(copied)}: {names}. A wheel stores a link as a "
            "copy: check whether each copy is loaded."
        )


def _entry_point_steps(operators: Sequence[AuditedOperator]) -> Iterator[str]:
    total = sum(each.bytes for each in operators)
    by_op: dict[str, list[AuditedOperator]] = {}
    for each in operators:
        by_op.setdefault(each.op, []).append(each)
    for op, group in by_op.items():
        own, keys = sum(each.bytes for each in group), max(each.entry_points for each in group)
        if 2 * own > total and keys >= _MANY_ENTRY_POINTS:
            yield (
                f"{op} is {own / total:.1%} of the objects' bytes, with up to {keys:,} entry points in one object. "
                "Each tiling key has its own code: remove the keys and template arguments that are never selected."
            )
    repeated = {op: sum(each.repeated_bytes for each in group) for op, group in by_op.items()}
    if sum(repeated.values()) > _NOTABLE * sum(each.bytes - each.bytes_saved for each in operators):
        functions = count(sum(each.repeated_functions for each in operators), "entry function")
        yield (
            f"Repeated code: {size(sum(repeated.values()))} in {functions} with the same code as another in their "
            f"object; {max(repeated, key=repeated.__getitem__)} has the most. Let such cases share one tiling key."
        )
