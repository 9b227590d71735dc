"""`binopt suggest`."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from ..base.codes import RULES
from ..base.findings import error
from ..base.wording import count
from ..commands.run import Outcome, run_suggest
from ..commands.writing import Writing
from ..pipeline.results import Suggestion
from ..report.findings import print_brief_findings, print_findings
from ..report.terminal import Terminal, progress_bar
from .arguments import ALL_FORMATS, PATH_HELP, settings_of
from .output import Output
from .writing import write_and_report

JOB = "find the fewest binaries that are safe, and the edit that gives them"
FORMATS = ALL_FORMATS
EXAMPLES = """
  binopt suggest op.json --kernel op_kernel/add.cpp
  binopt suggest op.json --share int16-as-int32 --share index:none
  binopt suggest . --verbose --timings build/binary/ascend910b/bin/build_logs
  binopt suggest . --diff | git apply
  binopt suggest . --objects package.whl --format html > report.html"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help=PATH_HELP)
    edit = parser.add_mutually_exclusive_group()
    edit.add_argument("--diff", action="store_true", help="print a patch for `git apply`")
    edit.add_argument("--write", action="store_true", help="edit the files in place")


def run(args: Namespace) -> Output:
    from ..report.advice import print_suggest

    if args.diff and args.format != "text":
        raise error("bad-setting", f"--diff prints a patch, so it cannot go with --format {args.format}")
    if args.record and not args.write:
        raise error(
            "bad-setting", "--record needs --write", help="to accept the folds that exist: `binopt check --record`"
        )
    editing = args.write or args.diff
    with progress_bar() as progress:
        settings = replace(settings_of(args), editing=editing, needs_edits=editing, counting=args.format == "html")
        done = run_suggest(args.paths, settings, progress)
    if args.diff:
        return Output(done.findings, lambda _: _print_patch(done, args.verbose or len(done.operators) < 10))

    def output(report: Writing) -> Output:
        findings = [*done.findings, *report.findings]

        def text(out: Terminal) -> None:
            if done.operators:
                print_suggest(out, done.operators, findings, args.verbose, args.write)
            else:
                print_findings(out, findings)
                out.line(f"No operator saves {count(args.min_saving, 'binary')} or more.")
            if args.write:
                _print_written(out, report)

        has_text = done.operators or (args.min_saving and not any(RULES[f.code].stops for f in findings))
        extra = {"written": report.files} if args.write else {}
        return Output(findings, text if has_text else None, done.rows, extra, done.operators)

    return write_and_report(done.changes, output) if args.write else output(Writing())


def _print_written(out: Terminal, report: Writing) -> None:
    what = report.files[0] if len(report.files) == 1 else count(len(report.files), "file")
    failed = sum(finding.code == "write-failed" for finding in report.findings)
    lost = f" {count(failed, 'file')} could not be written, so that part of the change is not made." if failed else ""
    recorded = f" {report.recorded}" if report.recorded else ""
    out.line((f"Wrote {what}." if report.files else "Nothing was written.", "bold"), recorded, (lost, "red"))


def _print_patch(done: Outcome[Suggestion], every_note: bool) -> None:
    """Only the patch goes to standard output."""
    changes = done.changes
    sys.stdout.buffer.write(changes.patch())
    sys.stdout.flush()
    err = Terminal(sys.stderr)
    print_brief_findings(err, done.findings, every_note)
    place = "" if changes.base == os.path.realpath(".") else f"; apply it in {changes.base}"
    err.line(f"The patch changes {count(changes.count, 'file')}{place}." if changes.count else "The patch is empty.")
