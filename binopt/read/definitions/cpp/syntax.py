"""Parsing with tree-sitter. Code that does not parse is kept away from the code that does."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser, Range

from ....base import limits
from . import faults
from .evaluate import scalars
from .faults import PastLimit, Stuck
from .source import CHARACTER, STRING

_LANGUAGE = Language(tree_sitter_cpp.language())
_QUALIFIED = {f"ge::{name}": value for name, value in scalars.GE_ENUMERATORS.items()}
_LITERAL_LIST = re.compile(r"\{\s*ge::[\w:,\s]*\}", re.ASCII)
_FOREIGN = re.compile(r"[^\x01-\x7f]")
_PUNCTUATION = re.compile(rf"{STRING}|{CHARACTER}|[{{}}();]")
_BLOCK_HEAD = re.compile(r'\s*(?:(?:inline\s+)?namespace\b([\w:\s]*)|extern\s*"C(?:\+\+)?"\s*)')
_MACRO_CALL = re.compile(r"\s*[A-Z][A-Z0-9_]*\s*\(")
_NEXT = re.compile(r"\s*(\w+|\S|$)")
ARGUMENT = r'"[^"\\\n]*"|\{0 *\}|[A-Za-z_]\w*|\d{1,9}'  # of a plain call: a literal or a name
_LINK = rf"\s*(?!Set)[A-Z]\w*\s*\(\s*(?:(?:{ARGUMENT})\s*(?:,\s*(?:{ARGUMENT})\s*)?)?\)"
_CHAIN = re.compile(rf"([;{{}}] *\n\s*)((?:this->|[A-Za-z_]\w*\.){_LINK}(?:\s*\.{_LINK})*)(?=\s*;)".encode())
_RAW_STRING = re.compile(rb'R"[^\s()\\]{0,16}\(')
_BLANKS = re.compile(b" " * 40 + b"+")
_MOST_RANGES = 200  # the parser searches them from the first, for each token
_CLASS_HEAD = re.compile(r"\b(?:class|struct|union|enum)\b[^(){};]*$")


class Part(NamedTuple):
    """A stretch of text at namespace level, parsed by itself."""

    namespace: tuple[str, ...]
    start: int
    end: int
    root: Node


class Syntax:
    """The trees of one preprocessed text. Byte offsets in them are character offsets in the text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.literals: dict[int, list[scalars.Enum]] = {}  # `{ge::DT_..., ...}` by offset; the parser sees `{0}`
        text = text.replace("\0", " ")  # as a compiler reads it
        self.code = _LITERAL_LIST.sub(self._collapse, text if text.isascii() else _FOREIGN.sub("_", text))
        self.size = len(self.code) - sum(map(self.code.count, " \t\n"))
        if self.size > faults.CODE_CHARACTERS:
            raise PastLimit(f"the file and its headers have more than {faults.CODE_CHARACTERS:,} characters of code")
        self._bytes = self.code.encode()
        self._chains: dict[int, int] = {}  # where each folded chain starts and ends
        self._unfolded: dict[tuple[int, int], Node] = {}
        self._reparsed: dict[tuple[int, int], list[Node]] = {}

    def _collapse(self, match: re.Match[str]) -> str:
        try:
            self.literals[match.start()] = list(_enumerators(match[0]))
        except KeyError:
            return match[0]
        return "{0" + " " * (len(match[0]) - 3) + "}"

    def parts(self) -> list[Part]:
        whole = Part((), 0, len(self._bytes), _parse_without_blanks(self._folded()))
        if not syntax_error(whole.root):
            return [whole]
        self._chains.clear()
        found = list(islice(self._declarations(), faults.PARTS + 1))
        if len(found) > faults.PARTS:
            raise PastLimit(f"the file does not parse as a whole, and has more than {faults.PARTS:,} declarations")
        return [Part(path, start, end, _parse(self._bytes, start, end)) for path, start, end in found]

    def _folded(self) -> bytes:
        """With `_()` in place of each statement that is a chain of plain calls. Those are most of a definition.

        Such a statement starts a line, so it cannot lie in a string unless a string may have several lines.
        """

        def fold(match: re.Match[bytes]) -> bytes:
            self._chains[match.start(2)] = match.end()
            return match[1] + b"_(".ljust(len(match[2]) - 1) + b")"

        code = self._bytes
        return code if b"\\" in code or _RAW_STRING.search(code) else _CHAIN.sub(fold, code)

    def unfolded(self, node: Node) -> Node:
        """The real tree of a folded chain. Any other node stays as it is."""
        start, end = node.start_byte, node.end_byte
        if self._chains.get(start) != end or node.type != "call_expression":
            return node
        if (start, end) not in self._unfolded:
            root = _parse(self._bytes, start, self._bytes.index(b";", end) + 1)
            if root.has_error or (call := only_child(only_child(root))).type != "call_expression":
                raise Stuck("this does not parse as C++", start)
            self._unfolded[start, end] = call
        return self._unfolded[start, end]

    def _declarations(self) -> Iterator[tuple[tuple[str, ...], int, int]]:
        """Cut the text by its brackets alone, so that error recovery cannot run on into the next declaration."""
        code, start, depth, opened = self.code, 0, 0, 0
        blocks: list[tuple[str, ...]] = [()]
        for match in _PUNCTUATION.finditer(code):
            mark, at = match[0], match.end()
            if mark == "{" and not depth and (head := _BLOCK_HEAD.fullmatch(code, start, at - 1)):
                if len(blocks) > limits.NESTING:
                    raise PastLimit(f"namespaces are nested more than {limits.NESTING} deep", at - 1)
                names = [] if "inline" in head[0].split() else re.findall(r"\w+", head[1] or "")
                blocks.append((*blocks[-1], *names))
                start = at
            elif mark in ("{", "("):
                opened, depth = opened if depth else at - 1, depth + 1
            elif mark == "}" and not depth:
                if code[start : at - 1].strip():
                    yield blocks[-1], start, at - 1
                blocks, start = blocks[:-1] or [()], at
            elif mark in ("}", ")", ";"):
                depth = max(depth - (mark != ";"), 0)
                if not depth and self._ends_declaration(mark, start, opened, at):
                    yield blocks[-1], start, at
                    start = at
        if code[start:].strip():
            yield blocks[-1], start, len(code)

    def _ends_declaration(self, mark: str, start: int, opened: int, at: int) -> bool:
        following = _NEXT.match(self.code, at)
        word = following[1][:1].isalpha() if following else False
        if mark == ")":  # a macro of the toolkit, with no semicolon
            return word and _MACRO_CALL.fullmatch(self.code, start, opened + 1) is not None
        if mark == "}":
            return word and not _CLASS_HEAD.search(self.code, max(start, opened - 200), opened)
        return True

    def is_inside_declaration(self, offset: int) -> bool:
        """Whether a bracket other than a namespace's is open here."""
        if "{" not in self.code[:offset] and "(" not in self.code[:offset]:
            return False
        start = next((start for _, start, end in self._declarations() if start < offset < end), offset)
        marks = _PUNCTUATION.finditer(self.code, start, offset)
        return sum((mark[0] in ("{", "(")) - (mark[0] in ("}", ")")) for mark in marks) > 0

    def expressions(self, start: int, end: int) -> list[Node]:
        """A stretch that the grammar took for types or parameters, parsed again as a list of expressions."""
        if (start, end) not in self._reparsed:
            lead = b"_=_("
            patched = b" " * (start - len(lead)) + lead + self._bytes[start:end] + b");"
            root = _parse(patched, max(start - len(lead), 0), len(patched))
            if root.has_error or start < len(lead):
                raise Stuck("this is neither a known type nor an expression", start)
            call = field(root.named_children[0].named_children[0], "right")
            self._reparsed[start, end] = field(call, "arguments").named_children
        return self._reparsed[start, end]


