"""What one run has learnt about the files. Each run has its own, so a program that stays up sees every edit."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, cast

_Reader = TypeVar("_Reader", bound=Callable[..., Any])
_NOT_YET = object()


@dataclass(eq=False)
class SourceTree:
    searches: dict[Hashable, Any] = field(default_factory=dict)  # of whole projects; one `load` shares them
    facts: dict[Hashable, Any] = field(default_factory=dict)
    other_state: str | None = None  # a folder with another state of the same tree; no walk enters it


def remembered(reader: _Reader) -> _Reader:
    """For a function of a tree and hashable values: each tree works its result out once."""
    return _kept_in("facts", reader)


def searched(reader: _Reader) -> _Reader:
    """Like `remembered`, for a search that is too slow to repeat for each operator of one `load`."""
    return _kept_in("searches", reader)


def _kept_in(store: str, reader: _Reader) -> _Reader:
    name = f"{reader.__module__}.{reader.__qualname__}"

    @wraps(reader)
    def read(tree: SourceTree, *arguments: Hashable) -> Any:
        known = getattr(tree, store).setdefault(name, {})
        if (found := known.get(arguments, _NOT_YET)) is _NOT_YET:
            found = known[arguments] = reader(tree, *arguments)
        return found

    return cast("_Reader", read)
