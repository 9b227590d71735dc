"""Findings that the user has switched off: by option, in the settings, or by a comment in the file."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from ..base.findings import RULES, Finding
from ..read.project.config import Config
from ..read.text import Text

_OPENING = re.compile(r"//|/\*")
_DIRECTIVE = re.compile(r"\bbinopt:\s*ignore(-file)?\s*\[([\w\s,-]*)\]")


def unsuppressed(
    findings: Iterable[Finding], source: Text | None, config: Config, ignore: Collection[str]
) -> list[Finding]:
    """A finding that stops the run cannot be switched off."""
    everywhere = {*ignore, *config.ignore}
    by_line: dict[int | None, set[str]] = {}
    lines = re.split(r"\r\n|\r|\n", source.text) if source and "binopt:" in source.text else []
    for number, line in enumerate(lines, 1):
        if (opening := _OPENING.search(line)) and (comment := _DIRECTIVE.search(line, opening.end())):
            codes = {code.strip() for code in comment[2].split(",")}
            alone = not line[: opening.start()].strip()  # a comment on a line of its own is for the next line
            (everywhere if comment[1] else by_line.setdefault(number + alone, set())).update(codes)

    def is_off(finding: Finding) -> bool:
        here = source is not None and finding.path == source.path and finding.code in by_line.get(finding.line, ())
        return here or finding.code in everywhere or finding.code in config.operator(finding.op or "").ignore

    return [finding for finding in findings if RULES[finding.code].stops or not is_off(finding)]
