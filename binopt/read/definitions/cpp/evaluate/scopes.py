"""What names stand for, and how they are looked up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node

from ..faults import Stuck
from .values import Compound, Instance, Place


class Scope:
    """A block, or the base of a namespace or class."""

    def __init__(self, parent: Scope | None, this: Instance | None = None) -> None:
        self.parent = parent
        self.this: Instance | None = this or (parent.this if parent else None)
        self.arguments: tuple[object, ...] = parent.arguments if parent else ()  # of the templates around it
        self.names: dict[str, object] = {}
        self.since: dict[str, int] = {}  # where each name of a namespace was first declared
        self.used: list[Scope] = []  # by `using namespace`

    def member(self, name: str) -> object:
        """What `scope::name` stands for, or None."""
        if (entity := self.names.get(name)) is not None:
            return entity
        return self._imported(name)

    def _imported(self, name: str) -> object:
        reached = list(self.used)
        for scope in reached:
            if name in scope.names:
                return scope.names[name]
            reached += [other for other in scope.used if other not in reached]
        return None

    def lookup(self, name: str, at: int) -> object:
        """What an unqualified name at this offset stands for, or None."""
        scope: Scope | None = self
        later = imported = None
        while scope is not None:
            entity = scope.member(name) if isinstance(scope, Class) else scope.names.get(name)
            if entity is not None and scope.since.get(name, at) <= at:
                if imported is not None and imported is not entity:
                    return Stuck(f"{name} is declared in more than one namespace that is in use")
                return entity
            later = entity if later is None else later
            if scope.used and imported is None:
                imported = scope._imported(name)
            scope = scope.parent
        return later if imported is None else imported

    def find(self, path: Sequence[str], at: int) -> object:
        """Like `lookup`, for `a::b` through namespaces only. A leading empty name is the global namespace."""
        entity = self.lookup(path[0], at) if path[0] else self.root()
        for name in path[1:]:
            entity = entity.member(name) if isinstance(entity, Scope) else None
        return entity

    def root(self) -> Scope:
        scope = self
        while scope.parent and not (isinstance(scope, Namespace) and scope.is_global):
            scope = scope.parent
        return scope


class Namespace(Scope):
    is_global = False


class Class(Scope):
    """A class, a scoped enumeration, or one of the toolkit's builders (which has `native` and no node)."""

    def __init__(self, parent: Scope | None, name: str, node: Node | None, template: Node | None = None) -> None:
        super().__init__(parent)
        self.name, self.node, self.template = name, node, template
        self.native: type[Compound] | None = None
        self.bases: list[Class] | None = None  # None until the class is first used
        self.fields: list[Variable] = []
        self.constructors: list[Function] = []
        self.inherits_constructors = False
        self.outside: list[Node] = []  # a template's members that are defined after it
        self.pattern: Class | None = None  # the template that this is an instance of
        self.instances: dict[tuple[object, ...], Class] = {}
        self.obstacle: Stuck | None = None  # why no object of it can be made

    def member(self, name: str) -> object:
        if (entity := self.names.get(name)) is not None:
            return entity
        for base in self.lineage():
            if name in base.names:
                return base.names[name]
        return None

    def lineage(self) -> list[Class]:
        """This class, then all its bases."""
        found = [self]
        for one in found:
            for base in one.bases or ():
                if base not in found:
                    found.append(base)
        return found


class Declarator(NamedTuple):
    name: Node | None
    layers: tuple[Node, ...]  # pointer, reference, array and function declarators, from the outside in
    initializer: Node | None


class Variable:
    """A variable that is worked out on first use, or a field of a class."""

    def __init__(self, name: str, node: Node, declarator: Declarator, scope: Scope, words: set[str]) -> None:
        self.name, self.node, self.declarator, self.scope = name, node, declarator, scope
        self.is_static = "static" in words
        self.is_field = isinstance(scope, Class) and not self.is_static
        self.is_constant = "constexpr" in words or (
            "const" in words and not any(layer.type == "pointer_declarator" for layer in declarator.layers)
        )
        self.place: Place | None = None


class Function(NamedTuple):
    """A function or a lambda; with no `body`, a prototype."""

    node: Node
    declarator: Declarator
    body: Node | None
    scope: Scope
    template: Node | None = None  # its template parameter list
    is_virtual: bool = False


class Overloads(NamedTuple):
    name: str
    functions: list[Function]


class Alias(NamedTuple):
    """A `using` or `typedef` name for a type."""

    node: Node
    declarator: Declarator
    scope: Scope
    template: Node | None


class Builtin(NamedTuple):
    """A function or template of the standard library, or a member function of a builder."""

    name: str
    owner: Class | None = None
    is_type: bool = False
    value: int | None = None  # what it returns, if that is a constant
