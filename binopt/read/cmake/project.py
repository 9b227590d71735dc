"""Evaluate a project as far as it concerns one operator. What operators have in common is evaluated once."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial

from ...base.findings import BinoptError
from ..files.cache import SourceTree, remembered
from ..files.folders import entries
from ..files.layout import OPERATOR_PARTS, ancestry, project_around
from .directories import Plan
from .disk import BUILD_DIRECTORY
from .machine import Machine
from .record import Postponed, Record
from .state import UNTOUCHED, Snapshot, Table
from .surroundings import given_variables
from .survey import only_adds_directories, side_directories
from .syntax import read_script
from .values import may_equal


def evaluate_for(tree: SourceTree, folder: str, host: bool) -> tuple[str, list[Record]]:
    """The root of the build, and the records that bear on the operator in this directory."""
    chain = [each for each in ancestry(folder, project_around(tree, folder).root)[::-1] if _has_script(tree, each)]
    chain = chain or [folder]
    root = chain[0]
    records = _descend(tree, Plan(root, host), folder)
    for inner in chain[1:]:  # a project of its own, unless the one around it adds it
        if not any(inner in each.visits or _open_scopes(each, inner) for each in records) and _is_project(tree, inner):
            root = inner
            records = _descend(tree, Plan(root, host), folder)
    plan = Plan(root, host)
    parts = [os.path.join(folder, name) for name in sorted(OPERATOR_PARTS & entries(tree, folder))]
    parts += side_directories(tree, folder)
    added = any(each in record.visits for record in records for each in (folder, *parts))
    above_it = [each for each in chain[chain.index(root) :] if not (added and only_adds_directories(tree, each))]
    for each in (*above_it, *parts):
        if _has_script(tree, each) and not any(each in record.visits for record in records):
            above = next((record for record in reversed(records) if _nearest_scope(record, each)), records[0])
            doubtful = each in (folder, *parts) and (added or (each != folder and _has_script(tree, folder)))
            records += _postponed(tree, plan, _unreached(tree, plan, above, each, doubtful), folder)
    return root, records


def _has_script(tree: SourceTree, folder: str) -> bool:
    return "CMakeLists.txt" in entries(tree, folder)


def _is_project(tree: SourceTree, folder: str) -> bool:
    try:
        return any(command.name == "project" for command in read_script(tree, os.path.join(folder, "CMakeLists.txt")))
    except BinoptError:
        return False  # running it gives the doubt


@remembered
def _from_root(tree: SourceTree, plan: Plan) -> Record:
    root, record = plan.root, Record()
    built = os.path.join(root, BUILD_DIRECTORY)
    variables: Table = dict.fromkeys(("<directory>", "CMAKE_SOURCE_DIR", "PROJECT_SOURCE_DIR"), (root,))
    variables |= {"CMAKE_BINARY_DIR": (built,), "PROJECT_BINARY_DIR": (built,), "CMAKE_COMMAND": ("cmake",)}
    start = Snapshot(variables, given_variables(tree, root, record), {})
    machine = Machine(tree, plan, start, record)
    record.scopes[root] = start
    return machine.evaluate(partial(machine.enter, root)) if _has_script(tree, root) else record


def _descend(tree: SourceTree, plan: Plan, folder: str) -> list[Record]:
    return _postponed(tree, plan, _from_root(tree, plan), folder)


def _postponed(tree: SourceTree, plan: Plan, first: Record, folder: str) -> list[Record]:
    """The record, and those of its postponed loops for the directories on the way to `folder`."""
    records, names = [first], dict.fromkeys(folder[len(plan.root) :].split("/"))
    for record in records:
        for loop in record.postponed:
            records += [_turn(tree, plan, loop, item, folder) for name in names for item in loop.items.get(name, ())]
    return records


def _turn(tree: SourceTree, plan: Plan, loop: Postponed, item: str, folder: str) -> Record:
    """Where the loop may be over one of several directories, it is over the one that has the operator."""
    chosen = tuple(
        (name, (value,))
        for name, values in loop.parents.items()
        for value in values
        if (folder + "/").startswith(f"{value}/{item}/")
    )
    if (item, chosen) not in loop.done:
        machine = Machine(tree, plan, loop.start, Record())
        machine.scope.variables.update(chosen)
        machine.scope.macro = loop.macro
        turn = partial(machine.turn, loop.loop, loop.variable, item)
        loop.done[item, chosen] = machine.evaluate(partial(machine.until, "break", turn))
    return loop.done[item, chosen]


def _open_scopes(record: Record, folder: str) -> list[Snapshot]:
    return [scope for path, scope in record.open_scopes.items() if may_equal(path, folder)]


def _nearest_scope(record: Record, folder: str) -> Snapshot | None:
    return next((record.scopes[each] for each in ancestry(folder, "/") if each in record.scopes), None)


@remembered
def _unreached(tree: SourceTree, plan: Plan, above: Record, folder: str, doubtful: bool) -> Record:
    """No add_subdirectory() is known to lead here. It starts with the variables of any place that could."""
    starts = [*filter(None, [_nearest_scope(above, folder)]), *_open_scopes(_from_root(tree, plan), folder)]
    machine = Machine(tree, plan, Snapshot(*map(_joined, zip(*starts, strict=True))), Record())
    machine.branches = int(doubtful)
    return machine.evaluate(partial(machine.enter, folder, conditional=True))


def _joined(tables: Sequence[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    names = {name for table in tables for name in table}
    return {
        name: tuple(dict.fromkeys(value for table in tables for value in table.get(name, (UNTOUCHED,))))
        for name in names
    }
