"""The files under an operator's `op_host/config/` that the build does not read, or reads only in part."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...base.findings import BinoptError, Finding, Span
from ...base.wording import nearest, plain_name, series
from ...model import Operator, spell
from ...toolchain.buildlist import BuildList
from ...toolchain.chips import RENAMED_UNITS
from ...toolchain.project import ROUTES, Builds, Routes, SocBuild
from ...validate.calls import lost_calls
from ..files.cache import SourceTree
from ..files.folders import entries
from ..files.layout import lists_directory, operator_directory
from ..files.text import Text, read_text
from .keymode import KeyMode, find_key_mode, read_ini
from .lists import read_build_list

_LIST, _INI = "_binary.json", "_simplified_key.ini"
_OP_TYPE = re.compile(r'"op_type"\s*:\s*"([^"]*)"')
_SETTING = re.compile(r"^[ \t]*(?:\[(.*)\]|(\w+)[ \t]*=[ \t]*[\"]?(\w+))", re.M)


def list_file_findings(tree: SourceTree, op: Operator, builds: Builds, routes: Callable[[], Routes]) -> list[Finding]:
    """Finding the routes takes a search of the project, so they are asked for only where they decide the advice."""
    if not builds.generator.reads_lists or op.span is None:
        return []
    folder = operator_directory(tree, op.span.path)
    files = _ConfigFiles(tree, op, builds, routes, lists_directory(folder), os.path.basename(folder))
    found: list[Finding] = []
    for entry in sorted(entries(tree, files.folder)):
        inside = sorted(entries(tree, files.path(entry)))
        soc = entry if inside else None
        for name in inside or [entry]:
            with contextlib.suppress(BinoptError):  # a file that the build reads is reported by its reader
                found += files.findings(soc, name)
    return [replace(finding, op=op.name) for finding in found]


class _Setting(NamedTuple):
    section: str | None
    name: str
    value: str
    span: Span


@dataclass(frozen=True)
class _ConfigFiles:
    tree: SourceTree
    op: Operator
    builds: Builds
    routes: Callable[[], Routes]
    folder: str
    stem: str  # of the files that the build reads

    def path(self, *names: str) -> str:
        return os.sep.join((self.folder, *names))

    def findings(self, soc: str | None, name: str) -> Iterator[Finding]:
        build = self._build(soc)
        if soc and build and name == self.stem + _INI:
            yield from self._unread_lines(soc, build)
        elif soc and build and name.endswith(".ini") and not os.path.lexists(self.path(soc, self.stem + _INI)):
            yield from self._misnamed_ini(soc, name, build)
        elif _may_be_list(name) and not (build and name == self.stem + _LIST):
            yield from self._unread_list(soc, name)

    def _build(self, soc: str | None) -> SocBuild | None:
        return next((build for build in self.builds.tables if soc and build.table.soc == soc), None)

    def _key_mode(self, soc: str, build: SocBuild) -> KeyMode:
        if build.listing and not build.listing.mode_doubt:
            return KeyMode(build.listing.key_mode, build.listing.mode_span)
        return find_key_mode(self.tree, self.path(soc, self.stem + _LIST), self.op, soc)

    def _loss(self, build: SocBuild, after: BuildList) -> str | None:
        """A call that would lose its binary, in words."""
        before = build.built(ignoring_queries=True)
        if not lost_calls(before, after, ROUTES) or not (lost := lost_calls(before, after, self.routes().names)):
            return None
        return f"a call with {spell(build.table.params, lost[0].column)} would lose its binary"

    def _unread_list(self, soc: str | None, name: str) -> Iterator[Finding]:
        source, wanted = read_text(self.path(soc, name) if soc else self.path(name)), self.stem + _LIST
        named = _OP_TYPE.search(source.text)
        declared = [config.soc for config in self.op.configs]
        if not named or plain_name(named[1]) != plain_name(self.op.name) or (soc in declared and name == wanted):
            return
        unlisted = [table.soc for table, _, listing in self.builds.tables if table.soc and listing is None]
        if soc is None:
            cause = "it looks only in the folders of the SoCs"
            meant, plainly = next(iter(unlisted), None), True
            advice = f"move it to {meant}/{wanted}" + (", and copy it for the other SoCs" if unlisted[1:] else "")
        elif soc in declared:
            cause = f"for {soc} it reads only {wanted}"
            meant, plainly = soc if soc in unlisted else None, True
            advice = f"rename it to {wanted}"
        else:
            cause = f"the definition has no config for {soc}, only for {series(declared) or 'no SoC'}"
            renamed = RENAMED_UNITS.get(soc.lower(), soc.lower())
            meant = renamed if renamed in unlisted else unlisted[0] if len(unlisted) == 1 else nearest(soc, unlisted)
            plainly, advice = meant == renamed, f"if it is meant for {meant}, move it to {meant}/{wanted}"
        message, span = f"the build never reads this list: {cause}", source.span(named.start())
        if meant and (build := self._build(meant)):
            if obstacle := self._obstacle(source, meant, build):
                advice = f"remove it, or mend it before it becomes {meant}/{wanted}: {obstacle}"
            message += f"; {meant} is built from the definition instead"
            yield Finding("list-not-read", message, span, advice, soc=meant, raised=plainly, prominent=True)
        elif soc is None or soc in declared:
            yield Finding("list-not-read", message, span, "remove it")
        else:
            yield Finding("list-not-read", message, span, f'remove it, or add AddConfig("{soc}") to the definition')

    def _obstacle(self, source: Text, soc: str, build: SocBuild) -> str | None:
        """Why the list must not take the place of the definition as it is."""
        try:
            listing = read_build_list(source, build.table, self._key_mode(soc, build).value or "2")
        except BinoptError as failure:
            return failure.finding.message
        return listing.mismatch or self._loss(build, listing)

    def _to_set_mode(self, build: SocBuild, value: str, how: str, undo: str) -> str:
        """In another mode, other things are in the lookup keys."""
        if build.listing and (loss := self._loss(build, replace(build.listing, key_mode=value))):
            return f"{undo}: in mode {value}, {loss}"
        return how

    def _unread_lines(self, soc: str, build: SocBuild) -> Iterator[Finding]:
        """The build reads only `default`, in the section named as the operator's type, if CMake sets no mode."""
        path, op, mode = self.path(soc, self.stem + _INI), self.op.name, self._key_mode(soc, build)
        settings = [each for each in _settings(self.tree, path) if each.name.lower() == soc or _is_default(each.name)]
        own = [each for each in settings if each.section == op]
        if mode.value is None or not settings:
            return
        section, name, value, span = max(own or settings, key=lambda s: (s.name.lower() == soc, s.value != mode.value))
        if own and value == mode.value:
            return
        if mode.span and mode.span.path != path:
            if own:
                setter = os.path.basename(mode.span.path)
                message = f"this line has no effect: {setter} sets the key mode to {mode.value}, not {value}"
                how = f"remove the line; or, for mode {value}, set SIMPLIFIED_KEY in add_kernel_sources"
                advice = self._to_set_mode(build, value, how, "remove the line")
                yield Finding("key-mode-not-read", message, span, advice, soc=soc, prominent=True)
            return
        if own:
            cause, how = "the build reads only the line `default`, in lower case", f"write default={value}"
        else:
            cause = f"the build reads only the section [{op}]" + (f", not [{section}]" if section else "")
            how = f"put default={value} under [{op}]"
        differs = value != mode.value
        outcome = f"the key mode is {mode.value}" + (f", not {value}" if differs else " all the same")
        advice = self._to_set_mode(build, value, how, "remove the line") if differs else how
        message = f"{name}={value} has no effect: {cause}; {outcome}"
        yield Finding("key-mode-not-read", message, span, advice, soc=soc, raised=differs, quiet=not differs)

    def _misnamed_ini(self, soc: str, file: str, build: SocBuild) -> Iterator[Finding]:
        mode, wanted = self._key_mode(soc, build), self.stem + _INI
        for section, name, value, span in _settings(self.tree, self.path(soc, file)):
            if (section, name) == (self.op.name, "default") and mode.value not in (None, value) and mode.span is None:
                message = f"the build reads only {wanted}, so the key mode is {mode.value}, not {value}"
                advice = self._to_set_mode(build, value, f"rename the file to {wanted}", "remove the file")
                yield Finding("key-mode-not-read", message, span, advice, soc=soc, raised=True)


def _may_be_list(name: str) -> bool:
    return name.lower().endswith(".json") and not name.endswith("_kb.json")  # those are tuning data, and large


def _settings(tree: SourceTree, path: str) -> Iterator[_Setting]:
    source, section = read_ini(tree, path), None
    for match in _SETTING.finditer(source.text):
        if match[2]:
            yield _Setting(section, match[2], match[3], Span(path, source.text.count("\n", 0, match.start()) + 1))
        else:
            section = match[1].strip()


def _is_default(name: str) -> bool:
    return name == "default" or nearest(name, ["default"], 0.8) is not None
