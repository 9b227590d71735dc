"""LLVM's types as single words, so that the rest of a line can be read with simple patterns."""

from __future__ import annotations

import re
import struct
from typing import NamedTuple

from .cache import digest

WORD = r"(?:%T\w+|i\d+|ptr|float|double|half|bfloat|x86_fp80|fp128|void)"
_BITS = {"ptr": 64, "float": 32, "double": 64, "half": 16, "bfloat": 16, "x86_fp80": 128, "fp128": 128, "void": 0}
_POINTER = re.compile(r"\*+\w+%?")  # in reversed text, where the search can start at the star
_FUNCTION_POINTER = re.compile(rf"(?<![\w%]){WORD} \((?:{WORD}|\.\.\.|, )*\)\*+")
_AGGREGATE = re.compile(
    rf"\[(\d+) x ({WORD})\]|<(\d+) x ({WORD})>|<\{{ ((?:{WORD}|, )+) \}}>|\{{ ((?:{WORD}|, )+) \}}|<\{{\}}>|\{{\}}"
)


class NotUnderstood(Exception):
    """The IR has something that binopt cannot read."""


class Layout(NamedTuple):
    size: int  # in bytes
    alignment: int
    fields: tuple[tuple[int, str], ...] = ()  # of a struct: offset and type
    element: str = ""  # of an array or a vector


_layouts: dict[str, Layout] = {}  # a word is a digest of its type, so it means the same in every module


def as_words(text: str) -> str:
    """Every pointer type becomes `ptr`, and every aggregate a word. Named types must be words already."""
    while True:
        text = _POINTER.sub("rtp", text[::-1])[::-1] if "*" in text else text
        text, pointers = _FUNCTION_POINTER.subn("ptr", text) if ")*" in text else (text, 0)
        text, aggregates = _AGGREGATE.subn(_word, text)
        if not pointers + aggregates:
            return text


def layout(word: str) -> Layout:
    if word in _layouts:
        return _layouts[word]
    size = 1 << (max(bits(word), 1) - 1 >> 3).bit_length()
    return Layout(size, size)


def bits(word: str) -> int:
    if word in _layouts:
        return _layouts[word].size * 8
    if word not in _BITS and not re.fullmatch(r"i\d+", word):
        raise NotUnderstood(f"the type {word}")
    return _BITS[word] if word in _BITS else int(word[1:])


def pattern(word: str, literal: str) -> str:
    """The bits of a constant, as a number; the literal itself if it is no number."""
    if literal in ("null", "zeroinitializer", "false", "true"):
        return str(int(literal == "true"))
    if word in ("float", "double") and re.fullmatch(r"0x[\dA-F]+|[-+\d.e]+", literal):
        value = struct.unpack(">d", int(literal, 16).to_bytes(8, "big"))[0] if "x" in literal else float(literal)
        return str(int.from_bytes(struct.pack(">f" if word == "float" else ">d", value), "big"))
    if re.fullmatch(r"-?\d+", literal):
        return str(int(literal) % 2 ** bits(word))
    return literal if literal in ("undef", "poison") else f"{word} {literal}"


def _word(match: re.Match[str]) -> str:
    word = f"%T{digest(match[0])[:16]}"
    if word in _layouts:
        return word
    if element := match[2] or match[4]:
        size = int(match[1] or match[3]) * layout(element).size
        _layouts[word] = Layout(size, layout(element).alignment if match[2] else size, element=element)
        return word
    size, alignment, fields = 0, 1, []
    for member in filter(None, (match[5] or match[6] or "").split(", ")):
        needed = 1 if match[5] else layout(member).alignment
        fields.append((size + -size % needed, member))
        size, alignment = fields[-1][0] + layout(member).size, max(alignment, needed)
    _layouts[word] = Layout(size + -size % alignment, alignment, tuple(fields))
    return word
