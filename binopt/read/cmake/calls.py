"""Defining and calling functions and macros."""

from __future__ import annotations

from functools import partial
from itertools import takewhile

from ...base.findings import error
from .effects import Function
from .flow import Flow
from .scope import Scope
from .state import Table
from .syntax import Command, flatten
from .values import MARK, is_open, taint, unknown


def define(flow: Flow, block: Command) -> bool:
    """The former definition gets an underscore before its name."""
    scope = flow.scope
    ways = scope.ways(block)
    if len(ways) > 1 or not ways[0] or MARK in "".join(ways[0]):
        raise error("unreadable-input", f"the name or a parameter of this {block.name} is not known", block.span)
    name, former = ways[0][0].lower(), definitions(flow, ways[0][0].lower())
    if [each.command for each in former] != [block] or scope.macro:
        if former:
            scope.write(scope.functions, f"_{name}", tuple(former))
        scope.write(scope.functions, name, (Function(block, ways[0][1:], scope.macro),))
    return True


def definitions(flow: Flow, name: str) -> list[Function]:
    return [each for each in flow.scope.functions.get(name, ()) if isinstance(each, Function)]


def call(flow: Flow, function: Function, command: Command) -> bool:
    scope, block = flow.scope, function.command
    outer, arguments = scope.macro, _arguments(flow.scope, function, command)
    if block.name == "macro":
        scope.macro = arguments | function.macro
        reached = flow.run(block.body)
    else:
        scope.macro = function.macro
        with flow.inner_scope():
            scope.variables |= arguments
            scope.variables["CMAKE_CURRENT_FUNCTION_LIST_DIR"] = (block.span.path.rpartition("/")[0],)
            reached = flow.until("return", partial(flow.run, block.body))
    scope.macro = outer
    return reached


def _arguments(scope: Scope, function: Function, command: Command) -> Table:
    """An unknown word may be none, or several, so it leaves the places of the later words unknown."""
    found: dict[str, list[str]] = {}
    ways, count = scope.ways(command), len(function.parameters)
    are_single = all(token.kind != "plain" or "$" not in token.text for token in command.tokens)
    for words in ways:
        unsure = None if are_single else taint(filter(is_open, words))
        if unsure and len(words) == count and not any("ARG" in each.text for each in flatten(function.command.body)):
            unsure = None  # the function reads no more than these
        placed = list(takewhile(lambda word: not is_open(word), words)) if unsure else words
        later = unsure or unknown(scope.span, "the call may have fewer arguments")
        padded = [*placed, *[later] * (max(count, *map(len, ways)) - len(placed))]
        given = {f"ARGV{index}": word for index, word in enumerate(padded)} | dict(zip(function.parameters, padded))
        given["ARGC"], given["ARGV"] = unsure or str(len(words)), ";".join(words)
        given["ARGN"] = ";".join(words[count:]) if len(placed) >= count else later
        for name, value in given.items():
            found.setdefault(name, []).append(value)
    scope.spend(4 + (len(found) * len(ways) >> 2))
    return {name: tuple(dict.fromkeys(values)) for name, values in found.items()}
