"""The macros that CANN's compiler defines for each kind of core."""

from __future__ import annotations

from typing import NamedTuple


class Core(NamedTuple):
    name: str
    macros: tuple[str, ...]


def _core(name: str, arch: int, aicore: int, *flags: str) -> Core:
    usual = ("__CCE__=1", "__CCE_IS_AICORE__=1", "ASCENDC_TPL_KERNEL=1")
    return Core(name, (f"__NPU_ARCH__={arch}", f"__CCE_AICORE__={aicore}", *usual, *(f"__DAV_{f}__=1" for f in flags)))


_A2 = (_core("vector", 2201, 220, "VEC", "C220_VEC"), _core("cube", 2201, 220, "CUBE", "C220_CUBE"))
_A5 = (
    _core("vector", 3510, 310, "VEC", "C310", "C310_VEC"),
    _core("cube", 3510, 310, "CUBE", "C310", "C310_CUBE"),
)
COMMONEST = _A2[0]  # every release of the headers has this
CORES = {
    "ascend910b": _A2,
    "ascend910_93": _A2,
    "ascend950": _A5,
    "ascend910_95": _A5,
    "ascend310b": (_core("AI", 3002, 300, "M300"),),
    "ascend910": (_core("AI", 1001, 100, "C100"),),
    "ascend310p": (_core("AI", 2002, 200, "M200"),),
    "kirinx90": (_core("AI", 3003, 300, "L300"),),
    "kirin9030": (_core("AI", 3113, 311, "L311"),),
}
