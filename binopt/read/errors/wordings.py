"""Find CANN's errors about types and binaries in pasted text, among copies, tracebacks and other errors."""

from __future__ import annotations

import bisect
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...base.dtypes import FORMATS, find_format, find_type
from .excerpts import excerpts
from .pasted import cleaned, phrase, unwrapped

Kind = Literal[
    "keyed",  # a launcher's lookup, with types and formats in order
    "named",  # a generated call's, with the names of that call
    "graph",  # the graph engine's, with one type or format
    "refused",  # by a hand-written call's own list of types
    "no-file",
    "soc",
    "hccl",
    "tiling-key",
    "lengths",  # at build time or at start-up
    "package",
    "no-types",
]


class Operand(NamedTuple):
    name: str  # empty in an integral key
    type: str | None  # as in ops-info, or as pasted if it is no known one; None if the error does not say
    format: str | None  # an absent tensor has neither


class Failure(NamedTuple):
    kind: Kind
    op: str | None = None
    operands: tuple[Operand, ...] = ()
    detail: str = ""  # the SoC; the attributes of a key; the tiling key; the types allowed; or the cause in words
    nearby: tuple[str, ...] = ()  # names of calls and operators around it, the likeliest first


_WORD = r"\w{1,100}(?:\n\w{1,100})??"
_PARTS = {
    "op": rf"(?P<op>{_WORD})",
    "last_op": r"(?P<op>\w+\n\w+(?=\s*[.!](?!\w))|\w+)",  # no fixed word follows
    "name": rf"(?P<name>{_WORD})",
    "word": r"\b(?P<name>\w+)",  # no fixed word comes before it
    "value": rf"(?P<value>{_WORD})",
    "detail": r"(?P<detail>[\w-]{1,100}(?:\n[\w-]{1,100})??)",
    "chip": r"(?P<detail>[\w-]+\n[\w-]+(?=\s*\.(?!\w))|[\w-]+)",
    "number": r"\d+(?:\n\d+)?",
    "key": r"(?P<detail>\d+(?:\n\d+(?=[\s,.\]]|\Z)(?![\s]*[a-z]))?)",
    "side": f"(?P<side>{phrase('input')}|{phrase('output')})",
    "node": r"[\s\S]{0,500}?",
    "few": r"[^\[\]]{0,80}?",
}


def _pattern(template: str, **parts: str) -> re.Pattern[str]:
    return re.compile(phrase(template, **_PARTS, **parts))


_NO_BINARY = "the installed package has no binary at all for this operator"
_NO_CONFIG = "the kernel package is missing or cannot be read"
_NO_ENGINE = "no loaded package has a kernel of this operator for the chip, or for the types and formats of the node"
# Each wording that needs no more than its operator and one detail.
_PLAIN: tuple[tuple[Kind, str, str], ...] = (
    ("no-file", "Cannot find kernel file for operator <last_op>", ""),
    ("no-file", "The binary bin not found", ""),
    ("soc", "Op <op> not support soc version <chip>", ""),
    ("soc", "socVersion [<detail>] does not support opType [<op>]", ""),
    ("hccl", "through the HcclServerType", ""),
    ("hccl", "HcclServerType verification failed", ""),
    ("tiling-key", "BinaryGetFunctionByEntry failed<few>funcEntry=<key>", ""),
    ("tiling-key", "BinaryGetFunctionByEntry failed<few>tiling key: <key>", ""),
    ("tiling-key", "BinaryGetFunctionByEntry failed", ""),
    ("tiling-key", "Cannot find tilingKey[<key>] in kernel json file", ""),
    ("lengths", "The dtype size of <side>[<number>] of op <op> is 0", "lengths-not-aligned"),
    ("lengths", "Node[<op>]: failed to initialize unknown shape dtype", "unknown-shape-format-length"),
    ("lengths", "Node[<op>]: failed to initialize data type and format", "lengths-not-aligned"),
    ("lengths", "Inconsistent format size", "unknown-shape-format-length"),
    ("package", "read binary_info_config.json failed", _NO_CONFIG),
    ("package", "binary_info_config.json file in the operator package fails to be read", _NO_CONFIG),
    (
        "package",
        "Parse dynamic kernel config fail",
        "the installed package has no kernels of this operator for the chip",
    ),
    ("package", "Op <op> does not has any binary", _NO_BINARY),
    ("package", "does not has any binary", _NO_BINARY),
    ("package", "Cannot find and bin for op <last_op>", _NO_BINARY),
    ("package", "No supported Ops kernel and engine are found for <node>optype [<op>]", _NO_ENGINE),
    ("package", "not in libopapi.so", "the aclnn call itself is not in the installed library"),
    ("no-types", "Cannot find binary for op <last_op>", "this line has no key; the cause is in the lines above it"),
)
_PLAIN_PATTERNS = [(kind, _pattern(template), detail) for kind, template, detail in _PLAIN]

