"""Results that are worked out once, and live as long as the object that they are about."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def attached(function: _Function) -> _Function:
    """Like `functools.cache`, but the results are kept in the first argument, so they do not keep that alive."""

    @wraps(function)
    def read(owner: object, *arguments: Hashable) -> Any:
        known = vars(owner).setdefault(function.__qualname__, {})
        if arguments not in known:
            known[arguments] = function(owner, *arguments)
        return known[arguments]

    return cast("_Function", read)
