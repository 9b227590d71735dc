"""Findings that the user has switched off: by option, in the settings, by a record, or by a comment in the file."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Sequence

from ..base.codes import RULES
from ..base.findings import Finding
from ..read.files.text import Text
from ..read.project.config import Config
from .known import Known, Parts
from .options import Settings
from .results import RunResult

_OPENING = re.compile(r"//|/\*")
_DIRECTIVE = re.compile(r"\bbinopt:\s*ignore(-file)?\s*\[([\w\s,-]*)\]")


def suppress(result: RunResult, source: Text | None, config: Config, settings: Settings) -> None:
    """Drop from the results of one file the findings that are switched off. `--record` needs the recorded ones."""
    kept = switched_on(result.findings, source, config, settings.ignore)
    if source and config.records and not settings.record:
        path = os.path.abspath(source.path)
        records = {here: config.records[stored] for here, stored in config.records_for(path).items()}
        kept = without_known(kept, Parts(path, result), Known(records, binding=True))
    result.findings = kept


def without_known(findings: Sequence[Finding], parts: Parts, records: Known) -> list[Finding]:
    new = list(parts.without(findings, records))
    faulty = {(finding.op, finding.soc) for finding in new if finding.severity != "note"}
    new = [f for f in new if f.code != "entries-to-blame" or (f.op, f.soc) in faulty or new == findings]
    return [*new, *_unbound_notes(findings, parts, records)]


def _unbound_notes(findings: Iterable[Finding], parts: Parts, records: Known) -> list[Finding]:
    notes = {}
    for finding in (finding for finding in findings if finding.folds):
        if any(record.kernel is None for part in parts.of(finding) for record in records.like(part)):
            message = "a record of a fold does not say which code it accepts, so a change to the kernel would pass"
            advice = "run `binopt check --record` once, and commit the settings"
            notes[finding.op] = Finding("record-unbound", message, finding.span, advice, finding.op, prominent=True)
    return list(notes.values())


def switched_on(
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
