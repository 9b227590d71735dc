"""`binopt explain`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial

from ..commands.json import explained_json
from ..pipeline.run import run_paths
from ..report.findings import print_findings
from ..report.terminal import progress_bar
from .arguments import ALL_FORMATS, PATH_HELP, settings_of
from .output import Output

JOB = "show column by column which binary serves it, and why it cannot fold"
FORMATS = ALL_FORMATS
EXAMPLES = """
  binopt explain op_host/add_def.cpp
  binopt explain . --error 'Cannot find bin of op Add, integral key 0/1/|bf16/ND/bf16/ND/.'
  binopt explain . --error - < run.log"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help=PATH_HELP)
    parser.add_argument("--error", metavar="TEXT", help="a lookup error to decode; - reads it from standard input")


def run(args: Namespace) -> Output:
    from ..report.advice import print_explain

    if args.error is not None:
        return _explain_error(args)
    with progress_bar() as progress:
        result = run_paths("suggest", args.paths, replace(settings_of(args), explaining=True), progress)
    suggestions, findings = result.suggestions, result.findings
    text = partial(print_explain, suggestions=suggestions, findings=findings)
    return Output(
        findings, text if suggestions else None, lambda: [explained_json(s) for s in suggestions], page=suggestions
    )


def _explain_error(args: Namespace) -> Output:
    from ..commands.explain_error import explain_error
    from ..read.files.text import decode

    text = decode("standard input", sys.stdin.buffer.read()).text if args.error == "-" else args.error
    findings = explain_error(args.paths, text, settings_of(args))
    return Output(findings, partial(print_findings, findings=findings))
