"""`binopt check`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

from ..commands.run import run_check
from .arguments import PATH_HELP, add_evidence_options, add_selection_options, add_verbose, settings_of, whole
from .output import Output
from .report.terminal import progress_bar
from .report.text import print_check

JOB = "say what CANN builds from each mapping, and what is wrong with it"
EXAMPLES = """
  binopt check
  binopt check op_host/add_def.cpp --soc ascend910b
  binopt check --max-binaries 400 --format sarif > binopt.sarif"""


def add_arguments(parser: ArgumentParser) -> None:
    add_selection_options(parser, ("text", "json", "sarif", "html"))
    add_evidence_options(parser)
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help=f"{PATH_HELP}; default: this directory")
    parser.add_argument(
        "--max-binaries", type=whole, metavar="N", help="fail if more binaries than this are built in all"
    )
    add_verbose(parser)


def run(args: Namespace) -> Output:
    with progress_bar() as progress:
        done = run_check(args.paths, settings_of(args), progress)
    text = partial(print_check, tables=done.operators, findings=done.findings, verbose=args.verbose)
    return Output(done.findings, text if done.operators else None, done._rows, done._extra, done.operators)
