"""The options that several commands have. An option's `dest` is its name in `Settings`."""

from __future__ import annotations

import argparse
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import fields

from ..pipeline.options import DEFAULT_TIME_LIMIT, Settings
from ..report.terminal import show_status

PATH_HELP = "an op.json, a C++ definition, bare builder calls, a directory, or - for standard input"


def settings_of(args: Namespace) -> Settings:
    given = {each.name: getattr(args, each.name) for each in fields(Settings) if hasattr(args, each.name)}
    given["status"] = show_status if given.get("compile") and sys.stderr.isatty() else None
    return Settings(**{name: tuple(value) if isinstance(value, list) else value for name, value in given.items()})  # type: ignore[arg-type]


def add_selection_options(parser: ArgumentParser, formats: Sequence[str]) -> None:
    parser.add_argument("--soc", help="only this SoC, such as ascend910b")
    parser.add_argument("--op", action="append", default=[], help="only this operator; may be repeated")
    parser.add_argument("--format", choices=formats, default="text", help="default: text")
    parser.add_argument("--ignore", action="append", default=[], metavar="CODE", help="drop findings with this code")


def add_verbose(parser: ArgumentParser) -> None:
    parser.add_argument("-v", "--verbose", action="store_true", help="for a tree, show every note and operator")


def add_trust_objects(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--trust-objects", action="store_true", help="use objects whose package ships no kernel sources"
    )


def add_evidence_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="PATTERN", help="skip these paths; may be repeated"
    )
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
        "--compile", action="store_true", help="compile columns with clang, to prove that a kernel only moves its data"
    )
    group.add_argument(
        "--headers",
        action="append",
        default=[],
        metavar="DIR",
        help="for --compile: a CANN installation, or a checkout of asc-devkit or opbase; may be repeated",
    )
    group.add_argument("--clang", metavar="PROGRAM", help="for --compile; default: $BINOPT_CLANG, or clang on PATH")
    group.add_argument(
        "--route",
        dest="routes",
        metavar="ROUTE",
        action="append",
        default=[],
        help="a way in which the operators are called: generated or launcher",
    )
    group.add_argument(
        "-I",
        "--include-path",
        dest="include_paths",
        action="append",
        default=[],
        metavar="DIR",
        help="look here for headers",
    )
    group.add_argument(
        "-D",
        dest="defines",
        action="append",
        default=[],
        metavar="NAME[=VALUE]",
        help="define a build macro for the definitions",
    )
    group.add_argument(
        "-U", dest="undefines", action="append", default=[], metavar="NAME", help="take a build macro to be undefined"
    )
    group.add_argument(
        "--time-limit",
        type=float,
        default=DEFAULT_TIME_LIMIT,
        metavar="SECONDS",
        help=f"for solving one operator; default: {DEFAULT_TIME_LIMIT:g}",
    )
    group.add_argument("-j", "--jobs", type=whole, metavar="N", help="processes for a tree; default: one for each core")


def whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)