# A key ends in a full stop, or in a bar and attributes.
_KEYED = _pattern(
    "Cannot find bin of op <op>, integral key <rest>",
    rest=r"(?:[\d\n]+/[\d\n]+/\n?\|(?P<key>[\w/: \n]{0,4000}/)\s*(?P<end>\.|\|[^\n]*|\Z))?",
)
_TENSOR = r"([\w\n]{0,100})\(([\w\s]{1,60}),([\w\s]{1,60})\)"
_TENSORS = rf"(?P<tensors>(?:[ ,.\n]{{0,8}}?{_TENSOR}){{0,200}})"
_NAMED = (
    _pattern("prototype OpDef<tail>", tail=f"(?:{phrase(', details of parameter are <all>', all=_TENSORS)})?"),
    _pattern(
        "input dtype or format is not supported<tail>",
        tail=f"(?:{phrase(', get io input info is <all>', all=_TENSORS)})?",
    ),
)
_SOC = _pattern("SoC version <detail> verification failed")
_ADD_CONFIG = _pattern("AddConfig")
_HCCL = _pattern("HcclServerType")
_FORMAT_NUMBER = _pattern(
    "Cannot find any bin for <side> <name> with [storage format <number>, primary format <value>]"
)
_SUPPORT_LIST = _pattern("in dtype support list <list>", list=r"(?:[\[\n]*(?P<detail>[\w\s,]{0,2000})\])?")
_REFUSED = (  # what stands before that
    _pattern("Tensor <name> not implemented for <value><end>", end=r"[,.][^,.]*$"),
    _pattern(r"<word> not implemented for <few><start><value><end>", start=r"\b", end=r"\s*[,.][^,.]*$"),
    _pattern("<word> dtype <value> should be<end>", end=r"$"),
)
_UNSUPPORTED = (
    _pattern("Optype [<op>] of Ops kernel [<name>] is unsupported"),
    _pattern("Op type <op> of ops kernel <name> is unsupported"),
)
_GRAPH_TYPE = _pattern("data type <value> of <side> [<name>] is not supported")
_GRAPH_FORMAT = _pattern("format <value> of <side> [<name>] is not supported")
_GRAPH_TYPES = _pattern("Data Type: {<list>}", list=r"(?P<detail>[\w\s,]{1,20000})")
_GRAPH_INEXACT = _pattern("not precisely equivalent")
_GRAPH_ABSENT = _pattern("is not found")

_CALL = _pattern("call aclnn")
_MENTION = re.compile(
    r"\baclnn([A-Z][A-Za-z0-9]*)|OpName:\[(?:aclnn\w+?_\d+_)?([A-Z][A-Za-z0-9]*)|kernel name: ([A-Z][A-Za-z0-9]*)"
    r"|\b([A-Z][A-Za-z0-9]*) ADD_TO_LAUNCHER_LIST|which the (\w+) operator"
)
_WRAPPED_CALL = re.compile(phrase("call aclnn<op> failed", **_PARTS))
_EXACT: tuple[Kind, ...] = ("keyed", "named", "graph", "refused")

