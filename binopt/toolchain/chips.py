"""The names of chips and products, and the compute units that `AddConfig` and the build know them by."""

from __future__ import annotations

import re
from functools import lru_cache

# Patterns for a name in lower case, without "ascend" and spaces. The first that fits counts.
_UNITS = (
    (r"910_93\w*|910c\d?|atlas.*a3.*", "ascend910_93"),
    (r"910_95\w*", "ascend910_95"),
    (r"910b(?:\d[\w-]*)?|atlas(?!200i|500).*a2.*", "ascend910b"),
    (r"310b\d?|atlas(?:200i|500).*a2.*", "ascend310b"),
    (r"310p\d?|atlas300[iv](?:duo|pro).*", "ascend310p"),
    (r"950(?:pr|dt)?(?:_\w+)?", "ascend950"),
    (r"350(?:_\w+)?", "ascend350"),
    (r"910(?:a|pro[ab]|premiuma)?", "ascend910"),
)
RENAMED_UNITS = {"ascend910_95": "ascend950"}


@lru_cache(maxsize=64)
def compute_unit(name: str) -> str:
    """`Ascend910B3` is an `ascend910b`. A name that is not known stays as it is."""
    plain = name.lower().replace(" ", "").removeprefix("ascend")
    return next((unit for pattern, unit in _UNITS if re.fullmatch(pattern, plain)), name)
