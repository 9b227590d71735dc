"""What a build should yield: each operator's jobs, read back from the text that will be compiled."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...base.findings import Finding, Span, error
from ...base.wording import series
from ...evidence.source import find_kernel
from ...model import Basis, Operator, Param, SocConfig, without_queries
from ...pipeline.context import read_options
from ...pipeline.options import Settings
from ...pipeline.results import Suggestion
from ...pipeline.run import Progress, run_paths
from ...read.definitions.load import read_operators
from ...read.definitions.options import ReadOptions
from ...read.files.cache import SourceTree
from ...read.files.text import Text, decode, read_text
from ...read.project.generator import find_generator
from ...read.project.keymode import key_mode
from ...read.project.lists import find_build_list, read_build_list
from ...read.project.settings import config_of
from ...toolchain.build import Binary
from ...toolchain.buildlist import BuildList
from ...toolchain.table import Table, expand
from .jobs import compile_command, generated_jobs, listed_jobs
from .project import Project, find_project

DEFAULT_SOC = "ascend910b"  # CANN's own default, for an op.json


class Fold(NamedTuple):
    """Two jobs of a build without folds, of which the second is to serve the column of the first."""

    guest: Binary
    host: Binary
    basis: Basis
    confirmed: bool | None = None  # whether their objects are the same code; None if they were not compared


@dataclass(frozen=True)
class Target:
    """One operator on one SoC."""

    path: str  # of its definition or op.json
    op: Operator  # as it is built
    soc: str
    table: Table
    listing: BuildList | None  # the build list that decides, if any
    project: Project
    kernel: str | None
    include_paths: tuple[str, ...]
    binaries_now: int  # without the suggestion
    basis: Basis | None
    jobs: tuple[Binary, ...]
    compiler: str
    folds: tuple[Fold, ...] = ()  # only in a build without folds

    @property
    def key(self) -> tuple[str, str, str]:
        return self.path, self.op.name, self.soc

    @property
    def params(self) -> tuple[Param, ...]:
        return self.table.params

    def command(self, job: Binary) -> tuple[str, ...]:
        return compile_command(self.compiler, self.table, self.listing, job)


@dataclass(frozen=True)
class Plan:
    targets: tuple[Target, ...]
    edits: Mapping[str, bytes]  # the new contents of files, by real path
    findings: tuple[Finding, ...]
    unfolded: bool = False


def make_plan(path: str, settings: Settings, compiler: str, progress: Progress | None) -> Plan:
    """A build applies what `suggest --write` would write."""
    result = run_paths("suggest", [path], replace(settings, editing=True, needs_edits=True), progress)
    planner = _Planner(settings, compiler, {os.path.realpath(edit.path): edit.new for edit in result.edits})
    targets = tuple(planner.targets(result.suggestions))
    if result.suggestions and not targets:
        offered = series(dict.fromkeys(str(each.soc) for each in result.suggestions), joint="or")
        message = f"the project's ASCEND_COMPUTE_UNIT does not have {offered}, so there is nothing to build"
        raise error("bad-setting", message, Span(path), "choose a SoC with --soc, or change that variable")
    return Plan(targets, planner.edits, tuple(result.findings))


class _Planner:
    def __init__(self, settings: Settings, compiler: str, edits: Mapping[str, bytes]) -> None:
        self._settings, self._compiler, self.edits = settings, compiler, edits
        self._tree = SourceTree()
        self._operators: dict[str, dict[str, Operator]] = {}

    def targets(self, suggestions: list[Suggestion]) -> Iterator[Target]:
        for suggestion in suggestions:
            path = str(suggestion.path)
            options = read_options(self._tree, self._settings, config_of(self._tree, path))
            op = self._operator(path, options, suggestion.op)
            soc = suggestion.soc or (self._settings.soc or DEFAULT_SOC).lower()
            project = find_project(self._tree, path, has_definition=op.language == "cpp")
            if project.builds(soc, asked=self._settings.soc is not None):
                kernel = (
                    self._settings.kernel
                    or config_of(self._tree, path).operator(op.name).kernel
                    or find_kernel(op, soc, self._tree)
                )
                op = op if op.configs else replace(op, configs=[SocConfig(soc)])
                table, listing = self._source_of_jobs(op, soc, project)
                jobs = listed_jobs(listing) if listing else generated_jobs(table)
                applied = suggestion.edits == path or (suggestion.edits and project.kind == "library")
                now, basis = (suggestion.binaries_now, suggestion.basis) if applied else (len(jobs), None)
                paths = options.include_paths
                yield Target(path, op, soc, table, listing, project, kernel, paths, now, basis, jobs, self._compiler)

    def _operator(self, path: str, options: ReadOptions, name: str) -> Operator:
        if path not in self._operators:
            self._operators[path] = {op.name: op for op in read_operators(self._text(path), options).operators}
        return self._operators[path][name]

    def _text(self, path: str) -> Text:
        edited = self.edits.get(os.path.realpath(path))
        return read_text(path) if edited is None else decode(path, edited)

    def _source_of_jobs(self, op: Operator, soc: str, project: Project) -> tuple[Table, BuildList | None]:
        generator = find_generator(self._tree, op)
        by_list = project.kind == "library" and generator.reads_lists
        table = expand(without_queries(op) if by_list or generator.outdated else op, soc)
        if by_list and (path := find_build_list(self._tree, op, soc)):
            return table, read_build_list(self._text(path), table, key_mode(self._tree, path, op, soc))
        return table, None
