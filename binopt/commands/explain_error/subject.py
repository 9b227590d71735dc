"""What an error is compared with. A definition and a package each give these."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ...base.findings import Finding, Span
from ...model import Column, Param
from ...read.errors.wordings import Failure

Tensors = Sequence[tuple[str, str]]  # each one's name and side


class Candidate(NamedTuple):
    """An operator that an error may be about."""

    name: str
    tensors: Tensors
    answer: Callable[[Failure, str | None], Iterable[Finding]]  # takes the chip too, if that is known


class Loss(NamedTuple):
    """Why a declared column has no binary."""

    cause: str
    span: Span | None
    advice: str


class Subject(NamedTuple):
    """One operator on one SoC."""

    name: str
    soc: str | None
    span: Span | None
    params: Sequence[Param]
    columns: Sequence[Column]
    by_width: frozenset[int]  # the rows with DtypeByte
    loss: Callable[[Column, str | None], Loss | None]  # takes the route too, if that is known
    holder: str  # "definition" or "package"
    other_causes: str  # what to do if the fault is not here
    caveat: str = ""  # what else a call must match

    def finding(
        self, code: str, message: str, advice: str | None, span: Span | None = None, columns: Sequence[int] = ()
    ) -> Finding:
        return Finding(code, message, span or self.span, advice, self.name, self.soc, None, tuple(columns))


def unread_mechanism(route: str | None) -> str:
    """The cause of a loss on one route, where the other has a binary."""
    mechanism = "a query, which a launcher" if route == "launcher" else "DtypeByte, which the generated call"
    return f"it is served only through {mechanism} does not read"
