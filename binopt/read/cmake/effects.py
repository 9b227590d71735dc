"""Which commands a piece of CMake code may run, so that code which cannot matter is not run."""

from __future__ import annotations

import re
from collections.abc import Sequence

from . import cann
from .state import State, Table
from .syntax import Command, flatten

EXPORT = "<export>"  # stands for a command that sets a variable outside its function

_EXPORTING = re.compile(r"PARENT_SCOPE|CACHE|ENV\{|GLOBAL|PROPAGATE")
_LOOKING = re.compile(r"\s*(?:GLOB|READ|STRINGS|RELATIVE_PATH)")


class Function:
    """A function or a macro."""

    def __init__(self, command: Command, parameters: Sequence[str], macro: Table) -> None:
        self.command, self.parameters = command, parameters
        self.macro = macro  # the arguments of the macro in whose text it was defined


class Reach:
    def __init__(self) -> None:
        self._own: dict[Command, frozenset[str]] = {}
        self._all: dict[Command, tuple[frozenset[str], list[object]]] = {}

    def of(self, block: Command, scope: State) -> frozenset[str]:
        """The names of the commands in the block, and in the functions that those call."""
        functions = scope.functions
        names, definitions = self._all.get(block, (frozenset(), None))
        if definitions != [functions.get(name) for name in names]:
            queue = [block]
            found: set[str] = set()
            for each in queue:
                fresh = self._names(each) - found
                found |= fresh
                followed = (
                    name for name in fresh if name != cann.ALTERNATIVE_BUILD and not cann.OWN_MODULES.fullmatch(name)
                )
                queue += [f.command for name in followed for f in functions.get(name, ()) if isinstance(f, Function)]
            names = frozenset(found)
            self._all[block] = names, [functions.get(name) for name in names]
        scope.spend(len(names) >> 3)
        return names

    def _names(self, block: Command) -> frozenset[str]:
        if block not in self._own:
            self._own[block] = frozenset(map(_name, flatten(block.body)))
        return self._own[block]


def _name(command: Command) -> str:
    if command.name in ("set", "unset", "set_property", "return") and _EXPORTING.search(command.text):
        return EXPORT
    if command.name in ("add_library", "set_property") and "op_host_aclnn" in command.text:
        return "target_sources"
    if command.name == "target_sources" and not re.match(r"\s*\S*(?:\}\"?\s|aclnn)", command.text):
        return "add_dependencies"
    return "list" if command.name == "file" and _LOOKING.match(command.text) else command.name
