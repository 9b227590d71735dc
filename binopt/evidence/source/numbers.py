"""Where in a kernel the toolkit's DT_* numbers are certainly defined. Before that, `#if` reads them as 0."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from . import toolkit
from .edges import Edge
from .source_file import Group, SourceFile


def before_type_numbers(
    roots: Sequence[SourceFile], edges: Mapping[SourceFile, list[Edge]], partial: bool
) -> dict[SourceFile, int]:
    """Per file, the offset up to which it may be read before any toolkit header has defined DT_*."""
    points: dict[SourceFile, int | None] = {}

    def point(file: SourceFile) -> int | None:
        if file not in points:
            points[file] = None
            direct: dict[Group, int] = {}
            for edge in edges[file]:
                if edge.include.group not in direct and defines(edge):
                    direct[edge.include.group] = edge.include.offset
            points[file] = first(file.root, direct, file.guard)
        return points[file]

    def first(group: Group, direct: dict[Group, int], guard: Group | None) -> int | None:
        found = [direct.get(group)]
        for chain in group.inner:
            if chain[0] is guard or chain[-1].condition == "1":  # one of its groups is certainly read
                inner = [first(branch, direct, guard) for branch in chain]
                found.append(None if None in inner else inner[-1])
        return min((offset for offset in found if offset is not None), default=None)

    def defines(edge: Edge) -> bool:
        if edge.files:
            return all(point(file) is not None for file in edge.files)
        return partial or toolkit.defines_type_numbers(edge.include.name or "")

    early: dict[SourceFile, int] = {}
    queue = list(roots)
    for file in queue:
        if file not in early:
            offset = point(file)
            early[file] = len(file.text) if offset is None else offset
            queue += [to for edge in edges[file] if edge.include.offset <= early[file] for to in edge.files]
    return early
