"""Defining and calling functions and macros."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ...base.findings import error
from . import cann
from .effects import Function
from .flow import Flow
from .state import Table
from .syntax import Command
from .values import MARK, is_open, taint


def define(flow: Flow, block: Command) -> bool:
    """The former definition gets an underscore before its name."""
    scope = flow.scope
    ways = scope.ways(block)
    if len(ways) > 1 or not ways[0] or MARK in "".join(ways[0]):
        raise error("unreadable-input", f"the name or a parameter of this {block.name} is not known", block.span)
    name, former = ways[0][0].lower(), definitions(flow, ways[0][0].lower())
    if name in cann.INERT and not former:
        scope.write(scope.functions, f"_{name}", (name,))
    if [each.command for each in former] != [block] or scope.macro:
        if former:
            scope.write(scope.functions, f"_{name}", tuple(former))
        scope.write(scope.functions, name, (Function(block, ways[0][1:], scope.macro),))
    return True


def definitions(flow: Flow, name: str) -> list[Function]:
    return [each for each in flow.scope.functions.get(name, ()) if isinstance(each, Function)]


def call(flow: Flow, function: Function, ways: Sequence[tuple[str, ...]]) -> bool:
    scope, block = flow.scope, function.command
    outer, arguments = scope.macro, _arguments(flow, function, ways)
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


def _arguments(flow: Flow, function: Function, ways: Sequence[tuple[str, ...]]) -> Table:
    """An unknown word may be none, or several; in the second case the later parameters are unknown too."""
    found: dict[str, list[str]] = {}
    count = len(function.parameters)
    for words in (*ways, *(tuple(word for word in way if not is_open(word)) for way in ways)):
        if len(words) < count and words not in ways:
            continue  # CMake rejects the call
        unsure = taint(filter(is_open, words))
        given = {f"ARGV{index}": word for index, word in enumerate(words)} | dict(zip(function.parameters, words))
        spilled = [unsure] if unsure and any(map(is_open, words[:count])) else []
        given |= {
            "ARGC": unsure or str(len(words)),
            "ARGV": ";".join(words),
            "ARGN": ";".join([*spilled, *words[count:]]),
        }
        for name, value in given.items():
            found.setdefault(name, []).append(value)
    flow.scope.spend(4 + (len(found) * len(ways) >> 2))
    return {name: tuple(dict.fromkeys(values)) for name, values in found.items()}
