"""Initialisation, conversion and assignment."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from ..faults import Stuck
from . import scalars
from .machine import Machine
from .scalars import Char, String
from .scopes import Function, Overloads
from .values import (
    ARRAYS,
    AUTO,
    CONTAINERS,
    KEYED,
    UNSET,
    Braces,
    Cell,
    Compound,
    Container,
    Cursor,
    Instance,
    Item,
    Place,
    Pointer,
    Type,
    decay,
    read,
    sort_key,
    truth,
    type_of,
)

NO, CONSTRUCTED, CONVERTED, PROMOTED, EXACT = range(5)  # how well a value fits a type
_NUMBERS = ("int", "bool", "char", "float")


def fit(value: object, wanted: Type) -> int:
    kind, actual = wanted.kind, type_of(value)
    if isinstance(value, Braces):
        return _fit_braces(value.items, wanted)
    if kind in ("auto", "parameter") or (actual.kind, actual.args) == (kind, wanted.args):
        return EXACT
    if kind in _NUMBERS and isinstance(value, int | float):
        return PROMOTED if wanted.args == (32, True) and actual.kind in ("enum", "bool", "char") else CONVERTED
    if kind == "bool" and (value is None or type(value) in (str, Pointer)):
        return CONVERTED
    if kind == "string" and isinstance(value, str):
        return CONSTRUCTED
    if kind in ("pointer", "c_string", "function") and value is None:
        return CONVERTED
    if kind == "pointer" or (kind == "c_array" and not wanted.reference):
        return EXACT if isinstance(decay(value), Pointer | Cursor) else NO
    if kind == "function":
        return CONVERTED if isinstance(value, Function | Overloads) else NO
    if kind == "class":
        if actual.kind == "class" and wanted.args[0] in actual.args[0].lineage():
            return CONVERTED
        return CONSTRUCTED if wanted.args[0].constructors else NO
    if isinstance(value, Container) and kind == actual.kind:
        if kind == "tuple" and wanted.args:
            return min(_fit_braces(value.items, wanted), CONSTRUCTED)
        return EXACT if all(_matches(*pair) for pair in zip(wanted.args, actual.args)) else NO
    return NO


def _matches(wanted: object, actual: object) -> bool:
    if wanted is None or (isinstance(wanted, Type) and wanted.kind in ("auto", "parameter")):
        return True
    if isinstance(wanted, Type) and isinstance(actual, Type):
        return wanted.kind == actual.kind and all(map(_matches, wanted.args, actual.args))
    return wanted == actual


def _fit_braces(items: list[object], wanted: Type) -> int:
    if wanted.kind == "class":
        return CONSTRUCTED
    if wanted.kind not in CONTAINERS:
        return NO if len(items) > 1 else fit(items[0], wanted) if items else EXACT
    if wanted.kind == "tuple" and len(items) == len(wanted.args):
        return CONSTRUCTED if all(map(fit, items, wanted.args)) else NO
    if wanted.kind != "tuple" and _are_elements(items, wanted.args[0]):
        return CONSTRUCTED
    match items:
        case [only]:
            return min(fit(only, wanted), CONSTRUCTED)
        case [Cursor(), Cursor()] if wanted.kind not in ARRAYS:
            return CONSTRUCTED
        case [int(), filler] if wanted.kind == "vector":
            return min(fit(filler, wanted.args[0]), CONSTRUCTED)
    return NO if items else CONSTRUCTED


def _are_elements(items: Sequence[object], element: Type) -> bool:
    return _are_enumerators(items, element) or all(fit(item, element) for item in items)


def _are_enumerators(items: Sequence[object], element: Type) -> bool:
    return element.kind == "enum" and set(map(type, items)) == {element.args[0]}


def convert(m: Machine, value: object, wanted: Type) -> object:
    """A new value of the type, as `T x = value` makes it."""
    kind = wanted.kind
    if isinstance(value, Braces):
        return _from_braces(m, value, wanted.plain())
    if kind == "auto":
        return m.copy(decay(value))
    if kind == "class":
        return m.construct(wanted.args[0], [value])
    if not fit(value, wanted):
        raise Stuck(f"this value is not understood as {_spelled(wanted)}")
    if kind == "bool":
        return truth(value)
    if kind in _NUMBERS and isinstance(value, int | float):
        if kind == "float":
            return float(value)
        if isinstance(value, float):
            raise Stuck("an integer that is worked out in floating point is not understood")
        return Char(scalars.wrap(value, 8, True)) if kind == "char" else scalars.wrap(value, *wanted.args)
    if kind == "string" and isinstance(value, str):
        return String(value)
    if kind == "tuple" and isinstance(value, Container):
        return _from_braces(m, Braces(value.items), wanted.plain())
    return decay(value) if kind in ("pointer", "c_array") else m.copy(value)


def _spelled(wanted: Type) -> str:
    if wanted.kind == "enum":
        return f"a {wanted.args[0].__name__}"
    return f"the type {wanted.kind.replace('c_', 'C ')}"


def create(m: Machine, wanted: Type, arguments: Sequence[object]) -> object:
    """`T(arguments)`; with one argument, also a cast."""
    if wanted.kind == "class":
        return m.construct(wanted.args[0], arguments)
    match wanted.kind, [read(argument) for argument in arguments]:
        case _, []:
            return default(m, wanted, zero=True)
        case "enum", [int() as number]:
            return wanted.args[0](number)
        case "vector", [int() as length, *rest] if len(rest) < 2:
            filler = convert(m, rest[0], wanted.args[0]) if rest else default(m, wanted.args[0], zero=True)
            return Container(_deduced(wanted, [filler]), repeated(m, filler, length))
        case "vector" | "set" | "map", [first, last] if isinstance(decay(first), Cursor):
            return _container(m, wanted, [place.get() for place in between(m, first, last)])
        case "tuple", [_, _, *_] as values:
            return _from_braces(m, Braces(values), wanted)
        case _, [only]:
            return convert(m, only, wanted)
    raise Stuck(f"this way to make {_spelled(wanted)} is not understood")


def default(m: Machine, wanted: Type, zero: bool) -> object:
    """The value of `T{}`, or without `zero` that of `T x;`, whose numbers are left unset."""
    m.work(0.5)
    kind = wanted.kind
    if kind == "class":
        return m.construct(wanted.args[0], [], zero)
    if kind == "string":
        return String()
    if kind == "tuple":
        return Container(wanted, [default(m, element, True) for element in wanted.args])
    if kind in ARRAYS and isinstance(wanted.args[1], int):
        return Container(wanted, repeated(m, default(m, wanted.args[0], zero), wanted.args[1]))
    if kind in ("vector", *KEYED):
        return Container(wanted, [])
    if zero and kind in ("enum", *_NUMBERS):
        return create(m, wanted, [0])
    return None if zero and kind in ("pointer", "c_string", "function") else Stuck(UNSET)


def repeated(m: Machine, value: object, times: int) -> list[object]:
    if times < 0:
        raise Stuck("the length is negative")
    m.charge(times)
    return [m.copy(value) for _ in range(times)] if isinstance(value, Compound) else [value] * times


def between(m: Machine, first: object, last: object) -> list[Item]:
    """The elements from one iterator up to another."""
    first, last = decay(first), decay(last)
    if not (isinstance(first, Cursor) and isinstance(last, Cursor)) or first._replace(position=last.position) != last:
        raise Stuck("two iterators into one list are needed here")
    container = first.container
    if container.type.kind in KEYED and not container.type.args[1]:
        raise Stuck("the order of an unordered container is not defined")
    if (last.position - first.position) * first.direction < 0:
        raise Stuck("this range ends before it starts")
    m.work(abs(last.position - first.position) / 2)
    return [Item(container, index) for index in range(first.position, last.position, first.direction)]


def _from_braces(m: Machine, braces: Braces, wanted: Type) -> object:
    items, kind = braces.items, wanted.kind
    if kind == "class":
        return m.construct(wanted.args[0], [braces] if braces.names else items, True)
    if braces.names:
        raise Stuck("designated initializers need a struct")
    if kind == "auto" and items:
        return _container(m, Type("vector", (AUTO,)), items)
    if not items:
        return default(m, wanted, zero=True)
    if kind == "tuple" and len(items) == len(wanted.args or items):
        values = [convert(m, item, element) for item, element in zip(items, wanted.args or [AUTO] * len(items))]
        return Container(Type(kind, wanted.args or tuple(map(type_of, values))), values)
    if kind not in CONTAINERS or kind == "tuple":
        if len(items) > 1:
            raise Stuck(f"this list is not understood as {_spelled(wanted)}")
        return create(m, wanted, items)
    if kind == "array" and len(items) == 1 and isinstance(items[0], Braces):  # the braces of its C array
        return _container(m, wanted, items[0].items)
    is_copy = len(items) == 1 and type_of(items[0]).kind == kind and fit(items[0], wanted)
    if is_copy or (len(items) < 3 and not _are_elements(items, wanted.args[0]) and _fit_braces(items, wanted)):
        return create(m, wanted, items)
    return _container(m, wanted, items)


def _deduced(wanted: Type, items: list[object]) -> Type:
    element, *rest = wanted.args
    if element == AUTO and items:
        element = type_of(items[0])
    if wanted.kind in ARRAYS and rest == [None]:
        rest = [len(items)]
    return Type(wanted.kind, (element, *rest))


def _container(m: Machine, wanted: Type, items: list[object]) -> Container:
    wanted = _deduced(wanted, items)
    made = Container(wanted, elements(m, items, wanted.args[0]))
    if wanted.kind in ARRAYS and (lacking := wanted.args[1] - len(items)):
        if lacking < 0:
            raise Stuck("the list is longer than its array")
        made.items += repeated(m, default(m, wanted.args[0], zero=True), lacking)
    if wanted.kind in KEYED:
        unsorted, made.items = made.items, []
        for item in unsorted:
            insert_sorted(m, made, item)
    return made


def elements(m: Machine, items: Sequence[object], element: Type) -> list[object]:
    if _are_enumerators(items, element):
        m.charge(len(items))
        return list(items)
    m.work(len(items) / 2)
    return [convert(m, item, element) for item in items]


def search(m: Machine, keyed: Container, key: object) -> tuple[int, bool]:
    """Where a key is or belongs in a set or map, and whether it is there."""

    def key_of(item: object) -> Any:
        return sort_key(item.items[0] if isinstance(item, Container) and keyed.type.kind == "map" else item)

    m.work(2 + len(keyed.items) / 1024)
    element = keyed.type.args[0]
    wanted = sort_key(convert(m, key, element.args[0] if keyed.type.kind == "map" else element))
    position = bisect_left(keyed.items, wanted, key=key_of)
    return position, position < len(keyed.items) and key_of(keyed.items[position]) == wanted


def insert_sorted(m: Machine, keyed: Container, item: object) -> None:
    key = item.items[0] if isinstance(item, Container) and keyed.type.kind == "map" else item
    position, found = search(m, keyed, key)
    if not found:
        keyed.items.insert(position, item)


def bind(m: Machine, result: object, wanted: Type, constant: bool = False) -> Place:
    """The place that a variable or parameter names, given what it is initialised from."""
    value = result.peek() if isinstance(result, Place) else result
    if wanted.reference and not isinstance(value, Braces):
        derived = isinstance(value, Instance) and fit(value, wanted) == CONVERTED
        if wanted.reference == "mutable" or derived or _aliases(result, value, wanted):
            return result if isinstance(result, Place) else Cell(value, wanted, constant)
    return Cell(convert(m, read(result), wanted), wanted, constant)


def _aliases(result: object, value: object, wanted: Type) -> bool:
    return (isinstance(result, Place) and result.type.plain() == wanted.plain()) or fit(value, wanted) == EXACT


def assign(m: Machine, place: Place, value: object) -> None:
    old = place.peek()
    wanted = type_of(old) if place.type.kind == "auto" or isinstance(old, Compound) else place.type
    _store(place, convert(m, value, wanted))


def _store(place: Place, value: object) -> None:
    old = place.peek()
    if isinstance(old, Compound) and type(old) is type(value):
        old.become(value, _store)
    else:
        place.put(value)
