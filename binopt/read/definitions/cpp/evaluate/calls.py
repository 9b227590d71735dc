"""Calls of the file's own functions, lambdas and constructors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node

from ..faults import Stuck
from ..syntax import child_of_type, field, only_child, syntax_error
from .conversions import CONVERTED, EXACT, bind, fit
from .declarations import declarator
from .machine import Machine
from .scopes import Class, Declarator, Function, Overloads, Scope, Variable
from .typenames import as_type, bind_template, declared_type, described, resolve, template_parameters
from .values import AUTO, VOID, Braces, Cell, Compound, Instance, Pack, Place, Type, decay, read, type_of
from .variables import arguments, define_or_defer, initialise


class Returned(NamedTuple):
    result: object


class _Candidate(NamedTuple):
    function: Function
    parameters: list[Node]
    types: tuple[Type, ...]  # with template parameters left open
    defaults: dict[int, tuple[Node, Scope]]
    declared_at: int


def call(m: Machine, callee: object, given: Sequence[object]) -> object:
    """Call a value: a lambda, a function, or an object with `operator()`."""
    if isinstance(callee, Function):
        return invoke(m, Overloads("the lambda", [callee]), given)
    if isinstance(callee, Overloads):
        return invoke(m, callee, given)
    if isinstance(callee, Instance) and isinstance(member := callee.type.args[0].member("operator()"), Overloads):
        return invoke(m, member, given, callee)
    raise Stuck("this is not a function that binopt can follow")


def invoke(
    m: Machine,
    overloads: Overloads,
    given: Sequence[object],
    this: Instance | None = None,
    written: Sequence[object] = (),
    at: int | None = None,
) -> object:
    """`written` are the template arguments, and `at` is the offset of the call."""
    chosen = _choose(m, overloads, given, written, at)
    function = chosen.function
    scope = _enter(m, overloads.name, chosen, given, this, written)
    jump = _run_body(m, function, scope)
    wanted = _return_type(m, function, scope)
    if isinstance(jump, Returned) and wanted != VOID:
        place = bind(m, jump.result, wanted)
        return place if wanted.reference else place.peek()
    if wanted.kind not in ("void", "auto"):
        raise Stuck(f"{overloads.name} ends without a value")
    return None


def overrider(overloads: Overloads, this: Instance) -> Overloads:
    """The functions that a virtual call reaches; while a base is constructed, `this` has that base's type."""
    found = [owner.names.get(overloads.name) for owner in this.type.args[0].lineage()]
    sets = [member for member in found if isinstance(member, Overloads)]
    if overloads not in sets or not any(f.is_virtual for one in sets[sets.index(overloads) :] for f in one.functions):
        return overloads
    if len({len(_parameters(f)) for one in sets for f in one.functions}) > 1:
        raise Stuck(f"{overloads.name} is both virtual and overloaded")
    return sets[0]


def _parameters(function: Function) -> list[Node]:
    layers = function.declarator.layers
    nodes = field(layers[-1], "parameters").named_children if layers else []
    return [] if len(nodes) == 1 and nodes[0].text == b"void" else nodes


def _candidates(m: Machine, overloads: Overloads, written: Sequence[object]) -> list[_Candidate]:
    """Each function once: a prototype gives its defaults to the definition."""
    found: list[_Candidate] = []
    for function in overloads.functions:
        m.work(2)
        scope, parameters = Scope(function.scope), _parameters(function)
        if function.template:
            for position, (name, _) in enumerate(template_parameters(m, function.template)):
                argument = written[position] if position < len(written) else Type("parameter", (name,))
                scope.names[name] = argument if isinstance(argument, Type) else Cell(argument)
        elif written:
            continue
        types = tuple(_parameter_type(m, node, scope) for node in parameters)
        values = (node.child_by_field_name("default_value") for node in parameters)
        defaults = {position: (node, function.scope) for position, node in enumerate(values) if node}
        new = _Candidate(function, parameters, types, defaults, function.node.start_byte)
        twin = next((old for old in found if old.types == types and not (old.function.body and function.body)), None)
        if twin is None:
            found.append(new)
        else:
            kept = new if function.body else twin
            found[found.index(twin)] = kept._replace(defaults=twin.defaults | defaults, declared_at=twin.declared_at)
    return found


def _parameter_type(m: Machine, node: Node, scope: Scope) -> Type:
    try:
        found = described(m, node, scope)
    except Stuck:
        return Type("unknown", (m.text(field(node, "type")),))
    return Type("pointer", found.args[:1]) if found.kind == "c_array" and not found.reference else found


