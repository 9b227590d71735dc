"""Finding codes: kernels."""

from .rule import Rule

RULES = {
    "kernel-unknown": Rule("note", "The kernel could not be followed, so it proves nothing."),
    "template-instances": Rule("note", "A binary holds many instances of the kernel's template."),
    "template-type-undeclared": Rule("note", "The kernel's templates select a type that the definition lacks."),
    "implementation-modes": Rule("note", "Each binary is compiled once for each implementation mode."),
}