# A long log is read only around these. Each wording has two, since a wrapped line may cut one.
_LANDMARKS = (
    "Cannot find ", "integral key", "file for operator", "in kernel json file", "bin for op", "binary for op",
    "[storage format", "The binary bin", "not found!", "not support soc", "soc version ", "does not support op",
    "of socVersion", "HcclServerType", "verification failed", "AddConfig", "BinaryGetFunction", "ByEntry failed",
    "The dtype size of", "] of op ", "]: failed to init", "unknown shape dtype", "data type and format",
    "Inconsistent format", "format size [", "binary_info_config.json", "Parse dynamic", "kernel config fail",
    "does not has", "any binary", "libopapi.so", "Size not in", "No supported Ops", "engine are found",
    "that defined in the", "prototype OpDef", "details of parameter", "format is not supported", "get io input info",
    "should be in dtype", "support list", "ps kernel ", "is unsupported",
)  # fmt: skip


def find_failures(pasted: str) -> list[Failure]:
    """Each distinct failure, in order. One is left out if another says more about the same call."""
    text = cleaned(excerpts(pasted, _LANDMARKS))
    text = _WRAPPED_CALL.sub(lambda match: f"call aclnn{unwrapped(match['op'])} failed", text)
    names = _Names(text)
    found = sorted((*_lookups(text), *_graph_failures(text), *_plain_failures(text)), key=lambda each: each[0])
    failures = list(dict.fromkeys(each if each.op else each._replace(nearby=names.near(at)) for at, each in found))
    return [failure for failure in failures if not any(_says_more(other, failure) for other in failures)]


def _says_more(one: Failure, other: Failure) -> bool:
    names, other_names = ({each.op} if each.op else set(each.nearby) for each in (one, other))
    if names and other_names and names.isdisjoint(other_names):
        return False
    if _NO_ENGINE in (one.detail, other.detail):  # it sums up the reasons that the engines gave
        return one.detail != _NO_ENGINE
    if other.kind == "no-types":
        return one.kind != "no-types" or bool(one.op and not other.op)
    if one.kind == other.kind and one.kind not in _EXACT:
        alike = one.detail == other.detail or one.kind == "lengths"
        return bool((one.detail and not other.detail) or (one.op and not other.op and alike))
    return other.kind == "no-file" and not other.op and one.kind == "named"


def _plain_failures(text: str) -> Iterator[tuple[int, Failure]]:
    for kind, pattern, detail in _PLAIN_PATTERNS:
        for match in pattern.finditer(text):
            yield match.start(), Failure(kind, _part(match, "op") or None, detail=detail or _part(match, "detail"))
    for match in _SOC.finditer(text):
        if not _HCCL.search(text, match.end(), match.end() + 100):
            yield match.start(), Failure("soc", detail=_part(match, "detail"))
    yield from ((match.start(), Failure("soc")) for match in _ADD_CONFIG.finditer(text))


def _lookups(text: str) -> Iterator[tuple[int, Failure]]:
    yield from ((match.start(), _keyed(match)) for match in _KEYED.finditer(text))
    for match in (match for pattern in _NAMED for match in pattern.finditer(text)):
        tensors = tuple(_operand(*tensor) for tensor in re.findall(_TENSOR, match["tensors"] or ""))
        detail = "the error has no types: it is cut short, or from a hand-written aclnn call, which does not print them"
        yield match.start(), Failure("named", None, tensors) if tensors else Failure("no-types", detail=detail)
    for match in _FORMAT_NUMBER.finditer(text):
        number = _part(match, "value")
        layout = FORMATS[int(number)] if number.isdecimal() and int(number) < len(FORMATS) else number
        operand = Operand(f"{_part(match, 'side')} {_part(match, 'name')}", None, layout)
        yield match.start(), Failure("graph", None, (operand,))
    for match in _SUPPORT_LIST.finditer(text):
        before = text[max(0, match.start() - 200) : match.start()].rstrip()
        subject = next(filter(None, (pattern.search(before) for pattern in _REFUSED)), None)
        if subject and find_type(_part(subject, "value")):
            operand = _operand(subject["name"], subject["value"], "NULL")
            yield match.start(), Failure("refused", None, (operand,), _types(match))
        else:
            yield match.start(), Failure("no-types", detail="the aclnn call refused a type, and does not say which")


