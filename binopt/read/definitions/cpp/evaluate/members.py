"""Call expressions and member access: finding what is meant, and handing it its arguments."""

from __future__ import annotations

import re

from tree_sitter import Node

from ..faults import Fault, Stuck
from ..syntax import field
from . import library
from .builders import LISTS, Builder, Call, Config
from .calls import call, invoke, overrider
from .chains import plain_chain
from .conversions import bind, convert, create
from .machine import Machine
from .scopes import Builtin, Overloads, Scope, Variable
from .typenames import as_type, base_type, resolve, undeclared
from .values import Cell, Container, Instance, Item, Place, Type, expect, pointee, read
from .variables import arguments, confine, static_place, value_or_fault

_NAMES = ("identifier", "qualified_identifier", "template_function")
_LOGGING = re.compile(r"(?:std::)?(?:f?printf|puts|assert)|[A-Z_]*LOG_?(?:[DIWE]|DEBUG|INFO|WARN(?:ING)?|ERROR)")
_CASTS = ("static_cast", "const_cast", "dynamic_cast")


def this_field(variable: Variable, this: Instance | None) -> Place:
    if this is None or variable not in this.fields:
        raise Stuck(f"the field {variable.name} does not exist yet")
    return this.fields[variable]


def _object(node: Node, result: object) -> object:
    """What the `.` or `->` of a field expression is applied to."""
    symbol = field(node, "operator").type
    if symbol not in (".", "->"):
        raise Stuck("pointers to members are not understood")
    return result if symbol == "." else pointee(read(result))


def member(m: Machine, node: Node, scope: Scope) -> object:
    target, name = read(_object(node, m.run(field(node, "argument"), scope))), m.text(field(node, "field"))
    if isinstance(target, Container) and target.type.kind == "tuple" and name in ("first", "second"):
        return Item(target, int(name == "second"))
    variable = target.type.args[0].member(name) if isinstance(target, Instance) else None
    if not isinstance(variable, Variable) or not isinstance(target, Instance):
        raise Stuck(f"the member {name} is not known")
    return this_field(variable, target) if variable.is_field else static_place(m, variable)


def call_chain(m: Machine, node: Node, scope: Scope) -> object:
    """`a.b().c()`, from the left and without recursion, since chains are long."""
    if (plain := plain_chain(m, node, scope)) is not None:
        return plain
    links, node = [], m.syntax.unfolded(node)
    while node.type == "call_expression" and (callee := field(node, "function")).type == "field_expression":
        links.append((callee, field(node, "arguments")))
        node = field(callee, "argument")
    result = _plain_call(m, node, scope) if node.type == "call_expression" else m.run(node, scope)
    for callee, given in reversed(links):
        try:
            result = _method(m, _object(callee, result), callee, given, scope)
        except Fault as fault:
            fault.offset = field(callee, "field").start_byte if fault.offset is None else fault.offset
            raise
    return result


def _plain_call(m: Machine, node: Node, scope: Scope) -> object:
    callee, given = field(node, "function"), field(node, "arguments")
    if callee.type == "primitive_type":
        return create(m, base_type(m, callee, scope), arguments(m, given.named_children, scope))
    if callee.type not in _NAMES:
        return call(m, m.value(callee, scope), arguments(m, given.named_children, scope))
    entity, written = resolve(m, callee, scope)
    if entity is None and m.text(callee).partition("<")[0].strip() in _CASTS and len(written) == 1:
        entity, written = written[0], []
    if entity is None:
        if _LOGGING.fullmatch(m.text(callee)) and confine(m, given, scope, None):
            return Cell(undeclared(m, callee))
        raise undeclared(m, callee)
    if isinstance(entity, Builtin) and entity.owner:
        builder = expect(scope.this and scope.this.builder, Builder, "an object")
        return _build(m, builder, Call(entity.name, callee.start_byte, given.start_byte, given.end_byte), given, scope)
    results = arguments(m, given.named_children, scope)
    if isinstance(entity, Overloads):
        if scope.this and callee.type == "identifier":
            entity = overrider(entity, scope.this)
        return invoke(m, entity, results, scope.this, written, node.start_byte)
    if wanted := as_type(m, entity, written):
        return _make(m, wanted, results)
    if isinstance(entity, Builtin):
        return library.function(m, entity.name, results, written) if entity.value is None else entity.value
    return call(m, m.value(callee, scope), results)


def _make(m: Machine, wanted: Type, results: list[object]) -> object:
    if wanted.kind == "void":
        return None
    return bind(m, results[0], wanted) if wanted.reference and len(results) == 1 else create(m, wanted, results)


def _method(m: Machine, result: object, callee: Node, given: Node, scope: Scope) -> object:
    m.work(1)
    target, named = read(result), field(callee, "field")
    name = m.text(named)
    if isinstance(target, Instance):
        qualified = named.type == "qualified_identifier"
        entity, written = resolve(m, named, scope, None if qualified else target.type.args[0])
        if isinstance(entity, Overloads):
            entity = entity if qualified else overrider(entity, target)
            return invoke(m, entity, arguments(m, given.named_children, scope), target, written)
        if isinstance(entity, Variable):
            place = this_field(entity, target) if entity.is_field else static_place(m, entity)
            return call(m, place.get(), arguments(m, given.named_children, scope))
        if target.builder is None:
            raise Stuck(f"the member {name} is not known")
        target, name = target.builder, entity.name if isinstance(entity, Builtin) else name
    if isinstance(target, Builder):
        where = Call(name, field(callee, "operator").start_byte, given.start_byte, given.end_byte)
        return _build(m, target, where, given, scope)
    return library.method(m, result, name, arguments(m, given.named_children, scope))


def _build(m: Machine, builder: Builder, where: Call, given: Node, scope: Scope) -> Place:
    nodes = given.named_children
    values: list[object]
    if where.name in LISTS and where.name in builder.shaping:
        values = [convert(m, m.value(node, scope), LISTS[where.name][1]) for node in nodes]
    elif where.name in builder.shaping:
        values = [_config_copy(m, m.value(node, scope)) for node in nodes]
    elif where.name.startswith("Set"):  # functions, which run long after the table is made
        values = []
    else:
        values = [m.copy(value_or_fault(m, node, scope)) for node in nodes]
    return Cell(builder.call(where, values))


def _config_copy(m: Machine, value: object) -> object:
    builder = value.builder if isinstance(value, Instance) else value
    return m.copy(builder) if isinstance(builder, Config) else value
