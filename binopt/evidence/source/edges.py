"""What an `#include` of a kernel leads to."""

from __future__ import annotations

from typing import NamedTuple

from ...base.findings import Span
from .source_file import Include, SourceFile


class Gap(NamedTuple):
    """Text that the compiler may read and binopt cannot."""

    reason: str
    span: Span
    missing: str = ""  # the include, if it was not found


class Edge(NamedTuple):
    include: Include
    files: tuple[SourceFile, ...]
    gap: Gap | None
