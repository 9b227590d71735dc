"""From the declared options to a command's flags, and from parsed flags to `Settings`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from ..base.arguments import flag, seconds, text, texts, whole
from ..pipeline.options import OPTIONS, Scope, Settings
from ..report.terminal import show_status

PATH_HELP = "an op.json, a C++ definition, bare builder calls, a directory, or - for standard input"
ALL_FORMATS = ("text", "json", "sarif", "html", "markdown")


def add_options(parser: ArgumentParser, command: str) -> None:
    evidence = parser.add_argument_group("evidence")
    for name, option in OPTIONS.items():
        if command not in option.commands.split():
            continue
        words, default = option.flags.split(), getattr(Settings, name)
        details: dict[str, Any] = {"dest": name, "default": default, "help": option.help}
        if option.kind is flag:
            details["action"] = "store_true"
        elif option.kind is texts:
            details.update(metavar=words.pop(), action="append", default=[], help=f"{option.help}; may be repeated")
        else:
            details.update(metavar=words.pop(), type=_PARSERS[option.kind])
        if default:
            details["help"] += f"; default: {default:g}"
        (evidence if option.scope is Scope.EVIDENCE else parser).add_argument(*words, **details)


def settings_of(args: Namespace) -> Settings:
    given: dict[str, Any] = {name: value for name, value in vars(args).items() if name in OPTIONS}
    given.update({name: tuple(value) for name, value in given.items() if isinstance(value, list)})
    return Settings(**given, status=show_status if given.get("compile") and sys.stderr.isatty() else None)


def _whole(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


_PARSERS: dict[object, object] = {text: str, whole: _whole, seconds: float}
