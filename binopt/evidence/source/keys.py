"""The tiling keys of a binary. The compiler runs once for each, and makes one instance of the kernel."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ...base.lazy import attached
from ...model import Column
from .precompile import Precompile, Site, Tokens, uncountable

Key = tuple[Hashable, ...]  # a value for each parameter

TILING_KEY = "<tiling key>"  # the one parameter of a kernel that is no template

_TESTS = ("TILING_KEY_IS", "TILING_KEY_LIST")  # the keys of a list are compiled as one
_LEADING_NUMBER = re.compile(r"-?\d+")  # all that the driver reads of the argument


class Test(NamedTuple):
    """A place that asks for one value of a parameter."""

    value: Hashable
    site: Site
    rest: Tokens = ()  # if a macro asks: what it expands to from there to its next test


@dataclass(frozen=True, eq=False)
class Keys:
    names: tuple[str, ...] = ()  # of the parameters
    selected: Collection[Key] = ((),)
    site: Site | None = None  # of the selection, or of the first test
    types: Mapping[str, int] = field(default_factory=dict)  # the parameters that must have the type of a row
    formats: Mapping[str, int] = field(default_factory=dict)  # and those that must have its format
    tests: Sequence[Test] = ()

    def of(self, column: Column) -> Collection[Key]:
        """The driver keeps only those that fit the column."""
        return self._by_tied_values.get(self._tied_values(column), ()) if self.types or self.formats else self.selected

    def uses(self, name: str, column: Column) -> Counter[Hashable]:
        """How many of the column's keys have each value of a parameter."""
        return self._uses(self.names.index(name), self._tied_values(column))

    def values(self, name: str) -> set[Hashable]:
        at = self.names.index(name)
        return {key[at] for key in self.selected}

    def _tied_values(self, column: Column) -> Key:
        formats = [f"C_FORMAT_{column.formats[row]}" for row in self.formats.values()]
        return (*[column.types[row] for row in self.types.values()], *formats)

    @attached
    def _uses(self, at: int, tied: Key) -> Counter[Hashable]:
        return Counter(key[at] for key in (self._by_tied_values.get(tied, ()) if tied else self.selected))

    @cached_property
    def _by_tied_values(self) -> dict[Key, list[Key]]:
        places = [self.names.index(name) for name in (*self.types, *self.formats)]
        found = defaultdict(list)
        for key in self.selected:
            found[tuple(key[at] for at in places)].append(key)
        return found


def read_tested_keys(run: Precompile) -> Keys:
    """Those in `TILING_KEY_IS`. A kernel with none has one instance. Raises BinoptError."""
    certain: list[Test] = []
    doubtful: list[Test] = []
    for site, is_certain in run.sites(sorted(run.unit.dependents(_TESTS))):
        text = run.expand_at(site)
        starts = [at for at, token in enumerate(text) if token in _TESTS]
        for start, end in pairwise((*starts, len(text))):
            number = _LEADING_NUMBER.match("".join(text[start + 2 : start + 4]))
            if number is None:
                raise uncountable("the tiling key is no number, and no macro for one", site.span)
            (certain if is_certain else doubtful).append(Test(int(number[0]), site, text[start:end]))
    selected = {(test.value,) for test in certain}
    for test in doubtful:
        if (test.value,) not in selected:
            raise uncountable("the toolkit decides whether this key is compiled", test.site.span)
    return Keys((TILING_KEY,), selected, certain[0].site, tests=certain) if certain else Keys()
