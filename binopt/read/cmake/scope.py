"""Reading and assigning variables, and expanding a command's arguments."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

from ...base.findings import Span
from . import limits
from .cann import SETTINGS, TEST_SWITCHES
from .state import TOO_MANY, UNTOUCHED, Snapshot, State, Table, Values
from .syntax import Argument, Command
from .values import MARK, causes, is_setting, may_equal, split, unknown

_Result = TypeVar("_Result")
Assignments = Mapping[str, str | None]  # a name may also be PARENT{name}, or a key of `shared`

_ONE_REFERENCE = re.compile(r"\$\{([\w./+-]+)\}")
_names_in = lru_cache(maxsize=1024)(_ONE_REFERENCE.findall)
_PIECE = re.compile(r"\$(?:ENV|CACHE)?\{|\}|\\.|[^$}\\]+|.", re.S)
_ESCAPES = {"\\n": "\n", "\\t": "\t", "\\r": "\r", "\\;": "\\;", "\\\n": ""}
_SHARED = ("CACHE{", "ENV{", "GLOBAL{")


@lru_cache(maxsize=1024)
def _plain_references(text: str) -> tuple[str, ...] | None:
    """Texts and variables' names in turn. None if there is an escape, or another kind of reference."""
    parts = _ONE_REFERENCE.split(text)
    return None if any("$" in part or "\\" in part for part in parts[::2]) else tuple(parts)


