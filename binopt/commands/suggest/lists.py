"""Advice where a `*_binary.json` decides what is built."""

from __future__ import annotations

import os
from dataclasses import replace

from ...base.bitset import positions
from ...base.wording import count, numbered, series
from ...graph import ColumnGraph
from ...model import Mechanism, label
from ...solver.lists import ListPlan, best_entries, mechanism_for
from ...toolchain.build import WIDTH_CLASS
from ...toolchain.buildlist import BuildList
from ...toolchain.project import SocBuild
from ..judge import judge, shared_key_notes
from .common import Change, SuggestContext


def advise_list(situation: SuggestContext, build: SocBuild, listing: BuildList, evidence: ColumnGraph) -> None:
    table, entries = build.table, range(len(listing.binaries))
    usable = mechanism_for(listing, situation.context.routes.names)
    plan = best_entries(listing, evidence, usable, situation.budget)
    existing = judge(build, evidence)
    folds = [(entry, target) for entry, target in enumerate(plan.targets) if entry != target]
    kept = sorted(set(plan.targets))
    served, compiled = (entries, plan.targets), (entries, kept)
    suggestion = situation.suggestion(table, evidence, served, compiled, folds, existing.bases.values())
    if folds:
        after = listing.folded(plan.targets, plan.flags)
        situation.verify(table, listing, after, evidence, situation.context.routes.names)
        change = Change(table.op, listing.path, (table.soc,), evidence.assume, entries=(listing, kept, after))
        situation.advice.changes.append(change)
    blocked = 0 if evidence.assume else plan.binaries - plan.ideal
    situation.advice.suggestions.append(
        replace(
            suggestion,
            lower_bound=plan.lower_bound,
            status="optimal" if plan.lower_bound == plan.binaries and not situation.budget.ran_out else "feasible",
            mechanism=plan.mechanism,
            blocked=blocked,
            reasons=(*suggestion.reasons, *_describe(listing, plan)),
        )
    )
    span = listing.start
    if blocked:
        message = f"{count(blocked, 'more binary')} could safely go, but {_obstacle(situation, listing, usable)}"
        presumed = set(situation.context.routes.names) - set(situation.context.routes.seen)
        help_line = "if you know how the operator is called, set its `routes` in binopt.toml" if presumed else None
        situation.note(table, "saving-blocked", message, help_line if usable != "none" else None, span)
    _note_attribute_variants(situation, listing)
    situation.advice.findings += (finding for finding in existing.findings if finding.severity != "note")
    if not listing.custom_key and not listing.mismatch:
        notes = shared_key_notes(table, evidence, listing.exact_keys(listing.flags), "entries")
        situation.advice.findings += (replace(note, span=listing.span(note.columns[0])) for note in notes)


def _describe(listing: BuildList, plan: ListPlan) -> list[str]:
    gone = count(len(listing.binaries) - plan.binaries, "entry")
    name, params = os.path.basename(listing.path), listing.table.params
    if plan.mechanism == "query":
        return [f"Edit: {name} loses {gone}; the entries that stay list their types in dtypeForBinQuery."]
    if plan.mechanism == "delete_duplicate":
        return [f"Edit: {name} loses {gone} whose lookup key another entry has too."]
    if plan.mechanism == "none":
        return []
    tensors = series(label(params, row) for row in sorted(plan.flags))
    matched = {
        name for row in plan.flags for e in listing.binaries for name in WIDTH_CLASS.get(e.column.types[row], ())
    }
    declared = set.intersection(*({column.types[row] for column in listing.table.columns} for row in plan.flags))
    undeclared = series(sorted(matched - declared), 24)
    extra = f" Undeclared types start to match too, on some of them: {undeclared}." if undeclared else ""
    return [f"Edit: {name} matches {tensors} by width (DtypeByte), and loses {gone}.{extra}"]


def _obstacle(situation: SuggestContext, listing: BuildList, usable: Mechanism) -> str:
    why = situation.context.routes.why
    if listing.custom_key:
        return "the operator makes its own lookup key, which no edit of the build list changes"
    if usable == "none":
        return "the lookup keys are not certain: DtypeByte is on only some of a tensor's entries, or queries overlap"
    if usable == "dtype_byte":
        return f"a launcher reads only DtypeByte, which folds all types of one width and never two widths ({why})"
    if usable == "query":
        return "some entries share a lookup key and are no duplicates, so a move could change which one runs"
    if len(situation.context.routes.names) > 1:
        return f"a query loses types on a launcher, and DtypeByte on the generated call ({why})"
    return f"the file already uses a mechanism that the one for its route would override ({why})"


def _note_attribute_variants(situation: SuggestContext, listing: BuildList) -> None:
    groups = positions((entry.column, entry.details) for entry in listing.binaries).values()
    variants = [group for group in groups if len({listing.binaries[at].attributes for at in group}) > 1]
    if variants:
        extra = count(sum(len(group) - 1 for group in variants), "binary")
        message = (
            f"{numbered(variants[0], 'entry')} differ only in attributes; no query removes the {extra} of that kind"
        )
        help_line = "if the kernel reads the attributes from its tiling data, one entry with null values would do"
        situation.note(listing.table, "attribute-variants", message, help_line, listing.span(variants[0][0]))
