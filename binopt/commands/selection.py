"""Faults that show only once a whole run is in: options and settings that fit nothing, or fit too much."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ..base.findings import BinoptError, Span, error
from ..base.paths import is_within
from ..base.wording import hint, plain_name, series
from ..evidence.declared import parse_share, require_tensors
from .results import RunResult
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
