"""The commands that look at files, write them, or run programs. Nothing is written or run here."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterable, Iterator, Sequence

from ..files.cache import SourceTree
from ..files.folders import absent_submodules, entries
from ..files.layout import kernel_home, project_around
from . import cann
from .programs import CODE_SUFFIXES, PATCHES, any_kernel_file, record_script
from .record import Call, Record, Written
from .scope import Assignments, Scope
from .strings import computed, configure, forget, not_followed
from .surroundings import is_toolkit_path
from .syntax import script_text
from .values import MARK, TRUE, absolute, by_keyword, may_equal, taint, unknown
from .variables import output_variables

BUILD_DIRECTORY = "CMAKE_BINARY_DIR"  # stands for the build's directory, which is usually just below the root

_FETCHED = re.compile(rf"/(?:{BUILD_DIRECTORY}|build|build_out|third_?party|3rdparty|_deps|external)(?:/|$)")
_COPY_KEYWORDS = (
    "FILES", "PROGRAMS", "DIRECTORY", "DESTINATION", "RENAME", "PERMISSIONS", "FILE_PERMISSIONS",
    "DIRECTORY_PERMISSIONS", "OPTIONAL", "COMPONENT", "FILES_MATCHING", "PATTERN", "REGEX", "USE_SOURCE_PERMISSIONS",
    "NO_SOURCE_PERMISSIONS", "FOLLOW_SYMLINK_CHAIN",
)  # fmt: skip
_PROGRAM_KEYWORDS = (
    "COMMAND", "OUTPUT", "BYPRODUCTS", "OUTPUT_FILE", "DEPENDS", "MAIN_DEPENDENCY", "SOURCES", "WORKING_DIRECTORY",
    "COMMENT", "VERBATIM", "RESULT_VARIABLE", "OUTPUT_VARIABLE", "ERROR_VARIABLE",
)  # fmt: skip
_COPYING = frozenset({"cp", "mv", "ln", "rsync", "copy", "copy_if_different", "copy_directory", "create_symlink"})
_NOT_WRITING = frozenset({"find", "grep", "cat", "echo", "rm", "remove", "touch", "chmod", "mkdir", "make_directory"})
_WILDCARD = re.compile(r"[*?\[]")
_CREATING_FORMS = ("MAKE_DIRECTORY", "TOUCH", "LOCK")
_HARMLESS_FORMS = ("TOUCH_NOCREATE", "CHMOD", "RELATIVE_PATH", "TO_CMAKE_PATH", "TO_NATIVE_PATH", "REAL_PATH")
_SOURCE = re.compile(r"\.(?:[cCmM]|c\+\+|cc|cpp|cxx|cu|mm)$")
_CHANGED = "<changed>"  # among the shared variables: the paths of the checkout that the build makes, writes or removes


class Disk:
    def __init__(self, tree: SourceTree, root: str, scope: Scope, record: Record) -> None:
        self._tree, self._root, self._scope, self._record = tree, root, scope, record

    def is_settled(self, path: str) -> bool:
        """Whether what the checkout has at this normal path is all that a build will find there."""
        if MARK in path or not (path + "/").startswith(self._root + "/") or _FETCHED.search(path, len(self._root)):
            return False
        return not any((path + "/").startswith(module + "/") for module in absent_submodules(self._tree, self._root))

    def exists(self, path: str) -> bool | None:
        if not path:
            return False
        normal = os.path.normpath(path)
        if self._is_changed(normal):
            return None
        if normal.startswith(self._root) and os.path.exists(path):
            return True
        return False if self.is_settled(normal) and not self.versions(normal) else None

    def _change(self, path: str) -> None:
        """The directories that lead to it are made too."""
        while self.is_settled(path) and not os.path.isdir(os.path.dirname(path)):
            path = os.path.dirname(path)
        if self.is_settled(path):
            shared = self._scope.shared
            self._scope.write(shared, _CHANGED, self._scope.union((*shared.get(_CHANGED, ()), path)))

    def _is_changed(self, pattern: str) -> bool:
        """Whether the build has changed a path that fits the pattern, or a directory that leads to one."""
        for path in self._scope.shared.get(_CHANGED, ()):
            step = "/".join(pattern.split("/")[: path.count("/") + 1])
            reaches = step.count("/") == path.count("/") or step.endswith("/**")
            if MARK in path or path == step or (reaches and fnmatch.fnmatch(path, step)):
                return True
        return False

    def versions(self, path: str) -> list[Written]:
        """What the build has written to the file so far."""
        self._scope.spend(len(self._record.written) >> 4)
        return [each for each in self._record.written if not each.installed and may_equal(each.path, path)]

    def text(self, path: str) -> str:
        """Raises BinoptError."""
        if self.versions(path) or self._is_changed(path) or not os.path.isfile(path):
            return taint([path]) or not_followed(self._scope, "file")
        self._record.read(os.path.dirname(path) if path.endswith("/CMakeLists.txt") else self._scope.directory, path)
        text = script_text(self._tree, path).replace("\r\n", "\n")
        self._scope.spend(len(text) >> 8)
        return not_followed(self._scope, "file") if MARK in text else text

    def file(self, words: list[str]) -> Assignments:
        scope, (form, *rest) = self._scope, words
        here = scope.directory
        if form in ("GLOB", "GLOB_RECURSE"):
            return {rest[0]: computed(scope, "file", rest[1:], lambda: ";".join(self._glob(rest[1:], form != "GLOB")))}
        if form in ("READ", "STRINGS"):
            text = self.text(absolute(here, rest[0])) if len(rest) == 2 else not_followed(scope, "file")
            if form == "STRINGS" and MARK not in text and not re.fullmatch(r"[ -:<-~\n]*", text):
                raise ValueError
            return {rest[1]: text if form == "READ" else ";".join(filter(None, text.split("\n")))}
        if form in ("WRITE", "APPEND"):
            self._write(absolute(here, rest[0]), "".join(rest[1:]))
        elif form in ("GENERATE", "CONFIGURE"):
            given = by_keyword(rest, ("OUTPUT", "CONTENT", "INPUT", "CONDITION", "TARGET", "NEWLINE_STYLE", "@ONLY"))
            text = self.text(absolute(here, given["INPUT"][0])) if "INPUT" in given else "".join(given["CONTENT"])
            text = configure(scope, text, rest) if form == "CONFIGURE" else text
            self._write(self._built(given["OUTPUT"][0]), not_followed(scope, "file") if "$<" in text else text)
        elif form in ("COPY", "INSTALL"):
            given = by_keyword(rest, _COPY_KEYWORDS)
            for source in (*given[""], *given.get("FILES", ())):
                self._copy(absolute(here, source), self._built(given["DESTINATION"][0]), into=True)
        elif form in ("COPY_FILE", "RENAME", "CREATE_LINK"):
            self._copy(absolute(here, rest[0]), absolute(here, rest[1]), into=False)
            if form == "RENAME":
                self._change(absolute(here, rest[0]))
        elif form in ("REMOVE", "REMOVE_RECURSE", *_CREATING_FORMS):
            for path in (absolute(here, word) for word in rest):
                if os.path.lexists(path) != (form in _CREATING_FORMS):
                    self._change(path)
        elif form in _HARMLESS_FORMS:
            return forget("file", scope, rest)
        else:
            for word in rest:
                self._may_write(word)
            self._may_fill(absolute(here, word) for word in rest if form == "ARCHIVE_EXTRACT")
            return forget("file", scope, rest)
        return {}

    def aux_source_directory(self, words: list[str]) -> Assignments:
        written, output = words
        folder = absolute(self._scope.directory, written)
        found = (f"{written}/{name}" for name in self._glob(["RELATIVE", folder, f"{folder}/*"], recursive=False))
        return {output: ";".join(filter(None, (self._scope.read_own(output), *filter(_SOURCE.search, found))))}

    def configure_file(self, words: list[str]) -> Assignments:
        source, path = absolute(self._scope.directory, words[0]), self._built(words[1])
        path = os.path.join(path, os.path.basename(source)) if os.path.isdir(path) or words[1][-1] == "/" else path
        if "COPYONLY" in words:
            self._copy(source, path, into=False)
        elif MARK in path or path.endswith((*CODE_SUFFIXES, cann.OPTIONS_FILE)):
            self._write(path, configure(self._scope, self.text(source), words[2:]))
        else:
            self._write(path, not_followed(self._scope, "configure_file"))
        return {}

    def install(self, words: list[str]) -> Assignments:
        """Some libraries compile the kernels that were installed below `impl`."""
        given = by_keyword(words, _COPY_KEYWORDS)
        folder = "".join(given.get("DESTINATION", ()))
        if MARK in folder or re.search("impl|dynamic|ascendc", folder):
            for word in (*given.get("FILES", ()), *given.get("DIRECTORY", ())):
                path = os.path.join(folder, *given.get("RENAME", ()))
                self._copy(absolute(self._scope.directory, word), path, "RENAME" not in given, installed=True)
        return {}

    def program(self, words: list[str]) -> Assignments:
        """A program may write each source file that it is given, or that its script names."""
        given = by_keyword(words, _PROGRAM_KEYWORDS)
        for path in (*given.get("OUTPUT", ()), *given.get("BYPRODUCTS", ()), *given.get("OUTPUT_FILE", ())):
            self._may_write(self._built(path))
        folder = absolute(self._scope.directory, "".join(given.get("WORKING_DIRECTORY", ())))
        line: list[str] | None = None
        for word in (*words, "COMMAND"):
            if word in _PROGRAM_KEYWORDS or word == "&&":
                self._run(line or [], folder)
                line = [] if word in ("COMMAND", "&&") else None
            elif line is not None:
                line.append(word)
        return output_variables(self._scope, words)

    def _run(self, line: list[str], folder: str) -> None:
        for at, word in enumerate(line):
            if word.endswith(cann.OPTIONS_SCRIPT):
                return self._options(tuple(line[at + 2 :]))
        words = [part.strip("\"'") for word in line for part in word.split()]
        if copies := _COPYING.intersection(words[:3]):
            *sources, target = [word for word in words[words.index(min(copies)) + 1 :] if not word.startswith("-")]
            for source in sources:
                path = absolute(folder, target)
                self._copy(absolute(folder, source.removesuffix("*")), path, into=not path.endswith(CODE_SUFFIXES))
        elif ">" in "".join(words) or _NOT_WRITING.isdisjoint(words[2:3] if words[1:2] == ["-E"] else words[:1]):
            for word in words:
                self._may_write(word.rpartition("=")[2].lstrip(">"))
            paths = [
                absolute(folder, word.rpartition("=")[2]) for word in words if not word.startswith("-") or "=" in word
            ]
            scripts = [path for path in paths if path.endswith((".py", ".sh", ".cmake", *PATCHES))]
            if not any(map(self._is_stock, scripts)):
                for script in filter(os.path.isfile, scripts):
                    record_script(self._record, script, self._scope.directory)
                self._may_fill(
                    (*paths, *map(os.path.dirname, scripts), *([folder] if {"tar", "unzip"} & {*words} else []))
                )
        return None

    def _is_stock(self, script: str) -> bool:
        is_known = project_around(self._tree, self._root).is_library or cann.TEMPLATE_SCRIPT.fullmatch(
            os.path.basename(script)
        )
        return bool(cann.STOCK_SCRIPT.search(script) and is_known) or is_toolkit_path(script, self._root)

    def _may_fill(self, paths: Iterable[str]) -> None:
        """A program that is given a directory of kernels, or lies in one, may write any file there."""
        for path in (path for path in paths if kernel_home(path) != path and os.path.isdir(path)):
            self._record.written[any_kernel_file(path, self._scope.span)] = None

    def _options(self, words: tuple[str, ...]) -> None:
        self._record.calls[Call(cann.OPTIONS_FILE, (words,), self._scope.span, self._scope.directory, False)] = None

    def _built(self, path: str) -> str:
        return absolute(self._scope.read("CMAKE_CURRENT_BINARY_DIR") or "", path)

    def _may_write(self, path: str) -> None:
        if path.endswith((*CODE_SUFFIXES, cann.OPTIONS_FILE)) and "-include" not in path:
            self._write(path, unknown(self._scope.span, "a program writes it"))

    def _write(self, path: str, text: str) -> None:
        scope = self._scope
        if path.endswith(cann.OPTIONS_FILE) or (MARK in path and re.match(r"\w+,[\w;]*,-", text)):
            for line in filter(None, text.split("\n")):
                operator, _, options = line.split(",", 2) if line.count(",") > 1 else ("ALL", "", line)
                self._options((operator, *options.split(";")))
        else:
            self._change(path)
            self._record.written[Written(path, scope.span, scope.directory, None if MARK in text else text)] = None

    def _copy(self, source: str, target: str, into: bool, installed: bool = False) -> None:
        scope = self._scope
        any_name = not_followed(scope, "copy")
        known = os.path.exists(source) and source.startswith(self._root) and not self.versions(source)
        if os.path.isdir(source) or (into and not known and not source.endswith(CODE_SUFFIXES)):
            if not known and not self.is_settled(target):
                return  # a directory from elsewhere, such as the toolkit's headers, which goes to the build's own
            target = os.path.join(target, any_name)
        elif into:
            target = os.path.join(target, os.path.basename(source).replace("*", any_name))
        if not installed:
            self._change(os.path.dirname(target) if any_name in target else target)
        if target.endswith(cann.OPTIONS_FILE):
            self._write(target, self.text(source))
        else:
            written = Written(target, scope.span, scope.directory, None, source if known else None, installed)
            self._record.written[written] = None

    def _below(self, folder: str) -> Iterator[str]:
        for parent, folders, names in os.walk(folder):
            self._scope.spend(1 + (len(names) >> 2))
            folders.sort()
            yield from (os.path.join(parent, name) for name in sorted(names))

    def _glob(self, words: Sequence[str], recursive: bool) -> list[str]:
        """Raises ValueError where a build may find more than the checkout has."""
        found: list[str] = []
        base, folders, rest = "", not recursive, iter(words)
        for word in rest:
            if word == "RELATIVE":
                base = next(rest, "")
            elif word == "LIST_DIRECTORIES":
                folders = next(rest, "").upper() in TRUE
            elif word not in ("CONFIGURE_DEPENDS", "FOLLOW_SYMLINKS"):
                pattern = absolute(self._scope.directory, word)
                reached = os.path.dirname(pattern) + "/**" if recursive else pattern
                if not self.is_settled(pattern) or self._is_changed(reached) or (recursive and folders):
                    raise ValueError
                paths = self._matches(os.path.join(self._scope.directory, word), recursive)
                found += [path for path in paths if folders or not os.path.isdir(path)]
        if base:
            inside = base + "/"  # relpath() is slow
            found = [os.path.normpath(path) for path in found]
            found = [path[len(inside) :] if path.startswith(inside) else os.path.relpath(path, base) for path in found]
        self._record.listed.update(found)
        return sorted(set(found))

    def _matches(self, pattern: str, recursive: bool) -> list[str]:
        folder, name = os.path.split(pattern)
        parents = self._matches(folder, False) if _WILDCARD.search(folder, len(self._root)) else [folder]
        self._scope.spend(len(parents))
        if name.count("*") > 4 or not name or "[" in name or "//" in pattern:
            raise ValueError
        if recursive:
            below = (path for parent in parents for path in self._below(parent))
            return [path for path in below if fnmatch.fnmatchcase(os.path.basename(path), name)]
        return [f"{parent}/{each}" for parent in parents for each in fnmatch.filter(entries(self._tree, parent), name)]
