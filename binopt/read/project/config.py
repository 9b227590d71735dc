"""Project settings: the nearest `binopt.toml`, or `[tool.binopt]` in a `pyproject.toml`."""

from __future__ import annotations

import fnmatch
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...base.findings import RULES, Finding, Span, error
from ...base.wording import hint, plain_name
from ...toolchain.project import ROUTES
from ..text import Text, read_text
from .tree import SourceTree, remembered

_KEYS = ("include-paths", "exclude", "ignore", "defines", "operators")
_OPERATOR_KEYS = ("share", "routes", "kernel", "ignore")


class OperatorConfig(NamedTuple):
    share: tuple[str, ...] = ()
    routes: tuple[str, ...] = ()
    kernel: str | None = None
    ignore: tuple[str, ...] = ()
    span: Span | None = None
    share_span: Span | None = None


@dataclass(frozen=True)
class Config:
    path: str | None = None
    include_paths: tuple[str, ...] = ()  # absolute
    exclude: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    operators: Mapping[str, OperatorConfig] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    defines: tuple[str, ...] = ()

    def operator(self, name: str) -> OperatorConfig:
        """Like `--op`, this takes an operator's type in any letter case, or its directory's name."""
        loosely = (entry for key, entry in self.operators.items() if plain_name(key) == plain_name(name))
        return self.operators.get(name) or next(loosely, OperatorConfig())

    def excludes(self, path: str) -> bool:
        """A pattern matches the path from the settings file, or, if it has no slash, the last name alone."""
        if not self.exclude or not self.path:
            return False
        relative = os.path.relpath(path, os.path.dirname(self.path)).replace(os.sep, "/")
        patterns = (pattern.replace("\\", "/").removeprefix("./").rstrip("/") for pattern in self.exclude)
        return any(
            fnmatch.fnmatchcase(relative if "/" in pattern else os.path.basename(path), pattern.lstrip("/"))
            or fnmatch.fnmatchcase(relative, pattern.lstrip("/") + "/*")
            for pattern in patterns
        )


@remembered
def config_for(tree: SourceTree, folder: str) -> Config:
    """The settings in force in the absolute path `folder`. Raises BinoptError if they cannot be read."""
    if own := _settings_file(folder):
        source = read_text(own)
        return _Reader(source).config(_parse(source))
    if os.path.isfile(shared := os.path.join(folder, "pyproject.toml")):
        source = read_text(shared)
        tool = _parse(source).get("tool") if "binopt" in source.text else None
        if isinstance(tool, dict) and "binopt" in tool:
            return _Reader(source).config(tool["binopt"])
    parent = os.path.dirname(folder)
    return Config() if parent == folder or os.path.exists(os.path.join(folder, ".git")) else config_for(tree, parent)


def _settings_file(folder: str) -> str | None:
    """In any letter case, as on the file systems that ignore it."""
    try:
        names = sorted((name for name in os.listdir(folder) if name.lower() == "binopt.toml"), reverse=True)
    except (OSError, ValueError):
        names = ["binopt.toml"] if os.path.lexists(os.path.join(folder, "binopt.toml")) else []
    return os.path.join(folder, names[0]) if names else None


def _parse(source: Text) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        document: dict[str, Any] = tomllib.loads(re.sub(r"\r\n?", "\n", source.text))
    except (ValueError, RecursionError) as cause:
        line = re.search(r"line (\d+)", str(cause))
        span = Span(source.path, int(line[1]) if line else len(source.text.splitlines()))
        raise error("bad-setting", f"not valid TOML: {cause}", span) from None
    return document


class _Reader:
    def __init__(self, source: Text) -> None:
        self._source = source
        self._folder = os.path.dirname(source.path)
        self._findings: list[Finding] = []

    def config(self, table: Any) -> Config:
        if isinstance(table, dict) and isinstance(table.get("tool"), dict) and "binopt" in table["tool"]:
            table = table["tool"]["binopt"]  # a section copied from pyproject.toml
        table = self._table(table, "binopt", _KEYS, 0)
        operators = self._table(table.get("operators", {}), "operators", None, 0)
        return Config(
            self._source.path,
            tuple(self._path(path) for path in self._strings(table, "include-paths", 0)),
            self._strings(table, "exclude", 0),
            self._codes(table, 0),
            {name: self._operator(name, entry) for name, entry in operators.items()},
            tuple(self._findings),
            self._strings(table, "defines", 0),
        )

    def _operator(self, name: str, entry: Any) -> OperatorConfig:
        at = self._find(name, 0)
        table = self._table(entry, name, _OPERATOR_KEYS, at)
        routes = tuple(route.strip().lower() for route in self._strings(table, "routes", at))
        for route in routes:
            if route not in (*ROUTES, "graph"):
                raise error("bad-setting", f"unknown route {route!r}", self._span("routes", at), hint(route, ROUTES))
        kernels = self._strings(table, "kernel", at)
        if len(kernels) > 1:
            raise error("bad-setting", "kernel must be one path", self._span("kernel", at))
        kernel = self._path(kernels[0]) if kernels else None
        share = self._strings(table, "share", at)
        return OperatorConfig(
            share, routes, kernel, self._codes(table, at), self._source.span(at), self._span("share", at)
        )

    def _table(self, value: Any, name: str, known: tuple[str, ...] | None, at: int) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise error("bad-setting", f"{name} must be a table", self._span(name, at))
        if known is None:
            return value
        table = {}
        for key, member in value.items():
            table[spelled := key.lower().replace("_", "-")] = member
            if spelled not in known:
                message = f"unknown setting {key!r} is ignored"
                self._findings.append(Finding("likely-typo", message, self._span(key, at), hint(key, known)))
        return table

    def _strings(self, table: dict[str, Any], key: str, at: int) -> tuple[str, ...]:
        value = table.get(key, [])
        values = [value] if isinstance(value, str) else value
        if not isinstance(values, list) or not all(isinstance(item, str) and "\0" not in item for item in values):
            raise error("bad-setting", f"{key} must be a list of strings", self._span(key, at))
        return tuple(values)

    def _codes(self, table: dict[str, Any], at: int) -> tuple[str, ...]:
        codes = self._strings(table, "ignore", at)
        for code in codes:
            if code not in RULES:
                message = f"no finding has the code {code!r}"
                self._findings.append(Finding("likely-typo", message, self._span("ignore", at), hint(code, RULES)))
        return codes

    def _path(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._folder, path.replace("\\", "/")))

    def _find(self, word: str, start: int) -> int:
        """TOML parsers keep no positions, so a key is looked up in the text."""
        pattern = re.escape(word[:200]).replace(r"\-", "[-_]")
        match = re.compile(rf"(?<![\w-]){pattern}[\"']?\s*[=\].]", re.I).search(self._source.text, start)
        return match.start() if match else start

    def _span(self, word: str, start: int) -> Span:
        return self._source.span(self._find(word, start))