def _choose(
    m: Machine, overloads: Overloads, given: Sequence[object], written: Sequence[object], at: int | None
) -> _Candidate:
    candidates = [one for one in _candidates(m, overloads, written) if _takes(one, len(given))]
    if at is not None and not any(isinstance(one.function.scope, Class) for one in candidates):
        candidates = [one for one in candidates if one.declared_at <= at] or candidates
    if len(candidates) == 1:
        return candidates[0]
    values = [read(result) for result in given]
    ranked = []
    for one in candidates:
        types = [*one.types, *[AUTO] * len(values)]
        fits = [EXACT if wanted.kind == "unknown" else fit(value, wanted) for value, wanted in zip(values, types)]
        if all(fits):
            ranked.append((fits, one))
    best = [one for fits, one in ranked if all(a >= b for others, _ in ranked for a, b in zip(fits, others))]
    best = [one for one in best if not one.function.template] or best
    if len(best) != 1:
        raise Stuck(f"{'several overloads' if ranked else 'no overload'} of {overloads.name} may take these arguments")
    return best[0]


def _is_pack(parameter: Node) -> bool:
    return parameter.type == "variadic_parameter_declaration"


def _takes(candidate: _Candidate, number: int) -> bool:
    packs = sum(map(_is_pack, candidate.parameters))
    most = len(candidate.parameters) - packs
    return most - len(candidate.defaults) <= number and (number <= most or packs > 0)


def _deduce(wanted: object, actual: object, deduced: dict[str, object]) -> None:
    if isinstance(wanted, Type) and wanted.kind == "parameter":
        deduced.setdefault(wanted.args[0], actual)
    elif isinstance(wanted, Type) and isinstance(actual, Type) and wanted.kind == actual.kind:
        for pair in zip(wanted.args, actual.args):
            _deduce(*pair, deduced)


def _deduced_type(result: object, wanted: Type) -> Type:
    value = read(result)
    if isinstance(value, Braces):
        known = wanted.kind == "vector" and value.items
        return Type("vector", (type_of(value.items[0]),)) if known else VOID
    if isinstance(result, Place) and result.type.kind == "int":
        return result.type.plain()
    return type_of(value if wanted.reference else decay(value))


def _enter(
    m: Machine, name: str, chosen: _Candidate, given: Sequence[object], this: Instance | None, written: Sequence[object]
) -> Scope:
    """The scope of a call, with its parameters bound."""
    function, outer = chosen.function, chosen.function.scope
    if function.body is None and not child_of_type(function.node, "default_method_clause"):
        raise Stuck(f"{name} is defined in another file")
    if function.template:
        deduced: dict[str, object] = {}
        for node, wanted, result in zip(chosen.parameters, chosen.types, given):
            if not _is_pack(node) and (actual := _deduced_type(result, wanted)) != VOID:
                _deduce(wanted, actual, deduced)
        outer = bind_template(m, function.template, written, deduced, outer)
    scope = Scope(outer, this if isinstance(function.scope, Class) else None)
    for position, (node, wanted) in enumerate(zip(chosen.parameters, chosen.types)):
        named = declarator(node.child_by_field_name("declarator")).name
        if named is None:
            continue
        if function.template or wanted.kind == "unknown":
            wanted = described(m, node, outer) if wanted.kind == "unknown" else _parameter_type(m, node, outer)
        if _is_pack(node):
            scope.names[m.text(named)] = Pack(tuple(bind(m, result, wanted) for result in given[position:]))
        elif position < len(given):
            scope.names[m.text(named)] = bind(m, given[position], wanted)
        elif position in chosen.defaults:
            default, home = chosen.defaults[position]
            scope.names[m.text(named)] = bind(m, m.run(default, outer if function.template else home), wanted)
    return scope


def _run_body(m: Machine, function: Function, scope: Scope) -> object:
    if fault := syntax_error(function.node):
        raise fault
    if function.declarator.name:
        m.called.add(m.index.path(function.declarator.name)[-1])
    return m.run(function.body, scope) if function.body else None


def _return_type(m: Machine, function: Function, scope: Scope) -> Type:
    layers = function.declarator.layers
    if layers and (trailing := child_of_type(layers[-1], "trailing_return_type")):
        return described(m, only_child(trailing), scope)
    if function.node.child_by_field_name("type") is None:
        return AUTO
    return declared_type(m, function.node, Declarator(None, layers[:-1], None), scope)


