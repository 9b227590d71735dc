"""What compiling says about a list of columns. Plain data."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from ...base.findings import Finding, Span

if TYPE_CHECKING:
    from .clang import Clang
    from .headers import Headers

REJECTED = "clang says: "  # how the cause starts, if a column does not compile


class Unknown(Exception):
    """Why nothing is proven. The reason completes "the kernel could not be compared by compiling: ..."."""

    def __init__(self, reason: str, span: Span | None = None) -> None:
        super().__init__(reason)
        self.reason, self.span = reason, span


class Compiler(NamedTuple):
    clang: Clang
    headers: Headers
    jobs: int | None  # None is every core
    report: Callable[[str], None] | None  # told what is being compiled, and "" after it
    precompiled: dict[object, Any]  # per kind of core, the headers that this run has found to be whole


class Difference(NamedTuple):
    span: Span | None  # the last line of the project's own on the way there
    how: str  # completes "the kernel ..."
    text: str = ""  # the source line


class Proof(NamedTuple):
    """An entry for a binopt.lock."""

    lock: str  # the file's path
    name: str
    kernel: str  # the entry file
    entry: Mapping[str, Any] | None  # None: the entry is to go
    is_locked: bool = False  # the file has a proof of the same sources that says as much
    moved_from: str | None = None  # the name of the entry that this one replaces


@dataclass(frozen=True)
class CompiledView:
    classes: tuple[int, ...] | None = None  # per column: equal numbers move the same bits; None: nothing is proven
    proof: str = ""  # why, in a sentence for a reviewer
    at_best: tuple[int, ...] | None = None  # the classes if --compile proved all that it may try; None if it ran
    findings: tuple[Finding, ...] = ()
    record: Proof | None = None  # what the lock is to hold if a fold rests on these classes
    differences: Mapping[frozenset[int], Difference] = field(default_factory=dict)  # per two classes

    def may_decide(self, one: int, other: int) -> bool:
        """Whether --compile is worth a try for two columns."""
        return self.at_best is not None and self.at_best[one] == self.at_best[other]

    def may_join(self, source: Sequence[int] | None, columns: Collection[int]) -> bool:
        """Whether it is worth a try for any two of these, which have other classes in the `source`."""
        if self.at_best is None or source is None:
            return False
        return len({self.at_best[at] for at in columns}) < len({source[at] for at in columns})

    def difference(self, one: int, other: int) -> Difference | None:
        """The first operation in which the code of two columns differs, if both were compiled."""
        return self.differences.get(frozenset((self.classes[one], self.classes[other]))) if self.classes else None
