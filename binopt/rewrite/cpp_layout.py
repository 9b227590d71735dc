"""The text of a query call, in the style of the code around it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..base.dtypes import DTYPES
from ..emit import WIDTH, filled
from .splices import Splice

QUERY = "DataTypeForBinQuery"
_ENTRY = re.compile(r"((?:::)?(?:\w+::)*)\b(DT_[A-Z0-9_]+)\b")
_TYPE_BEFORE_BRACE = re.compile(r"\(\s*[\w:]+\s*<[\w:\s]+>\s*(?=\{)")
_SHAPE = re.compile(r"\(\{@(?:,@)*,?\}\)")  # a literal list, without blanks and with @ for each entry
_LINE_END = re.compile(r"\r\n?|\n")


class Stretch(NamedTuple):
    """A call in the file: from its `.`, through its opening parenthesis, to just after its closing one."""

    start: int
    opening: int
    end: int


class Layout:
    def __init__(self, text: str, code: str) -> None:
        """`code` is `text` with spaces for its comments, and with one `\\n` as the last character of each line end."""
        self._text, self._code = text, code

    def has_directive(self, call: Stretch) -> bool:
        return "#" in self._code[call.start : call.end]

    def insert(self, anchor: Stretch, types: Sequence[str]) -> Splice:
        """A new call after `anchor`."""
        code, position = self._code, anchor.end
        names = self._spelled(anchor, types)
        lead = code[self._line_start(anchor.start) : anchor.start]
        rest = code[position : self._line_end(position)]
        name_line = self._line_start(anchor.opening)
        if name_line > anchor.start:  # the dots end their lines
            indent = self._indent(name_line)
            head = f".\n{indent}{QUERY}"
        elif not lead.strip() and not rest.lstrip().startswith("."):
            indent = self._indent(anchor.start)
            head = f"\n{indent}.{QUERY}"
        elif not rest.strip() and code[position:].lstrip().startswith("."):
            indent = self._indent(len(code) - len(code[position:].lstrip()))
            head = f"\n{indent}.{QUERY}"
        else:
            before = code[self._line_start(position) : position]
            is_one_line = "\n" not in code[anchor.start : anchor.end]
            arguments = self._list(anchor, names, f"{before}.{QUERY}", self._indent(anchor.start), is_one_line)
            return self._edit(position, position, f".{QUERY}{arguments}")
        if head[0] == "\n" and not rest.strip():  # past a trailing comment
            position = self._line_end(position)
        return self._edit(position, position, head + self._list(anchor, names, head.rpartition("\n")[2], indent, False))

    def change(self, call: Stretch, types: Sequence[str]) -> Iterator[Splice]:
        entries = self._entries(call)
        if not entries:
            names, before = self._spelled(call, types), self._code[self._line_start(call.opening) : call.opening]
            yield self._edit(call.opening, call.end, self._list(call, names, before, self._indent(call.start), False))
            return
        for entry, name in zip(entries, types):
            if entry[2] != DTYPES[name].enum:
                yield Splice(*entry.span(2), DTYPES[name].enum)
        if more := self._spelled(call, types[len(entries) :]):
            yield Splice(entries[-1].end(), entries[-1].end(), "".join(f", {name}" for name in more))
        for kept, entry in zip(entries[len(types) - 1 :], entries[len(types) :]):
            gap = self._text[kept.end() : entry.start()]
            comma = self._code.index(",", kept.end()) - kept.end()
            comment = gap[:comma] + gap[comma + 1 :]
            yield Splice(kept.end(), entry.end(), comment if comment.strip() else "")

    def remove(self, call: Stretch) -> Splice | None:
        """None if the call is all that its statement does."""
        text, code = self._text, self._code
        previous = len(code[: call.start].rstrip())
        if code[call.start] != "." or (code[previous - 1] != ")" and code[call.end :].lstrip().startswith(";")):
            return None
        line, line_end = self._line_start(call.start), self._line_end(call.end)
        if line and not text[line : call.start].strip() and not text[call.end : line_end].strip():
            return Splice(self._line_end(line - 1), line_end, "")
        return Splice(call.start if text[previous : call.start].strip() else previous, call.end, "")

    def _line_start(self, offset: int) -> int:
        return self._code.rfind("\n", 0, offset) + 1

    def _line_end(self, offset: int) -> int:
        end = self._code.find("\n", offset)
        return len(self._code) if end < 0 else end - (self._text[end - 1 : end + 1] == "\r\n")

    def _indent(self, offset: int) -> str:
        line = self._text[self._line_start(offset) : self._line_end(offset)]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _edit(self, start: int, end: int, text: str) -> Splice:
        nearest = _LINE_END.search(self._text, start) or _LINE_END.search(self._text)
        return Splice(start, end, text.replace("\n", nearest[0] if nearest else " "))

    def _entries(self, call: Stretch) -> list[re.Match[str]]:
        """The entries of a call whose argument is a list of plain enumerators; else none."""
        argument = _TYPE_BEFORE_BRACE.sub("(", self._code[call.opening : call.end])
        is_literal = _SHAPE.fullmatch("".join(_ENTRY.sub("@", argument).split()))
        return list(_ENTRY.finditer(self._code, call.opening, call.end)) if is_literal else []

    def _spelled(self, near: Stretch, types: Sequence[str]) -> list[str]:
        entries = self._entries(near)
        prefix = entries[0][1] if entries else "" if self._writes_bare_names(near.start) else "ge::"
        return [prefix + DTYPES[name].enum for name in types]

    def _writes_bare_names(self, offset: int) -> bool:
        """Whether the file leaves `ge::` out, and a `using namespace ge` lets it do so at this offset."""
        if "ge::DT_" in self._code:
            return False
        for using in re.finditer(r"\busing\s+namespace\s+ge\s*;", self._code[:offset]):
            depth = 0
            for brace in re.findall("[{}]", self._code[using.end() : offset]):
                depth += 1 if brace == "{" and depth >= 0 else -1
            if depth >= 0:
                return True
        return False

    def _list(self, model: Stretch, names: list[str], before: str, indent: str, one_line: bool) -> str:
        """The parentheses and the list. `before` is what precedes them on their line."""
        lines = self._code[self._line_start(model.start) : self._line_end(model.end)].split("\n")
        width = max(WIDTH, *(len(line.rstrip().expandtabs(4)) for line in lines))
        mirrored = self._mirror(model, names, before)
        if mirrored and (one_line or max(map(len, (before + mirrored).expandtabs(4).split("\n"))) <= width):
            return mirrored
        if one_line and len(joined := ", ".join(names)) <= 2 * width:
            return f"({{{joined}}})"
        column = len(before.expandtabs(4)) + 2
        hang = _under(before + "({") if column < width // 2 else indent + ("\t" if "\t" in indent else "    ") * 2
        return "({" + "\n".join(filled(names, column, hang, width)) + "})"

    def _mirror(self, model: Stretch, names: list[str], before: str) -> str | None:
        """The list with the line breaks of the model's, so that each entry stands under its type."""
        entries = self._entries(model)
        if len(entries) != len(names):
            return None
        remaining = iter(names)
        argument = _TYPE_BEFORE_BRACE.sub("(", self._code[model.opening : model.end])
        first, *others = (line.rstrip() for line in _ENTRY.sub(lambda _: next(remaining), argument).split("\n"))
        first = re.sub(" +,?", lambda gap: gap[0].strip() or " ", first)
        old_hang = len(self._code[self._line_start(entries[0].start()) : entries[0].start()].expandtabs(4))
        starts_inline = _ENTRY.search(first)
        lines = [first]
        for line in filter(None, others):
            hang = line[: len(line) - len(line.lstrip())]
            if starts_inline and len(hang.expandtabs(4)) == old_hang:
                hang = _under(before + first[: starts_inline.start()])
            lines.append(hang + " ".join(line.split()))
        return "\n".join(lines)


def _under(text: str) -> str:
    """White space as wide as the text, with its tabs."""
    return re.sub(r"[^\t]", " ", text)
