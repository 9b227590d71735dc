"""The preprocessor. It follows one setting of the build, and notes where another would differ."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from .....base import limits
from .....base.findings import error
from ....files.text import Text
from ...options import ReadOptions
from .. import faults
from ..faults import Fault, PastLimit, Stuck
from ..source import WORD, Directive, File, header
from .conditions import Answers, Conditions, default_at
from .headers import Headers
from .macros import Expander, Macro, definition, spell, tokens
from .unit import Gap, Piece, Unit

_MACRO_NAME = re.compile(r"[A-Za-z_]\w*(?:\([\w, .]*\))?", re.ASCII)


def preprocess(main: File, options: ReadOptions, headers: Headers, answers: Answers) -> Unit:
    """Raises BinoptError."""
    preprocessor = _Preprocessor(Unit(main), options, headers, answers)
    preprocessor.read(main, 0)
    preprocessor.unit.close()
    return preprocessor.unit


def _given(values: Mapping[str, str]) -> dict[str, Macro]:
    """Macros from outside the sources."""
    file = File(Text("<command line>", "".join(f"#define {name} {value}\n" for name, value in values.items())))
    return dict(definition(file, line.body, line.end) for line in file.directives)


_PREDEFINED = _given({"__cplusplus": "201703L", "__linux__": "1", "NULL": "nullptr"})


def _command_line(options: ReadOptions) -> dict[str, Macro]:
    values = {}
    for text in (*options.defines, *options.undefines):
        name, equals, value = text.partition("=")
        if not _MACRO_NAME.fullmatch(name) or (equals and text in options.undefines) or not value.isprintable():
            raise error("bad-setting", f"{text!r} is not a macro", help="write -D NAME, -D NAME=VALUE or -U NAME")
        values[name] = value if equals else "1"
    return {name: macro for name, macro in _given(values).items() if name not in options.undefines}


class _Preprocessor:
    def __init__(self, unit: Unit, options: ReadOptions, headers: Headers, answers: Answers) -> None:
        self.unit, self._headers, self._answers = unit, headers, answers
        self._expander = Expander()
        self._macros = self._expander.macros
        self._macros.update((name, macro) for name, macro in _PREDEFINED.items() if name not in options.undefines)
        self._macros.update(_command_line(options) if options.defines or options.undefines else {})
        self._conditions = Conditions(unit, self._expander, headers, answers, options.undefines)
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
            self._conditions.settle(name)
        elif line.name == "undef":
            self._macros.pop(body, None)
            self._conditions.settle(body)
        elif line.name == "include":
            if body[:1] not in '"<':
                self._expander.used.clear()
                body = spell(self._expander.expand(tokens(file, line.body, line.end)))
                self._note_defaults()
            self._include(file, body, depth)
        elif line.name == "pragma" and body == "once":
            self._once.add(os.path.realpath(file.path))
        elif line.name == "error":
            self.unit.refused = self.unit.refused or (body, file.span(line.body))
        elif line.name not in ("pragma", "warning", "line", "") or (line.name == "pragma" and "pop_macro" in body):
            raise Stuck(f"#{line.name} {body[:40]} is not understood")

    def _include(self, file: File, body: str, depth: int) -> None:
        name, path = self._headers.find(file, body)
        if path is None:
            self.unit.missing.append(Gap(name, self.unit.length, file.span(self._at)))
        if path is None or (self._once and os.path.realpath(path) in self._once):
            return
        self._includes += 1
        if depth >= limits.INCLUDE_DEPTH:
            raise PastLimit(f"headers are nested more than {limits.INCLUDE_DEPTH} deep")
        if self._includes > faults.INCLUDES:
            raise PastLimit(f"more than {faults.INCLUDES:,} headers are included")
        self.unit.files.add(path)
        self.read(header(path), depth + 1)

    def _holds(self, file: File, index: int) -> bool:
        line = file.directives[index]
        self._expander.count(line.end - line.body)
        default = default_at(file, index)
        if default is None or not self._conditions.is_open(default.name):
            return self._conditions.holds(file, line)
        name, macro = default
        if macro is None:
            return True
        self._conditions.defaults[name] = spell(list(macro.body)), file.span(line.body)
        if name not in self._answers:
            self._macros[name] = macro
        elif (value := self._answers[name]) is not None:
            self._macros.update(_given({name: value}))
        return False  # its one line has just been done, or replaced by what the build may do

    def _code(self, file: File, start: int, end: int) -> None:
        text = file.code[start:end]
        if text.isspace() or not text:
            return
        if self._may_call_macro(text):
            self._at = start
            self._expander.count((len(text) - text.count(" ")) // 4)
            self._expander.used.clear()
            start = self._expand(file, start, end)
            self._note_defaults()
        self.unit.add(file.code[start:end], Piece(file, start, None))

    def _note_defaults(self) -> None:
        defaults = self._conditions.defaults
        self.unit.defaults.update((name, defaults[name]) for name in sorted(self._expander.used & defaults.keys()))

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
                    self.unit.add(pending.pop().text, Piece(file, call, token))
            elif token.text in self._macros:
                self._at = token.offset
                if not self._expander.replace(pending):
                    pending.pop()
                    continue
                call = token.offset
                self.unit.add(file.code[start:call], Piece(file, start, None))
            else:
                pending.pop()
                continue
            if not pending or not pending[-1].hidden:  # the call is used up
                last = written[len(pending)]
                start = last.offset + len(last.text)
        return start
