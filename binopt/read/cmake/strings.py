"""string(), math() and the commands on paths. A form that is not listed here gives an unknown value."""

from __future__ import annotations

import ast
import operator
import os
import re
import shlex
from collections.abc import Callable, Sequence

from . import limits
from .scope import Assignments, Scope
from .values import MARK, absolute, taint, unknown

_REGEX_PIECE = re.compile(r"\[\^?\]?[^\]]*\]|\\.|.", re.S)
_BACKTRACKING = 10**8  # the most that a pattern may need, by a rough upper bound
_LONGEST_PATTERN = 1000
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}


def computed(scope: Scope, what: str, inputs: Sequence[str], compute: Callable[[], object]) -> str:
    """The result as a string; unknown if an input is, or if this form of the command is not followed."""
    try:
        return taint(inputs) or str(compute())
    except (LookupError, ValueError, TypeError, SyntaxError, re.error):
        return not_followed(scope, what)


def not_followed(scope: Scope, what: str) -> str:
    return unknown(scope.span, f"the result of {what}() is not known")


def forget(scope: Scope, what: str, words: Sequence[str]) -> Assignments:
    """For a command that is not followed: any name among its arguments may be an output."""
    return dict.fromkeys((word for word in words if word.replace("-", "_").isidentifier()), not_followed(scope, what))


def compile_pattern(scope: Scope, pattern: str, subject: str) -> re.Pattern[str]:
    """CMake's regular expression as Python's. Raises ValueError for one that may take very long."""
    if len(pattern) > _LONGEST_PATTERN:
        raise ValueError
    pieces = _REGEX_PIECE.findall(pattern)
    cost = (len(subject) + 1) ** min(pieces.count("*") + pieces.count("+") + (pieces[:1] != ["^"]), 30)
    cost <<= min(pieces.count("?") + min(pieces.count("|"), pieces.count("(")), 30)
    if cost > _BACKTRACKING or ")*" in pattern or ")+" in pattern or re.search(r"[(*+?]\?", pattern):
        raise ValueError
    scope.spend(cost >> 14)
    try:
        return re.compile("".join(map(_regex_piece, pieces)), re.S)
    except re.error as cause:
        raise ValueError from cause


def _regex_piece(piece: str) -> str:
    if piece[0] == "[" and len(piece) > 1:
        return "[" + re.sub(r"[\\\[&~|]", r"\\\g<0>", piece[1:])
    return r"\Z" if piece == "$" else re.escape(piece[-1]) if piece[0] in "\\{}" else piece


def regex_replace(scope: Scope, pattern: str, replacement: str, text: str) -> str:
    compiled = compile_pattern(scope, pattern, text)
    result = compiled.sub(replacement.replace("\\0", r"\g<0>"), _bounded(text, replacement))
    if compiled.search("") or ("^" in pattern.replace("[^", "") and _matches_again(compiled, text)):
        raise ValueError  # the versions of CMake differ here
    return result


def _matches_again(pattern: re.Pattern[str], text: str) -> bool:
    first = pattern.search(text)
    return first is not None and pattern.search(text[first.end() :]) is not None


def _bounded(text: str, inserted: str) -> str:
    if len(text) * len(inserted) > 100 * limits.LENGTH:
        raise ValueError
    return text


def join(scope: Scope, glue: str, items: Sequence[str]) -> str:
    return glue.join(items) if len(glue) * len(items) <= limits.LENGTH else not_followed(scope, "join")


