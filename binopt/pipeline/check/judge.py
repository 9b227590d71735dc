"""Compare existing folds with the evidence."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...base.bitset import positions
from ...base.findings import Finding, FoldAtFault, Label, Span, folds_subject
from ...base.wording import count, series
from ...evidence.views import TypeUse
from ...graph import ColumnGraph
from ...model import Basis, label, spell
from ...toolchain import queries as toolchain
from ...toolchain.project import SocBuild
from ...toolchain.table import Table
from ...validate.mapping import query_span
from .folds import column_name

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
        verdict.bases[pair] = basis or "unproven"
        if verdict.bases[pair] == "unproven":
            causes.setdefault(_cause(evidence, pair), []).append(pair)
    for pairs in causes.values():
        code, cause, row = _cause(evidence, pairs[0])
        at_fault = tuple(_at_fault(build, evidence, pair) for pair in pairs)
        finding = Finding(
            code,
            f"{folds_subject(at_fault)}, but {cause}",
            at_fault[0].span,
            _advice(code, evidence, pairs[0]),
            table.op.name,
            table.soc,
            None if row is None else evidence.params[row].name,
            () if listed else tuple(guest for guest, _ in pairs),
            folds=at_fault,
            labels=_labels(code, evidence, pairs[0]),
        )
        verdict.findings.append(finding)
        if code != "fold-unproven":
            verdict.unsafe_folds.update(pairs)
    return verdict


def named(verdict: Verdict, evidence: ColumnGraph) -> dict[str, Basis]:
    """The basis of each fold, by its types."""
    return {_name(evidence, pair): basis for pair, basis in verdict.bases.items()}


def _name(evidence: ColumnGraph, pair: Pair) -> str:
    return column_name(evidence.params, evidence.columns[pair[0]], evidence.columns[pair[1]])


def _at_fault(build: SocBuild, evidence: ColumnGraph, pair: Pair) -> FoldAtFault:
    (guest, host), listed, rows = pair, build.listing, evidence.differing(*pair)
    ours, theirs = (spell(evidence.params, evidence.columns[column], rows or None, 4) for column in pair)
    if not listed:
        ours, theirs = f"column {guest + 1} ({ours})", f"column {host + 1} ({theirs})"
        span = query_span(build.table, rows)
    else:
        key = "dtypeForBinQuery" if listed.binaries[host].listed else "dtype_match_mode"
        span = listed.tensor_span(host, rows[0], key) if rows else listed.span(host)
    text = f"{ours} runs on the binary of {theirs}"
    return FoldAtFault(_name(evidence, pair), text, span, None if listed else guest, bool(evidence.vetoed(*pair)))


def _cause(evidence: ColumnGraph, pair: Pair) -> tuple[str, str, int | None]:
    """The finding's code, its cause in words, and the row at fault."""
    guest, host = (evidence.columns[column] for column in pair)
    if rows := evidence.vetoed(*pair):
        return "fold-forbidden", f"the share {evidence.params[rows[0]].name}:none forbids that", rows[0]
    if type_uses := evidence.type_uses(*pair):
        return "fold-seen-by-kernel", f"the kernel {type_uses[0].how}", type_uses[0].row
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


def _labels(code: str, evidence: ColumnGraph, pair: Pair) -> tuple[Label, ...]:
    if code == "fold-seen-by-kernel":
        return (kernel_label(evidence.type_uses(*pair)[0]),)
    stop = evidence.kernel.unknown_at if code == "fold-unproven" and evidence.kernel.path else None
    return (Label(stop, "the proof ends here"),) if stop else ()


def kernel_label(use: TypeUse) -> Label:
    return Label(use.span, "the type is seen here")


def _advice(code: str, evidence: ColumnGraph, pair: Pair) -> str:
    if evidence.vetoed(*pair):
        return "undo the fold, or remove the `none`"
    accept = "if you have checked the results, accept the fold with `binopt check --record`"
    if code == "fold-seen-by-kernel" and evidence.compiled.may_decide(*pair):
        return "undo the fold, prove it with --compile, or check the results and accept it with `binopt check --record`"
    if code != "fold-unproven":
        return f"undo the fold; or, {accept}"
    return (
        f"{'name missing headers with -I' if evidence.kernel.path else 'give the kernel with --kernel'}; or, {accept}"
    )


def override_notes(table: Table, evidence: ColumnGraph, declared: Iterable[Pair]) -> list[Finding]:
    """For folds that rest on a share alone, each kernel line that tells their columns apart."""
    notes: dict[Span, Finding] = {}
    for guest, host in declared:
        for use in evidence.type_uses(guest, host)[:1]:
            ours, theirs = (evidence.columns[column].types[use.row] for column in (guest, host))
            name = label(evidence.params, use.row)
            message = (
                f"your share overrides the kernel, which {use.how}: {ours} data in {name} will run through code "
                f"compiled for {theirs}"
            )
            advice = "keep the share only if this code just moves the data; if it computes, the results will be wrong"
            note = Finding("share-overrides-kernel", message, use.span, advice, table.op.name, table.soc, name)
            notes.setdefault(use.span._replace(column=None), replace(note, prominent=True))
    return list(notes.values())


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
        f"differ in {tensor}, and the kernel {type_use.how}"
    )
    advice = f"check the results for both; if the type of {tensor} matters, take it from the tiling data"
    columns = tuple(other for _, other, _ in clashes)
    note = Finding("key-shared", message, table.op.span, advice, table.op.name, table.soc, tensor, columns)
    return [replace(note, labels=(kernel_label(type_use),))]
