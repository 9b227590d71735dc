"""The library's keyword options, and their check: a wrong one is a BinoptError, never a silent misread."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict

from ..base.findings import error
from ..base.wording import hint
from ..pipeline.options import MECHANISMS, Settings
from .package.audit import Audit

Path = str | os.PathLike[str]


class EvidenceOptions(TypedDict, total=False):
    share: Iterable[str]
    kernel: Path | None
    objects: Path | Audit | None
    trust_objects: bool
    compile: bool
    headers: Iterable[Path]
    clang: Path | None
    include_paths: Iterable[Path]


class OperatorOptions(EvidenceOptions, total=False):
    soc: str | None
    routes: Iterable[str]
    strict: bool
    verbose: bool
    mechanism: Iterable[str]
    ignore: Iterable[str]
    time_limit: float


class Options(OperatorOptions, total=False):
    op: Iterable[str]
    exclude: Iterable[str]
    defines: Iterable[str]
    undefines: Iterable[str]
    max_binaries: int | None
    since: Path | None
    max_growth: int | None
    record: bool
    skip_unrelated: bool
    min_saving: int
    jobs: int | None


def settings_from(options: Mapping[str, object], kind: Any = Options, **fixed: Any) -> Settings:
    """A library call uses one process unless it is told otherwise."""
    for name in options.keys() - kind.__optional_keys__:
        raise error("bad-setting", f"there is no option {name!r}", help=hint(name, sorted(kind.__optional_keys__)))
    given = {name: _READERS[name](name, value) for name, value in options.items() if value is not None}
    for name in set(given.get("mechanism", ())).difference(MECHANISMS):
        raise error("bad-setting", f"unknown mechanism {name!r}", help=hint(name, MECHANISMS))
    return Settings(**{"jobs": None if "jobs" in options else 1, **given, **fixed})


def require(name: str, value: Any, kind: type | tuple[type, ...], wanted: str) -> Any:
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        raise error("bad-setting", f"{name} must be {wanted}, not {type(value).__name__}")
    return value


def text(name: str, value: object) -> str:
    """A string or a path."""
    return str(require(name, os.fspath(value) if isinstance(value, os.PathLike) else value, str, "a string or a path"))


def texts(name: str, value: object) -> tuple[str, ...]:
    """One alone stands for a list of one."""
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return tuple(text(name, each) for each in (value if several and isinstance(value, Iterable) else [value]))


def _whole(name: str, value: object) -> int:
    if (number := int(require(name, value, int, "a whole number"))) < 0:
        raise error("bad-setting", f"{name} must not be negative")
    return number


_READERS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(("soc", "kernel", "since", "clang"), text),
    **dict.fromkeys(
        ("share", "include_paths", "routes", "ignore", "op", "exclude", "defines", "undefines", "mechanism"), texts
    ),
    **dict.fromkeys(("max_binaries", "max_growth", "min_saving", "jobs"), _whole),
    **dict.fromkeys(
        ("trust_objects", "compile", "strict", "verbose", "record", "skip_unrelated"),
        lambda name, value: require(name, value, bool, "a bool"),
    ),
    "headers": texts,
    "time_limit": lambda name, value: require(name, value, (int, float), "a number of seconds"),
    "objects": lambda name, value: value._location if isinstance(value, Audit) else text(name, value),
}
