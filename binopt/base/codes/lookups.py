"""Finding codes: pasted errors."""

from .rule import Rule

RULES = {
    "lookup-not-declared": Rule("warning", "The failed call has types that were never declared."),
    "lookup-column-lost": Rule("error", "The failed call is a declared column that has lost its binary."),
    "lookup-soc-unsupported": Rule("warning", "The failed call ran on a SoC that is not declared."),
    "lookup-installation": Rule("note", "The definition is not the cause of the failed call."),
    "lookup-incomplete": Rule("note", "The pasted error does not say enough."),
}
