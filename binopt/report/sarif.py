"""Findings as SARIF 2.1.0, in the shape that GitHub code scanning takes."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from .. import __version__
from ..base.codes import RULES, Rule
from ..base.findings import Finding, Span
from ..base.paths import shown
from ..base.wording import printable
from ..commands.json import Json
from .socs import across_socs, subject

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render_sarif(findings: Sequence[Finding]) -> str:
    """A finding that several SoCs have in common is one result."""
    rules = [_rule(code, rule) for code, rule in RULES.items()]
    run = {
        "tool": {"driver": {"name": "binopt", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not any(RULES[finding.code].stops for finding in findings)}],
        "results": list(_results(findings)),
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _rule(code: str, rule: Rule) -> Json:
    return {
        "id": code,
        "name": code.title().replace("-", ""),
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": f"{rule.summary} The manual's entry for {code} has the cause and the repair."},
        "defaultConfiguration": {"level": rule.severity},
    }


def _results(findings: Sequence[Finding]) -> Iterator[Json]:
    indexes = {code: index for index, code in enumerate(RULES)}
    occurrences: Counter[str] = Counter()
    for finding, socs in across_socs(findings):
        artifact = _artifact(finding.path)
        # Lines, SoCs and the figures in a message change while the fault stays the same one.
        identity = json.dumps([finding.code, artifact["uri"], finding.op, finding.tensor, finding.columns])
        occurrences[identity] += 1
        digest = hashlib.sha256(identity.encode()).hexdigest()[:32]
        facts = {"op": finding.op, "socs": socs, "tensor": finding.tensor, "columns": finding.columns}
        fingerprint = f"{digest}:{occurrences[identity]}"
        fingerprints = {"binopt/v1": fingerprint}
        if not finding.line:  # where there is a line, GitHub's upload works this one out, and warns if ours differs
            fingerprints["primaryLocationLineHash"] = fingerprint
        related = [
            {"id": at, **_location(label.span), "message": {"text": _plain(label.text)}}
            for at, label in enumerate(finding.labels)
        ]
        yield {
            "ruleId": finding.code,
            "ruleIndex": indexes[finding.code],
            "level": finding.severity,
            "message": {"text": _message(finding, socs)},
            "locations": [_location(finding.span)],
            **({"relatedLocations": related} if related else {}),
            "partialFingerprints": fingerprints,
            "properties": {key: value for key, value in facts.items() if value},
        }


def _location(span: Span | None) -> Json:
    path, line, column = span or (None, None, None)
    start = {"startLine": line, "startColumn": column} if column else {"startLine": line}
    region = {"region": start} if line else {}
    return {"physicalLocation": {"artifactLocation": _artifact(path), **region}}


def _artifact(path: str | None) -> Json:
    """GitHub refuses a result with no location, so a finding about the whole run stands on the root directory."""
    place = Path(os.path.normpath(shown(path or os.curdir)))
    if place.is_absolute():
        return {"uri": place.as_uri()}
    return {"uri": quote(os.fsencode(place.as_posix())), "uriBaseId": "%SRCROOT%"}


def _message(finding: Finding, socs: Sequence[str]) -> str:
    lines = [": ".join(filter(None, (subject(finding.op, socs), finding.message)))]
    if finding.help:
        lines.append(f"Help: {finding.help}")
    return _plain(*lines)


def _plain(*lines: str) -> str:
    """Even in plain text, SARIF reads {0} as a placeholder and [a](b) as a link."""
    text = "\n".join(map(printable, lines))
    if "](" in text:
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return text.replace("{", "{{").replace("}", "}}")
