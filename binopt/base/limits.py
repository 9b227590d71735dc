"""Limits on input, each far above anything seen in a real library. Past one, binopt refuses and says which."""

FILE_BYTES = 16 * 2**20  # any text file
NESTING = 100  # brackets in JSON; calls and expressions in C++
JSON_VALUES = 1_000_000  # in one file
INCLUDE_DEPTH = 64
FOLDER_LINKS = 10_000  # followed in one walk of a project
COLUMNS = 20_000  # of one expanded table
TENSORS = 1_000  # on one side of an operator
CELLS = 2_000_000  # columns times tensors
