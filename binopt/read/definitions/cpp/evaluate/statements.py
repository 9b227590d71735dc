"""A rule for each kind of statement."""

from __future__ import annotations

from collections.abc import Iterable

from tree_sitter import Node

from ..faults import Stuck
from ..syntax import field, only_child
from .calls import Returned
from .conversions import between, bind
from .declarations import declarator
from .machine import Machine, Rule
from .scopes import Scope, Variable
from .typenames import declared_type
from .values import Braces, Cell, Container, Cursor, Instance, Item, Place, Type, expect, integer, truth
from .variables import confine, define_or_defer

_BREAK, _CONTINUE = object(), object()
_STREAMS = ("cout", "cerr", "clog")


def _sequence(m: Machine, nodes: Iterable[Node], scope: Scope) -> object:
    for node in nodes:
        if (jump := m.run(node, scope)) is not None:
            return jump
    return None


def _expression_statement(m: Machine, node: Node, scope: Scope) -> None:
    for expression in node.named_children:
        stream = expression
        while stream.type == "binary_expression":
            stream = field(stream, "left")
        is_output = stream is not expression and m.index.path(stream)[-1] in _STREAMS
        if not (is_output and confine(m, expression, scope, None)):
            m.run(expression, scope)


def _declaration(m: Machine, node: Node, scope: Scope) -> None:
    for variable in m.index.declare(node, scope):
        place = _static(m, variable, scope) if variable.is_static else define_or_defer(m, variable, scope, zero=False)
        _name(m, variable.declarator.name, place, scope)


def _static(m: Machine, variable: Variable, scope: Scope) -> Place:
    key = (variable.node.start_byte, variable.name, *scope.arguments)
    if key not in m.statics:
        m.statics[key] = define_or_defer(m, variable, scope, zero=True)
    m.uses_shared_state = True
    return m.statics[key]


def _name(m: Machine, named: Node | None, place: Place, scope: Scope) -> None:
    """Enter a variable, or the names of a structured binding."""
    if named is None or named.type != "structured_binding_declarator":
        scope.names[m.text(named) if named else ""] = place
        return
    whole, names = place.get(), [m.text(name) for name in named.named_children]
    if isinstance(whole, Instance):
        parts = list(whole.fields.values())
    else:
        container = expect(whole, Container, "a pair, a tuple, an array or a struct")
        parts = [Item(container, index) for index in range(min(len(container.items), len(names) + 1))]
    if len(parts) != len(names):
        raise Stuck("the binding has another number of names than its value has parts")
    scope.names.update(zip(names, parts))


def _condition(m: Machine, clause: Node, scope: Scope) -> object:
    """The value in the parentheses of if, while or switch; what they declare goes into `scope`."""
    if clause.type != "condition_clause":
        return m.value(clause, scope)
    if first := clause.child_by_field_name("initializer"):
        m.run(only_child(first), scope)
    value = field(clause, "value")
    if value.type != "declaration":
        return m.value(value, scope)
    m.run(value, scope)
    return expect(next(reversed(scope.names.values()), None), Place, "a variable").get()


def _if(m: Machine, node: Node, scope: Scope) -> object:
    while node.type == "if_statement":
        scope = Scope(scope)
        if truth(_condition(m, field(node, "condition"), scope)):
            return m.run(field(node, "consequence"), scope)
        otherwise = node.child_by_field_name("alternative")
        if otherwise is None:
            return None
        node = only_child(otherwise)
    return m.run(node, scope)


def _switch(m: Machine, node: Node, scope: Scope) -> object:
    scope = Scope(scope)
    value, cases = integer(_condition(m, field(node, "condition"), scope)), field(node, "body").named_children
    m.charge(len(cases))
    if any(case.type != "case_statement" for case in cases):
        raise Stuck("a statement outside any case is not understood")
    labels = [case.child_by_field_name("value") for case in cases]
    start = next((index for index, label in enumerate(labels) if label and m.value(label, scope) == value), None)
    if start is None:
        start = labels.index(None) if None in labels else len(cases)
    bodies = (case.named_children[label is not None :] for case, label in zip(cases[start:], labels[start:]))
    jump = _sequence(m, (statement for body in bodies for statement in body), scope)
    return None if jump is _BREAK else jump


def _loop(m: Machine, node: Node, scope: Scope) -> object:
    """for, while and do."""
    scope, body = Scope(scope), field(node, "body")
    first, test, update = map(node.child_by_field_name, ("initializer", "condition", "update"))
    if first:
        m.run(first, scope)
    untested = node.type == "do_statement"
    while True:
        inner = Scope(scope)
        if test and not untested and not truth(_condition(m, test, inner)):
            return None
        untested, jump = False, m.run(body, inner)
        if jump is not None and jump is not _CONTINUE:
            return None if jump is _BREAK else jump
        if update:
            m.run(update, scope)


def _range_loop(m: Machine, node: Node, scope: Scope) -> object:
    scope = Scope(scope)
    if first := node.child_by_field_name("initializer"):
        m.run(only_child(first), scope)
    shape, values = declarator(field(node, "declarator")), m.value(field(node, "right"), scope)
    if isinstance(values, Braces):
        values = bind(m, values, Type("auto")).get()
    container = expect(values, Container, "a container")
    wanted, length = declared_type(m, node, shape, scope), len(container.items)
    for item in between(m, Cursor(container, 0), Cursor(container, length)):
        inner = Scope(scope)
        _name(m, shape.name, bind(m, item, wanted), inner)
        jump = m.run(field(node, "body"), inner)
        if jump is not None and jump is not _CONTINUE:
            return None if jump is _BREAK else jump
        if len(container.items) != length:
            raise Stuck("the list changes its length while the loop runs over it")
    return None


def _return(m: Machine, node: Node, scope: Scope) -> object:
    return Returned(m.run(only_child(node), scope) if node.named_child_count else Cell(None))


def _throw(m: Machine, node: Node, scope: Scope) -> object:
    raise Stuck("the definition throws an exception")


def _local_type(m: Machine, node: Node, scope: Scope) -> None:
    m.charge(node.end_byte - node.start_byte)
    m.index.add(node, scope)


_LOCAL_TYPES = (
    "struct_specifier", "class_specifier", "enum_specifier", "alias_declaration", "type_definition",
    "using_declaration", "namespace_alias_definition",
)  # fmt: skip
RULES: dict[str, Rule] = {
    **dict.fromkeys(_LOCAL_TYPES, _local_type),
    **dict.fromkeys(("for_statement", "while_statement", "do_statement"), _loop),
    "compound_statement": lambda m, node, scope: _sequence(m, node.named_children, Scope(scope)),
    "attributed_statement": lambda m, node, scope: m.run(only_child(node), scope),
    "try_statement": lambda m, node, scope: m.run(field(node, "body"), scope),  # a throw stops the reader
    "static_assert_declaration": lambda m, node, scope: None,
    "break_statement": lambda m, node, scope: _BREAK,
    "continue_statement": lambda m, node, scope: _CONTINUE,
    "expression_statement": _expression_statement,
    "declaration": _declaration,
    "if_statement": _if,
    "switch_statement": _switch,
    "for_range_loop": _range_loop,
    "return_statement": _return,
    "throw_statement": _throw,
}
