"""Runs CMake code on known and unknown values, and records what concerns operators."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ....base.findings import BinoptError, Label, Span
from ..layout import OPERATOR_PARTS
from ..tree import SourceTree, remembered
from . import calls, cann
from .files import BUILD_DIRECTORY, Disk
from .flow import Flow, Step
from .reach import Function, Reach
from .record import Call, Doubt, Postponed, Record
from .scope import Assignments, Scope
from .scripts import Scripts
from .state import Snapshot
from .strings import forget
from .surroundings import entries
from .survey import far_reaching
from .syntax import Command, flatten
from .values import MARK, known_parts, may_equal, unknown
from .variables import HANDLERS

_RECORDED = (
    cann.KERNEL_COMMANDS | cann.COMPILING_COMMANDS | cann.GENERATING_COMMANDS | {cann.OWN_KERNEL, cann.LIST_GENERATOR}
)
_KERNEL = cann.KERNEL_COMMANDS | {cann.OWN_KERNEL}
_PROGRAMS = ("execute_process", "add_custom_command", "add_custom_target")
_MOST_RUN_AT_ONCE = 4  # directories in one loop; a longer one is postponed


class Plan(NamedTuple):
    """What to evaluate."""

    root: str
    host: bool = False  # record the options of the host's compiler too


@remembered
def _reach(tree: SourceTree) -> Reach:
    return Reach()


@remembered
def _eager_names(tree: SourceTree, root: str) -> frozenset[str]:
    """Of the directories that are never postponed."""
    return (
        frozenset(name for path in far_reaching(tree, root) for name in path[len(root) + 1 :].split("/"))
        | OPERATOR_PARTS
    )


class Machine(Flow):
    def __init__(self, tree: SourceTree, plan: Plan, start: Snapshot, record: Record) -> None:
        scope = Scope(start, Span(os.path.join(plan.root, "CMakeLists.txt")))
        super().__init__(scope, Disk(tree, plan.root, scope, record))
        self._tree, self._plan, self.record = tree, plan, record
        self._reach, self._scripts = _reach(tree), Scripts(tree, plan.root, self, record)
        self._rehearsing = 0  # in a postponed loop, which is run only for its effect on variables
        self._entered: list[str] = []
        self._inert = cann.INERT - cann.HOST_COMMANDS if plan.host else cann.INERT
        self._control: dict[str, Callable[[Command], bool]] = {
            "if": self.branch, "foreach": self._foreach, "while": self.loop_while,
            "return": self.leave, "break": self.leave, "continue": self.leave,
            "function": partial(calls.define, self), "macro": partial(calls.define, self),
            "include": self._scripts.include, "include_guard": self._scripts.guard,
            "find_package": self._scripts.find_package, "add_subdirectory": self._add_subdirectory,
        }  # fmt: skip
        self._effects = {"file": self.disk.file, "configure_file": self.disk.configure_file, "install": self._install}
        self._effects |= dict.fromkeys(_PROGRAMS, self.disk.program)

    def evaluate(self, step: Step) -> Record:
        """Code that cannot be followed to its end is a doubt for all that it could have done."""
        try:
            self.until("return", step)
        except BinoptError as failure:
            self.record.doubts[
                Doubt(failure.finding.span or self.scope.span, failure.finding.message, self._plan.root)
            ] = None
        return self.record

    def execute(self, command: Command) -> bool:
        name = command.name
        if name in self.scope.functions:
            return self._call(command, name)
        return self._built_in(command, name)

    def _built_in(self, command: Command, name: str) -> bool:
        if control := self._control.get(name):
            return control(command)
        if handler := HANDLERS.get(name):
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
            self.record.doubts[
                Doubt(command.span, reason, self.scope.directory, words if defined_elsewhere else None)
            ] = None
        return True

    def _is_recorded(self, name: str) -> bool:
        return (
            name in _RECORDED
            or name == "target_sources"
            or name in cann.HOST_COMMANDS
            or bool(cann.OWN_MODULES.fullmatch(name))
        )

    def _note(self, command: Command, name: str) -> None:
        scope = self.scope
        if name == "target_sources" and command.tokens:
            targets = {word for way in scope.each_way(lambda: scope.expand(command.tokens[0])) for word in way[:1]}
            if not any(cann.ACLNN_TARGET.fullmatch(each) or not known_parts(each)[-1] for each in targets):
                return
        ways = tuple(scope.ways(command))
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
                return forget(scope, command.name, words)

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
            self.record.trusted[Label(command.span, "ENABLE_ASC_BUILD is off")] = None
            return True
        if not functions or (name not in cann.HOST_COMMANDS and self._is_recorded(name)) or cann.STOCK.fullmatch(name):
            self._built_in(command, name if functions else name.lstrip("_"))
            functions = [each for each in functions if self._does_more(each, name)]
        if not any(map(self._matters, functions)):
            return True
        ways = self.scope.ways(command)
        return self.one_of([partial(calls.call, self, function, ways) for function in functions])

    def _does_more(self, function: Function, name: str) -> bool:
        reached = self._reach.of(function.command, self.scope.functions)
        if name == cann.OWN_KERNEL and (option := _first_option(self._tree, function.command)):
            self.record.doubts[Doubt(option, f"this copy of {name}() has options of its own", self.scope.directory)] = (
                None
            )
        if cann.ALTERNATIVE_BUILD in reached:
            self.record.trusted[Label(self.scope.span, "ENABLE_ASC_BUILD is off")] = None
        if name == "add_ops_compile_options":
            return not _only_passes_on(self._tree, function.command)
        return f"_{name}" in reached or not reached.isdisjoint(_KERNEL)

    def _matters(self, function: Function) -> bool:
        if function.command.name == "macro":
            return True
        functions = self.scope.functions
        others = self._reach.of(function.command, functions) - cann.LOCAL - self._inert
        return any(name in _RECORDED or name not in functions or cann.OWN_MODULES.fullmatch(name) for name in others)

    def _foreach(self, block: Command) -> bool:
        scope = self.scope
        ways = list(dict.fromkeys(scope.each_way(lambda: self.loop_items(block))))
        variable, lists = ways[0][0], [way[1:] for way in ways]
        scope.spend(sum(map(len, lists)) >> 4)
        before = scope.variables.get(variable)
        loop = self._postpone if self._may_postpone(block, lists) else self.iterate
        reached = self.until("break", partial(loop, block, variable, lists))
        scope.write(scope.variables, variable, before or (None,))
        return reached

    def _may_postpone(self, block: Command, lists: Sequence[Sequence[str]]) -> bool:
        if max(map(len, lists)) <= _MOST_RUN_AT_ONCE:
            return False
        reached = self._reach.of(block, self.scope.functions)
        if "add_subdirectory" not in reached or not reached.isdisjoint((*_KERNEL, *self._effects, "include")):
            return False
        return all(
            item in self.record.listed or item.startswith("/") or MARK in item for items in lists for item in items
        )

    def _postpone(self, block: Command, variable: str, lists: Sequence[Sequence[str]]) -> bool:
        scope, eager = self.scope, _eager_names(self._tree, self._plan.root)
        self._rehearsing += 1
        self.repeat(partial(self.turn, block, variable, unknown(block.span, "the directory is one of many")))
        self._rehearsing -= 1
        waiting: dict[str, list[str]] = {}
        for item in () if self._rehearsing else dict.fromkeys(item for items in lists for item in items):
            name, turn = _directory_name(item), partial(self.turn, block, variable, item)
            if name not in eager and MARK not in item:
                waiting.setdefault(name, []).append(item)
            elif not (
                turn() if name in OPERATOR_PARTS and all(item in items for items in lists) else self.perhaps(turn)
            ):
                return False
        if waiting and not any(OPERATOR_PARTS.intersection(items) for items in lists):
            text = " ".join(command.text for command in flatten(block.body))
            names = re.findall(rf"\$\{{(\w+)\}}/\$\{{{re.escape(variable)}\}}", text)
            parents = {name: values for name in names if len(values := scope.variables.get(name, ())) > 1}
            self.record.postponed.append(
                Postponed(block, variable, scope.snapshot(), scope.macro, waiting, parents, {})
            )
        return True

    def _add_subdirectory(self, command: Command) -> bool:
        scope = self.scope
        named = {way[0] for way in scope.ways(command) if way} if not self._rehearsing else ()
        steps = []
        for path in sorted({self._scripts.absolute(word) for word in named}):
            if MARK in path:
                self.record.open_scopes[path] = scope.snapshot()
                for other in sorted(far_reaching(self._tree, self._plan.root)):
                    if may_equal(path, other) and other not in self.record.visits:
                        self.perhaps(partial(self.enter, other))
            elif self._scripts.is_directory_to_enter(path) and path not in self._entered:
                steps.append(partial(self.enter, path, conditional="op_kernel" in command.text))
        return self.one_of(steps) if steps else True

    def enter(self, folder: str, conditional: bool = False) -> bool:
        """The conditions under which an operator is built at all do not make its own commands uncertain."""
        scope, record = self.scope, self.record
        inside = conditional or (folder.startswith(scope.directory + "/") and self._in_operator(scope.directory))
        outer = self.branches, self.exits, scope.macro
        self.branches, self.exits, scope.macro = int(inside and not self.certain), [], {}
        self._entered.append(folder)
        record.visits[folder] += 1
        with self.inner_scope():
            built = os.path.join(self._plan.root, BUILD_DIRECTORY) + folder.removeprefix(self._plan.root)
            scope.variables |= {
                "<directory>": (folder,),
                "CMAKE_CURRENT_SOURCE_DIR": (folder,),
                "CMAKE_CURRENT_BINARY_DIR": (built,),
            }
            self._scripts.run_directory(folder)
            if os.path.basename(folder) not in OPERATOR_PARTS:
                record.scopes[folder] = Snapshot(scope.variables, scope.shared, scope.functions)
        self._entered.pop()
        self.branches, self.exits, scope.macro = outer
        return True

    def _in_operator(self, folder: str) -> bool:
        return os.path.basename(folder) in OPERATOR_PARTS or not OPERATOR_PARTS.isdisjoint(entries(self._tree, folder))


def _directory_name(item: str) -> str:
    """Of the operator or group that an item such as `a/b` or `a/b/op_host/CMakeLists.txt` stands for."""
    *above, name = item.removesuffix("/CMakeLists.txt").rstrip("/").split("/")
    return above[-1] if above and name in OPERATOR_PARTS else name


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
    pattern = re.compile(r"(?<![\w-])-(?:[DIU]|include|imacros)")
    return next((command.span for command in flatten(block.body) if pattern.search(command.text)), None)
