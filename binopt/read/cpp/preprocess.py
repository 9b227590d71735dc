"""The preprocessor: a definition and its project headers become one text that remembers where it came from."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...base import limits
from ...base.findings import Span, error
from ...model import Site
from ..project.layout import project_root
from ..project.tree import SourceTree
from ..text import Text
from . import faults
from .faults import Fault, PastLimit, Stuck
from .files import WORD, Directive, File, header
from .macros import Expander, Token, definition, spell, tokens
from .syntax import condition_holds

# The reader has its own model of these, so a copy in the tree is not read.
_TOOLKIT_HEADERS = ("register/", "graph/", "exe_graph/")
_PREDEFINED = File(Text("", "#define __cplusplus 201703L\n#define __linux__ 1\n#define NULL nullptr\n"))
# Not defined when the toolchain builds the tables.
_UNDEFINED = frozenset({"OP_PROTO_LIB", "OP_TILING_LIB", "_WIN32", "_WIN64", "_MSC_VER", "__APPLE__"})
_HEADER_NAME = re.compile(r'"([^"]+)"|<([^>]+)>')


class _Piece(NamedTuple):
    file: File
    offset: int  # for text made by a macro, that of the outermost call
    token: Token | None  # set if a macro made it


class Unit:
    """A preprocessed file."""

    def __init__(self, main: File) -> None:
        self.main = main
        self.text = ""
        self.missing: list[str] = []  # quoted headers that were not found
        self.undecided: dict[str, Span] = {}  # conditions on macros that only the build can define
        self.refused: tuple[str, Span] | None = None  # the first #error reached
        self._starts: list[int] = []
        self._pieces: list[_Piece] = []
        self._texts: list[str] = []
        self._length = 0

    def add(self, text: str, piece: _Piece) -> None:
        self._starts.append(self._length)
        self._pieces.append(piece)
        self._texts += (text, " ")
        self._length += len(text) + 1
        if self._length > 2 * limits.FILE_BYTES:
            raise PastLimit(f"the file and its headers have more than {2 * limits.FILE_BYTES:,} characters")

    def close(self) -> None:
        self.text = "".join(self._texts)

    def _locate(self, offset: int) -> tuple[File, int, Token | None]:
        index = bisect_right(self._starts, offset) - 1
        file, start, token = self._pieces[index]
        return file, start if token else start + offset - self._starts[index], token

    def span(self, offset: int) -> Span:
        file, position, _ = self._locate(offset)
        return file.span(position)

    def site(self, offset: int) -> Site:
        """Where this character is spelled, which may be in a macro's definition."""
        file, position, token = self._locate(offset)
        return Site(token.file.path, token.offset) if token else Site(file.path, position)

    def from_macro(self, offset: int) -> bool:
        return self._locate(offset)[2] is not None

    def is_own_text(self, offset: int) -> bool:
        """Whether this character stands as it is in the main file."""
        file, _, token = self._locate(offset)
        return file is self.main and token is None


def preprocess(main: File, include_paths: Sequence[str], inverted: frozenset[str] = frozenset()) -> Unit:
    """`inverted` names keys of `Unit.undecided` to take the other way. Raises BinoptError."""
    preprocessor = _Preprocessor(Unit(main), include_paths, inverted)
    preprocessor.read(main, 0)
    preprocessor.unit.close()
    return preprocessor.unit


