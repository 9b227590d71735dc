"""`binopt check`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..base.findings import RULES
from ..commands.run import Writing, run_check
from ..report.terminal import Terminal, progress_bar
from ..report.text import print_check
from .arguments import add_evidence_options, add_selection_options, add_verbose, settings_of, whole
from .output import Output
from .writing import write_and_report

JOB = "say what CANN builds from each mapping, and what is wrong with it"
EXAMPLES = """
  binopt check
  binopt check op_host/add_def.cpp --soc ascend910b
  binopt check common/copy.h                       the operators that depend on this file
  binopt check --record                            accept today's warnings, so that only new ones fail
  binopt check --since origin/main --max-growth 20
  binopt check --max-binaries 400 --format sarif > binopt.sarif"""
_NOT_RECORDED = " What is shown above cannot be recorded: correct it, or run `binopt check --since REV` in CI."


def add_arguments(parser: ArgumentParser) -> None:
    add_selection_options(parser, ("text", "json", "sarif", "html", "markdown"))
    add_evidence_options(parser)
    path_help = "a directory, an operator's file, or any file that operators depend on; default: this directory"
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help=path_help)
    add_verbose(parser)
    group = parser.add_argument_group("in CI")
    group.add_argument("--since", metavar="REV", help="report only what is new since this git revision or directory")
    group.add_argument("--max-growth", type=whole, metavar="N", help="with --since, fail if more binaries are added")
    group.add_argument("--max-binaries", type=whole, metavar="N", help="fail if more binaries are built in all")
    group.add_argument("--strict", action="store_true", help="fail on a fold that cannot be judged")
    group.add_argument("--record", action="store_true", help="accept the folds and warnings that exist, in binopt.toml")
    group.add_argument(
        "--skip-unrelated", action="store_true", help="pass over a named file that is excluded, or that nothing uses"
    )


def run(args: Namespace) -> Output:
    with progress_bar() as progress:
        done = run_check(args.paths, settings_of(args), progress)

    def output(report: Writing) -> Output:
        findings = [*done.findings, *report.findings]

        def text(out: Terminal) -> None:
            print_check(out, done.operators, findings, args.verbose)
            if report.recorded:
                out.line((report.recorded, "bold"), _NOT_RECORDED * any(f.severity != "note" for f in findings))

        has_text = done.operators or not any(RULES[finding.code].stops for finding in findings)
        extra = {"written": report.files} if args.record else done._extra
        return Output(findings, text if has_text else None, done._rows, extra, done.operators)

    return write_and_report(done, output) if args.record else output(Writing())
