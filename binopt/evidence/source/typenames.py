"""Declarations that give the name of a kernel type another meaning.

`DTYPE_X` expands to a name such as `half`. If the project has an alias, a template parameter or a variable of that
name, `sizeof(DTYPE_X)` may be the size of that instead. Scopes are not followed: one declaration counts everywhere.
"""

from __future__ import annotations

import re
from functools import cache

from ...base.lazy import attached
from ...read.files.cxx import tokens
from .source_file import SourceFile

_KEYWORDS = frozenset({"bool", "char", "short", "int", "float", "double"})
_QUALIFIER = re.compile(r"const|volatile|__\w+__")
_BEFORE_A_CAST = frozenset({"return", "operator", "new", "case", "else", *"+-*/%!~?^|&{;)[", "==", "!=", "<=", ">="})
_BEFORE_A_CAST |= {"&&", "||", "<<"}
_FROM_TOOLKIT = re.compile(r"using\s+(?:::\s*)?(?:(?:std|AscendC)\s*::\s*)?\Z")
_USING = re.compile(r"using\s[\s\w:]*\Z")
_OPENER = re.compile(r"[<({\[;][^<({\[;]*\Z")


@attached
def meanings(file: SourceFile, name: str) -> tuple[str, ...]:
    """For each possible declaration of the name, the type that it is an alias of; "" if it may be anything."""
    found = []
    for match in () if name in _KEYWORDS else _last_in_a_phrase(name).finditer(file.text):
        before = file.text[max(0, match.start() - 200) : match.start()]
        if not _names_a_type(before, match[1]):
            words = tokens(before)[-2:]
            alias = re.match(r"\s*(\w+)\s*;", file.text[match.end() : match.end() + 200])
            if words[-1:] == ("using",) and alias:
                found.append(alias[1])
            else:
                found.append(words[1] if words[:1] == ("typedef",) and match[1] == ";" else "")
    return tuple(found)


@cache
def _last_in_a_phrase(name: str) -> re.Pattern[str]:
    """A type is mostly followed by the name that it declares, or follows `<` or `(` at once. Those need no look."""
    return re.compile(rf"{name}(?<![\w$<(]{name})\s*([=;,:>()\[\]{{}}])")


def _names_a_type(before: str, after: str) -> bool:
    """Whether the name between this text and this character is certainly not being declared."""
    previous = ("", *tokens(before[-60:]))[-1]
    if after == "=":
        return False
    if previous == "::":
        return not _USING.search(before) or bool(_FROM_TOOLKIT.search(before))
    if previous in ("<", "(", ":", "="):
        return True
    if previous == "," and after == ",":
        opener = _OPENER.search(before)
        return bool(opener and opener[0][0] in "<(")
    if previous == "," or _QUALIFIER.fullmatch(previous):
        return after in ">)" or (after in "({" if previous == "," else after == ",")
    return after in "({" and previous in _BEFORE_A_CAST
