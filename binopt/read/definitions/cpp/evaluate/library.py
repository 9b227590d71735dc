"""The parts of the standard library that definitions use."""

from __future__ import annotations

from collections.abc import Sequence

from ..faults import Stuck
from . import scalars
from .builders import Builder
from .calls import call
from .conversions import assign, between, convert, create, default, elements, insert_sorted, repeated, search
from .machine import Machine
from .scalars import U64, Char, String
from .values import (
    AUTO,
    KEYED,
    Braces,
    Cell,
    Compound,
    Container,
    Cursor,
    Item,
    Place,
    Pointer,
    Type,
    decay,
    expect,
    integer,
    pointee,
    read,
    sort_key,
    truth,
)

_AS_METHODS = ("size", "empty", "data", "begin", "end", "cbegin", "cend", "rbegin", "rend")
_SEARCHES = ("find", "count", "find_if", "count_if", "any_of", "all_of", "none_of", "remove", "remove_if")
FUNCTIONS = (
    *_AS_METHODS, *_SEARCHES, "move", "forward", "as_const", "get", "swap", "make_pair", "make_tuple", "min", "max",
    "to_string", "strcmp", "strncmp", "strlen", "back_inserter", "next", "prev", "distance", "for_each", "transform",
    "copy", "copy_if", "copy_n", "fill", "fill_n", "reverse", "sort",
)  # fmt: skip


class _BackInserter:
    def __init__(self, container: Container) -> None:
        self.container = container


def operate(m: Machine, symbol: str, left: object, right: object) -> object:
    """A binary operator that does not short-circuit."""
    if isinstance(left, int) and isinstance(right, int):
        return scalars.binary(symbol, left, right)
    left, right = decay(left), decay(right)
    match left, right:
        case Cursor(), int() if symbol in ("+", "-"):
            return left._replace(position=left.position + left.direction * (right if symbol == "+" else -right))
        case Cursor(), Cursor() if left.container is right.container and left.direction == right.direction:
            gap = (left.position - right.position) * left.direction
            return scalars.I64(gap) if symbol == "-" else scalars.compare(symbol, gap, 0)
        case Container(), Container() if left.type == right.type:
            m.work(len(left.items) + len(right.items))
            return scalars.compare(symbol, sort_key(left), sort_key(right))
        case (None, str() | Pointer() | Cursor() | None) | (str() | Pointer() | Cursor(), None):
            return scalars.compare(symbol, left is None, right is None)
    m.charge(sum(len(side) for side in (left, right) if isinstance(side, str)))
    return scalars.binary(symbol, left, right)


def subscript(m: Machine, target: object, index: object) -> object:
    if isinstance(target, Container) and target.type.kind == "map":
        position, found = search(m, target, index)
        if not found:
            pair = target.type.args[0]
            target.items.insert(position, convert(m, Braces([index, default(m, pair.args[1], zero=True)]), pair))
        return Item(expect(target.items[position], Container, "a pair"), 1)
    if isinstance(target, Container) and target.type.kind != "set":
        return Item(target, integer(index))
    if isinstance(target, str) and 0 <= integer(index) <= len(target) and target.isascii():
        return Char(ord((target + "\0")[integer(index)]))
    return pointee(operate(m, "+", expect(target, Cursor, "an array"), index))


def method(m: Machine, result: object, name: str, given: Sequence[object]) -> object:
    target, values = read(result), [read(argument) for argument in given]
    if isinstance(target, String):
        return _string_method(m, result, target, name, values)
    target = expect(target, Container, f"an object with the member {name}")
    length = len(target.items)
    match name, values:
        case "size", []:
            return U64(length)
        case "empty", []:
            return not length
        case "begin" | "cbegin" | "data" | "end" | "cend", []:
            return Cursor(target, length if name.endswith("end") else 0)
        case "rbegin" | "crbegin" | "rend" | "crend", []:
            return Cursor(target, -1 if name.endswith("end") else length - 1, -1)
        case "reserve" | "shrink_to_fit", _:
            return None
        case "clear", []:
            target.items.clear()
            return None
    if target.type.kind in KEYED:
        return _keyed_method(m, target, name, values)
    match name, values:
        case "at", [int() as index]:
            return Item(target, index)
        case "front" | "back", []:
            return Item(target, 0 if name == "front" else length - 1)
        case "fill", [value] if target.type.kind == "array":
            target.items[:] = repeated(m, convert(m, value, target.type.args[0]), length)
            return None
    if target.type.kind != "vector":
        raise _unknown(name)
    return _vector_method(m, target, name, values)


