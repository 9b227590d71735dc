"""`binopt build`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..report.findings import print_findings
from ..report.terminal import Terminal, progress_bar
from .arguments import settings_of
from .output import Output

JOB = "compile for the NPU with the suggestion applied, and count the result"
FORMATS = ("text", "json", "sarif")
EXAMPLES = """
  binopt build my_project --soc ascend910b
  binopt build my_project --prove
  binopt build op.json --kernel add.cpp --soc ascend910b --dry-run"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="an operator project, or an op.json with a kernel")
    parser.add_argument("--output", default="binopt-build", metavar="DIR", help="where to build; default: binopt-build")
    parser.add_argument("--toolkit", metavar="DIR", help="the CANN toolkit; default: found by CANN's conventions")
    parser.add_argument("--dry-run", action="store_true", help="list what would be run; needs no CANN")
    parser.add_argument("--prove", action="store_true", help="build without the folds first, and compare the objects")


def run(args: Namespace) -> Output:
    from ..commands.build import run_build
    from ..report.build import build_lines, dry_lines

    with progress_bar(least=0) as progress:
        options = {"output": args.output, "toolkit": args.toolkit, "dry_run": args.dry_run, "prove": args.prove}
        result = run_build(args.path, settings_of(args), progress=progress, **options)

    def text(out: Terminal) -> None:
        for line in dry_lines(result) if args.dry_run else build_lines(result):
            out.line(line)
        print_findings(out, result.findings)

    return Output(list(result.findings), text, result._rows)
