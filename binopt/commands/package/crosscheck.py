"""Predict a package's duplicates and instances from the sources that it ships, and compare that with its objects."""

from __future__ import annotations

import os
import tempfile
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...base.findings import BinoptError, Finding, Span
from ...evidence.source import count_kernel, view_kernel
from ...evidence.views import KernelView
from ...model import Column, Operator, Param
from ...read.package.kernels import BuiltObject, BuiltOperator
from ...read.package.members import Container
from ...read.package.sources import ShippedSources


@dataclass(frozen=True)
class Prediction:
    """Counts of objects. The first three add up to the removable ones."""

    predicted: int = 0  # the sources show that they are duplicates
    missed: int = 0  # the sources were understood, and do not show it
    unknown: int = 0  # the sources are missing, or could not be followed
    wrong: int = 0  # predicted to be duplicates, and they are not
    reason: str | None = None  # why an operator's sources say nothing
    instances_equal: int = 0  # of all objects: the sources give as many instances as the sidecar lists
    instances_differ: int = 0
    instances_unknown: int = 0

    def __add__(self, other: Prediction) -> Prediction:
        return Prediction(
            self.predicted + other.predicted,
            self.missed + other.missed,
            self.unknown + other.unknown,
            self.wrong + other.wrong,
            instances_equal=self.instances_equal + other.instances_equal,
            instances_differ=self.instances_differ + other.instances_differ,
            instances_unknown=self.instances_unknown + other.instances_unknown,
        )


class _Reading(NamedTuple):
    """What the sources say of each of an operator's objects."""

    view: KernelView
    instances: Sequence[int] = ()  # none if they cannot be counted


def cross_check(container: Container, built: Sequence[BuiltOperator]) -> tuple[dict[str, Prediction], list[Finding]]:
    """A prediction for each operator, by its directory, and a finding for each wrong one."""
    by_vendor = defaultdict(list)
    for operator in built:
        by_vendor[operator.folder.vendor].append(operator)
    predictions, findings = {}, []
    for vendor, operators in by_vendor.items():
        for operator, reading in zip(operators, _readings(ShippedSources(container, vendor), operators)):
            prediction, wrong = _judge(operator, reading.view)
            equal = sum(
                number == each.sidecar.entry_points for number, each in zip(reading.instances, operator.objects)
            )
            predictions[operator.folder.directory] = replace(
                prediction,
                instances_equal=equal,
                instances_differ=len(reading.instances) - equal,
                instances_unknown=len(operator.objects) - len(reading.instances),
            )
            findings += wrong
    return predictions, findings


def _readings(sources: ShippedSources, operators: Sequence[BuiltOperator]) -> list[_Reading]:
    try:
        with tempfile.TemporaryDirectory(prefix="binopt-") as scratch:
            sources.unpack(scratch, {operator.folder.soc for operator in operators})
            return [_reading(sources, scratch, operator) for operator in operators]
    except (BinoptError, OSError, ValueError) as problem:
        return [_Reading(KernelView(unknown=f"the sources cannot be unpacked: {problem}"))] * len(operators)


def _reading(sources: ShippedSources, scratch: str, operator: BuiltOperator) -> _Reading:
    folder = operator.folder
    columns = [each.sidecar.column for each in operator.objects]
    if not operator.params or any(len(column.types) != len(operator.params) for column in columns):
        return _Reading(KernelView(unknown="the sidecars do not say which types each object is for"))
    view = KernelView(unknown="its kernel source is not in the package")
    instances: Sequence[int] = ()
    if entry := sources.entry(folder):
        kernel, common = os.path.join(scratch, entry), [os.path.join(scratch, "ascendc", "common")]
        op, params = Operator(folder.op_type, span=Span(kernel)), tuple(_with_init_values(sources, operator))
        view = view_kernel(op, folder.soc, params, columns, kernel=kernel, include_paths=common)
        with suppress(BinoptError):
            instances = count_kernel(op, folder.soc, params, columns, kernel=kernel, include_paths=common).instances
    classes = (0,) * len(columns) if len(set(columns)) == 1 else view.classes
    unknown = view.unknown.replace(scratch + os.sep, "")
    return _Reading(KernelView(classes=classes, proof=view.proof, unknown=unknown), instances)


def _with_init_values(sources: ShippedSources, operator: BuiltOperator) -> Iterator[Param]:
    """If the sidecars show an InitValue that ops-info does not place, every output is taken to have one."""
    cleared = sources.cleared_outputs(operator.folder)
    unplaced = not cleared and any(each.sidecar.clears_output for each in operator.objects)
    for param in operator.params:
        yield param._replace(init_value=param.io == "output" and (unplaced or param.name in cleared))


def _judge(operator: BuiltOperator, view: KernelView) -> tuple[Prediction, list[Finding]]:
    removable = len(operator.objects) - len({each.kernel for each in operator.objects})
    if view.classes is None:
        return Prediction(unknown=removable, reason=view.unknown), []
    folds: dict[Hashable, list[BuiltObject]] = defaultdict(list)
    for each, number in zip(operator.objects, view.classes):
        folds[number, each.sidecar.column.formats, each.sidecar.variant].append(each)
    predicted, wrong, findings = 0, 0, []
    for fold in folds.values():
        first, *others = {each.kernel: each for each in fold}.values()
        predicted += len(fold) - 1 - len(others)
        # Two builds of one column that differ say something about the build, and nothing about the sources.
        others = [each for each in others if each.sidecar.column != first.sidecar.column]
        wrong += len(others)
        findings += [_contradiction(operator, first, other, view.proof) for other in others]
    return Prediction(predicted, removable - predicted, wrong=wrong), findings


def _contradiction(operator: BuiltOperator, one: BuiltObject, other: BuiltObject, proof: str) -> Finding:
    def types(column: Column, unlike: Column) -> str:
        rows = zip(operator.params, column.types, unlike.types)
        return ", ".join(f"{param.name}={own or 'absent'}" for param, own, theirs in rows if own != theirs)

    first, second = one.sidecar.column, other.sidecar.column
    message = (
        f"{one.name} ({types(first, second)}) and {other.name} ({types(second, first)}) are different kernels, "
        "but the shipped sources predict one" + (f": {proof}" if proof else "")
    )
    advice = (
        "if the objects were built from these sources, do not rely on source evidence for this operator, "
        "and report it as a bug in binopt"
    )
    return Finding("prediction-wrong", message, operator.span, advice, operator.folder.op, operator.folder.soc)
