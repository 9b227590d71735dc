"""Compare existing folds with the evidence."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..base.bitset import positions
from ..base.findings import Finding
from ..base.paths import where
from ..base.wording import count, series
from ..graph import ColumnGraph
from ..model import Basis, label, spell
from ..toolchain import queries as toolchain
from ..toolchain.project import SocBuild
from ..toolchain.table import Table
from ..validate.mapping import query_span

Pair = tuple[int, int]  # a column, and the column whose binary it runs on


class Verdict(NamedTuple):
    bases: dict[Pair, Basis]
    findings: list[Finding]
    unsafe_folds: set[Pair]  # the folds that drew a warning


def judge(build: SocBuild, evidence: ColumnGraph) -> Verdict:
    """The folds of the build list, or with none those of the queries. One finding for each cause.

    For a list, the evidence starts with its entries, and covers what they serve. Those columns have no numbers.
    """
    table, outcome, listed = build
    index = {column: at for at, column in enumerate(evidence.columns)}
    folds = [(index[column], at) for column, at in listed.folds] if listed else toolchain.folds(table, outcome)
    verdict = Verdict({}, [], set())
    causes: dict[Hashable, list[Pair]] = {}
    for pair in folds:
        basis = evidence.basis(*pair)
        verdict.bases[pair] = basis if basis and basis != "assumed" else "unproven"
        if verdict.bases[pair] == "unproven":
            causes.setdefault(_cause(evidence, pair), []).append(pair)
    for pairs in causes.values():
        code, cause, row = _cause(evidence, pairs[0])
        guest, host = pairs[0]
        rows = evidence.differing(guest, host) or None
        ours, theirs = (spell(evidence.params, evidence.columns[column], rows, 4) for column in (guest, host))
        if not listed:
            ours, theirs = f"column {guest + 1} ({ours})", f"column {host + 1} ({theirs})"
        more = f" (and {count(len(pairs) - 1, 'more fold')} like it)" if len(pairs) > 1 else ""
        message = f"{ours} runs on the binary of {theirs}{more}, but {cause}"
        columns = () if listed else tuple(guest for guest, _ in pairs)
        tensor = None if row is None else evidence.params[row].name
        advice = _advice(code, table.op.name, evidence, pairs)
        span = listed.span(host) if listed else query_span(table, rows or ())
        finding = Finding(code, message, span, advice, table.op.name, table.soc, tensor, columns)
        types = tuple((evidence.columns[a].types, evidence.columns[b].types) for a, b in pairs)
        verdict.findings.append(replace(finding, folds=types))
        if code != "fold-unproven":
            verdict.unsafe_folds.update(pairs)
    return verdict


def _cause(evidence: ColumnGraph, pair: Pair) -> tuple[str, str, int | None]:
    """The finding's code, its cause in words, and the row at fault."""
    guest, host = (evidence.columns[column] for column in pair)
    if rows := evidence.vetoed(*pair):
        return "fold-forbidden", f"the share {evidence.params[rows[0]].name}:none forbids that", rows[0]
    if type_uses := evidence.type_uses(*pair):
        return "fold-seen-by-kernel", f"the kernel {type_uses[0].how} at {where(type_uses[0].span)}", type_uses[0].row
    if evidence.objects_differ(*pair):
        return "fold-objects-differ", "their built objects are different code", None
    if guest.formats != host.formats:
        return "fold-unproven", "their formats differ, and no evidence covers formats", None
    if evidence.rules and any(rules.rules and not rules.veto for rules in evidence.rules):
        rows = [r for r in evidence.differing(*pair) if not evidence.rules[r].allows(guest.types[r], host.types[r])]
        return "fold-forbidden", f"no share of {label(evidence.params, rows[0])} allows that", rows[0]
    if evidence.kernel.path and evidence.kernel.unknown:
        return "fold-unproven", f"the kernel proves nothing: {evidence.kernel.unknown}", None
    return "fold-unproven", "there is no evidence at hand that this is safe", None


def _advice(code: str, op: str, evidence: ColumnGraph, pairs: Sequence[Pair]) -> str:
    columns = evidence.columns
    rules = dict.fromkeys(
        f'"{evidence.params[row].name}:{columns[guest].types[row]}-as-{columns[host].types[row]}"'
        for guest, host in pairs
        for row in evidence.differing(guest, host)
    )
    if not rules or any(
        evidence.vetoed(*pair) or columns[pair[0]].formats != columns[pair[1]].formats for pair in pairs
    ):
        return f'undo the fold; no share can allow it, so if you have checked it: operators.{op}.ignore = ["{code}"]'
    record = f"operators.{op}.share = [{', '.join(rules)}]"
    if code == "fold-unproven":
        return f"give the kernel with --kernel, or record your own check in binopt.toml: {record}"
    return f"undo the fold; or, if you have checked that the results are right, record it in binopt.toml: {record}"


def shared_key_notes(table: Table, evidence: ColumnGraph, keys: Sequence[Hashable], noun: str) -> list[Finding]:
    """Columns that no lookup can tell apart although the kernel does: one of them runs on the wrong binary."""
    clashes = [
        (group[0], other, type_uses[0])
        for group in positions(keys).values()
        for other in group[1:]
        if not evidence.basis(other, group[0]) and (type_uses := evidence.type_uses(other, group[0]))
    ]
    if not clashes:
        return []
    first, other, type_use = clashes[0]
    tensor = evidence.params[type_use.row].name
    more = f" (so do {count(len(clashes) - 1, 'more pair')})" if len(clashes) > 1 else ""
    message = (
        f"{noun} {series((first + 1, other + 1))} share a lookup key{more}, so one binary runs for both, yet they "
        f"differ in {tensor}, and the kernel {type_use.how} at {where(type_use.span)}"
    )
    advice = f"check the results for both; if the type of {tensor} matters, take it from the tiling data"
    columns = tuple(other for _, other, _ in clashes)
    return [Finding("key-shared", message, table.op.span, advice, table.op.name, table.soc, tensor, columns)]