def construct(m: Machine, owner: Class, given: Sequence[object], braced: bool) -> Compound:
    """A new object. `braced` is set for `T{...}`, which may fill an aggregate."""
    source = read(given[0]) if len(given) == 1 else None
    if isinstance(source, Compound) and fit(source, Type("class", (owner,))) >= CONVERTED:
        return _copy(m, source, owner)
    if owner.native:
        return owner.native(owner, [read(result) for result in given])  # type: ignore[call-arg]
    if isinstance(source, Braces) and not source.names and not braced and not owner.constructors:
        return construct(m, owner, source.items, True)
    made = Instance(Type("class", (owner,)))
    _build(m, made, owner, given, braced)
    return made


def _copy(m: Machine, source: Compound, owner: Class) -> Compound:
    for base in owner.lineage():
        for function in base.constructors:
            types = [_parameter_type(m, node, base).plain() for node in _parameters(function)]
            if function.body and types == [Type("class", (base,))]:
                raise Stuck(f"the copy constructor of {base.name} is not evaluated")
    copy = m.copy(source.builder if isinstance(source, Instance) and owner.native else source)
    assert isinstance(copy, Compound)
    copy.type = Type("class", (owner,))
    return copy


def _build(m: Machine, made: Instance, owner: Class, given: Sequence[object], braced: bool) -> None:
    """Run the constructor of one class in the object's lineage."""
    m.work(2)
    if owner.obstacle:
        raise Stuck(owner.obstacle.reason, owner.obstacle.offset)
    if owner.native:
        if made.builder:
            raise Stuck("a class with two builders for bases is not understood")
        made.builder = construct(m, owner, given, braced)
        return
    scope, function = Scope(owner, made), None
    initializers: dict[object, Node] = {}
    passed: dict[object, Sequence[object]] = {}  # arguments for bases and fields that have no initializer
    own = Overloads(f"the constructor of {owner.name}", owner.constructors)
    if owner.inherits_constructors and not any(_takes(one, len(given)) for one in _candidates(m, own, ())):
        passed = dict.fromkeys((owner.bases or [])[:1], given)
    elif owner.constructors:
        chosen = _choose(m, own, given, (), None)
        function, scope = chosen.function, _enter(m, own.name, chosen, given, made, ())
        initializers = _initializers(m, function, owner, scope)
    else:
        passed = _aggregate(owner, given, braced)
    for base in [owner] if owner in initializers else owner.bases or ():
        node = initializers.get(base)
        results = arguments(m, node.named_children, scope) if node else passed.get(base, ())
        _build(m, made, base, results, node.type == "initializer_list" if node else braced and not function)
    made.type = Type("class", (owner,))
    for member in () if owner in initializers else owner.fields:
        zero = braced and not (function and function.body)
        made.fields[member] = _field(m, member, initializers.get(member), passed.get(member), scope, zero)
        if any(layer.type == "reference_declarator" for layer in member.declarator.layers):
            made.references.add(member)
    if function:
        _run_body(m, function, scope)


def _initializers(m: Machine, function: Function, owner: Class, scope: Scope) -> dict[object, Node]:
    """The initializer list of a constructor, by base class or field."""
    found: dict[object, Node] = {}
    written = child_of_type(function.node, "field_initializer_list")
    for item in written.named_children if written else ():
        named = item.named_children[0]
        entity, template_arguments = resolve(m, named, Scope(owner) if m.text(named) in owner.names else scope)
        bases = {base.name: base for base in owner.bases or ()}
        if not isinstance(entity, Variable):
            injected = bases.get(m.text(named))
            kind = None if injected else as_type(m, entity, template_arguments)
            entity = injected or (kind.args[0] if kind and kind.kind == "class" else None)
        if entity not in (owner, *owner.fields, *(owner.bases or ())):
            raise Stuck(f"{m.text(named)} is neither a base nor a field of {owner.name}", item.start_byte)
        found[entity] = only_child(item)
    return found


def _aggregate(owner: Class, given: Sequence[object], braced: bool) -> dict[object, Sequence[object]]:
    if len(given) == 1 and isinstance(braces := given[0], Braces) and braces.names:
        by_name = {member.name: member for member in owner.fields}
        if by_name.keys() >= set(braces.names):
            return {by_name[name]: [value] for name, value in zip(braces.names, braces.items)}
    elif not given or (braced and not owner.bases and len(given) <= len(owner.fields)):
        return {member: [value] for member, value in zip(owner.fields, given)}
    raise Stuck(f"no constructor of {owner.name} takes these arguments")


def _field(
    m: Machine, member: Variable, node: Node | None, passed: Sequence[object] | None, scope: Scope, zero: bool
) -> Place:
    if node is None and passed is None:
        return define_or_defer(m, member, Scope(member.scope, scope.this), zero)
    wanted = declared_type(m, member.node, member.declarator, member.scope)
    return bind(m, passed[0], wanted) if passed else initialise(m, wanted, node, scope, zero)
