"""Advice where a `*_binary.json` decides what is built."""

from __future__ import annotations

from dataclasses import replace

from ...graph import ColumnGraph
from ...model import Basis, Mechanism
from ...read.project.builds import attribute_doubt
from ...solver.lists import best_entries, mechanism_for, varying_attributes
from ...toolchain.buildlist import BuildList
from ...toolchain.project import SocBuild
from ...validate.routes import fold_faults
from ..check.judge import judge, shared_key_notes
from .common import Change, SuggestContext, internal_error
from .list_reasons import ListReasons

_VARIANT_BASIS: tuple[Basis] = ("source",)  # an attribute variant needs no evidence on types, but needs the kernel


def advise_list(situation: SuggestContext, build: SocBuild, listing: BuildList, evidence: ColumnGraph) -> None:
    context, table, entries = situation.context, build.table, range(len(listing.binaries))
    usable = mechanism_for(listing, context.routes.names)
    offered: set[Mechanism] = set() if usable == "none" else {usable, "delete_duplicate"}
    chosen = set(filter(context.settings.may_use, offered))
    varying = bool(varying_attributes(listing))
    doubt = attribute_doubt(context.tree, context.op, evidence.kernel.path) if varying else None
    inert = varying and not doubt
    question = (listing.source, listing.key_mode, table.params, table.columns, evidence, inert)
    solved = next((plan for asked, plan in situation.solved if asked == question), None)
    plan = solved or best_entries(listing, evidence, chosen, situation.budget, inert)
    situation.solved.append((question, plan))
    reasons = ListReasons(listing, plan, context.routes, usable, chosen != offered, doubt)
    existing = judge(build, evidence)
    kept = sorted(set(plan.targets))
    moves = ((at, target) for at, target in enumerate(plan.targets) if at != target)
    folds = [(at, target) for at, target in moves if not reasons.is_variant(at, target)]
    bases = [*existing.bases.values(), *_VARIANT_BASIS * bool(reasons.removed_variants)]
    suggestion = situation.suggestion(
        table, evidence, (entries, plan.targets), (entries, kept), folds, bases, reasons.held
    )
    if len(kept) < len(entries):
        after = plan.applied(listing)
        if not solved:
            _verify(situation, build, after, evidence, inert)
        change = Change(table.op, listing.path, (table.soc,), evidence.assume, entries=(listing, kept, after))
        situation.advice.changes.append(change)
    blocked = 0 if evidence.assume or chosen != offered else plan.binaries - plan.ideal
    situation.advice.suggestions.append(
        replace(
            suggestion,
            lower_bound=plan.lower_bound,
            status="optimal" if plan.lower_bound == plan.binaries and not situation.budget.ran_out else "feasible",
            mechanism=plan.mechanism,
            blocked=blocked,
            attribute_variants_removed=reasons.removed_variants,
            reasons=(*suggestion.reasons, *reasons.edits()),
            side_effects=(*suggestion.side_effects, *reasons.side_effects()),
        )
    )
    if blocked:
        cause, help_line, span = reasons.obstacle()
        situation.blocked(table, evidence, blocked, cause, help_line, span or listing.start)
    if note := reasons.remaining_variants():
        situation.note(table, "attribute-variants", *note)
    situation.advice.findings += (finding for finding in existing.findings if finding.severity != "note")
    if not listing.custom_key and not listing.mismatch:
        notes = shared_key_notes(table, evidence, listing.exact_keys(listing.flags), "entries")
        situation.advice.findings += (replace(note, span=listing.span(note.columns[0])) for note in notes)


def _verify(situation: SuggestContext, build: SocBuild, after: BuildList, evidence: ColumnGraph, inert: bool) -> None:
    routes = situation.context.routes
    situation.verify(build.table, build.built(), after, evidence.may_run_on, routes.names, inert_attributes=inert)
    for code in sorted(fold_faults(build._replace(listing=after), routes) - fold_faults(build, routes)):
        raise internal_error(build.table, f"line 4 of the promise: it draws {code}")