class Scope(State):
    def __init__(self, start: Snapshot, span: Span) -> None:
        super().__init__(start, span)
        self.macro: Table = {}  # the arguments of the macro whose text is running
        self._chosen: dict[str, str | None] = {}
        self._choices: list[tuple[str, list[str | None]]] = []  # each variable that was read, and its untried values
        self._exhausted = False
        self._settings: bool | None = None  # whether to read settings, or the other values; None: both
        self._met_setting = False
        self._extended = ""

    @property
    def directory(self) -> str:
        return str(self.variables["<directory>"][0])

    def each_way(self, work: Callable[[], _Result]) -> Iterator[_Result]:
        """Do the work once for each combination of values of the variables that it reads."""
        self._chosen, self._choices, self._exhausted = {}, [], False
        for _ in range(limits.WAYS):
            yield work()
            while self._choices and not self._choices[-1][1]:
                del self._chosen[self._choices.pop()[0]]
            if not self._choices:
                return
            self.spend(1)
            name, untried = self._choices[-1]
            self._chosen[name] = untried.pop()
        self._exhausted = True
        yield work()

    def assignments(self, work: Callable[[], Assignments], brief: bool) -> list[Assignments]:
        """Like `each_way`, but one last way stands for all those with a setting. If `brief`, unknown results end it."""
        self._settings, self._met_setting = False, False
        found = []
        for way in self.each_way(work):
            found.append(way)
            is_long = brief and len(found) > 12 and not self._exhausted
            if is_long and any(MARK in (value or "") for value in way.values()):
                self._exhausted = True
                found = [work()]
                break
        if self._met_setting and not self._exhausted:
            self._settings = True
            found.append(work())
        self._settings = None
        return found

    def ways(self, command: Command) -> list[tuple[str, ...]]:
        return list(dict.fromkeys(self.each_way(lambda: tuple(self.words(command)))))

    def is_set(self, name: str) -> bool:
        """Whether the project sets it, on some way."""
        return name in self.variables or name in self.shared or f"CACHE{{{name}}}" in self.shared

    def read(self, name: str) -> str | None:
        """One of the variable's values, within `each_way`."""
        values = self.variables.get(name)
        if values and len(values) == 1 and values[0] and values[0] != UNTOUCHED:
            return str(values[0])
        return self.either(name, self.values(name))

    def read_own(self, name: str) -> str:
        """A variable that the project extends, as with list(APPEND), starts empty."""
        return (self.read(name) or "") if self.is_set(name) else ""

    def values(self, name: str) -> Values:
        if MARK in name:
            return (unknown(*causes(name)[0]),)
        own = self.variables.get(name)
        if own and None not in own and UNTOUCHED not in own:
            return own
        if name in TEST_SWITCHES:
            stated = (*(own or ()), *self.shared.get(f"CACHE{{{name}}}", ()))
            given = [value for value in stated if value != UNTOUCHED and not is_setting(value)]
            return tuple(dict.fromkeys((*given, None)))
        cached = self.shared.get(name if name.startswith(_SHARED) else f"CACHE{{{name}}}")
        if not own and not cached and name not in SETTINGS:
            if name == self._extended or name.startswith("GLOBAL{"):
                return (None,)
            return (unknown(self.span, f"the project does not set the CMake variable {name}", False, name),)
        found = [*(own or (UNTOUCHED,))]
        if cached:
            found = [value for value in found if value not in (None, UNTOUCHED)] + [*cached]
        if UNTOUCHED in found:
            found = [value for value in found if value != UNTOUCHED] + [None, self.setting(name)]
        return tuple(dict.fromkeys(found))

    def setting(self, name: str) -> str:
        return unknown(self.span, f"{name} can be set when the build is run", True, name)

    def either(self, key: str, values: Values) -> str | None:
        """One of the values, within `each_way`."""
        if len(values) == 1:
            return values[0]  # type: ignore[no-any-return]
        if self._exhausted:
            return unknown(self.span, TOO_MANY)
        if self._settings:
            return next(filter(is_setting, values), values[0])  # type: ignore[no-any-return]
        if key not in self._chosen:
            if any(map(is_setting, values)):
                self._met_setting = True
                others = [value for value in values if not is_setting(value)]
                values = (*others,) if self._settings is False and others else (*filter(is_setting, values), *others)
            self._chosen[key] = values[0]
            self._choices.append((key, list(values[:0:-1])))
        return self._chosen[key]

    def words(self, command: Command) -> list[str]:
        tokens, found = command.tokens, []
        self._extended = tokens[0].text if command.name == "set" and tokens else ""
        for token in tokens:
            found += self.expand(token)
        self._extended = ""
        self.spend(len(found) >> 4)
        if "ENV{" in command.text and command.name not in ("set", "unset"):  # to the others, it is a normal variable
            return [unknown(self.span, f"{word} is not followed") if word[:4] == "ENV{" else word for word in found]
        return found

    def expand(self, token: Argument) -> list[str]:
        text, kind = token
        if kind != "bracket" and ("$" in text or "\\" in text):
            if self.macro and self._names_an_argument(text):
                text = _ONE_REFERENCE.sub(self._macro_argument, text)
                if "${" in text and self._names_an_argument(text):
                    text = unknown(self.span, "a macro's argument names another")
            text = self.substitute(text)
        if kind != "plain":
            return [text]
        return [word for word in split(text) if word] if ";" in text else [text] if text else []

    def substitute(self, text: str) -> str:
        if (plain := _plain_references(text)) is None:
            return self._substitute_nested(text)
        if len(plain) == 3 and not plain[0] and not plain[2]:
            value = self.read(plain[1]) or ""
            self.spend(len(value) >> 10)
            return value
        parts, size = list(plain), 0
        for at in range(1, len(parts), 2):
            parts[at] = self.read(parts[at]) or ""
            size += len(parts[at])
        self.spend((size >> 10) + (len(text) >> 7))
        return self._too_long() if size > limits.LENGTH else "".join(parts)

    def _substitute_nested(self, text: str) -> str:
        outer: list[tuple[str, list[str]]] = []
        parts: list[str] = []
        size = 0
        for piece in _PIECE.findall(text):
            if piece[-1] == "{" and piece[0] == "$":
                outer.append((piece, parts))
                parts = []
            elif piece == "}" and outer:
                name = "".join(parts)
                opening, parts = outer.pop()
                parts.append(self.read(name if opening == "${" else f"{opening[1:]}{name}}}") or "")
                size += len(parts[-1])
                if size > limits.LENGTH:
                    break
            else:
                parts.append(_ESCAPES.get(piece, piece[1:]) if piece[0] == "\\" else piece)
        self.spend((size >> 10) + (len(text) >> 7))
        if size > limits.LENGTH:
            return self._too_long()
        return unknown(self.span, "a variable reference never ends") if outer else "".join(parts)

    def _names_an_argument(self, text: str) -> bool:
        return not self.macro.keys().isdisjoint(_names_in(text))

    def _macro_argument(self, reference: re.Match[str]) -> str:
        """It is put into the text, which is then expanded."""
        if (name := reference[1]) not in self.macro:
            return reference[0]
        value = self.either(f"MACRO{{{name}}}", self.macro[name]) or ""
        self.spend(len(value) >> 10)
        return unknown(self.span, f"the macro's argument {name} has a backslash") if "\\" in value else value

    def _too_long(self) -> str:
        return unknown(self.span, f"a value has more than {limits.LENGTH:,} characters")

    def assign(self, ways: Sequence[Assignments]) -> None:
        """One of these sets of assignments is made."""
        found: dict[str, list[str | None]] = {}
        for way in ways:
            for name, value in way.items():
                self.spend(len(value or "") >> 10)
                found.setdefault(name, []).append(self._too_long() if len(value or "") > limits.LENGTH else value)
        for name, values in found.items():
            table, key = self.shared if name.startswith(_SHARED) else self.variables, name
            if name.startswith("PARENT{"):
                table, key = self.parents[-1] if self.parents else {}, name[7:-1]
            if key.startswith("CMAKE_MATCH_"):  # any regular expression changes it
                self.write(table, key, (unknown(self.span, f"{key} is not followed"),))
            elif MARK not in key:
                kept = table.get(key, (UNTOUCHED,)) if len(values) < len(ways) else ()
                self.write(table, key, self.union((*values, *kept)))
            elif not (cause := causes(key)[0]).setting:
                self.spend(len(table) >> 3)
                for other in [other for other in table if may_equal(key, other) and other != "<directory>"]:
                    self.write(table, other, (unknown(*cause),))
