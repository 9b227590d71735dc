"""The files in which CANN's libraries keep settings for all their operators."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from ...base.findings import Span, error
from ...base.wording import plain_name
from ..files.cache import SourceTree, remembered
from ..files.json import parse_json
from ..files.text import read_text

CONFIG = "scripts/kernel/binary_config/ascendc_config.json"
MODES = "scripts/kernel/binary_config/all_ops_impl_mode.ini"

_KEYS = frozenset({"name", "compute_units", "auto_sync", "impl_mode", "compile_options"})


class ConfigEntry(NamedTuple):
    value: dict[str, Any]
    span: Span

    def options(self) -> list[str]:
        """On any SoC. Raises BinoptError for an entry that is not understood."""
        for key in sorted(self.value.keys() - _KEYS):
            raise error("kernel-unknown", f"the key {key} of {os.path.basename(CONFIG)} is not known", self.span)
        stated = self.value.get("compile_options") or []
        groups = stated.values() if isinstance(stated, dict) else [stated]
        words = [word for group in groups for word in (group if isinstance(group, list) else [group])]
        if not all(isinstance(word, str) and "\0" not in word for word in words):
            raise error("kernel-unknown", "compile_options must be lists of strings", self.span)
        return words


def config_entries(tree: SourceTree, root: str, op_type: str) -> list[ConfigEntry]:
    """Raises BinoptError."""
    entries = _entries(tree, os.path.join(root, CONFIG))
    return [*entries.get(plain_name(op_type), ()), *entries.get("all", ())]


@remembered
def _entries(tree: SourceTree, path: str) -> dict[str, list[ConfigEntry]]:
    found: dict[str, list[ConfigEntry]] = {}
    if os.path.lexists(path):
        document = parse_json(read_text(path))
        if not isinstance(document.value, list) or not all(isinstance(each, dict) for each in document.value):
            raise error("unreadable-input", "this must be a list with an object for each operator", document.span)
        for node in document.items:
            found.setdefault(plain_name(str(node.value.get("name", "ALL"))), []).append(
                ConfigEntry(node.value, node.span)
            )
    return found


@remembered
def listed_modes(tree: SourceTree, root: str) -> dict[str, tuple[str, Span]]:
    """The implementation modes of each operator that has several. Raises BinoptError."""
    path = os.path.join(root, MODES)
    lines = read_text(path).text.splitlines() if os.path.lexists(path) else ()
    pairs = (line.strip().partition("=")[::2] for line in lines)
    return {name: (modes, Span(path, number)) for number, (name, modes) in enumerate(pairs, 1)}
