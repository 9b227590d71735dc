"""From names and type syntax to what they stand for, templates included."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tree_sitter import Node

from ..faults import Stuck
from ..syntax import child_of_type, field, only_child
from .declarations import anonymous, declarator
from .machine import Machine
from .scalars import wrap
from .scopes import Alias, Builtin, Class, Declarator, Scope
from .values import (
    AUTO,
    BOOL,
    C_STRING,
    CHAR,
    FLOAT,
    FUNCTION,
    INT,
    SIZE,
    STRING,
    VOID,
    Cell,
    Place,
    Type,
    integer,
    type_of,
)

PRIMITIVES: dict[str, Type] = {
    **{f"int{bits}_t": Type("int", (bits, True)) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": Type("int", (bits, False)) for bits in (8, 16, 32, 64)},
    **dict.fromkeys(("ssize_t", "ptrdiff_t"), Type("int", (64, True))),
    "size_t": SIZE, "int": INT, "bool": BOOL, "char": CHAR, "float": FLOAT, "double": FLOAT, "void": VOID,
}  # fmt: skip
_SEQUENCES = ("vector", "initializer_list", "deque", "list")
_KEYED = ("map", "set", "unordered_map", "unordered_set")
TEMPLATES = (*_SEQUENCES, *_KEYED, "array", "pair", "tuple", "function", "numeric_limits", "is_same", "is_same_v")
_TEMPLATED = ("template_type", "template_function", "template_method")
_SIMPLE_NAME = re.compile(r"[\w:]+")


def resolve(m: Machine, node: Node, scope: Scope, within: Scope | None = None) -> tuple[object, list[object]]:
    """What a name stands for (None if it is not declared), and the template arguments written after it."""
    m.work(0.25)
    while node.type in ("qualified_identifier", "dependent_name", "dependent_type"):
        if node.type != "qualified_identifier":
            node = only_child(node)
            continue
        outer, node = node.child_by_field_name("scope"), field(node, "name")
        within = _as_scope(m, *resolve(m, outer, scope, within)) if outer else scope.root()
        if within is None:
            return None, []
    arguments = []
    if node.type in _TEMPLATED:
        arguments = [_template_argument(m, item, scope) for item in field(node, "arguments").named_children]
        node = field(node, "name")
    name = m.text(node)
    entity = within.member(name) if within else scope.lookup(name, node.start_byte)
    if isinstance(entity, Stuck):
        raise Stuck(entity.reason, entity.offset)
    return entity, arguments


def undeclared(m: Machine, node: Node) -> Stuck:
    name = m.text(node)
    return Stuck(f"{name if _SIMPLE_NAME.fullmatch(name) else 'a name'} is not declared", node.start_byte)


def _as_scope(m: Machine, entity: object, arguments: list[object]) -> Scope | None:
    if isinstance(entity, Scope) and not (isinstance(entity, Class) and entity.node):
        return entity
    traits = Scope(None)
    match entity, arguments:
        case Builtin("is_same"), [Type() as one, Type() as other]:
            traits.names["value"] = Cell(same_type(one, other))
        case Builtin("numeric_limits"), [Type("int", (bits, signed))]:
            for name, value in (("min", signed << (bits - 1)), ("max", (1 << (bits - signed)) - 1)):
                traits.names[name] = Builtin("limit", value=wrap(value, bits, signed))
        case _:
            named = as_type(m, entity, arguments)
            if named is not None and named.kind in ("class", "enum"):
                owner = named.args[0] if named.kind == "class" else getattr(named.args[0], "scope", None)
                return owner if isinstance(owner, Scope) else None
            if named == STRING:
                traits.names.update(npos=Cell(wrap(-1, 64, False)), size_type=SIZE)
            if named is not None and named.kind in ("vector", "array"):
                traits.names.update(value_type=named.args[0], size_type=SIZE, iterator=AUTO, const_iterator=AUTO)
    return traits


def same_type(one: Type, other: Type) -> bool:
    if one == other and one.kind in ("auto", "float", "function", "pointer"):
        raise Stuck("these types are not told apart")
    return one == other


def _template_argument(m: Machine, node: Node, scope: Scope) -> object:
    """A type or a value; the grammar takes any name for a type."""
    if node.type != "type_descriptor":
        return m.value(node, scope)
    base = field(node, "type")
    if base.type in ("type_identifier", "qualified_identifier"):
        entity, arguments = resolve(m, base, scope)
        if isinstance(entity, Type) and entity.kind == "parameter" and base.end_byte == node.end_byte:
            return entity
        if entity is not None and as_type(m, entity, arguments) is None:
            return m.value(expression(m, node), scope)
    return described(m, node, scope)


def expression(m: Machine, node: Node) -> Node:
    """A node that was parsed as a type, as an expression."""
    m.charge(node.end_byte // 1024)
    return m.syntax.expressions(node.start_byte, node.end_byte)[0]


def as_type(m: Machine, entity: object, arguments: list[object]) -> Type | None:
    if isinstance(entity, Type):
        return entity
    if isinstance(entity, Class):
        if isinstance(enumeration := entity.names.get(""), Type):
            return enumeration
        if entity.template or (arguments and entity.pattern):
            entity = _instantiate(m, entity.pattern or entity, arguments)
        return Type("class", (complete(m, entity),))
    if isinstance(entity, Alias):
        scope = bind_template(m, entity.template, arguments, {}, entity.scope) if entity.template else entity.scope
        return declared_type(m, entity.node, entity.declarator, scope)
    if isinstance(entity, Builtin) and entity.is_type:
        return _standard_type(entity.name, arguments)
    return None


def _standard_type(name: str, arguments: list[object]) -> Type | None:
    ordered = not name.startswith("unordered")
    match name.removeprefix("unordered_"), arguments:
        case "function", _:
            return FUNCTION
        case "pair" | "tuple", _ if all(isinstance(item, Type) and not item.reference for item in arguments):
            return Type("tuple", tuple(arguments))
        case "array", []:
            return Type("array", (AUTO, None))
        case "array", [Type() as element, int() | Type("parameter") as length]:
            return Type("array", (element, int(length) if isinstance(length, int) else length))
        case "map", [Type() as key, Type() as mapped]:
            return Type("map", (Type("tuple", (key, mapped)), ordered))
        case "set", [Type() as element]:
            return Type("set", (element, ordered))
        case _, [] | [Type()] if name in _SEQUENCES:
            return Type("vector", tuple(arguments) or (AUTO,))
    return None


def _instantiate(m: Machine, pattern: Class, arguments: list[object]) -> Class:
    assert pattern.template is not None and pattern.parent is not None
    if pattern.obstacle:
        raise Stuck(pattern.obstacle.reason, pattern.obstacle.offset)
    scope = bind_template(m, pattern.template, arguments, {}, pattern.parent)
    if scope.arguments not in pattern.instances:
        assert pattern.node is not None
        m.charge(pattern.node.end_byte - pattern.node.start_byte)
        made = pattern.instances[scope.arguments] = Class(scope, pattern.name, pattern.node)
        made.pattern, scope.names[pattern.name] = pattern, made
        m.index.add_members(made)
        for node in pattern.outside:
            m.index.add(node, made)
    return pattern.instances[scope.arguments]


def complete(m: Machine, owner: Class) -> Class:
    """Find the bases of a class, which its names are also looked up in."""
    if owner.bases is not None:
        return owner
    owner.bases = []
    if isinstance(owner.parent, Class):
        complete(m, owner.parent)
    clause = child_of_type(owner.node, "base_class_clause") if owner.node else None
    for node in clause.named_children if clause and owner.parent else ():
        if node.type == "access_specifier" or owner.parent is None:
            continue
        try:
            base = base_type(m, node, owner.parent)
            if base.kind != "class" or owner in base.args[0].lineage():
                raise Stuck("this base class is not understood", node.start_byte)
            owner.bases.append(base.args[0])
        except Stuck as fault:
            owner.obstacle = fault
    if sum(len(base.lineage()) for base in owner.bases) >= len(owner.lineage()):
        owner.obstacle = Stuck(f"{owner.name} inherits from one class twice")
    return owner


def template_parameters(m: Machine, template: Node) -> list[tuple[str, Node]]:
    found = []
    for node in template.named_children:
        if "type_parameter" in node.type:
            named = node.child_by_field_name("name") or child_of_type(node, "type_identifier")
        else:
            named = declarator(node.child_by_field_name("declarator")).name
        found.append((m.text(named) if named else "", node))
    return found


def bind_template(
    m: Machine, template: Node, written: Sequence[object], deduced: dict[str, object], outer: Scope
) -> Scope:
    """A scope in which a template's parameters stand for its arguments."""
    scope, parameters = Scope(outer), template_parameters(m, template)
    if len(written) > len(parameters):
        raise Stuck("there are more template arguments than parameters")
    for position, (name, node) in enumerate(parameters):
        default = node.child_by_field_name("default_type") or node.child_by_field_name("default_value")
        if node.type.startswith("variadic") and position < len(written):
            raise Stuck("a written argument for a template parameter pack is not understood")
        if position < len(written) or name in deduced:
            argument = written[position] if position < len(written) else deduced[name]
        elif node.type == "variadic_type_parameter_declaration":
            argument = AUTO
        elif default is None:
            raise Stuck(f"the template parameter {name} cannot be deduced")
        else:
            argument = base_type(m, default, scope) if "type_parameter" in node.type else m.value(default, scope)
        if not isinstance(argument, Type | int):
            raise Stuck("this kind of template argument is not understood")
        scope.names[name] = argument if isinstance(argument, Type) else Cell(argument, constant=True)
        scope.arguments += (argument,)
    return scope


