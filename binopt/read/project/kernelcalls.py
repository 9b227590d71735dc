"""The calls of `add_kernel_sources`, with which an operator of CANN's libraries sets up its kernel."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from ...base.findings import Span, error
from ..cmake import Build
from ..cmake.cann import OWN_KERNEL
from ..cmake.record import Call
from ..cmake.values import MARK, by_keyword, causes, is_open, split

_KEYWORDS = (
    "KERNEL_SRC", "SIMPLIFIED_KEY", "AUTO_SYNC", "IMPL_MODE", "COMPUTE_UNITS", "OPTIONS",
    "KERNEL_FILE", "KERNEL_DIR", "OP_TYPE", "OP_NAME", "COMPUTE_UNIT", "SRC_BASE", "TILING_LIBRARY", "SRC", "CONFIGS",
    "IMPL_DIR", "OUT_DIR", "OPS_INFO", "INSTALL_DIR", "TARGET", "KERNEL_NAME", "OP_INFO", "JSON_FILE", "DYNAMIC_PATH",
)  # fmt: skip


class Arguments(NamedTuple):
    """One value that a call's arguments may have."""

    given: dict[str, list[str]]
    call: Call
    certain: bool  # the call applies to the SoC in every build

    @property
    def span(self) -> Span:
        return self.call.span

    @property
    def units(self) -> list[str]:
        return [*self.given.get("COMPUTE_UNITS", ()), *self.given.get("COMPUTE_UNIT", ())]

    def known(self, keyword: str, what: str) -> list[str]:
        """The words after the keyword. Raises BinoptError if one is unknown, or an unknown word may be the keyword."""
        hidden = [word for key, words in self.given.items() for word in words if is_open(word) and key != "OP_TYPE"]
        for word in (*self.given.get(keyword, ()), *hidden, *self.given[""][self.call.name != OWN_KERNEL :]):
            require_known(word, what, self.span)
        return self.given.get(keyword, [])


def require_known(word: str, what: str, span: Span) -> None:
    for cause in causes(word):
        place = "" if cause.span == span else f" ({os.path.basename(str(cause.span))})"
        raise error("kernel-unknown", f"{what} is not known, since {cause.reason}{place}", span)


def arguments_of(call: Call, soc: str | None) -> list[Arguments]:
    """Those that may apply to the SoC."""
    lists = ([item for word in way for item in split(word) or [word]] for way in call.ways)  # CANN expands ${ARGN}
    ways = [Arguments(by_keyword(words, _KEYWORDS), call, False) for words in lists]
    covering = [_covers(way.units, soc) for way in ways]
    certain = call.certain and all(covering)
    return [way._replace(certain=certain) for way, covers in zip(ways, covering, strict=True) if covers is not False]


def own_kernel_calls(build: Build, soc: str | None) -> list[Arguments]:
    """The command means the operator whose directory, or whose `op_kernel/`, it runs in."""
    found = []
    for call in build.own_calls:
        below = call.directory[len(build.folder) + 1 :]
        if call.name == OWN_KERNEL and "/" not in below.removeprefix("op_kernel/"):
            found += arguments_of(call if below in ("", "op_kernel") else call._replace(certain=False), soc)
    return found


def _covers(units: Sequence[str], soc: str | None) -> bool | None:
    if not units or (soc and any(_same_soc(unit, soc) for unit in units)):
        return True
    return None if soc is None or any(MARK in unit for unit in units) else False


def _same_soc(unit: str, soc: str) -> bool:
    """A unit may be a chip's full name: Ascend910B1 is an ascend910b, but not an ascend910."""
    rest = unit.lower().removeprefix(soc.lower())
    return not rest or (rest != unit.lower() and re.fullmatch(r"\d[\w-]*|(?:pr|dt)_\w+", rest) is not None)
