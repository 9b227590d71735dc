"""Each command: from parsed arguments to output."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from ..base.findings import RULES, BinoptError, Finding, error
from ..base.wording import count
from ..commands.json import Json, explained_json, render_json
from ..commands.many_files import run_paths
from ..commands.results import Suggestion
from ..commands.run import Run, run_check, run_suggest
from ..commands.settings import Settings
from .report.terminal import Terminal, progress_bar
from .report.text import print_check, print_findings

if TYPE_CHECKING:
    from .report.html import Shown


@dataclass
class _Output:
    """A command's result, ready for any format."""

    findings: Sequence[Finding]
    text: Callable[[Terminal], None] | None = None  # by default, the findings alone
    operators: Callable[[], Sequence[Json]] = list
    extra: Mapping[str, object] = field(default_factory=dict)  # further top-level keys in JSON
    page: Shown = ()  # what the HTML page is about


def run(args: Namespace) -> int:
    """The exit status."""
    try:
        output = _COMMANDS[args.command](args)
    except BinoptError as failure:
        output = _Output([failure.finding])
    stopped = any(RULES[finding.code].stops for finding in output.findings)
    if args.format == "text" and output.text:
        output.text(Terminal(sys.stdout))
    elif args.format == "text":
        print_findings(Terminal(sys.stderr if stopped else sys.stdout), output.findings)
    elif args.format == "json":
        sys.stdout.write(render_json(output.operators(), output.findings, output.extra))
    elif args.format == "sarif":
        from .report.sarif import render_sarif

        sys.stdout.write(render_sarif(output.findings))
    else:
        from .report.html import render_html

        sys.stdout.buffer.write(render_html(args.command, output.page, output.findings).encode("utf-8", "replace"))
    if stopped:
        return 2
    return int(any(finding.severity != "note" for finding in output.findings))


def _settings(args: Namespace) -> Settings:
    return Settings(
        soc=args.soc,
        op=args.op,
        share=tuple(args.share),
        kernel=args.kernel,
        objects=args.objects,
        trust_objects=getattr(args, "trust_objects", False),
        include_paths=tuple(args.include_path),
        ignore=tuple(args.ignore),
        routes=tuple(args.route),
        time_limit=args.time_limit,
        jobs=args.jobs,
    )


def _check(args: Namespace) -> _Output:
    with progress_bar() as progress:
        run = run_check(args.paths, replace(_settings(args), max_binaries=args.max_binaries), progress)
    text = partial(print_check, tables=run.operators, findings=run.findings, verbose=args.verbose)
    return _Output(run.findings, text if run.operators else None, run._rows, run._extra, run.operators)


def _suggest(args: Namespace) -> _Output:
    from .report.advice import print_suggest

    if args.diff and args.format != "text":
        raise error("bad-setting", f"--diff prints a patch, so it cannot go with --format {args.format}")
    editing = args.write or args.diff
    with progress_bar() as progress:
        run = run_suggest(args.paths, replace(_settings(args), editing=editing, needs_edits=editing), progress)
    if args.diff:
        return _Output(run.findings, lambda _: _print_patch(run, args.verbose or len(run.operators) < 10))
    written, failures = run._write() if args.write else ([], [])
    findings = [*run.findings, *failures]

    def text(out: Terminal) -> None:
        print_suggest(out, run.operators, findings, args.verbose, args.write)
        if args.write:
            what = written[0] if len(written) == 1 else count(len(written), "file")
            lost = f" {count(len(failures), 'file')} could not be written, so that part of the saving is not made."
            out.line((f"Wrote {what}." if written else "Nothing was written.", "bold"), (lost * bool(failures), "red"))

    extra = {"written": written} if args.write else {}
    return _Output(findings, text if run.operators else None, run._rows, extra, run.operators)


def _print_patch(run: Run[Suggestion], every_note: bool) -> None:
    """Only the patch goes to standard output."""
    from .report.text import print_brief_findings

    sys.stdout.buffer.write(run.diff().encode(errors="surrogateescape"))
    sys.stdout.flush()
    err = Terminal(sys.stderr)
    print_brief_findings(err, run.findings, every_note)
    place = "" if run._base == os.path.realpath(".") else f"; apply it in {run._base}"
    err.line(f"The patch changes {count(len(run._edits), 'file')}{place}." if run._edits else "The patch is empty.")


def _explain(args: Namespace) -> _Output:
    from .report.advice import print_explain

    if args.error is not None:
        return _explain_error(args)
    with progress_bar() as progress:
        result = run_paths("suggest", args.paths, replace(_settings(args), explaining=True), progress)
    suggestions, findings = result.suggestions, result.findings
    text = partial(print_explain, suggestions=suggestions, findings=findings)
    return _Output(
        findings, text if suggestions else None, lambda: [explained_json(s) for s in suggestions], page=suggestions
    )


def _explain_error(args: Namespace) -> _Output:
    from ..commands.explain_error import diagnose
    from ..read.text import decode

    text = decode("standard input", sys.stdin.buffer.read()).text if args.error == "-" else args.error
    result = run_paths("read", args.paths, replace(_settings(args), soc=None, kernel=None, objects=None))
    findings = [finding for finding in result.findings if finding.severity == "error"]
    try:
        findings += diagnose(text, result.operators, args.soc)
    except BinoptError as failure:
        findings.append(failure.finding)
    return _Output(findings, partial(print_findings, findings=findings))


def _audit(args: Namespace) -> _Output:
    from ..commands.audit import audit
    from .report.audit import audit_json, print_audit

    result = audit(args.package, cross_check=args.cross_check, soc=args.soc, op=args.op)
    findings = [finding for finding in result.findings if finding.code not in args.ignore or RULES[finding.code].stops]

    def text(out: Terminal) -> None:
        print_findings(out, findings)
        print_audit(result, out.console)

    return _Output(findings, text, lambda: audit_json(result), page=result)


def _build(args: Namespace) -> _Output:
    from ..commands.npu import build
    from .report.build import build_json, print_build

    with progress_bar(least=0) as progress:
        options = {"output": args.output, "toolkit": args.toolkit, "dry_run": args.dry_run}
        result = build(args.path, _settings(args), progress=progress, **options)

    def text(out: Terminal) -> None:
        print_build(result, out.console)
        print_findings(out, result.findings)

    return _Output(list(result.findings), text, lambda: build_json(result))


_COMMANDS = {"check": _check, "suggest": _suggest, "explain": _explain, "audit": _audit, "build": _build}
