"""The one decision on writing: which suggested changes become edits, and the reasons why the others do not."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..base.findings import BinoptError, Finding, Span
from ..base.paths import shown
from ..base.stages import Staged
from ..base.wording import series
from ..read.definitions.options import ReadOptions
from ..read.definitions.prototype import vetoes_nearby
from ..read.files.text import Text
from ..read.project.links import linked_operator
from ..read.project.scaffolds import scaffold
from ..rewrite.buildlist import edit_build_list
from ..rewrite.definition import edit_definition
from ..rewrite.edits import Edit
from .context import OperatorContext
from .options import Settings
from .propose import Change, advise
from .propose.reasons import PROTOTYPE_ONLY
from .results import RunResult, Seen, Suggestion


def propose(context: OperatorContext, result: RunResult) -> Staged[list[Change]]:
    """Add an operator's suggestions and findings, and return the changes that nothing speaks against."""
    op, editing = context.op, context.settings.editing
    advice = yield from advise(context)
    yield
    changes, refusals = advice.changes, []
    if advice.rests_on_unverified_objects and not context.settings.trust_objects:
        message = "the saving rests on objects whose package ships no kernel sources to compare with the tree's"
        help_line = "pass --trust-objects if the package was built from this very tree"
        without = yield from advise(context.without_objects())
        if editing:
            advice, changes = without, without.changes
            refusals.append(Finding("write-refused", f"{message}, so they are not used", op.span, help_line, op.name))
        else:  # what is shown is not what would be written
            changes = [change._replace(socs=()) for change in without.changes]
            refusals.append(Finding("no-safe-edit", message, op.span, help_line, op.name))
    objections = [_objection(context, change) for change in changes]
    refusals += (each for each in objections if each and (editing or each.code != "write-refused"))
    if sum(best.saved for best in advice.suggestions) < context.settings.min_saving:
        result.findings += (finding for finding in advice.findings if finding.severity != "note")
        return []
    if not any(objections) and any("compiled" in (best.basis, *best.evidence) for best in advice.suggestions):
        result.proofs += context.proofs()
    for path, tensors in vetoes_nearby(op, context.read_options) if changes else ():
        result.seen += [Seen(path, op.name, overruled_vetoes=tensors)] * bool(tensors)
    result.suggestions += advice.suggestions
    result.findings += (*advice.findings, *refusals)
    return [
        change
        for change, objection in zip(changes, objections)
        if not objection and (not change.socs or any(map(context.settings.wants, change.socs)))
    ]


def _objection(context: OperatorContext, change: Change) -> Finding | None:
    op, span = change.op, change.op.span
    lists = [build.listing.path for build in context.builds.tables if build.listing]
    if change.assumed:
        code, message = "write-refused", "the saving is only assumed, so it is not written"
        help_line = "prove it with --kernel or --objects, or declare it with --share"
    elif why := scaffold(context.tree, op):
        code, message = "no-safe-edit", f"this operator is left alone, since new kernels would inherit its fold: {why}"
        help_line = "fold the operators that are made from it; if it is a real one, apply the printed change by hand"
    elif context.has_typos or any(finding.code == "likely-typo" for finding in op.remarks):
        code, help_line = "no-safe-edit", "correct it first"
        message = "nothing is written while there is a likely typing mistake: it may hide a share or a route"
    elif change.entries and sum(os.path.samefile(change.entries[0].path, path) for path in lists) > 1:
        code, help_line, span = "no-safe-edit", "give each SoC a copy", change.entries[0].start
        message = "several SoCs read this one file, and a proof holds for one SoC only"
    elif change.entries and span and (twin := linked_operator(context.tree, span.path, change.entries[0].path)):
        code, help_line = "no-safe-edit", "replace the link with a copy"
        message = f"{shown(twin)} is the same file, and the proof does not hold for that operator"
    else:
        return None
    return Finding(code, message, span, help_line, op.name, next(filter(context.settings.wants, change.socs), None))


def make_edits(
    source: Text, changes: Sequence[Change], options: ReadOptions, settings: Settings, result: RunResult
) -> list[Change]:
    """Add the edits for the operators of one file, each read back. Returns the changes that could be made."""
    made, text = [], None
    for change in (change for change in changes if change.entries):
        try:
            result.edits += [edit_build_list(*change.entries)] if change.entries and settings.needs_edits else []
            made.append(change)
        except BinoptError as failure:
            result.findings.append(replace(failure.finding, op=change.op.name, soc=next(iter(change.socs), None)))
    batches = [[change for change in changes if change.queries]]
    if not settings.needs_edits and source.path.lower().endswith(".json"):  # unlike C++, it can take any query
        return made + batches[0]
    while batches:  # one operator that cannot be edited does not keep the others of its file from it
        batch = batches.pop()
        wanted = {change.op.name: change.queries for change in (*made, *batch) if change.queries}
        try:
            text = edit_definition(source, wanted, options) if batch else text
            made += batch
        except BinoptError as failure:
            if len(batch) > 1:
                batches += (batch[len(batch) // 2 :], batch[: len(batch) // 2])
            else:
                result.findings.append(replace(failure.finding, op=batch[0].op.name))
    if text is not None and settings.needs_edits:
        result.edits.append(Edit(source.path, source.encode(), source.encode(text)))
    return made


def mark_edits(changes: Sequence[Change], settings: Settings, result: RunResult) -> None:
    """Name in each suggestion the file that makes it true."""
    made = {(change.op.name, soc): change for change in changes for soc in change.socs}
    result.edited += ((change.op.name, change.path) for change in changes)
    for at, best in enumerate(result.suggestions):
        if found := made.get((best.op, best.soc)):
            remark = [PROTOTYPE_ONLY] * (found.op.language == "json" and settings.editing)
            result.suggestions[at] = replace(best, edits=found.path, reasons=(*best.reasons, *remark))


def withdraw_doubtful_edits(total: RunResult) -> None:
    """Stop the edits that the user may have meant to forbid, in a place that binopt does not take it from."""
    for seen in (seen for seen in total.seen if seen.overruled_vetoes):
        is_edited = seen.name in dict(total.edited)
        for best in [best for best in total.suggestions if best.op == seen.name and is_edited]:
            if tensors := sorted(_folded_tensors(best) & set(seen.overruled_vetoes)):
                message = (
                    f"{seen.path} says that {series(tensors)} must not fold, but the C++ definition is used instead"
                )
                rules = ", ".join(f'"{tensor}:none"' for tensor in tensors)
                advice = f"remove that, or repeat it in binopt.toml: operators.{best.op}.share = [{rules}]"
                total.findings.append(Finding("write-refused", message, Span(seen.path), advice, best.op))
                withdraw(total, best.op)


def _folded_tensors(best: Suggestion) -> set[str]:
    return {
        param.name
        for column, now, after in zip(best.columns, best.served_now, best.served_by)
        if isinstance(after, int) and after != now
        for param, own, served in zip(best.params, column.types, best.columns[after].types)
        if own != served
    }


def withdraw(total: RunResult, op: str | None) -> None:
    held = {path for name, path in total.edited if name == op}
    total.edited = [(name, path) for name, path in total.edited if path not in held]
    total.edits = [edit for edit in total.edits if edit.path not in held]
    total.suggestions = [replace(best, edits=None) if best.edits in held else best for best in total.suggestions]


def refusals_as_notes(findings: Iterable[Finding]) -> list[Finding]:
    """Where the user did not ask for this very file to be written, leaving it unwritten is no fault."""
    return [replace(f, code="no-safe-edit") if f.code == "write-refused" else f for f in findings]
