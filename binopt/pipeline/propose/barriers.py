"""Why a query cannot make a saving that is safe."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...base.paths import shown
from ...graph import ColumnGraph
from ...model import label
from ...toolchain.build import PICKED_BY_COMPILED_TYPE, must_suit_graphs
from ...toolchain.project import Routes, SocBuild
from ...toolchain.queries import lookup_keys
from ...toolchain.table import Table
from ..context import OperatorContext
from .common import SuggestContext

Case = tuple[SocBuild, ColumnGraph]


class Barrier(NamedTuple):
    """What keeps a safe saving from being made."""

    cause: str
    help_line: str | None = None


SHARED_BY_SOCS = Barrier(
    "one query serves several SoCs, and must be safe and save something on each",
    "restate the tensors in this SoC's own OpAICoreConfig, or get evidence for the others",
)
SHARED_BY_COLUMNS = Barrier(
    "one query entry moves several columns at once, and not all of them may move",
    "write the table out with DataType instead of DataTypeList",
)
REPEATED_KEYS = Barrier(
    "some columns have the same required tensors, so a query would list their lookup key twice, "
    "and a graph would then drop all keys of the operator",
    "remove the columns that repeat the required tensors of another, if calls do not need them",
)


def repeats_keys(table: Table, evidence: ColumnGraph) -> bool:
    shared = len(set(lookup_keys(table))) < len(table.columns)
    return shared and must_suit_graphs(table.op, evidence.kernel.path is not None)


def find_barrier(context: OperatorContext, editing: bool, routes: Routes) -> Barrier | None:
    """Why no query in the definition can be used."""
    for barrier in filter(None, (find_barrier(each, editing, routes) for each in context.definitions)):
        return barrier
    if context.op.name in PICKED_BY_COMPILED_TYPE:
        return Barrier("CANN's overflow check picks this operator's binary by the type that it was compiled for")
    generator = context.builds.generator
    if generator.outdated:
        return Barrier(
            f"the project's own {shown(generator.outdated)} is from before there were queries, and ignores them",
            "take the scripts of that directory from the project template of CANN 8.1 or later",
        )
    if generator.reads_lists:
        return Barrier(
            "this library's build ignores a definition's queries, and has no *_binary.json to edit for this SoC",
            "a *_binary.json for this SoC could hold the fold, but would no longer follow the definition",
        )
    if "launcher" in routes.names:
        help_line = "if that is not how the operator is called, set its `routes` in binopt.toml"
        return Barrier(
            f"a launcher does not read queries, so folded types would find no binary ({routes.why})",
            None if "launcher" in routes.seen else help_line,
        )
    if editing:
        from ...read.definitions.isolation import unseen_reach

        if unseen := unseen_reach(context.op, context.read_options):
            return Barrier(*unseen)
    if context.builds.failures:
        return Barrier("a query would also reach a SoC on which the operator is rejected")
    return None


def why_held(
    situation: SuggestContext, case: Case, cases: Sequence[Case], barrier: Barrier | None, column: int, other: int
) -> str:
    """Why no query sends a column to a binary that is right for it."""
    (table, _, _), evidence = case
    if barrier:
        return barrier.cause
    if not situation.context.settings.may_use("query"):
        return "--mechanism leaves queries out"
    rows = evidence.differing(column, other)
    if fixed := [row for row in rows if table.slots[row] is None]:
        return f"{label(table.params, fixed[0])} cannot carry a query"
    axes = {slot.axis for row in rows if (slot := table.slots[row]) and slot.axis is not None}
    picks = table.coordinates
    for at, own in enumerate(picks):
        target = tuple(picks[other][axis] if axis in axes else pick for axis, pick in enumerate(own))
        if all(own[axis] == picks[column][axis] for axis in axes) and not evidence.basis(at, picks.index(target)):
            return f"the same query entry would also move column {at + 1}, which is not safe there"
    for build, theirs in cases:
        if theirs is not evidence and build.table.coordinates == picks and not theirs.basis(column, other):
            return f"the query would also apply on {build.table.soc}, where there is no evidence for it"
    if repeats_keys(table, evidence):
        return REPEATED_KEYS.cause
    if situation.budget.ran_out:
        return "the time limit ended the search"
    if len(cases) > 1:
        return SHARED_BY_SOCS.cause
    return SHARED_BY_COLUMNS.cause if len(picks[0]) > 1 else "a query would leave a lookup key with no binary, or two"
