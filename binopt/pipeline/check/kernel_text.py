"""Plain searches of an operator's own kernel files.

Following a kernel takes far longer than the rest of a check, so these pick the few that are worth it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cached_property

from ...base.dtypes import DTYPES
from ...base.findings import Span
from ...base.paths import shown
from ...base.wording import nearest
from ...read.files.cache import SourceTree
from ...read.files.folders import listing
from ...read.files.layout import host_directory, kernel_directory
from ...toolchain.table import Table

_HEAD = 4096  # bytes of a file in which its includes and its template's declaration are looked for
_WHOLE = 1 << 20
_SMALL = 100_000  # bytes of a kernel that is followed in a few milliseconds
_RENAMED = 0.7  # how alike two file names must be
_SOURCES = (".cpp", ".asc")
_CODE = (".h", ".hpp", ".inc", ".inl", *_SOURCES)
_ARCH = re.compile(r"arch\d+/")
_INCLUDE = re.compile(rb'#include[ \t]*"(?!kernel_)([^"\n]+)"')  # those are the toolkit's
_BOUND_TYPES = re.compile(rb"ASCENDC_TPL_DATATYPE_DECL\(([^()]*)ASCENDC_TPL_(INPUT|OUTPUT)\(\s*(\d{1,3})\s*\)")
_TYPE_NAMES = {f"C_{dtype.enum}".encode(): dtype.name for dtype in DTYPES.values()}


class KernelText:
    def __init__(self, tree: SourceTree, home: str) -> None:
        """`home` is the operator's directory."""
        self._home, self._folder = home, kernel_directory(home)
        self._paths: dict[str, None] = {}  # from the kernel's folder, the top folder first
        self._heads: dict[str, bytes] = {}  # per folder, the starts of its files
        self._mentions: dict[str, Span | None] = {}
        pending = [""]
        for below in pending:
            found = listing(tree, f"{self._folder}/{below}"[:-1])
            pending += [f"{below}{name}/" for name in found.folders if name not in found.links]
            paths = [below + name for name in found.files if name.endswith(_CODE)]
            self._paths |= dict.fromkeys(paths)
            self._heads[below] = b"\n".join([_start(f"{self._folder}/{path}", _HEAD) for path in paths])
        self._includes = [
            (below, name.decode(errors="replace"))
            for below, text in self._heads.items()
            for name in set(_INCLUDE.findall(text))
        ]

    @cached_property
    def _texts(self) -> dict[str, bytes]:
        return {path: _start(f"{self._folder}/{path}", _WHOLE) for path in self._paths}

    @cached_property
    def is_small(self) -> bool:
        """With no files of other operators either."""
        borrows = any(os.path.normpath(below + name).startswith("../") for below, name in self._includes)
        return not borrows and sum(map(len, self._texts.values())) < _SMALL

    def first_mention(self, macro: str) -> Span | None:
        """Of a macro or its ORIG_ form, outside a line comment, in a file that does not take the macro over."""
        if macro not in self._mentions:
            self._mentions[macro] = self._search(macro)
        return self._mentions[macro]

    def _search(self, macro: str) -> Span | None:
        pattern = re.compile(re.escape(macro.encode()) + rb"\b")
        for path, text in self._texts.items():
            matches = list(pattern.finditer(text))
            if any(text.endswith(b"#undef ", 0, match.start()) for match in matches):
                continue
            for match in matches:
                if b"//" not in text[text.rfind(b"\n", 0, match.start()) + 1 : match.start()]:
                    return Span(shown(f"{self._folder}/{path}"), text.count(b"\n", 0, match.start()) + 1)
        return None

    def may_select_undeclared(self, tables: Sequence[Table]) -> bool:
        """Whether a template parameter that is bound to a tensor can have a type that no SoC declares for it."""
        for words, side, index in _BOUND_TYPES.findall(b"".join(self._heads.values())):
            place = side.decode().lower(), int(index)
            declared = {
                column.types[row]
                for table in tables
                for row, param in enumerate(table.params)
                if (param.io, table.index_of(row)) == place
                for column in table.columns
            }
            if {_TYPE_NAMES[word] for word in re.findall(rb"\w+", words) if word in _TYPE_NAMES} - declared:
                return True
        return False

    def missing_includes(self) -> dict[str, str | None]:
        """The includes that seem to mean one of these files and find none, each with the likeliest file."""
        unresolved = {name for below, name in self._includes if self._finds_nothing(below, name)}
        if not unresolved or self._lacks_a_chip(unresolved):
            return {}
        headers = {path.rpartition("/")[2]: path for path in self._paths if not path.endswith(_SOURCES)}
        included = {name.rpartition("/")[2] for _, name in self._includes if name not in unresolved}
        unused = [name for name in headers if name not in included]
        folders = {below.rstrip("/") for below in self._heads}
        missing = {}
        for name in unresolved:
            below, base = os.path.split(name.lstrip("./"))
            meant = headers.get(base)
            if not meant and below in folders:
                meant = headers.get(nearest(base, unused, _RENAMED) or "")
            in_own_place = below in folders and bool(below or base.startswith(os.path.basename(self._home)))
            by_include_path = not below or base in included or bool(meant and meant.endswith(name))
            if (meant or in_own_place) and not (by_include_path and self._adds_include_paths):
                missing[name] = meant and f"{self._folder}/{meant}"
        return missing

    def _finds_nothing(self, below: str, name: str) -> bool:
        """Beside the including file or at the top, for an include that stays inside the kernel's folder."""
        if below + name in self._paths or name in self._paths:
            return False
        beside = os.path.normpath(below + name)
        return beside not in self._paths and not beside.startswith("..")

    def _lacks_a_chip(self, unresolved: set[str]) -> bool:
        """A library may be published without the arch folder of its newest chip."""
        return any(map(_ARCH.match, unresolved)) and not any(map(_ARCH.match, self._heads))

    @cached_property
    def _adds_include_paths(self) -> bool:
        folders = self._home, host_directory(self._home), self._folder
        return any(b"-I" in _start(f"{folder}/CMakeLists.txt", _WHOLE) for folder in folders)


def _start(path: str, size: int) -> bytes:
    """Empty if the file cannot be read. A proof that needs it reports that."""
    try:
        handle = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a pipe must not hold the run up
        try:
            return os.read(handle, size)
        finally:
            os.close(handle)
    except OSError:
        return b""
