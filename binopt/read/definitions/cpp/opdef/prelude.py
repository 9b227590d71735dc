"""The names that the toolkit's and the standard library's headers declare."""

from __future__ import annotations

from ..evaluate import library, typenames
from ..evaluate.builders import (
    Attr,
    Builder,
    Config,
    Core,
    Definition,
    DependScope,
    FollowType,
    Option,
    Param,
    ScalarType,
)
from ..evaluate.scalars import GE_ENUMERATORS, DataType, Enum, Format
from ..evaluate.scopes import Builtin, Class, Namespace
from ..evaluate.values import STRING, Cell, Type


def _enumeration(kind: type[Enum], values: dict[str, Enum]) -> Class:
    scope = Class(None, kind.__name__, None)
    scope.names.update({name: Cell(value, constant=True) for name, value in values.items()})
    scope.names[""] = Type("enum", (kind,))
    return scope


def _builder(name: str, native: type[Builder]) -> Class:
    scope = Class(None, name, None)
    scope.native, scope.bases = native, []
    scope.names.update({method: Builtin(method, scope) for method in native.methods})
    return scope


def _names() -> dict[str, dict[str, object]]:
    ge: dict[str, object] = {"AscendString": STRING}
    for kind in (DataType, Format):
        scope = _enumeration(kind, {name: value for name, value in GE_ENUMERATORS.items() if type(value) is kind})
        ge |= {**scope.names, kind.__name__: scope}
    ops: dict[str, object] = {
        "OpDef": _builder("OpDef", Definition),
        "OpAICoreConfig": _builder("OpAICoreConfig", Config),
    }
    for other in (Option, FollowType, DependScope, ScalarType):
        scope = _enumeration(other, {name: other(value) for value, name in enumerate(other.names)})
        ops |= {**(scope.names if other is Option else {}), other.__name__: scope}
    for name, native in (("OpParamDef", Param), ("OpAttrDef", Attr), ("OpAICoreDef", Core)):
        ops[name] = native.type
    ops |= dict.fromkeys(("OpAICPUDef", "OpHostCPUDef", "OpMC2Def"), Builder.type)
    std: dict[str, object] = {name: Builtin(name) for name in library.FUNCTIONS}
    std |= {name: Builtin(name, is_type=True) for name in typenames.TEMPLATES}
    std |= {**typenames.PRIMITIVES, "string": STRING, "string_view": STRING}
    return {"ge": ge, "ops": ops, "std": std}


_NAMES = _names()
_UNQUALIFIED = {name: entity for names in _NAMES.values() for name, entity in names.items()}


def global_namespace() -> Namespace:
    """Known names are also found without their namespace, since a header that is not read may be `using` it."""
    around = Namespace(None)
    root = Namespace(around)
    root.is_global = True
    for name, members in _NAMES.items():
        inner = root.names[name] = Namespace(root)
        inner.names.update(members)
    around.names = _UNQUALIFIED
    return root
