"""Blocks: a condition that is not known takes both ways, and what follows has the values of both."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from ...base.findings import error
from . import limits
from .conditions import decide
from .disk import Disk
from .scope import Scope
from .state import Changes, Table
from .syntax import Command
from .values import MARK, is_setting, split, taint, unknown

Step = Callable[[], bool]  # returns whether the code after it can be reached


@dataclass
class _Exit:
    """Where return(), break() or continue() goes."""

    kind: str
    mark: int
    macro: Table  # the arguments of the macro whose text it is in
    restored: Table  # the variable of a loop, as it is once the loop is left
    ways: list[Changes] = field(default_factory=list)


class Flow(ABC):
    def __init__(self, scope: Scope, disk: Disk) -> None:
        self.scope, self.disk = scope, disk
        self.branches = 0  # how many unknown conditions the running command is under
        self.exits: list[_Exit] = []
        self._depth = 0

    @property
    def certain(self) -> bool:
        return not self.branches and not any(each.ways for each in self.exits)

    @abstractmethod
    def execute(self, command: Command) -> bool:
        """Returns whether the next command can be reached."""

    def run(self, commands: Sequence[Command]) -> bool:
        scope = self.scope
        self._depth += 1
        if self._depth > limits.DEPTH:
            raise error("limit-exceeded", f"the CMake code is nested more than {limits.DEPTH} deep", scope.span)
        scope.spend(len(commands) + 1)
        reached = True
        for command in commands:
            scope.span = command.span
            if not (reached := self.execute(command)):
                break
        self._depth -= 1
        return reached

    def one_of(self, steps: Sequence[Step]) -> bool:
        if len(steps) == 1:
            return steps[0]()
        scope, ways = self.scope, []
        mark = scope.mark()
        self.branches += 1
        for step in steps:
            if step():
                ways.append(scope.changes(mark))
            scope.undo(mark)
        self.branches -= 1
        if any(ways):
            scope.join(ways)
        return bool(ways)

    def perhaps(self, step: Step) -> bool:
        return self.one_of([step, lambda: True])

    def until(self, kind: str, step: Step, restored: Table | None = None) -> bool:
        """Run a step that the command `kind` leaves."""
        scope = self.scope
        self.exits.append(target := _Exit(kind, scope.mark(), scope.macro, restored or {}))
        reached = step()
        self.exits.pop()
        if target.ways:
            ways = [*target.ways, *([scope.changes(target.mark)] if reached else [])]
            scope.undo(target.mark)
            scope.join(ways)
        self._restore(target)
        return reached or bool(target.ways)

    def _restore(self, left: _Exit) -> None:
        for name, values in left.restored.items():
            self.scope.write(self.scope.variables, name, values)

    def leave(self, command: Command) -> bool:
        for target in reversed(self.exits):
            if target.kind in (command.name, "return"):
                break
            self._restore(target)
        is_lost = command.name == "continue" and target.macro is not self.scope.macro  # a macro does not pass it on
        if target.kind != command.name or command.tokens or is_lost:
            raise error("unreadable-input", f"this {command.name}() is not followed", command.span)
        target.ways.append(self.scope.changes(target.mark))
        return False

    @contextmanager
    def inner_scope(self) -> Iterator[None]:
        mark = self.scope.push()
        yield
        self.scope.pop(mark)

    def branch(self, block: Command) -> bool:
        bodies: list[Sequence[Command]] = []
        for head, body in block.arms:
            self.scope.span = head.span
            holds = head.name == "else" or decide(self.scope, head, self.disk.exists)
            bodies += [] if holds is False else [body]
            if holds:
                break
        else:
            bodies.append(())
        if len(bodies) == 1:
            return self.run(bodies[0])
        built = [body for body in bodies if not _stops_the_build(body)] or bodies
        return self.one_of([partial(self.run, body) for body in built])

    def repeat(self, step: Step, item: str = "") -> bool:
        """Any number of times. A variable that is still changing in the second round becomes unknown.

        A loop over a setting is run once, and what it changes rests on that setting.
        """
        scope = self.scope
        widened = (unknown(scope.span, "a loop of unknown length changes a variable"),)
        seen: Counter[tuple[int, str]] = Counter()
        while True:
            mark = scope.mark()
            self.branches += 1
            ways = [{}, scope.changes(mark)] if step() else [{}]
            self.branches -= 1
            scope.undo(mark)
            changed = [each for each in scope.join(ways) if each[0] is not scope.functions]
            if is_setting(item):
                for table, name in changed:
                    scope.write(table, name, scope.union((*table.get(name, ()), item)))
                return True
            seen.update((id(table), name) for table, name in changed)
            for table, name in changed:
                if seen[id(table), name] > 1:
                    scope.write(table, name, widened)
            if all(seen[id(table), name] > 2 for table, name in changed):
                return True

    def loop_while(self, block: Command) -> bool:
        def rounds() -> bool:
            turn = partial(self.until, "continue", partial(self.run, block.body))
            while holds := decide(self.scope, block, self.disk.exists):
                if not turn():
                    return False
            return holds is False or self.repeat(turn)

        return self.until("break", rounds)

    def turn(self, block: Command, variable: str, item: str) -> bool:
        self.scope.write(self.scope.variables, variable, (item,))
        return self.until("continue", partial(self.run, block.body))

    def iterate(self, block: Command, variable: str, lists: Sequence[Sequence[str]]) -> bool:
        """Over one of the lists. Where they are all parts of the longest, once over that."""
        longest = max(lists, key=len)
        if not all(_is_part(items, longest) for items in lists):
            return self.one_of([partial(self.iterate, block, variable, [items]) for items in lists])
        doubtful = {item for items in lists if len(items) < len(longest) for item in _surplus(longest, items)}
        for item in longest:
            turn = partial(self.turn, block, variable, item)
            if not (self.repeat(turn, item) if MARK in item else self.perhaps(turn) if item in doubtful else turn()):
                return False
        return True

    def loop_items(self, block: Command) -> tuple[str, ...]:
        """The variable of a foreach(), then its items."""
        scope = self.scope
        variable, *words = scope.words(block) or [""]
        if "ZIP_LISTS" in words or (words[:1] == ["IN"] and "LISTS" in words[2:]):
            raise error("unreadable-input", "this form of foreach() is not followed", block.span)
        if words[:1] == ["IN"]:
            at = words.index("ITEMS") if "ITEMS" in words else len(words)
            listed = (item for name in words[2:at] for item in split(scope.read(name) or ""))
            return variable, *listed, *words[at + 1 :]
        if words[:1] != ["RANGE"]:
            return variable, *words
        numbers = [int(word) for word in words[1:] if word.isdecimal() and len(word) < 5]
        start, stop, step = [0, *numbers, 1] if len(numbers) == 1 else [*numbers, 1, 1, 1][:3]
        if len(numbers) < max(1, len(words) - 1) or start > stop or not step:
            return variable, taint(words) or unknown(block.span, "the range of this loop is not followed")
        return variable, *map(str, range(start, stop + 1, step))


def _stops_the_build(body: Sequence[Command]) -> bool:
    """It ends in a fatal error, with nothing before that could leave it."""
    stops = False
    for command in body:
        if command.name not in ("message", "set"):
            return False
        stops |= command.name == "message" and command.text.lstrip().startswith("FATAL_ERROR")
    return stops


def _is_part(items: Sequence[str], whole: Sequence[str]) -> bool:
    rest = iter(whole)
    return all(item in rest for item in items)


def _surplus(whole: Sequence[str], items: Sequence[str]) -> set[str]:
    return set(Counter(whole) - Counter(items))
