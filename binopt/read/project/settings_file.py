"""Read the settings files of one directory. Whatever is given twice, in any spelling, is added together."""

from __future__ import annotations

import os
import re
import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from ...base.codes import RULES
from ...base.findings import Finding, Span, error
from ...base.wording import hint
from ...toolchain.project import ROUTES
from ..files.text import Text, read_text
from .config import Accepted, Config, OperatorConfig, combined

_KEYS = ("root", "include-paths", "exclude", "ignore", "defines", "scaffolds", "operators", "accepted")
_OPERATOR_KEYS = ("share", "routes", "kernel", "ignore")
_RECORD_KEYS = {
    **dict.fromkeys(("path", "op", "soc", "code", "tensor"), str),
    "folds": list,
    "columns": list,
    "count": int,
    "kernel": list,
}
_COUNTS = range(1, 100_000)
_KEY = re.compile(r"#.*|([\w-]+)([\"']?[ \t]*[=\].])?")  # or a comment, or another word

Table = dict[str, list[Any]]  # each key in its usual spelling, with all the values given for it


def spelled(key: str) -> str:
    return key.strip().lower().replace("_", "-")


def members(table: Any, name: str) -> list[Any]:
    """The values of a key in any spelling."""
    return [value for key, value in table.items() if spelled(key) == name] if isinstance(table, Mapping) else []


def sections(document: Mapping[str, Any], path: str) -> list[Any]:
    """The tables of a file that hold settings. A binopt.toml may have a section copied from a pyproject.toml."""
    found = [section for tool in members(document, "tool") for section in members(tool, "binopt")]
    return found if os.path.basename(path) == "pyproject.toml" else [document, *found]


def read_settings(paths: Sequence[str]) -> Config | None:
    """None if there is only a pyproject.toml with nothing for binopt in it. Raises BinoptError."""
    sources = (read_text(path) for path in paths)
    readers = [
        _Reader(source)
        for source in sources
        if os.path.basename(source.path) != "pyproject.toml" or "binopt" in source.text.lower()
    ]
    if not (readers := [reader for reader in readers if reader.is_for_us]):
        return None
    tables: dict[str, list[OperatorConfig]] = {}
    for name, entry in (pair for reader in readers for pair in reader.operators()):
        tables.setdefault(name, []).append(entry)
    defines: dict[str, str] = {}
    for reader in readers:
        for text in reader.strings("defines"):
            if (other := defines.setdefault(text.partition("=")[0].strip(), text)) != text:
                message = f"the defines {other!r} and {text!r} conflict"
                raise error("bad-setting", message, reader.span("defines"), "remove one of them")
    scaffolds = [reader.absolute(path) for reader in readers for path in reader.strings("scaffolds")]
    return Config(
        readers[0].path,
        tuple(reader.absolute(path) for reader in readers for path in reader.strings("include-paths")),
        tuple(pattern for reader in readers for pattern in reader.strings("exclude")),
        tuple(code for reader in readers for code in reader.codes()),
        {name: combined(name, entries) for name, entries in tables.items()},
        defines=tuple(defines.values()),
        scaffolds=tuple(scaffolds) if any(reader.has("scaffolds") for reader in readers) else None,
        accepted={reader.path: reader.accepted() for reader in readers},
        findings=tuple(finding for reader in readers for finding in reader.findings),
    )


def records_in(table: Mapping[str, Any], settings_file: str) -> list[Accepted]:
    """What one valid `[[accepted]]` table holds."""
    keys = {spelled(key): value for key, value in table.items()}
    path = os.path.normpath(os.path.join(os.path.dirname(settings_file), keys["path"].replace("\\", "/")))
    plain = Accepted(path, keys.get("op"), keys.get("soc"), keys["code"], keys.get("tensor"))
    if "kernel" in keys:
        files = (line.rpartition(": ") for line in keys["kernel"])
        plain = plain._replace(kernel=tuple(sorted((name, digest) for name, _, digest in files)))
    if "folds" not in keys and "columns" not in keys:
        return [plain] * int(keys.get("count", 1))
    folds = [plain._replace(fold=name) for name in keys.get("folds", ())]
    return folds + [plain._replace(column=name) for name in keys.get("columns", ())]


