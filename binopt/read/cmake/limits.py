"""Limits on CMake code, each far above anything seen in a real library. Past one, the answer is unknown."""

CHARACTERS = 1_000_000  # in one file
LENGTH = 100_000  # of one value
VALUES = 64  # that one variable may have
ITEMS = 700  # in all those values together, if there are more than four
WAYS = 256  # combinations of values in one command
STEPS = 100_000  # in one evaluation; a step is about the work of one short command
DEPTH = 60  # blocks, calls, includes and directories inside one another
