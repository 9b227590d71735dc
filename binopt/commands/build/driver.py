"""Build with an installed CANN: plan, copy, run the project's own build, and audit what it made."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...base.codes import RULES
from ...base.findings import BinoptError, Finding, Span, error
from ...pipeline.options import Settings
from ...pipeline.run import Progress
from ...read.project.toolkit import Toolkit, find_toolkit
from ..package.audit import audit
from .copier import Copier
from .guard import Guard
from .plan import Plan, make_plan
from .process import run_logged
from .project import Project
from .prove import compared, plan_unfolded, proof_findings
from .results import BuildResult, Run
from .scripts import Scripts, read_scripts
from .staging import include_paths, kernel_files, stage
from .verify import Built, compare, contradiction
from .workspace import Workspace

_PACKAGE_DIRECTORIES = ("build_out", "output", "build")
_JOB_DONE = re.compile(r"\[(\w+)\] Generating (\S+) Done")


def run_build(
    path: str,
    settings: Settings,
    *,
    output: str,
    toolkit: str | None,
    dry_run: bool,
    prove: bool = False,
    progress: Progress | None = None,
) -> BuildResult:
    """Compile the operators at `path`, with their suggestions applied, in the directory `output`.

    Raises BinoptError if no build can start. One that fails, or yields other binaries than predicted, is a finding.
    """
    found = None
    with contextlib.suppress(BinoptError) if dry_run else contextlib.nullcontext():
        found = find_toolkit(toolkit)
    plan = make_plan(path, settings, found.compiler if found else "asc_opc", progress)
    unfolded = plan_unfolded(plan, settings) if prove else replace(plan, targets=())
    workspace = Workspace(os.path.abspath(output))
    scripts = {project: read_scripts(project) for project in dict.fromkeys(target.project for target in plan.targets)}
    first, runs = (tuple(_runs(each, scripts, workspace)) for each in (unfolded, plan))
    findings, log = list(plan.findings), None

    if found and not dry_run and runs:
        for run in runs:  # refuse before an earlier build's output is cleared
            if run.project.kind == "bare":
                found.template()
                kernel_files(run.targets)
        sources = [source for target in plan.targets for source in (target.project.root, target.kernel) if source]
        builder = _Builder(found, workspace, Guard(workspace, found.environment(), sources), scripts, progress)
        builder.expect((*first, *runs))
        try:
            with workspace.claim(sources):
                first = tuple(builder.run(run, unfolded) for run in first)
                runs = tuple(builder.run(run, plan) for run in runs)
        except OSError as cause:
            place = Span(os.fsdecode(cause.filename or output))
            raise error("build-failed", f"cannot prepare the build: {cause.strerror or cause}", place) from None
        findings, log = [*findings, *builder.findings], workspace.log
    kept = (each for each in dict.fromkeys(findings) if RULES[each.code].stops or each.code not in settings.ignore)
    return BuildResult(tuple(kept), log, runs, first if prove else None, found, workspace.root)


def _runs(plan: Plan, scripts: Mapping[Project, Scripts], workspace: Workspace) -> Iterator[Run]:
    names: set[str] = set()
    for project, read in scripts.items():
        name = re.sub(r"[^A-Za-z0-9_-]", "_", os.path.basename(project.root)) or "project"
        while name in names:
            name += "_"
        names.add(name)
        copy = os.path.join(workspace.work, name + (".unfolded" if plan.unfolded else ""))
        own = [target for target in plan.targets if target.project == project]
        for step, members in project.steps([(target.path, target.soc) for target in own]) if own else ():
            yield Run(project, copy, step, tuple(own[index] for index in members), read.installs)


class _Builder:
    def __init__(
        self,
        toolkit: Toolkit,
        workspace: Workspace,
        guard: Guard,
        scripts: Mapping[Project, Scripts],
        progress: Progress | None,
    ) -> None:
        self._toolkit, self._workspace, self._guard, self._scripts = toolkit, workspace, guard, scripts
        self._progress, self._total, self._finished = progress, 0, 0
        self._waiting: set[tuple[str, str]] = set()  # the jobs of the current run
        self._unproven: set[tuple[str, str, str]] = set()  # the targets that `prove` has stopped
        self.findings: list[Finding] = []

    def expect(self, runs: Sequence[Run]) -> None:
        self._total = sum(len(_jobs(run)) for run in runs)

    def run(self, run: Run, plan: Plan) -> Run:
        """A package is not built if it would hold a fold that the build without folds speaks against."""
        self._waiting = _jobs(run)
        self._finished += len(self._waiting)
        known = len(self.findings)
        if self._unproven.isdisjoint(target.key for target in run.targets):
            try:
                run = replace(run, built=self._verify(run, self._compile(run, plan)))
            except BinoptError as failure:
                self.findings.append(failure.finding)
        if plan.unfolded and run.built:
            run = replace(run, targets=tuple(map(compared, run.targets, run.built)))
            self.findings += (finding for target in run.targets for finding in proof_findings(target))
        if plan.unfolded and any(finding.severity == "error" for finding in self.findings[known:]):
            self._unproven.update(target.key for target in run.targets)
        self._waiting = set()
        self._report(f"finished {os.path.basename(run.copy)}")
        return run

    def _compile(self, run: Run, plan: Plan) -> Finding | None:
        """Returns the first complaint of a build that ended well."""
        if not os.path.isdir(run.copy):
            self._report(f"copying {os.path.basename(run.project.root)}")
            targets = [target for target in plan.targets if target.project == run.project]
            copier = Copier({**plan.edits, **self._scripts[run.project].edits}, plan.unfolded)
            stage(run.project, targets, copier, self._toolkit, run.copy)
        environment = _with_includes(self._guard.start(), include_paths(run.project, run.targets))
        log = self._workspace.log
        try:
            complaints = [run_logged(each, run.copy, environment, log, self._report) for each in run.step.commands]
        finally:
            self.findings += self._guard.findings()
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
            self._progress(self._finished - len(self._waiting), self._total, line)


def _jobs(run: Run) -> set[tuple[str, str]]:
    return {(target.soc, job.name) for target in run.targets for job in target.jobs}


def _with_includes(environment: Mapping[str, str], paths: Sequence[str]) -> dict[str, str]:
    """CPATH reaches both the host's compiler and the NPU's, whichever way the project passes its options."""
    joined = os.pathsep.join(filter(None, (*paths, environment.get("CPATH"))))
    return {**environment, "CPATH": joined} if joined else dict(environment)
