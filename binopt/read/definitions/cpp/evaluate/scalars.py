"""C++ numbers, enumerators and strings as Python values, with their literals and operators."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import Any

from .....base.dtypes import DTYPES, FORMATS
from ..faults import Stuck


class U32(int):
    """A plain `int` stands for C++'s int and all narrower types."""


class I64(int):
    pass


class U64(int):
    pass


class Char(int):
    pass


class Enum(int):
    """Each enumeration is a subclass."""


class DataType(Enum):
    pass


class Format(Enum):
    pass


class String(str):
    """A std::string. A plain `str` is a `const char*`."""


GE_ENUMERATORS: dict[str, Enum] = {
    **{dtype.enum: DataType(dtype.value) for dtype in DTYPES.values()},
    **{f"FORMAT_{name}": Format(value) for value, name in enumerate(FORMATS)},
    "DT_MAX": DataType(max(dtype.value for dtype in DTYPES.values()) + 1),
    "FORMAT_END": Format(len(FORMATS)),
    "FORMAT_MAX": Format(0xFF),
}

_RANKS: tuple[tuple[type[int], int, bool], ...] = ((U64, 64, False), (I64, 64, True), (U32, 32, False), (int, 32, True))
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq, "!=": operator.ne, "not_eq": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_BITWISE: dict[str, Callable[[int, int], int]] = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
_INTEGER = re.compile(r"([-+]?)(0x[0-9a-f]{1,16}|0b[01]{1,64}|0[0-7]{0,22}|[1-9][0-9]{0,19})([ulz]*)")
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})| *\n|(.))")
_ESCAPED = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v"))


def wrap(value: int, bits: int, signed: bool) -> int:
    """The value after conversion to an integer type."""
    value &= (1 << bits) - 1
    if signed and value >> (bits - 1):
        value -= 1 << bits
    return next((kind for kind, *shape in _RANKS if shape == [bits, signed]), int)(value)


def shape(*values: int) -> tuple[int, bool]:
    """The width and signedness that operands are converted to."""
    kinds = set(map(type, values))
    return next(((bits, signed) for kind, bits, signed in _RANKS if kind in kinds), (32, True))


def number(text: str) -> int | float:
    text = text.lower().replace("'", "")
    if match := _INTEGER.fullmatch(text):
        sign, digits, suffix = match.groups()
        value = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
        for _, bits, signed in reversed(_RANKS):
            allowed = "u" not in suffix if signed else "u" in suffix or digits[0] == "0"
            if allowed and (bits == 64 or not suffix.strip("u")) and value < 1 << (bits - signed):
                return wrap(-value if sign == "-" else value, bits, signed)
    elif not text.lstrip("+-").isdigit():
        try:
            return float(text.rstrip("fl"))
        except ValueError:
            pass
    raise Stuck("this number is not understood")


def string(literal: str) -> str:
    """The text of a string or character literal, up to its first NUL."""
    literal = literal.removeprefix("u8")
    if literal.startswith('R"'):
        return literal[literal.index("(") + 1 : literal.rindex(")")]
    if literal[0] not in "\"'":
        raise Stuck("wide strings are not understood")
    if "\\" not in literal:
        return literal[1:-1]
    return _ESCAPE.sub(_unescape, literal[1:-1].encode(errors="replace")).decode(errors="replace").partition("\0")[0]


def _unescape(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, short, long, letter = match.groups()
    if octal or hexadecimal:
        return bytes([(int(octal, 8) if octal else int(hexadecimal, 16)) & 0xFF])
    if short or long:
        return chr(min(int(short or long, 16), 0x10FFFF)).encode(errors="replace")
    return bytes([_ESCAPED.get(letter[0], letter[0])]) if letter else b""


def unary(symbol: str, value: object) -> int | float:
    if symbol in ("-", "+") and isinstance(value, float):
        return -value if symbol == "-" else value
    if symbol in ("-", "+", "~") and isinstance(value, int):
        return wrap({"-": -value, "+": value, "~": ~value}[symbol], *shape(value))
    raise Stuck(f"{symbol} is not understood for this operand")


def compare(symbol: str, left: object, right: object) -> bool:
    """Apply a comparison to keys that Python orders as C++ does."""
    if symbol not in _COMPARISONS:
        raise Stuck(f"{symbol} is not understood for these operands")
    return _COMPARISONS[symbol](left, right)


def binary(symbol: str, left: object, right: object) -> int | float | str:
    if isinstance(left, int) and isinstance(right, int):
        return _integers(symbol, left, right)
    if isinstance(left, int | float) and isinstance(right, int | float):
        if symbol == "/" and right:
            return left / right
        return float(_ARITHMETIC[symbol](left, right)) if symbol in _ARITHMETIC else compare(symbol, left, right)
    if isinstance(left, str | Char) and isinstance(right, str | Char):
        if isinstance(left, String) or isinstance(right, String):
            left, right = (chr(side % 256) if isinstance(side, Char) else side for side in (left, right))
            return String(left + right) if symbol == "+" else compare(symbol, left, right)
        if symbol in ("==", "!=") and left != right:
            return symbol == "!="
        raise Stuck("this works on the addresses of strings, not on their text")
    raise Stuck(f"{symbol} is not understood for these operands")


def _integers(symbol: str, left: int, right: int) -> int:
    shifting = symbol in ("<<", ">>")
    bits, signed = 32, True
    if type(left) is not int or type(right) is not int:
        bits, signed = shape(left) if shifting else shape(left, right)
        if not signed:
            left, right = left % (1 << bits), right % (1 << bits)
    if symbol in _ARITHMETIC:
        result: int = _ARITHMETIC[symbol](left, right)
    elif symbol in _BITWISE:
        result = _BITWISE[symbol](left, right)
    elif shifting:
        if not 0 <= right < bits:
            raise Stuck("the shift is out of range")
        result = left << right if symbol == "<<" else left >> right
    elif symbol in ("/", "%"):
        if not right:
            raise Stuck("this divides by zero")
        quotient = abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)
        result = quotient if symbol == "/" else left - quotient * right
    else:
        return compare(symbol, left, right)
    return result if bits == 32 and signed and -(2**31) <= result < 2**31 else wrap(result, bits, signed)
