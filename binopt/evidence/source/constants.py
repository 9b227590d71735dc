"""Local `constexpr` integers, spelled out where a condition names them: `constexpr auto size = sizeof(DTYPE_X);`.

A name is replaced only if its declaration is in the same file, is still in scope, and cannot be hidden by another.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Collection

from ...base.lazy import attached
from ...read.files.cxx import MARK_INCLUDE, is_name, tokens
from .arms import layout_of
from .source_file import SourceFile
from .unit import Unit

Declaration = re.Match[str]  # its groups are the type, the name and the value

_DECLARATION = re.compile(
    r"constexpr\s+(?:static\s+)?(?:const\s+)?(auto|bool|int|(?:std::)?size_t|u?int(?:8|16|32|64)_t)\s+(\w+)\s*="
    r"([^;{}]{0,500});"
)
_STATEMENT_START = re.compile(r"(?:\A|[;{}\x01-\x05])\s*(?:(?:static|inline)\s+)*\Z")
_READ_BEFORE = re.compile(r"(?:[=!<+\-/%|?]|\bif\s*(?:constexpr\s*)?\(+)\s*\Z")
_READ_AFTER = re.compile(r"\s*(?:[=!<>]=|&&|\|\||[+\-*/%?])")
_SCOPE = re.compile(f"[{{}}{MARK_INCLUDE}]")
_DEEPEST = 8  # constants defined by constants
_STEPS = 50_000  # per file; once they are spent, names stay as they are


class Constants:
    def __init__(self, unit: Unit, file: SourceFile, carriers: Collection[str]) -> None:
        self._unit, self._file, self._carriers = unit, file, carriers
        self._layout = layout_of(file)
        self._steps = _STEPS

    def __contains__(self, name: str) -> bool:
        return name in declarations(self._file)

    def spell_out(self, expression: tuple[str, ...], at: int, depth: int = 0) -> tuple[str, ...]:
        """The expression at this offset, with the constants that are certain replaced by their values."""
        spelled: list[str] = []
        for before, token in zip(("", *expression), expression):
            found = self._lookup(token, at) if before not in ("::", ".", "->") and depth < _DEEPEST else None
            if not found:
                spelled.append(token)
                continue
            value = ("(", *self.spell_out(tokens(found[3]), found.start(), depth + 1), ")")
            self._steps -= len(value)
            if found[1] == "auto":
                spelled += value
            elif found[1] == "bool":
                spelled += ("(", "!", "!", *value, ")")
            else:  # a value that might not fit its type divides by zero, which leaves the condition undecided
                spelled += ("(", *value, "/", "(", *value, "<=", "127", ")", ")")
        return tuple(spelled)

    def _lookup(self, name: str, at: int) -> Declaration | None:
        file, unit = self._file, self._unit
        if self._steps < 0 or name not in self or name in unit.macros or name in unit.users:
            return None
        earlier = declarations(file)[name]
        earlier = earlier[: bisect_right(earlier, at, key=lambda declaration: declaration.end())]
        if not earlier or not self._is_plain(found := earlier[-1]):
            return None
        if not file.group_at(found.start()).encloses(file.group_at(at)):
            return None
        depth = self._depth_gained(found.end(), at)
        if depth is None:
            return None
        if depth == 0:  # only a template parameter can come between
            between = [place for place in self._places(file, name) if found.end() <= place < at]
            return found if all(_is_read(file.code, place, name) for place in between) else None
        for other in unit.edges:  # an inner scope may have a local of this name, or a member declared anywhere
            twins = {twin.start(2) for twin in declarations(other).get(name, ()) if _are_twins(twin, found)}
            if not all(place in twins or _is_read(other.code, place, name) for place in self._places(other, name)):
                return None
        return found

    def _places(self, file: SourceFile, name: str) -> list[int]:
        places = file.find(name)
        self._steps -= len(places)
        return places

    def _is_plain(self, declaration: Declaration) -> bool:
        """It is a statement of its own, and its value means the same wherever it is put."""
        start = declaration.start()
        if any(token in self._unit.macros and token not in self._carriers for token in tokens(declaration[3])):
            return False
        alone = _STATEMENT_START.search(self._file.code, max(0, start - 400), start)
        return bool(alone) and not self._layout.call_around(start)

    def _depth_gained(self, start: int, end: int) -> int | None:
        """How many more braces are open at `end`; None if the scope of `start` may have closed by then."""
        depth, closing = 0, self._layout.closing
        while match := _SCOPE.search(self._file.code, start, end):
            self._steps -= 1
            if match.start() not in closing:
                return None
            inside = closing[match.start()] >= end
            depth += inside
            start = match.end() if inside else closing[match.start()] + 1
        return depth


def _are_twins(one: Declaration, other: Declaration) -> bool:
    """Both declare the same value, whichever scope they are in."""
    if one is other:
        return True
    value = tokens(one[3])
    sized = len(value) == 4 and value[:2] == ("sizeof", "(") and re.fullmatch(r"u?int\d+_t|DTYPE_\w*[^_]", value[2])
    return one[1] == other[1] and value == tokens(other[3]) and bool(sized or not any(map(is_name, value)))


def _is_read(code: str, at: int, name: str) -> bool:
    """The name is an operand here, so this is no declaration of it."""
    return bool(_READ_AFTER.match(code, at + len(name)) or _READ_BEFORE.search(code, max(0, at - 60), at))


@attached
def declarations(file: SourceFile) -> dict[str, list[Declaration]]:
    found: dict[str, list[Declaration]] = {}
    for match in _DECLARATION.finditer(file.code):
        found.setdefault(match[2], []).append(match)
    return found
