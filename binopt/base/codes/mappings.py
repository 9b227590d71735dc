"""Finding codes: mappings."""

from .rule import Rule

RULES = {
    "column-without-binary": Rule("error", "A declared column is served by no binary."),
    "column-with-two-binaries": Rule("error", "A declared column is claimed by several binaries."),
    "query-length-mismatch": Rule("warning", "A query differs in length from its list, and is dropped."),
    "query-dropped": Rule("warning", "A query is dropped because of To, Scalar or ValueDepend."),
    "query-not-declared": Rule("warning", "A query asks for a column that is not declared."),
    "query-saves-nothing": Rule("warning", "The queries together remove no binary."),
    "entries-to-blame": Rule("note", "The few query entries that break a mapping."),
    "query-ignored": Rule("note", "The library's build does not read the definition's queries."),
    "fold-lost-on-route": Rule("warning", "A fold uses a mechanism that one of the operator's routes does not read."),
}
