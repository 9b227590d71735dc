"""Finding codes: kernels."""

from .rule import Rule

RULES = {
    "kernel-unknown": Rule("note", "The kernel could not be followed, so it proves nothing."),
}