def base_type(m: Machine, node: Node, scope: Scope) -> Type:
    kind = node.type
    if kind == "placeholder_type_specifier":
        return Type("auto", (), "const") if child_of_type(node, "decltype") else AUTO
    if kind == "primitive_type" and (primitive := PRIMITIVES.get(m.text(node))):
        return primitive
    if kind == "sized_type_specifier":
        words = m.text(node).split()
        bits = 8 if "char" in words else 16 if "short" in words else 64 if "long" in words else 32
        return FLOAT if "double" in words else Type("int", (bits, "unsigned" not in words))
    if kind == "decltype" and only_child(node).type == "identifier":
        place = m.run(only_child(node), scope)
        if isinstance(place, Place) and not place.type.reference:
            return type_of(place.get()) if place.type == AUTO else place.type
    if kind in ("struct_specifier", "class_specifier", "enum_specifier"):
        named = node.child_by_field_name("name")
        entity, arguments = resolve(m, named, scope) if named else (scope.lookup(anonymous(node), node.start_byte), [])
    else:
        entity, arguments = resolve(m, node, scope)
    if entity is None:
        raise undeclared(m, node)
    if (found := as_type(m, entity, arguments)) is None:
        raise Stuck("this type is not understood", node.start_byte)
    return found


def described(m: Machine, node: Node, scope: Scope) -> Type:
    """The type of a node with a type and perhaps a declarator: a parameter, or the type in a cast."""
    return declared_type(m, node, declarator(node.child_by_field_name("declarator")), scope)


def declared_type(m: Machine, node: Node, shape: Declarator, scope: Scope) -> Type:
    if any(layer.type.endswith("function_declarator") for layer in shape.layers):
        return FUNCTION
    result = base_type(m, field(node, "type"), scope)
    for layer in shape.layers:
        if layer.type.endswith("pointer_declarator"):
            result = C_STRING if result == CHAR else AUTO if result == AUTO else Type("pointer", (result,))
        elif layer.type.endswith("reference_declarator"):
            constant = layer.children[0].type == "&&" or any(m.text(child) == "const" for child in node.children)
            result = result._replace(reference="const" if constant else "mutable")
        else:
            result = C_STRING if result == CHAR else Type("c_array", (result, _length(m, layer, scope)))
    return result


def _length(m: Machine, layer: Node, scope: Scope) -> object:
    size = layer.child_by_field_name("size")
    if size is None:
        return None
    entity = scope.lookup(m.text(size), size.start_byte)
    return entity if isinstance(entity, Type) else int(integer(m.value(size, scope)))
