"""Operators as C++ builder code, laid out as in CANN's own definitions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from .base.dtypes import DTYPES
from .base.findings import error
from .base.literals import literal
from .model import Attribute, Operator, SocConfig, Tensor

WIDTH = 120
_STEP = "    "
# Keywords, and names that the generated code needs for something else.
_RESERVED = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype
    default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int
    long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template
    this thread_local throw true try typedef typeid typename union unsigned using virtual void volatile wchar_t
    while xor xor_eq NULL ge ops std OpDef OpAICoreConfig OP_ADD Input Output Attr AICore FollowType REQUIRED
    OPTIONAL DYNAMIC VIRTUAL
"""


def emit_chains(op: Operator) -> str:
    """The `Input` and `Output` chains of the operator, then those that its SoCs restate."""
    blocks = ["\n".join(_chains("this->", op, ""))]
    restating = [SocConfig(config.soc, config.inputs, config.outputs) for config in op.configs]
    for config, socs in _grouped(config for config in restating if config.inputs or config.outputs):
        names = ", ".join(literal(soc)[1:-1] for soc in socs)
        blocks.append("\n".join([f"// in the OpAICoreConfig for {names}:", *_chains("config.", config, "")]))
    return "\n\n".join(filter(None, blocks)) + "\n"


def emit_definition(op: Operator) -> str:
    """A whole source file that defines and registers the operator."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", op.name) or op.name in _RESERVED.split():
        message = f"{op.name!r} cannot be the name of a C++ class"
        raise error("unreadable-input", message, op.span, "name the operator with letters, digits and underscores")
    indent = 2 * _STEP
    body = [*_chains("this->", op, indent), *(indent + _attribute(attribute) for attribute in op.attributes)]
    variables: dict[SocConfig, str] = {}
    for config in op.configs:
        content, arguments = _content(config), literal(config.soc)
        if content != SocConfig(""):
            if content not in variables:
                variables[content] = f"config{len(variables) + 1}"
                body += ["", *_config(variables[content], content, indent)]
            arguments += f", {variables[content]}"
        body.append(f"{indent}this->AICore().AddConfig({arguments});")
    head = ['#include "register/op_def_registry.h"', "", "namespace ops {", f"class {op.name} : public OpDef {{"]
    constructor = ["public:", f"{_STEP}explicit {op.name}(const char* name) : OpDef(name)", _STEP + "{", *body]
    return "\n".join([*head, *constructor, _STEP + "}", "};", "", f"OP_ADD({op.name});", "} // namespace ops", ""])


def filled(entries: Sequence[str], column: int, hang: str, width: int = WIDTH) -> list[str]:
    """Entries with commas between them, in lines: the first starts at `column`, the others with `hang`."""
    lines, used = [""], column
    for index, entry in enumerate(entries):
        last = index == len(entries) - 1
        if index and used + len(entry) + (4 if last else 2) > width:
            lines.append(hang)
            used = len(hang.expandtabs(4))
        elif index:
            lines[-1] += " "
            used += 1
        lines[-1] += entry + ("," if not last else "")
        used += len(entry) + 1
    return lines


def _content(config: SocConfig) -> SocConfig:
    """What a config says, whichever SoC it is for."""
    return SocConfig("", config.inputs, config.outputs, tuple(item for item in config.info if item[1] is not None))


def _grouped(configs: Iterable[SocConfig]) -> list[tuple[SocConfig, list[str]]]:
    groups: dict[SocConfig, list[str]] = {}
    for config in configs:
        groups.setdefault(_content(config), []).append(config.soc)
    return list(groups.items())


def _config(variable: str, config: SocConfig, indent: str) -> list[str]:
    info = [f"{indent}{variable}.ExtendCfgInfo({literal(key)}, {literal(value)});" for key, value in config.info]
    flags = (
        "DynamicCompileStaticFlag(true)", "DynamicFormatFlag(true)", "DynamicRankSupportFlag(true)",
        "DynamicShapeSupportFlag(true)", "NeedCheckSupportFlag(false)", "PrecisionReduceFlag(true)",
    )  # fmt: skip
    defaults = _statement(indent + variable, flags, indent)  # what AddConfig(soc) sets, and an empty config lacks
    return [f"{indent}OpAICoreConfig {variable};", *defaults, *info, *_chains(f"{variable}.", config, indent)]


def _statement(head: str, calls: Iterable[str], indent: str) -> list[str]:
    lines = [head, *(f"{indent}{_STEP}.{call}" for call in calls)]
    return [*lines[:-1], lines[-1] + ";"]


def _chains(receiver: str, owner: Operator | SocConfig, indent: str) -> list[str]:
    return [
        line
        for side, tensors in (("Input", owner.inputs), ("Output", owner.outputs))
        for tensor in tensors
        for line in _statement(f"{indent}{receiver}{side}({literal(tensor.name)})", _calls(tensor, indent), indent)
    ]


def _calls(tensor: Tensor, indent: str) -> Iterable[str]:
    """In an order in which the builder ignores what the table ignores, and nothing else."""
    others = {call.partition("(")[0] for call in tensor.origin.other_calls}
    yield f"ParamType({tensor.param_type.upper()})"
    if tensor.follow:
        kind = "" if tensor.follow_kind == "all" else f", FollowType::{tensor.follow_kind.upper()}"
        yield f"Follow({literal(tensor.follow)}{kind})"
    for name, entries in (
        ("DataType", _types(tensor.types)),
        ("DataTypeList", _types(tensor.type_list)),
        ("DataTypeForBinQuery", _types(tensor.type_query)),
        ("Format", _formats(tensor.formats)),
        ("FormatList", _formats(tensor.format_list)),
        ("FormatForBinQuery", _formats(tensor.format_query)),
        ("UnknownShapeFormat", _formats(tensor.unknown_shape_formats)),
    ):
        if entries:
            column = len(f"{indent}{_STEP}.{name}({{")
            yield f"{name}({{" + "\n".join(filled(entries, column, " " * column)) + "})"
    if tensor.scalar:
        yield "Scalar()" if tensor.scalar == "scalar" else "ScalarList()"
    if tensor.to_type:
        yield f"To({_types([tensor.to_type])[0]})"
    if tensor.to_name:
        yield f"To({literal(tensor.to_name)})"
    if tensor.value_depend and "ValueDepend" not in others:
        yield f"ValueDepend({tensor.value_depend.upper()})"
    if tensor.init_value and "InitValue" not in others:
        yield "InitValue(0)"
    yield from tensor.origin.other_calls


def _types(names: Sequence[str]) -> list[str]:
    return [f"ge::{DTYPES[name].enum}" for name in names]


def _formats(names: Sequence[str]) -> list[str]:
    return [f"ge::FORMAT_{name}" for name in names]


def _attribute(attribute: Attribute) -> str:
    setter = attribute.type.title().replace("_", "")
    if setter not in ("Bool", "Float", "Int", "String", "ListBool", "ListFloat", "ListInt", "ListListInt"):
        raise error("unreadable-input", f"OpDef has no attribute type {attribute.type!r}, which {attribute.name} has")
    default = "" if attribute.default is None else literal(attribute.default)
    option = "REQUIRED" if attribute.required else "OPTIONAL"
    return f"this->Attr({literal(attribute.name)}).AttrType({option}).{setter}({default});"
