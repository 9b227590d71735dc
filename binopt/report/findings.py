"""Findings as text: the place and the cause, the source line with a caret, further places, and the help."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..base.codes import Severity
from ..base.findings import Finding
from ..base.paths import where
from ..base.wording import count, series
from .snippets import Snippet, Sources
from .socs import Fault, faults
from .terminal import Piece, Terminal

_STYLES: dict[Severity, str] = {"error": "red", "warning": "yellow", "note": "cyan"}
_MOST_LABELS = 3


def print_findings(out: Terminal, findings: Sequence[Finding]) -> None:
    """A fault that several SoCs have is printed once."""
    sources = Sources()
    for fault in faults(findings):
        _print_fault(out, fault, sources)


def print_brief_findings(out: Terminal, findings: Sequence[Finding], everything: bool, few: bool = False) -> None:
    """Problems in full, and most notes as counts, unless `everything` is asked for or the operators are `few`."""

    def in_full(finding: Finding) -> bool:
        return everything or is_pressing(finding) or (few and not finding.quiet)

    print_findings(out, list(filter(in_full, findings)))
    brief = faults([finding for finding in findings if not in_full(finding)])
    if notes := Counter(fault.first.code for fault in brief):
        out.line((f"Notes, shown with --verbose: {', '.join(f'{n} {code}' for code, n in notes.most_common())}", "dim"))


def is_pressing(finding: Finding) -> bool:
    return finding.severity != "note" or finding.prominent or finding.code == "objects-stale"


def tally(findings: Sequence[Finding]) -> tuple[str, str]:
    numbers = Counter(fault.first.severity for fault in faults(findings))
    words = series(count(numbers[severity], severity) for severity in _STYLES if numbers[severity])
    if numbers["error"] or numbers["warning"]:
        return f"{words}.", "red" if numbers["error"] else "yellow"
    return "No problems" + (f"; {words}." if words else "."), "green"


def _print_fault(out: Terminal, fault: Fault, sources: Sources) -> None:
    finding, style = fault.first, _STYLES[fault.first.severity]
    out.line(
        (f"{where(finding.span)}: " if finding.span else "binopt: ", "bold"),
        (f"{finding.severity} {finding.code}: ", style),
        finding.message,
        (f" [{fault.about}]" if fault.about else "", "dim"),
    )
    own = sources.snippet(finding.span) if finding.span else None
    others = [(label, sources.snippet(label.span)) for label in fault.labels[:_MOST_LABELS]]
    margin = 1 + max((len(str(each.line)) for each in (own, *(pair[1] for pair in others)) if each), default=1)

    def draw(snippet: Snippet, mark: Piece) -> None:
        out.line((f"{snippet.line:>{margin}} | ", "dim"), snippet.text)
        out.line((f"{'':>{margin}} | ", "dim"), " " * snippet.indent, mark)

    if own:
        draw(own, ("^" * own.length, style))
    for label, snippet in others:
        out.line((f"{'':>{margin - 1}}::: ", "dim"), where(label.span), "" if snippet else f": {label.text}")
        if snippet:
            draw(snippet, (f"{'-' * snippet.length} {label.text}".rstrip(), "cyan"))
    if places := fault.elsewhere:
        same_file = all(span.path == finding.path for span in places)
        also = series((f"line {span.line}" if same_file else where(span) for span in places), 1 + 5 * same_file)
        out.line((f"  also at {also}", "dim"))
    if finding.help:
        out.line(("  help: ", "green"), finding.help)
    if own or others:
        out.line()
