"""Walk a project, and find the C++ that may take part in a definition by searching its bytes."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ...base.findings import BinoptError, Finding, Span
from ...base.lazy import cached_property
from ...base.paths import is_within
from .cache import SourceTree, remembered, searched
from .layout import HOST_DIRECTORIES as HOST_DIRECTORIES
from .layout import host_around, operator_directory, project_root
from .text import decode, read_bytes

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++")
HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".hxx", ".inc", ".inl")
REGISTERS_CONFIG = re.compile(rb"REGISTER_OP_AICORE_CONFIG|RegisterOpAICoreConfig")
# A macro call where a class would stand. Those of the toolkit that are for shapes and tiling define no operator.
OPERATOR_MACRO = r"(?!\w*(?:IMPL|INFER|TILING|VERIF|REG_OP|OP_TYPE_REG|PYBIND|TORCH))([A-Z][A-Z0-9]*_[A-Z0-9_]+)\s*\("

_PASSED_OVER = re.compile(
    r"\..*|tests?|testcases?|unit_?tests?|ut|st|mocks?|stubs?|node_modules|site-packages|__pycache__"
    r"|build|build[-_]out|build-.*|cmake-build-.*|binopt-build|_CPack_Packages",
    re.I,
)
_BUILD_MARKS = frozenset({"CMakeCache.txt", "pyvenv.cfg", ".binopt-build"})
_CODE = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES, ".def", ".ipp", ".tpp", ".in")
_SCRIPTS = (
    "cmakelists.txt", ".cmake", "presets.json", "config.json", ".sh", ".py", "makefile", ".mk", ".bazel", ".gn",
    "meson.build", ".in", ".yml", ".yaml", ".cfg",
)  # fmt: skip
# With one first letter for all of them, the search is a single quick pass.
_BUILDER = re.compile(rb"O(?:p(?:Def|ParamDef|AICore)|P_ADD|RE_CONFIG(?<=_AICORE_CONFIG))")
_INCLUDE = re.compile(rb"""#[ \t]*include[ \t]*(?:["<]([^">\n]*)|\S)""")
_FIRST_CALL = re.compile(
    rb"\s*(?:(?://.*(?=\n)|/\*[^*]*(?:\*(?!/)[^*]*)*\*/|using .*(?=\n)|namespace\s+\w+\s*\{)\s+){0,20}"
    + OPERATOR_MACRO.encode()
)


Filter = Callable[[str, list[str]], list[str]]  # from a directory and its names to those that stay


def walk(
    root: str,
    skip: Callable[[str], bool],
    complain: Callable[[Finding], None],
    keep: Filter | None = None,
    on_link: Callable[[str], None] = lambda _: None,
) -> Iterator[str]:
    """The files under `root` in a fixed order, without build output and tests.

    A link to a directory is followed once the real ones are done, if it leads somewhere new: so loops end, and a
    file keeps its real name. One that lends a directory to another operator's `op_host/` counts as new.
    """
    pending, seen = [(root, "")], set()
    links: list[tuple[str, str]] = []
    while pending or links:
        folder, borrower = pending.pop() if pending else links.pop(0)
        try:
            status = os.stat(folder)
            if (status.st_dev, status.st_ino, borrower) in seen:
                continue
            seen.add((status.st_dev, status.st_ino, borrower))
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as cause:
            complain(Finding("unreadable-input", f"cannot list the directory: {cause.strerror}", Span(folder)))
            continue
        if folder != root and not _BUILD_MARKS.isdisjoint(entries):
            continue
        below = []
        for name in keep(folder, sorted(entries)) if keep else sorted(entries):
            entry = entries[name]
            if skip(path := entry.path):
                continue
            if not entry.is_symlink():
                if not entry.is_dir():
                    yield path
                elif not _PASSED_OVER.fullmatch(name):
                    below.append((path, borrower))
                continue
            on_link(path)
            if os.path.isfile(path):
                yield path
            elif os.path.isdir(path) and not _PASSED_OVER.fullmatch(name):
                host = host_of(os.path.join(path, name))
                if not is_within(os.path.realpath(root), os.path.realpath(path)):
                    links.append((path, borrower or (os.path.realpath(os.path.dirname(host)) if host else "")))
        pending += reversed(below)


def is_passed_over(name: str) -> bool:
    """Whether a directory of this name holds tests or a build's output."""
    return _PASSED_OVER.fullmatch(name) is not None


def host_of(path: str) -> str | None:
    """The `op_host/` that holds a file, as an absolute path."""
    return host_around(os.path.abspath(path).rpartition(os.sep)[0])


def searchable(path: str) -> bytes:
    """The file's bytes, in which ASCII words can be searched for even if it is saved as UTF-16."""
    data = read_bytes(path)
    return decode(path, data).text.encode("utf-8", "replace") if b"\0" in data[:64] else data


def included_names(data: bytes) -> list[bytes]:
    """What the file's `#include` lines name, in any branch. A name that a macro gives is empty."""
    return _INCLUDE.findall(data)


