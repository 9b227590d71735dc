"""Which files may include which. This goes by names alone: it may find too many, and must never find too few."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from .layout import KERNEL, split_at_kernels


class Includers:
    def __init__(self, by_name: Mapping[str, Sequence[str]], includes: Mapping[str, Sequence[str]]) -> None:
        """`includes` has what `cxx.included_names` gives for each file."""
        self._by_name, self._includes = by_name, includes
        self._users: dict[str, list[str]] = defaultdict(list)  # by the name of the file that they include
        for path, spellings in includes.items():
            for name in set(map(_last_part, spellings)):
                self._users[name].append(path)

    @property
    def computing(self) -> list[str]:
        """The files that include whatever a macro says."""
        return self._users.get("", [])

    def of(self, path: str) -> Iterator[str]:
        """The files that may include this one themselves. CMake makes x.h from x.h.in."""
        name = os.path.basename(path).removesuffix(".in")
        for user in self._users.get(name, ()):
            if any(_last_part(each) == name and self._may_mean(user, each, path) for each in self._includes[user]):
                yield user

    def spelling(self, ending: str) -> Iterator[str]:
        """The files with an include that ends in these words."""
        users = self._users.get(_last_part(ending), ())
        return (user for user in users if any(f"/{each}".endswith(f"/{ending}") for each in self._includes[user]))

    def leading_to(self, paths: Iterable[str]) -> list[str]:
        """The files themselves, and all that may include one of them, directly or not."""
        return list(reachable(paths, self.of))

    def included_by(self, paths: Iterable[str]) -> list[str]:
        """The files themselves, and all that they may include."""

        def included(path: str) -> Iterator[str]:
            for spelling in self._includes.get(path, ()):
                candidates = self._by_name.get(_last_part(spelling), ())
                yield from (each for each in candidates if self._may_mean(path, spelling, each))

        return list(reachable(paths, included))

    def _may_mean(self, includer: str, spelling: str, path: str) -> bool:
        """A build stages files elsewhere than they lie, so the directories of an include are only a hint."""
        beside = os.path.normpath(os.path.join(os.path.dirname(includer), spelling))
        if beside == path or path.endswith(".in"):
            return True
        same_name = self._by_name.get(os.path.basename(path), ())
        if beside in same_name and ".." not in spelling and not _is_pooled(includer):
            return False
        wanted = [part for part in spelling.split("/") if part not in ("", ".", "..")]

        def fits(candidate: str) -> bool:
            parts = iter(candidate.split(os.sep))
            return all(part in parts for part in wanted)

        return fits(path) or not any(map(fits, same_name))


def reachable(paths: Iterable[str], step: Callable[[str], Iterable[str]]) -> Iterator[str]:
    """The paths themselves, then all that steps lead to, the nearest first."""
    queue = list(dict.fromkeys(paths))
    found = set(queue)
    for path in queue:
        yield path
        fresh = [each for each in dict.fromkeys(step(path)) if each not in found]
        found.update(fresh)
        queue += fresh


@lru_cache(maxsize=16384)
def _last_part(spelling: str) -> str:
    return spelling.rpartition("/")[2]


def _is_pooled(path: str) -> bool:
    """The kernel files of operators that have no CMake file may all be copied into one directory."""
    home, _ = split_at_kernels(path)
    return bool(home) and not any(os.path.exists(f"{home}/{sub}/CMakeLists.txt") for sub in (".", KERNEL))
