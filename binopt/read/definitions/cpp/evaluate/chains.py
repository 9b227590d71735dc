"""A short cut for builder chains whose arguments are literals or plain names, which is nearly all of them.

It reads the text, not the syntax tree, which is slow to walk. Any other chain goes to `members`.
"""

from __future__ import annotations

import re

from tree_sitter import Node

from ..faults import Fault, Stuck
from ..syntax import ARGUMENT
from .builders import LISTS, Builder, Call, Config
from .machine import Machine
from .scalars import Enum
from .scopes import Builtin, Scope, Variable
from .values import Cell, Container, Instance

_HEAD = re.compile(r"this\s*(?=->)|([A-Za-z_]\w*)\s*(?=\.)", re.ASCII)
_LINK = re.compile(rf"\s*(\.|->)\s*(\w+)\s*(\()\s*(?:({ARGUMENT})\s*(?:,\s*({ARGUMENT})\s*)?)?\)", re.ASCII)
_TRUTH = {"true": True, "false": False}


def plain_chain(m: Machine, node: Node, scope: Scope) -> Cell | None:
    """The result of the chain. None if it is not plain; then nothing has been done."""
    code, end = m.syntax.code, node.end_byte
    head = _HEAD.match(code, node.start_byte, end)
    if head is None:
        return None
    calls: list[tuple[Call, list[object], int]] = []
    at = head.end()
    while at < end:
        link = _LINK.match(code, at, end)
        if link is None or (calls and link[1] != "."):
            return None
        name, at = link[2], link.end()
        values = [_value(m, link, 4, scope)] if link[4] else []
        if link[5]:
            values.append(_value(m, link, 5, scope))
        if None in values or name.startswith("Set"):
            return None
        calls.append((Call(name, link.start(1), link.start(3), at), values, link.start(2)))
    target: object = _builder(head, calls[0][0].name, scope) if calls else None
    if target is None:
        return None
    m.work(3 * len(calls))
    for call, values, offset in calls:
        try:
            assert isinstance(target, Builder)
            target = target.call(call, values)
        except Fault as fault:
            fault.offset = offset if fault.offset is None else fault.offset
            raise
    return Cell(target)


def _builder(head: re.Match[str], method: str, scope: Scope) -> Builder | None:
    place = scope.lookup(head[1], head.start()) if head[1] else None
    target = place.peek() if isinstance(place, Cell) else None if head[1] else scope.this
    if isinstance(target, Instance):
        target = target.builder if isinstance(target.type.args[0].member(method), Builtin) else None
    return target if isinstance(target, Builder) else None


def _value(m: Machine, link: re.Match[str], group: int, scope: Scope) -> object:
    """None for an argument that needs the general rules."""
    text, start, listed = link[group], link.start(group), LISTS.get(link[2])
    if text[0] == "{":
        items = m.syntax.literals.get(start)
        if listed is None or not items or set(map(type, items)) != {listed[1].args[0].args[0]}:
            return None
        m.charge(len(items))
        return Container(listed[1], list(items))
    if text[0] == '"':
        return None if listed else m.syntax.text[start + 1 : start + len(text) - 1].partition("\0")[0]
    if text in _TRUTH:
        return None if listed else _TRUTH[text]
    if text.isdigit():
        return None if listed or (text[0] == "0" and text[1:]) else int(text)
    entity = scope.lookup(text, start)
    if isinstance(entity, Variable) and entity.is_constant and not entity.is_field:
        entity = entity.place
    value = entity.peek() if isinstance(entity, Cell) else None
    if listed and isinstance(value, Container) and value.type == listed[1]:
        m.charge(len(value.items))
        return None if any(issubclass(kind, Stuck) for kind in set(map(type, value.items))) else value
    if link[2] == "AddConfig" and isinstance(value, Config):
        return m.copy(value)
    return value if not listed and isinstance(value, Enum | bool) else None
