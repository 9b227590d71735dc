"""`binopt audit`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

from ..base.codes import RULES
from ..report.findings import print_findings
from ..report.terminal import Terminal
from .arguments import ALL_FORMATS
from .output import Output

JOB = "check that every call of a built package finds a binary, and say where its bytes go"
FORMATS = ALL_FORMATS
EXAMPLES = """
  binopt audit package.whl
  binopt audit new.whl --since old.whl --format markdown > changes.md
  binopt audit package.whl --format html > bytes.html
  binopt audit build_out/custom_opp.run --cross-check"""


def add_arguments(parser: ArgumentParser) -> None:
    add_package(parser)
    parser.add_argument("--since", metavar="OLD", help="compare with an older package: calls, size and instances")
    parser.add_argument(
        "--cross-check", action="store_true", help="compare proofs from the shipped sources with the objects"
    )


def add_package(parser: ArgumentParser) -> None:
    parser.add_argument(
        "package", metavar="PACKAGE", help="a wheel, a .run installer, or a built or installed directory"
    )


def run(args: Namespace) -> Output:
    from ..commands.package.audit import audit
    from ..report.audit import audit_json, audit_markdown, package_json, print_audit

    result = audit(args.package, cross_check=args.cross_check, soc=args.soc, op=args.op, since=args.since)
    findings = [each for each in result.findings if each.code not in args.ignore or RULES[each.code].stops]

    def text(out: Terminal) -> None:
        print_findings(out, findings)
        print_audit(out, result)

    markdown = partial(audit_markdown, result, findings)
    return Output(findings, text, lambda: audit_json(result), package_json(result), result, markdown)
