"""Results to put on a page, and a strict reader of pages."""

from __future__ import annotations

from dataclasses import dataclass, field
from html.parser import HTMLParser

from binopt.model import Column, Param
from binopt.pipeline.results import Suggestion

TYPES = ("int16", "float16", "bfloat16", "int32")


def suggestion(served_by=(0, 0, 0, 3), basis="source", types=None, tensor="x", **fields) -> Suggestion:
    """For a table of one tensor in which each column has a binary of its own now."""
    number = len(served_by)
    types = types or (TYPES if number == len(TYPES) else [f"t{at}" for at in range(number)])
    after = len(set(served_by))
    defaults = {
        "path": "copy/op_host/copy.cpp",
        "op": "Copy",
        "soc": "ascend910b",
        "params": (Param(tensor, "input", "required"),),
        "columns": tuple(Column((name,), ("ND",)) for name in types),
        "served_by": tuple(served_by),
        "evidence": tuple(None if binary == at else basis for at, binary in enumerate(served_by)),
        "basis": basis if after < number else None,
        "served_now": tuple(range(number)),
        "binaries_now": number,
        "binaries_after": after,
        "lower_bound": after,
        "status": "optimal",
        "mechanism": "query" if after < number else "none",
    }
    return Suggestion(**defaults | fields)


@dataclass
class Element:
    name: str
    attributes: dict = field(default_factory=dict)
    children: list = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def walk(self):
        for child in self.children:
            if isinstance(child, Element):
                yield child
                yield from child.walk()

    def all(self, selector: str) -> list[Element]:
        """For selectors such as 'svg.flow .box'."""
        first, _, rest = selector.partition(" ")
        name, *classes = first.split(".")
        found = [
            each
            for each in self.walk()
            if name in ("", each.name) and set(classes) <= set(each.attributes.get("class", "").split())
        ]
        return [inner for each in found for inner in each.all(rest)] if rest else found

    def texts(self, selector: str) -> list[str]:
        return [each.text for each in self.all(selector)]

    def rows(self) -> list[list[str]]:
        return [[cell.text for cell in row.children] for row in self.all("tr")]


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("")]

    def handle_starttag(self, tag, attrs):
        element = Element(tag, dict(attrs))
        self.open[-1].children.append(element)
        if tag not in ("meta", "input"):
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().name == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parse(html: str) -> Element:
    reader = _Reader()
    reader.feed(html)
    (root,) = reader.open
    return root
