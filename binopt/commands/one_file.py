"""The work on one input file. It runs in any process, and returns plain values."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..base.findings import BinoptError, Finding
from ..base.wording import plain_name
from ..evidence.declared import tensor_names
from ..model import Operator, Query
from ..read.files import is_cpp, read_operators
from ..read.project.config import Config
from ..read.text import Text, read_text
from ..rewrite.files import Edit
from ..toolchain.table import socs
from .context import OperatorContext, config_of
from .results import CheckedTable, Suggestion
from .settings import Settings
from .suppress import unsuppressed

if TYPE_CHECKING:
    from ..evidence.objects import Objects


Command = Literal["read", "check", "suggest"]


class Task(NamedTuple):
    path: str
    named: bool  # by the user, rather than found in a directory
    superseded: Collection[str] = ()  # operators of a prototype that a definition describes as well


class Seen(NamedTuple):
    """An operator that a file holds, whether or not it was selected."""

    path: str
    name: str
    socs: tuple[str | None, ...] = ()
    tensors: tuple[str, ...] = ()
    selected: bool = False
    overruled_vetoes: tuple[str, ...] = ()  # the tensors with `none` in a prototype that a definition supersedes


@dataclass
class RunResult:
    operators: list[Operator] = field(default_factory=list)
    checked: list[CheckedTable] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    seen: list[Seen] = field(default_factory=list)
    configs: list[Config] = field(default_factory=list)  # those with settings for operators


@dataclass(frozen=True)
class Worker:
    command: Command
    settings: Settings
    objects: Objects | None

    def __call__(self, task: Task) -> RunResult:
        result = RunResult()
        try:
            source, config = read_text(task.path), config_of(task.path)
        except BinoptError as failure:
            return RunResult(findings=[failure.finding])
        result.configs += [config] if config.operators else []
        include_paths = (*self.settings.include_paths, *config.include_paths)
        loaded = read_operators(source, include_paths)
        result.seen += (Seen(task.path, finding.op) for finding in loaded.findings if finding.op)
        result.findings += (
            finding
            for finding in loaded.findings
            if (task.named or finding.code != "not-an-operator") and self._wants(finding.op, task)
        )
        wanted: dict[str, tuple[Query, ...]] = {}
        for op in loaded.operators:
            if task.named and not op._on_ai_core:
                message = "the operator has no AI Core config and runs on a CPU, so it has no binaries to check"
                result.findings.append(Finding("cpu-operator", message, op.span, op=op.name))
            selected = self._wants(op.name, task) and self.has_soc(op) and op._on_ai_core
            vetoes = [t.name for t in (*op.inputs, *op.outputs) if "none" in map(str.lower, t.share)]
            overruled = tuple(vetoes) if op.name in task.superseded else ()
            result.seen.append(Seen(task.path, op.name, tuple(socs(op)), tuple(tensor_names(op)), selected, overruled))
            if selected and (queries := self.operator(op, result)):
                wanted[op.name] = queries
        if wanted:
            self._edit(source, wanted, include_paths, result)
        if not task.named:
            result.findings = refusals_as_notes(result.findings)
        result.findings = [*config.findings, *unsuppressed(result.findings, source, config, self.settings.ignore)]
        return result

    def operator(self, op: Operator, result: RunResult) -> tuple[Query, ...]:
        """Add one operator's results, and return the queries to write into its definition."""
        if self.command == "read":
            result.operators.append(op)
            return ()
        try:
            context = OperatorContext(op, self.settings, self.objects)
            if self.command == "check":
                from .check import check_operator

                checked = check_operator(context)
                result.checked += checked.tables
                result.findings += checked.findings
                return ()
            from .suggest import advise

            advice = advise(context)
        except BinoptError as failure:
            result.findings.append(replace(failure.finding, op=op.name))
            return ()
        result.suggestions += advice.suggestions
        result.findings += advice.findings
        result.edits += advice.list_edits
        return advice.queries if any(suggestion.saved for suggestion in advice.suggestions) else ()

    def _wants(self, name: str | None, task: Task) -> bool:
        only = self.settings.op
        return name is None or (name not in task.superseded and (only is None or plain_name(only) == plain_name(name)))

    def has_soc(self, op: Operator) -> bool:
        return any(map(self.settings.wants, socs(op)))

    def _edit(
        self, source: Text, wanted: dict[str, tuple[Query, ...]], paths: tuple[str, ...], result: RunResult
    ) -> None:
        """One operator that cannot be edited does not keep the others of its file from it."""
        accepted: dict[str, tuple[Query, ...]] = {}
        text = None
        batches = [list(wanted)]
        while batches:
            names = batches.pop()
            trial = accepted | {name: wanted[name] for name in names}
            try:
                text, accepted = _edited(source, trial, paths), trial
            except BinoptError as failure:
                if len(names) > 1:
                    batches += (names[len(names) // 2 :], names[: len(names) // 2])
                    continue
                result.findings.append(replace(failure.finding, op=names[0]))
                result.suggestions = [replace(s, edits=None) if s.op == names[0] else s for s in result.suggestions]
        if text is not None and self.settings.editing:
            result.edits.append(Edit(source.path, source.encode(), source.encode(text)))


def refusals_as_notes(findings: Iterable[Finding]) -> list[Finding]:
    """Where the user did not ask for this very file to be written, leaving it unwritten is no fault."""
    return [replace(f, code="no-safe-edit") if f.code == "write-refused" else f for f in findings]


def _edited(source: Text, wanted: dict[str, tuple[Query, ...]], include_paths: tuple[str, ...]) -> str:
    if is_cpp(source):
        from ..rewrite.cpp import edit_cpp

        return edit_cpp(source, wanted, include_paths)
    from ..rewrite.opjson import edit_opjson

    return edit_opjson(source, wanted)
