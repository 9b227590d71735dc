"""Write queries into an op.json."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..base.dtypes import find_type
from ..base.findings import Span, error
from ..model import Query, with_queries
from ..read.definitions.opjson import operator_nodes, read_opjson
from ..read.files.json import Node, parse_json
from ..read.files.text import Text
from .jsonedit import member, set_member
from .splices import Splice, spliced

_ANCHORS = ("type", "data_type_list", "follow", "to", "name")  # the query goes behind the first of these


def edit_opjson(source: Text, wanted: Mapping[str, Sequence[Query]]) -> str:
    """The new text, read back and found to mean just that; else BinoptError. `wanted` is by operator."""
    operators = _by_name(operator_nodes(parse_json(source)), "op")
    splices: list[Splice] = []
    for name, queries in wanted.items():
        sides = {io: member(operators[name], f"{io}_desc") for io in ("input", "output")}
        tensors = {io: _by_name(side.items if side else [], "name") for io, side in sides.items()}
        spelling = _spellings([tensor for side in tensors.values() for tensor in side.values()])
        for query in queries:
            tensor = tensors[query.io][query.name]
            anchor = next(node for key in _ANCHORS if (node := member(tensor, key)))
            own = spelling | _spellings([tensor])
            words = [own.get(name, name) for name in query.types]
            old = member(tensor, "type_for_bin_query")
            if old and isinstance(old.value, list) and len(old.value) == len(words):
                words = [was if find_type(was) == find_type(new) else new for was, new in zip(old.value, words)]
            splices += set_member(tensor, "type_for_bin_query", words, anchor)
    text = spliced(source.text, splices)
    expected = tuple(with_queries(op, wanted.get(op.name, ())) for op in read_opjson(source).operators)
    if read_opjson(source._replace(text=text)).operators != expected:
        raise error(
            "no-safe-edit", "the edited file would not read back as intended", Span(source.path), "edit it by hand"
        )
    return text


def _by_name(nodes: Sequence[Node], key: str) -> dict[str, Node]:
    names = ((member(node, key), node) for node in nodes)
    return {name.value.strip(): node for name, node in names if name and isinstance(name.value, str)}


def _spellings(tensors: Sequence[Node]) -> dict[str | None, str]:
    """How the author writes each type."""
    lists = [node.value for tensor in tensors for key in _ANCHORS[:2] if (node := member(tensor, key))]
    return {find_type(word): word for words in lists if isinstance(words, list) for word in dict.fromkeys(words)}
