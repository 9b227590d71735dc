"""The toolkit's `OpDef` builders: what each call keeps, and which calls it ignores because of their order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from .....base.dtypes import DTYPES, FORMATS
from .....base.wording import count
from .....model import Io
from ..faults import Stuck
from .scalars import GE_ENUMERATORS, DataType, Enum, Format
from .scopes import Class
from .values import Compound, Container, Type, expect


class Option(Enum):
    names = ("IGNORE", "OPTIONAL", "REQUIRED", "DYNAMIC", "VIRTUAL")


class FollowType(Enum):
    names = ("ALL", "DTYPE", "FORMAT", "SHAPE")


class DependScope(Enum):
    names = ("ALL", "TILING")


class ScalarType(Enum):
    names = ("UINT64", "INT64", "UINT32", "INT32", "UINT16", "INT16", "UINT8", "INT8", "FLOAT32", "FLOAT16")


class Call(NamedTuple):
    """A builder call, by offsets in the preprocessed text."""

    name: str
    start: int  # of the `.` or `->`; of the name if it has neither
    opening: int  # of its parenthesis
    end: int


class Remark(NamedTuple):
    code: str
    message: str
    help: str
    call: Call


# The end markers of the enums stand in base chains that every SoC restates. Like these two names, they have no key.
_TYPE_NAMES = {dtype.value: dtype.name for dtype in DTYPES.values()} | {GE_ENUMERATORS["DT_MAX"]: "undefined"}
_FORMAT_NAMES = dict(enumerate(FORMATS)) | {GE_ENUMERATORS[f"FORMAT_{end}"]: "RESERVED" for end in ("END", "MAX")}
_TYPES, _FORMATS = (Type("vector", (Type("enum", (kind,)),)) for kind in (DataType, Format))

# The builder methods that take a list: the Tensor field that they fill, and the type of the list.
LISTS: dict[str, tuple[str, Type]] = {
    "DataType": ("types", _TYPES),
    "DataTypeList": ("type_list", _TYPES),
    "DataTypeForBinQuery": ("type_query", _TYPES),
    "Format": ("formats", _FORMATS),
    "FormatList": ("format_list", _FORMATS),
    "FormatForBinQuery": ("format_query", _FORMATS),
    "UnknownShapeFormat": ("unknown_shape_formats", _FORMATS),
}
_OTHER_CALLS = frozenset(
    {"AutoContiguous", "IgnoreContiguous", "OutputShapeDependOnCompute", "Version", "InitValue", "Comment"}
    | {"NeedCompile", "ReshapeType"}
)
_ATTRIBUTE_TYPES = {
    "Bool": "bool", "Float": "float", "Int": "int", "String": "string",
    "ListBool": "list_bool", "ListFloat": "list_float", "ListInt": "list_int", "ListListInt": "list_list_int",
}  # fmt: skip


class Builder(Compound):
    """Arguments that cannot shape a table may arrive as `Stuck`."""

    shaping: ClassVar[frozenset[str]] = frozenset()  # the methods whose arguments must be known
    methods: ClassVar[tuple[str, ...]] = ()  # those that a derived class can name without `this->`
    type = Type("builder")

    def call(self, call: Call, arguments: Sequence[object]) -> object:
        return self

    def copy(self, copier: Any) -> Builder:
        twin = object.__new__(type(self))
        for name, value in vars(self).items():
            if isinstance(value, dict):
                setattr(
                    twin,
                    name,
                    {key: copier(item) if isinstance(item, Compound) else item for key, item in value.items()},
                )
            elif isinstance(value, list):
                setattr(twin, name, list(value))
            else:
                setattr(twin, name, copier(value))
        return twin

    def parts(self) -> int:
        return 64 + sum(len(value) for value in vars(self).values() if isinstance(value, dict | list))


def _unknown(call: Call) -> Stuck:
    return Stuck(f"{call.name} is not a builder call that binopt knows, with these arguments", call.start)


def _named(value: object, names: Sequence[str]) -> str:
    number = expect(value, Enum, "an enumerator")
    if not 0 <= number < len(names):
        raise Stuck(f"{type(number).__name__} has no value {int(number)}")
    return names[number].lower()


def _names(values: Sequence[object], kind: type[Enum]) -> tuple[str, ...]:
    known: dict[Any, str] = _TYPE_NAMES if kind is DataType else _FORMAT_NAMES
    try:
        return tuple(map(known.__getitem__, values))
    except KeyError as missing:
        value = missing.args[0]
        raise (value if isinstance(value, Stuck) else Stuck(f"{value} is not a ge::{kind.__name__}")) from None


class Param(Builder):
    type = Type("builder", ("OpParamDef",))
    shaping = frozenset({*LISTS, "ParamType", "ValueDepend", "Follow", "To"})

    def __init__(self, name: str, opened: Call) -> None:
        self.name = name
        self.fields: dict[str, Any] = {}  # of the Tensor, as the calls that took effect left them
        self.setters: dict[str, Call] = {}  # by field
        self.refused: list[tuple[str, object, Remark]] = []  # a field, the value that it did not get, and why
        self.other: list[tuple[Call, Sequence[object]]] = []
        self.calls = [opened]

    def call(self, call: Call, arguments: Sequence[object]) -> object:
        self.calls.append(call)
        if call.name in LISTS and len(arguments) == 1 and isinstance(values := arguments[0], Container):
            self._list(call, _names(values.items, LISTS[call.name][1].args[0].args[0]))
            return self
        match call.name, arguments:
            case "ParamType", [Option() as option] if option:
                self._set(call, "param_type", _named(option, Option.names))
            case "ValueDepend", [Option() as option, *scope] if len(scope) < 2:
                kind = _named(option, Option.names)
                self._set(call, "value_depend", kind if kind in ("required", "optional") else None)
                self.other = [item for item in self.other if item[0].name != call.name]
                self.other += [(call, arguments)] * len(scope)
            case "Scalar" | "ScalarList", []:
                self._set(call, "scalar", "scalar" if call.name == "Scalar" else "list")
            case "To", [DataType() as value] if value != DTYPES["undefined"].value:
                self._to(call, "to_type", _names([value], DataType)[0])
            case "To", [str() as name] if name:
                self._to(call, "to_name", name)
            case "Follow", [str() as name] | [str() as name, FollowType()] if name:
                if "to_type" in self.fields or "to_name" in self.fields:
                    self._refuse(call, "follow", None, "it comes after To", "remove one of the two calls")
                else:
                    kind = _named(arguments[1], FollowType.names) if arguments[1:] else "all"
                    self._set(call, "follow", str(name))
                    self._set(call, "follow_kind", kind)
            case name, _ if name in _OTHER_CALLS:
                self.other.append((call, arguments))
                if name == "InitValue":
                    self._set(call, "init_value", True)
            case _:
                raise _unknown(call)
        return self

    def _set(self, call: Call, name: str, value: object) -> None:
        self.fields[name], self.setters[name] = value, call

    def _refuse(
        self, call: Call, name: str, value: object, cause: str, advice: str, code: str = "call-ignored"
    ) -> None:
        message = f"the toolchain ignores {call.name} on {self.name}: {cause}"
        self.refused.append((name, value, Remark(code, message, advice, call)))

    def _to(self, call: Call, name: str, value: str) -> None:
        if "scalar" not in self.fields:
            self._refuse(call, name, value, "no Scalar or ScalarList comes before it", "call Scalar first")
        elif "follow" in self.fields:
            self._refuse(call, name, value, "it comes after Follow", "remove one of the two calls")
        else:
            self._set(call, name, value)

    def _list(self, call: Call, values: tuple[str, ...]) -> None:
        name = LISTS[call.name][0]
        stem = "type" if name.startswith("type") else "format"
        stated = self._stated(stem)
        query = self.fields.get(f"{stem}_query", values)
        if name == "unknown_shape_formats":
            self._set(call, name, values)
        elif not values:
            self._refuse(call, name, None, "its list is empty", "remove the call, or fill its list")
        elif name.endswith("query") and stated and len(self.fields[stated]) != len(values):
            cause = f"it has {count(len(values), 'entry')} for a list of {len(self.fields[stated])}"
            self._refuse(call, name, values, cause, "give it one entry for each", "query-length-mismatch")
        elif name.endswith("query"):
            self._set(call, name, values)
        elif stated not in (None, name):
            cause = f"it comes after {self.setters[str(stated)].name}"
            self._refuse(call, name, None, cause, "remove one of the two calls")
        elif name.endswith("list") and len(set(values)) < len(values):
            self._refuse(call, name, values, f"it names a {stem} twice", f"name each {stem} once")
        elif len(query) != len(values):
            cause = f"it has {count(len(values), 'entry')}, and the query before it has {len(query)}"
            self._refuse(call, name, None, cause, "give the query one entry for each", "query-misaligned")
        else:
            self._set(call, name, values)

    def _stated(self, stem: str) -> str | None:
        plain, listed = f"{stem}s", f"{stem}_list"
        return plain if plain in self.fields else listed if listed in self.fields else None

    def written(self) -> tuple[dict[str, Any], dict[str, Call], list[Remark]]:
        """The Tensor's fields, their calls, and remarks.

        A refused call is kept as written if the table would refuse it in any order, and so reports it.
        """
        fields, setters, remarks = dict(self.fields), dict(self.setters), []
        for name, value, remark in self.refused:
            stated = self._stated(name.partition("_")[0])
            if value is None or name in fields:
                kept = False
            elif name.endswith("query"):
                kept = isinstance(value, tuple) and len(value) != len(fields[str(stated)])
            elif name.endswith("list"):
                kept = stated is None
            else:
                kept = "scalar" not in fields or "follow" in fields
            if kept:
                fields[name], setters[name] = value, remark.call
            else:
                remarks.append(remark)
        return fields, setters, remarks


class Attr(Builder):
    type = Type("builder", ("OpAttrDef",))

    def __init__(self) -> None:
        self.kind, self.required = "bool", True
        self.default: Sequence[object] = ()

    def call(self, call: Call, arguments: Sequence[object]) -> object:
        if call.name in _ATTRIBUTE_TYPES:
            self.kind, self.default = _ATTRIBUTE_TYPES[call.name], tuple(arguments)
        elif call.name == "AttrType" and arguments == [Option.names.index("OPTIONAL")]:
            self.required = False
        return self


class _Tensors(Builder):
    def __init__(self, owner: Class) -> None:
        self.type = Type("class", (owner,))
        self.params: dict[tuple[Io, str], Param] = {}

    def _param(self, call: Call, name: str) -> Param:
        key: tuple[Io, str] = ("input" if call.name == "Input" else "output", str(name))
        if key not in self.params:
            self.params[key] = Param(key[1], call)
        return self.params[key]


class Config(_Tensors):
    shaping = frozenset({"Input", "Output"})
    methods = (
        *shaping, "ExtendCfgInfo", "DynamicCompileStaticFlag", "DynamicFormatFlag", "DynamicRankSupportFlag",
        "DynamicShapeSupportFlag", "NeedCheckSupportFlag", "PrecisionReduceFlag",
    )  # fmt: skip

    def __init__(self, owner: Class, arguments: Sequence[object] = ()) -> None:
        super().__init__(owner)
        self.info: dict[str, str | None] = {}
        if [type(argument) for argument in arguments] not in ([], [str]):
            raise Stuck("OpAICoreConfig takes nothing, or the name of a SoC")

    def call(self, call: Call, arguments: Sequence[object]) -> object:
        match call.name, arguments:
            case "Input" | "Output", [str() as name]:
                return self._param(call, name)
            case "ExtendCfgInfo", [str() as key, value]:
                self.info[str(key)] = str(value) if isinstance(value, str) else None
            case "ExtendCfgInfo", [_, _]:  # it may be any key
                self.info = dict.fromkeys((*self.info, "opFile.value", "opInterface.value"))
            case name, _ if not name.endswith("Flag"):
                raise _unknown(call)
        return self


class Core(Builder):
    type = Type("builder", ("OpAICoreDef",))
    shaping = frozenset({"AddConfig"})

    def __init__(self) -> None:
        self.configs: dict[str, Config | None] = {}
        self.added: dict[str, int] = {}  # the offset of each SoC's last AddConfig

    def call(self, call: Call, arguments: Sequence[object]) -> object:
        """A config arrives as a copy."""
        match call.name, arguments:
            case "AddConfig", [str() as soc] | [str() as soc, Config()]:
                self.configs[str(soc)] = arguments[-1] if isinstance(arguments[-1], Config) else None
                self.added[str(soc)] = call.start
            case name, _ if not name.startswith(("Set", "LaunchWith")):
                raise _unknown(call)
        return self


class Definition(_Tensors):
    shaping = frozenset({"Input", "Output"})
    methods = (
        *shaping, "Attr", "AICore", "AICPU", "HostCPU", "MC2", "Comment", "FormatMatchMode", "EnableFallBack",
        "SetInferShape", "SetInferShapeRange", "SetInferDataType",
    )  # fmt: skip

    def __init__(self, owner: Class, arguments: Sequence[object]) -> None:
        super().__init__(owner)
        if len(arguments) != 1 or not isinstance(arguments[0], str):
            raise Stuck("OpDef needs the name of the operator")
        self.name = str(arguments[0])
        self.attributes: dict[str, Attr] = {}
        self.core = Core()
        self.for_cpu = False

    def call(self, call: Call, arguments: Sequence[object]) -> object:
        match call.name, arguments:
            case "Input" | "Output", [str() as name]:
                return self._param(call, name)
            case "Attr", [name]:
                return self.attributes.setdefault(str(name), Attr()) if isinstance(name, str) else Attr()
            case "AICore", []:
                return self.core
            case "AICPU" | "HostCPU" | "MC2", []:
                self.for_cpu |= call.name != "MC2"
                return Builder()
            case name, _ if name in self.shaping or not (name in self.methods or name.startswith("SetInfer")):
                raise _unknown(call)
        return self