def _graph_failures(text: str) -> Iterator[tuple[int, Failure]]:
    """Each engine gives a reason for each of its stores. That the custom store lacks an operator is usual."""
    heads = sorted((match for pattern in _UNSUPPORTED for match in pattern.finditer(text)), key=re.Match.start)
    for head, end in zip(heads, [*(match.start() for match in heads[1:]), len(text)]):
        op, reason = _part(head, "op"), text[head.end() : min(end, head.end() + 30_000)]
        if _part(head, "name").lower() not in ("aicoreengine", "vectorengine"):
            failure = Failure("no-types", op, detail="this line is from an engine that runs no AI Core binary")
        elif match := _GRAPH_TYPE.search(reason):
            allowed = _GRAPH_TYPES.search(reason, match.end())
            failure = Failure("graph", op, (_operand(match["name"], match["value"], "NULL"),), _types(allowed))
        elif match := _GRAPH_FORMAT.search(reason):
            failure = Failure("graph", op, (_operand(match["name"], "NULL", match["value"]),))
        elif _GRAPH_ABSENT.search(reason) and not _GRAPH_INEXACT.search(reason):
            failure = Failure("package", op, detail="no installed package declares this operator for the chip")
        else:
            detail = "the graph engine found no column that fits, and gives no types; often only a format is wrong"
            failure = Failure("no-types", op, detail=detail)
        yield head.start(), failure


def _keyed(match: re.Match[str]) -> Failure:
    op = _part(match, "op")
    words = [word for word in _part(match, "key").split("/") if word and ":" not in word]
    if not words or len(words) % 2:
        return Failure("no-types", op, detail="the key is cut short, or is one that the operator makes itself")
    operands = tuple(_operand("", name, layout) for name, layout in zip(words[::2], words[1::2]))
    return Failure("keyed", op, operands, match["end"].strip("|. "))


def _part(match: re.Match[str], name: str) -> str:
    return unwrapped(match.groupdict().get(name) or "")


def _types(match: re.Match[str] | None) -> str:
    words = _part(match, "detail").split(",") if match else ()
    return ", ".join(dict.fromkeys(find_type(word) or word for word in words if word))


def _operand(*pasted: str) -> Operand:
    name, type_name, layout = map(unwrapped, pasted)
    return Operand(
        name,
        None if type_name == "NULL" else find_type(type_name) or type_name,
        None if layout == "NULL" else find_format(layout) or layout,
    )


class _Names:
    """The calls and operators that a text names in passing. Each `call aclnn... failed` starts another error."""

    _MOST = 8  # on each side

    def __init__(self, text: str) -> None:
        matches = list(_MENTION.finditer(text))
        self._places, self._names = [m.start() for m in matches], [m[m.lastindex or 0] for m in matches]
        self._calls = [0, *(match.start() for match in _CALL.finditer(text)), len(text) + 1]
        self._lines = [0, *(match.end() for match in re.finditer("\n", text)), len(text) + 1]

    def near(self, at: int) -> tuple[str, ...]:
        """Those on the same line; with none there, those before it in the same error, and then those after it."""
        for starts in (self._lines, self._calls):
            part = bisect.bisect_right(starts, at)
            first, middle, last = (
                bisect.bisect_left(self._places, each) for each in (starts[part - 1], at, starts[part])
            )
            before = self._names[max(first, middle - self._MOST) : middle]
            if names := [*reversed(before), *self._names[middle : min(last, middle + self._MOST)]]:
                return tuple(dict.fromkeys(re.sub("^Inner|(GetWorkspaceSize|AiCore)$", "", name) for name in names))
        return ()
