"""The includes that a kernel is certain to reach, and that find no file."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ...base.findings import Span
from ...toolchain.table import Table
from .liveness import Reach
from .source_file import Group, SourceFile
from .unit import Unit
from .view import tracer_for


def missing_includes(unit: Unit, table: Table, names: Collection[str]) -> Iterator[tuple[str, Span]]:
    """Of these names, for any column. Raises BinoptError."""
    gaps = (edge.gap for edges in unit.edges.values() for edge in edges if edge.gap)
    if len(unit.entries) > 1 or not any(gap.missing in names for gap in gaps):
        return
    tracer = tracer_for(unit, table.op, table.soc, table.params, table.columns)
    found: dict[str, Span] = {}
    for reach in dict.fromkeys(trace.reach for trace in tracer.traces([column.types for column in table.columns])):
        queue = [unit.entries[0]]
        for file in queue:
            for include, files, gap in unit.edges[file]:
                if not _is_certain(reach, file, include.group):
                    continue
                if gap and gap.missing in names and gap.span.path == file.path:  # else the build may make the file
                    found.setdefault(gap.missing, gap.span)
                elif len(files) == 1 and files[0] not in queue:
                    queue += files
    yield from found.items()


def _is_certain(reach: Reach, file: SourceFile, group: Group) -> bool:
    if not reach.is_live(file, group):
        return False
    while group.parent:
        if group is not file.guard and group not in reach.certain:
            return False
        group = group.parent
    return True
