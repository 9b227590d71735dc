"""Runs CMake code on known and unknown values, and records what concerns operators."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from ...base.findings import BinoptError, Span
from ..files.cache import SourceTree, remembered
from . import calls, cann
from .directories import Directories, Plan
from .effects import Function
from .flow import Step
from .record import Call, Record
from .scope import Assignments
from .state import Snapshot
from .strings import forget
from .syntax import Command, flatten
from .values import known_parts
from .variables import HANDLERS

_OPTION = re.compile(r"(?<![\w-])-(?:[DIU]|include|imacros)")
_RECORDED = (
    cann.KERNEL_COMMANDS | cann.COMPILING_COMMANDS | cann.GENERATING_COMMANDS | {cann.OWN_KERNEL, cann.LIST_GENERATOR}
)


class Machine(Directories):
    def __init__(self, tree: SourceTree, plan: Plan, start: Snapshot, record: Record) -> None:
        super().__init__(tree, plan, start, record)
        self._inert = cann.INERT - cann.HOST_COMMANDS if plan.host else cann.INERT
        self._control: dict[str, Callable[[Command], bool]] = {
            "if": self.branch, "foreach": self._foreach, "while": self.loop_while,
            "return": self.leave, "break": self.leave, "continue": self.leave,
            "function": partial(calls.define, self), "macro": partial(calls.define, self),
            "include": self._scripts.include, "include_guard": self._scripts.guard,
            "find_package": self._scripts.find_package, "add_subdirectory": self._add_subdirectory,
        }  # fmt: skip
        self._effects = {"file": self.disk.file, "configure_file": self.disk.configure_file, "install": self._install}
        self._effects["aux_source_directory"] = self.disk.aux_source_directory
        self._effects |= dict.fromkeys(cann.PROGRAMS, self.disk.program)

    def evaluate(self, step: Step) -> Record:
        """Code that cannot be followed to its end is a doubt for all that it could have done."""
        try:
            self.until("return", step)
        except BinoptError as failure:
            self.record.doubt(failure.finding.span or self.scope.span, failure.finding.message, self._plan.root)
        except RecursionError:
            self.record.doubt(self.scope.span, "the CMake code is nested too deeply", self._plan.root)
        return self.record

    def execute(self, command: Command) -> bool:
        name = command.name
        if name in self.scope.functions:
            return self._call(command, name)
        return self._built_in(command, name)

    def _built_in(self, command: Command, name: str) -> bool:
        if control := self._control.get(name):
            return control(command)
        if name in ("add_library", "set_property") and "op_host_aclnn" in command.text:
            self._note(command, "target_sources")
        elif handler := HANDLERS.get(name):
            self._assign(command, partial(handler, self.scope))
        elif effect := self._effects.get(name):
            self._assign(command, effect)
        elif name in self._inert or (cann.STOCK.fullmatch(name) and name not in _RECORDED):
            pass
        elif self._is_recorded(name):
            self._note(command, name)
        elif name.startswith("_") and (name[1:] in self.scope.functions):
            return self._built_in(command, name[1:])
        else:
            words = tuple(word for way in self.scope.ways(command) for word in way)
            if name == "fetchcontent_makeavailable" and all(map(cann.THIRD_PARTY.fullmatch, words)):
                return True
            reason = f"the CMake command {name}() is not defined in the project, or not followed"
            defined_elsewhere = name not in ("cmake_language", "block", "variable_watch", "subdirs")
            self.record.doubt(command.span, reason, self.scope.directory, words if defined_elsewhere else None)
        return True

    def _is_recorded(self, name: str) -> bool:
        is_listed = name in _RECORDED or name in cann.HOST_COMMANDS or name == "target_sources"
        return is_listed or bool(cann.OWN_MODULES.fullmatch(name))

    def _note(self, command: Command, name: str) -> None:
        scope = self.scope
        if command.name == "target_sources" and command.tokens:
            targets = {word for way in scope.each_way(lambda: scope.expand(command.tokens[0])) for word in way[:1]}
            if not any(cann.ACLNN_TARGET.fullmatch(each) or not known_parts(each)[-1] for each in targets):
                return
        ways = tuple(way[command.name == "set_property" :] for way in scope.ways(command))
        if name == cann.OWN_KERNEL and scope.values("CMAKE_CURRENT_SOURCE_DIR") != (scope.directory,):
            reason = "CMAKE_CURRENT_SOURCE_DIR is changed, so this may set up another operator's kernel"
            self.record.doubt(command.span, reason, self._plan.root)
        if name == cann.LIST_GENERATOR:
            ways = tuple((value or "",) for value in scope.values("BISHENG_FLAGS"))
        visit = self.record.visits[scope.directory]
        self.record.calls[Call(name, ways, command.span, scope.directory, self.certain, visit)] = None

    def _assign(self, command: Command, handler: Callable[[list[str]], Assignments]) -> None:
        scope = self.scope

        def work() -> Assignments:
            words = scope.words(command)
            try:
                return handler(words)
            except (LookupError, ValueError):
                return forget(command.name, scope, words)

        ways = scope.assignments(work, brief=command.name in HANDLERS)
        scope.assign(ways)
        for way in ways:
            for name, value in way.items():
                if value and cann.WATCHED.fullmatch(name):
                    self.record.calls[Call("set", ((name, value),), command.span, scope.directory, False)] = None

    def _install(self, words: list[str]) -> Assignments:
        return self.disk.install(words) if self._in_operator(self.scope.directory) else {}

    def _call(self, command: Command, name: str) -> bool:
        """CANN's commands are taken at their documented meaning. A project's copy is run if it does more."""
        functions = calls.definitions(self, name)
        if name == cann.ALTERNATIVE_BUILD:
            self.record.trust(command.span, "ENABLE_ASC_BUILD is off")
            return True
        if not functions or (name not in cann.HOST_COMMANDS and self._is_recorded(name)) or cann.STOCK.fullmatch(name):
            self._built_in(command, name)
            functions = [each for each in functions if self._does_more(each, name)]
        if not any(map(self._matters, functions)):
            return True
        return self.one_of([partial(calls.call, self, function, command) for function in functions])

    def _does_more(self, function: Function, name: str) -> bool:
        reached = self._reach.of(function.command, self.scope)
        if name == cann.OWN_KERNEL and (option := _first_option(self._tree, function.command)):
            self.record.doubt(option, f"this copy of {name}() has options of its own", self.scope.directory)
        if cann.ALTERNATIVE_BUILD in reached:
            self.record.trust(self.scope.span, "ENABLE_ASC_BUILD is off")
        if name == "add_ops_compile_options":
            return not _only_passes_on(self._tree, function.command)
        if "file" in reached and _writes_option(self._tree, function.command):
            return True
        return f"_{name}" in reached or not reached.isdisjoint(cann.ANY_KERNEL_COMMAND)

    def _matters(self, function: Function) -> bool:
        if function.command.name == "macro":
            return True
        functions = self.scope.functions
        others = self._reach.of(function.command, self.scope) - (cann.LOCAL - {"install"}) - self._inert
        return any(name in _RECORDED or name not in functions or cann.OWN_MODULES.fullmatch(name) for name in others)


@remembered
def _only_passes_on(tree: SourceTree, block: Command) -> bool:
    """Whether a copy of `add_ops_compile_options` is like CANN's, which adds nothing to its arguments."""
    commands = list(flatten(block.body))
    variables = {name for command in commands for name in re.findall(r"\$\w*\{(\w*)", command.text)}
    plain = {"cmake_parse_arguments", "if", "return", "execute_process", "file", "message"}
    known = all(map(cann.OPTIONS_VARIABLE.fullmatch, variables)) and all(each.name in plain for each in commands)
    return known and not _first_option(tree, block)


@remembered
def _first_option(tree: SourceTree, block: Command) -> Span | None:
    return next((command.span for command in flatten(block.body) if _OPTION.search(command.text)), None)


@remembered
def _writes_option(tree: SourceTree, block: Command) -> bool:
    return any(command.name == "file" and _OPTION.search(command.text) for command in flatten(block.body))
