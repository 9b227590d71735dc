"""The command line: arguments and exit status."""

from __future__ import annotations

import argparse
import atexit
import contextlib
import gc
import io
import os
import sys
from collections.abc import Sequence

from .. import __version__
from ..base.findings import BinoptError
from . import audit, build, check, explain, shrink, suggest, wrap
from .arguments import add_options
from .output import Output, show

_COMMANDS = {
    "check": check,
    "suggest": suggest,
    "explain": explain,
    "audit": audit,
    "shrink": shrink,
    "build": build,
    "wrap": wrap,
}
_EXIT_STATUS = "exit status: 0 nothing wrong; 1 an error or a warning was found; 2 could not run, or read an input"
_EXAMPLES = """
  binopt check                       check every operator below this directory
  binopt suggest op.json             print builder code with the fewest binaries
  binopt suggest . --write           edit the files, wherever a saving is proven
  binopt explain op_host/add.cpp     see why a column keeps its own binary
  binopt audit package.whl           check a built package, and see where its bytes go
  binopt wrap -- bash build.sh       run your build, and compile equal kernels once
  binopt shrink package.whl -o dist  write it again, with each distinct kernel stored once"""


def main(argv: Sequence[str] | None = None) -> int:
    if sys.stdout is None or sys.stderr is None:  # closed before the start
        return 2
    gc.set_threshold(20_000, 20, 10)  # seldom enough to cost little, and often enough to keep the memory flat
    atexit.register(gc.freeze)  # or Python looks through all of it once more, on its way out
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            return _run(_parser().parse_args(argv))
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


def _run(args: argparse.Namespace) -> int:
    try:
        output = _COMMANDS[args.command].run(args)
    except BinoptError as failure:
        output = Output([failure.finding])
    return show(output, args)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="binopt",
        description="Check and minimise the kernel binaries of Ascend C operators.",
        epilog=_epilog(_EXAMPLES),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"binopt {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in _COMMANDS.items():
        sub = subparsers.add_parser(
            name,
            help=command.JOB,
            description=command.JOB,
            epilog=_epilog(command.EXAMPLES),
            formatter_class=parser.formatter_class,
            allow_abbrev=False,
        )
        command.add_arguments(sub)
        sub.add_argument("--format", choices=command.FORMATS, default="text", help="default: text")
        add_options(sub, name)
    return parser


def _epilog(examples: str) -> str:
    return f"examples:{examples}\n\n{_EXIT_STATUS}"
