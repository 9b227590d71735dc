"""Find CANN's lookup errors in pasted text, among log prefixes, copies and tracebacks."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from ..base.dtypes import find_format, find_type

# A key ends in a full stop, or in a bar and attributes. A terminal may have wrapped it.
_KEYED = re.compile(
    r"Cannot find bin of op (\w+), integral key\s+(?:\d+/\d+/\|([\w/: \r\n]{0,4000}/)\s*(\.|\|[^\r\n]*|\Z))?"
)
_NAMED = re.compile(r"prototype\s+OpDef(?:,\s+details of parameter are((?:[\s,]*\w*\(\s*\w+\s*,\s*\w+\s*\))+))?")
_TENSOR = re.compile(r"(\w*)\(\s*(\w+)\s*,\s*(\w+)\s*\)")
_NO_FILE = re.compile(r"Cannot find kernel file for operator (\w+)")
_SOC = re.compile(r"SoC version (\S+) verification failed|AddConfig")
_NO_KEY = re.compile(r"Cannot find binary for op (\w+)")
_PACKAGE = (
    (r"read binary_info_config\.json failed()", "the kernel package is missing or cannot be read"),
    (r"(?:Op (\w+) )?does not has any binary", "the installed package has no binary at all for this operator"),
    (r"not in libopapi\.so()", "the aclnn call itself is not in the installed library"),
)
_MENTION = re.compile(r"\baclnn(?:Inner)?(\w+?)(?:GetWorkspaceSize)?\b|which the (\w+) operator")


class Operand(NamedTuple):
    name: str | None  # an integral key has none
    type: str  # as in ops-info, or as pasted if it is no known one
    format: str


class Failure(NamedTuple):
    kind: Literal["keyed", "named", "no-file", "soc", "package", "no-types"]
    op: str | None = None
    operands: tuple[Operand, ...] = ()
    detail: str = ""  # the SoC; the attributes of a key; or the cause in words


def find_failures(text: str) -> list[Failure]:
    """Each distinct failure. One that says nothing but "not found" is left out if there are better ones."""
    found = [_keyed(match) for match in _KEYED.finditer(text)]
    for match in _NAMED.finditer(text):
        tensors = [_operand(*tensor) for tensor in _TENSOR.findall(match[1] or "") if tensor[1] != "NULL"]
        detail = "a hand-written aclnn call does not print the types that it was given"
        found.append(Failure("named", None, tuple(tensors)) if tensors else Failure("no-types", detail=detail))
    found += (Failure("no-file", match[1]) for match in _NO_FILE.finditer(text))
    socs = [match[1] or "" for match in _SOC.finditer(text)]
    found += (Failure("soc", detail=soc) for soc in (list(filter(None, socs)) or socs))
    for pattern, cause in _PACKAGE:
        found += (Failure("package", match[1] or None, detail=cause) for match in re.finditer(pattern, text))
    detail = "this line has no key; the cause is in the lines above it"
    found += (Failure("no-types", match[1], detail=detail) for match in _NO_KEY.finditer(text))
    return list(dict.fromkeys([failure for failure in found if failure.kind != "no-types"] or found))


def mentioned_operators(text: str) -> set[str]:
    """Names that the text gives in passing, as in `aclnnPickGetWorkspaceSize`."""
    return {match[1] or match[2] for match in _MENTION.finditer(text)}


def _keyed(match: re.Match[str]) -> Failure:
    words = [word for word in re.sub(r"\s", "", match[2] or "").split("/") if word and ":" not in word]
    if not words or len(words) % 2:
        return Failure("no-types", match[1], detail="the key is cut short, or is one that the operator makes itself")
    operands = tuple(_operand("", name, layout) for name, layout in zip(words[::2], words[1::2]))
    return Failure("keyed", match[1], operands, (match[3] or "").strip("|. "))


def _operand(name: str, type_name: str, layout: str) -> Operand:
    return Operand(name or None, find_type(type_name) or type_name, find_format(layout) or layout)
