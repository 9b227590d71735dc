"""Build with an installed CANN: plan, copy, run the project's own build, and audit what it made."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...base.findings import BinoptError, Finding, Span, error
from ..audit import audit
from ..many_files import Progress
from ..settings import Settings
from .plan import Plan, Target, make_plan
from .process import run_logged
from .project import Project, Step
from .staging import include_paths, kernel_files, stage
from .toolkit import Toolkit, find_toolkit
from .verify import Built, compare, contradiction
from .workspace import Copier, Workspace

_PACKAGE_DIRECTORIES = ("build_out", "output", "build")
_JOB_DONE = re.compile(r"\[(\w+)\] Generating (\S+) Done")


@dataclass(frozen=True)
class Run:
    """One package's build."""

    project: Project
    copy: str  # the directory in which it runs
    step: Step
    targets: tuple[Target, ...]
    built: tuple[Built, ...] = ()  # per target; none in a dry run, or if the build failed


@dataclass(frozen=True)
class BuildResult:
    runs: tuple[Run, ...]
    findings: tuple[Finding, ...]
    log: str | None  # None if nothing was run


def build(
    path: str, settings: Settings, *, output: str, toolkit: str | None, dry_run: bool, progress: Progress | None = None
) -> BuildResult:
    """Compile the operators at `path`, with their suggestions applied, in the directory `output`.

    Raises BinoptError if no build can start. One that fails, or yields other binaries than predicted, is a finding.
    """
    found = None
    with contextlib.suppress(BinoptError) if dry_run else contextlib.nullcontext():
        found = find_toolkit(toolkit)
    plan = make_plan(path, settings, found.compiler if found else "asc_opc", progress)
    workspace = Workspace(os.path.abspath(output))
    runs = tuple(_runs(plan.targets, workspace))
    if dry_run or not found or not runs:
        return BuildResult(runs, plan.findings, None)

    for run in runs:  # refuse before an earlier build's output is cleared
        if run.project.kind == "bare":
            found.template()
            kernel_files(run.targets)
    builder = _Builder(plan, found, workspace, progress)
    sources = [source for target in plan.targets for source in (target.project.root, target.kernel) if source]
    try:
        with workspace.claim(sources):
            runs = tuple(map(builder.run, runs))
    except OSError as cause:
        place = Span(os.fsdecode(cause.filename or output))
        raise error("build-failed", f"cannot prepare the build: {cause.strerror or cause}", place) from None
    return BuildResult(runs, (*plan.findings, *builder.findings), workspace.log)


def _runs(targets: Sequence[Target], workspace: Workspace) -> Iterator[Run]:
    projects: dict[Project, list[Target]] = {}
    for target in targets:
        projects.setdefault(target.project, []).append(target)
    names: set[str] = set()
    for project, own in projects.items():
        name = re.sub(r"[^A-Za-z0-9_-]", "_", os.path.basename(project.root)) or "project"
        while name in names:
            name += "_"
        names.add(name)
        for step, members in project.steps([(target.path, target.soc) for target in own]):
            yield Run(project, os.path.join(workspace.work, name), step, tuple(own[index] for index in members))


class _Builder:
    def __init__(self, plan: Plan, toolkit: Toolkit, workspace: Workspace, progress: Progress | None) -> None:
        self._plan, self._toolkit, self._workspace, self._progress = plan, toolkit, workspace, progress
        self._environment = toolkit.environment()
        self._waiting = {(target.soc, job.name) for target in plan.targets for job in target.jobs}
        self._total = len(self._waiting)
        self.findings: list[Finding] = []

    def run(self, run: Run) -> Run:
        try:
            run = replace(run, built=self._verify(run, self._compile(run)))
        except BinoptError as failure:
            self.findings.append(failure.finding)
        self._waiting -= {(target.soc, job.name) for target in run.targets for job in target.jobs}
        self._report(f"finished {os.path.basename(run.copy)}")
        return run

    def _compile(self, run: Run) -> Finding | None:
        """Returns the first complaint of a build that ended well."""
        if not os.path.isdir(run.copy):
            self._report(f"copying {os.path.basename(run.project.root)}")
            targets = [target for target in self._plan.targets if target.project == run.project]
            stage(run.project, targets, Copier(self._plan.edits), self._toolkit, run.copy)
        environment = _with_includes(self._environment, include_paths(run.project, run.targets))
        log = self._workspace.log
        complaints = [run_logged(command, run.copy, environment, log, self._report) for command in run.step.commands]
        return next(filter(None, complaints), None)

    def _verify(self, run: Run, complaint: Finding | None) -> tuple[Built, ...]:
        package = self._collect(run)
        try:
            result = audit(package)
            operators = result.operators
            self.findings += result.findings
        except BinoptError as failure:
            if failure.finding.code != "not-an-operator":
                raise
            operators = ()
        built = tuple(compare(target, package, operators) for target in run.targets)
        if complaint and any(each.missing for each in built):  # CANN's build.sh goes on after a compile has failed
            raise BinoptError(complaint)
        wrong = (contradiction(target, each, self._workspace.log) for target, each in zip(run.targets, built))
        self.findings += filter(None, wrong)
        return built

    def _collect(self, run: Run) -> str:
        """Move the installer out of the next run's way. A project that makes none is audited where it lies."""
        folders = filter(os.path.isdir, (os.path.join(run.copy, name) for name in _PACKAGE_DIRECTORIES))
        paths = (os.path.join(folder, name) for folder in folders for name in sorted(os.listdir(folder)))
        installers = [path for path in paths if path.endswith(".run") and os.path.isfile(path)]
        if not installers:
            return run.copy
        home = os.path.join(self._workspace.packages, os.path.basename(run.copy), run.step.label)
        os.makedirs(home, exist_ok=True)
        moved = [shutil.move(path, os.path.join(home, os.path.basename(path))) for path in installers]
        return str(moved[0])

    def _report(self, line: str) -> None:
        if done := _JOB_DONE.search(line):
            self._waiting.discard((done[1], done[2]))
        if self._progress:
            self._progress(self._total - len(self._waiting), self._total, line)


def _with_includes(environment: Mapping[str, str], paths: Sequence[str]) -> dict[str, str]:
    """CPATH reaches both the host's compiler and the NPU's, whichever way the project passes its options."""
    joined = os.pathsep.join(filter(None, (*paths, environment.get("CPATH"))))
    return {**environment, "CPATH": joined} if joined else dict(environment)
