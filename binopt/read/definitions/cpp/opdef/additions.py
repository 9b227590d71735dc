"""Whether one build of a definition only adds to another."""

from __future__ import annotations

import re

from .....base.findings import BinoptError
from .....model import Operator
from .....toolchain.table import expand, socs

_TABLE_WORD = re.compile(r"\b(?:Input|Output|Follow|DataType\w*|Format\w*|DT_\w+|FORMAT_\w+)\b")
_ADDED_SOC = re.compile(r'\bAddConfig\s*\(\s*"(\w+)"')


def has_all_of(wide: Operator, narrow: Operator) -> bool:
    """Whether `wide` has each SoC of `narrow`, with the same tensors and all of its columns."""
    if wide.attributes != narrow.attributes or not {*socs(narrow)} <= {None, *socs(wide)}:
        return False
    try:
        tables = [(expand(wide, soc), expand(narrow, soc)) for soc in socs(narrow)]
    except BinoptError:
        return False
    return all(one.params == other.params and {*other.columns} <= {*one.columns} for one, other in tables)


def added_socs(read: str, unread: str) -> list[str]:
    """The SoCs that a text which cannot be evaluated has besides; none if it also says more about a tensor."""
    if _TABLE_WORD.findall(read) != _TABLE_WORD.findall(unread):
        return []
    known = _ADDED_SOC.findall(read)
    return [soc for soc in _ADDED_SOC.findall(unread) if soc not in known]
