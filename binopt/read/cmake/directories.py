"""Entering directories, and postponing the loops that enter many."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ...base.findings import Span
from ..files.cache import SourceTree, remembered
from ..files.folders import entries
from ..files.layout import OPERATOR_PARTS
from . import cann
from .disk import BUILD_DIRECTORY, Disk
from .effects import Reach
from .flow import Flow
from .record import Postponed, Record
from .scope import Scope
from .scripts import Scripts
from .state import Snapshot
from .survey import calls_command, far_reaching
from .syntax import Command, flatten
from .values import MARK, may_equal, unknown

_MOST_RUN_AT_ONCE = 4  # directories in one loop; a longer one is postponed
_SETTING_NOTHING = frozenset({"if", "message", "add_subdirectory"})
_NEVER_POSTPONED = cann.ANY_KERNEL_COMMAND | {*cann.PROGRAMS, "file", "configure_file", "install", "include"}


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


class Directories(Flow):
    def __init__(self, tree: SourceTree, plan: Plan, start: Snapshot, record: Record) -> None:
        scope = Scope(start, Span(os.path.join(plan.root, "CMakeLists.txt")))
        super().__init__(scope, Disk(tree, plan.root, scope, record))
        self._tree, self._plan, self.record = tree, plan, record
        self._reach, self._scripts = _reach(tree), Scripts(tree, plan.root, self, record)
        self._rehearsing = 0  # in a postponed loop, which is run only for its effect on variables
        self._entered: list[str] = []

    def _foreach(self, block: Command) -> bool:
        scope = self.scope
        ways = list(dict.fromkeys(scope.each_way(lambda: self.loop_items(block))))
        variable, lists = ways[0][0], [way[1:] for way in ways]
        scope.spend(sum(map(len, lists)) >> 4)
        before = scope.variables.get(variable, (None,))
        if None in before:  # by the project's policies, it is unset or empty after the loop
            before = scope.union((*before, ""))
        loop = self._postpone if self._may_postpone(block, lists) else self.iterate
        return self.until("break", partial(loop, block, variable, lists), {variable: before})

    def _may_postpone(self, block: Command, lists: Sequence[Sequence[str]]) -> bool:
        if max(map(len, lists)) <= _MOST_RUN_AT_ONCE:
            return False
        reached = self._reach.of(block, self.scope)
        if "add_subdirectory" not in reached or not reached.isdisjoint(_NEVER_POSTPONED):
            return False
        return all(
            item in self.record.listed or item.startswith("/") or MARK in item for items in lists for item in items
        )

    def _postpone(self, block: Command, variable: str, lists: Sequence[Sequence[str]]) -> bool:
        scope, eager = self.scope, _eager_names(self._tree, self._plan.root)
        if not self._reach.of(block, scope) <= _SETTING_NOTHING:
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
                    may_be_meant = may_equal(path, other) and other not in self.record.visits
                    if may_be_meant and not calls_command(self._tree, other, "project"):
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
