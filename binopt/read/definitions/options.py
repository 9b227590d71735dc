"""What a definition is read with, besides its text."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..files.cache import SourceTree


@dataclass(frozen=True)
class ReadOptions:
    include_paths: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()  # NAME or NAME=VALUE; a later one wins
    undefines: tuple[str, ...] = ()  # these win over `defines`
    tree: SourceTree = field(default_factory=SourceTree)
