"""`binopt audit`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from ..base.codes import RULES
from ..base.findings import Finding
from ..report.findings import print_findings
from ..report.terminal import Terminal
from .output import Output

JOB = "say where the bytes of a built package go, and which objects are the same code"
FORMATS = ("text", "json", "sarif", "html")
EXAMPLES = """
  binopt audit package.whl
  binopt audit package.whl --format html > bytes.html
  binopt audit build_out/custom_opp.run --cross-check"""


def add_arguments(parser: ArgumentParser) -> None:
    add_package(parser)
    parser.add_argument(
        "--cross-check", action="store_true", help="compare proofs from the shipped sources with the objects"
    )


def add_package(parser: ArgumentParser) -> None:
    parser.add_argument(
        "package", metavar="PACKAGE", help="a wheel, a .run installer, or a built or installed directory"
    )


def shown_findings(findings: Iterable[Finding], args: Namespace) -> list[Finding]:
    return [finding for finding in findings if finding.code not in args.ignore or RULES[finding.code].stops]


def run(args: Namespace) -> Output:
    from ..commands.package.audit import audit
    from ..report.audit import audit_json, package_json, print_audit

    result = audit(args.package, cross_check=args.cross_check, soc=args.soc, op=args.op)
    findings = shown_findings(result.findings, args)

    def text(out: Terminal) -> None:
        print_findings(out, findings)
        print_audit(out, result)

    return Output(findings, text, lambda: audit_json(result), package_json(result), page=result)