def _unknown(name: str) -> Stuck:
    return Stuck(f"{name} is not understood with these arguments")


def _vector_method(m: Machine, vector: Container, name: str, values: list[object]) -> object:
    items, element = vector.items, vector.type.args[0]
    match name, values:
        case "push_back", [value]:
            items.append(convert(m, value, element))
        case "emplace_back", _:
            items.append(create(m, element, values))
            return Item(vector, len(items) - 1)
        case "pop_back", [] if items:
            items.pop()
        case "resize", [int() as length, *filler] if length >= 0:
            items[length:] = _new_items(m, vector, [max(length - len(items), 0), *filler])
        case "assign", [_, *_]:
            items[:] = _new_items(m, vector, values)
        case "insert", [Cursor(owner, at, 1), *rest] if owner is vector and 0 <= at <= len(items) and rest:
            is_one = len(rest) == 1 and not isinstance(rest[0], Braces)
            m.charge(len(items) // 64)
            items[at:at] = elements(m, rest, element) if is_one else _inserted(m, vector, rest)
            return values[0]
        case "erase", [Cursor(owner, at, 1) as first, *last] if owner is vector and len(last) < 2:
            m.charge(len(items) // 64)
            del items[at : at + len(between(m, first, last[0] if last else first._replace(position=at + 1)))]
            return first
        case "swap", [Container() as other] if other.type == vector.type:
            vector.items, other.items = other.items, items
        case _:
            raise _unknown(name)
    return None


def _new_items(m: Machine, like: Container, values: Sequence[object]) -> list[object]:
    return expect(create(m, like.type, values), Container, "a list").items


def _inserted(m: Machine, vector: Container, values: Sequence[object]) -> list[object]:
    """A braced list is a list of elements if it can be, and else one element."""
    try:
        return _new_items(m, vector, values)
    except Stuck:
        if len(values) > 1:
            raise
        return elements(m, values, vector.type.args[0])


def _keyed_method(m: Machine, keyed: Container, name: str, values: list[object]) -> object:
    match name, values:
        case "insert" | "emplace", [_, *_] if not isinstance(values[0], Cursor):
            insert_sorted(m, keyed, create(m, keyed.type.args[0], values))
            return Stuck(f"the result of {name} is not understood")
        case "find" | "count" | "contains" | "at" | "erase", [key]:
            position, found = search(m, keyed, key)
            if name == "find":
                return Cursor(keyed, position if found else len(keyed.items))
            if name == "at":
                if not found:
                    raise Stuck("the map has no such key")
                return subscript(m, keyed, key)
            if name == "erase" and found:
                del keyed.items[position]
            return found if name == "contains" else U64(found)
    raise _unknown(name)


def _string_method(m: Machine, result: object, text: String, name: str, values: list[object]) -> object:
    m.charge(len(text))
    if name in ("c_str", "data", "GetString") and not values:
        return "".join(text)
    if not text.isascii():
        raise Stuck("positions in text that is not ASCII depend on the file's encoding")
    match name, [chr(value % 256) if isinstance(value, Char) else value for value in values]:
        case "size" | "length", []:
            return U64(len(text))
        case "empty", []:
            return not text
        case "append" | "push_back", [str() as more]:
            m.charge(len(more))
            if isinstance(result, Place):
                result.put(String(text + more))
                return result
            return String(text + more)
        case "compare", [str() as other]:
            return (text > other) - (text < other)
        case "find" | "rfind", [str() as part]:
            return scalars.wrap(text.find(part) if name == "find" else text.rfind(part), 64, False)
        case "substr", [int() as start] | [int() as start, int()] if 0 <= start <= len(text):
            return String(text[start:][: scalars.wrap(integer(values[1]), 64, False) if values[1:] else None])
    raise _unknown(name)


def function(m: Machine, name: str, given: Sequence[object], written: Sequence[object]) -> object:
    """`written` are the template arguments."""
    values = [read(argument) for argument in given]
    match name, values:
        case "move", [Compound() | String() as source] if isinstance(given[0], Place):
            return _moved(m, given[0], source)
        case "move" | "forward" | "as_const", [_]:
            return given[0]
        case _, [_] if name in _AS_METHODS:
            return method(m, given[0], name, [])
        case "get", [Container() as source] if len(written) == 1:
            return Item(source, integer(written[0]))
        case "swap", [first, second]:
            first = m.copy(first)
            assign(m, expect(given[0], Place, "a variable"), second)
            assign(m, expect(given[1], Place, "a variable"), first)
            return None
        case "make_pair" | "make_tuple", [_, *_]:
            return convert(m, Braces(values), Type("tuple"))
        case "min" | "max", [_, _]:
            first, second = (convert(m, value, expect((*written, AUTO)[0], Type, "a type")) for value in values)
            return second if operate(m, ">" if name == "min" else "<", first, second) else first
        case "to_string", [int() as number]:
            return String(int(number))
        case "strlen", [str() as text] if text.isascii():
            return U64(len(text))
        case ("strcmp", [str() as one, str() as other]) | ("strncmp", [str() as one, str() as other, int()]):
            one, other = (text[: integer(values[2]) if values[2:] else None] for text in (one, other))
            return (one > other) - (one < other)
        case "back_inserter", [Container(type=Type("vector")) as vector]:
            return _BackInserter(vector)
        case "next" | "prev", [Cursor()] | [Cursor(), int()]:
            return operate(m, "+" if name == "next" else "-", values[0], (*values, 1)[1])
        case "distance", [first, last]:
            return operate(m, "-", last, first)
        case "fill_n", [target, int() as times, value]:
            return _write(m, target, repeated(m, value, max(times, 0)))
        case "copy_n", [first, int() as length, target]:
            return function(m, "copy", [first, operate(m, "+", first, length), target], ())
        case _, [first, last, *rest] if isinstance(decay(first), Cursor):
            return _algorithm(m, name, expect(decay(first), Cursor, "an iterator"), between(m, first, last), rest)
    raise _unknown(f"std::{name}")


def _moved(m: Machine, place: Place, source: object) -> object:
    """Whether a move empties its source depends on who takes it, so the source is not known from here on."""
    if isinstance(source, Builder) or (isinstance(place, Cell) and place.constant):  # these can only be copied
        return place
    taken = m.copy(source)
    place.put(Stuck("this is read after std::move"))
    return taken


def _algorithm(m: Machine, name: str, first: Cursor, places: list[Item], rest: list[object]) -> object:
    match name, rest:
        case "for_each", [action]:
            for place in places:
                call(m, action, [place])
            return action
        case "transform", [target, action]:
            for place in places:
                target = _write(m, target, [read(call(m, action, [place]))])
            return target
        case "copy", [target]:
            return _write(m, target, [place.get() for place in places])
        case "copy_if", [target, test]:
            return _write(m, target, [place.get() for place in places if truth(read(call(m, test, [place])))])
        case "fill", [value]:
            return _write(m, first, repeated(m, value, len(places)))
        case "reverse" | "sort", []:
            values = [m.copy(place.get()) for place in places]
            return _write(m, first, values[::-1] if name == "reverse" else sorted(values, key=sort_key))
        case _, [test] if name in _SEARCHES:
            return _search(m, name, first, places, test)
    raise _unknown(f"std::{name}")


def _search(m: Machine, name: str, first: Cursor, places: list[Item], test: object) -> object:
    def matches(place: Item) -> bool:
        by_function = name.endswith(("_if", "_of"))
        return truth(read(call(m, test, [place])) if by_function else operate(m, "==", place.get(), test))

    if name.startswith("remove"):
        return _write(m, first, [m.copy(place.get()) for place in places if not matches(place)])
    if name.startswith("count"):
        return scalars.I64(sum(map(matches, places)))
    stop = next((index for index, place in enumerate(places) if matches(place) != (name == "all_of")), len(places))
    return operate(m, "+", first, stop) if name.startswith("find") else (stop < len(places)) == (name == "any_of")


def _write(m: Machine, target: object, values: Sequence[object]) -> object:
    """Store values through an output iterator, and give the iterator after them."""
    if isinstance(target, _BackInserter):
        target.container.items += elements(m, values, target.container.type.args[0])
        return target
    m.work(len(values))
    for value in values:
        assign(m, pointee(target), value)
        target = operate(m, "+", target, 1)
    return target