class Sources:
    """The files of one directory tree. Those in `op_kernel/` are for the device, so they are listed but not read."""

    def __init__(self, root: str, keep: Filter | None = None, on_link: Callable[[str], None] = lambda _: None) -> None:
        self.failures: list[Finding] = []
        self.paths = list(walk(root, lambda _: False, self.failures.append, keep, on_link))
        self._kernel = f"{os.sep}op_kernel{os.sep}"
        self._start = len(root) - 1

    def __getstate__(self) -> dict[str, object]:
        """Another process seldom needs the code itself, so there it is read again on demand."""
        return {name: value for name, value in vars(self).items() if name not in ("code", "building", "includers")}

    @cached_property
    def code(self) -> dict[str, bytes]:
        """The host's sources and headers. Files that cannot be read are added to `failures`."""
        return self._read(path for path in self.named(_CODE) if path.find(self._kernel, self._start) < 0)

    @cached_property
    def scripts(self) -> dict[str, bytes]:
        """The files that may steer the build."""
        return self._read(self.named(_SCRIPTS))

    @cached_property
    def building(self) -> dict[str, bytes]:
        """The files that name one of the toolkit's builders or registrations, other than its own headers."""
        return {
            path: data
            for path, data in self.code.items()
            if _BUILDER.search(data)
            if not os.path.basename(path).startswith(("op_def.h", "op_def_registry.h", "op_def_factory.h"))
        }

    @cached_property
    def registering(self) -> list[str]:
        """The source files that may register a config."""
        return self.users(path for path, data in self.building.items() if REGISTERS_CONFIG.search(data))

    @cached_property
    def macro_made(self) -> list[str]:
        """The sources in an `op_host/` whose code starts with a macro that may define an operator."""
        return [
            path
            for path, data in self.code.items()
            if is_source(path) and path not in self.building and host_of(path) and _calls_macro(data)
        ]

    @cached_property
    def includers(self) -> dict[bytes, list[str]]:
        """By the last part of the name that they include."""
        found: dict[bytes, list[str]] = {}
        for path, data in self.code.items():
            for name in included_names(data):
                found.setdefault(name.replace(b"\\", b"/").rpartition(b"/")[2], []).append(path)
        return found

    def users(self, paths: Iterable[str]) -> list[str]:
        """The source files among these, and those that may include one of them, directly or not."""
        found = dict.fromkeys(paths)
        pending = list(found)
        while pending:
            for path in self.includers.get(os.fsencode(os.path.basename(pending.pop()).removesuffix(".in")), ()):
                if path not in found:
                    found[path] = None
                    pending.append(path)
        return [path for path in found if is_source(path)]

    def named(self, endings: tuple[str, ...]) -> Iterator[str]:
        """The files with one of these endings in any letter case, but no hidden one."""
        return (path for path in self.paths if path.lower().endswith(endings) and path[path.rfind(os.sep) + 1] != ".")

    def _read(self, paths: Iterable[str]) -> dict[str, bytes]:
        found = {}
        for path in paths:
            try:
                found[path] = searchable(path)
            except BinoptError as failure:
                self.failures.append(failure.finding)
        return found


def _calls_macro(data: bytes) -> bool:
    """After the last `#include`, or at the start of the last `namespace ops`."""
    if (include := data.rfind(b"#include")) < 0:
        return False
    starts = data.find(b"\n", include), data.rfind(b"\nnamespace ops")
    return any(start >= 0 and _FIRST_CALL.match(data, start) for start in starts)


def is_source(path: str) -> bool:
    return path.lower().endswith(SOURCE_SUFFIXES)


@searched
def sources_in(tree: SourceTree, root: str) -> Sources:
    """Whatever the settings exclude: an operator that is not checked can still be reached."""
    known = discovered(tree).get(root)
    return known.sources if known and known.complete else Sources(root)


class Discovered(NamedTuple):
    sources: Sources
    complete: bool  # nothing was excluded


@searched
def discovered(tree: SourceTree) -> dict[str, Discovered]:
    """The directories that this run has searched for operators, by their absolute paths."""
    return {}


def search_root(tree: SourceTree, definition: str) -> str:
    """The project around a definition. With no sign of one: the directory that is searched, or worked in."""
    return _search_root(tree, project_root(tree, operator_directory(tree, definition)), tuple(discovered(tree)))


@remembered
def _search_root(tree: SourceTree, root: str, searched_folders: tuple[str, ...]) -> str:
    while os.path.isfile(os.path.join(root, ".git")):  # a submodule is part of the project around it
        above = project_root(tree, os.path.dirname(root))
        if above == root or not os.path.exists(os.path.join(above, ".gitmodules")):
            break
        root = above
    if os.path.exists(os.path.join(root, ".git")):
        return root
    around = list(searched_folders)
    if not os.path.exists(os.path.join(root, "CMakeLists.txt")):
        around += [os.getcwd()] * (not holds_anything(os.getcwd()))
    return min((folder for folder in around if is_within(root, folder)), key=len, default=root)


def holds_anything(folder: str) -> bool:
    """Whether this is no project's directory: the top of the file system, a home, or one for temporary files."""
    return folder in (os.path.dirname(folder), os.path.expanduser("~")) or bool(os.stat(folder).st_mode & 0o1000)
