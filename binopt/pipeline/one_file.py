"""The work on one input file. It runs in any process, and returns plain values."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..base.findings import BinoptError, Finding
from ..base.wording import plain_name
from ..evidence.compiled import no_proof
from ..evidence.declared import tensor_names
from ..model import Operator
from ..read.definitions.load import read_operators
from ..read.files.cache import SourceTree
from ..read.files.text import Text, read_text
from ..read.project.config import Config
from ..read.project.settings import config_of
from ..toolchain.table import socs
from .compiling import stop_on_failure, unrecorded
from .context import OperatorContext, read_options
from .kernel_code import with_kernel_code
from .options import Settings
from .results import RunResult, Seen
from .suppress import suppress

if TYPE_CHECKING:
    from ..evidence.objects import Objects


Command = Literal["read", "check", "suggest"]


class Task(NamedTuple):
    path: str
    named: bool  # by the user, rather than found in a directory
    superseded: Collection[str] = ()  # operators of a prototype that a definition describes as well
    source: Text | None = None  # if it is not to be read from the path


class _File(NamedTuple):
    result: RunResult
    source: Text | None = None  # None if it cannot be read
    config: Config | None = None
    contexts: Sequence[OperatorContext] = ()


@dataclass(frozen=True)
class Worker:
    command: Command
    settings: Settings
    objects: Objects | None
    tree: SourceTree

    def __call__(self, tasks: Sequence[Task]) -> list[RunResult]:
        """Each step is taken for all files before the next. Code that stays in the processor's cache is faster."""
        files = [self._open(task) for task in tasks]
        contexts = [context for file in files for context in file.contexts]
        for context in contexts:
            with contextlib.suppress(BinoptError):  # it is raised again where it is needed
                _ = context.builds
        if self.command == "suggest":
            for context in contexts:
                with contextlib.suppress(BinoptError):
                    _ = context.routes
        for file in files:
            self._work_on(file.contexts, file.source, file.result)
            if file.source and file.config:
                suppress(file.result, file.source, file.config, self.settings)
        return [file.result for file in files]

    def operators(self, operators: Sequence[Operator], source: Text | None) -> RunResult:
        """Those of one file."""
        result = RunResult()
        self._work_on(self._contexts(operators, result), source, result)
        return result

    def _open(self, task: Task) -> _File:
        try:
            source, config = task.source or read_text(task.path), config_of(self.tree, task.path)
        except BinoptError as failure:
            return _File(RunResult(findings=[failure.finding]))
        loaded = read_operators(source, read_options(self.tree, self.settings, config))
        result = RunResult()
        result.seen += (Seen(task.path, finding.op) for finding in loaded.findings if finding.op)
        result.findings += (
            finding
            for finding in loaded.findings
            if (task.named or finding.code != "not-an-operator") and self._wants(finding.op, task)
        )
        selected = []
        for op in loaded.operators:
            if task.named and not op.on_ai_core:
                message = "the operator has no AI Core config and runs on a CPU, so it has no binaries to check"
                result.findings.append(Finding("cpu-operator", message, op.span, op=op.name))
            is_selected = self._wants(op.name, task) and self.has_soc(op) and op.on_ai_core
            result.seen.append(Seen(task.path, op.name, tuple(socs(op)), tuple(tensor_names(op)), is_selected))
            if is_selected:
                selected.append(op)
        return _File(result, source, config, self._contexts(selected, result))

    def _contexts(self, operators: Sequence[Operator], result: RunResult) -> list[OperatorContext]:
        if self.command == "read":
            result.operators += operators
            return []
        contexts = []
        for op in operators:
            try:
                contexts.append(OperatorContext(self.tree, op, self.settings, self.objects))
            except BinoptError as failure:
                result.findings.append(replace(failure.finding, op=op.name))
        return contexts

    def _work_on(self, contexts: Sequence[OperatorContext], source: Text | None, result: RunResult) -> None:
        if self.command == "suggest":
            from .suggest import suggest_operators

            result.add(suggest_operators(contexts, source))
        else:
            for context in contexts:
                try:
                    result.add(self._check(context))
                except BinoptError as failure:
                    result.findings.append(replace(failure.finding, op=context.op.name))
        for context in contexts:
            result.findings = with_kernel_code(result.findings, context)
        stop_on_failure(result.findings, self.settings)

    def _check(self, context: OperatorContext) -> RunResult:
        from .check.operator import check_operator

        op, checked = context.op, check_operator(context)
        result = RunResult(checked=list(checked.tables), findings=list(checked.findings))
        if self.settings.compile:
            needed = any("compiled" in table._folds.values() for table in checked.tables)
            result.proofs += context.proofs() if needed else [no_proof(self.tree, op, t.soc) for t in checked.tables]
            result.findings += unrecorded(context.proofs(), op.name) if needed and not self.settings.record else ()
        else:
            result.proofs += context.proofs()
        return result

    def _wants(self, name: str | None, task: Task) -> bool:
        only = self.settings.op
        return name is None or (name not in task.superseded and (not only or plain_name(name) in map(plain_name, only)))

    def has_soc(self, op: Operator) -> bool:
        return any(map(self.settings.wants, socs(op)))