def string(scope: Scope, words: list[str]) -> Assignments:
    form, *rest = words
    if form == "REGEX":
        form = f"REGEX {rest.pop(0)}"
    if form in ("APPEND", "PREPEND"):
        old, new = scope.read_own(rest[0]), "".join(rest[1:])
        return {rest[0]: old + new if form == "APPEND" else new + old}
    if form == "CONCAT":
        return {rest[0]: "".join(rest[1:])}
    if form == "JOIN":
        return {rest[1]: join(scope, rest[0], rest[2:])}
    forms: dict[str, tuple[int, Callable[[], object]]] = {  # the place of the output, and its value from the others
        "TOUPPER": (1, lambda: rest[0].encode().upper().decode()),
        "TOLOWER": (1, lambda: rest[0].encode().lower().decode()),
        "STRIP": (1, lambda: rest[0].strip()),
        "LENGTH": (1, lambda: len(rest[0].encode())),
        "SUBSTRING": (
            3,
            lambda: rest[0].encode()[int(rest[1]) :][: None if rest[2] == "-1" else int(rest[2])].decode(),
        ),
        "FIND": (2, lambda: (bytes.rfind if rest[2:] else bytes.find)(rest[0].encode(), rest[1].encode())),
        "REPLACE": (2, lambda: join(scope, rest[1], "".join(rest[2:]).split(rest[0]))),
        "REGEX REPLACE": (2, lambda: regex_replace(scope, rest[0], rest[1], "".join(rest[2:]))),
        "REGEX MATCH": (1, lambda: "".join(_matches(scope, rest[0], "".join(rest[1:]))[:1])),
        "REGEX MATCHALL": (1, lambda: ";".join(_matches(scope, rest[0], "".join(rest[1:])))),
        "CONFIGURE": (1, lambda: configure(scope, rest[0], rest[1:])),
    }
    if form not in forms:
        return forget(scope, "string", rest)
    place, compute = forms[form]
    output = rest.pop(place)
    return {output: computed(scope, "string", rest, compute)}


def _matches(scope: Scope, pattern: str, text: str) -> list[str]:
    return [match[0] for match in compile_pattern(scope, pattern, text).finditer(text)]


def configure(scope: Scope, text: str, options: Sequence[str]) -> str:
    """A template with its variables filled in. A #cmakedefine is taken as defined, under a condition of no value."""
    if "ESCAPE_QUOTES" in options or ("@ONLY" not in options and re.search(r"\$\{[^}$]*\$|\$ENV\{|\$CACHE\{", text)):
        return not_followed(scope, "configure")
    reference = r"@([\w./+-]+)@" + ("" if "@ONLY" in options else r"|\$\{([\w./+-]+)\}")
    pieces = []
    for index, piece in enumerate(re.split(reference, text)):
        is_name = index % (2 if "@ONLY" in options else 3)
        pieces.append((scope.read(piece) or "") if is_name and piece else piece or "")
        scope.spend(len(pieces[-1]) >> 8)
    text = re.sub(r"(?m)^#[ \t]*cmakedefine01[ \t]+(\w+).*", r"#define \1 __CMAKE_SETTING", "".join(pieces))
    return re.sub(r"(?m)^#[ \t]*cmakedefine[ \t]+(.*)", r"#if __CMAKE_SETTING\n#define \1\n#endif", text)


def math(scope: Scope, words: list[str]) -> Assignments:
    def value(node: ast.expr) -> int:
        if isinstance(node, ast.BinOp):
            return int(_ARITHMETIC[type(node.op)](value(node.left), value(node.right)))
        return int(ast.unparse(node))

    def compute() -> int:
        (text,) = words[2:]
        return value(ast.parse(text.strip() if re.fullmatch(r"[\d\s()*+-]{1,200}", text) else "", mode="eval").body)

    return {words[1]: computed(scope, "math", words[2:], compute)}


def get_filename_component(scope: Scope, words: list[str]) -> Assignments:
    output, path, part, *rest = words
    if part in ("ABSOLUTE", "REALPATH") and "CACHE" not in rest:
        path = absolute(rest[1] if rest[:1] == ["BASE_DIR"] else scope.directory, path)
        return {output: os.path.realpath(path) if part == "REALPATH" and MARK not in path else path}
    name = os.path.basename(path)
    folder, stem = os.path.dirname(path.rstrip("/")), name.partition(".")[0]
    parts = {"NAME": name, "DIRECTORY": folder, "PATH": folder, "NAME_WE": stem, "EXT": name[len(stem) :]}
    parts |= dict(zip(("NAME_WLE", "LAST_EXT"), os.path.splitext(name), strict=True))
    return {output: computed(scope, "get_filename_component", [path], lambda: parts[part + "".join(rest)])}


def separate_arguments(scope: Scope, words: list[str]) -> Assignments:
    if len(words) == 1:
        return {words[0]: scope.read_own(words[0]).replace(" ", ";")}
    return {words[0]: computed(scope, "separate_arguments", words[2:], lambda: ";".join(shlex.split(words[2])))}
