"""One source file, split into its directives and its code. Nothing here depends on an operator or a column."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ...base import limits
from ...base.findings import BinoptError, Span, error
from ...read.files.cxx import (
    MARK_ELSE,
    MARK_ENDIF,
    MARK_IF,
    MARK_INCLUDE,
    MARK_OTHER,
    SOFT_BREAK,
    WORD,
    lex,
    occurrences,
    tokens,
)
from ...read.files.text import Lines

_DIRECTIVE = re.compile(r"#[^\S\n]*(\w*)([^\n]*)")
_DEFINITION = re.compile(r"\s*([\w$]+)(?:\(([^)]*)\))?")
_HEADER = re.compile(r'\s*(?:"(\d+)"|<([^>]*)>)')
_TYPE_MACRO = re.compile(r"DTYPE_\w+")
_KEY_MARKER = re.compile(r"ASCENDC_TPL_(?:IN|OUT)PUT\w*")
_MARKS = {"if": MARK_IF, "ifdef": MARK_IF, "ifndef": MARK_IF, "elif": MARK_ELSE, "else": MARK_ELSE}
_MARKS |= {"endif": MARK_ENDIF, "include": MARK_INCLUDE}
_NOT_FOLLOWED = ("include_next", "import", "embed", "elifdef", "elifndef")
_DIGRAPH = re.compile(r"%(?::|(?<=<%))")
_PLACEHOLDER = re.compile(r"version https://git-lfs|(?!//)[\w./\\-]{1,1000}\.\w{1,4}\s*\Z")
_BLANK = re.compile(r"@\w+@|\$\{\w+\}|\{\{\s*[A-Za-z_][\w.]*\s*\}\}|\{%")
_TEXT_BYTES = bytes((*b"\t\n\v\f\r", *range(0x20, 0x100)))
_LARGEST_FILE = 2 * 2**20  # characters
_MOST_DIRECTIVES = 20_000  # in one file


@dataclass(eq=False)
class Group:
    """The lines from one `#if`, `#elif` or `#else` to the next directive of its chain; or a whole file."""

    start: int  # of the directive
    parent: Group | None = None
    chain: list[Group] = field(default_factory=list)  # this group and its siblings, in order
    condition: str = "1"
    body: int = 0
    end: int = 0
    inner: list[list[Group]] = field(default_factory=list)  # the chains directly inside

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(self.condition))

    def encloses(self, other: Group | None) -> bool:
        while other is not None and other is not self:
            other = other.parent
        return other is self


class Include(NamedTuple):
    name: str | None  # None if a macro names the file
    quoted: bool
    offset: int
    group: Group


@dataclass(eq=False)
class Macro:
    """A `#define`; with no `body`, an `#undef`."""

    name: str
    parameters: tuple[str, ...] | None
    body: str | None
    file: SourceFile
    offset: int  # of the body
    group: Group

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(self.body or "")).difference(self.parameters or ())

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        return tokens(self.body or "")


class SourceFile:
    """Raises BinoptError for text that cannot be followed. Offsets are the same in `text` and `code`."""

    def __init__(self, path: str, source: str) -> None:
        if len(source) > _LARGEST_FILE:
            message = f"the file has {len(source):,} characters; the limit for a kernel's is {_LARGEST_FILE:,}"
            raise error("limit-exceeded", message, Span(path))
        self.path = path
        self.text, self.literals, self.unclosed = lex(source)
        if reason := _not_source(source, self.text):
            raise error("kernel-unknown", reason, Span(path, 1))
        self.root = Group(0, end=len(self.text))
        self.chains: list[list[Group]] = []
        self.includes: list[Include] = []
        self.macros: list[Macro] = []
        self._switches, self._groups = [0], [self.root]
        self._found: dict[str, list[int]] = {}
        self.code = self._split()  # `text` with each directive blanked, but for its mark
        if digraph := _DIGRAPH.search(self.text):
            raise self._refuse("a digraph is not understood", digraph.start())
        if "pop_macro" in self.text or any("pop_macro" in literal for literal in self.literals):  # as in _Pragma()
            at = max(self.text.find("pop_macro"), self.text.find("_Pragma"), 0)
            raise self._refuse("#pragma pop_macro is not understood", at)

    def span(self, offset: int) -> Span:
        return Span(self.path, self._lines.number(offset))

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.text.replace(SOFT_BREAK, "\n"))

    def group_at(self, offset: int) -> Group:
        return self._groups[bisect_right(self._switches, offset) - 1]

    def find(self, word: str) -> list[int]:
        """Where the code, directives aside, has this token."""
        if word not in self._found:
            absent = len(self._found) > 64 and word not in self.words  # by now an index is cheaper than a search
            self._found[word] = [] if absent else occurrences(self.code, word)
        return self._found[word]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(self.text))

    @cached_property
    def driver_names(self) -> frozenset[str]:
        names = frozenset(_TYPE_MACRO.findall(self.text))
        numbers = (f"ORIG_{name}" for name in names if f"ORIG_{name}" in self.text)
        return names.union(numbers, _KEY_MARKER.findall(self.text))

    @cached_property
    def guard(self) -> Group | None:
        """The group of the include guard, if the file has one."""
        if not self.chains or not self.macros or len(self.chains[0]) > 1:
            return None
        group, macro = self.chains[0][0], self.macros[0]
        return group if macro.group is group and tokens(group.condition) == ("!", "defined", macro.name) else None

    def _split(self) -> str:
        text, done, depth = self.text, 0, 0
        pieces: list[str] = []
        for match in _DIRECTIVE.finditer(text):
            at, line_end = match.span()
            if not text[text.rfind("\n", 0, at) + 1 : at].strip() and match[1] not in ("pragma", "line"):
                mark = _MARKS.get(match[1], MARK_OTHER)
                depth += (mark == MARK_IF) - (mark == MARK_ENDIF)
                if depth > limits.NESTING:
                    raise self._refuse(f"#if is nested more than {limits.NESTING} deep", at)
                if len(pieces) >= 2 * _MOST_DIRECTIVES:
                    raise self._refuse(f"the file has more than {_MOST_DIRECTIVES:,} directives", at)
                self._directive(match)
                pieces += text[done:at], mark.ljust(line_end - at)
                done = line_end
        if depth:
            raise self._refuse("this #if has no #endif", self._groups[-1].chain[0].start)
        return "".join((*pieces, text[done:]))

    def _directive(self, match: re.Match[str]) -> None:
        name, rest, at, group = match[1], match[2], match.start(), self._groups[-1]
        if name == "include":
            header = _HEADER.match(rest)
            spelled = header and (self.literals[int(header[1])][1:-1] if header[1] else header[2])
            self.includes.append(Include(spelled or None, bool(header and header[1]), at, group))
        elif name in ("define", "undef"):
            if head := _DEFINITION.match(rest):
                parameters = None if head[2] is None else (*WORD.findall(head[2]), "__VA_ARGS__")
                body = rest[head.end() :] if name == "define" else None
                self.macros.append(Macro(head[1], parameters, body, self, match.start(2) + head.end(), group))
        elif name in ("if", "ifdef", "ifndef"):
            self.chains.append([])
            group.inner.append(self.chains[-1])
            prefix = {"if": "", "ifdef": "defined ", "ifndef": "!defined "}[name]
            self._open(Group(at, group, self.chains[-1], prefix + rest, match.end()))
        elif name in ("elif", "else", "endif"):
            if group.parent is None:
                raise self._refuse(f"this #{name} has no #if", at)
            group.end = at
            if name == "endif":
                self._switches.append(at)
                self._groups.append(group.parent)
            else:
                self._open(Group(at, group.parent, group.chain, rest if name == "elif" else "1", match.end()))
        elif name in _NOT_FOLLOWED:
            raise self._refuse(f"#{name} is not followed", at)

    def _open(self, group: Group) -> None:
        group.condition = group.condition.replace(SOFT_BREAK, " ")
        group.chain.append(group)
        self._switches.append(group.start)
        self._groups.append(group)

    def _refuse(self, message: str, offset: int) -> BinoptError:
        return error("kernel-unknown", message, self.span(offset))


def _not_source(source: str, lexed: str) -> str | None:
    """Why the file holds something else than C++."""
    if _PLACEHOLDER.match(source):
        return "the file holds a link's target or a Git LFS pointer, not its source; check it out properly"
    if lexed.encode(errors="replace").translate(None, _TEXT_BYTES):
        return "the file has control characters, so it is encrypted or damaged; restore its source"
    if any(sign in lexed for sign in ("@", "${", "{{", "{%")) and (blank := _BLANK.search(lexed)):
        return f"the file has the placeholder {blank[0]}, so the build makes the real one from it"
    return None
