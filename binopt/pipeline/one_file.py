"""The work on one input file. It runs in any process, and returns plain values."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..base.findings import BinoptError, Finding
from ..base.stages import Staged, in_step
from ..base.wording import plain_name
from ..evidence.compiled import no_proof
from ..evidence.declared import tensor_names
from ..model import Operator
from ..read.definitions.load import read_operators
from ..read.files.cache import SourceTree
from ..read.files.text import Text, read_text
from ..read.project.settings import config_of
from ..toolchain.table import socs
from .compiling import unrecorded
from .context import OperatorContext, read_options
from .options import Settings
from .results import RunResult, Seen
from .suppress import suppress

if TYPE_CHECKING:
    from ..evidence.objects import Objects
    from .propose import Change


Command = Literal["read", "check", "suggest"]


class Task(NamedTuple):
    path: str
    named: bool  # by the user, rather than found in a directory
    superseded: Collection[str] = ()  # operators of a prototype that a definition describes as well
    source: Text | None = None  # if it is not to be read from the path


@dataclass(frozen=True)
class Worker:
    command: Command
    settings: Settings
    objects: Objects | None
    tree: SourceTree

    def __call__(self, tasks: Sequence[Task]) -> list[RunResult]:
        return in_step(map(self._file, tasks))

    def _file(self, task: Task) -> Staged[RunResult]:
        try:
            source, config = task.source or read_text(task.path), config_of(self.tree, task.path)
        except BinoptError as failure:
            return RunResult(findings=[failure.finding])
        options = read_options(self.tree, self.settings, config)
        loaded = read_operators(source, options)
        yield
        result = RunResult()
        result.seen += (Seen(task.path, finding.op) for finding in loaded.findings if finding.op)
        result.findings += (
            finding
            for finding in loaded.findings
            if (task.named or finding.code != "not-an-operator") and self._wants(finding.op, task)
        )
        changes: list[Change] = []
        for op in loaded.operators:
            if task.named and not op.on_ai_core:
                message = "the operator has no AI Core config and runs on a CPU, so it has no binaries to check"
                result.findings.append(Finding("cpu-operator", message, op.span, op=op.name))
            selected = self._wants(op.name, task) and self.has_soc(op) and op.on_ai_core
            vetoes = [t.name for t in (*op.inputs, *op.outputs) if "none" in map(str.lower, t.share)]
            overruled = tuple(vetoes) if op.name in task.superseded else ()
            result.seen.append(Seen(task.path, op.name, tuple(socs(op)), tuple(tensor_names(op)), selected, overruled))
            changes += (yield from self.operator(op, result)) if selected else ()
        if self.command == "suggest":
            from . import gate as writing

            made = writing.make_edits(source, changes, options, self.settings, result)
            writing.mark_edits(made, self.settings, result)
            result.findings = result.findings if task.named else writing.refusals_as_notes(result.findings)
        suppress(result, source, config, self.settings)
        return result

    def operator(self, op: Operator, result: RunResult) -> Staged[list[Change]]:
        """Add one operator's results, and return the changes that may be written."""
        if self.command == "read":
            result.operators.append(op)
            return []
        try:
            context = OperatorContext(self.tree, op, self.settings, self.objects)
            if self.command == "suggest":
                from .gate import propose

                return (yield from propose(context, result))
            from .check.operator import check_operator

            checked = check_operator(context)
            result.checked += checked.tables
            result.findings += checked.findings
            if self.settings.compile:
                needed = any("compiled" in table._folds.values() for table in checked.tables)
                result.proofs += (
                    context.proofs() if needed else [no_proof(self.tree, op, t.soc) for t in checked.tables]
                )
                result.findings += unrecorded(context.proofs(), op.name) if needed and not self.settings.record else ()
        except BinoptError as failure:
            result.findings.append(replace(failure.finding, op=op.name))
        return []

    def _wants(self, name: str | None, task: Task) -> bool:
        only = self.settings.op
        return name is None or (name not in task.superseded and (not only or plain_name(name) in map(plain_name, only)))

    def has_soc(self, op: Operator) -> bool:
        return any(map(self.settings.wants, socs(op)))
