"""A definition and its headers as one text that remembers where it came from."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping
from copy import copy
from typing import NamedTuple

from .....base import limits
from .....base.findings import Span
from .....model import Site
from ..faults import PastLimit
from ..source import File
from .macros import Token


class Piece(NamedTuple):
    file: File
    offset: int  # for text made by a macro, that of the outermost call
    token: Token | None  # set if a macro made it


class Gap(NamedTuple):
    """An `#include` whose header was not read."""

    name: str
    offset: int  # in the preprocessed text
    span: Span


class Question(NamedTuple):
    """Something about a macro that only the build can answer."""

    macros: tuple[str, ...]
    span: Span


class Unit:
    """A preprocessed file."""

    def __init__(self, main: File) -> None:
        self.main = main
        self.text = ""
        self.files = {main.path}  # all that were read
        self.missing: list[Gap] = []
        self.undecided: dict[str, Question] = {}  # by condition
        self.defaults: dict[str, tuple[str, Span]] = {}  # the `#ifndef` defaults that the code uses, with their values
        self.refused: tuple[str, Span] | None = None  # the first #error reached
        self._starts: list[int] = []
        self._pieces: list[Piece] = []
        self._texts: list[str] = []
        self.length = 0

    def add(self, text: str, piece: Piece) -> None:
        self._starts.append(self.length)
        self._pieces.append(piece)
        self._texts += (text, " ")
        self.length += len(text) + 1
        if self.length > 2 * limits.FILE_BYTES:
            raise PastLimit(f"the file and its headers have more than {2 * limits.FILE_BYTES:,} characters")

    def close(self) -> None:
        self.text = "".join(self._texts)

    def with_insertions(self, added: Mapping[int, str]) -> Unit:
        """A copy with code at these offsets. It stands for no text of the user's, as if a macro had made it."""
        new = copy(self)
        new._starts, new._pieces, new._texts, new.length = [], [], [], 0
        cuts = sorted({*self._starts, *added, self.length})
        moved = {}
        for start, end in zip(cuts, [*cuts[1:], self.length]):
            file, position, token = self._locate(min(start, self.length - 1))
            if start in added:
                new.add(added[start], Piece(file, position, Token("", False, file, position)))
            moved[start] = new.length
            new.add(self.text[start:end], Piece(file, position, token))
        new.missing = [
            gap._replace(offset=moved[gap.offset]) for gap in self.missing if self.text[: gap.offset].strip()
        ]
        new.close()
        return new

    def offset_of(self, position: int) -> int | None:
        """Where this character of the main file stands in the text, if it does."""
        for start, end, piece in zip(self._starts, [*self._starts[1:], self.length], self._pieces):
            if piece.file is self.main and not piece.token and 0 <= position - piece.offset < end - start:
                return start + position - piece.offset
        return None

    def _locate(self, offset: int) -> tuple[File, int, Token | None]:
        index = bisect_right(self._starts, offset) - 1
        file, start, token = self._pieces[index]
        return file, start if token else start + offset - self._starts[index], token

    def span(self, offset: int) -> Span:
        file, position, _ = self._locate(offset)
        return file.span(position)

    def point(self, offset: int) -> Span:
        """With the column."""
        file, position, _ = self._locate(offset)
        return file.lines.point(file.path, position)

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
