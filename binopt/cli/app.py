"""The command line: arguments and exit status."""

from __future__ import annotations

import argparse
import contextlib
import io
import os
import sys
from collections.abc import Sequence

from .. import __version__
from ..commands.settings import DEFAULT_TIME_LIMIT
from . import dispatch

_EXIT_STATUS = "exit status: 0 nothing wrong; 1 an error or a warning was found; 2 could not run, or read an input"
_PATH = "an op.json, a C++ definition or a directory"
_EXAMPLES = {
    "": """
  binopt check                       check every operator below this directory
  binopt suggest op.json             print builder code with the fewest binaries
  binopt suggest . --write           edit the files, wherever a saving is proven
  binopt explain op_host/add.cpp     see why a column keeps its own binary
  binopt audit package.whl           find duplicate kernels in a built package""",
    "check": """
  binopt check
  binopt check op_host/add_def.cpp --soc ascend910b
  binopt check --max-binaries 400 --format sarif > binopt.sarif""",
    "suggest": """
  binopt suggest op.json --kernel op_kernel/add.cpp
  binopt suggest op.json --share int16-as-int32 --share index:none
  binopt suggest . --diff | git apply
  binopt suggest . --objects package.whl --format html > report.html""",
    "explain": """
  binopt explain op_host/add_def.cpp
  binopt explain . --error 'Cannot find bin of op Add, integral key 0/1/|bf16/ND/bf16/ND/.'
  binopt explain . --error - < run.log""",
    "audit": """
  binopt audit package.whl
  binopt audit build_out/custom_opp.run --cross-check""",
    "build": """
  binopt build my_project --soc ascend910b
  binopt build op.json --kernel add.cpp --soc ascend910b --dry-run""",
}


def main(argv: Sequence[str] | None = None) -> int:
    if sys.stdout is None or sys.stderr is None:  # closed before the start
        return 2
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            return dispatch.run(_parser().parse_args(argv))
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        print("binopt: interrupted", file=sys.stderr)
        return 130
    except OSError as cause:
        with contextlib.suppress(OSError):  # or Python tries to flush once more on its way out
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(cause, BrokenPipeError):
            return 141
        print(f"binopt: {cause.filename or 'cannot go on'}: {cause.strerror or cause}", file=sys.stderr)
        return 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="binopt",
        description="Check and minimise the kernel binaries of Ascend C operators.",
        epilog=_epilog(""),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"binopt {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, job: str, formats: Sequence[str]) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(
            name,
            help=job,
            description=job,
            epilog=_epilog(name),
            formatter_class=parser.formatter_class,
            allow_abbrev=False,
        )
        sub.add_argument("--soc", help="only this SoC, such as ascend910b")
        sub.add_argument("--op", help="only this operator")
        sub.add_argument("--format", choices=formats, default="text", help="default: text")
        sub.add_argument("--ignore", action="append", default=[], metavar="CODE", help="drop findings with this code")
        if name != "audit":
            _add_evidence_options(sub)
        return sub

    formats = ("text", "json", "sarif", "html")
    check = command("check", "say what CANN builds from each mapping, and what is wrong with it", formats)
    check.add_argument("paths", nargs="*", default=["."], metavar="PATH", help=f"{_PATH}; default: this directory")
    check.add_argument(
        "--max-binaries", type=_whole, metavar="N", help="fail if more binaries than this are built in all"
    )

    suggest = command("suggest", "find the fewest binaries that are safe, and the edit that gives them", formats)
    suggest.add_argument("paths", nargs="+", metavar="PATH", help=_PATH)
    edit = suggest.add_mutually_exclusive_group()
    edit.add_argument("--diff", action="store_true", help="print a patch for `git apply`")
    edit.add_argument("--write", action="store_true", help="edit the files in place")

    explain = command("explain", "show column by column which binary serves it, and why it cannot fold", formats)
    explain.add_argument("paths", nargs="+", metavar="PATH", help=_PATH)
    explain.add_argument("--error", metavar="TEXT", help="a lookup error to decode; - reads it from standard input")

    audit = command("audit", "find the objects that are the same code in a built package", formats)
    audit.add_argument(
        "package", metavar="PACKAGE", help="a wheel, a .run installer, or a built or installed directory"
    )
    audit.add_argument(
        "--cross-check", action="store_true", help="compare proofs from the shipped sources with the objects"
    )

    build = command("build", "compile for the NPU with the suggestion applied, and count the result", formats[:3])
    build.add_argument("path", metavar="PATH", help="an operator project, or an op.json with a kernel")
    build.add_argument("--output", default="binopt-build", metavar="DIR", help="where to build; default: binopt-build")
    build.add_argument("--toolkit", metavar="DIR", help="the CANN toolkit; default: found by CANN's conventions")
    build.add_argument("--dry-run", action="store_true", help="list the compile jobs; needs no CANN")

    for sub in (check, suggest):
        sub.add_argument("-v", "--verbose", action="store_true", help="for a tree, show every note and operator")
    for sub in (suggest, explain, build):
        sub.add_argument(
            "--trust-objects", action="store_true", help="use objects whose package ships no kernel sources"
        )
    return parser


def _add_evidence_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("evidence and solving")
    group.add_argument(
        "--share",
        action="append",
        default=[],
        metavar="[TENSOR:]RULE",
        help="declare which types may share a binary: any, width, none or A-as-B; may be repeated",
    )
    group.add_argument("--kernel", metavar="FILE", help="the kernel's entry file, if it is not beside the definition")
    group.add_argument(
        "--objects", metavar="PACKAGE", help="a built package whose objects show which columns are equal"
    )
    group.add_argument(
        "--route", action="append", default=[], help="a way in which the operators are called: generated or launcher"
    )
    group.add_argument("-I", "--include-path", action="append", default=[], metavar="DIR", help="look here for headers")
    group.add_argument(
        "--time-limit",
        type=float,
        default=DEFAULT_TIME_LIMIT,
        metavar="SECONDS",
        help=f"for solving one operator; default: {DEFAULT_TIME_LIMIT:g}",
    )
    group.add_argument(
        "-j", "--jobs", type=_whole, metavar="N", help="processes for a tree; default: one for each core"
    )


def _epilog(command: str) -> str:
    return f"examples:{_EXAMPLES[command]}\n\n{_EXIT_STATUS}"


def _whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)
