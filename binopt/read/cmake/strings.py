"""string(), math() and the commands on paths. A form that is not listed here gives an unknown value."""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Callable, Sequence

from . import limits
from .scope import Assignments, Scope
from .values import absolute, is_open, taint, unknown

_REGEX_PIECE = re.compile(r"\[\^?\]?[^\]]*\]|\\.|.", re.S)
_ODD_REGEX = re.compile(
    r"\)[*+]|[(*+?][?+]|\[\^?\]?[^\]]*-[^\]]?-"
)  # it may take very long, or Python reads it otherwise
_ODD_PATH = re.compile(r"\\|^(?:~|//|.:)|/~|///")  # CMake has rules of its own for these
_BACKTRACKING = 10**8  # the most that a pattern may need, by a rough upper bound
_LONGEST_PATTERN = 1000
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_CONVERSIONS: dict[str, Callable[[str], str]] = {"TOUPPER": str.upper, "TOLOWER": str.lower, "STRIP": str.strip}


def computed(scope: Scope, what: str, inputs: Sequence[str], compute: Callable[[], object]) -> str:
    """The result as a string; unknown if an input is, or if this form of the command is not followed."""
    try:
        return taint(inputs) or str(compute())
    except (LookupError, ValueError, re.error):
        return not_followed(scope, what)


def not_followed(scope: Scope, what: str) -> str:
    return unknown(scope.span, f"the result of {what}() is not known")


def forget(what: str, scope: Scope, words: Sequence[str]) -> Assignments:
    """For a command that is not followed: any name among its arguments may be an output."""
    return dict.fromkeys((word for word in words if re.fullmatch(r"[\w.+-]+", word)), not_followed(scope, what))


def _compile(scope: Scope, pattern: str, subject: str) -> re.Pattern[bytes]:
    """CMake's regular expression as Python's. Raises ValueError or re.error for one that is not followed."""
    if len(pattern) > _LONGEST_PATTERN or _ODD_REGEX.search(pattern):
        raise ValueError
    pieces = _REGEX_PIECE.findall(pattern)
    cost = (len(subject) + 1) ** min(pieces.count("*") + pieces.count("+") + (pieces[:1] != ["^"]), 30)
    cost <<= min(pieces.count("?") + min(pieces.count("|"), pieces.count("(")), 30)
    if cost > _BACKTRACKING:
        raise ValueError
    scope.spend(cost >> 14)
    return re.compile("".join(map(_regex_piece, pieces)).encode(), re.S)


def matches(scope: Scope, pattern: str, text: str) -> bool:
    return _compile(scope, pattern, text).search(text.encode()) is not None


def _regex_piece(piece: str) -> str:
    if piece[0] == "[" and len(piece) > 1:
        return "[" + re.sub(r"[\\\[&~|]", r"\\\g<0>", piece[1:])
    return r"\Z" if piece == "$" else re.escape(piece[-1]) if piece[0] in "\\{}" else piece


def _regex_replace(scope: Scope, pattern: str, replacement: str, text: str) -> str:
    compiled, subject = _compile(scope, pattern, text), text.encode()
    if len(text) * len(replacement) > 100 * limits.LENGTH or re.search(r"\\(?![0-9])", replacement):
        raise ValueError
    first = compiled.search(subject)
    matches_again = first and compiled.search(subject[first.end() :])
    if compiled.search(b"") or (matches_again and "^" in pattern.replace("[^", "")):
        raise ValueError  # the versions of CMake differ here
    return compiled.sub(re.sub(r"\\([0-9])", r"\\g<\1>", replacement).encode(), subject).decode()


def join(scope: Scope, glue: str, items: Sequence[str]) -> str:
    return glue.join(items) if len(glue) * len(items) <= limits.LENGTH else not_followed(scope, "join")


def string(scope: Scope, words: list[str]) -> Assignments:
    match words:
        case ["APPEND", name, *texts]:
            return {name: scope.read_own(name) + "".join(texts)} if texts else {}
        case ["CONCAT", output, *texts]:
            return {output: "".join(texts)}
        case ["JOIN", glue, output, *texts]:
            return {output: join(scope, glue, texts)}
        case [form, text, output] if form in _CONVERSIONS and text.isascii():
            return {output: taint([text]) or _CONVERSIONS[form](text)}
        case ["REPLACE", old, new, output, *texts] if not is_open(old) and not is_open(new):
            return {output: computed(scope, "string", words, lambda: join(scope, new, "".join(texts).split(old)))}
        case ["REGEX", "REPLACE", old, new, output, *texts] if not is_open(old) and not is_open(new):
            return {output: computed(scope, "string", words, lambda: _regex_replace(scope, old, new, "".join(texts)))}
        case ["FIND", _, _, output, *_] | ["SUBSTRING", _, _, _, output] | ["REGEX", "MATCH", _, output, *_]:
            return {output: taint(words) or not_followed(scope, "string")}
    raise ValueError


def configure(scope: Scope, text: str, options: Sequence[str]) -> str:
    """A template with its variables filled in. A #cmakedefine is taken as defined, under a condition of no value."""
    only_at = "@ONLY" in options
    if "ESCAPE_QUOTES" in options or (not only_at and re.search(r"\$\{[^}$@]*[$@]|\$ENV\{|\$CACHE\{", text)):
        return not_followed(scope, "configure")

    def value(reference: re.Match[str]) -> str:
        found = scope.read(reference[0].strip("@${}")) or ""
        scope.spend(len(found) >> 8)
        return found

    text = re.sub(r"@[\w./+-]+@" if only_at else r"@[\w./+-]+@|\$\{[\w./+-]+\}", value, text)
    text = re.sub(r"(?m)^[ \t]*#[ \t]*cmakedefine01[ \t]+(\w+).*", r"#define \1 __CMAKE_SETTING", text)
    return re.sub(r"(?m)^[ \t]*#[ \t]*cmakedefine[ \t]+(.*)", r"#if __CMAKE_SETTING\n#define \1\n#endif", text)


def math(scope: Scope, words: list[str]) -> Assignments:
    """Of one operation on two numbers."""
    _, output, text = words
    if not (found := re.fullmatch(r" *(-?[0-9]{1,9}) *([-+*]) *([0-9]{1,9}) *", text)):
        return {output: taint([text]) or not_followed(scope, "math")}
    return {output: str(_ARITHMETIC[found[2]](int(found[1]), int(found[3])))}


def tidy_path(scope: Scope, path: str) -> str:
    """With no double or final slash."""
    if _ODD_PATH.search(path):
        return unknown(scope.span, "a path is not a plain one")
    return path.replace("//", "/").rstrip("/") or path[:1]


def get_filename_component(scope: Scope, words: list[str]) -> Assignments:
    output, written, part = words
    path = tidy_path(scope, written)
    if part in ("ABSOLUTE", "REALPATH"):
        path = absolute(scope.directory, path)
        return {output: os.path.realpath(path) if part == "REALPATH" and os.path.exists(path) else path}
    name, folder = os.path.basename(written), os.path.dirname(path)
    parts = {"NAME": name, "NAME_WE": name.partition(".")[0], "DIRECTORY": folder, "PATH": folder}
    return {output: taint([path]) or parts[part]}


def separate_arguments(scope: Scope, words: list[str]) -> Assignments:
    if len(words) == 1:
        return {words[0]: (old := scope.read(words[0])) and old.replace(" ", ";")}
    output, _, text = words
    if not text.isascii() or re.search(r"""["'\\;]""", text):
        raise ValueError
    return {output: taint([text]) or ";".join(text.split())}