class _Preprocessor:
    def __init__(self, unit: Unit, include_paths: Sequence[str], inverted: frozenset[str]) -> None:
        self.unit, self._include_paths, self._inverted = unit, include_paths, inverted
        self._expander = Expander()
        self._macros = self._expander.macros
        self._macros.update(definition(_PREDEFINED, line.body, line.end) for line in _PREDEFINED.directives)
        self._undefined = set(_UNDEFINED)
        self._once: set[str] = set()
        self._includes = self._directives = 0
        self._at = 0  # in the file being read

    def read(self, file: File, depth: int) -> None:
        groups: list[tuple[bool, bool, int]] = []  # per open #if: was it reached, has a branch been taken, where
        active, position = True, 0
        try:
            self._at, self._directives = 0, self._directives + len(file.directives)
            if self._directives > faults.DIRECTIVES:
                raise PastLimit(f"the file and its headers have more than {faults.DIRECTIVES:,} directives")
            for index, line in enumerate(file.directives):
                if active:
                    self._code(file, position, line.start)
                position, self._at = line.end, line.body
                if line.name in ("if", "ifdef", "ifndef"):
                    reached, active = active, active and self._holds(file, index)
                    groups.append((reached, active, line.body))
                elif line.name in ("elif", "elifdef", "elifndef", "else", "endif"):
                    if not groups:
                        raise Stuck(f"#{line.name} has no #if")
                    active, taken, start = groups.pop()
                    if line.name != "endif":
                        reached = active
                        active = reached and not taken and (line.name == "else" or self._holds(file, index))
                        groups.append((reached, taken or active, start))
                elif active:
                    self._directive(file, line, depth)
            if groups:
                self._at = groups[-1][2]
                raise Stuck("#if has no #endif")
            self._code(file, position, len(file.code))
        except Fault as fault:
            raise error(fault.code, fault.reason, file.span(self._at)) from None

    def _directive(self, file: File, line: Directive, depth: int) -> None:
        body = file.code[line.body : line.end].strip()
        if line.name == "define":
            self._expander.count((line.end - line.body) // 8)
            name, macro = definition(file, line.body, line.end)
            self._macros[name] = macro
        elif line.name == "undef":
            self._macros.pop(body, None)
            self._undefined.add(body)
        elif line.name == "include":
            if body[:1] not in '"<':
                body = spell(self._expander.expand(tokens(file, line.body, line.end)))
            self._include(file, body, depth)
        elif line.name == "pragma" and body == "once":
            self._once.add(os.path.realpath(file.path))
        elif line.name == "error":
            self.unit.refused = self.unit.refused or (body, file.span(line.body))
        elif line.name not in ("pragma", "warning", "line", "") or (line.name == "pragma" and "pop_macro" in body):
            raise Stuck(f"#{line.name} {body[:40]} is not understood")

    def _include(self, file: File, body: str, depth: int) -> None:
        path = self._find(file, body)
        if path is None or (self._once and os.path.realpath(path) in self._once):
            return
        self._includes += 1
        if depth >= limits.INCLUDE_DEPTH:
            raise PastLimit(f"headers are nested more than {limits.INCLUDE_DEPTH} deep")
        if self._includes > faults.INCLUDES:
            raise PastLimit(f"more than {faults.INCLUDES:,} headers are included")
        try:
            included = header(path)
        except OSError as cause:
            raise Stuck(f"cannot read {path}: {cause.strerror}") from None
        self.read(included, depth + 1)

    def _find(self, file: File, body: str) -> str | None:
        match = _HEADER_NAME.match(body)
        if match is None:
            raise Stuck(f"#include {body[:40]} names no file")
        name = (match[1] or match[2]).replace("\\", "/")
        if name.startswith(_TOOLKIT_HEADERS):
            return None
        for folder in self._folders(file) if match[1] else self._include_paths:
            if os.path.isfile(path := os.path.join(folder, name)):
                short = os.path.normpath(path)  # another file, if `..` follows a symbolic link
                return short if os.path.isfile(short) and os.path.samefile(short, path) else path
        if match[1]:
            self.unit.missing.append(name)
        return None

    def _folders(self, file: File) -> Iterator[str]:
        """Beside the file, on the include path, then from the definition up to its project's root."""
        yield os.path.dirname(file.path)
        yield from self._include_paths
        folder = os.path.dirname(os.path.abspath(self.unit.main.path))
        root = project_root(SourceTree(), folder)
        yield folder
        while len(folder) > len(root):
            folder = os.path.dirname(folder)
            yield folder

    def _holds(self, file: File, index: int) -> bool:
        line = file.directives[index]
        self._expander.count(line.end - line.body)
        items = tokens(file, line.body, line.end)
        if not items:
            raise Stuck(f"#{line.name} has no condition")
        if line.name in ("if", "elif"):
            return self._evaluate(file, line, items)
        name, negated = items[0].text, line.name.endswith("ndef")
        if name in self._macros or name in self._undefined or (negated and _sets_default(file, index, name)):
            return (name in self._macros) != negated
        return self._assume(f"defined({name})", False, file, line) != negated

    def _evaluate(self, file: File, line: Directive, items: list[Token]) -> bool:
        pending, words, unknown = items[::-1], [], []
        while pending:
            if self._expander.replace(pending):
                continue
            word = pending.pop().text
            if word in ("defined", "__has_include"):
                operand = _operand(pending)
                found = operand in self._macros if word == "defined" else self._find(file, operand) is not None
                unknown += [] if found else [operand]
                word = str(int(found))
            elif WORD.fullmatch(word) and word not in ("true", "false", "and", "or", "not"):
                unknown.append(word)
                if pending and pending[-1].text == "(":
                    _operand(pending)
                word = "0"
            words.append(word)
        holds = condition_holds(" ".join(words))
        if self._undefined.issuperset(unknown):
            return holds
        return self._assume(spell(items), holds, file, line)

    def _assume(self, condition: str, holds: bool, file: File, line: Directive) -> bool:
        self.unit.undecided.setdefault(condition, file.span(line.body))
        return holds != (condition in self._inverted)

    def _code(self, file: File, start: int, end: int) -> None:
        text = file.code[start:end]
        if text.isspace() or not text:
            return
        if self._may_call_macro(text):
            self._at = start
            self._expander.count((len(text) - text.count(" ")) // 4)
            start = self._expand(file, start, end)
        self.unit.add(file.code[start:end], _Piece(file, start, None))

    def _may_call_macro(self, text: str) -> bool:
        if len(self._macros) < 32 and not any(name in text for name in self._macros):
            return False
        return not self._macros.keys().isdisjoint(match[0] for match in WORD.finditer(text))

    def _expand(self, file: File, start: int, end: int) -> int:
        """Add the text up to the last macro call, and give the position after it."""
        written = tokens(file, start, end)[::-1]
        pending, call = list(written), start
        while pending:
            token = pending[-1]
            if token.hidden:
                if not self._expander.replace(pending):
                    self.unit.add(pending.pop().text, _Piece(file, call, token))
            elif token.text in self._macros:
                self._at = token.offset
                if not self._expander.replace(pending):
                    pending.pop()
                    continue
                call = token.offset
                self.unit.add(file.code[start:call], _Piece(file, start, None))
            else:
                pending.pop()
                continue
            if not pending or not pending[-1].hidden:  # the call is used up
                last = written[len(pending)]
                start = last.offset + len(last.text)
        return start


def _sets_default(file: File, index: int, name: str) -> bool:
    """Whether the `#ifndef` at `index` goes on to define its name, as an include guard does."""
    following = file.directives[index + 1 : index + 2]
    return any(line.name == "define" and definition(file, line.body, line.end)[0] == name for line in following)


def _operand(pending: list[Token]) -> str:
    """Take the operand of `defined` or `__has_include` off the stack."""
    words, depth = [], 0
    while pending:
        words.append(pending.pop().text)
        depth += (words[-1] == "(") - (words[-1] == ")")
        if depth <= 0:
            break
    return "".join(words).strip("()")
