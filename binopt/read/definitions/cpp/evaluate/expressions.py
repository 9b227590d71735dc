"""A rule for each kind of expression."""

from __future__ import annotations

from tree_sitter import Node

from ..faults import Stuck
from ..syntax import child_of_type, field, only_child
from . import library, scalars
from .conversions import assign, bind, convert, create
from .declarations import Enumerator, declarator
from .machine import Machine, Rule
from .members import call_chain, member, this_field
from .scopes import Builtin, Class, Function, Namespace, Overloads, Scope, Variable
from .typenames import as_type, base_type, described, resolve, same_type, undeclared
from .values import (
    ARRAYS,
    AUTO,
    Braces,
    Cell,
    Cursor,
    Instance,
    Item,
    Pack,
    Place,
    Pointer,
    Type,
    expect,
    integer,
    pointee,
    read,
    truth,
    type_of,
)
from .variables import arguments, static_place, unpacked

_SHORT_CIRCUITS = {"&&": False, "and": False, "||": True, "or": True}  # the left value that decides
_SIZES = {"enum": 4, "c_string": 8, "pointer": 8, "bool": 1, "char": 1}


def _name(m: Machine, node: Node, scope: Scope) -> object:
    entity, written = resolve(m, node, scope)
    match entity, written:
        case Place() | Overloads(), []:
            return entity
        case Variable() as variable, []:
            return this_field(variable, scope.this) if variable.is_field else static_place(m, variable)
        case Enumerator() as one, []:
            return one.kind((integer(m.value(one.base, one.scope)) if one.base else 0) + one.offset)
        case Builtin("is_same_v"), [Type() as first, Type() as second]:
            return same_type(first, second)
        case None, _:
            raise undeclared(m, node)
    raise Stuck("this name is not understood as a value")


def _character(m: Machine, node: Node, scope: Scope) -> object:
    text = scalars.string(m.text(node)) or "\0"
    if len(text) != 1 or not text.isascii():
        raise Stuck("this character is not understood")
    return scalars.Char(ord(text))


def _string(m: Machine, node: Node, scope: Scope) -> object:
    m.charge(node.end_byte - node.start_byte)
    return scalars.string(m.text(node))


def _concatenated(m: Machine, node: Node, scope: Scope) -> object:
    return "".join(expect(m.value(part, scope), str, "a string") for part in node.named_children)


def _this(m: Machine, node: Node, scope: Scope) -> object:
    return Pointer(Cell(expect(scope.this, Instance, "an object")))


def _braces(m: Machine, node: Node, scope: Scope) -> object:
    if (literal := m.syntax.literals.get(node.start_byte)) is not None:
        return Braces(literal)
    items = node.named_children
    if items and all(item.type == "initializer_pair" for item in items):
        names = tuple(m.text(field(item, "designator")).lstrip(". ") for item in items)
        return Braces([m.value(field(item, "value"), scope) for item in items], names)
    return Braces([read(result) for result in arguments(m, items, scope)])


def _compound_literal(m: Machine, node: Node, scope: Scope) -> object:
    named, braces = field(node, "type"), m.value(field(node, "value"), scope)
    if named.is_missing:
        return braces
    return convert(m, braces, (described if named.type == "type_descriptor" else base_type)(m, named, scope))


def _cast(m: Machine, node: Node, scope: Scope) -> object:
    wanted, result = described(m, field(node, "type"), scope), m.run(field(node, "value"), scope)
    if wanted.kind == "void":
        return None
    return bind(m, result, wanted) if wanted.reference else create(m, wanted, [result])


def _unary(m: Machine, node: Node, scope: Scope) -> object:
    symbol, value = field(node, "operator").type, m.value(field(node, "argument"), scope)
    _refuse_overload(symbol, value, node, scope)
    return not truth(value) if symbol in ("!", "not") else scalars.unary(symbol, value)


def _binary(m: Machine, node: Node, scope: Scope) -> object:
    symbol, first, second = field(node, "operator").type, field(node, "left"), field(node, "right")
    if symbol == "/" and first.type == second.type == "sizeof_expression":
        whole, part = _measured(m, first, scope), _measured(m, second, scope)
        if whole.kind in ARRAYS and whole.args[0] == part:
            return scalars.U64(whole.args[1])
    left = m.value(first, scope)
    if symbol in _SHORT_CIRCUITS:
        return truth(left) if truth(left) == _SHORT_CIRCUITS[symbol] else truth(m.value(second, scope))
    right = m.value(second, scope)
    _refuse_overload(symbol, left if isinstance(left, scalars.Enum) else right, node, scope)
    return library.operate(m, symbol, left, right)


def _refuse_overload(symbol: str, value: object, node: Node, scope: Scope) -> None:
    if isinstance(value, scalars.Enum) and scope.lookup(f"operator{symbol}", node.start_byte):
        raise Stuck(f"the file's own operator{symbol} is not evaluated")


def _assignment(m: Machine, node: Node, scope: Scope) -> object:
    symbol, value = field(node, "operator").type, m.value(field(node, "right"), scope)
    place = expect(m.run(field(node, "left"), scope), Place, "a variable")
    assign(m, place, value if symbol == "=" else library.operate(m, symbol[:-1], place.get(), value))
    return place


def _update(m: Machine, node: Node, scope: Scope) -> object:
    sign = field(node, "operator")
    place = expect(m.run(field(node, "argument"), scope), Place, "a variable")
    old = place.get()
    assign(m, place, library.operate(m, sign.type[0], old, 1))
    return place if sign.start_byte == node.start_byte else old


def _conditional(m: Machine, node: Node, scope: Scope) -> object:
    taken = truth(m.value(field(node, "condition"), scope))
    return m.run(field(node, "consequence" if taken else "alternative"), scope)


