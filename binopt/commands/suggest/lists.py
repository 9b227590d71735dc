"""Advice where a `*_binary.json` decides what is built."""

from __future__ import annotations

import os
from dataclasses import replace

from ...base.bitset import positions
from ...base.findings import BinoptError
from ...base.wording import count, numbered, series
from ...graph import ColumnGraph
from ...model import Mechanism, label
from ...rewrite.buildlist import edit_build_list
from ...solver.lists import ListPlan, best_entries, mechanism_for
from ...toolchain.build import Build
from ...toolchain.buildlist import WIDTH_CLASS, Listing
from ..judge import judge_listing, shared_key_notes
from .common import Serving, SuggestContext


def advise_list(situation: SuggestContext, build: Build, listing: Listing, evidence: ColumnGraph) -> None:
    table, entries = build.table, range(len(listing.entries))
    usable = mechanism_for(listing, situation.routes.names)
    plan = best_entries(listing, evidence, usable, situation.budget)
    existing = judge_listing(build, evidence)
    folds = [(entry, target) for entry, target in enumerate(plan.targets) if entry != target]
    now, after = Serving(entries, entries), Serving(plan.targets, set(plan.targets))
    suggestion = situation.suggestion(table, evidence, now, after, folds, existing.bases.values())
    written = bool(folds) and situation.may_write(table, evidence.assume) and _edit(situation, listing, plan)
    blocked = 0 if evidence.assume else plan.binaries - plan.ideal
    situation.advice.suggestions.append(
        replace(
            suggestion,
            lower_bound=plan.lower_bound,
            status="optimal" if plan.lower_bound == plan.binaries and not situation.budget.ran_out else "feasible",
            mechanism=plan.mechanism,
            edits=listing.build_list.path if written else None,
            blocked=blocked,
            reasons=(*suggestion.reasons, *_describe(listing, plan)),
        )
    )
    span = listing.build_list.start
    if blocked:
        message = f"{count(blocked, 'more binary')} could safely go, but {_obstacle(situation, listing, usable)}"
        presumed = set(situation.routes.names) - set(situation.routes.seen)
        help_line = "if you know how the operator is called, set its `routes` in binopt.toml" if presumed else None
        situation.note(table, "saving-blocked", message, help_line if usable != "none" else None, span)
    _note_attribute_variants(situation, listing)
    situation.advice.findings += (finding for finding in existing.findings if finding.severity != "note")
    if not listing.build_list.custom_key and not listing.build_list.mismatch:
        notes = shared_key_notes(table, evidence, listing.exact_keys(listing.flags), "entries")
        situation.advice.findings += (replace(note, span=listing.build_list.span(note.columns[0])) for note in notes)


def _edit(situation: SuggestContext, listing: Listing, plan: ListPlan) -> bool:
    """Whether the file can take the plan. When editing, the edit is made and read back as well."""
    path = listing.build_list.path
    others = [b.listing.build_list.path for b in situation.builds.tables if b.listing and b.listing is not listing]
    if any(os.path.samefile(path, other) for other in others):
        message = "several SoCs read this one file, and a proof holds for one SoC only"
        situation.note(listing.table, "no-safe-edit", message, "give each SoC a copy", listing.build_list.start)
        return False
    if situation.context.settings.editing:
        try:
            situation.advice.list_edits.append(edit_build_list(listing, plan.targets, plan.flags))
        except BinoptError as failure:
            situation.advice.findings.append(replace(failure.finding, op=listing.table.op.name, soc=listing.table.soc))
            return False
    return True


def _describe(listing: Listing, plan: ListPlan) -> list[str]:
    gone = count(len(listing.entries) - plan.binaries, "entry")
    name, params = os.path.basename(listing.build_list.path), listing.table.params
    if plan.mechanism == "query":
        return [f"Edit: {name} loses {gone}; the entries that stay list their types in dtypeForBinQuery."]
    if plan.mechanism == "delete_duplicate":
        return [f"Edit: {name} loses {gone} whose lookup key another entry has too."]
    if plan.mechanism == "none":
        return []
    tensors = series(label(params, row) for row in sorted(plan.flags))
    matched = {name for row in plan.flags for e in listing.entries for name in WIDTH_CLASS.get(e.column.types[row], ())}
    declared = set.intersection(*({column.types[row] for column in listing.table.columns} for row in plan.flags))
    undeclared = series(sorted(matched - declared), 24)
    extra = f" Undeclared types start to match too, on some of them: {undeclared}." if undeclared else ""
    return [f"Edit: {name} matches {tensors} by width (DtypeByte), and loses {gone}.{extra}"]


def _obstacle(situation: SuggestContext, listing: Listing, usable: Mechanism) -> str:
    why = situation.routes.why
    if listing.build_list.custom_key:
        return "the operator makes its own lookup key, which no edit of the build list changes"
    if usable == "none":
        return "the lookup keys are not certain: DtypeByte is on only some of a tensor's entries, or queries overlap"
    if usable == "dtype_byte":
        return f"a launcher reads only DtypeByte, which folds all types of one width and never two widths ({why})"
    if usable == "query":
        return "some entries share a lookup key and are no duplicates, so a move could change which one runs"
    if len(situation.routes.names) > 1:
        return f"a query loses types on a launcher, and DtypeByte on the generated call ({why})"
    return f"the file already uses a mechanism that the one for its route would override ({why})"


def _note_attribute_variants(situation: SuggestContext, listing: Listing) -> None:
    groups = positions((entry.column, entry.details) for entry in listing.entries).values()
    variants = [group for group in groups if len({listing.entries[at].attributes for at in group}) > 1]
    if variants:
        extra = count(sum(len(group) - 1 for group in variants), "binary")
        message = (
            f"{numbered(variants[0], 'entry')} differ only in attributes; no query removes the {extra} of that kind"
        )
        help_line = "if the kernel reads the attributes from its tiling data, one entry with null values would do"
        situation.note(listing.table, "attribute-variants", message, help_line, listing.build_list.span(variants[0][0]))
