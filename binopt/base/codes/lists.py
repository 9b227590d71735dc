"""Finding codes: build lists."""

from .rule import Rule

RULES = {
    "attribute-variants": Rule("note", "Build list entries differ only in attributes."),
    "fold-lost-in-graph": Rule("note", "Graph mode finds no binary for a folded column."),
    "build-list-mismatch": Rule("note", "A build list does not agree with its definition."),
}
