"""The operators that depend on given files. To miss one is worse than to name one too many."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from ...base.findings import BinoptError
from ...base.paths import is_within, shown
from ...base.wording import plain_name
from ...read.files.cache import SourceTree
from ...read.files.includers import COMPILED, Includers, content, is_cmake
from ...read.files.index import HEADER_SUFFIXES, HOST_DIRECTORIES, search_root
from ...read.files.layout import is_library
from ...read.project.config import Config
from ...read.project.discovery import Found, discover
from ...read.project.settings import config_for, is_settings_file
from ..options import Settings

_PROSE = (".md", ".rst", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf")
_OF_THE_BUILD = ("presets.json", "ascendc_config.json", "impl_mode.ini", "build.sh", ".gitmodules", "param_build.py")
_SCRIPTS = (".sh", ".py", ".mk", "makefile")
_NOT_BUILT = re.compile(r"/(?:tests?|docs?|examples?)/")
_OPERATOR = re.compile(rb"OP_ADD\b|\bOpDef\b|\.\s*DataType(?:List)?\s*\(\s*\{")
_NAMED = re.compile(
    rb'(?:LAUNCHER_LIST_AICORE|AiCoreKernelLauncher|OP_TYPE_REGISTER|REGISTER_OP_AICORE_CONFIG)\s*\(\s*(\w+)|"op"\s*:\s*"(\w+)'
)


def is_build_file(path: str) -> bool:
    """A script counts if it may define a macro."""
    name = os.path.basename(path).lower()
    return is_cmake(name) or name.endswith(_OF_THE_BUILD) or (name.endswith(_SCRIPTS) and b"-D" in content(path))


def reaches_others(tree: SourceTree, path: str) -> bool:
    """Whether this is a CMakeLists.txt with a command that may affect other directories."""
    from ...read.cmake.survey import keeps_to_itself

    return os.path.basename(path) == "CMakeLists.txt" and not keeps_to_itself(tree, os.path.dirname(path))


def holds_operators(path: str) -> bool:
    """Whether the file itself seems meant to define an operator, be it valid or not."""
    name = os.path.basename(path).lower()
    if name == "op.json" or name.endswith("_def.cpp"):
        return True
    if name.endswith((*_PROSE, "_binary.json")) or is_build_file(path) or is_settings_file(name):
        return False
    data = content(path)
    if name.endswith(HEADER_SUFFIXES):
        return re.search(rb"^\s*OP_ADD\b", data, re.M) is not None
    return b"put_desc" in data.lower() if name.endswith(".json") else _OPERATOR.search(data) is not None


def owner(path: str) -> str | None:
    """The operator's directory that an absolute path lies in. The file need not exist."""
    folder = os.path.dirname(path)
    while os.path.basename(folder):
        if any(os.path.isdir(os.path.join(folder, part)) for part in (*HOST_DIRECTORIES, "op_kernel")):
            return folder
        if is_library(folder) or os.path.exists(os.path.join(folder, ".git")):
            break
        folder = os.path.dirname(folder)
    return None


def root_around(tree: SourceTree, folder: str) -> str:
    """The directory in which users of the files in `folder` are looked for."""
    return search_root(tree, os.path.join(owner(os.path.join(folder, "_")) or folder, "_"))


