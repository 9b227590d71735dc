"""Finding codes: definitions."""

from .rule import Rule

RULES = {
    "lengths-not-aligned": Rule("error", "Two positional lists differ in length."),
    "tensor-without-types": Rule("error", "A tensor ends up with no types or no formats."),
    "query-without-inputs": Rule("error", "An operator has a query and no input."),
    "query-misaligned": Rule("error", "A query has the wrong length, and the toolchain does not notice."),
    "call-ignored": Rule("warning", "The toolchain logs a builder call and ignores it."),
    "unknown-shape-format-length": Rule("warning", "UnknownShapeFormat is not as long as the expanded table."),
    "soc-not-built": Rule("warning", "AddConfig names a product or a chip, not a compute unit."),
    "depends-on-macro": Rule("note", "A macro of the build decides whether a SoC is there."),
    "config-not-read": Rule("note", "A config is registered far from its operator, and is not checked."),
    "no-usable-key": Rule("note", "A type or format has no lookup key in the toolchain."),
    "equal-columns": Rule("note", "Two columns are equal on every tensor."),
}
