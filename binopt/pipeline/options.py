"""What a run was asked to do, whichever command or function asked."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..toolchain.chips import compute_unit

DEFAULT_TIME_LIMIT = 30.0
MECHANISMS = ("query", "dtype_byte", "delete_duplicate")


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
    compile: bool = False  # prove by compiling
    headers: tuple[str, ...] = ()  # directories with the vendor's headers; none is the installed toolkit
    clang: str | None = None
    status: Callable[[str], None] | None = None  # told what a long step is doing, and "" after it
    include_paths: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()  # finding codes
    routes: tuple[str, ...] = ()  # besides those that are seen
    max_binaries: int | None = None
    strict: bool = False  # a fold that cannot be judged is a warning
    since: str | None = None  # a git revision, or a directory with the older tree
    max_growth: int | None = None  # binaries, from `since` on
    record: bool = False  # accept what exists, or is written, in binopt.toml
    skip_unrelated: bool = False  # pass over a named file that a run on its tree would not read
    mechanism: tuple[str, ...] = ()  # those that a suggestion may use; none is all
    min_saving: int = 0  # binaries that an operator must save for its change to be written
    time_limit: float = DEFAULT_TIME_LIMIT  # seconds, per operator
    jobs: int | None = None  # processes; None is every core
    editing: bool = False  # --write or --diff: only what may be written is suggested
    needs_edits: bool = False  # work out the new bytes of each file
    verbose: bool = False  # also look for the notes that take time to find
    explaining: bool = False  # work out why each column keeps its binary

    def __post_init__(self) -> None:
        object.__setattr__(self, "soc", self.soc and compute_unit(self.soc))  # a product's name stands for its SoC

    def may_use(self, mechanism: str) -> bool:
        return not self.mechanism or mechanism in self.mechanism

    def wants(self, soc: str | None) -> bool:
        """Whether a table for this SoC is to be reported."""
        return soc is None or self.soc is None or compute_unit(soc).lower() == self.soc.lower()
