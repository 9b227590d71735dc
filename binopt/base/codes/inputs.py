"""Finding codes: inputs and settings."""

from .rule import Rule

RULES = {
    "unreadable-input": Rule("error", "A file cannot be read, or is not valid in its language.", True),
    "not-an-operator": Rule("error", "A path that was named holds no operator.", True),
    "cannot-evaluate": Rule("error", "A definition uses C++ that binopt does not evaluate.", True),
    "limit-exceeded": Rule("error", "An input is past a stated limit.", True),
    "bad-setting": Rule("error", "An option or a setting is not valid.", True),
    "write-failed": Rule("error", "A file could not be replaced, and is as it was.", True),
    "internal-error": Rule("error", "An answer failed binopt's own check, and is not given.", True),
    "likely-typo": Rule("warning", "A key or value is probably a typing mistake."),
    "format-missing": Rule("note", "A tensor in op.json has no format."),
    "cpu-operator": Rule("note", "A named definition is for a CPU, and has no kernel binaries."),
}
