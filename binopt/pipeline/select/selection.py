"""Faults that show only once a whole run is in: options and settings that fit nothing, or fit too much."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ...base.findings import BinoptError, Finding, Span, error
from ...base.paths import is_within
from ...base.wording import hint, plain_name, series
from ...evidence.declared import parse_share, require_tensors
from ...read.files.cache import SourceTree
from ...read.project.config import Config, OperatorConfig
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
