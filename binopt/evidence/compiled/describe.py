"""Words for a difference between two modules. Each completes "the kernel ..."."""

from __future__ import annotations

import re

from .canonical import Line

_OPERATIONS = {
    r"f?add": "adds",
    r"f?sub|fneg": "subtracts",
    r"f?mul": "multiplies",
    r"[fsu](?:div|rem)": "divides",
    r"[fi]cmp": "compares",
    r"[al]shr|shl": "shifts",
    r"[sz]ext|(?:fp)?trunc|fpext|(?:fp|[su]i|ptr|int)to\w+|convert": "converts a value",
    r"constant": "uses a constant",
}


def plain_name(symbol: str) -> str:
    """The function's own name, or its class's, from a mangled one."""
    names, rest = [], re.sub(r"^_Z[NKL]*", "", symbol)
    while size := re.match(r"L?(\d+)", rest):
        names.append(rest[size.end() : size.end() + int(size[1])])
        rest = rest[size.end() + int(size[1]) :]
    return names[-1] if names else symbol


def describe_call(symbol: str) -> str:
    if not symbol:
        return "has other entry points"
    if symbol.startswith("_ZN6binopt9intrinsic"):
        return "fills or moves data in a way that depends on the type"
    return (
        "converts a value" if "6binopt4Real" in symbol else f"reaches {plain_name(symbol)}, which depends on the type"
    )


def describe(one: Line, other: Line) -> str:
    for opcodes, words in _OPERATIONS.items():
        if any(re.fullmatch(opcodes, line.text.partition(" ")[0]) for line in (one, other)):
            return f"{words} in a way that depends on the type"
    return "runs other code for each type"
