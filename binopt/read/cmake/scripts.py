"""Finding and running the files of include(), find_package() and add_subdirectory()."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial

from ...base.findings import BinoptError
from ...base.paths import is_within
from ..files.cache import SourceTree
from ..files.folders import absent_submodules, entries
from ..files.text import read_text
from . import cann
from .flow import Flow
from .record import Record, Written
from .surroundings import is_toolkit_path
from .syntax import Command, parse, read_script
from .values import MARK, absolute, causes, split

_HOOKS = ("CMAKE_TOOLCHAIN_FILE", "CMAKE_PROJECT_INCLUDE_BEFORE", "CMAKE_PROJECT_INCLUDE")


class Scripts:
    def __init__(self, tree: SourceTree, root: str, flow: Flow, record: Record) -> None:
        self._tree, self._root, self._flow, self._record = tree, root, flow, record
        self._scope = flow.scope

    def absolute(self, path: str) -> str:
        return absolute(self._scope.directory, path)

    def run_directory(self, folder: str) -> None:
        """project() includes the files that some variables name; here they run before the root's file."""
        for name in _HOOKS if folder == self._root else ():
            for path in filter(None, self._scope.values(name) if self._scope.is_set(name) else ()):
                self._flow.perhaps(partial(self._include, path, optional=False))
        self._run_file(os.path.join(folder, "CMakeLists.txt"))

    def is_directory_to_enter(self, folder: str) -> bool:
        path = os.path.join(folder, "CMakeLists.txt")
        if not os.path.lexists(path):  # CMake would stop, unless the build provides it
            is_usual = cann.USUAL_PART.fullmatch(os.path.basename(folder))
            is_lost = self._flow.certain and not is_usual and not entries(self._tree, folder)
            if is_lost or not self._flow.disk.is_settled(folder) or self._flow.disk.versions(path):
                self._absent(folder, "directory")
            return False
        if any(map(cann.TEST_DIRECTORY.fullmatch, folder.removeprefix(self._root).split("/"))):
            return os.path.isfile(path) and any(name in read_text(path).text for name in cann.KERNEL_COMMANDS)
        return True

    def include(self, command: Command) -> bool:
        ways = dict.fromkeys((way[0], "OPTIONAL" in way) for way in self._scope.ways(command) if way)
        return self._flow.one_of([partial(self._include, *way) for way in ways]) if ways else True

    def guard(self, command: Command) -> bool:
        scope = self._scope
        key, table = f"GUARD{{{command.span.path}}}", scope.shared if command.tokens else scope.variables
        leave = partial(self._flow.leave, Command("return", "", command.span, False))
        seen = table.get(key, ())
        if seen == ("1",) and "DIRECTORY" not in command.text:
            return leave()
        if seen:
            self._flow.perhaps(leave)
        scope.write(table, key, ("1",))
        return True

    def find_package(self, command: Command) -> bool:
        """A package that is not in the project is taken to pass no options to kernels."""
        for name, *rest in filter(None, self._scope.ways(command)):
            files = (f"Find{name}.cmake", f"{name}Config.cmake", f"{name.lower()}-config.cmake")
            places = [*self._paths("CMAKE_MODULE_PATH"), *self._paths(f"{name}_DIR"), *self._paths("CMAKE_PREFIX_PATH")]
            places += [self.absolute(word) for word in rest if "/" in word or os.path.isdir(self.absolute(word))]
            inside = [place for place in places if place.startswith(self._root)]
            found = _existing([*inside, *(f"{place}/cmake" for place in inside)], files)
            for path in found:
                self._flow.perhaps(partial(self._run_file, path))
            if not found:
                self._record.trust(command.span, "packages from outside the project pass no kernel options")
        return True

    def _paths(self, variable: str) -> list[str]:
        values = self._scope.values(variable) if self._scope.is_set(variable) else ()
        return list(dict.fromkeys(self.absolute(path) for value in values for path in split(value or "")))

    def _include(self, name: str, optional: bool) -> bool:
        flow, path = self._flow, self.absolute(name)
        if not os.path.isabs(name) and (modules := _existing(self._paths("CMAKE_MODULE_PATH"), [f"{name}.cmake"])):
            return flow.one_of([partial(self._run_file, module) for module in modules])
        if versions := flow.disk.versions(path) if MARK not in path else ():
            return self._run_generated(path, versions)
        if os.path.isfile(path):
            return self._run_file(path)
        if not cann.MODULE.fullmatch(name) and not (optional and flow.disk.is_settled(path)):
            self._absent(path, "file")
        return True

    def _absent(self, path: str, what: str) -> None:
        span, cause = self._scope.span, next(iter(causes(path)), None)
        if is_toolkit_path(path, self._root):
            self._record.trust(span, "CANN's own CMake code passes no kernel options")
        elif cause and cause.setting:
            self._record.trust(span, f"{cause.variable} has a value that the project gives it")
        elif cause:
            self._doubt(f"the name of this CMake {what} is not known, since {cause.reason}")
        else:
            in_module = any(is_within(path, module) for module in absent_submodules(self._tree, self._root))
            place = "in a submodule that is not checked out" if in_module else "not there"
            self._doubt(f"the CMake {what} {os.path.relpath(path, self._root)} is {place}")

    def _doubt(self, reason: str) -> None:
        self._record.doubt(self._scope.span, reason, self._scope.directory)

    def _run_generated(self, path: str, versions: Sequence[Written]) -> bool:
        """Any of the texts may be in the file, each any number of times."""
        flow, steps = self._flow, []
        for version in versions:
            if version.source:
                steps.append(partial(self._run_file, version.source, path))
            elif version.text is None:
                self._doubt(f"the build writes {os.path.basename(path)}, with a text that is not known")
            else:
                self._scope.spend(len(version.text) >> 4)
                commands = parse("\n" * ((version.span.line or 1) - 1) + version.text, version.span.path)
                steps.append(partial(self._run, commands, path))
        if os.path.isfile(path):
            steps.append(partial(self._run_file, path))
        return not steps or (steps[0]() if len(steps) == 1 else flow.repeat(partial(flow.one_of, steps)))

    def _run_file(self, path: str, shown_as: str | None = None) -> bool:
        self._record.read(self._scope.directory, path)
        try:
            commands = read_script(self._tree, path)
        except BinoptError as failure:
            self._scope.span = failure.finding.span or self._scope.span
            self._doubt(failure.finding.message)
            return True
        return self._run(commands, shown_as or path)

    def _run(self, commands: Sequence[Command], path: str) -> bool:
        scope = self._scope
        own = {"CMAKE_CURRENT_LIST_FILE": (path,), "CMAKE_CURRENT_LIST_DIR": (os.path.dirname(path),)}
        before, macro = {name: scope.variables.get(name, value) for name, value in own.items()}, scope.macro
        scope.variables |= own
        scope.macro = {}
        self._flow.until("return", partial(self._flow.run, commands))
        scope.variables |= before
        scope.macro = macro
        return True


def _existing(folders: Sequence[str], names: Sequence[str]) -> list[str]:
    paths = (os.path.join(folder, name) for folder in folders for name in names)
    return list(filter(os.path.isfile, dict.fromkeys(paths)))
