"""What `check` and `suggest` return. Columns count from 0."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..base.findings import Finding, Span
from ..evidence.compiled import Proof
from ..model import Basis, Column, Mechanism, Operator, Param, Query, ServedBy
from ..rewrite.edits import Edit
from ..toolchain.build import Build


class ListedBuild(NamedTuple):
    """A `*_binary.json` that decides what is built."""

    path: str
    binaries: int


class Fold(NamedTuple):
    """A binary that serves more than one column."""

    compiled: int
    serves: tuple[int, ...]


class Calls(NamedTuple):
    """How calls find the binaries of one table."""

    build: Build
    routes: tuple[str, ...]


class Obstacle(NamedTuple):
    """A place where the kernel sees the type of a tensor."""

    tensor: str
    span: Span
    how: str  # completes "the kernel ..."
    text: str


class Remedy(NamedTuple):
    """One way to compile fewer kernel instances."""

    kind: Literal["fold", "wrap", "type-guard", "unused-argument", "relocatable"]
    instances: int  # that it saves, if nothing else is done; for a type guard, an estimate
    subject: str | None = None  # the tensor, or the template argument


@dataclass(frozen=True, kw_only=True)
class TableResult:
    """One operator on one SoC."""

    path: str | None
    op: str
    soc: str | None
    params: tuple[Param, ...]
    columns: tuple[Column, ...]
    served_by: tuple[ServedBy, ...]  # per column, the column that its binary is compiled as
    evidence: tuple[Basis | None, ...]  # per column, for running on another column's binary
    basis: Basis | None  # the weakest evidence for any fold


@dataclass(frozen=True, kw_only=True)
class CheckedTable(TableResult):
    binaries_before: int  # without the queries
    binaries: int  # with them, under CANN's standard generator
    compiled: tuple[int, ...]
    built: int  # by this project's own build
    build_list: ListedBuild | None = None
    instances: int | None = None  # in the binaries that are built; only `since` counts them, where they may change
    repeats: int = 1  # how often each of them is compiled; known only with `instances`
    experimental: bool = False  # the library builds the operator only on request
    _uncounted: Finding | None = field(default=None, repr=False)  # why a limit on them cannot be applied
    _calls: Calls | None = field(default=None, repr=False, compare=False)  # only for `since`
    _folds: Mapping[str, Basis] = field(default_factory=dict, repr=False, compare=False)  # all in effect, by name


@dataclass(frozen=True)
class CheckResult:
    tables: tuple[CheckedTable, ...]
    findings: tuple[Finding, ...]


@dataclass(frozen=True, kw_only=True)
class Suggestion(TableResult):
    """`served_by` is the mapping after the change."""

    served_now: tuple[ServedBy, ...]
    binaries_now: int
    binaries_after: int
    lower_bound: int
    status: Literal["optimal", "feasible"]
    mechanism: Mechanism = "none"
    routes: tuple[str, ...] = ()
    edits: str | None = None  # the file that --write would change
    blocked: int = 0  # further safe saving that no edit makes
    queries: tuple[Query, ...] = ()  # all that are in effect afterwards, old and new
    code: str = ""
    by_hand: bool = False  # `code` has a safe change that binopt cannot place in the file; it counts as blocked
    fewest_edits: bool = True  # False if the count is proven but the search for the smallest edit was cut short
    unknown: bool = False  # a kernel exists or is wanted, but proves nothing either way
    bytes_saved: int | None = None  # known only from built objects
    reasons: tuple[str, ...] = ()  # why the answer is safe and what it rests on, in sentences
    proofs: tuple[str, ...] = ()  # those of the reasons that say what the new folds rest on
    instances_now: int | None = None  # kernel instances in all binaries; None if they were not counted
    instances_after: int | None = None
    instances_blocked: int | None = None
    wrappable: int = 0  # of the blocked binaries, those that `binopt wrap` would copy
    instances_wrappable: int | None = None
    repeats: int = 1  # how often each is compiled, for implementation modes and a relocatable twin
    remedies: tuple[Remedy, ...] = ()  # the best first
    seconds_now: float | None = None  # to compile the binaries, by the timings that were given
    jobs_timed: int = 0  # in those timings; if it is not `jobs`, their time was scaled
    experimental: bool = False  # the library builds the operator only on request
    attribute_variants_removed: int = 0  # of the entries saved, those that differed only in attribute values
    side_effects: tuple[str, ...] = ()  # what else the edit changes or needs, in sentences
    read: tuple[str, ...] = ()  # the files that the proof read
    trusted: tuple[str, ...] = ()  # what it took on trust
    obstacles: tuple[Obstacle, ...] = ()
    interchangeable: tuple[tuple[int, ...], ...] = ()  # groups of columns with edges both ways, foldable or not
    why_kept: tuple[str | None, ...] = ()  # per column that keeps a binary; only `explain` works these out
    findings: tuple[Finding, ...] = ()
    _might_compile: bool = field(default=False, repr=False)  # --compile might prove further folds
    _counting: bool = field(default=False, repr=False)  # a count of its instances was tried

    @property
    def saved(self) -> int:
        return self.binaries_now - self.binaries_after

    @property
    def jobs(self) -> int:
        """The compile jobs of a build before the edit."""
        return self.binaries_now * self.repeats

    @property
    def instances_saved(self) -> int | None:
        if self.instances_now is None or self.instances_after is None:
            return None
        return self.instances_now - self.instances_after

    @property
    def seconds_saved(self) -> float | None:
        return self._seconds(self.instances_saved, self.saved)

    @property
    def seconds_wrappable(self) -> float | None:
        return self._seconds(self.instances_wrappable, self.wrappable)

    def _seconds(self, instances: int | None, binaries: int) -> float | None:
        """Each instance is taken to cost the same; where they are not counted, each binary."""
        if self.seconds_now is None:
            return None
        if self.instances_now and instances is not None:
            return self.seconds_now * instances / self.instances_now
        return self.seconds_now * binaries / max(self.binaries_now, 1)

    @property
    def folds(self) -> tuple[Fold, ...]:
        serves: dict[int, list[int]] = {}
        for column, binary in enumerate(self.served_by):
            if isinstance(binary, int):
                serves.setdefault(binary, []).append(column)
        return tuple(Fold(binary, tuple(columns)) for binary, columns in sorted(serves.items()) if len(columns) > 1)


class Seen(NamedTuple):
    """An operator that a file holds, whether or not it was selected."""

    path: str
    name: str
    socs: tuple[str | None, ...] = ()
    tensors: tuple[str, ...] = ()
    selected: bool = False


@dataclass
class RunResult:
    operators: list[Operator] = field(default_factory=list)
    checked: list[CheckedTable] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    proofs: list[Proof] = field(default_factory=list)  # for binopt.lock
    seen: list[Seen] = field(default_factory=list)

    def add(self, other: RunResult) -> None:
        for name, values in vars(other).items():
            getattr(self, name).extend(values)


def worth(suggestions: Sequence[Suggestion]) -> tuple[int, ...]:
    """What savings are ranked by: instances, then binaries. A binary that is not counted has at least one instance."""
    return (
        sum(s.instances_saved or s.saved for s in suggestions),
        sum(s.saved for s in suggestions),
        sum(s.instances_blocked or s.blocked for s in suggestions),
        sum(s.blocked for s in suggestions),
    )


def ranked(suggestions: Sequence[Suggestion]) -> list[Suggestion]:
    """The largest saving first; ties keep their order."""
    return sorted(suggestions, key=lambda s: worth([s]), reverse=True)
