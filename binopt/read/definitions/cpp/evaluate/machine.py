"""The state of one evaluation, and its bounds. The rules of the language are handed in."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tree_sitter import Node

from .....base import limits
from .. import faults
from ..faults import Fault, PastLimit, Stuck
from ..syntax import Syntax
from .declarations import Index
from .scopes import Class, Scope
from .values import Compound, Place

Rule = Callable[["Machine", Node, Scope], object]


class Language(NamedTuple):
    rules: Mapping[str, Rule]  # by node type, for expressions and statements
    construct: Callable[[Machine, Class, Sequence[object], bool], Compound]


class Budget:
    """The steps that are left for a file, over all its readings."""

    def __init__(self) -> None:
        self.steps = float(faults.STEPS)


class Machine:
    def __init__(self, syntax: Syntax, index: Index, language: Language, budget: Budget) -> None:
        self.syntax, self.index, self.text = syntax, index, index.text
        self._rules, self._construct, self._budget = language.rules, language.construct, budget
        self._depth = 0
        self.statics: dict[tuple[object, ...], Place] = {}  # static local variables
        self.uses_shared_state = False  # a variable that outlives a constructor, and can change, was used
        self.called: set[str] = set()  # the names of the functions and constructors that have run
        budget.steps += syntax.size // 4

    def run(self, node: Node, scope: Scope) -> object:
        """An expression gives a value or a Place; a statement gives None, or the jump that leaves it."""
        self._depth += 1
        self._budget.steps -= 1
        try:
            if self._depth > limits.NESTING:
                raise PastLimit(f"calls and expressions are nested more than {limits.NESTING} deep")
            if self._budget.steps < 0:
                self.charge(0)
            rule = self._rules.get(node.type)
            if rule is None:
                raise Stuck(f"this {node.type.replace('_', ' ')} is not understood")
            return rule(self, node, scope)
        except Fault as fault:
            if fault.offset is None:
                fault.offset = node.start_byte
            raise
        finally:
            self._depth -= 1

    def value(self, node: Node, scope: Scope) -> object:
        result = self.run(node, scope)
        if not isinstance(result, Place):
            return result
        value = result.peek()
        if isinstance(value, Stuck):
            raise Stuck(value.reason, node.start_byte if value.offset is None else value.offset)
        return value

    def construct(self, owner: Class, arguments: Sequence[object], braced: bool = False) -> Compound:
        self.work(4)
        return self._construct(self, owner, arguments, braced)

    def work(self, steps: float) -> None:
        self._budget.steps -= steps
        if self._budget.steps < 0:
            raise PastLimit(f"the evaluation takes more than {faults.STEPS:,} steps")

    def charge(self, elements: int) -> None:
        """Account for work on this many elements, before it is done."""
        self.work(elements / faults.ELEMENTS_PER_STEP)

    def copy(self, value: object) -> object:
        if not isinstance(value, Compound):
            return value
        self.charge(value.parts() + faults.ELEMENTS_PER_STEP // 2)
        return value.copy(self.copy)
