"""Shares: the author's word on which types may run on which binaries."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..base.dtypes import DTYPES, type_named
from ..base.findings import Span, error
from ..base.wording import hint
from ..model import Operator, Param, place

_WORDS = ("any", "width", "none")


class Share(NamedTuple):
    """One `[TENSOR:]RULE`."""

    tensor: str | None
    rule: str | tuple[str, str]  # a word, or (A, B) for A-as-B


@dataclass(frozen=True)
class Rules:
    """What is declared for one tensor."""

    rules: frozenset[str | tuple[str, str]] = frozenset()
    veto: bool = False  # an explicit TENSOR:none

    def allows(self, guest: str | None, host: str | None) -> bool:
        """Whether data of type `guest` may run on a binary compiled for `host`."""
        if guest == host:
            return True
        if guest is None or host is None or self.veto:
            return False
        bits = DTYPES[guest].bits
        same_width = bits is not None and bits == DTYPES[host].bits
        return "any" in self.rules or (guest, host) in self.rules or (same_width and "width" in self.rules)


Written = dict[tuple[str, str], list[Share]]  # by side and name


def parse_share(text: str, span: Span | None = None, tensor: str | None = None) -> Share:
    """Raises BinoptError for an unknown rule. With `tensor` given, the text is a rule alone."""
    rule = text
    if tensor is None:
        name, colon, rest = text.partition(":")
        if colon and not rest.startswith(":"):  # not the colons of ge::DT_INT16
            tensor, rule = name.strip(), rest
    rule = rule.strip().lower()
    if rule in _WORDS:
        return Share(tensor, rule)
    guest, joint, host = rule.partition("-as-")
    if not joint:
        advice = "a rule is any, width, none or A-as-B, such as int16-as-int32"
        raise error("bad-setting", f"unknown share rule {text!r}", span, advice)
    return Share(tensor, (type_named(guest, span, "bad-setting"), type_named(host, span, "bad-setting")))


def tensor_names(op: Operator) -> list[str]:
    sides = (op.inputs, op.outputs, *(side for config in op.configs for side in (config.inputs, config.outputs)))
    return list(dict.fromkeys(tensor.name for side in sides for tensor in side))


def require_tensors(shares: Iterable[Share], names: Sequence[str], span: Span | None = None) -> None:
    """Raises BinoptError if a share names a tensor that is not among `names`."""
    for share in shares:
        if share.tensor is not None and share.tensor not in names:
            raise error(
                "bad-setting", f"a share names the unknown tensor {share.tensor!r}", span, hint(share.tensor, names)
            )


def written_shares(op: Operator) -> Written:
    """The rules on the tensors themselves. Raises BinoptError for an unknown one."""
    return {
        (io, tensor.name): [parse_share(rule, place(tensor, "share"), tensor.name) for rule in tensor.share]
        for io, side in (("input", op.inputs), ("output", op.outputs))
        for tensor in side
    }


def rules_by_row(params: Sequence[Param], shares: Sequence[Share], written: Written) -> tuple[Rules, ...] | None:
    """Each row's rules; None if nothing at all is declared."""
    if not shares and not any(written.values()):
        return None
    general = frozenset(share.rule for share in shares if share.tensor is None)
    rows = []
    for param in params:
        own = {s.rule for s in (*shares, *written.get((param.io, param.name), ())) if s.tensor == param.name}
        rows.append(Rules(frozenset(own) or general, veto="none" in own))
    return tuple(rows) if any(row.rules for row in rows) else None
