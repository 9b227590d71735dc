"""Finding codes: NPU builds."""

from .rule import Rule

RULES = {
    "toolkit-missing": Rule("error", "No CANN toolkit was found.", True),
    "build-failed": Rule("error", "The NPU build failed.", True),
    "build-not-contained": Rule("error", "The installed operators changed during the build.", True),
    "build-command-blocked": Rule("note", "A command of the build was not run, to keep files outside unchanged."),
    "fold-not-confirmed": Rule("note", "The compiler does not show that a fold joins the same code."),
}
