"""Project settings: the nearest `binopt.toml`, or `[tool.binopt]` in a `pyproject.toml`."""

from __future__ import annotations

import fnmatch
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...base.findings import Finding, Span, error
from ...base.lazy import cached_property
from ...base.paths import is_within, where
from ...base.wording import plain_name
from ..files.cache import SourceTree, remembered
from ..files.layout import operator_directory

_NAMES = ("binopt.toml", ".binopt.toml")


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


@dataclass(frozen=True, eq=False)
class Config:
    path: str | None = None
    include_paths: tuple[str, ...] = ()  # absolute
    exclude: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    operators: Mapping[str, OperatorConfig] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    defines: tuple[str, ...] = ()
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

    def excludes(self, path: str) -> bool:
        return any(config._matches(path) for config in self._excluding)

    @cached_property
    def _excluding(self) -> list[Config]:
        """A directory with settings of its own can still be checked by name when an outer file excludes it."""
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


@remembered
def config_for(tree: SourceTree, folder: str) -> Config:
    """The settings in force in the absolute path `folder`. Raises BinoptError if they cannot be read."""
    parent = os.path.dirname(folder)
    is_root = os.path.exists(os.path.join(folder, ".git"))
    above = config_for(tree, parent) if parent != folder and (not is_root or _is_nested(folder)) else Config()
    if (own := _own(folder)) or is_root:
        above = _restricted(own or Config(), above)
    # The settings around the target of a link are about the same files.
    return _restricted(above, config_for(tree, os.path.realpath(folder))) if _is_link(folder) else above


@remembered
def config_of(tree: SourceTree, path: str | None) -> Config:
    """The settings for a file."""
    if not path:
        return Config()
    config = config_for(tree, os.path.dirname(os.path.abspath(path)))
    if beside := _beside_the_kernel(tree, operator_directory(tree, path)):
        config = _restricted(config, beside)
    return _restricted(config, config_for(tree, os.path.dirname(os.path.realpath(path)))) if _is_link(path) else config


@remembered
def _beside_the_kernel(tree: SourceTree, folder: str) -> Config | None:
    kernels = os.path.join(folder, "op_kernel")
    return config_for(tree, kernels) if os.path.exists(os.path.join(kernels, "binopt.toml")) else None


def _restricted(config: Config, other: Config) -> Config:
    """With the restrictions of other settings. Raises BinoptError if one conflicts with its own."""
    outer = {each.path: each for each in (*config.outer, other, *other.outer) if each.path not in (None, config.path)}
    findings = tuple(dict.fromkeys((*config.findings, *other.findings)))
    config = replace(config, outer=tuple(outer.values()), findings=findings)
    for name in config.operators:
        config.operator(name)
    return config


def _is_link(path: str) -> bool:
    return os.path.islink(path) and os.path.exists(path)


def _is_nested(repository: str) -> bool:
    """Whether it is a submodule, or lies below the working directory: then the user's project is a larger one."""
    cwd = os.getcwd()
    return os.path.isfile(os.path.join(repository, ".git")) or (repository != cwd and is_within(repository, cwd))


def _own(folder: str) -> Config | None:
    if not (paths := list(_settings_files(folder))):
        return None
    from .settings_file import read_settings

    return read_settings(paths)


def is_settings_file(path: str) -> bool:
    return os.path.basename(path).lower() in (*_NAMES, "pyproject.toml")


def _settings_files(folder: str) -> Iterator[str]:
    """In any letter case, as on the file systems that ignore it."""
    try:
        names = os.listdir(folder)
    except (OSError, ValueError):
        names = [name for name in ("binopt.toml", "pyproject.toml") if os.path.lexists(os.path.join(folder, name))]
    for name in sorted((name for name in names if name.lower() in _NAMES), reverse=True):
        yield os.path.join(folder, name)
    if "pyproject.toml" in names and os.path.isfile(shared := os.path.join(folder, "pyproject.toml")):
        yield shared
