"""`binopt suggest`."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from ..base.findings import error
from ..base.wording import count
from ..commands.results import Suggestion
from ..commands.run import Run, run_suggest
from .arguments import (
    PATH_HELP,
    add_evidence_options,
    add_selection_options,
    add_trust_objects,
    add_verbose,
    settings_of,
)
from .output import Output
from .report.terminal import Terminal, progress_bar

JOB = "find the fewest binaries that are safe, and the edit that gives them"
EXAMPLES = """
  binopt suggest op.json --kernel op_kernel/add.cpp
  binopt suggest op.json --share int16-as-int32 --share index:none
  binopt suggest . --diff | git apply
  binopt suggest . --objects package.whl --format html > report.html"""


def add_arguments(parser: ArgumentParser) -> None:
    add_selection_options(parser, ("text", "json", "sarif", "html"))
    add_evidence_options(parser)
    parser.add_argument("paths", nargs="+", metavar="PATH", help=PATH_HELP)
    edit = parser.add_mutually_exclusive_group()
    edit.add_argument("--diff", action="store_true", help="print a patch for `git apply`")
    edit.add_argument("--write", action="store_true", help="edit the files in place")
    add_verbose(parser)
    add_trust_objects(parser)


def run(args: Namespace) -> Output:
    from .report.advice import print_suggest

    if args.diff and args.format != "text":
        raise error("bad-setting", f"--diff prints a patch, so it cannot go with --format {args.format}")
    editing = args.write or args.diff
    with progress_bar() as progress:
        done = run_suggest(args.paths, replace(settings_of(args), editing=editing, needs_edits=editing), progress)
    if args.diff:
        return Output(done.findings, lambda _: _print_patch(done, args.verbose or len(done.operators) < 10))
    written, failures = done._write() if args.write else ([], [])
    findings = [*done.findings, *failures]

    def text(out: Terminal) -> None:
        print_suggest(out, done.operators, findings, args.verbose, args.write)
        if args.write:
            what = written[0] if len(written) == 1 else count(len(written), "file")
            lost = f" {count(len(failures), 'file')} could not be written, so that part of the saving is not made."
            out.line((f"Wrote {what}." if written else "Nothing was written.", "bold"), (lost * bool(failures), "red"))

    extra = {"written": written} if args.write else {}
    return Output(findings, text if done.operators else None, done._rows, extra, done.operators)


def _print_patch(done: Run[Suggestion], every_note: bool) -> None:
    """Only the patch goes to standard output."""
    from .report.text import print_brief_findings

    sys.stdout.buffer.write(done.diff().encode(errors="surrogateescape"))
    sys.stdout.flush()
    err = Terminal(sys.stderr)
    print_brief_findings(err, done.findings, every_note)
    place = "" if done._base == os.path.realpath(".") else f"; apply it in {done._base}"
    err.line(f"The patch changes {count(len(done._edits), 'file')}{place}." if done._edits else "The patch is empty.")
