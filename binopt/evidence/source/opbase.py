"""How many instances the ready-made selections of opbase hold. Its headers are the toolkit's, not a project's."""

from __future__ import annotations

import re
from collections.abc import Hashable

# Each of these selects this many values for the parameter that it is given.
_BROADCASTS = {"NDDMA": 8, "VEC": 12, "TEMP": 14}
_BROADCAST = re.compile(r"BRC_(NDDMA|VEC|TEMP)_SCH_(CUSTOM_)?MODE_KEY_SEL")

# Each of these selects this many combinations of five parameters. The first two do not vary with the layout.
_REDUCTIONS = {
    "EMPTY": 1, "A": 1, "AR_NORMAL": 2, "AR_GROUP": 1, "ARA_NORMAL": 4, "ARA_GROUP": 2, "ARAR_NORMAL": 6,
    "ARAR_GROUP": 4, "ARARARAR_NORMAL": 20, "ARARARAR_GROUP": 16, "ARARARARA_NORMAL": 25, "ARARARARA_GROUP": 20,
}  # fmt: skip
_REDUCTION = re.compile(rf"REDUCE_TPL_KEY_SEL_({'|'.join(_REDUCTIONS)})(?:_(NON_CONTIGUOUS|BATCH_INVARIANT))?")

# Headers that hold a whole ASCENDC_TPL_SEL.
SELECTING_HEADERS = {
    "atvoss/reduce/reduce_tiling_key_sel.h": 102,
    "atvoss/reduce/reduce_tiling_key_sel_non_contiguous.h": 202,
    "atvoss/reduce/reduce_tiling_key_sel_batch_invariant.h": 404,
}

_NUMBER = re.compile(r"C(\d+)|A(\d)R(\d)")
_PATTERN = re.compile(r"(?:AR)+A?_PATTERN")


def selected_by(macro: str) -> int | None:
    if match := _BROADCAST.fullmatch(macro):
        return 1 if match[2] else _BROADCASTS[match[1]]
    if match := _REDUCTION.fullmatch(macro):
        number = _REDUCTIONS[match[1]]
        if match[2] and match[1] not in ("EMPTY", "A"):
            number *= 2
        return 2 * number if match[2] == "BATCH_INVARIANT" else number
    return None


def constant(name: str) -> Hashable:
    """What stands for one of its names for a single value; None for any other name."""
    if match := _NUMBER.fullmatch(name):
        return int("".join(filter(None, match.groups())))
    return name if _PATTERN.fullmatch(name) else None
