"""From the paths of a command line to the files whose operators are worked on."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...base.findings import Finding, error
from ...read.files.cache import SourceTree
from ...read.files.index import scan_ahead
from ...read.files.layout import named_folders
from ...read.files.text import STANDARD_INPUT, read_standard_input
from ...read.project.discovery import Found, absolute_folder, discover, identity
from ..one_file import Command, Task
from ..options import Settings


@dataclass
class Tasks:
    """A file that is named twice, or through a link, is worked on once."""

    first: dict[object, Task] = field(default_factory=dict)  # named files, and definitions
    prototypes: dict[object, Task] = field(
        default_factory=dict
    )  # those that were found: definitions may supersede them
    findings: list[Finding] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)  # those of which every operator is read
    partial: bool = False  # only the operators that some files reach, so an option may rightly fit none of them

    def add_named(self, tree: SourceTree, path: str) -> None:
        self.first[identity(tree, path)] = Task(path, named=True)

    def add_found(self, tree: SourceTree, found: Found) -> None:
        self.findings += found.findings
        for tasks, files in ((self.first, found.definitions), (self.prototypes, found.prototypes)):
            for file in files:
                tasks.setdefault(identity(tree, file), Task(file, named=False))


def find_tasks(tree: SourceTree, command: Command, paths: Sequence[str], settings: Settings) -> Tasks:
    tasks, others = Tasks(partial=settings.skip_unrelated), []
    named_folders(tree).update(os.path.abspath(path) for path in paths if os.path.isdir(path))
    for path in paths:
        if path == "-":
            if settings.record or settings.since is not None:
                raise error("bad-setting", "--record and --since need files, not standard input")
            if path not in tasks.first:
                tasks.first[path] = Task(STANDARD_INPUT, named=True, source=read_standard_input())
        elif os.path.isdir(path):
            tasks.folders.append(path)
            scan_ahead(tree, absolute_folder(path), settings.jobs)
            tasks.add_found(tree, discover(tree, path, settings.exclude))
        elif command == "check" and _may_be_a_dependency(path, settings):
            others.append(path)
        else:
            tasks.add_named(tree, path)
    if others:
        _add_dependents(tree, tasks, others, settings)
    return tasks


def _may_be_a_dependency(path: str, settings: Settings) -> bool:
    from .dependents import holds_operators

    return "\0" not in path and (settings.skip_unrelated or (os.path.isfile(path) and not holds_operators(path)))


def _add_dependents(tree: SourceTree, tasks: Tasks, paths: Sequence[str], settings: Settings) -> None:
    from .dependents import dependents

    found = dependents(tree, [os.path.abspath(path) for path in paths], settings)
    tasks.add_found(tree, found)
    if not any(found) and not settings.skip_unrelated:
        for path in paths:
            tasks.add_named(tree, path)  # its reader says what the file is
