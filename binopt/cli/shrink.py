"""`binopt shrink`."""

from __future__ import annotations

import signal
from argparse import ArgumentParser, Namespace

from ..report.findings import print_findings
from ..report.terminal import Terminal
from .audit import add_package
from .output import Output

JOB = "write a built package again, with each distinct kernel stored once"
FORMATS = ("text", "json", "sarif")
EXAMPLES = """
  binopt shrink dist/package.whl --output wheelhouse
  binopt shrink build_out/custom_opp.run --output release/custom_opp.run"""


def add_arguments(parser: ArgumentParser) -> None:
    add_package(parser)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="PATH",
        help="the new package; for a wheel or an installer, also the directory to put it in",
    )
    parser.add_argument(
        "--across-socs",
        action="store_true",
        help="also store once what several SoCs have in common. The risk: deleting or overwriting one SoC's directory "
        "of the installed package then breaks, or silently changes, the kernels of another",
    )


def run(args: Namespace) -> Output:
    from ..commands.package.shrink import shrink
    from ..report.audit import audit_json
    from ..report.shrink import print_shrunk, shrunk_json

    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # a cancelled CI job cleans up like Ctrl-C
    try:
        result = shrink(args.package, args.output, across_socs=args.across_socs, ignore=args.ignore)
    finally:
        signal.signal(signal.SIGTERM, previous)
    findings = result.findings

    def text(out: Terminal) -> None:
        print_findings(out, findings)
        print_shrunk(out, result)

    return Output(findings, text, lambda: audit_json(result), shrunk_json(result))
