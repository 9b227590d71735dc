"""A module of LLVM IR, reduced to one digest; and the first operation in which two modules differ."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from ...base.findings import Span
from .cache import digest
from .canonical import COPY, FILL, IDENTITY, MAKE, READ, READER, WRITE, ZEROS, Line, canonical
from .describe import describe, describe_call, plain_name
from .irtypes import WORD, NotUnderstood, as_words, bits, layout, pattern
from .view import Difference

_NAME = r'(?:"[^"]*"|[-\w.$]+)'
_NAMED_TYPE = re.compile(r'%(?:"[^"]*"|(?:struct|class|union)\.[-\w.$]+)')
_TYPE = re.compile(rf"\n(%{_NAME}) = type (.*)")
_GLOBAL = re.compile(rf"\n@({_NAME}) = (.*)")
_FUNCTION = re.compile(rf"\ndefine ([^@\n]*)@({_NAME})(\(.*\))[^()\n]*(?:\([^()\n]*\)[^()\n]*)?\{{\n")
_SYMBOL = re.compile(rf"@({_NAME})")
_METADATA = re.compile(r", (?:![\w.]+ !|align )\d+")
_SWITCH = re.compile(r"  switch i\d+ [^\]]*\n  \]")
_INITIAL = re.compile(rf"(?:^| )(constant|global|alias) ({WORD}),? ?(.*?)(?:, comdat.*)?$")
_SCALAR = re.compile(rf"({WORD})(?: (zeroinitializer|null|true|false|-?\d[-+\w.]*))?")
_MEMBERS = {
    READ: re.compile(r"_ZN6binopt4RealI([ht])NS_\w+?EEC[12]I\w+RVK\w+$"),
    WRITE: re.compile(r"_ZNV6binopt4RealI([ht])NS_\w+?EEaSI"),
    MAKE: re.compile(r"_ZN6binopt4RealI([ht])NS_6FormatILi\dEEEEC[12]I"),
}
_IDENTITY = re.compile(r"function 64;parameter 000;ret 64 +as step 0 in block 0 #1")
_WRITES_OUT = re.compile(r"_to_gm|_to_out|st_dev|__stg|GlobalTensor\w+8SetValue|start_threads")


class _Function(NamedTuple):
    lines: tuple[Line, ...]
    writes: bool
    symbols: list[str]


class _Global(NamedTuple):
    is_constant: bool
    value: str
    symbols: list[str]  # that the value holds


class Module:
    """Raises NotUnderstood. `by_name` are functions that stand for several, so their types are kept."""

    def __init__(self, text: str, by_name: Collection[str] = ()) -> None:
        self._text = text
        self._types: dict[str, str] = dict(_TYPE.findall(text))
        self._words: dict[str, str] = {}
        self._globals: dict[str, str] = dict(_GLOBAL.findall(text))
        self._heads = {head[2]: head for head in _FUNCTION.finditer(text)}
        if len(self._heads) != text.count("\ndefine "):
            raise NotUnderstood("the head of a function")
        self._declared = set(re.findall(rf"\ndeclare [^@\n]*@({_NAME})", text))
        self._by_name = re.compile("|".join(f"{len(name)}{name}" for name in by_name) or "$^")
        self._functions: dict[str, _Function] = {}
        self._contents: dict[str, _Global] = {}
        self._digests: dict[str, str | None] = {}
        self._roots = sorted(name for name in self._globals if name.startswith(("binopt_entry_", "llvm.")))
        try:
            self.digest = digest(*map(self._digest, self._roots))
        except RecursionError:
            raise NotUnderstood("calls that are nested this deeply") from None

    def writes_out(self, own_files: Collection[str]) -> bool:
        """Whether code is reached that could write a result: by the API, by an indexed pointer, or in the entry."""
        entries = {name for root in self._roots for name in self._content(root).symbols}
        return any(map(_WRITES_OUT.search, self._digests)) or any(
            re.match(r"(?:volatile )?store", line.text)
            and (address := function.lines[int(line.text.split("#")[1])].text)
            and (address.startswith("index") or (name in entries and address.startswith(("parameter", "value"))))
            and (span := self._span(name, line))
            and span.path in own_files
            for name, function in self._functions.items()
            for line in function.lines
        )

    def reaches(self, function: str) -> bool:
        """Whether a template of this name, outside all namespaces, is called."""
        return any(name.startswith(f"_Z{len(function)}{function}I") for name in self._digests)

    def difference(self, other: Module, own_files: Collection[str]) -> Difference:
        """Follows the first calls that differ, down to an operation."""
        pairs = zip(self._roots, other._roots)
        ours, theirs = next(((a, b) for a, b in pairs if self._digests[a] != other._digests[b]), ("", ""))
        span, through = None, ""
        while True:
            if ours in self._globals and theirs in other._globals:
                inner = zip(self._content(ours).symbols, other._content(theirs).symbols)
                if not (found := next(((a, b) for a, b in inner if self._digests[a] != other._digests[b]), None)):
                    return Difference(span, f"uses a constant that depends on the type{through}")
                ours, theirs = found
                continue
            if ours not in self._heads or theirs not in other._heads or self._by_name.search(ours):
                return Difference(span, f"{describe_call(ours)}{through}")
            a, b = self._functions[ours], other._functions[theirs]
            for one, two in zip(a.lines, b.lines):
                callees = [f.symbols[line.symbol] for f, line in ((a, one), (b, two)) if line.symbol is not None]
                if one.text != two.text or (callees and self._digests[callees[0]] != other._digests[callees[1]]):
                    break
            place = self._span(ours, one)
            if place and place.path in own_files:
                span, through = place, ""
            elif span and not through and "binopt" not in ours:
                through = f", in {plain_name(ours)}"
            if one.text != two.text or len(callees) < 2:
                return Difference(span, describe(one, two) + through)
            ours, theirs = callees

    def _digest(self, name: str) -> str:
        if name not in self._digests:
            self._digests[name] = None
            if name in self._heads:
                lines, _, symbols = self._functions[name] = self._function(name)
                called = [self._digest(symbols[line.symbol]) for line in lines if line.symbol is not None]
                label = name if self._by_name.search(name) else ""
                self._digests[name] = digest("\n".join(line.text for line in lines), called, label)
            elif name in self._globals:
                is_constant, value, symbols = self._content(name)
                held = [self._digest(symbol) for symbol in symbols]
                self._digests[name] = digest(value, held, is_constant or name)  # two variables are never one
            elif name in self._declared:
                self._digests[name] = name
            else:
                raise NotUnderstood(f"the name {name}")
        if (found := self._digests[name]) is None:
            raise NotUnderstood(f"recursion in {plain_name(name)}")
        return found

    def _body(self, name: str) -> str:
        head = self._heads[name]
        body = self._text[head.end() : self._text.index("\n}\n", head.end() - 1)]
        # A switch goes on one line, and empty lines keep the numbering.
        return head[3] + "\n" + _SWITCH.sub(lambda m: m[0].replace("\n", " ") + "\0" * m[0].count("\n"), body)

    def _function(self, name: str) -> _Function:
        numbers: dict[str, str] = {}

        def numbered(symbol: re.Match[str]) -> str:
            if symbol[1] not in numbers:
                numbers[symbol[1]] = f"@{len(numbers)}{self._kind(symbol[1])}"
            return numbers[symbol[1]]

        text = _NAMED_TYPE.sub(self._word, _METADATA.sub("", self._body(name)).replace("\0", "\n"))
        return _Function(*canonical(_SYMBOL.sub(numbered, text)), list(numbers))

    def _kind(self, name: str) -> str:
        if name in self._globals:
            is_constant, value, _ = self._content(name)
            return ZEROS if is_constant and value.startswith(ZEROS) else ""
        for kind, mangled in _MEMBERS.items() if "6binopt4Real" in name[:17] else ():
            if member := mangled.match(name):
                return kind + member[1]
        if name in self._heads and self._digest(name):
            lines, writes, _ = self._functions[name]
            return "" if writes else IDENTITY if _IDENTITY.fullmatch(";".join(x.text for x in lines[:4])) else READER
        return COPY if name.startswith("llvm.memcpy.p") else FILL if name.startswith("llvm.memset.p") else ""

    def _content(self, name: str) -> _Global:
        if name not in self._contents:
            text = re.sub(r'(?<= )c"[^"]*"', lambda string: f"text_{digest(string[0])}", self._globals[name])
            symbols = _SYMBOL.findall(text)
            found = _INITIAL.search(as_words(_NAMED_TYPE.sub(self._word, _SYMBOL.sub("@", _METADATA.sub("", text)))))
            if not found:
                raise NotUnderstood(f"the global {name}")
            kind, word, value = found.groups()
            value = _SCALAR.sub(lambda m: f"{bits(m[1])}:{m[2] and pattern(m[1], m[2])}", f"{word} {value}")
            if re.fullmatch(r"(?:\d+:(?:0|None)|undef|[\s,<>{}\[\]])+", value) and ":0" in value:
                value = f"{ZEROS} {layout(word).size}"
            self._contents[name] = _Global(kind != "global" and bool(found[3]), value, symbols)
        return self._contents[name]

    def _word(self, match: re.Match[str]) -> str:
        name = match[0]
        if name not in self._words:
            self._words[name] = "void"  # a type can hold itself only behind a pointer
            text = re.sub(_NAMED_TYPE.pattern + r"\*", "i8*", self._types.get(name, "opaque"))
            self._words[name] = "void" if text == "opaque" else as_words(_NAMED_TYPE.sub(self._word, text))
        return self._words[name]

    def _span(self, name: str, line: Line) -> Span | None:
        rows = self._body(name).replace("\0", "\n").split("\n")[line.origin :]
        place = next(filter(None, (re.search(r"!dbg !(\d+)", row) for row in rows)), None)
        node = self._metadata.get(place[1], "") if place else ""
        number = re.search(r"line: (\d+)", node)
        while link := re.search(r"file: !(\d+)", node) or re.search(r"scope: !(\d+)", node):
            node = self._metadata[link[1]]
        path = re.search(r'filename: "([^"]*)"', node)
        return Span(path[1], int(number[1]) or None) if path and number else None

    @cached_property
    def _metadata(self) -> dict[str, str]:
        return dict(re.findall(r"\n!(\d+) = (.*)", self._text))
