"""Finding codes: packages."""

from .rule import Rule

RULES = {
    "object-damaged": Rule("error", "A kernel object or its sidecar cannot be read."),
    "prediction-wrong": Rule("error", "The built objects contradict what binopt predicted."),
}
