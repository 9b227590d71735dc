"""Compiler options, as far as they concern the preprocessor."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from .values import MARK

_BETWEEN = re.compile(r"""(?:(?<![\s,])[\s,]+["']?|;)(?=-|@)""")
_PASSED_ON = re.compile(r"-X(?:clang|preprocessor|aicore-start|aicore-end)|-Wp|")
_CONDITIONAL = re.compile(r"\$<(?:[01]|BUILD_INTERFACE|\$):([^<>]*)>")
_INNER_CONDITION = re.compile(r"(?<=\$<)\$<[^<>]*>(?=:)|(?<=:)\$<(?:BOOL|CONFIG|STREQUAL|COMPILE_LANGUAGE):[^<>]*>")
_UNEXPANDED = re.compile(r"[$`\n]")  # a generator expression, or something that make or a shell replaces
_WITH_VALUE = re.compile(
    r"(-D|--define-macro=?|-U|--undefine-macro=?|-I|--include-directory=?|-isystem|-iquote|-idirafter"
    r"|--?include(?!-)=?|--?imacros=?)\s*(.*)",
    re.S,
)
# They steer code generation, warnings or the driver, and bring no text into the kernel.
_HARMLESS = re.compile(
    r"-(?:[gOWwlLxv]|f(?!plugin|module|pass-plugin)|m|std=|-?cce-|sanitizer|pipe|pthread|trunc-|-save-temp|-oom"
    r"|-tiling_key|-op_|-npu-|-asc-|-kernel-template-input)|(?i:ascend|kirin|mc62)\w*$|(?i:false)$"
)


class Flag(NamedTuple):
    kind: Literal["define", "undefine", "directory", "include", "harmless", "other"]
    value: str


def parse_flags(words: Iterable[str]) -> Iterator[Flag]:
    """One word may hold several options. The condition of a generator expression is taken to hold."""
    parts = (part.strip() for word in words for part in _BETWEEN.split(without_conditions(word)))
    rest = (part for part in parts if not _PASSED_ON.fullmatch(part))
    for word in rest:
        word = word.removeprefix("SHELL:").lstrip("\"'")
        if option := _WITH_VALUE.fullmatch(word):
            flag, value = option[1], (option[2] or next(rest, "")).replace("\\", "")
            if _UNEXPANDED.search(value):
                yield Flag("other", word)
            elif flag.startswith(("-D", "--define")):
                yield Flag("define", value.strip("\"'") if value[:1] in "\"'" else value)
            elif flag.startswith(("-U", "--undefine")):
                yield Flag("undefine", value)
            else:
                is_file = "macros" in flag or flag.endswith(("include", "include="))
                yield Flag("include" if is_file else "directory", value.strip("\"'"))
        else:
            yield Flag(
                "harmless" if _HARMLESS.match(word) and MARK not in word and not _UNEXPANDED.search(word) else "other",
                word,
            )


def without_conditions(word: str) -> str:
    for _ in range(5 if "$<" in word else 0):
        word = _CONDITIONAL.sub(r"\1", _INNER_CONDITION.sub("$", word))
    return word