class Dependents:
    """Searches below `roots`, and finds only operators that a run on one of them would read. Paths are absolute."""

    def __init__(self, tree: SourceTree, roots: Collection[str], settings: Settings) -> None:
        self._tree, self._roots, self._settings = tree, roots, settings
        self._given = Config(os.path.abspath("binopt.toml"), exclude=settings.exclude)
        self._discovered: dict[str, Found] = {}
        self._index: Includers | None = None

    @property
    def index(self) -> Includers:
        if self._index is None:
            configured = (path for root in self._roots for path in self._config(root).include_paths)
            headers = map(os.path.abspath, (*self._settings.include_paths, *configured))
            self._index = Includers(dict.fromkeys((*self._roots, *headers)))
        return self._index

    def of(self, paths: Iterable[str]) -> Found:
        changed = {path for path in paths if not path.lower().endswith(_PROSE)}
        reached = self.index.leading_to(changed) if changed else set()
        files = {each for path in reached for each in self._users(path, path in changed)}
        files.update(self._with_named_kernel(reached))
        wanted = [shown(path) for path in sorted(files) if path in self.index.files and not self._is_excluded(path)]
        findings = [
            finding
            for found in self._discovered.values()
            for finding in found.findings
            if finding.code == "bad-setting" or os.path.abspath(finding.path or "") in reached
        ]
        definitions = [path for path in wanted if not path.lower().endswith(".json")]
        return Found(definitions, [path for path in wanted if path.lower().endswith(".json")], findings)

    def needed_by(self, operators: Iterable[str]) -> set[str]:
        """The other way round: the code that a check of these operators' files may read, and the project's CMake."""
        files = set(operators)
        homes = set(map(owner, files))
        owners = {folder: owner(os.path.join(folder, "_")) for folder in set(map(os.path.dirname, self.index.files))}
        for path in self.index.files:
            home = owners[os.path.dirname(path)]
            is_own = home is not None and home in homes and (is_cmake(path) or "op_kernel" in path)
            if is_own or (is_cmake(path) and (home is None or reaches_others(self._tree, path))):
                files.add(path)
        return self.index.included_by(files)

    def has_operators(self) -> bool:
        return any(path.endswith(("_def.cpp", "op.json")) for path in self.index.files) or any(
            map(self._below, self._roots)
        )

    def _users(self, path: str, is_changed: bool) -> Iterator[str]:
        """The operators that a file bears on because of where it lies, or of the operators that it names."""
        name, folder, home = os.path.basename(path).lower(), os.path.dirname(path), owner(path)
        if is_settings_file(name) or name == "binopt.lock":
            yield from self._below(folder)
        elif home and _NOT_BUILT.match(path[len(home) :]) and not holds_operators(path):
            return
        elif home and not is_build_file(path):
            yield from (each for each in self._below(home) or self._below(self._root_of(path)) if owner(each) == home)
        elif is_build_file(path):
            yield from self._built_with(path, home, is_changed)
        if name.endswith((*COMPILED, ".json")) and holds_operators(path):
            yield from {path}.intersection(self._below(folder))
        if is_changed and name.endswith((*COMPILED, *HEADER_SUFFIXES, ".json")):
            names = {b"".join(groups).decode() for groups in _NAMED.findall(content(path))}
            if others := [each for each in names if plain_name(each) != plain_name(os.path.basename(home or ""))]:
                yield from self._naming(others, self._root_of(path))

    def _built_with(self, path: str, home: str | None, is_changed: bool) -> list[str]:
        """A CMake file that only names a changed file passes it on to its own operators, or to `ALL`."""
        is_local = os.path.basename(path) == "CMakeLists.txt" or (home is not None and is_cmake(path))
        is_wide = not is_local or (reaches_others(self._tree, path) and (is_changed or b"ALL" in content(path)))
        if is_wide and (path in self.index.files or not os.path.lexists(path)):
            return self._below(self._root_of(path))
        return self._below(home or os.path.dirname(path)) if is_local else []

    def _with_named_kernel(self, reached: Collection[str]) -> Iterator[str]:
        for folder in {
            os.path.dirname(path) for path in (self.index.files if reached else ()) if is_settings_file(path)
        }:
            if names := [name for name, entry in self._config(folder).operators.items() if entry.kernel in reached]:
                yield from self._naming(names, folder)

    def _naming(self, names: Sequence[str], folder: str) -> Iterator[str]:
        """The operators' files that have one of the names in them, as a type or in the spelling of a directory."""
        plain = "|".join(re.escape(plain_name(name)) for name in names)
        pattern = re.compile(rf"\b(?:{plain})\b".encode())
        return (path for path in self._below(folder) if pattern.search(content(path).lower().replace(b"_", b"")))

    def _below(self, folder: str) -> list[str]:
        if not os.path.isdir(folder):
            return []
        if folder not in self._discovered:
            self._discovered[folder] = discover(self._tree, folder, self._settings.exclude)
        return [*self._discovered[folder].definitions, *self._discovered[folder].prototypes]

    def _root_of(self, path: str) -> str:
        return min((root for root in self._roots if is_within(path, root)), key=len, default=os.path.dirname(path))

    def _is_excluded(self, path: str) -> bool:
        """`discover` has looked at the file, but not at all the directories above it."""
        root = self._root_of(path)
        while len(path := os.path.dirname(path)) > len(root):
            if self._given.excludes(path) or self._config(os.path.dirname(path)).excludes(path):
                return True
        return False

    def _config(self, folder: str) -> Config:
        with contextlib.suppress(BinoptError):  # reported for each operator that it concerns
            return config_for(self._tree, folder)
        return Config()
