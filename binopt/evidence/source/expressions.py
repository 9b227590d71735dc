"""Integer conditions, evaluated as far as their known parts allow."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Hashable
from functools import lru_cache

from ...base import limits
from ...read.files.cxx import is_name

_LARGEST = 2**31 - 1  # up to here no integer type wraps, so signedness cannot matter
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]{1,16}|0[bB][01]{1,64}|[1-9][0-9]{0,19}|0[0-7]{0,22})[uUlL]{0,3}")
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS, 1) for symbol in symbols.split()}
_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_, "^": operator.xor, "&": operator.and_, "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge, "+": operator.add, "-": operator.sub,
    "*": operator.mul, "/": operator.floordiv, "%": operator.mod, "<<": operator.lshift, ">>": operator.rshift,
}  # fmt: skip
_LONGEST = 4000  # tokens


def _integer(token: str) -> int | None:
    match = _INTEGER.fullmatch(token.replace("'", ""))
    if not match:
        return None
    digits = match[1]
    return int(digits, 8) if digits[0] == "0" and digits.isdigit() else int(digits, 0)


@lru_cache(maxsize=16384)
def evaluate(tokens: tuple[str, ...]) -> Hashable:
    """An int if the names in the expression do not matter; None if it cannot be parsed; else what is left of it.

    Two expressions that leave the same have the same value, whatever their names stand for.
    """
    if len(tokens) > _LONGEST:
        return None
    parser = _Parser(tokens)
    try:
        value = parser.expression()
        parser.expect("")
    except _SyntaxError:
        return None
    return value


class _SyntaxError(Exception):
    pass


class _Parser:
    def __init__(self, tokens: tuple[str, ...]) -> None:
        self._rest = ["", "", *reversed(tokens)]
        self._depth = 0

    def expression(self) -> Hashable:
        condition = self._binary(1)
        if self._rest[-1] != "?":
            return condition
        self._rest.pop()
        self._descend()
        chosen = self.expression()
        self.expect(":")
        other = self.expression()
        self._depth -= 1
        if isinstance(condition, int) and isinstance(chosen, int) and isinstance(other, int):
            return chosen if condition else other
        return "?", condition, chosen, other

    def expect(self, token: str) -> None:
        if self._rest.pop() != token:
            raise _SyntaxError

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > limits.NESTING:
            raise _SyntaxError

    def _binary(self, lowest: int) -> Hashable:
        left, rest = self._unary(), self._rest
        while True:
            symbol = ">>" if rest[-1] == ">" == rest[-2] else rest[-1]
            level = _PRECEDENCE.get(symbol, 0)
            if level < lowest:
                return left
            del rest[-2 if symbol == ">>" else -1 :]
            left = _apply(symbol, left, self._binary(level + 1))

    def _unary(self) -> Hashable:
        token = self._rest.pop()
        if token not in ("(", "!", "-", "+", "~"):
            return _operand(token)
        self._descend()
        value = self.expression() if token == "(" else self._unary()
        self._depth -= 1
        if token == "(":
            self.expect(")")
            return value
        return int(not value) if token == "!" and isinstance(value, int) else (token, value)


@lru_cache(maxsize=4096)
def _operand(token: str) -> Hashable:
    number = {"true": 1, "false": 0}.get(token, _integer(token))
    if number is None and not is_name(token):
        raise _SyntaxError
    return token if number is None or number > _LARGEST else number


def _apply(symbol: str, left: Hashable, right: Hashable) -> Hashable:
    if symbol in ("&&", "||"):
        settling = symbol == "||"
        if isinstance(left, int) and isinstance(right, int):
            return int(bool(left or right) if settling else bool(left and right))
        if any(isinstance(side, int) and bool(side) == settling for side in (left, right)):
            return int(settling)
        return symbol, *(side for side in (left, right) if not isinstance(side, int))
    if isinstance(left, int) and isinstance(right, int):
        undefined = (symbol in ("/", "%") and right == 0) or (symbol in ("<<", ">>") and right > 30)
        if not undefined and 0 <= (value := int(_OPERATIONS[symbol](left, right))) <= _LARGEST:
            return value
    return symbol, left, right
