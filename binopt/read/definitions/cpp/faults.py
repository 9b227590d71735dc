"""The two ways in which reading a definition stops, and the limits behind the second."""

from __future__ import annotations

STEPS = 250_000  # expressions and statements evaluated for one file, beyond one pass over its text
ELEMENTS_PER_STEP = 16  # elements or characters made, copied or searched that count as one step
MACRO_TOKENS = 300_000  # produced by the macros of one file
INCLUDES = 2_000  # #include lines followed from one file
DIRECTIVES = 20_000  # in a file and its headers
PARTS = 20_000  # declarations of a file that does not parse as a whole
CODE_CHARACTERS = 1_000_000  # after preprocessing, without blanks and literal lists of types and formats
BUILD_VARIANTS = 128  # readings of one file, under the settings that its build may have


class Fault(Exception):
    """`offset` is a position in the preprocessed text. The innermost code that knows one fills it in."""

    code: str

    def __init__(self, reason: str, offset: int | None = None) -> None:
        super().__init__(reason)
        self.reason, self.offset = reason, offset


class Stuck(Fault):
    """Something is not understood. It also stands in for the value of a variable that could not be worked out."""

    code = "cannot-evaluate"


class PastLimit(Fault):
    code = "limit-exceeded"
