"""Findings for the code that cannot be read."""

from __future__ import annotations

import re

from .....base import limits
from .....base.findings import Finding, Span
from .....base.wording import series
from ....files.layout import host_of
from ....files.marks import OPERATOR_MACRO
from ..faults import Fault, PastLimit, Stuck
from ..preprocess.headers import is_of_the_project
from ..preprocess.unit import Gap, Unit

_STRAY = re.compile(r"[\xa0\u2000-\u206f\u3000-\u3002\ufeff\uff01-\uff5e]")  # pasted spaces, full-width punctuation
LITERALS = re.compile(r'"(?:[^"\\\n]+|\\.)*"?')
_UNKNOWN_MACRO = re.compile(rf"(?:^|\bnamespace\s+\w+\s*\{{|\busing\b[^;]*;)\s*{OPERATOR_MACRO}")


def refusal(unit: Unit, fault: BaseException, op: str | None) -> Finding:
    if not isinstance(fault, Fault):
        fault = PastLimit(f"types, values or declarations are nested more than {limits.NESTING} deep")
    span, message, advice, line = Span(unit.main.path), fault.reason, None, ""
    if fault.offset is not None:
        span, line = unit.span(fault.offset), unit.text[fault.offset : fault.offset + 200].partition("\n")[0]
        construct = " ".join("".join(c if c.isprintable() else " " for c in line).split())
        message += f", at `{construct[:60]}{'...' if len(construct) > 60 else ''}`" if construct else ""
    if isinstance(fault, Stuck):
        advice = "write the lists out, or keep to the C++ that docs/definitions.md names"
        before = unit.text[max((fault.offset or 0) - 200, 0) : fault.offset or 0].rpartition("\n")[2]
        if stray := _STRAY.search(LITERALS.sub("", before + line)):
            advice = f"replace the character U+{ord(stray[0]):04X} with its ASCII form"
        elif fault.reason.endswith("is not declared"):
            advice = _where_from(unit, fault.reason.partition(" ")[0].rstrip(",")) or advice
    return Finding(fault.code, f"cannot read {op}: {message}" if op else message, span, advice, op)


def _where_from(unit: Unit, name: str) -> str | None:
    if missing := dict.fromkeys(gap.name for gap in unit.missing if is_of_the_project(gap.name)):
        return f"it may come from a header that was not found: {series(missing, 4)}; use --include-path"
    return f"if the build defines it, give it with -D {name}=VALUE" if name.isupper() else None


def hidden_operator(unit: Unit) -> list[Finding]:
    """A file with no operator in sight may get one from a header that was not found."""
    missing = [gap for gap in unit.missing if is_of_the_project(gap.name)]
    if missing and host_of(unit.main.path):
        if (call := _UNKNOWN_MACRO.search(unit.text)) and unit.is_own_text(call.start(1)):
            return [
                refusal(unit, Stuck(f"{call[1]}, which may define an operator, is not declared", call.start(1)), None)
            ]
        if unit.main.path.endswith("_def.cpp") and not unit.text.strip():
            return [unread_header(missing[0], None)]
    return []


def unread_header(gap: Gap, op: str | None) -> Finding:
    message = f"cannot read {op or 'the operator'}: {gap.name} was not found, and is included inside its code"
    return Finding("cannot-evaluate", message, gap.span, "name the header's directory with --include-path", op)