def parse_toml(source: Text) -> dict[str, Any]:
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
        self._source, self.path = source, source.path
        self.findings: list[Finding] = []
        document = parse_toml(source)
        found = sections(document, source.path)
        if found and found[0] is document:
            found[0] = {
                key: value for key, value in document.items() if not members(value, "binopt") or spelled(key) != "tool"
            }
        else:
            self._note_misplaced(document, has_section=bool(found))
        self.is_for_us = bool(found or self.findings)
        self._top = self._table(found, "binopt", _KEYS, 0)

    def _note_misplaced(self, document: dict[str, Any], has_section: bool) -> None:
        """In a pyproject.toml, tables that were surely meant to be below `tool.binopt`."""
        for key, value in document.items():
            is_ours = spelled(key) == "binopt" or (spelled(key) == "tools" and members(value, "binopt"))
            if is_ours or (has_section and spelled(key) in ("operators", "accepted")):
                advice = "in pyproject.toml, each table starts with tool.binopt, as in [tool.binopt.operators.Add]"
                self.findings.append(Finding("likely-typo", f"the table {key!r} is ignored", self.span(key), advice))

    def operators(self) -> Iterator[tuple[str, OperatorConfig]]:
        for operators in self._top.get("operators", ()):
            for name, entry in self._require_table(operators, "operators", 0).items():
                yield name, self._operator(name, entry)

    def _operator(self, name: str, entry: Any) -> OperatorConfig:
        at = self._find(f"={name}", 0)
        table = self._table([entry], name, _OPERATOR_KEYS, at)
        routes = tuple(route.strip().lower() for route in self.strings("routes", table, at))
        for route in routes:
            if route not in (*ROUTES, "graph"):
                raise error("bad-setting", f"unknown route {route!r}", self.span("routes", at), hint(route, ROUTES))
        kernels = set(map(self.absolute, self.strings("kernel", table, at)))
        if len(kernels) > 1:
            raise error("bad-setting", "kernel must be one path", self.span("kernel", at))
        share, ignore = self.strings("share", table, at), self.codes(table, at)
        kernel = next(iter(kernels), None)
        return OperatorConfig(share, routes, kernel, ignore, self._source.span(at), self.span("share", at))

    def accepted(self) -> Counter[Accepted]:
        found: Counter[Accepted] = Counter()
        at = -1
        for records in self._top.get("accepted", ()):
            if not isinstance(records, list):
                raise error("bad-setting", "each record must start with [[accepted]]", self.span("accepted"))
            for record in records:
                at = self._find("accepted", at + 1)
                self._check_record(self._table([record], "a record", tuple(_RECORD_KEYS), at), at)
                found.update(records_in(record, self.path))
        return found

    def _check_record(self, table: Table, at: int) -> None:
        for key, kind in _RECORD_KEYS.items():
            values: list[Any] = table.get(key, ([None] if key in ("path", "code") else []))
            if len(values) > 1 or any(type(v) is not kind or (kind is int and v not in _COUNTS) for v in values):
                message = f"a record's {key} is missing or not valid"
                advice = "correct the record, or delete it and run `binopt check --record`"
                raise error("bad-setting", message, self._source.span(at), advice)
            if kind is not int:
                self.strings(key, table, at)

    def _require_table(self, value: Any, name: str, at: int) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise error("bad-setting", f"{name} must be a table", self.span(name, at))
        return value

    def _table(self, values: Sequence[Any], name: str, known: tuple[str, ...], at: int) -> Table:
        table: Table = {}
        for key, member in (pair for value in values for pair in self._require_table(value, name, at).items()):
            table.setdefault(spelled(key), []).append(member)
            if spelled(key) not in known:
                message = f"unknown setting {key!r} is ignored"
                self.findings.append(Finding("likely-typo", message, self.span(key, at), hint(key, known)))
        return table

    def has(self, key: str) -> bool:
        return key in self._top

    def strings(self, key: str, table: Table | None = None, at: int = 0) -> tuple[str, ...]:
        values = (self._top if table is None else table).get(key, ())
        items = [item for value in values for item in (value if isinstance(value, list) else [value])]
        if not all(isinstance(item, str) and "\0" not in item for item in items):
            raise error("bad-setting", f"{key} must be a list of strings", self.span(key, at))
        return tuple(items)

    def codes(self, table: Table | None = None, at: int = 0) -> tuple[str, ...]:
        codes = self.strings("ignore", table, at)
        for code in codes:
            if code not in RULES:
                message = f"no finding has the code {code!r}"
                self.findings.append(Finding("likely-typo", message, self.span("ignore", at), hint(code, RULES)))
        return codes

    def absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(os.path.dirname(self.path), path.replace("\\", "/")))

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        """TOML parsers keep no positions, so keys are looked up in the text: in any spelling, or exactly after `=`."""
        places: dict[str, list[int]] = {}
        for match in _KEY.finditer(self._source.text):
            for word in (f"={match[1]}", spelled(match[1])) if match[2] else ():
                places.setdefault(word, []).append(match.start())
        return places

    def _find(self, word: str, start: int) -> int:
        places = self._places.get(word if word.startswith("=") else spelled(word), [])
        return places[at] if (at := bisect_left(places, start)) < len(places) else start

    def span(self, word: str, start: int = 0) -> Span:
        return self._source.span(self._find(word, start))
