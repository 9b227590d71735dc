"""From a finished builder to an Operator, with the places where its queries are written."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .....base.findings import Finding, Span
from .....base.literals import literal
from .....model import Attribute, Io, Operator, Origin, SocConfig, Tensor
from .....toolchain.chips import compute_unit
from ..evaluate.builders import Attr, Call, Config, Definition, DependScope, Option, Param, ScalarType
from ..evaluate.scalars import Enum
from ..evaluate.values import Braces, Container
from ..faults import Stuck
from ..preprocess.unit import Unit

TensorKey = tuple[str | None, Io, str]  # the SoC of the config, if any; the side; the name


class Chain(NamedTuple):
    """The calls on one tensor that an edit of its query works from."""

    tensor: Tensor
    anchor: Call  # a new query goes after this call
    query: Call | None  # the query call whose list the tensor has
    calls: Sequence[Call]
    unit: Unit  # the text that their offsets are in


class Built(NamedTuple):
    operator: Operator
    chains: dict[TensorKey, Chain]


def build(unit: Unit, span: Span, definition: Definition, registered: Mapping[str, tuple[Config | None, int]]) -> Built:
    """`registered` has the configs that the definition starts with, and their offsets."""
    name = definition.name
    chains: dict[TensorKey, Chain] = {}
    remarks: list[Finding] = []

    def sides(params: dict[tuple[Io, str], Param], soc: str | None) -> list[tuple[Tensor, ...]]:
        found: dict[Io, list[Tensor]] = {"input": [], "output": []}
        for (io, _), param in params.items():
            chain, said = _chain(unit, param, shared)
            chains[soc, io, param.name] = chain
            found[io].append(chain.tensor)
            remarks.extend([replace(finding, op=name, soc=soc) for finding in said])
        return [tuple(tensors) for tensors in found.values()]

    added = {soc: (config, definition.core.added[soc]) for soc, config in definition.core.configs.items()}
    by_soc, configs = {**registered, **added}, []
    shared = _shared_calls([definition, *(config for config, _ in by_soc.values() if config)])
    inputs, outputs = sides(definition.params, None)
    for soc, (config, offset) in by_soc.items():
        restated = sides(config.params if config else {}, soc)
        info = tuple(config.info.items()) if config else ()
        configs.append(SocConfig(soc, restated[0], restated[1], info, unit.span(offset)))
        if (meant := compute_unit(soc)) != soc:
            message = f"the build knows this chip only as {meant}, so it builds nothing for {literal(soc)}"
            remarks.append(Finding("soc-not-built", message, unit.span(offset), f'write "{meant}"', name, soc))
    attributes = [_attribute(*item) for item in definition.attributes.items()]
    operator = Operator(
        name,
        inputs,
        outputs,
        attributes=attributes,
        configs=configs,
        span=span,
        language="cpp",
        on_ai_core=bool(configs) or not definition.for_cpu,
        remarks=tuple(remarks),
    )
    return Built(operator, chains)


def joined(known: Built | None, other: Built) -> Built | None:
    """One operator from its readings under two builds, with the SoCs of both. None if they differ in a table."""
    if known is None:
        return other
    one, two = known.operator, other.operator
    configs = {config.soc: config for config in one.configs}
    same_configs = all(configs.get(config.soc, config) == config for config in two.configs)
    same = same_configs and (one.name, one.inputs, one.outputs) == (two.name, two.inputs, two.outputs)
    return with_registered(known, other) if same else None


def with_registered(built: Built, other: Built) -> Built:
    """With the SoCs that only `other` has."""
    op, own = built.operator, {None, *(config.soc for config in built.operator.configs)}
    configs = [*op.configs, *(config for config in other.operator.configs if config.soc not in own)]
    remarks = (*op.remarks, *(remark for remark in other.operator.remarks if remark.soc not in own))
    chains = built.chains | {key: chain for key, chain in other.chains.items() if key[0] not in own}
    return Built(replace(op, configs=configs, remarks=remarks, on_ai_core=op.on_ai_core or bool(configs)), chains)


def _shared_calls(owners: Sequence[Definition | Config]) -> set[Call]:
    """The calls that several tensors went through, as in a loop or a helper."""
    first: dict[Call, object] = {}
    shared: set[Call] = set()
    for owner in owners:
        for key, param in owner.params.items():
            identity = key, param.fields.get("types"), param.fields.get("type_list")
            for call in param.calls:
                if (known := first.setdefault(call, identity)) is not identity and known != identity:
                    shared.add(call)
    return shared


def _anchor(unit: Unit, param: Param, setters: dict[str, Call], shared: set[Call]) -> Call:
    """The call that states the types; if that cannot be edited for this tensor alone, another that can."""
    usual = next(filter(None, map(setters.get, ("types", "type_list", "follow", "to_name"))), param.calls[-1])
    for call in (usual, *reversed(param.calls)):
        if call not in shared and unit.is_own_text(call.end - 1) and unit.is_own_text(call.start):
            return call
    return usual


def _chain(unit: Unit, param: Param, shared: set[Call]) -> tuple[Chain, list[Finding]]:
    fields, setters, remarks = param.written()
    anchor, query = _anchor(unit, param, setters, shared), setters.get("type_query")
    if query in shared and anchor not in shared and param.calls.index(query) < param.calls.index(anchor):
        query = None  # it is left over from another tensor's use of the chain; a later call overrides it
    origin = Origin(
        unit.span(param.calls[0].opening),
        {name: _place(unit, name, call) for name, call in setters.items()},
        unit.site((query or anchor).end - 1),
        tuple(_spelled_call(unit, *item) for item in param.other),
    )
    findings = [Finding(r.code, r.message, unit.span(r.call.opening), r.help, tensor=param.name) for r in remarks]
    return Chain(Tensor(param.name, **fields, origin=origin), anchor, query, param.calls, unit), findings


def _place(unit: Unit, field: str, call: Call) -> Span:
    """A query is often one call on a long line, so its name is pointed at."""
    if field in ("type_query", "format_query") and unit.text.endswith(call.name, 0, call.opening):
        return unit.point(call.opening - len(call.name))
    return unit.span(call.opening)


def _spelled_call(unit: Unit, call: Call, arguments: Sequence[object]) -> str:
    """With the values of its arguments where they are known, so that it stands without the file's variables."""
    try:
        return f"{call.name}({', '.join(map(_spelled, arguments))})"
    except Stuck:
        return call.name + " ".join(unit.text[call.opening : call.end].split())


def _spelled(value: object) -> str:
    if isinstance(value, Option | DependScope | ScalarType) and 0 <= value < len(value.names):
        return f"{type(value).__name__}::{value.names[value]}".removeprefix("Option::")
    if isinstance(value, Braces):
        return "{" + ", ".join(map(_spelled, value.items)) + "}"
    if isinstance(value, int | float | str) and not isinstance(value, Enum):
        return literal(value)
    raise Stuck("this value has no literal")


def _attribute(name: str, attr: Attr) -> Attribute:
    try:
        default = _default(attr.default[0], attr.kind) if attr.default else None
    except Stuck:
        default = None
    return Attribute(name, attr.kind, attr.required, default)


def _default(value: object, kind: str) -> Any:
    if kind.startswith("list_") and isinstance(value, Braces | Container):
        return tuple(_default(item, kind.removeprefix("list_")) for item in value.items)
    if kind == "string" and isinstance(value, str):
        return str(value)
    if kind in ("bool", "float") and isinstance(value, int | float):
        return bool(value) if kind == "bool" else float(value)
    if kind == "int" and isinstance(value, int):
        return int(value)
    raise Stuck("the default is not known")
