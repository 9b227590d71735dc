"""Change a few values in a JSON text, in its own layout, and leave every other character alone."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Sequence

from ..read.files.json import Node
from .splices import Splice


def member(parent: Node, key: str) -> Node | None:
    """Like the readers, this takes a key in any letter case."""
    return next((node for name, node in reversed(parent.members) if name.strip().lower() == key.lower()), None)


def set_member(parent: Node, key: str, value: str | Sequence[str], after: Node) -> list[Splice]:
    """Give an object's member a value. A new one stands behind `after`, and is laid out like it."""
    if old := member(parent, key):
        if isinstance(old.value, list) and not isinstance(value, str) and len(old.value) == len(value):
            return [Splice(i.start, i.end, json.dumps(new)) for i, new in zip(old.items, value) if i.value != new]
        return [Splice(old.start, old.end, _render(value, old))]
    colon = re.search(r"[ \t]*:[ \t]*", after.clean[after.outer_start : after.start])
    text = f'"{key}"{colon[0] if colon else ": "}{_render(value, after)}'
    following = next((node for node in parent.items if node.outer_start > after.start), None)
    if following:  # so that a comment behind `after` stays with it
        return [Splice(following.outer_start, following.outer_start, f"{text},{_gap(following)}")]
    return [Splice(after.end, after.end, f",{_gap(after)}{text}")]


def remove_items(array: Node, doomed: Collection[int]) -> list[Splice]:
    """At least one item must stay."""
    items = array.items
    last_kept = max(index for index in range(len(items)) if index not in doomed)
    splices = [Splice(items[index].start, items[index + 1].start) for index in doomed if index < last_kept]
    return [*splices, Splice(items[last_kept].end, items[-1].end)]


def _gap(node: Node) -> str:
    """The line break and indentation before a value; or the spaces, if it does not start its line."""
    start = node.outer_start
    while node.clean[start - 1] in " \t":
        start -= 1
    text = node.source.text
    line_end = "\r\n" if text[start - 2 : start] == "\r\n" else (text[start - 1] if text[start - 1] in "\r\n" else "")
    blank = re.match(r"[ \t]*", text[start : node.outer_start])
    return line_end + (blank[0] if blank else "")


def _render(value: str | Sequence[str], model: Node) -> str:
    if isinstance(value, str):
        return json.dumps(value)
    words = [json.dumps(word) for word in value]
    items = model.items if isinstance(model.value, list) else []
    if not items:
        return f"[{', '.join(words)}]"
    opening = _gap(items[0])
    between = _gap(items[1]) if len(items) > 1 else opening or " "
    closing = _gap(Node(model.source, model.clean, None, model.end - 1, model.end))
    return f"[{opening}{(',' + between).join(words)}{closing}]"
