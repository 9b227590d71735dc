"""Findings, their stable codes, and the error that carries one out of a reader."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]


class Span(NamedTuple):
    """A place in a file. Lines count from 1."""

    path: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


class Rule(NamedTuple):
    severity: Severity
    summary: str
    stops: bool = False  # the run could not do its job: exit status 2


RULES: dict[str, Rule] = {
    # input
    "unreadable-input": Rule("error", "A file cannot be read, or is not valid in its language.", True),
    "not-an-operator": Rule("error", "A path that was named holds no operator.", True),
    "cannot-evaluate": Rule("error", "A definition uses C++ that binopt does not evaluate.", True),
    "limit-exceeded": Rule("error", "An input is past a stated limit.", True),
    "bad-setting": Rule("error", "An option or a setting is not valid.", True),
    "write-failed": Rule("error", "A file could not be replaced, and is as it was.", True),
    "internal-error": Rule("error", "An answer failed binopt's own check, and is not given.", True),
    "likely-typo": Rule("warning", "A key or value is probably a typing mistake."),
    "format-missing": Rule("note", "A tensor in op.json has no format."),
    "cpu-operator": Rule("note", "A named definition is for a CPU, and has no kernel binaries."),
    # the definition
    "lengths-not-aligned": Rule("error", "Two positional lists differ in length."),
    "tensor-without-types": Rule("error", "A tensor ends up with no types or no formats."),
    "query-without-inputs": Rule("error", "An operator has a query and no input."),
    "query-misaligned": Rule("error", "A query has the wrong length, and the toolchain does not notice."),
    "call-ignored": Rule("warning", "The toolchain logs a builder call and ignores it."),
    "unknown-shape-format-length": Rule("warning", "UnknownShapeFormat is not as long as the expanded table."),
    "no-usable-key": Rule("note", "A type or format has no lookup key in the toolchain."),
    "equal-columns": Rule("note", "Two columns are equal on every tensor."),
    # the mapping
    "column-without-binary": Rule("error", "A declared column is served by no binary."),
    "column-with-two-binaries": Rule("error", "A declared column is claimed by several binaries."),
    "query-length-mismatch": Rule("warning", "A query differs in length from its list, and is dropped."),
    "query-dropped": Rule("warning", "A query is dropped because of To, Scalar or ValueDepend."),
    "query-not-declared": Rule("warning", "A query asks for a column that is not declared."),
    "query-saves-nothing": Rule("warning", "The queries together remove no binary."),
    "entries-to-blame": Rule("note", "The few query entries that break a mapping."),
    "query-ignored": Rule("note", "The library's build does not read the definition's queries."),
    "fold-lost-on-route": Rule("warning", "A fold uses a mechanism that one of the operator's routes does not read."),
    # evidence
    "fold-forbidden": Rule("warning", "The declared shares do not allow an existing fold."),
    "fold-seen-by-kernel": Rule("warning", "The kernel can see the difference across an existing fold."),
    "fold-objects-differ": Rule("warning", "The built objects differ across an existing fold."),
    "fold-unproven": Rule("note", "There is no evidence at hand for an existing fold."),
    "key-shared": Rule("note", "Two columns share a lookup key although the kernel tells them apart."),
    "kernel-unknown": Rule("note", "The kernel could not be followed, so it proves nothing."),
    "objects-stale": Rule("note", "Built objects do not match the tree, and are not used."),
    # savings
    "saving-possible": Rule("note", "Fewer binaries would do."),
    "saving-blocked": Rule("note", "A safe saving has no mechanism that works here."),
    "no-safe-edit": Rule("note", "A saving cannot be written to the file automatically."),
    "write-refused": Rule("warning", "An edit is not made, since the saving is in doubt."),
    "attribute-variants": Rule("note", "Build list entries differ only in attributes."),
    "build-list-mismatch": Rule("note", "A build list does not agree with its definition."),
    "too-many-binaries": Rule("error", "More binaries are built than --max-binaries allows."),
    # a pasted lookup error
    "lookup-not-declared": Rule("warning", "The failed call has types that were never declared."),
    "lookup-column-lost": Rule("error", "The failed call is a declared column that has lost its binary."),
    "lookup-soc-unsupported": Rule("warning", "The failed call ran on a SoC that is not declared."),
    "lookup-installation": Rule("note", "The definition is not the cause of the failed call."),
    "lookup-incomplete": Rule("note", "The pasted error does not say enough."),
    # packages and builds
    "object-damaged": Rule("error", "A kernel object or its sidecar cannot be read."),
    "prediction-wrong": Rule("error", "The built objects contradict what binopt predicted."),
    "toolkit-missing": Rule("error", "No CANN toolkit was found.", True),
    "build-failed": Rule("error", "The NPU build failed.", True),
}


@dataclass(frozen=True)
class Finding:
    """One thing to tell the user: what is wrong (`message`), where, and the way out (`help`)."""

    code: str
    message: str
    span: Span | None = None
    help: str | None = None
    op: str | None = None
    soc: str | None = None
    tensor: str | None = None
    columns: tuple[int, ...] = ()  # from 0; messages count from 1

    @property
    def severity(self) -> Severity:
        return RULES[self.code].severity

    @property
    def path(self) -> str | None:
        return self.span.path if self.span else None

    @property
    def line(self) -> int | None:
        return self.span.line if self.span else None


class BinoptError(Exception):
    """binopt could not do what was asked; `finding` has the code, the place and the cause."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding

    def __str__(self) -> str:
        place = f"{self.finding.span}: " if self.finding.span else ""
        return place + self.finding.message + (f" ({self.finding.help})" if self.finding.help else "")


def error(code: str, message: str, span: Span | None = None, help: str | None = None) -> BinoptError:
    return BinoptError(Finding(code, message, span, help))
