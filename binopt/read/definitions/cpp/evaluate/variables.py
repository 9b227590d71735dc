"""Giving variables their values, and carrying on past values that are not known and may not matter."""

from __future__ import annotations

from collections.abc import Sequence

from tree_sitter import Node

from ..faults import Stuck
from ..syntax import field
from .conversions import bind, create, default
from .machine import Machine
from .scopes import Builtin, Class, Overloads, Scope, Variable
from .typenames import declared_type
from .values import AUTO, Braces, Cell, Container, Pack, Place, Type, read

_WRITES = ("assignment_expression", "update_expression", "this", "lambda_expression")


def arguments(m: Machine, nodes: Sequence[Node], scope: Scope) -> list[object]:
    """The results of a list of expressions, with parameter packs spread out."""
    results: list[object] = []
    for node in nodes:
        if node.type == "parameter_pack_expansion":
            pattern = field(node, "pattern")
            results += [m.run(pattern, inner) for inner in unpacked(m, pattern, scope)]
        else:
            results.append(m.run(node, scope))
    return results


def unpacked(m: Machine, pattern: Node, scope: Scope) -> list[Scope]:
    """A scope for each element of the packs that a pattern names."""
    named = ((name, scope.lookup(name, pattern.start_byte)) for name in m.index.words(pattern))
    packs = {name: entity.places for name, entity in named if isinstance(entity, Pack)}
    if len(set(map(len, packs.values()))) != 1:
        raise Stuck("this pack expansion is not understood")
    scopes = []
    for places in zip(*packs.values()):
        scopes.append(Scope(scope))
        scopes[-1].names.update(zip(packs, places))
    return scopes


def initialise(m: Machine, wanted: Type, node: Node | None, scope: Scope, zero: bool, constant: bool = False) -> Place:
    """The place for a variable with this initializer, which may be a list in parentheses."""
    if node is None:
        return Cell(default(m, wanted, zero), wanted, constant)
    if node.type == "parameter_list":
        m.charge(node.end_byte // 1024)
        results = arguments(m, m.syntax.expressions(node.start_byte + 1, node.end_byte - 1), scope)
    elif node.type == "argument_list":
        results = arguments(m, node.named_children, scope)
    else:
        result = m.run(node, scope)
        if wanted.kind == "auto" and isinstance(result, Braces) and len(result.items) == 1:
            is_list = node.prev_sibling is not None and node.prev_sibling.type == "="  # unlike `auto x{1}`
            result = result if is_list else result.items[0]
        return bind(m, result, wanted, constant)
    if len(results) == 1 and (wanted.reference or wanted.kind == "auto"):
        return bind(m, results[0], wanted, constant)
    return Cell(create(m, wanted.plain(), results), wanted, constant)


def define(m: Machine, variable: Variable, scope: Scope, zero: bool) -> Place:
    try:
        wanted = declared_type(m, variable.node, variable.declarator, scope)
        return initialise(m, wanted, variable.declarator.initializer, scope, zero, variable.is_constant)
    except Stuck as fault:
        fault.offset = variable.node.start_byte if fault.offset is None else fault.offset
        raise


def define_or_defer(m: Machine, variable: Variable, scope: Scope, zero: bool) -> Place:
    """Like `define`, but a value that is not known only stops the reader once it is used."""
    try:
        return define(m, variable, scope, zero)
    except Stuck as fault:
        nodes = variable.node.child_by_field_name("type"), variable.declarator.initializer
        if not all(confine(m, node, scope, fault) for node in nodes if node):
            raise
        return Cell(fault, AUTO, variable.is_constant)


def static_place(m: Machine, variable: Variable) -> Place:
    """A variable of a namespace, or a static member."""
    m.uses_shared_state |= not variable.is_constant
    if variable.place is None:
        variable.place = Cell(Stuck(f"{variable.name} is used in its own definition"))
        try:
            only_declared = variable.node.type == "field_declaration" and variable.declarator.initializer is None
            if only_declared and "inline" not in m.index.words(variable.node):
                raise Stuck(f"{variable.name} is defined in another file")
            variable.place = define(m, variable, variable.scope, zero=True)
        except Stuck as fault:
            variable.place = Cell(fault)
    return variable.place


def confine(m: Machine, root: Node, scope: Scope, fault: Stuck | None) -> bool:
    """Whether code that could not be evaluated is out of reach of every builder.

    The variables that it may have changed take `fault` for their value; with None, it is known to change none.
    """
    pending, exposed = [root], []
    while pending:
        node = m.syntax.unfolded(pending.pop())
        m.work(0.25)
        if node.type in _WRITES:
            return False
        if node.type not in ("identifier", "type_identifier", "qualified_identifier"):
            pending += node.named_children
            continue
        entity = scope.find([name.partition("<")[0] for name in m.index.path(node)], node.start_byte)
        if isinstance(entity, Variable) and not entity.is_constant:
            entity = (scope.this.fields.get(entity) if scope.this else None) if entity.is_field else entity.place
            if entity is None:
                return False
        if isinstance(entity, Place):
            if not _is_data(entity.peek()):
                return False
            exposed += [] if isinstance(entity, Cell) and entity.constant else [entity]
        elif _may_write(m, entity, scope):
            return False
    for place in exposed if fault else ():
        if isinstance(value := place.peek(), Container):
            value.items[:] = [fault]  # for references to it
        place.put(fault)
    return True


def _is_data(value: object) -> bool:
    if isinstance(value, Container):
        return all(map(_is_data, value.items))
    return value is None or isinstance(value, int | float | str | Stuck)


def _may_write(m: Machine, entity: object, scope: Scope) -> bool:
    """Whether code behind this name can reach the operator, or a variable that outlives the call."""
    if isinstance(entity, Overloads) and scope.this and isinstance(entity.functions[0].scope, Class):
        return True
    if isinstance(entity, Overloads) or (isinstance(entity, Class) and entity.node):
        return m.uses_shared_state or not all(variable.is_constant for variable in m.index.variables)
    return isinstance(entity, Pack) or (isinstance(entity, Builtin) and entity.owner is not None)


def value_or_fault(m: Machine, node: Node, scope: Scope) -> object:
    """The value of an expression that shapes no table, or the reason why it is not known."""
    try:
        return read(m.run(node, scope))
    except Stuck as fault:
        if not confine(m, node, scope, fault):
            raise
        return fault
