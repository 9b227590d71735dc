"""The code that a fold without a proof runs. A record of the fold holds for this code alone."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ..base.findings import BinoptError, Finding, KernelCode
from ..evidence.digest import changed_files, code_digest, file_digests
from ..read.files.layout import operator_directory
from .context import OperatorContext

Digests = tuple[tuple[str, str], ...]  # for each file, its name and its digest

_OPTIONS = "the build's options"
_DIGITS = 16


def with_kernel_code(findings: Sequence[Finding], context: OperatorContext) -> list[Finding]:
    """Each finding about the operator's folds gets its kernel's code, if anything will be compared with that."""
    op, settings = context.op, context.settings
    socs = {finding.soc for finding in findings if finding.folds and finding.op == op.name}
    if not socs or not op.span:
        return list(findings)
    if not (settings.record or settings.since or context.project_config.records_for(os.path.abspath(op.span.path))):
        return list(findings)
    try:
        code = {soc: _code(context, soc, operator_directory(context.tree, op.span.path)) for soc in socs}
    except BinoptError as failure:  # this stops the run, so no record is made or believed
        return [*findings, replace(failure.finding, op=op.name)]
    return [replace(f, kernel=code[f.soc]) if f.folds and f.op == op.name else f for f in findings]


def _code(context: OperatorContext, soc: str | None, home: str) -> KernelCode:
    paths, options = context.kernel_sources(soc)
    digests = file_digests(sorted(set(paths)), home)
    if options:
        digests[_OPTIONS] = code_digest("\n".join(options))
    return KernelCode(home, tuple(sorted((name, digest[:_DIGITS]) for name, digest in digests.items())))


def changes(accepted: Digests, code: KernelCode) -> list[str]:
    """A clause for each difference. A file that was given with --kernel or -I, and is not now, is looked up."""
    before, now = dict(accepted), dict(code.digests)
    now |= _still_there([name for name in before if name not in now], code.home)
    options = [f"{_OPTIONS} have changed"] if before.pop(_OPTIONS, None) != now.pop(_OPTIONS, None) else []
    return [*changed_files(before, now), *options]


def _still_there(names: Sequence[str], home: str) -> Iterator[tuple[str, str]]:
    for path in filter(os.path.isfile, (os.path.join(home, name) for name in names)):
        with suppress(BinoptError):  # then the file counts as lost
            yield from ((name, digest[:_DIGITS]) for name, digest in file_digests([path], home).items())
