"""Faults that show only once a whole run is in: options and settings that fit nothing, or fit too much."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from ...base.findings import BinoptError, Finding, Span, error
from ...base.paths import is_within
from ...base.wording import hint, nearest, plain_name, series
from ...evidence.declared import parse_share, require_tensors
from ...read.files.cache import SourceTree
from ...read.files.includers import content
from ...read.files.layout import operator_directory
from ...read.project.config import Config, OperatorConfig
from ...read.project.discovery import discover
from ...read.project.settings import config_of
from ..options import Settings
from ..results import RunResult, Seen

_MOST_GUESSES = 20  # of what a name was meant to be; each takes time in proportion to the number of operators


def require_matches(tree: SourceTree, total: RunResult, settings: Settings, paths: Sequence[str]) -> None:
    """An option that matches nothing is a mistake, not a clean result. Raises BinoptError."""
    selected = [seen for seen in total.seen if seen.selected]
    if settings.kernel and len(selected) > 1:
        message = f"--kernel is one operator's kernel, but there are several: {series(s.name for s in selected)}"
        raise error("bad-setting", message, help="name one file, and pick its operator with --op")
    _require_one_owner(tree, selected)
    failed = any(finding.severity == "error" or finding.code == "cpu-operator" for finding in total.findings)
    if not selected and not failed:
        raise _nothing_selected(total, settings, paths)
    if selected:
        require_tensors(map(parse_share, settings.share), [name for seen in selected for name in seen.tensors])
        known = {plain_name(seen.name) for seen in total.seen}
        for name in (name for name in settings.op if plain_name(name) not in known):
            raise error("bad-setting", f"no operator here is called {name!r}", help=hint(name, _names(total.seen)))


def _require_one_owner(tree: SourceTree, selected: Sequence[Seen]) -> None:
    users: dict[tuple[str, str, Span | None], list[str]] = {}
    for seen in selected:
        if (entry := config_of(tree, seen.path).operator(seen.name)).kernel:
            users.setdefault((plain_name(seen.name), entry.kernel, entry.span), []).append(seen.path)
            if len(files := users[plain_name(seen.name), entry.kernel, entry.span]) > 1:
                message = f"the kernel is set for {seen.name}, but several operators have that name: {series(files)}"
                raise error("bad-setting", message, entry.span, "put a binopt.toml into the directory of the one meant")


def settings_findings(tree: SourceTree, operators: Sequence[Seen], folders: Sequence[str]) -> Iterator[Finding]:
    """Those of the settings files in use. A table for no operator shows only if all of a file's operators were read."""
    names = _names(operators)
    known = set(map(plain_name, names))
    for config in _configs(tree, operators):
        yield from config.findings
        if config.path and any(is_within(config.path, folder) for folder in folders):
            unknown = [name for name in config.operators if plain_name(name) not in known]
            for at, name in enumerate(unknown):
                yield _unused(name, config.operators[name], names if at < _MOST_GUESSES else ())


def withdraw_for_unused_settings(tree: SourceTree, total: RunResult) -> None:
    """Stop the edits of each operator that a table with a misspelt name may have been meant for."""
    from ..gate import withdraw

    read = {plain_name(seen.name) for seen in total.seen}
    changing = dict(total.edited)
    edited = [seen for seen in total.seen if seen.name in changing]
    by_folder = {plain_name(os.path.basename(operator_directory(tree, seen.path))): seen.name for seen in edited}
    names, reported = _names(total.seen), {finding.span for finding in total.findings if finding.code == "likely-typo"}
    for config in _configs(tree, edited):
        unknown = {name: entry for name, entry in config.operators.items() if plain_name(name) not in read}
        if any(entry.span not in reported for entry in unknown.values()):  # not all of its operators were read
            unknown = _unheard_of(tree, config, unknown)
        for at, (name, entry) in enumerate(unknown.items()):
            meant = {by_folder.get(plain_name(name)), nearest(name, names)} - {None} if at < _MOST_GUESSES else names
            meant = meant or (names if entry.vetoes and any(mark in name for mark in "*?") else meant)
            if meant and entry.span not in reported:
                total.findings.append(_unused(name, entry, names))
            for op in meant:
                withdraw(total, op)
            if at == _MOST_GUESSES:
                break


def withdraw_for_shared_names(tree: SourceTree, total: RunResult) -> None:
    """A share is the user's word on one kernel. With several operators of its name, binopt cannot tell which."""
    from ..gate import withdraw

    homes: dict[tuple[str, Span | None], dict[str, str]] = {}
    for seen in (seen for seen in total.seen if seen.selected):
        if (entry := config_of(tree, seen.path).operator(seen.name)).share != entry.vetoes:
            homes.setdefault((seen.name, entry.share_span), {})[operator_directory(tree, seen.path)] = seen.path
    declared = {best.op for best in total.suggestions if best.edits and best.basis == "declared"}
    for (name, span), files in homes.items():
        if len(files) > 1 and name in declared:
            message = (
                f"the share is not used for an edit, since several operators have this name: {series(files.values())}"
            )
            advice = "move the table into a binopt.toml in the directory of the one meant"
            total.findings.append(Finding("no-safe-edit", message, span, advice, name, prominent=True))
            withdraw(total, name)


def _unheard_of(tree: SourceTree, config: Config, entries: dict[str, OperatorConfig]) -> dict[str, OperatorConfig]:
    """Of the tables that restrict, those whose name stands in no operator's file."""
    if entries := {name: entry for name, entry in entries.items() if entry.vetoes or entry.routes}:
        found = discover(tree, os.path.dirname(config.path or ""))
        for path in (*found.definitions, *found.prototypes):
            words = set(re.findall(r"\b[A-Z]\w*", content(path).decode(errors="replace")))
            for name in (name for word in words for name in config.spellings.get(plain_name(word), ())):
                entries.pop(name, None)
    return entries


def _unused(name: str, entry: OperatorConfig, names: Sequence[str]) -> Finding:
    advice = hint(name, names) if names else "correct the name, or remove the table"
    return Finding("likely-typo", f"there are settings for {name}, but no such operator", entry.span, advice)


def _configs(tree: SourceTree, operators: Iterable[Seen]) -> Iterable[Config]:
    nearest_ones = dict.fromkeys(config_of(tree, seen.path) for seen in operators)
    return {each.path: each for config in nearest_ones for each in (*config.outer, config)}.values()


def _names(operators: Iterable[Seen]) -> list[str]:
    return sorted({seen.name for seen in operators})


def _nothing_selected(total: RunResult, settings: Settings, paths: Sequence[str]) -> BinoptError:
    known = [soc for seen in total.seen for soc in seen.socs if soc]
    if total.seen and settings.soc and not (settings.op and any(map(settings.wants, known))):
        return error("bad-setting", f"no operator here is for the SoC {settings.soc!r}", help=hint(settings.soc, known))
    if total.seen and settings.op:
        for_soc = f" and is for {settings.soc}" if settings.soc else ""
        message = f"no operator here is called {settings.op[0]!r}{for_soc}"
        return error("bad-setting", message, help=hint(settings.op[0], (seen.name for seen in total.seen)))
    advice = "binopt looks for OpDef classes with an AI Core config, and op.json files, outside tests and build output"
    return error("not-an-operator", "no operator was found", Span(paths[0]), advice)
