"""The conditions of `#if` lines. What the sources leave open is a question, which one reading answers in one way."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .....base.findings import Span
from ..faults import Stuck
from ..source import WORD, Directive, File
from ..syntax import condition_holds
from .headers import Headers
from .macros import Expander, Macro, Token, definition, tokens
from .unit import Question, Unit

# A key of `Unit.undecided` to take the other way, with None; or one of `Unit.defaults` with the build's value,
# where None is a value that is not known.
Answers = Mapping[str, str | None]

# Not defined when the toolchain builds the tables.
_UNDEFINED = frozenset({"OP_PROTO_LIB", "OP_TILING_LIB", "_WIN32", "_WIN64", "_MSC_VER", "__APPLE__"})
_LOGIC = frozenset({"!", "&&", "||", "(", ")", "and", "or", "not", "true", "false", "0", "1"})


class Default(NamedTuple):
    name: str
    macro: Macro | None  # None for an include guard


def default_at(file: File, index: int) -> Default | None:
    """The `#ifndef X`, `#define X` that starts at this directive, if it is a default or an include guard."""
    test, *rest = file.directives[index : index + 3]
    if len(rest) < 2 or rest[0].name != "define":
        return None
    name, macro = definition(file, rest[0].body, rest[0].end)
    words = [test.name, *(token.text for token in tokens(file, test.body, test.end) if token.text not in "()")]
    if words not in (["ifndef", name], ["if", "!", "defined", name]) or file.code[test.end : rest[0].start].strip():
        return None
    if rest[1].name == "endif" and not file.code[rest[0].end : rest[1].start].strip():
        return Default(name, macro)
    return Default(name, None) if _is_guard(file, index, macro) else None


def _is_guard(file: File, index: int, macro: Macro) -> bool:
    """Whether the group has no other branch; and its macro has no value, or no code stands outside it."""
    depth = 0
    for line in file.directives[index:]:
        depth += line.name.startswith("if") - (line.name == "endif")
        if depth == 1 and line.name.startswith("el"):
            return False
        if not depth:
            outside = file.code[: file.directives[index].start] + file.code[line.end :]
            return not macro.body or all(text.lstrip()[:1] in ("", "#") for text in outside.split("\n"))
    return False


class Conditions:
    def __init__(
        self, unit: Unit, expander: Expander, headers: Headers, answers: Answers, undefined: Iterable[str]
    ) -> None:
        self._unit, self._expander, self._headers, self._answers = unit, expander, headers, answers
        self._settled = {*_UNDEFINED, *undefined}  # the build has no say in these
        self.defaults: dict[str, tuple[str, Span]] = {}

    def settle(self, name: str) -> None:
        """The sources define or undefine this macro."""
        self._settled.add(name)
        self.defaults.pop(name, None)

    def is_open(self, name: str) -> bool:
        """Whether the build may define this macro, and this reading has not yet assumed that it does."""
        known = name in self._expander.macros or name in self._settled or name in self.defaults
        return not known and f"defined({name})" not in self._answers

    def holds(self, file: File, line: Directive) -> bool:
        items, span = tokens(file, line.body, line.end), file.span(line.body)
        if not items:
            raise Stuck(f"#{line.name} has no condition")
        if line.name in ("if", "elif"):
            return self._evaluate(file, items, span)
        return self._is_defined(items[0].text, span) != line.name.endswith("ndef")

    def _is_defined(self, name: str, span: Span) -> bool:
        if name in self._expander.macros or name in self.defaults:
            return True
        return name not in self._settled and self._ask(f"defined({name})", (name,), span)

    def _ask(self, key: str, macros: Iterable[str], span: Span) -> bool:
        """Whether this reading takes the other way."""
        self._unit.undecided.setdefault(key, Question(tuple(dict.fromkeys(macros)), span))
        return key in self._answers

    def _evaluate(self, file: File, items: list[Token], span: Span) -> bool:
        pending, words, unknown = items[::-1], [], []
        self._expander.used.clear()
        while pending:
            if self._expander.replace(pending):
                continue
            word = pending.pop().text
            if word == "defined":
                word = str(int(self._is_defined(_operand(pending), span)))
            elif word == "__has_include":
                name, path = self._headers.find(file, _operand(pending))
                word = str(int(path is not None or self._ask(f"__has_include({name})", (), span)))
            elif word not in _LOGIC and WORD.fullmatch(word):
                name = word
                word += f"({_operand(pending)})" if pending and pending[-1].text == "(" else ""
                unknown += [] if name in self._settled else [word]
                word = "0" if name in self._settled else word
            words.append(word)
        defaults = sorted(self._expander.used & self.defaults.keys())
        if "__cplusplus" in self._expander.used and not {"<", ">", "<=", ">=", "==", "!="}.isdisjoint(words):
            defaults.append("__cplusplus")  # the build chooses the standard
        if not defaults and _LOGIC.issuperset(set(words).difference(unknown)):  # only whether each is zero matters
            values = {word: str(int(self._ask(f"{word} != 0", (word,), span))) for word in unknown}
            return condition_holds(" ".join(values.get(word, word) for word in words))
        holds = condition_holds(" ".join("0" if word in unknown else word for word in words))
        macros = [*defaults, *unknown]
        return holds != (bool(macros) and self._ask(f"{' '.join(words)} with {macros}", macros, span))


def _operand(pending: list[Token]) -> str:
    """Take the operand of `defined` or `__has_include` off the stack."""
    words, depth = [], 0
    while pending:
        words.append(pending.pop().text)
        depth += (words[-1] == "(") - (words[-1] == ")")
        if depth <= 0:
            break
    return "".join(words).strip("()")
