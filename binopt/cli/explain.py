"""`binopt explain`."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial

from ..base.findings import error
from ..commands.json import explained_json
from ..pipeline.run import run_paths
from ..report.findings import print_findings
from ..report.terminal import progress_bar
from .arguments import ALL_FORMATS, PATH_HELP, settings_of
from .output import Output

JOB = "show column by column which binary serves it, and why it cannot fold; or decode an error"
FORMATS = ALL_FORMATS
EXAMPLES = """
  binopt explain op_host/add_def.cpp
  binopt explain . --error 'Cannot find bin of op Add, integral key 0/1/|bf16/ND/bf16/ND/.'
  binopt explain package.whl --error run.log
  binopt explain --error run.log                   with the operators that are installed"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help=f"{PATH_HELP}. With --error, also a built package; default: the installed operators",
    )
    parser.add_argument("--error", metavar="TEXT", help="an error to decode, or a log file; - reads standard input")


def run(args: Namespace) -> Output:
    from ..report.advice import print_explain

    if args.error is not None:
        return _explain_error(args)
    if not args.paths:
        raise error("bad-setting", "no path is given", help="name an operator's file or directory, or use --error")
    with progress_bar() as progress:
        result = run_paths("suggest", args.paths, replace(settings_of(args), explaining=True), progress)
    suggestions, findings = result.suggestions, result.findings
    text = partial(print_explain, suggestions=suggestions, findings=findings)
    return Output(
        findings, text if suggestions else None, lambda: [explained_json(s) for s in suggestions], page=suggestions
    )


def _explain_error(args: Namespace) -> Output:
    from ..commands.explain_error import explain_error
    from ..read.errors.pasted import read_log
    from ..read.files.text import decode

    text = args.error
    if text == "-":
        text = decode("standard input", sys.stdin.buffer.read()).text
    elif os.path.exists(text):
        text = read_log(text)
    findings = explain_error(args.paths, text, settings_of(args))
    return Output(findings, partial(print_findings, findings=findings))
