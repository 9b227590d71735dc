"""Kernel files from disk. Each version of a file is lexed once."""

from __future__ import annotations

import re
from functools import lru_cache

from ...base.findings import BinoptError, Span
from ...read.files.cxx import (
    occurrences,
)
from ...read.files.text import read_text, searchable, version
from .damage import require_whole
from .source_file import SourceFile

_NAMES_A_TYPE = re.compile(rb"P(?:E_(?<=DTYPE_)|L_(?<=ASCENDC_TPL_)(?:IN|OUT)PUT)")  # either, in one quick pass


def load(path: str) -> SourceFile:
    """Each version of a file is lexed once. Raises BinoptError."""
    return _load(path, version(path))


def load_if_typed(path: str) -> SourceFile | None:
    """None if the file has no text like a tensor's macro, which is far quicker to find out. Raises BinoptError."""
    now = version(path)
    return _load(path, now) if _is_typed(path, now) else None


def point_at(span: Span, word: str) -> Span:
    """With the column of a word on that line. The lexer drops comments, so its own offsets do not give one."""
    line = "".join(_lines(span.path, version(span.path))[(span.line or 1) - 1 :][:1])
    return span._replace(column=next((at + 1 for at in occurrences(line, word)), None))


def quote(span: Span) -> str:
    """The line as its author wrote it."""
    if not span.line:
        return ""
    lines = _lines(span.path, version(span.path))
    return lines[span.line - 1].strip()[:300] if span.line <= len(lines) else ""


@lru_cache(maxsize=192)
def _load(path: str, _version: tuple[int, ...]) -> SourceFile:
    file = SourceFile(path, _text(path, _version))
    require_whole(file)
    return file


@lru_cache(maxsize=8192)
def _is_typed(path: str, _version: tuple[int, ...]) -> bool:
    return _NAMES_A_TYPE.search(searchable(path)) is not None


@lru_cache(maxsize=64)
def _text(path: str, _version: tuple[int, ...]) -> str:
    return read_text(path).as_code()


@lru_cache(maxsize=16)
def _lines(path: str, _version: tuple[int, ...]) -> list[str]:
    try:
        return _text(path, _version).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    except BinoptError:
        return []
