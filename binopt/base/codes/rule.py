"""What a finding code stands for."""

from __future__ import annotations

from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]


class Rule(NamedTuple):
    severity: Severity
    summary: str
    stops: bool = False  # the run could not do its job: exit status 2
