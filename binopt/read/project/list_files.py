"""The files under an operator's `op_host/config/` that the build does not read, or reads only in part."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import replace

from ...base.findings import BinoptError, Finding, Span
from ...base.wording import nearest, plain_name, series
from ...model import Operator
from ...toolchain.project import Builds
from ..files.cache import SourceTree
from ..files.layout import operator_directory
from ..files.text import read_text
from .keymode import KeyMode, find_key_mode

_LIST, _INI = "_binary.json", "_simplified_key.ini"
_RENAMED_SOCS = {"ascend910_95": "ascend950"}
_OP_TYPE = re.compile(r'"op_type"\s*:\s*"([^"]*)"')
_SETTING = re.compile(r"^[ \t]*(?:\[(.*)\]|(\w+)[ \t]*=[ \t]*[\"]?(\w+))", re.M)


def list_file_findings(tree: SourceTree, op: Operator, builds: Builds) -> list[Finding]:
    if not builds.generator.reads_lists or op.span is None:
        return []
    folder = operator_directory(tree, op.span.path)
    stem, config = os.path.basename(folder), os.path.join(folder, "op_host", "config")
    listings = {table.soc: listing for table, _, listing in builds.tables}
    found: list[Finding] = []
    for soc in _names(config):
        names = _names(os.path.join(config, soc))
        for name in names:
            path, own = os.path.join(config, soc, name), os.path.join(config, soc, stem + _LIST)
            with contextlib.suppress(BinoptError):  # a file that the build reads is reported by its reader
                if soc in listings and name == stem + _INI:
                    listing = listings[soc]
                    known = listing and not listing.mode_doubt and KeyMode(listing.key_mode, listing.mode_span)
                    found += _ini_findings(path, op, soc, known or find_key_mode(tree, own, op, soc))
                elif soc in listings and name.endswith(".ini") and stem + _INI not in names:
                    found += _misnamed_ini(path, op, soc, stem + _INI, find_key_mode(tree, own, op, soc))
                elif _may_be_list(name) and (soc not in listings or name != stem + _LIST):
                    found += _unread_list(path, op, builds, stem + _LIST)
    return [replace(finding, op=op.name) for finding in found]


def _names(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _may_be_list(name: str) -> bool:
    return name.lower().endswith(".json") and not name.endswith("_kb.json")  # those are tuning data, and large


def _unread_list(path: str, op: Operator, builds: Builds, wanted: str) -> Iterator[Finding]:
    source = read_text(path)
    named = _OP_TYPE.search(source.text)
    soc, name = path.split(os.sep)[-2:]
    declared = [config.soc for config in op.configs]
    if not named or plain_name(named[1]) != plain_name(op.name) or (soc in declared and name == wanted):
        return
    unlisted = [table.soc for table, _, listing in builds.tables if table.soc and listing is None]
    renamed = _RENAMED_SOCS.get(soc.lower(), soc.lower())
    if soc in declared:
        cause = f"for {soc} it reads only {wanted}"
        meant, advice = soc if soc in unlisted else None, f"rename it to {wanted}"
    else:
        cause = f"the definition has no config for {soc}, only for {series(declared) or 'no SoC'}"
        meant = renamed if renamed in unlisted else unlisted[0] if len(unlisted) == 1 else nearest(soc, unlisted)
        advice = f"if it is meant for {meant}, move it to {meant}/{wanted}"
    message = f"the build never reads this list: {cause}"
    if meant:
        message += f"; {meant} is built from the definition instead"
    else:
        advice = "remove it" if soc in declared else f'remove it, or add AddConfig("{soc}") to the definition'
    span = source.span(named.start())
    yield Finding(
        "list-not-read", message, span, advice, soc=meant, raised=meant == renamed, prominent=meant is not None
    )


def _settings(path: str) -> Iterator[tuple[str | None, str, str, Span]]:
    """Each line's section, name, value and place."""
    source, section = read_text(path), None
    for match in _SETTING.finditer(source.text):
        if match[2]:
            yield section, match[2], match[3], Span(path, source.text.count("\n", 0, match.start()) + 1)
        else:
            section = match[1].strip()


def _is_default(name: str) -> bool:
    return name == "default" or nearest(name, ["default"], 0.8) is not None


def _ini_findings(path: str, op: Operator, soc: str, mode: KeyMode) -> Iterator[Finding]:
    """The build reads only `default`, in the section named as the operator's type, and only if CMake sets no mode."""
    settings = [setting for setting in _settings(path) if setting[1].lower() == soc or _is_default(setting[1])]
    own = [setting for setting in settings if setting[0] == op.name]
    if mode.value is None or not settings:
        return
    section, name, value, span = max(own or settings, key=lambda setting: setting[1].lower() == soc)
    if own and value == mode.value:
        return
    if mode.span and mode.span.path != path:
        if own:
            message = f"this line has no effect: {os.path.basename(mode.span.path)} sets the key mode to {mode.value}"
            advice = f"remove the line; or, for mode {value}, set SIMPLIFIED_KEY in add_kernel_sources"
            yield Finding("key-mode-not-read", message, span, advice, soc=soc)
        return
    if own:
        cause, advice = "the build reads only the line `default`", f"write default={value}"
    else:
        cause = f"the build reads only the section [{op.name}]" + (f", not [{section}]" if section else "")
        advice = f"put default={value} under [{op.name}]"
    outcome = f"the key mode is {mode.value}" + (f", not {value}" if value != mode.value else " all the same")
    message = f"{name}={value} has no effect: {cause}; {outcome}"
    yield Finding("key-mode-not-read", message, span, advice, soc=soc, raised=value != mode.value, prominent=True)


def _misnamed_ini(path: str, op: Operator, soc: str, wanted: str, mode: KeyMode) -> Iterator[Finding]:
    for section, name, value, span in _settings(path):
        if (section, name) == (op.name, "default") and mode.value not in (None, value) and mode.span is None:
            message = f"the build reads only {wanted}, so the key mode is {mode.value}, not {value}"
            yield Finding("key-mode-not-read", message, span, f"rename the file to {wanted}", soc=soc, raised=True)
