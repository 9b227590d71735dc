"""`binopt build`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from .arguments import add_evidence_options, add_selection_options, add_trust_objects, settings_of
from .output import Output
from .report.terminal import Terminal, progress_bar
from .report.text import print_findings

JOB = "compile for the NPU with the suggestion applied, and count the result"
EXAMPLES = """
  binopt build my_project --soc ascend910b
  binopt build op.json --kernel add.cpp --soc ascend910b --dry-run"""


def add_arguments(parser: ArgumentParser) -> None:
    add_selection_options(parser, ("text", "json", "sarif"))
    add_evidence_options(parser)
    parser.add_argument("path", metavar="PATH", help="an operator project, or an op.json with a kernel")
    parser.add_argument("--output", default="binopt-build", metavar="DIR", help="where to build; default: binopt-build")
    parser.add_argument("--toolkit", metavar="DIR", help="the CANN toolkit; default: found by CANN's conventions")
    parser.add_argument("--dry-run", action="store_true", help="list the compile jobs; needs no CANN")
    add_trust_objects(parser)


def run(args: Namespace) -> Output:
    from ..commands.npu import build
    from .report.build import build_json, print_build

    with progress_bar(least=0) as progress:
        options = {"output": args.output, "toolkit": args.toolkit, "dry_run": args.dry_run}
        result = build(args.path, settings_of(args), progress=progress, **options)

    def text(out: Terminal) -> None:
        print_build(result, out.console)
        print_findings(out, result.findings)

    return Output(list(result.findings), text, lambda: build_json(result))
