"""Read a file under every setting of its build, and join the readings: an operator has each SoC that any gives it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from .....base.findings import Finding
from .....base.wording import series
from .....model import Operator
from ....files.index import index_below
from ....files.layout import project_of
from ...options import ReadOptions
from .. import faults
from ..evaluate.machine import Budget
from ..preprocess.conditions import Answers
from ..preprocess.headers import Headers
from ..preprocess.preprocessor import preprocess
from ..preprocess.unit import Question, Unit
from ..source import File
from .additions import added_socs, has_all_of
from .operators import Built, joined
from .outcome import Outcome
from .program import run
from .snippets import in_a_class

_OPPOSITE = {"0": "1", "1": "0", "false": "true", "true": "false"}


class Reading(NamedTuple):
    outcome: Outcome
    questions: tuple[Question, ...]  # those that it answers otherwise than a build with no macros


class Readings(NamedTuple):
    all: list[Reading]
    unanswered: Question | None  # if there were too many to combine


def read_builds(main: File, options: ReadOptions, headers: Headers, strict: bool = False) -> Readings:
    """A reading for each different text. Few macros at a time come first. Raises BinoptError."""
    budget, texts = Budget(), set()
    readings: list[Reading] = []
    pending: list[tuple[Answers, tuple[Question, ...]]] = [({}, ())]
    planned: set[frozenset[tuple[str, str | None]]] = set()
    for number, (answers, questions) in enumerate(pending):
        if number == faults.BUILD_VARIANTS:
            return Readings(readings, questions[-1])
        unit = preprocess(main, options, headers, answers)
        if (text := (unit.text, unit.refused, *unit.missing)) not in texts:
            texts.add(text)
            readings.append(Reading(run(in_a_class(unit), budget), questions))
        others = _other_answers(unit, options, doubt_defaults=strict and bool(headers.lacking))
        for key, value, question in others if len(pending) <= faults.BUILD_VARIANTS else ():
            wider = {**answers, key: value}
            if key not in answers and (plan := frozenset(wider.items())) not in planned:
                planned.add(plan)
                pending.append((wider, (*questions, question)))
    return Readings(readings, None)


def _other_answers(
    unit: Unit, options: ReadOptions, doubt_defaults: bool
) -> Iterator[tuple[str, str | None, Question]]:
    for key, question in unit.undecided.items():
        yield key, None, question
    for name, (default, span) in unit.defaults.items():
        values = [
            _OPPOSITE.get(default, default),
            *_set_by_the_build(name, unit.main.path, options),
            *([None] if doubt_defaults else []),
        ]
        yield from ((name, value, Question((name,), span)) for value in values if value != default)


def _set_by_the_build(name: str, definition: str, options: ReadOptions) -> list[str | None]:
    """The values that the project may give a macro. None is one that is not known."""
    from ....project.hostoptions import host_options

    tree = options.tree
    host = host_options(tree, definition)
    macros = [macro for macro in host.macros if macro.name == name]
    index = index_below(tree, project_of(tree, definition).top)
    naming = {*index.mentioning(name, "script"), *index.mentioning(f"D{name}", "script")}  # as in -DNAME
    is_computed = any("$" in macro.name for macro in host.macros)
    unexplained = host.unknown or is_computed or naming - {macro.span.path for macro in macros}
    return [*(macro.value for macro in macros), *([None] if unexplained else [])]


def join(readings: Readings) -> Outcome:
    """An operator that one build leaves out, or that stops at an `#error`, does not differ by that."""
    first = readings.all[0].outcome
    if len(readings.all) == 1 and not first.unit.refused and not readings.unanswered:
        return first
    usable = [reading for reading in readings.all if not reading.outcome.unit.refused]
    whole = Outcome(first.unit)
    for outcome, questions in usable:
        whole.add_parts(outcome)
        for finding in outcome.findings:
            if not any(known.op == finding.op for known in whole.findings):
                whole.findings.append(_under_macros(finding, questions) if questions else finding)
        for name, built in outcome.built.items():
            both = joined(whole.built.get(name), _noted(built, whole.built.get(name), questions))
            if both is not None:
                whole.built[name] = both
            elif not any(known.op == name for known in whole.findings):
                whole.findings.append(_depends(name, questions))
    if first.unit.refused and not usable:
        text, span = first.unit.refused
        for name in first.built:
            message = f"cannot read {name}: the preprocessor reaches `#error {text[:60]}`"
            whole.findings.append(Finding("cannot-evaluate", message, span, "give what it asks for with -D", name))
        whole.findings += first.findings
    failed = {finding.op for finding in whole.findings}
    whole.built = {name: built for name, built in whole.built.items() if not failed & {name, None}}
    if None not in failed and not readings.unanswered:
        partly = {name: _read_in_part(name, usable) for name in sorted(filter(None, failed))}
        whole.in_part = {name: op for name, op in partly.items() if op}
    whole.unanswered = readings.unanswered
    for name, built in whole.built.items() if readings.unanswered else ():
        message = f"the build's macros combine in more than {faults.BUILD_VARIANTS} ways, and not all were read"
        whole.built[name] = _remark(built, message, [whole.unanswered] if whole.unanswered else [], None)
    return whole


def _read_in_part(name: str, readings: Sequence[Reading]) -> Operator | None:
    """The operator of the build that has the most, if the macros only add columns or SoCs; with a note."""
    if any("ForBinQuery" in outcome.unit.text for outcome, _ in readings):
        return None  # a query may be right in one build and wrong in another
    read = [(each.outcome.built[name].operator, each) for each in readings if name in each.outcome.built]
    widest = next((pair for pair in read if all(has_all_of(pair[0], other) for other, _ in read)), None)
    if widest is None:
        return None
    op, reading = widest
    unread = [each for each in readings if any(finding.op == name for finding in each.outcome.findings)]
    added = [added_socs(reading.outcome.unit.text, each.outcome.unit.text) for each in unread]
    if not all(added):
        return None
    if unread:
        questions, socs = unread[0].questions, series(dict.fromkeys(soc for each in added for soc in each))
        message = f"{socs} is not checked: the value of {_subject(questions)} decides whether it is there"
    else:
        questions = reading.questions or readings[-1].questions
        message = f"the columns depend on {_subject(questions)}; the build with the most of them is checked"
    if not questions:
        return None
    message += ", and nothing is edited"
    note = Finding("read-in-part", message, questions[-1].span, advice(questions), op.name, prominent=True)
    return replace(op, remarks=(*op.remarks, note))


def _macros(questions: Sequence[Question]) -> list[str]:
    return list(dict.fromkeys(name for question in questions for name in question.macros))


def advice(questions: Sequence[Question]) -> str:
    """How the user can answer."""
    if not (names := _macros(questions)):
        return "name the header's directory with --include-path"
    return f"say what your build does: -D {names[-1]}[=VALUE] or -U {names[-1]}, or `defines` in binopt.toml"


def _subject(questions: Sequence[Question]) -> str:
    return series(_macros(questions)) or "a header that was not found"


def _depends(name: str, questions: Sequence[Question]) -> Finding:
    message = f"cannot read {name}: it depends on {_subject(questions)}, which only the build can define"
    return Finding("cannot-evaluate", message, questions[-1].span, advice(questions), name)


def _under_macros(finding: Finding, questions: Sequence[Question]) -> Finding:
    message = f"{finding.message}; this depends on {_subject(questions)}, which only the build can define"
    return replace(finding, message=message, help=advice(questions))


def _noted(built: Built, known: Built | None, questions: Sequence[Question]) -> Built:
    """With a note for each SoC that this reading is the first to have."""
    before = {config.soc for config in known.operator.configs} if known else set()
    for config in built.operator.configs if questions else ():
        if config.soc not in before:
            message = f"this SoC is there only in some builds, depending on {_subject(questions)}; binopt counts it"
            built = _remark(built, message, questions, config.soc)
    return built


def _remark(built: Built, message: str, questions: Sequence[Question], soc: str | None) -> Built:
    op = built.operator
    note = Finding("depends-on-macro", message, questions[-1].span, advice(questions), op.name, soc)
    return built._replace(operator=replace(op, remarks=(*op.remarks, note)))
