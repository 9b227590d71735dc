"""Finding codes: build lists."""

from .rule import Rule

RULES = {
    "attribute-variants": Rule("note", "Build list entries differ only in attributes, and must stay."),
    "build-list-mismatch": Rule("note", "A build list does not agree with its definition."),
    "column-left-out": Rule("note", "A declared column has no entry in the build list, perhaps on purpose."),
    "column-not-listed": Rule("warning", "A declared column has no entry in the build list."),
    "entry-not-declared": Rule("note", "An entry of a build list serves no declared column."),
    "fold-lost-in-graph": Rule("note", "Graph mode finds no binary for a folded column."),
    "format-not-listed": Rule("warning", "A declared column has an entry, but with other formats."),
    "key-mode-not-read": Rule("note", "A key mode is set where the build does not read it."),
    "list-attributes": Rule("warning", "A build list has other attributes than the definition, or another order."),
    "list-misspelt": Rule("warning", "A key or value in a build list is misspelt."),
    "list-name-clash": Rule("warning", "Entries of a build list have the same bin_filename."),
    "list-name-prefix": Rule("warning", "A bin_filename does not start with the operator's type."),
    "list-not-read": Rule("note", "A build list lies where the build does not read it."),
    "list-own-key": Rule("warning", "A hand-written lookup key is missing, repeated, or not that of its entry."),
    "list-tensor-differs": Rule("note", "A build list describes a tensor otherwise than the definition."),
    "list-without-keys": Rule("note", "The toolchain makes no lookup key for an entry of a build list."),
}
