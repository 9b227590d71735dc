"""Faults that show only once a whole run is in: options and settings that fit nothing, or fit too much."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import replace

from ..base.findings import BinoptError, Finding, Span, error
from ..base.paths import is_within
from ..base.wording import hint, nearest, plain_name, series
from ..evidence.declared import parse_share, require_tensors
from .one_file import RunResult
from .results import Suggestion
from .settings import Settings


def require_matches(total: RunResult, settings: Settings, paths: Sequence[str]) -> None:
    """An option that matches nothing is a mistake, not a clean result. Raises BinoptError."""
    selected = [seen for seen in total.seen if seen.selected]
    if settings.kernel and len(selected) > 1:
        message = f"--kernel is one operator's kernel, but there are several: {series(s.name for s in selected)}"
        raise error("bad-setting", message, help="name one file, and pick its operator with --op")
    for config in total.configs:
        for name, entry in config.operators.items() if config.path else ():
            folder = os.path.dirname(config.path or "")
            files = [s.path for s in selected if plain_name(s.name) == plain_name(name) and is_within(s.path, folder)]
            if entry.kernel and len(files) > 1:
                message = f"the kernel is set for {name}, but several operators have that name: {series(files)}"
                raise error("bad-setting", message, entry.span, "put a binopt.toml into the directory of the one meant")
    if selected:
        require_tensors(map(parse_share, settings.share), [name for seen in selected for name in seen.tensors])
    elif not any(finding.severity == "error" or finding.code == "cpu-operator" for finding in total.findings):
        raise _nothing_selected(total, settings, paths)


def hold_back_doubtful_edits(total: RunResult, paths: Sequence[str]) -> None:
    """Stop the edits that the user may have meant to forbid, in a place that binopt does not take it from."""
    names = sorted({seen.name for seen in total.seen})
    known = set(map(plain_name, names))
    for config in total.configs:
        if not any(os.path.isdir(path) and is_within(config.path or "", path) for path in paths):
            continue  # not all of its operators were read
        for name, entry in config.operators.items():
            if plain_name(name) not in known:
                message = f"there are settings for {name}, but no such operator"
                total.findings.append(Finding("likely-typo", message, entry.span, hint(name, names)))
                meant = nearest(name, names)
                _hold_back(total, [best for best in total.suggestions if best.op == meant])
    for seen in (seen for seen in total.seen if seen.overruled_vetoes):
        for best in [best for best in total.suggestions if best.op == seen.name and best.edits]:
            if tensors := sorted(_folded_tensors(best) & set(seen.overruled_vetoes)):
                message = f"{seen.path} says that {series(tensors)} must not fold, but the definition rules over it"
                rules = ", ".join(f'"{tensor}:none"' for tensor in tensors)
                advice = f"remove that, or repeat it in binopt.toml: operators.{best.op}.share = [{rules}]"
                total.findings.append(Finding("write-refused", message, Span(seen.path), advice, best.op))
                _hold_back(total, [best])


def _folded_tensors(best: Suggestion) -> set[str]:
    return {
        param.name
        for column, now, after in zip(best.columns, best.served_now, best.served_by)
        if isinstance(after, int) and after != now
        for param, own, served in zip(best.params, column.types, best.columns[after].types)
        if own != served
    }


def _hold_back(total: RunResult, suggestions: Collection[Suggestion]) -> None:
    held = {best.edits for best in suggestions}
    total.edits = [edit for edit in total.edits if edit.path not in held]
    total.suggestions = [replace(best, edits=None) if best.edits in held else best for best in total.suggestions]


def _nothing_selected(total: RunResult, settings: Settings, paths: Sequence[str]) -> BinoptError:
    known = [soc for seen in total.seen for soc in seen.socs if soc]
    if total.seen and settings.soc and not (settings.op and any(map(settings.wants, known))):
        return error("bad-setting", f"no operator here is for the SoC {settings.soc!r}", help=hint(settings.soc, known))
    if total.seen and settings.op:
        for_soc = f" and is for {settings.soc}" if settings.soc else ""
        message = f"no operator here is called {settings.op!r}{for_soc}"
        return error("bad-setting", message, help=hint(settings.op, (seen.name for seen in total.seen)))
    advice = "binopt looks for OpDef classes with an AI Core config, and op.json files, outside tests and build output"
    return error("not-an-operator", "no operator was found", Span(paths[0]), advice)
