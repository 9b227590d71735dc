"""What is remembered about the file system. Each run starts afresh, so a program that stays up sees every edit."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import ParamSpec, TypeVar, cast

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_per_run: list[Callable[[], None]] = []
_per_load: list[Callable[[], None]] = []


def for_this_run(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    return _remember(function, _per_run)


def until_next_load(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """For a search of the whole tree, which is too slow to repeat for each operator of one `load`."""
    return _remember(function, _per_load)


def forget(reloading: bool) -> None:
    for clear in _per_run + (_per_load if reloading else []):
        clear()


def _remember(
    function: Callable[_Arguments, _Result], registry: list[Callable[[], None]]
) -> Callable[_Arguments, _Result]:
    cached = cache(function)
    registry.append(cached.cache_clear)
    return cast("Callable[_Arguments, _Result]", cached)
