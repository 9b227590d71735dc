"""`binopt wrap`."""

from __future__ import annotations

import sys
from argparse import REMAINDER, ArgumentParser, Namespace

from ..report.findings import print_findings
from ..report.terminal import Terminal
from .output import Output

JOB = "run your own build, and compile each group of equal kernels once"
FORMATS = ("text",)
EXAMPLES = """
  binopt wrap --verify -- bash build.sh --pkg --soc=ascend910b    the first time, and nightly
  binopt wrap -- bash build.sh --pkg --soc=ascend910b

The exit status is the command's own, unless that is 0 or the command cannot start."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [--verify] [--across-socs] [--timings FILE] -- COMMAND..."
    parser.add_argument("words", nargs=REMAINDER, metavar="COMMAND", help="a build that calls opc or asc_opc")
    parser.add_argument("--verify", action="store_true", help="compile every job, and compare it with its copy")
    parser.add_argument("--across-socs", action="store_true", help="let ascend910b and ascend910_93 share jobs")
    parser.add_argument(
        "--timings",
        default="binopt-timings.json",
        metavar="FILE",
        help="where to record each job's time; default: binopt-timings.json",
    )


def run(args: Namespace) -> Output:
    from ..commands.wrap import run_wrap
    from ..report.wrap import summary_lines

    command = args.words[1:] if args.words[:1] == ["--"] else args.words
    result = run_wrap(command, verify=args.verify, across_socs=args.across_socs, timings=args.timings)

    def text(_: Terminal) -> None:
        out = Terminal(sys.stderr)  # standard output is the build's
        print_findings(out, result.findings)
        for line in summary_lines(result, args.verify):
            out.line(line)

    return Output(result.findings, text, status=result.status)
