"""Whether `##` could put together a name that no search would find."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from functools import cache

from ...base.lazy import attached
from ...read.files.cxx import WORD
from .source_file import Macro, SourceFile
from .unit import Unit

# Alone, DTYPE_ or DTYPE may be meant for pasting, perhaps by a macro of the toolkit.
_STEM = re.compile(r"DTYPE(?=_?\b)(?:(?<!\w.{5})|(?<=\bORIG_.{5}))")
_FROM_STEM = re.compile(r"\w*DTYPE_\w+")


def pasted_names(unit: Unit, names: Collection[str], values: Collection[str]) -> list[tuple[str, SourceFile, int]]:
    """Each of `names` that some paste fits and that the unit's tokens, or the tensors' `values`, can spell."""
    pastes = [
        (pattern, macro.file, macro.offset)
        for macro in unit.definitions
        if "##" in (macro.body or "")
        for pattern in _patterns(macro)
    ]
    pastes += [(_FROM_STEM, file, stem.start()) for file in unit.edges if (stem := _stem(file))]
    if not pastes:
        return []

    @cache
    def words_from(letter: str) -> frozenset[str]:
        return frozenset[str]().union(*(_words_from(file, letter) for file in unit.edges))

    def is_token(piece: str) -> bool:
        return piece.isdigit() or piece in values or piece in words_from(piece[0])

    first = {pattern: (file, offset) for pattern, file, offset in reversed(pastes)}
    found = []
    for name in sorted(names):
        paste = next((first[pattern] for pattern in reversed(first) if pattern.fullmatch(name)), None)
        if paste and _can_spell(name, is_token):
            found.append((name, *paste))
    return found


@attached
def _words_from(file: SourceFile, letter: str) -> frozenset[str]:
    """Those that start with a letter are far quicker to find than all."""
    return frozenset(re.findall(rf"{re.escape(letter)}(?<![\w$].)[\w$]*", file.text))


@attached
def _stem(file: SourceFile) -> re.Match[str] | None:
    return _STEM.search(file.text)


@attached
def _patterns(macro: Macro) -> list[re.Pattern[str]]:
    """What each run of `a ## b ## c` can give. An argument of several tokens cuts the run in two."""
    runs: list[list[str]] = []
    for before, token in zip(("", *macro.tokens), macro.tokens):
        if token != "##":
            piece = "*" if token in (macro.parameters or ()) or not WORD.fullmatch(token) else re.escape(token)
            if before == "##" and runs:
                runs[-1].append(piece)
            else:
                runs.append([piece])
    patterns = set()
    for run in runs:
        parts = "".join(run).split("*")
        for index, part in enumerate(parts if len(run) > 1 else ()):
            led, followed = index > 0, index < len(parts) - 1
            if part or (led and followed):
                patterns.add((r"\w*" if led else "") + part + (r"\w*" if followed else ""))
    return [re.compile(pattern) for pattern in sorted(patterns)]


def _can_spell(name: str, is_token: Callable[[str], bool]) -> bool:
    """The name is two or more of the known tokens in a row."""
    starts = [0]
    for end in range(1, len(name) + 1):
        if any(is_token(name[start:end]) for start in starts if end - start < len(name)):
            starts.append(end)
    return starts[-1] == len(name)
