"""`binopt audit`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..base.findings import RULES
from .arguments import add_selection_options
from .output import Output
from .report.terminal import Terminal
from .report.text import print_findings

JOB = "find the objects that are the same code in a built package"
EXAMPLES = """
  binopt audit package.whl
  binopt audit build_out/custom_opp.run --cross-check"""


def add_arguments(parser: ArgumentParser) -> None:
    add_selection_options(parser, ("text", "json", "sarif", "html"))
    parser.add_argument(
        "package", metavar="PACKAGE", help="a wheel, a .run installer, or a built or installed directory"
    )
    parser.add_argument(
        "--cross-check", action="store_true", help="compare proofs from the shipped sources with the objects"
    )


def run(args: Namespace) -> Output:
    from ..commands.audit import audit
    from .report.audit import audit_json, print_audit

    result = audit(args.package, cross_check=args.cross_check, soc=args.soc, op=args.op[-1] if args.op else None)
    findings = [finding for finding in result.findings if finding.code not in args.ignore or RULES[finding.code].stops]

    def text(out: Terminal) -> None:
        print_findings(out, findings)
        print_audit(result, out.console)

    return Output(findings, text, lambda: audit_json(result), page=result)
