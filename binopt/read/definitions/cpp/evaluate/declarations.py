"""Enter declarations into scopes. Nothing is evaluated here, so code that is never used cannot stop the reader."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node

from ..faults import Stuck
from ..source import WORD
from ..syntax import Part, child_of_type, field, only_child, syntax_error
from .scalars import Enum
from .scopes import Alias, Builtin, Class, Declarator, Function, Namespace, Overloads, Scope, Variable
from .values import Place, Type

_LAYERS = {
    f"{prefix}{kind}_declarator"
    for prefix in ("", "abstract_")
    for kind in ("pointer", "reference", "array", "function")
}
_WRAPPERS = {"parenthesized_declarator", "abstract_parenthesized_declarator", "variadic_declarator"}
_CLASSES = ("class_specifier", "struct_specifier", "union_specifier")
_SPECIFIERS = ("type_qualifier", "storage_class_specifier", "virtual")
_NAMED = ("type_identifier", "qualified_identifier")
REGISTRATIONS = ("OP_ADD", "REGISTER_OP_AICORE_CONFIG")


class Enumerator:
    """Its value is `offset` more than that of `base`, an expression, or of 0."""

    def __init__(self, kind: type[Enum], base: Node | None, offset: int, scope: Scope) -> None:
        self.kind, self.base, self.offset, self.scope = kind, base, offset, scope


_VALUES = (Place, Variable, Enumerator, Overloads)


def declarator(node: Node | None, initializer: Node | None = None) -> Declarator:
    layers = []
    if node is not None and node.type == "init_declarator":
        node, initializer = field(node, "declarator"), field(node, "value")
    while node is not None:
        kind = node.type
        if kind in _LAYERS:
            layers.append(node)
        elif kind == "attributed_declarator":
            node = node.named_children[0]
            continue
        elif kind not in _WRAPPERS:
            break
        if kind in _WRAPPERS or kind.endswith("reference_declarator"):
            node = only_child(node) if node.named_child_count else None
        else:
            node = node.child_by_field_name("declarator")
    return Declarator(node, tuple(layers), initializer)


def declarators(node: Node) -> list[Declarator]:
    found: list[Declarator] = []
    for index, child in enumerate(node.children):
        role = node.field_name_for_child(index)
        if role == "declarator":
            found.append(declarator(child))
        elif role in ("default_value", "value") and found:
            found[-1] = found[-1]._replace(initializer=child)
    return found


class Index:
    """Collects what one text declares."""

    def __init__(self, text: str, root: Namespace) -> None:
        self._text, self.root = text, root
        self.classes: list[Class] = []
        self.variables: list[Variable] = []  # those with static storage, in order
        self.registrations: list[tuple[str, Node, Scope]] = []  # the macro's name, its call, and where it stands
        self.definitions: dict[str, list[Node]] = {}  # the code behind each name of a function, class or variable
        self.broken: list[tuple[Part, Stuck]] = []

    def text(self, node: Node) -> str:
        return self._text[node.start_byte : node.end_byte]

    def path(self, node: Node) -> list[str]:
        return "".join(self.text(node).split()).split("::")

    def words(self, node: Node) -> set[str]:
        return set(WORD.findall(self.text(node)))

    def add_part(self, part: Part) -> None:
        scope: Scope = self.root
        for name in part.namespace:
            scope = self._namespace(scope, name)
        if fault := syntax_error(part.root, skip="compound_statement"):
            self.broken.append((part, fault))
            for name in _declared_names(self._text[part.start : part.end]):
                if not isinstance(scope.lookup(name, part.start), Scope | Type | Alias | Builtin | Place):
                    scope.names[name] = fault
        else:
            for node in part.root.named_children:
                self.add(node, scope)

    def add(self, node: Node, scope: Scope, template: Node | None = None) -> None:
        kind = node.type
        if kind in ("namespace_definition", "linkage_specification"):
            name, body = node.child_by_field_name("name"), field(node, "body")
            for part in self.path(name) if name and not child_of_type(node, "inline") else ():
                scope = self._namespace(scope, part)
            if name and child_of_type(node, "inline"):
                scope.names[self.text(name)] = scope
            for child in body.named_children if body.type == "declaration_list" else [body]:
                self.add(child, scope)
        elif kind in ("declaration", "field_declaration", "function_definition"):
            for variable in self.declare(node, scope, template):
                self._keep(variable, template)
        elif kind in _CLASSES:
            self._class(node, scope, template)
        elif kind == "enum_specifier":
            self._enum(node, scope)
        elif kind == "template_declaration":
            self.add(only_child(node), scope, field(node, "parameters"))
        elif kind == "alias_declaration":
            described = field(node, "type")
            shape = declarator(described.child_by_field_name("declarator"))
            self._enter(scope, self.text(field(node, "name")), Alias(described, shape, scope, template), node)
        elif kind == "type_definition":
            self.add(field(node, "type"), scope)
            for shape in declarators(node):
                if shape.name and not isinstance(scope.names.get(self.text(shape.name)), Class):
                    self._enter(scope, self.text(shape.name), Alias(node, shape, scope, None), node)
        elif kind in ("using_declaration", "namespace_alias_definition"):
            self._using(node, scope)
        elif kind == "expression_statement" and node.named_child_count:
            call = only_child(node)
            if call.type == "call_expression" and (macro := self.text(field(call, "function"))) in REGISTRATIONS:
                self.registrations.append((macro, call, scope))

    def declare(self, node: Node, scope: Scope, template: Node | None = None) -> Iterator[Variable]:
        """Enter the types and functions of a declaration. Its variables are left to the caller."""
        base = node.child_by_field_name("type")
        if base is not None and base.type.endswith("_specifier"):
            self.add(base, scope)
        words = {self.text(child) for child in node.children if child.type in _SPECIFIERS}
        for shape in declarators(node):
            if shape.name is None:
                continue
            last = shape.layers[-1] if shape.layers else None
            if last is not None and last.type == "function_declarator":
                parameters = field(last, "parameters")
                if node.type != "declaration" or not self._are_values(parameters, scope):
                    self._function(node, shape, shape.name, scope, template, words)
                    continue
                shape = Declarator(shape.name, shape.layers[:-1], parameters)
            if shape.name and (shape.initializer or "extern" not in words):
                yield Variable(self.text(shape.name), node, shape, scope, words)

    def _are_values(self, parameters: Node, scope: Scope) -> bool:
        """Tell `T v(n, x);` from the prototype of a function, which the grammar cannot."""
        named = (parameter.child_by_field_name("type") for parameter in parameters.named_children)
        entities = (scope.find(self.path(node), node.start_byte) for node in named if node and node.type in _NAMED)
        return any(
            not entity.is_type if isinstance(entity, Builtin) else isinstance(entity, _VALUES) for entity in entities
        )

    def _namespace(self, scope: Scope, name: str) -> Scope:
        inner = scope.names.get(name)
        if not isinstance(inner, Namespace):
            inner = scope.names[name] = Namespace(scope)
        return inner

    def _enter(self, scope: Scope, name: str, entity: object, node: Node) -> None:
        scope.names[name] = entity
        if isinstance(scope, Namespace):
            scope.since.setdefault(name, node.start_byte)

    def _home(self, name: Node, scope: Scope, node: Node, template: Node | None) -> tuple[Scope, str] | None:
        """The scope and plain name that a definition such as `A::f` belongs to; None if it is not for now."""
        if name.type not in ("qualified_identifier", "template_function", "template_type"):
            return scope, self.text(name)
        *path, last = self.path(name)
        own = isinstance(scope, Class) and scope.arguments
        home = scope if own or not path else scope.find([part.partition("<")[0] for part in path], node.start_byte)
        if not isinstance(home, Scope):
            return None
        if "<" in last or (template and not template.named_child_count):
            fault = Stuck("template specializations are not understood", node.start_byte)
            if isinstance(home, Class) and home.template:
                home.obstacle = fault
            home.names[last.partition("<")[0]] = fault
        elif isinstance(home, Class) and home.template:
            home.outside.append(node)
        else:
            return home, last
        return None

    def _keep(self, variable: Variable, template: Node | None) -> None:
        node, shape = variable.node, variable.declarator
        home = self._home(shape.name, variable.scope, node, template) if shape.name else None
        if home is None:
            return
        scope, name = home
        variable.is_field &= name == variable.name
        variable.scope, variable.name = scope, name
        if template:
            self._enter(scope, name, Stuck("variable templates are not understood", node.start_byte), node)
        elif variable.is_field and isinstance(scope, Class):
            scope.names[name] = variable
            scope.fields.append(variable)
        else:
            self._enter(scope, name, variable, node)
            self.variables.append(variable)
            self.definitions.setdefault(name, []).append(node)

    def _function(
        self, node: Node, shape: Declarator, named: Node, scope: Scope, template: Node | None, words: set[str]
    ) -> None:
        home = self._home(named, scope, node, template)
        if home is None:
            return
        scope, name = home[0], "".join(home[1].split())
        body = node.child_by_field_name("body")
        function = Function(node, shape, body, scope, template, "virtual" in words)
        self.definitions.setdefault(name, []).append(node)
        if isinstance(scope, Class) and (name.startswith("~") or name == "operator="):
            if body is not None and body.named_child_count:
                scope.obstacle = Stuck(f"{name} has a body, which is not evaluated", node.start_byte)
        elif isinstance(scope, Class) and name == scope.name:
            if not child_of_type(node, "delete_method_clause"):
                scope.constructors.append(function)
        elif isinstance(known := scope.names.get(name), Overloads):
            known.functions.append(function)
        elif not isinstance(known, Stuck):
            self._enter(scope, name, Overloads(name, [function]), node)

    def _class(self, node: Node, scope: Scope, template: Node | None) -> None:
        if node.child_by_field_name("body") is None:
            return
        named = node.child_by_field_name("name")
        home = self._home(named, scope, node, template) if named else (scope, anonymous(node))
        if home is None:
            return
        made = Class(*home, node, template)
        self._enter(*home, made, node)
        self.definitions.setdefault(made.name, []).append(node)
        self.classes.append(made)
        if not template:
            self.add_members(made)

    def add_members(self, owner: Class) -> None:
        assert owner.node is not None
        if owner.node.type == "union_specifier":
            owner.obstacle = Stuck("unions are not understood", owner.node.start_byte)
        for member in field(owner.node, "body").named_children:
            self.add(member, owner)

    def _enum(self, node: Node, scope: Scope) -> None:
        body, named = node.child_by_field_name("body"), node.child_by_field_name("name")
        if body is None:
            return
        name = self.text(named) if named else anonymous(node)
        inner = Class(scope, name, None)
        kind = type(name, (Enum,), {"scope": inner})
        inner.names[""] = Type("enum", (kind,))
        self._enter(scope, name, inner, node)
        scoped = child_of_type(node, "class") or child_of_type(node, "struct")
        base, offset = None, 0
        for item in body.named_children:
            if value := item.child_by_field_name("value"):
                base, offset = value, 0
            label = self.text(field(item, "name"))
            inner.names[label] = Enumerator(kind, base, offset, inner)
            if not scoped:
                self._enter(scope, label, inner.names[label], item)
            offset += 1

    def _using(self, node: Node, scope: Scope) -> None:
        path = self.path(only_child(node))
        entity = scope.find(path, node.start_byte)
        if node.type == "namespace_alias_definition":
            path = [self.text(field(node, "name"))]
        elif child_of_type(node, "namespace") or child_of_type(node, "enum"):
            if isinstance(entity, Scope) and entity not in scope.used:
                scope.used.append(entity)
            return
        elif isinstance(scope, Class):
            scope.inherits_constructors |= len(path) > 1 and path[-2].partition("<")[0] == path[-1]
            if not isinstance(entity, Overloads):
                return
        if isinstance(entity, Overloads):
            known = scope.names.get(path[-1])
            entity = Overloads(
                entity.name, entity.functions + (known.functions if isinstance(known, Overloads) else [])
            )
        self._enter(scope, path[-1], Stuck(f"{path[-1]} is not declared") if entity is None else entity, node)


def anonymous(node: Node) -> str:
    """The name under which an unnamed class or enumeration is entered."""
    return f"unnamed at {node.start_byte}"


def _declared_names(text: str) -> list[str]:
    """The names that a declaration which does not parse may have declared."""
    head = text.partition("{")[0].partition("=")[0].partition("(")[0]
    return WORD.findall(head)
