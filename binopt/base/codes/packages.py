"""Finding codes: packages."""

from .rule import Rule

RULES = {
    "object-damaged": Rule("error", "A kernel object or its sidecar cannot be read."),
    "package-signed": Rule("error", "A package is signed, so `shrink` does not change it.", True),
    "not-shrunk": Rule("note", "`shrink` leaves a duplicate, or a package inside the package, as it is."),
    "socs-share-files": Rule("note", "After `shrink --across-socs`, one SoC needs the directory of another."),
    "prediction-wrong": Rule("error", "The built objects contradict what binopt predicted."),
}