def _comma(m: Machine, node: Node, scope: Scope) -> object:
    m.run(field(node, "left"), scope)
    return m.run(field(node, "right"), scope)


def _fold(m: Machine, node: Node, scope: Scope) -> object:
    patterns = node.named_children
    if field(node, "operator").type != "," or len(patterns) != 1:
        raise Stuck("only a fold over the comma is understood")
    return [None, *(m.run(patterns[0], inner) for inner in unpacked(m, patterns[0], scope))][-1]


def _pointer(m: Machine, node: Node, scope: Scope) -> object:
    operand = field(node, "argument")
    if field(node, "operator").type == "*":
        return pointee(m.value(operand, scope))
    result = m.run(operand, scope)
    if isinstance(result, Item):
        return Cursor(result.container, result.position)
    return result if isinstance(result, Overloads) else Pointer(expect(result, Place, "a variable"))


def _subscript(m: Machine, node: Node, scope: Scope) -> object:
    target = m.value(field(node, "argument"), scope)
    return library.subscript(m, target, m.value(only_child(field(node, "indices")), scope))


def _measured(m: Machine, node: Node, scope: Scope) -> Type:
    """The type that `sizeof` is applied to."""
    if written := node.child_by_field_name("type"):
        if written.type == "type_descriptor" and field(written, "type").type != "qualified_identifier":
            return described(m, written, scope)
        operand = field(written, "type")
    else:
        operand = field(node, "value")
    while operand.type == "parenthesized_expression":
        operand = only_child(operand)
    if operand.type in ("identifier", "qualified_identifier"):
        if named := as_type(m, *resolve(m, operand, scope)):
            return named
    elif operand.type not in ("subscript_expression", "pointer_expression", "field_expression"):
        raise Stuck("sizeof is not understood for this operand")
    place = expect(m.run(operand, scope), Place, "a variable")
    if isinstance(place.peek(), str) and not isinstance(place, Item):
        raise Stuck("sizeof is not understood for a string")
    return place.type.plain() if place.type.kind == "int" else type_of(place.get())


def _size(measured: Type) -> int:
    if measured.kind in ARRAYS:
        return _size(measured.args[0]) * integer(measured.args[1])
    if measured.kind == "int":
        return integer(measured.args[0]) // 8
    if measured.kind not in _SIZES or (measured.kind == "enum" and hasattr(measured.args[0], "scope")):
        raise Stuck("the size of this type is not known")
    return _SIZES[measured.kind]


def _sizeof(m: Machine, node: Node, scope: Scope) -> object:
    if child_of_type(node, "..."):
        pack = scope.lookup(m.text(field(node, "value")), node.start_byte)
        return scalars.U64(len(expect(pack, Pack, "a parameter pack").places))
    return scalars.U64(_size(_measured(m, node, scope)))


def _lambda(m: Machine, node: Node, scope: Scope) -> object:
    """References are found through the enclosing scope; copies are made now."""
    inner, body = Scope(scope), field(node, "body")
    copied: set[str] = set()
    shared: set[str] = set()
    for capture in field(node, "captures").named_children:
        before = capture.prev_sibling.type if capture.prev_sibling else ""
        if capture.type == "lambda_capture_initializer":
            wanted = Type("auto", (), "mutable") if m.text(capture).startswith("&") else AUTO
            inner.names[m.text(field(capture, "left"))] = bind(m, m.run(field(capture, "right"), scope), wanted)
        elif capture.type == "identifier":
            (shared if before == "&" else copied).add(m.text(capture))
        elif m.text(capture) == "=":
            m.charge(body.end_byte - body.start_byte)
            copied |= m.index.words(body)
        elif before == "*":
            raise Stuck("a lambda that copies its object is not understood")
    for name in copied - shared - inner.names.keys():
        if place := _local(m, scope, name):
            inner.names[name] = Cell(m.copy(place.peek()), place.type.plain())
    shape = declarator(node.child_by_field_name("declarator"))
    function = Function(node, shape, body, inner, node.child_by_field_name("template_parameters"))
    if inner.names and shape.layers and "mutable" in map(m.text, shape.layers[-1].children):
        raise Stuck("a mutable lambda with copies of its own is not understood")
    return function


def _local(m: Machine, scope: Scope | None, name: str) -> Place | None:
    while scope is not None and not isinstance(scope, Namespace | Class):
        if (entity := scope.names.get(name)) is not None:
            return entity if isinstance(entity, Place) and entity not in m.statics.values() else None
        scope = scope.parent
    return None


RULES: dict[str, Rule] = {
    **dict.fromkeys(("identifier", "qualified_identifier", "template_function"), _name),
    "number_literal": lambda m, node, scope: scalars.number(m.text(node)),
    "true": lambda m, node, scope: True,
    "false": lambda m, node, scope: False,
    "null": lambda m, node, scope: None,
    "char_literal": _character,
    "string_literal": _string,
    "raw_string_literal": _string,
    "concatenated_string": _concatenated,
    "this": _this,
    "parenthesized_expression": lambda m, node, scope: m.run(only_child(node), scope),
    "initializer_list": _braces,
    "compound_literal_expression": _compound_literal,
    "cast_expression": _cast,
    "unary_expression": _unary,
    "binary_expression": _binary,
    "assignment_expression": _assignment,
    "update_expression": _update,
    "conditional_expression": _conditional,
    "comma_expression": _comma,
    "fold_expression": _fold,
    "pointer_expression": _pointer,
    "subscript_expression": _subscript,
    "sizeof_expression": _sizeof,
    "lambda_expression": _lambda,
    "field_expression": member,
    "call_expression": call_chain,
}
