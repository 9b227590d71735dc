"""A command's result, printed in the format that was asked for."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

from ..base.codes import RULES
from ..base.findings import Finding
from ..commands.json import Json, render_json
from ..report.findings import print_findings
from ..report.terminal import Terminal
from ..report.text import print_changes

if TYPE_CHECKING:
    from ..report.html import Shown


@dataclass
class Output:
    """A command's result, ready for any format."""

    findings: Sequence[Finding]
    text: Callable[[Terminal], None] | None = None  # by default, the findings alone
    operators: Callable[[], Sequence[Json]] = list
    extra: Mapping[str, object] = field(default_factory=dict)  # further top-level keys in JSON
    page: Shown = ()  # what the HTML page is about
    markdown: Callable[[], str] | None = None  # by default, it is made from `page`
    status: int = 0  # of a program that was run; it goes before that of the findings


def show(output: Output, args: Namespace) -> int:
    """Returns the exit status."""
    stopped = any(RULES[finding.code].stops for finding in output.findings)
    changes = cast("Sequence[Json] | None", output.extra.get("changes"))
    if args.format == "text" and output.text:
        output.text(Terminal(sys.stdout))
    elif args.format == "text":
        print_findings(Terminal(sys.stderr if stopped else sys.stdout), output.findings)
    elif args.format == "json":
        sys.stdout.write(render_json(output.operators(), output.findings, output.extra))
    elif args.format == "markdown":
        from ..report.markdown import render_markdown

        shown = output.page if isinstance(output.page, Sequence) else ()
        text = output.markdown() if output.markdown else render_markdown(shown, output.findings, changes)
        sys.stdout.buffer.write(text.encode("utf-8", "replace"))
    elif args.format == "sarif":
        from ..report.sarif import render_sarif

        sys.stdout.write(render_sarif(output.findings))
    else:
        from ..report.html import render_html

        sys.stdout.buffer.write(render_html(args.command, output.page, output.findings).encode("utf-8", "replace"))
    if args.format == "text" and changes is not None:
        print_changes(Terminal(sys.stdout), changes)
    if stopped:
        return 2
    return output.status or int(any(finding.severity != "note" for finding in output.findings))
