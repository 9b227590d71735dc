"""Findings that the user has switched off: by option, in the settings, by a record, or by a comment in the file."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable

from ..base.codes import RULES
from ..base.findings import Finding
from ..read.files.text import Text
from ..read.project.config import Config
from .known import Parts
from .options import Settings
from .results import RunResult

_OPENING = re.compile(r"//|/\*")
_DIRECTIVE = re.compile(r"\bbinopt:\s*ignore(-file)?\s*\[([\w\s,-]*)\]")


def suppress(result: RunResult, source: Text | None, config: Config, settings: Settings) -> None:
    """Drop from the results of one file the findings that are switched off. `--record` needs the recorded ones."""
    kept = _switched_on(result.findings, source, config, settings.ignore)
    if source and config.records and not settings.record:
        new = list(Parts(os.path.abspath(source.path), result).without(kept, config.records))
        faulty = {(finding.op, finding.soc) for finding in new if finding.severity != "note"}
        kept = [f for f in new if f.code != "entries-to-blame" or (f.op, f.soc) in faulty or len(new) == len(kept)]
    result.findings = kept


def _switched_on(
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
