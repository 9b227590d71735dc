"""Source evidence for a kernel as a build has staged it, with the options of a real compile. No CMake is read."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from ...base.findings import Span, error
from ...base.paths import is_within
from ...model import Column, Operator, Param
from ...read.cmake.flags import Flag
from ...read.files.cache import SourceTree
from ..views import KernelView
from . import toolkit
from .includes import Resolver, Unseen
from .loading import load
from .options import Options
from .unit import Unit
from .view import build_view, tracer_for

_TOOLKIT_FOLDER = re.compile(r".*/(?:tikcpp|(?:x86_64|aarch64)-linux)(?=/|$)")


class StagedKernel:
    """`flags` are without the tensors' own macros, and `given_at` is what gave them. Raises BinoptError."""

    def __init__(self, source: str, flags: Sequence[Flag], given_at: Span, cwd: str, toolkit_root: str | None) -> None:
        source = _located(cwd, source)
        directories, lines = [], []
        for kind, value in flags:
            if kind == "directory":
                directories.append(os.path.realpath(os.path.join(cwd, value)))
            elif kind == "define":
                name, equals, body = value.partition("=")
                lines.append(f"#define {name} {body if equals else 1}")
                if unquoted := re.fullmatch(r"""(["'])(.+?)\1?""", body):  # a shell may take the quotes off
                    lines.append(f"#define {name} {unquoted[2]}")
            elif kind == "undefine":
                lines.append(f"#undef {value}")
            elif kind == "include":
                here = os.path.join(cwd, value)
                lines.append(f"#include <{here if os.path.isfile(here) else value}>")
            elif kind == "other":
                raise error("kernel-unknown", f"the kernel's option {value[:60]} is not understood", given_at)
        options = Options(lines=tuple((given_at, line) for line in lines))
        resolver = _SearchPath(source, directories, toolkit_root)
        self._unit = Unit(SourceTree(), [source], options, (), resolver=resolver)

    @property
    def paths(self) -> list[str]:
        """Of the files that the kernel may include, after its own."""
        return self._unit.paths

    def is_current(self) -> bool:
        """Whether the files still have the text that was read. Raises BinoptError."""
        paths = set(self.paths)
        files = (file for file in self._unit.edges if file.path in paths)
        return all(load(file.path).text == file.text for file in files)

    def mentions(self, text: str) -> bool:
        return any(text in file.text for file in self._unit.edges)

    def require_readable(self, soc: str, params: Sequence[Param], column: Column) -> None:
        """Raises BinoptError if the compiler may read text for this column that binopt cannot."""
        (trace,) = tracer_for(self._unit, Operator(""), soc, params, [column]).traces([column.types])
        if gap := trace.reach.gap:
            raise error("kernel-unknown", gap.reason, gap.span)

    def view(self, soc: str, params: Sequence[Param], columns: Sequence[Column]) -> KernelView:
        """Each of `params` has the name that is in its macros. Raises BinoptError."""
        return build_view(self._unit, Operator(""), soc, params, columns, in_checkout=False)


class _SearchPath(Resolver):
    """The compiler's own search, with no guess at a layout. Every match counts, as the driver may reorder the path."""

    def __init__(self, source: str, directories: Sequence[str], toolkit_root: str | None) -> None:
        self._path = list(filter(os.path.isdir, dict.fromkeys((*directories, os.path.dirname(source)))))
        roots = [match[0] for match in map(_TOOLKIT_FOLDER.match, self._path) if match]
        if toolkit_root:
            roots.append(os.path.realpath(toolkit_root))
        roots = [root for root in roots if not is_within(source, root)]
        self._project_path = [each for each in self._path if not any(is_within(each, root) for root in roots)]

    def resolve(self, name: str, quoted: bool, includer: str) -> tuple[str, ...]:
        if os.path.isabs(name):
            directories = [os.sep]
        elif quoted and os.path.isfile(os.path.join(os.path.dirname(includer), name)):
            directories = [os.path.dirname(includer)]
        elif toolkit.is_toolkit_header(name):
            directories = self._project_path
        else:
            directories = self._path
        found = (_located(each, name) for each in directories if os.path.isfile(os.path.join(each, name)))
        return tuple(dict.fromkeys(found))

    def unseen(self, name: str, quoted: bool, includer: str, options: Options) -> list[Unseen]:
        return []

    def likely_folder(self, name: str) -> str | None:
        return None


def _located(directory: str, name: str) -> str:
    """A link to a file is not followed: the file's own includes start from where the link lies."""
    folder, file = os.path.split(os.path.join(directory, name))
    return os.path.join(os.path.realpath(folder), file)
