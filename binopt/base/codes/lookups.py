"""Finding codes: pasted errors."""

from .rule import Rule

RULES = {
    "lookup-not-declared": Rule("warning", "The failed call has types that were never declared."),
    "lookup-column-lost": Rule("error", "The failed call is a declared column that has lost its binary."),
    "lookup-refused": Rule("warning", "A hand-written call refuses a type that is declared."),
    "lookup-soc-unsupported": Rule("warning", "The failed call ran on a SoC that is not declared."),
    "lookup-tiling-key": Rule("note", "A binary was found, and lacks the tiling key of the call."),
    "lookup-installation": Rule("note", "The definition is not the cause of the failed call."),
    "lookup-incomplete": Rule("note", "The pasted error does not say enough."),
}
