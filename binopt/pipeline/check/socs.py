"""An operator's SoCs against the library's own lists: of the SoCs that it builds, and of compile options."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from ...base.findings import BinoptError, Finding, Label, Span
from ...base.paths import shown
from ...base.wording import nearest, series
from ...model import Operator
from ...read.files.cache import SourceTree, remembered
from ...read.files.layout import operator_directory, project_around
from ...read.files.text import read_text
from ...read.project.keymode import has_no_kernel_call
from ...read.project.opconfig import CONFIG, ConfigEntry, config_entries
from ...toolchain.chips import RENAMED_UNITS, compute_unit
from ..context import OperatorContext

_ALL_UNITS = "ASCEND_ALL_COMPUTE_UNIT"
_COMMENT = re.compile(r"#.*")
_SETTER = re.compile(rf"(?<!\{{){_ALL_UNITS}\b([^)]*)")
_PLAIN_LIST = re.compile(r'([\w\s;"]+?)(?:\sCACHE\s.*)?', re.S)


def soc_findings(context: OperatorContext) -> list[Finding]:
    op, tree = context.op, context.tree
    if not context.builds.generator.reads_lists or op.span is None:
        return []
    folder = operator_directory(tree, op.span.path)
    root = project_around(tree, folder).root
    found = list(_unknown_socs(tree, op, root))
    if context.settings.verbose:  # like the other notes on what a build costs
        unbuilt = {finding.soc for finding in (*found, *op.remarks) if finding.code != "depends-on-macro"}
        with suppress(BinoptError):  # a proof that needs the file reports it
            found += _socs_without_options(tree, op, folder, [c.soc for c in op.configs if c.soc not in unbuilt])
    return found


@remembered
def _units(tree: SourceTree, root: str) -> tuple[list[str], Span] | None:
    """The SoCs that the library makes tables for. None unless its top file sets them once, in plain words."""
    try:
        source = read_text(os.path.join(root, "CMakeLists.txt"))
    except BinoptError:
        return None
    text = _COMMENT.sub("", source.text)
    setters = list(_SETTER.finditer(text))
    if len(setters) != 1 or not re.search(r"(?i)\bset\s*\(\s*$", text[: setters[0].start()]):
        return None
    if not (listed := _PLAIN_LIST.fullmatch(setters[0][1])):
        return None
    return re.findall(r"\w+", listed[1]), Span(shown(source.path), text.count("\n", 0, setters[0].start()) + 1)


def _unknown_socs(tree: SourceTree, op: Operator, root: str) -> Iterator[Finding]:
    """A definition may be ahead of its library, so this is a warning only if no other SoC stands in for the name."""
    units, place = _units(tree, root) or ([], None)
    if not units or place is None:
        return
    own = [config.soc for config in op.configs]
    for config in op.configs:
        soc = config.soc
        if soc in units or compute_unit(soc) != soc:  # the reader reports the name of a chip
            continue
        old_and_new = next((pair for pair in RENAMED_UNITS.items() if soc in pair), ())
        renamed = next((name for name in old_and_new if name in units), None)
        meant = renamed or nearest(soc, units, 0.9)
        message = f"the project builds no SoC named {soc}, so {op.name} gets no binaries for it"
        advice = f"remove it, or add it to {_ALL_UNITS}, which has {series(units, 16)}"
        if meant and meant not in own:
            advice = f'if {meant} is meant, write "{meant}", and give its folder in config/ that name; else {advice}'
        raised = set(own).isdisjoint(units) or (renamed is not None and renamed not in own)
        labels = (Label(place, "the project's SoCs"),)
        yield Finding("soc-not-in-project", message, config.span, advice, op.name, soc, labels=labels, raised=raised)


def _socs_without_options(tree: SourceTree, op: Operator, folder: str, socs: list[str]) -> Iterator[Finding]:
    """The build takes the entries that have both the operator's name and the SoC's."""
    entries = config_entries(tree, project_around(tree, folder).root, op.name)
    entries = [entry for entry in entries if entry.value.get("name") == op.name]
    entry = next((entry for entry in entries if _settings(entry)), None)
    written = str([each.value for each in entries]) if entry else ""
    left_out = [soc for soc in socs if repr(soc) not in written]
    if entry is None or not left_out or not has_no_kernel_call(tree, folder):
        return
    message = (
        f"{os.path.basename(CONFIG)} sets {series(_settings(entry))} for {op.name}, but not on this SoC, "
        "which is compiled with the defaults"
    )
    advice = 'add the SoC to "compute_units", if its kernel is written for the same settings'
    yield from (Finding("soc-without-options", message, entry.span, advice, op.name, soc) for soc in left_out)


def _settings(entry: ConfigEntry) -> list[str]:
    """Those that are not the defaults, and not written for one SoC."""
    settings = ['"auto_sync": false'] if entry.value.get("auto_sync") is False else []
    options = entry.value.get("compile_options")
    return [*settings, "compile_options"] if options and isinstance(options, list) else settings
