"""The commands of a CMake file, as far as they can be known without running CMake."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from typing import NamedTuple

from ...base.findings import Span
from ..text import read_text
from .tree import SourceTree, remembered

_TOKEN = re.compile(r'#\[(=*)\[.*?\]\1\]|#[^\r\n]*|"(?:\\.|[^"\\])*"|[()]|(?:\\.|[^\s()#"\\])+', re.S)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_BLOCKS = ("if", "foreach", "while", "function", "macro")
_LONGEST_VALUE = 100_000


class Command(NamedTuple):
    name: str  # in lower case
    arguments: tuple[str, ...]  # a variable with no certain value stays as ${NAME}
    span: Span
    conditional: bool  # inside a branch, a loop or a function

    def values(self, keyword: str, keywords: Collection[str]) -> list[str]:
        """The arguments after `keyword`, up to the next of `keywords`."""
        found, inside = [], False
        for argument in self.arguments:
            if argument == keyword or argument in keywords:
                inside = argument == keyword
            elif inside:
                found.append(argument)
        return found


@remembered
def read_commands(tree: SourceTree, path: str) -> tuple[Command, ...]:
    """No commands if there is no such file. Raises BinoptError if there is one that cannot be read."""
    if not os.path.lexists(path):
        return ()
    text = read_text(path).text
    folder = os.path.dirname(os.path.abspath(path))
    variables = {"CMAKE_CURRENT_SOURCE_DIR": folder, "CMAKE_CURRENT_LIST_DIR": folder}
    commands: list[Command] = []
    name, depth, blocks, line, counted = "", 0, 0, 1, 0
    arguments: list[str] = []
    for match in _TOKEN.finditer(text):
        token = match.group()
        if token.startswith("#"):
            continue
        if token == "(":
            depth += 1
        elif token == ")" and depth:
            depth -= 1
            if not depth:
                commands.append(Command(name, tuple(arguments), Span(path, line), blocks > 0))
                blocks += (name in _BLOCKS) - (name.startswith("end") and name[3:] in _BLOCKS)
                _assign(commands[-1], variables)
                arguments = []
        elif depth:
            value = _VARIABLE.sub(lambda use: variables.get(use[1], use[0]), token.strip('"'))
            arguments += filter(None, value.split(";"))
        else:
            name = token.lower()
            line, counted = line + text.count("\n", counted, match.start()), match.start()
    return tuple(commands)


def operator_commands(tree: SourceTree, folder: str) -> list[Command]:
    """The commands of an operator's own directories."""
    files = (os.path.join(folder, part, "CMakeLists.txt") for part in ("", "op_host", "op_kernel"))
    return [command for file in files for command in read_commands(tree, file)]


def _assign(command: Command, variables: dict[str, str]) -> None:
    """Keep a variable only while its value is certain."""
    if command.name == "set" and command.arguments:
        value = ";".join(command.arguments[1:])
        if command.conditional or len(value) > _LONGEST_VALUE:
            variables.pop(command.arguments[0], None)
        else:
            variables[command.arguments[0]] = value
    elif command.name in ("list", "string", "unset"):
        for name in command.arguments:
            variables.pop(name, None)
