"""Why a proposal is not written."""

from __future__ import annotations

from typing import NamedTuple

from ...base.findings import Span


class Refusal(NamedTuple):
    code: str  # of the finding. For `saving-blocked`, the cause completes "2 more binaries could safely go, but ..."
    cause: str
    span: Span | None = None  # by default, the file that would be edited
    help: str | None = None
    blocks: bool = True  # the saving counts as blocked. False: it is not a real one
    by_hand: bool = False  # the change is safe, but binopt cannot place it in the file


def blocked(cause: str, help: str | None = None, span: Span | None = None) -> Refusal:
    return Refusal("saving-blocked", cause, span, help)
