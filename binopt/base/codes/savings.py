"""Finding codes: savings."""

from .rule import Rule

RULES = {
    "saving-possible": Rule("note", "Fewer binaries would do."),
    "saving-blocked": Rule("note", "A safe saving has no mechanism that works here."),
    "no-safe-edit": Rule("note", "A saving cannot be written to the file automatically."),
    "write-refused": Rule("warning", "An edit is not made, since the saving is in doubt."),
    "record-needed": Rule("note", "An edit rests on --share alone, and the next check will reject it."),
    "too-many-binaries": Rule("error", "More binaries are built than --max-binaries or --max-growth allows."),
}
