"""Finding codes: NPU builds."""

from .rule import Rule

RULES = {
    "toolkit-missing": Rule("error", "No CANN toolkit was found.", True),
    "build-failed": Rule("error", "The NPU build failed.", True),
}
