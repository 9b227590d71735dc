"""The settings of a project, as values."""

from __future__ import annotations

import fnmatch
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ...base.findings import Finding, Span, error
from ...base.paths import where
from ...base.wording import plain_name


class OperatorConfig(NamedTuple):
    share: tuple[str, ...] = ()
    routes: tuple[str, ...] = ()
    kernel: str | None = None
    ignore: tuple[str, ...] = ()
    span: Span | None = None
    share_span: Span | None = None

    @property
    def vetoes(self) -> tuple[str, ...]:
        """The shares of the form `TENSOR:none`."""
        return tuple(text for text in self.share if _tensor(text) and text.rpartition(":")[2].strip().lower() == "none")

    def restrictions(self) -> OperatorConfig:
        """The part that can only prevent a fold."""
        return self._replace(share=self.vetoes, kernel=None, ignore=())


class Accepted(NamedTuple):
    """One fold or warning that the user has accepted."""

    path: str  # of the operator's definition; absolute
    op: str | None
    soc: str | None
    code: str
    tensor: str | None = None
    fold: str | None = None  # by its types
    column: str | None = None  # by its types
    kernel: tuple[tuple[str, str], ...] | None = None  # the files that the fold runs, each with its digest


@dataclass(frozen=True, eq=False)
class Config:
    path: str | None = None
    include_paths: tuple[str, ...] = ()  # absolute
    exclude: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    operators: Mapping[str, OperatorConfig] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    defines: tuple[str, ...] = ()
    scaffolds: tuple[str, ...] | None = None  # absolute; None if the setting is not given
    accepted: Mapping[str, Counter[Accepted]] = field(default_factory=dict)  # by the settings file that has them
    outer: tuple[Config, ...] = ()  # the files further up, nearest first. Only their restrictions and records count

    def operator(self, name: str) -> OperatorConfig:
        """Like `--op`, this takes an operator's type in any letter case, or its directory's name."""
        keys = self.spellings.get(plain_name(name), [])
        best = name if name in keys else next(iter(keys), None)
        # Of MatMul and Matmul, one may be meant for another operator. Then only its restrictions are taken.
        entries = [self.operators[k] if k == best or k.islower() else self.operators[k].restrictions() for k in keys]
        for config in self.outer:
            entries += (config.operators[key].restrictions() for key in config.spellings.get(plain_name(name), ()))
        return combined(name, entries)

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.operators:
            found.setdefault(plain_name(name), []).append(name)
        return found

    @cached_property
    def records(self) -> Counter[Accepted]:
        found: Counter[Accepted] = Counter()
        for config in (self, *self.outer):
            for records in config.accepted.values():
                found |= records
        return found

    def records_for(self, path: str) -> dict[Accepted, Accepted]:
        """Each record that may be for this definition, by how it would read there. Its operator may have moved."""
        by_path = self._records_by_path
        return {record._replace(path=path): record for record in (*by_path.get(None, ()), *by_path.get(path, ()))}

    @cached_property
    def _records_by_path(self) -> dict[str | None, list[Accepted]]:
        """Under None are those of operators whose file is gone."""
        found: dict[str | None, list[Accepted]] = {}
        for record in self.records:
            is_gone = record.op and not os.path.lexists(record.path)
            found.setdefault(None if is_gone else record.path, []).append(record)
        return found

    def excludes(self, path: str) -> bool:
        return any(config._matches(path) for config in self.exclusions)

    @cached_property
    def exclusions(self) -> list[Config]:
        """The files whose `exclude` applies. An outer one does not, if it excludes this one's whole directory."""
        folder = os.path.dirname(self.path or "")
        return [each for each in (self, *self.outer) if each.exclude and (each is self or not each._matches(folder))]

    def _matches(self, path: str) -> bool:
        """A pattern matches the path from the settings file, or, if it has no slash, the last name alone."""
        relative = os.path.relpath(path, os.path.dirname(self.path or "") or ".").replace(os.sep, "/")
        patterns = (pattern.replace("\\", "/").removeprefix("./").rstrip("/") for pattern in self.exclude)
        return any(
            fnmatch.fnmatchcase(relative if "/" in pattern else os.path.basename(path), pattern.lstrip("/"))
            or fnmatch.fnmatchcase(relative, pattern.lstrip("/") + "/*")
            for pattern in patterns
        )


def combined(name: str, entries: Sequence[OperatorConfig]) -> OperatorConfig:
    """Several tables for one operator as one. Raises BinoptError if two settings conflict."""
    kernels = {entry.kernel: entry.span for entry in entries if entry.kernel}
    if len(kernels) > 1:
        first, second, *_ = kernels.values()
        raise _conflict(f"two different kernels are set for {name}", second, first)
    vetoes = {_tensor(text): (text, entry.share_span) for entry in entries for text in entry.vetoes}
    for entry in entries if vetoes else ():
        for text in sorted(set(entry.share).difference(entry.vetoes)):
            if _tensor(text) in vetoes:
                veto, span = vetoes[_tensor(text)]
                raise _conflict(f"the shares {text!r} and {veto!r} of {name} conflict", entry.share_span, span)
    return OperatorConfig(
        tuple(dict.fromkeys(text for entry in entries for text in entry.share)),
        tuple(dict.fromkeys(route for entry in entries for route in entry.routes)),
        next(iter(kernels), None),
        tuple(code for entry in entries for code in entry.ignore),
        next((entry.span for entry in entries if entry.kernel or not kernels), None),
        next((entry.share_span for entry in entries if entry.share), None),
    )


def _tensor(share: str) -> str | None:
    name, colon, rule = share.partition(":")
    return name.strip() if colon and not rule.startswith(":") else None


def _conflict(message: str, span: Span | None, other: Span | None) -> Exception:
    elsewhere = f"; the other is at {where(other)}" if other and other != span else ""
    return error("bad-setting", message, span, f"remove one of them{elsewhere}")
