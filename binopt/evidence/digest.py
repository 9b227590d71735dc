"""Digests of a kernel's code, which neither its comments, its spacing, nor the place of its operator changes.

Users store these in binopt.lock and binopt.toml, so a change to any result needs a migration.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping

from ..base.paths import is_within
from ..read.files.cxx import lex
from ..read.files.text import read_text

# Only the operators whose halves would be valid code apart are joined: `a & &b` is not `a && b`.
_TOKEN = re.compile(r'"(\d+)"|[\w$]+|::|&&|\+\+|--|##|\S')
_MACRO_WITH_PARAMETERS = re.compile(r"#\s*define\s+[\w$]+\(")
_OUTSIDE = ".../"


def code_digest(text: str) -> str:
    """Of one file's tokens."""
    code, literals, _ = lex(text)
    words: list[str] = []
    for line in map(str.strip, code.split("\n")):
        tokens = [literals[int(token[1])] if token[1] else token[0] for token in _TOKEN.finditer(line)]
        if _MACRO_WITH_PARAMETERS.match(line):  # `#define F(x)` is not `#define F (x)`
            tokens[2] += "("
        words += ["\n", *tokens, "\n"] if line.startswith("#") else tokens
    return _hashed(words)


def file_digests(paths: Iterable[str], home: str) -> dict[str, str]:
    """Per `stored_name`, for the operator in the directory `home`. Raises BinoptError if a file cannot be read."""
    found: dict[str, str] = {}
    for path in dict.fromkeys(paths):
        name, own = stored_name(path, home), code_digest(read_text(path).text)
        found[name] = _hashed((found[name], own)) if name in found else own
    return found


def stored_name(path: str, home: str) -> str:
    """The path from the operator's directory. A file outside it goes by its own name alone, as `.../util.h`."""
    path, home = os.path.abspath(path), os.path.abspath(home)
    if is_within(path, home):
        return os.path.relpath(path, home).replace(os.sep, "/")
    return _OUTSIDE + os.path.basename(path)


def changed_files(before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[str]:
    """A clause for each difference between two results of `file_digests`."""
    yield from (f"{name} has changed" for name in before if name in after and before[name] != after[name])
    yield from (f"the kernel now includes {name}" for name in after if name not in before)
    yield from (f"the kernel no longer includes {name}" for name in before if name not in after)


def _hashed(words: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(words).encode(errors="backslashreplace")).hexdigest()[:32]
