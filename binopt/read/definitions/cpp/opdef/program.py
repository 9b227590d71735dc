"""Run one preprocessed file: its start-up code, then the constructor of each operator that it registers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from .....base.findings import Span
from ..evaluate import expressions, statements
from ..evaluate.builders import Config, Definition
from ..evaluate.calls import call, construct
from ..evaluate.declarations import REGISTRATIONS, Index
from ..evaluate.machine import Budget, Language, Machine
from ..evaluate.scopes import Class, Scope, Variable
from ..evaluate.typenames import base_type, complete
from ..evaluate.values import Cell, Instance, expect, read
from ..evaluate.variables import static_place
from ..faults import Fault, Stuck
from ..preprocess.unit import Gap, Unit
from ..source import WORD
from ..syntax import Syntax, field, syntax_error
from .operators import Built, build
from .outcome import Outcome
from .prelude import global_namespace
from .refusals import LITERALS, hidden_operator, refusal, unread_header

_LANGUAGE = Language({**expressions.RULES, **statements.RULES}, construct)
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl")
_REGISTRATION = re.compile(rf"\b({'|'.join(REGISTRATIONS)})\s*\(\s*(\w*)")
_DERIVED = re.compile(r"\b(?:class|struct)\s+(\w+)\b[\w\s]{0,99}:[\w\s:]{0,99}\bOpDef\b")


class _Entry(NamedTuple):
    """An operator to construct: from the argument of its OP_ADD, or from a class that has none."""

    name: str
    source: Node | Class
    scope: Scope
    offset: int


def run(unit: Unit, budget: Budget) -> Outcome:
    outcome = Outcome(unit)
    if "OpDef" not in unit.text and not any(name in unit.text for name in REGISTRATIONS):
        outcome.findings += hidden_operator(unit)
        return outcome
    try:
        _Program(unit, budget, outcome).run()
    except (Fault, RecursionError) as fault:
        outcome.built.clear()
        outcome.findings.append(refusal(unit, fault, None))
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as cause:
        # The rules assume C++ that compiles. Code that does not must not stop the reading of other files.
        outcome.built.clear()
        outcome.findings.append(refusal(unit, Stuck(f"the code seems to be ill-formed ({cause!r})"), None))
    return outcome


class _Program:
    def __init__(self, unit: Unit, budget: Budget, outcome: Outcome) -> None:
        self._unit, self._outcome = unit, outcome
        syntax = Syntax(unit.text)
        self._index = Index(unit.text, global_namespace())
        for part in syntax.parts():
            self._index.add_part(part)
        self._m = Machine(syntax, self._index, _LANGUAGE, budget)

    def run(self) -> None:
        entries = {entry.name: entry for entry in reversed(list(self._registered()))}  # the first one counts
        lost = self._lost()
        if not entries and not lost:
            entries = {entry.name: entry for entry in reversed(self._unregistered())}
        if gap := self._gap():
            self._outcome.findings += (unread_header(gap, name or None) for name in {**entries, **lost} or [""])
            return
        for name, fault in lost.items():
            entries.pop(name, None)
            self._refuse(name, fault)
        self._start_up()
        for entry in reversed(entries.values()):
            if built := self._construct(entry):
                self._outcome.built[entry.name] = built
        for name in list(self._outcome.built) if self._m.uses_shared_state else ():
            again = self._construct(entries[name])
            if again is None or again.operator != self._outcome.built[name].operator:
                del self._outcome.built[name]
                if again is not None:
                    reason = "it comes out differently each time that it is constructed"
                    self._refuse(name, Stuck(reason, entries[name].offset))
        self._register_for_others({*entries, *lost})
        self._note_names()

    def _gap(self) -> Gap | None:
        """A header that was not read, where it would be part of a function, a class or a list."""
        by_offset = {gap.offset: gap for gap in reversed(self._unit.missing)}
        return next((gap for at, gap in sorted(by_offset.items()) if self._m.syntax.is_inside_declaration(at)), None)

    def _register_for_others(self, own: set[str]) -> None:
        for name in dict.fromkeys(self._m.text(nodes[0]) for nodes, _ in self._arguments("REGISTER_OP_AICORE_CONFIG")):
            if name not in own:
                try:
                    empty = Definition(Class(None, "OpDef", None), [name])
                    span = Span(self._unit.main.path)
                    self._outcome.registered[name] = build(self._unit, span, empty, self._configs(name))
                except Fault as fault:
                    self._refuse(name, fault)

    def _note_names(self) -> None:
        index, outcome = self._index, self._outcome
        outcome.called = self._m.called
        for name, nodes in index.definitions.items():
            if any(node.type == "function_definition" for node in nodes):
                outcome.defined.add(name)
        outcome.variables = {one.name for one in index.variables if one.place and not one.is_constant}

    def _refuse(self, name: str, fault: BaseException) -> None:
        self._outcome.findings.append(refusal(self._unit, fault, name or None))

    def _arguments(self, macro: str) -> Iterator[tuple[list[Node], Scope]]:
        for name, node, scope in self._index.registrations:
            if name == macro and (nodes := field(node, "arguments").named_children):
                yield nodes, scope

    def _registered(self) -> Iterator[_Entry]:
        for nodes, scope in self._arguments("OP_ADD"):
            yield _Entry(self._m.text(nodes[0]), nodes[0], scope, nodes[0].start_byte)

    def _lost(self) -> dict[str, Stuck]:
        """Operators whose class or registration stands in code that was not understood."""
        text, lost = self._unit.text, {}
        understood = {node.start_byte for _, node, _ in self._index.registrations}
        for part, fault in self._index.broken:
            for pattern in (_DERIVED, _REGISTRATION):
                names = [match[pattern.groups] for match in pattern.finditer(text, part.start, part.end)]
                if pattern is _REGISTRATION or not understood:
                    lost.update(dict.fromkeys(names, fault))
        if text.count("OP_ADD") + text.count("REGISTER_OP_AICORE") > len(understood):
            for match in _REGISTRATION.finditer(LITERALS.sub(lambda found: " " * len(found[0]), text)):
                if match.start() not in understood:
                    lost.setdefault(match[2], Stuck(f"{match[1]} is not understood in this place", match.start()))
        return lost

    def _unregistered(self) -> list[_Entry]:
        """With no OP_ADD, the file's own classes that derive from OpDef and are no base themselves."""
        if self._unit.main.path.lower().endswith(_HEADERS):
            return []
        classes = [complete(self._m, owner) for owner in list(self._index.classes) if not owner.template]
        bases = {base for owner in classes for base in owner.lineage()[1:]}
        return [
            _Entry(owner.name, owner, owner, owner.node.start_byte)
            for owner in classes
            if owner.node and owner not in bases and any(base.native is Definition for base in owner.lineage())
            if self._unit.span(owner.node.start_byte).path == self._unit.main.path
        ]

    def _start_up(self) -> None:
        """Variables are worked out on first use, except where the order shows: near those that can change."""
        changeable = {variable.name: variable for variable in self._index.variables if not variable.is_constant}
        for variable in list(self._index.variables) if changeable else ():
            reached = [changeable[name] for name in self._reach(variable) & changeable.keys() if name != variable.name]
            if reached and isinstance(fault := static_place(self._m, variable).peek(), Stuck):
                for other in reached:
                    other.place = Cell(fault)
        for part, fault in self._index.broken if changeable else ():
            text = self._unit.text[part.start : part.end]
            for name in changeable.keys() & WORD.findall(text):
                changeable[name].place = Cell(fault)

    def _reach(self, variable: Variable) -> set[str]:
        """The names that the definition of a variable may come to use."""
        found = self._index.words(variable.node)
        pending = list(found - {variable.name})
        while pending:
            for node in self._index.definitions.get(pending.pop(), ()):
                self._m.charge((node.end_byte - node.start_byte) // 8)
                new = self._index.words(node) - found
                found |= new
                pending += new
        return found

    def _construct(self, entry: _Entry) -> Built | None:
        m, unit = self._m, self._unit
        try:
            owner = entry.source
            if isinstance(owner, Node):
                owner = expect((*base_type(m, owner, entry.scope).args, None)[0], Class, "a class")
            made = m.construct(owner, [entry.name])
            definition = made.builder if isinstance(made, Instance) else made
            definition = expect(definition, Definition, "a class that derives from OpDef")
            offsets = ([owner.node.start_byte] if owner.node else []) + [entry.offset]
            spans = [span for span in map(unit.span, offsets) if span.path == unit.main.path]
            span = spans[0] if spans else Span(unit.main.path)
            return build(unit, span, definition, self._configs(definition.name))
        except (Fault, RecursionError) as fault:
            if isinstance(fault, Fault) and fault.offset is None:
                fault.offset = entry.offset
            self._refuse(entry.name, fault)
            return None

    def _configs(self, name: str) -> dict[str, tuple[Config, int]]:
        found = {}
        for nodes, scope in self._arguments("REGISTER_OP_AICORE_CONFIG"):
            if self._m.text(nodes[0]) == name:
                if len(nodes) != 3:
                    raise Stuck("this needs an operator, a SoC and a function", nodes[0].start_byte)
                if fault := syntax_error(nodes[2]):
                    raise fault
                config = read(call(self._m, self._m.value(nodes[2], scope), []))
                found[self._m.text(nodes[1])] = expect(config, Config, "an OpAICoreConfig"), nodes[0].start_byte
        return found
