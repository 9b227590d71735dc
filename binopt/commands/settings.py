"""What a run was asked to do, whichever command or function asked."""

from __future__ import annotations

from dataclasses import dataclass

DEFAULT_TIME_LIMIT = 30.0


@dataclass(frozen=True)
class Settings:
    soc: str | None = None
    op: tuple[str, ...] = ()  # none is all
    exclude: tuple[str, ...] = ()  # patterns
    defines: tuple[str, ...] = ()  # NAME or NAME=VALUE
    undefines: tuple[str, ...] = ()
    share: tuple[str, ...] = ()
    kernel: str | None = None
    objects: str | None = None
    trust_objects: bool = False
    include_paths: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()  # finding codes
    routes: tuple[str, ...] = ()  # besides those that are seen
    max_binaries: int | None = None
    time_limit: float = DEFAULT_TIME_LIMIT  # seconds, per operator
    jobs: int | None = None  # processes; None is every core
    editing: bool = False  # --write or --diff: only what may be written is suggested
    needs_edits: bool = False  # work out the new bytes of each file
    explaining: bool = False  # work out why each column keeps its binary

    def wants(self, soc: str | None) -> bool:
        """Whether a table for this SoC is to be reported."""
        return soc is None or self.soc is None or soc.lower() == self.soc.lower()
