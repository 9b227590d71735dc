"""`binopt check`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..base.codes import RULES
from ..commands.run import run_check
from ..commands.writing import Writing
from ..report.terminal import Terminal, progress_bar
from ..report.text import print_check
from .arguments import ALL_FORMATS, settings_of
from .output import Output
from .writing import write_and_report

JOB = "say what CANN builds from each mapping, and what is wrong with it"
FORMATS = ALL_FORMATS
EXAMPLES = """
  binopt check
  binopt check op_host/add_def.cpp --soc ascend910b
  binopt check common/copy.h                       the operators that depend on this file
  binopt check --record                            accept today's warnings, so that only new ones fail
  binopt check --since origin/main --max-growth 20
  binopt check --max-binaries 400 --format sarif > binopt.sarif"""
_NOT_RECORDED = " What is shown above cannot be recorded: correct it, or run `binopt check --since REV` in CI."


def add_arguments(parser: ArgumentParser) -> None:
    path_help = "a directory, an operator's file, or any file that operators depend on; default: this directory"
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help=path_help)


def run(args: Namespace) -> Output:
    with progress_bar() as progress:
        done = run_check(args.paths, settings_of(args), progress)

    def output(report: Writing) -> Output:
        findings = [*done.findings, *report.findings]

        def text(out: Terminal) -> None:
            print_check(out, done.operators, findings, args.verbose)
            if report.recorded:
                has_faults = any(finding.severity != "note" for finding in findings)
                out.line((report.recorded, "bold"), _NOT_RECORDED if has_faults else "")

        has_text = done.operators or not any(RULES[finding.code].stops for finding in findings)
        extra = {"written": report.files} if args.record else done.extra
        return Output(findings, text if has_text else None, done.rows, extra, done.operators)

    return write_and_report(done.changes, output) if args.record else output(Writing())
