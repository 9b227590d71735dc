"""Every option of a run, declared once. The command line and the library's keywords are both made from this."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Any, NamedTuple

from ..base.arguments import flag, seconds, text, texts, whole
from ..base.findings import error
from ..base.wording import hint
from ..toolchain.chips import compute_unit

MECHANISMS = ("query", "dtype_byte", "delete_duplicate")
FEW_OPERATORS = 3  # up to this many are counted and shown in full

_ON_SOURCES = "check suggest explain build"
_DEFAULTS: dict[object, object] = {flag: False, texts: ()}  # by kind; None for the others


class Scope(IntEnum):
    """What an option is about. A library call takes the options of its own scope and of the narrower ones."""

    EVIDENCE = 0
    OPERATOR = 1
    RUN = 2


class Option(NamedTuple):
    kind: Callable[[str, Any], object]  # checks a keyword's value
    flags: str  # with the name of the value, as in "-j --jobs N"
    help: str
    commands: str
    scope: Scope


def _option(
    kind: Callable[[str, Any], object],
    flags: str,
    help: str,
    commands: str = _ON_SOURCES,
    scope: Scope = Scope.RUN,
    default: object = None,
) -> Any:
    return field(default=_DEFAULTS.get(kind, default), metadata={"option": Option(kind, flags, help, commands, scope)})


def _evidence(kind: Callable[[str, Any], object], flags: str, help: str, commands: str = _ON_SOURCES) -> Any:
    return _option(kind, flags, help, commands, Scope.EVIDENCE)


@dataclass(frozen=True)
class Settings:
    """What a run was asked to do."""

    soc: str | None = _option(
        text, "--soc SOC", "only this SoC, such as ascend910b", f"{_ON_SOURCES} audit", Scope.OPERATOR
    )
    op: tuple[str, ...] = _option(texts, "--op OP", "only this operator", f"{_ON_SOURCES} audit")
    exclude: tuple[str, ...] = _option(texts, "--exclude PATTERN", "skip these paths")
    ignore: tuple[str, ...] = _option(
        texts, "--ignore CODE", "drop findings with this code", f"{_ON_SOURCES} audit shrink", Scope.OPERATOR
    )
    verbose: bool = _option(flag, "-v --verbose", "show every note and operator", "check suggest", Scope.OPERATOR)
    defines: tuple[str, ...] = _option(texts, "-D NAME[=VALUE]", "define a build macro for the definitions")
    undefines: tuple[str, ...] = _option(texts, "-U NAME", "take a build macro to be undefined")
    routes: tuple[str, ...] = _option(
        texts, "--route ROUTE", "how the operators are called: generated or launcher", scope=Scope.OPERATOR
    )
    time_limit: float = _option(
        seconds, "--time-limit SECONDS", "for solving one operator", scope=Scope.OPERATOR, default=30.0
    )
    jobs: int | None = _option(whole, "-j --jobs N", "processes for a tree; default: one for each core")

    share: tuple[str, ...] = _evidence(
        texts, "--share [TENSOR:]RULE", "declare which types may share a binary: any, width, none or A-as-B"
    )
    kernel: str | None = _evidence(text, "--kernel FILE", "the kernel's entry file, if it is not beside the definition")
    include_paths: tuple[str, ...] = _evidence(texts, "-I --include-path DIR", "look here for headers")
    objects: str | None = _evidence(text, "--objects PACKAGE", "a built package, to show which columns are equal")
    trust_objects: bool = _evidence(
        flag, "--trust-objects", "use objects whose package ships no kernel sources", "suggest explain build"
    )
    compile: bool = _evidence(flag, "--compile", "compile with clang, to prove that a kernel only moves its data")
    headers: tuple[str, ...] = _evidence(
        texts, "--headers DIR", "for --compile: a CANN installation, or a checkout of asc-devkit or opbase"
    )
    clang: str | None = _evidence(text, "--clang PROGRAM", "for --compile; default: $BINOPT_CLANG, or clang on PATH")

    mechanism: tuple[str, ...] = _option(
        texts, "--mechanism NAME", f"use only this one of {', '.join(MECHANISMS)}", "suggest", Scope.OPERATOR
    )
    min_saving: int = _option(whole, "--min-saving N", "only operators that save N or more", "suggest", default=0)
    timings: str | None = _option(
        text, "--timings PATH", "give minutes, from a build's build_logs/ or the record of wrap", "suggest explain"
    )
    record: bool = _option(
        flag,
        "--record",
        "accept in binopt.toml the folds and warnings that exist, or that --write makes",
        "check suggest",
    )
    strict: bool = _option(flag, "--strict", "fail on a fold that cannot be judged", "check", Scope.OPERATOR)
    since: str | None = _option(
        text, "--since REV", "report only what is new since this git revision or directory", "check"
    )
    max_growth: int | None = _option(whole, "--max-growth N", "with --since, fail if more binaries are added", "check")
    max_instance_growth: int | None = _option(
        whole, "--max-instance-growth N", "with --since, fail if more kernel instances are added", "check"
    )
    max_binaries: int | None = _option(whole, "--max-binaries N", "fail if more binaries are built in all", "check")
    skip_unrelated: bool = _option(
        flag, "--skip-unrelated", "pass over a named file that is excluded, or that nothing uses", "check"
    )

    # The command sets these.
    status: Callable[[str], None] | None = None  # told what a long step is doing, and "" after it
    editing: bool = False  # --write or --diff: only what may be written is suggested
    needs_edits: bool = False  # work out the new bytes of each file
    explaining: bool = False  # work out why each column keeps its binary
    counting: bool = False  # `suggest` counts the instances of every table, as it does with `verbose`
    counted: frozenset[str] = frozenset()  # the files, by absolute path, for whose tables `check` counts them

    def __post_init__(self) -> None:
        object.__setattr__(self, "soc", self.soc and compute_unit(self.soc))  # a product's name stands for its SoC
        for name in set(self.mechanism).difference(MECHANISMS):
            raise error("bad-setting", f"unknown mechanism {name!r}", help=hint(name, MECHANISMS))

    def may_use(self, mechanism: str) -> bool:
        return not self.mechanism or mechanism in self.mechanism

    def wants(self, soc: str | None) -> bool:
        """Whether a table for this SoC is to be reported."""
        return soc is None or self.soc is None or compute_unit(soc).lower() == self.soc.lower()


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Settings) if each.metadata}


def settings_from(keywords: Mapping[str, object], scope: Scope = Scope.RUN, **fixed: Any) -> Settings:
    """For a library call, which uses one process unless it is told otherwise."""
    known = sorted(name for name, option in OPTIONS.items() if option.scope <= scope)
    for name in keywords.keys() - known:
        raise error("bad-setting", f"there is no option {name!r}", help=hint(name, known))
    given = {name: OPTIONS[name].kind(name, value) for name, value in keywords.items() if value is not None}
    return Settings(**{"jobs": None if "jobs" in keywords else 1, **given, **fixed})
