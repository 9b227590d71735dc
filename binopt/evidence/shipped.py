"""Compare a kernel's files in the tree with those that a package ships, which its build staged under other paths."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from ..base.findings import BinoptError
from ..read.files.text import read_bytes
from ..read.package.sources import includes, is_for_another_chip, named_by, source_digest

_SHARED = ("common", "inc")  # where builds stage the headers that operators share
_FROM_THE_TOOLKIT = ("ascendc/common/atvoss/", "ascendc/common/op_kernel/")  # shipped, but in no project's tree


class Comparison(NamedTuple):
    difference: str | None = None  # names the first file that differs
    complete: bool = False  # nothing differs, and no file of the kernel went uncompared on either side


def compare_sources(files: Sequence[str], shipped: Mapping[str, bytes], entry: str, soc: str | None) -> Comparison:
    """`files` starts with the tree's entry file; `shipped` has a digest for each source, `entry` among them."""
    included: set[str] = set()
    unshipped = {}
    complete = bool(files)
    for path in files:
        relative = os.path.relpath(path, os.path.dirname(files[0])).replace(os.sep, "/")
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(entry), relative))
        expected = entry if path == files[0] else beside
        if is_for_another_chip(expected, soc, shipped):
            continue
        try:
            data = read_bytes(path)
        except BinoptError:
            complete = False
            continue
        included.update(includes(data))
        names = [expected] if expected in shipped else _staged_as(path, shipped)
        if not names:
            unshipped[os.path.basename(path)] = data
        for name in names:
            if shipped[name] != source_digest(data):
                return Comparison(f"the kernel's {relative} differs from the package's {name}")
    # A header that no file includes comes from -include. It counts as a compiler option, unless it can see a type.
    named = set(map(posixpath.basename, included))
    complete &= not any(name in named or b"DTYPE_" in data for name, data in unshipped.items())
    found = set(map(os.path.basename, files))
    lost = (include for include in included if posixpath.basename(include) not in found)
    return Comparison(None, complete and not any(_is_shipped(include, shipped, entry) for include in lost))


def _staged_as(path: str, shipped: Iterable[str]) -> list[str]:
    """The shipped files that a header from outside the kernel's directory may have become."""
    parts = [part for part in path.split(os.sep) if part != "op_kernel"]
    ranks = {}
    for name in named_by(parts[-1], shipped):
        _, *staged = (part for part in name.split("/") if part != "op_kernel")
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(reversed(parts), reversed(staged)))))
        # What is left names the directory that it was staged in: another operator's is no match.
        if all(part in _SHARED or part in parts for part in staged[:-shared]):
            ranks[name] = shared
    return [name for name, rank in ranks.items() if rank == max(ranks.values())]


def _is_shipped(include: str, shipped: Iterable[str], entry: str) -> bool:
    """Whether the package has a project header that this operator's `#include` could have reached."""
    own = entry.split("/")[1]
    for name in named_by(include, shipped):
        top, directory = name.split("/")[:2]
        in_reach = top == "dynamic" or directory in (own, *_SHARED, *include.split("/"))
        if in_reach and not name.startswith(_FROM_THE_TOOLKIT):
            return True
    return False