@lru_cache(maxsize=64)  # the tensors of an operator often have equal lists
def _enumerators(braces: str) -> tuple[scalars.Enum, ...]:
    return tuple(_QUALIFIED[name.strip()] for name in braces[1:-1].rstrip().removesuffix(",").split(","))


def _parse(code: bytes, start: int, end: int) -> Node:
    return Parser(_LANGUAGE, included_ranges=[Range((0, start), (0, end), start, end)]).parse(code).root_node


def _parse_without_blanks(code: bytes) -> Node:
    """The parser is slow on long runs of spaces, which is what comments and literal lists have become."""
    gaps = (at for gap in islice(_BLANKS.finditer(code), _MOST_RANGES) for at in (gap.start() + 1, gap.end() - 1))
    cuts = [0, *gaps, len(code)]
    ranges = [Range((0, start), (0, end), start, end) for start, end in zip(cuts[::2], cuts[1::2])]
    return Parser(_LANGUAGE, included_ranges=ranges).parse(code).root_node


def field(node: Node, name: str) -> Node:
    child = node.child_by_field_name(name)
    if child is None:
        raise Stuck("this form is not understood", node.start_byte)
    return child


def only_child(node: Node) -> Node:
    """The last named child, for nodes that wrap one."""
    if not node.named_child_count:
        raise Stuck("this form is not understood", node.start_byte)
    return node.named_children[-1]


def child_of_type(node: Node, kind: str) -> Node | None:
    return next((child for child in node.children if child.type == kind), None)


def syntax_error(root: Node, skip: str = "") -> Stuck | None:
    """The first error in a node, leaving out its descendants of the type `skip`."""
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        faulty = [child for child in node.children if child.has_error]
        if node.is_error or not faulty:
            while faulty:  # the innermost error is nearest to its cause
                node = faulty[0]
                faulty = [child for child in node.children if child.has_error]
            return Stuck("this does not parse as C++", node.start_byte)
        if node.type == "compound_literal_expression":  # how the grammar reads the default in `f(T x = {})`
            faulty = [child for child in faulty if not child.is_missing]
        pending += [child for child in reversed(faulty) if child.type != skip]
    return None


def condition_holds(text: str) -> bool:
    """The value of an `#if` whose names have been replaced."""
    root = Parser(_LANGUAGE).parse(f"_=({text});".encode()).root_node
    if root.has_error:
        raise Stuck("the condition of this #if is not understood")
    return bool(_constant(field(only_child(only_child(root)), "right"), 0))


def _constant(node: Node, depth: int) -> object:
    def part(name: str) -> object:
        return _constant(field(node, name), depth + 1)

    if depth > limits.NESTING:
        raise PastLimit(f"the condition is nested more than {limits.NESTING} deep")
    if node.type == "parenthesized_expression":
        return _constant(only_child(node), depth + 1)
    if node.type == "number_literal" and isinstance(value := scalars.number((node.text or b"").decode()), int):
        return scalars.wrap(value, 64, scalars.shape(value)[1])
    if node.type in ("true", "false"):
        return node.type == "true"
    if node.type == "conditional_expression":
        return part("consequence" if part("condition") else "alternative")
    if node.type == "unary_expression":
        symbol = field(node, "operator").type
        return not part("argument") if symbol in ("!", "not") else scalars.unary(symbol, part("argument"))
    if node.type != "binary_expression":
        raise Stuck("the condition of this #if is not understood")
    symbol = field(node, "operator").type
    if symbol in ("&&", "and"):
        return bool(part("left") and part("right"))
    if symbol in ("||", "or"):
        return bool(part("left") or part("right"))
    return scalars.binary(symbol, part("left"), part("right"))
