"""Read C++ `OpDef` definitions by evaluating their constructors. Nothing is compiled or run."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace

from ....base.findings import BinoptError, Finding
from ....base.paths import shown
from ....base.wording import series
from ....model import Loaded, Operator
from ...files.cache import SourceTree, remembered
from ...files.index import code_of, index_below
from ...files.kinds import is_source
from ...files.layout import host_of
from ...files.text import Text, content, read_text
from ..options import ReadOptions
from .opdef.builds import Readings, join, read_builds
from .opdef.operators import with_registered
from .opdef.outcome import Outcome
from .preprocess.headers import Headers, Search
from .source import File

__all__ = ["Outcome", "evaluate_definition", "evaluate_neighbour", "evaluate_strictly", "read_cpp"]


def read_cpp(source: Text, options: ReadOptions | None = None) -> Loaded:
    """The operators that a file defines, and a finding for each that cannot be read. Never raises."""
    options = options or ReadOptions()
    try:
        outcome = evaluate_definition(source, options)
    except BinoptError as failure:
        return Loaded((), (failure.finding,))
    findings = [*(f for f in outcome.findings if f.op not in outcome.in_part), *_unclaimed(outcome, options.tree)]
    operators = (*(built.operator for built in outcome.built.values()), *outcome.in_part.values())
    return Loaded(tuple(op for op in operators if not _is_repeated(op, outcome, options)), tuple(findings))


def evaluate_definition(source: Text, options: ReadOptions) -> Outcome:
    """What `read_cpp` finds, with the positions that an edit needs. Raises BinoptError if preprocessing fails."""
    main = File(source)
    headers = Headers(main.path, options, Search.NEAR)
    readings = read_builds(main, options, headers)
    others = _registering(main.path, options)
    outcome = _joined(readings, others)
    uses_defaults = any(reading.outcome.unit.defaults for reading in readings.all)
    if headers.guessed or (headers.lacking and (outcome.findings or not outcome.built or uses_defaults)):
        headers = Headers(main.path, options, Search.PROJECT)
        outcome = _joined(read_builds(main, options, headers), others)
    outcome.findings = [_with_candidates(finding, headers) for finding in outcome.findings]
    return outcome


def evaluate_strictly(source: Text, options: ReadOptions) -> Outcome:
    """With no header taken by its name alone, and no default trusted after a missing header. Raises BinoptError."""
    return join(read_builds(File(source), options, Headers(source.path, options, Search.BUILD), strict=True))


def evaluate_neighbour(path: str, options: ReadOptions) -> Outcome:
    """Another file of the project, with every header that can be found. Raises BinoptError."""
    return _neighbour(options.tree, path, options)


@remembered
def _neighbour(tree: SourceTree, path: str, options: ReadOptions) -> Outcome:
    return join(read_builds(File(read_text(path)), options, Headers(path, options, Search.PROJECT)))


def _registering(path: str, options: ReadOptions) -> list[Outcome]:
    """The other files of the definition's `op_host/` that may register a config."""
    if (host := host_of(path)) is None or not os.path.isdir(host):
        return []
    index = index_below(options.tree, host)
    if not index.having("registers") and all(each.endswith("_def.cpp") for each in index.having("defines")):
        return []
    adding = (*index.having("registers"), *(each for each in index.having("defines") if b"OpDef" not in content(each)))
    files = filter(is_source, index.includers.leading_to(adding))
    return [evaluate_neighbour(shown(file), options) for file in files if file != os.path.abspath(path)]


def _joined(readings: Readings, others: list[Outcome]) -> Outcome:
    for other in others:
        for outcome, _ in readings.all:
            for name in outcome.built.keys() & other.registered.keys():
                outcome.built[name] = with_registered(outcome.built[name], other.registered[name])
            for finding in (finding for finding in other.findings if finding.op in outcome.built):
                del outcome.built[str(finding.op)]
                outcome.findings.append(finding)
    return join(readings)


def _is_repeated(op: Operator, outcome: Outcome, options: ReadOptions) -> bool:
    """Whether the operator comes unchanged from an included source of the same `op_host/`, which is read itself."""
    main = outcome.unit.main.path
    for path in (path for path in outcome.unit.files if path != main and is_source(path)):
        with suppress(BinoptError):
            if host_of(path) == host_of(main) and (own := evaluate_neighbour(path, options).built.get(op.name)):
                return own.operator == op
    return False


def _unclaimed(outcome: Outcome, tree: SourceTree) -> list[Finding]:
    """A note for each config that is registered for an operator which no file of this `op_host/` defines."""
    if not outcome.registered:
        return []
    host = host_of(outcome.unit.main.path)
    adding = [code_of(path) for path in index_below(tree, host).having("defines")] if host else []
    advice = "move the registration into the operator's op_host directory, where binopt reads it"
    return [
        Finding("config-not-read", f"the config of {name} for {config.soc} is not checked", config.span, advice)
        for name, built in outcome.registered.items()
        if not any(name in code for code in adding)
        for config in built.operator.configs
    ]


def _with_candidates(finding: Finding, headers: Headers) -> Finding:
    """Where a missing header may be the cause, and the project has several of its name, say where they are."""
    for name, paths in headers.lacking.items():
        if paths and name in f"{finding.message} {finding.help}":
            places = series(map(shown, paths), 4)
            return replace(finding, help=f"choose a {name} with --include-path; the project has {places}")
    return finding
