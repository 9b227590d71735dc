"""Python values as C++ literals."""

from __future__ import annotations

import math
import re

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}
_UNSAFE = re.compile(r'["\\\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]|(?<=\?)\?')


def literal(value: object) -> str:
    """A number, a text or a list of them, as C++."""
    if isinstance(value, str):
        return '"' + _UNSAFE.sub(_escape, value) + '"'
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"({value + 1}LL - 1)" if value == -(2**63) else str(int(value))
    if isinstance(value, float) and not math.isfinite(value):
        return "NAN" if math.isnan(value) else "INFINITY" if value > 0 else "-INFINITY"
    if isinstance(value, tuple | list):
        return "{" + ", ".join(map(literal, value)) + "}"
    return repr(value) if isinstance(value, float) else literal(str(value))


def _escape(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[0]) or "".join(f"\\{byte:03o}" for byte in match[0].encode(errors="replace"))
