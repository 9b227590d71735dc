"""Read C++ `OpDef` definitions by evaluating their constructors. Nothing is compiled, run or guessed."""

from __future__ import annotations

from collections.abc import Sequence

from ...base.findings import BinoptError, Finding, Span
from ...model import Loaded, Operator
from ..text import Text
from . import faults
from .files import File
from .machine import Budget
from .preprocess import Unit, preprocess
from .program import Outcome, run

__all__ = ["Outcome", "evaluate", "read_cpp"]


def read_cpp(source: Text, include_paths: Sequence[str] = ()) -> Loaded:
    """The operators that a file defines, and a finding for each that cannot be read. Never raises."""
    try:
        outcome = evaluate(source, include_paths)
    except BinoptError as failure:
        return Loaded((), (failure.finding,))
    return Loaded(tuple(built.operator for built in outcome.built.values()), tuple(outcome.findings))


def evaluate(source: Text, include_paths: Sequence[str] = ()) -> Outcome:
    """What `read_cpp` finds, with the positions that an edit needs. Raises BinoptError if preprocessing fails."""
    main, budget = File(source), Budget()
    outcome = run(preprocess(main, include_paths), budget)
    if outcome.unit.undecided and (outcome.built or "OP_ADD" in main.code):
        _try_other_builds(outcome, include_paths, budget)
    if outcome.unit.refused and outcome.built:
        text, span = outcome.unit.refused
        for name in list(outcome.built):
            _withdraw(outcome, name, f"the preprocessor reaches `#error {text[:60]}`", span)
    return outcome


def _try_other_builds(outcome: Outcome, include_paths: Sequence[str], budget: Budget) -> None:
    """Take each `#if` on a macro of the build the other way, and withdraw the operators that this changes."""
    pending: list[tuple[frozenset[str], Span]] = []
    reported = {finding.op for finding in outcome.findings}

    def discover(unit: Unit, inverted: frozenset[str], known: set[str]) -> None:
        pending.extend((inverted | {text}, span) for text, span in unit.undecided.items() if text not in known)
        known.update(unit.undecided)

    known: set[str] = set()
    discover(outcome.unit, frozenset(), known)
    for number, (inverted, span) in enumerate(pending):
        other = None
        if number < faults.BUILD_VARIANTS:
            other = run(preprocess(outcome.unit.main, include_paths, inverted), budget)
            discover(other.unit, inverted, known)
        for name in _differing(outcome, other):
            if name not in reported:
                reported.add(name)
                cause = "depends" if other else f"has more than {faults.BUILD_VARIANTS} conditions that may depend"
                _withdraw(outcome, name, f"it {cause} on a macro that only the build can define", span)


def _differing(outcome: Outcome, other: Outcome | None) -> list[str]:
    """An operator that another build leaves out altogether does not differ."""
    if other is None:
        return list(outcome.built)
    if other.unit.refused:
        return []
    failed = {finding.op for finding in other.findings}
    changed = [
        name
        for name, built in other.built.items()
        if name not in outcome.built or _tables(built.operator) != _tables(outcome.built[name].operator)
    ]
    return changed + [name for name in outcome.built if name in failed or None in failed]


def _tables(op: Operator) -> object:
    return op.inputs, op.outputs, op.configs


def _withdraw(outcome: Outcome, name: str, reason: str, span: Span) -> None:
    outcome.built.pop(name, None)
    advice = "define or #undef the macro in the file or in one of its headers"
    outcome.findings.append(Finding("cannot-evaluate", f"cannot read {name}: {reason}", span, advice, name))
