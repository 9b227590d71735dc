"""Checks of the arguments that a program gives to the library. A wrong one is a BinoptError, never a misread."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from .findings import error

Path = str | os.PathLike[str]


def require(name: str, value: Any, kind: type | tuple[type, ...], wanted: str) -> Any:
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        raise error("bad-setting", f"{name} must be {wanted}, not {type(value).__name__}")
    return value


def flag(name: str, value: object) -> bool:
    return bool(require(name, value, bool, "a bool"))


def text(name: str, value: object) -> str:
    """A string or a path."""
    return str(require(name, os.fspath(value) if isinstance(value, os.PathLike) else value, str, "a string or a path"))


def texts(name: str, value: object) -> tuple[str, ...]:
    """One alone stands for a list of one."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return tuple(text(name, each) for each in value)
    return (text(name, value),)


def whole(name: str, value: object) -> int:
    if (number := int(require(name, value, int, "a whole number"))) < 0:
        raise error("bad-setting", f"{name} must not be negative")
    return number


def seconds(name: str, value: object) -> float:
    return float(require(name, value, (int, float), "a number of seconds"))
