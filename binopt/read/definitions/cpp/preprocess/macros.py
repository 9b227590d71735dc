"""Preprocessor tokens and macro replacement."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from .....base import limits
from .. import faults
from ..faults import PastLimit, Stuck
from ..source import CHARACTER, STRING, File

_TOKEN = re.compile(
    rf"{STRING}|{CHARACTER}|\.?\d(?:[eEpP][-+]|'\w|[\w.])*|\w+|\.\.\.|##|::|->|<<=?|>>=?|\+\+|--|&&|\|\||[-+*/%&|^<>=!]=|\S"
)
_HEAD = re.compile(r"\s*(\w+)(?:\(([^)]*)\))?")


class Token(NamedTuple):
    text: str
    spaced: bool  # white space comes before it
    file: File  # with `offset`, where it is spelled
    offset: int
    hidden: frozenset[str] = frozenset()  # the macros that made it, which it cannot call again


class Macro(NamedTuple):
    parameters: tuple[str, ...] | None  # None for an object-like macro
    variadic: bool  # the last parameter takes all further arguments
    body: tuple[Token, ...]


def tokens(file: File, start: int, end: int) -> list[Token]:
    code = file.code
    return [Token(m[0], code[m.start() - 1].isspace(), file, m.start()) for m in _TOKEN.finditer(code, start, end)]


def spell(items: list[Token]) -> str:
    return "".join((" " if token.spaced else "") + token.text for token in items).strip()


@lru_cache(maxsize=4096)
def definition(file: File, start: int, end: int) -> tuple[str, Macro]:
    """What follows `#define`."""
    head = _HEAD.match(file.code, start, end)
    if head is None:
        raise Stuck("#define has no name")
    body = tuple(tokens(file, head.end(), end))
    if head[2] is None:
        return head[1], Macro(None, False, body)
    names = [name.strip() for name in head[2].split(",") if name.strip()]
    variadic = bool(names) and names[-1].endswith("...")
    if variadic:
        names[-1] = names[-1][:-3].strip() or "__VA_ARGS__"
    return head[1], Macro(tuple(names), variadic, body)


class Expander:
    """Lists named `pending` are stacks: the next token is the last."""

    def __init__(self) -> None:
        self.macros: dict[str, Macro] = {}
        self.used: set[str] = set()  # the macros that were replaced since this was last cleared
        self._made = 0

    def expand(self, items: list[Token], depth: int = 0) -> list[Token]:
        if depth > limits.NESTING:
            raise PastLimit(f"macro calls are nested more than {limits.NESTING} deep")
        self.count(len(items))
        pending, done = items[::-1], []
        while pending:
            if not self.replace(pending, depth):
                done.append(pending.pop())
        return done

    def replace(self, pending: list[Token], depth: int = 0) -> bool:
        """If the next tokens call a macro, put its replacement in their place."""
        name = pending[-1]
        macro = self.macros.get(name.text)
        if macro is None or name.text in name.hidden:
            return False
        if macro.parameters is not None and (len(pending) < 2 or pending[-2].text != "("):
            return False
        pending.pop()
        self.used.add(name.text)
        arguments: dict[str, list[Token]] = {}
        hidden = name.hidden
        if macro.parameters is not None:
            arguments, closing = _arguments(name.text, macro, pending)
            hidden &= closing.hidden
        hidden |= {name.text}
        made = self._substitute(list(macro.body[::-1]), macro, arguments, depth)
        self.count(len(made) * (1 + len(hidden) // 32) + 1)
        if made:
            made[0] = made[0]._replace(spaced=name.spaced)
        pending += [Token(*t[:4], t.hidden | hidden if t.hidden else hidden) for t in reversed(made)]
        return True

    def _substitute(self, body: list[Token], macro: Macro, given: dict[str, list[Token]], depth: int) -> list[Token]:
        made: list[Token] = []
        pasting = False
        variable = (macro.parameters or ())[-1] if macro.variadic else None
        while body:
            token = body.pop()
            if token.text == "##":
                pasting = bool(made)
                continue
            if token.text == "#" and body and body[-1].text in given:
                quoted = re.sub(r'["\\]', r"\\\g<0>", spell(given[body.pop().text]))
                part = [token._replace(text=f'"{quoted}"')]
            elif token.text == "__VA_OPT__" and variable and body:
                inner, _ = _arguments(token.text, Macro(("",), True, ()), body)
                part = self._substitute(inner[""][::-1], macro, given, depth) if given[variable] else []
            elif token.text not in given:
                part = [token]
            elif pasting and token.text == variable and made[-1].text == ",":  # GNU: `, ##__VA_ARGS__`
                part, pasting = given[variable], False
                made[-1:] = made[-1:] if part else []
            elif pasting or (body and body[-1].text == "##"):
                part = given[token.text]
            else:
                part = self.expand(given[token.text], depth + 1)
            first = part[0]._replace(spaced=token.spaced) if part else token._replace(text="")
            if pasting:
                left = made.pop()
                first = left._replace(text=left.text + first.text)
            self.count(len(part) // 4 + len(first.text) // faults.ELEMENTS_PER_STEP)
            made += [first, *part[1:]]
            pasting = False
        return [token for token in made if token.text]

    def count(self, number: int) -> None:
        """Account for tokens that are about to be made."""
        self._made += number
        if self._made > faults.MACRO_TOKENS:
            raise PastLimit(f"macros and the code around them come to more than {faults.MACRO_TOKENS:,} tokens")


def _arguments(name: str, macro: Macro, pending: list[Token]) -> tuple[dict[str, list[Token]], Token]:
    """Take a parenthesised list off the stack; also gives the closing parenthesis."""
    parameters = macro.parameters or ()
    found: list[list[Token]] = [[]]
    depth = 0
    pending.pop()
    while pending:
        token = pending.pop()
        depth += (token.text == "(") - (token.text == ")")
        if depth < 0:
            if macro.variadic and len(found) == len(parameters) - 1:
                found.append([])
            if len(found) != len(parameters) and (parameters or found != [[]]):
                raise Stuck(f"the macro {name} gets the wrong number of arguments")
            return dict(zip(parameters, found)), token
        if token.text == "," and not depth and not (macro.variadic and len(found) == len(parameters)):
            found.append([])
        else:
            found[-1].append(token)
    raise Stuck(f"the arguments of the macro {name} are not closed before the next directive or the end of the file")
