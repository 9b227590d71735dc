"""Types, compound values, and the places that hold values."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypeVar

from ..faults import Stuck
from . import scalars
from .scalars import Char, Enum, String

T = TypeVar("T")


class Type(NamedTuple):
    """`args` by kind. int: bits, signed. enum: its Python class. class: its scope. vector, pointer: the element.
    array, c_array: the element, and the length or None. map, set: the element, and whether it is sorted.
    tuple: all elements. parameter: the name of a template parameter that is yet to be deduced.
    """

    kind: str
    args: tuple[Any, ...] = ()
    reference: Literal["", "const", "mutable"] = ""  # "const" may also bind a converted copy

    def plain(self) -> Type:
        return Type(self.kind, self.args) if self.reference else self


AUTO, BOOL, CHAR, FLOAT, VOID = Type("auto"), Type("bool"), Type("char"), Type("float"), Type("void")
STRING, C_STRING, FUNCTION = Type("string"), Type("c_string"), Type("function")
INT, SIZE = Type("int", (32, True)), Type("int", (64, False))
ARRAYS = ("array", "c_array")
KEYED = ("map", "set")
CONTAINERS = ("vector", "tuple", *ARRAYS, *KEYED)
UNSET = "this is read before it is given a value"


class Place:
    """What an lvalue names."""

    type: Type

    def peek(self) -> object:
        raise NotImplementedError

    def put(self, value: object) -> None:
        raise NotImplementedError

    def get(self) -> object:
        value = self.peek()
        if isinstance(value, Stuck):
            raise Stuck(value.reason, value.offset)
        return value


class Cell(Place):
    def __init__(self, value: object, type: Type = AUTO, constant: bool = False) -> None:
        self._value, self.type, self.constant = value, type, constant

    def peek(self) -> object:
        return self._value

    def put(self, value: object) -> None:
        self._value = value


class Item(Place):
    def __init__(self, container: Container, index: int) -> None:
        self.container, self.position = container, index
        self._check()
        self.type = container.type.args[index if container.type.kind == "tuple" else 0]

    def _check(self) -> None:
        if not 0 <= self.position < len(self.container.items):
            raise Stuck(f"element {self.position} of a list of {len(self.container.items)} does not exist")

    def peek(self) -> object:
        self._check()
        return self.container.items[self.position]

    def put(self, value: object) -> None:
        self._check()
        self.container.items[self.position] = value


class Compound:
    """A value with an identity: it is changed in place, and copied when C++ copies it."""

    type: Type

    def parts(self) -> int:
        """How many values a copy makes, apart from those of nested compounds."""
        return 1

    def copy(self, copier: Any) -> Compound:
        """`copier` copies a nested value."""
        raise Stuck("a copy of this object is not understood")

    def become(self, other: Any, assign: Any) -> None:
        """Take over the state of a fresh copy; `assign` stores a nested value in its place."""
        vars(self).update(vars(other))


class Container(Compound):
    """A vector, array, pair or tuple; or a set or a map (of pairs), whose items are kept sorted."""

    def __init__(self, type: Type, items: list[object]) -> None:
        self.type, self.items = type, items

    def parts(self) -> int:
        return len(self.items)

    def copy(self, copier: Any) -> Container:
        flat = self.type.kind != "tuple" and self.type.args[0].kind in ("enum", "int")
        return Container(self.type, list(self.items) if flat else list(map(copier, self.items)))

    def become(self, other: Container, assign: Any) -> None:
        if self.type.kind in ("tuple", *ARRAYS):
            for index, value in enumerate(other.items):
                assign(Item(self, index), value)
        else:
            self.items[:] = other.items


class Instance(Compound):
    """An object of one of the file's own classes. `builder` is its OpDef or OpAICoreConfig base."""

    def __init__(self, type: Type) -> None:
        self.type = type
        self.fields: dict[object, Place] = {}
        self.references: set[object] = set()  # the fields that are references
        self.builder: Compound | None = None

    def parts(self) -> int:
        return 16 * len(self.fields)

    def copy(self, copier: Any) -> Instance:
        twin = Instance(self.type)
        twin.references, twin.builder = self.references, copier(self.builder)
        for key, place in self.fields.items():
            twin.fields[key] = place if key in self.references else Cell(copier(place.peek()), place.type)
        return twin

    def become(self, other: Instance, assign: Any) -> None:
        if self.type != other.type or self.builder:
            raise Stuck("assigning to this object is not understood")
        for key, place in self.fields.items():
            assign(place, other.fields[key].peek())


class Braces(NamedTuple):
    """A braced list that has no type yet."""

    items: list[Any]
    names: tuple[str, ...] = ()  # of designated initializers


class Cursor(NamedTuple):
    """An iterator, or a pointer into an array."""

    container: Container
    position: int
    direction: int = 1  # -1 for a reverse iterator


class Pointer(NamedTuple):
    target: Place


class Pack(NamedTuple):
    """A function parameter pack."""

    places: tuple[Place, ...]


def read(result: object) -> object:
    return result.get() if isinstance(result, Place) else result


def expect(value: object, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        raise Stuck(f"{what} is needed here")
    return value


def integer(value: object) -> int:
    return expect(value, int, "an integer")


def truth(value: object) -> bool:
    if value is None or isinstance(value, int | float):
        return bool(value)
    if type(value) in (str, Pointer):
        return True
    raise Stuck("this cannot serve as a condition")


def pointee(value: object) -> Place:
    if isinstance(value, Pointer):
        return value.target
    if isinstance(value, Container) and value.type.kind == "c_array":
        return Item(value, 0)
    cursor = expect(value, Cursor, "a pointer or an iterator")
    return Item(cursor.container, cursor.position)


def decay(value: object) -> object:
    return Cursor(value, 0) if isinstance(value, Container) and value.type.kind == "c_array" else value


_SIMPLE: dict[type, Type] = {bool: BOOL, Char: CHAR, int: INT, float: FLOAT, str: C_STRING, String: STRING}


def type_of(value: object) -> Type:
    """`AUTO` for a value whose type the reader does not keep."""
    if simple := _SIMPLE.get(type(value)):
        return simple
    if isinstance(value, Enum):
        return Type("enum", (type(value),))
    if isinstance(value, int):
        return Type("int", scalars.shape(value))
    return value.type if isinstance(value, Compound) else AUTO


def sort_key(value: object) -> Any:
    """A Python value that compares as this one does in C++."""
    if isinstance(value, Container):
        return tuple(map(sort_key, value.items))
    if isinstance(value, int | float | String):
        return value
    raise Stuck("comparing these values is not understood")
