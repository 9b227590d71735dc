"""Advice where a `*_binary.json` decides what is built."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial

from ...base.bitset import positions
from ...base.findings import Span
from ...base.wording import count, numbered, series
from ...graph import ColumnGraph
from ...model import Mechanism, label
from ...read.project.builds import attribute_doubt
from ...solver.list_search import ListPlan
from ...solver.lists import best_entries, mechanism_for, varying_attributes
from ...toolchain.build import PICKED_BY_COMPILED_TYPE, WIDTH_CLASS
from ...toolchain.buildlist import BuildList
from ...toolchain.index import missing_key
from ...toolchain.project import SocBuild
from ..judge import judge, shared_key_notes
from .common import Change, SuggestContext

Obstacle = tuple[str, str | None, Span | None]  # the cause, what to do about it, and where


def advise_list(situation: SuggestContext, build: SocBuild, listing: BuildList, evidence: ColumnGraph) -> None:
    context, table, entries = situation.context, build.table, range(len(listing.binaries))
    usable = mechanism_for(listing, context.routes.names)
    offered: set[Mechanism] = set() if usable == "none" else {usable, "delete_duplicate"}
    chosen = set(filter(context.settings.may_use, offered))
    varying = bool(varying_attributes(listing))
    doubt = attribute_doubt(context.tree, context.op, evidence.kernel.path) if varying else None
    inert = varying and not doubt
    plan = best_entries(listing, evidence, chosen, situation.budget, inert)
    obstacle = partial(_obstacle, situation, listing, usable, plan, chosen != offered)
    existing = judge(build, evidence)
    folds = [(entry, target) for entry, target in enumerate(plan.targets) if entry != target]
    kept = sorted(set(plan.targets))

    def held(entry: int, other: int) -> str:
        one, two = listing.binaries[entry], listing.binaries[other]
        if (one.tensors, one.details) != (two.tensors, two.details):
            return "the two entries differ in a shape, a match mode or a key that binopt does not know"
        if one.attributes != two.attributes and one.column == two.column:
            return f"their attributes differ, and {_why_values_stay(situation, listing, plan, doubt) or obstacle()[0]}"
        return obstacle()[0] if plan.binaries > plan.ideal or one.attributes == two.attributes else "attributes differ"

    served, compiled = (entries, plan.targets), (entries, kept)
    suggestion = situation.suggestion(table, evidence, served, compiled, folds, existing.bases.values(), held)
    if folds:
        after = plan.applied(listing)
        situation.verify(table, listing, after, evidence.may_run_on, context.routes.names, inert_attributes=inert)
        change = Change(table.op, listing.path, (table.soc,), evidence.assume, entries=(listing, kept, after))
        situation.advice.changes.append(change)
    blocked = 0 if evidence.assume or chosen != offered else plan.binaries - plan.ideal
    variants = _attribute_variants(listing)
    remaining = [[at for at in group if plan.targets[at] == at] for group in variants]
    removed = sum(_spare(listing, group) - _spare(listing, rest) for group, rest in zip(variants, remaining))
    situation.advice.suggestions.append(
        replace(
            suggestion,
            lower_bound=plan.lower_bound,
            status="optimal" if plan.lower_bound == plan.binaries and not situation.budget.ran_out else "feasible",
            mechanism=plan.mechanism,
            blocked=blocked,
            attribute_variants_removed=removed,
            reasons=(*suggestion.reasons, *_describe(listing, plan, removed)),
            side_effects=(*suggestion.side_effects, *_side_effects(listing, plan)),
        )
    )
    if blocked:
        cause, help_line, span = obstacle()
        situation.blocked(table, evidence, blocked, cause, help_line, span or listing.start)
    if staying := [group for group in remaining if _spare(listing, group)]:
        extra = count(sum(_spare(listing, group) for group in staying), "binary")
        cause = _why_values_stay(situation, listing, plan, doubt) or obstacle()[0]
        message = f"{numbered(staying[0], 'entry')} differ only in attributes; {extra} of that kind must stay: {cause}"
        help_line = "in key mode 0, with open shapes and an Ascend C kernel, one entry serves every value"
        situation.note(table, "attribute-variants", message, help_line, listing.span(staying[0][0]))
    situation.advice.findings += (finding for finding in existing.findings if finding.severity != "note")
    if not listing.custom_key and not listing.mismatch:
        notes = shared_key_notes(table, evidence, listing.exact_keys(listing.flags), "entries")
        situation.advice.findings += (replace(note, span=listing.span(note.columns[0])) for note in notes)


def _attribute_variants(listing: BuildList) -> list[list[int]]:
    """The groups of entries that differ only in the values of their attributes."""
    groups = positions(entry.without_values().identity for entry in listing.binaries).values()
    return [group for group in groups if _spare(listing, group)]


def _spare(listing: BuildList, group: list[int]) -> int:
    return max(0, len({listing.binaries[at].attributes for at in group}) - 1)


def _names(listing: BuildList, places: frozenset[int]) -> str:
    return series(listing.binaries[0].attributes[at].name for at in sorted(places))


def _describe(listing: BuildList, plan: ListPlan, variants: int) -> list[str]:
    gone = count(len(listing.binaries) - plan.binaries, "entry")
    name = os.path.basename(listing.path)
    tensors = series(label(listing.table.params, row) for row in sorted(plan.flags))
    edits = {
        "query": f"Edit: {name} loses {gone}; the entries that stay list their types in dtypeForBinQuery.",
        "delete_duplicate": f"Edit: {name} loses {gone} whose lookup key another entry has too.",
        "dtype_byte": f"Edit: {name} matches {tensors} by width (DtypeByte), and loses {gone}.",
    }
    sentences = [edits[plan.mechanism]] if plan.mechanism != "none" else []
    if _merges_values(listing, plan):
        lookup = f"The values of {_names(listing, plan.nulls)} become null" if plan.nulls else "Key mode 0 ignores them"
        share = f"{count(variants, 'entry')} of those differ only in attribute values. " if variants else ""
        proof = "With open shapes, attribute values do not reach the compilation of an Ascend C kernel"
        sentences.append(f"{share}{proof}. {lookup}.")
    return sentences


def _merges_values(listing: BuildList, plan: ListPlan) -> bool:
    entries = listing.binaries
    return any(entries[at].attributes != entries[target].attributes for at, target in enumerate(plan.targets))


def _side_effects(listing: BuildList, plan: ListPlan) -> list[str]:
    effects = []
    if plan.mechanism == "query":
        effects.append("The build needs a toolkit that reads dtypeForBinQuery: CANN 8.1 and later do.")
    undeclared: dict[str, list[str]] = {}
    for row in sorted(plan.flags):
        matched = {name for entry in listing.binaries for name in WIDTH_CLASS.get(entry.column.types[row], ())}
        if names := sorted(matched - {column.types[row] for column in listing.table.columns}):
            undeclared.setdefault(series(names, len(names)), []).append(label(listing.table.params, row))
    if undeclared:
        details = "; ".join(f"{names} for {series(tensors)}" for names, tensors in undeclared.items())
        effects.append(f"Undeclared types start to match: {details}.")
    if plan.nulls:
        effects.append(f"Attribute values with no entry start to match: {_names(listing, plan.nulls)}.")
    return effects


def _why_values_stay(situation: SuggestContext, listing: BuildList, plan: ListPlan, doubt: str | None) -> str | None:
    """None if the cause is one that blocks other savings too."""
    if doubt or any(entry.static for entry in listing.binaries):
        return doubt or "with static shapes, tiling runs at compile time and sees the values"
    if listing.custom_key or listing.mismatch or plan.refusal or listing.ignores_attributes:
        return None
    if listing.key_mode == "0" and (fault := missing_key(listing)):
        return f"{fault.cause}, and without keys every route compares the values"
    if any(listing.binaries[0].attributes[at].in_key for at in varying_attributes(listing)):
        return f"in key mode {listing.key_mode} a graph matches a bool or a string by its value, and never with null"
    return "null could give different entries one lookup key, or change how a tensor list is passed"


def _obstacle(
    situation: SuggestContext, listing: BuildList, usable: Mechanism, plan: ListPlan, restricted: bool
) -> Obstacle:
    routes = situation.context.routes
    if listing.mismatch:
        return "the build list does not fit the definition", None, None
    if listing.mode_doubt:
        return f"the key mode is unknown: {listing.mode_doubt}", "write the mode out as 0 or 1", listing.mode_span
    if listing.custom_key:
        return "the operator makes its own lookup key, which no edit of the build list changes", None, None
    if listing.op in PICKED_BY_COMPILED_TYPE:
        return "CANN's overflow check picks this operator's binary by the type that it was compiled for", None, None
    if usable == "none":
        cause = "the lookup keys are not certain: DtypeByte is on only some of a tensor's entries, or queries overlap"
        return cause, "`binopt check` shows the entries to correct", None
    if restricted:
        return "--mechanism leaves out the edit that it needs", None, None
    if fault := plan.refusal:
        return fault.cause, f"{fault.help}, and run again", listing.span(fault.at)
    presumed = set(routes.names) - set(routes.seen)
    help_line = "if you know how the operator is called, set its `routes` in binopt.toml" if presumed else None
    if usable == "dtype_byte":
        cause = (
            f"a launcher reads only DtypeByte, which folds all types of one width and never two widths ({routes.why})"
        )
    elif usable == "query":
        cause = "some entries share a lookup key and are no duplicates, so a move could change which one runs"
    elif len(routes.names) > 1:
        cause = f"a query loses types on a launcher, and DtypeByte on the generated call ({routes.why})"
    else:
        cause = f"the file already uses a mechanism that the one for its route would override ({routes.why})"
    return cause, help_line, None
