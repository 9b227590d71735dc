"""Results that are worked out once, and live as long as the object that they are about."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

__all__ = ["attached", "cached_property"]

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


if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:  # there it takes a lock, which shows in a run over a library

    class cached_property:
        def __init__(self, function: Callable[[Any], Any]) -> None:
            self._function, self._name, self.__doc__ = function, function.__name__, function.__doc__

        def __get__(self, instance: object, owner: object = None) -> Any:
            if instance is None:
                return self
            value = instance.__dict__[self._name] = self._function(instance)
            return value
