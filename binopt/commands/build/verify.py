"""Compare the objects that a build made with the jobs that were predicted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...base.findings import Finding, Span
from ...base.wording import count, series
from ...model import Column, spell, varying_rows
from ...toolchain.build import Binary
from ..package.audit import AuditedOperator
from .plan import Target


@dataclass(frozen=True)
class Built:
    """What came out for one operator on one SoC."""

    package: str
    objects: tuple[str, ...]  # one job may make several: a relocatable twin, or one for each implementation mode
    bytes: int
    duplicates: int  # objects that are the same code as another
    missing: tuple[Binary, ...]
    unexpected: tuple[tuple[str, Column | None], ...]  # each with the column that it is compiled as, if it says
    kernels: Mapping[str, tuple[str, ...]]  # by job; equal for jobs whose objects are the same code


def compare(target: Target, package: str, audited: Iterable[AuditedOperator]) -> Built:
    """An object answers a job by its name; failing that, by its columns, as another toolkit may name it otherwise."""
    jobs = {job.name: job for job in target.jobs}

    def job_of(name: str) -> str | None:
        return next((stem for stem in _shortenings(name) if stem in jobs), None)

    objects: dict[str, Sequence[Column]] = {}
    code: dict[str, str] = {}  # per object, the first one with the same code
    size = duplicates = 0
    for folder in audited:
        own = {
            name: folder.serves[name] for name in folder.serves if job_of(name) or name.startswith(f"{target.op.name}_")
        }
        if own.keys() - objects.keys() and (folder.soc or "").lower() == target.soc.lower():  # a build makes copies
            objects |= own
            code |= {name: group[0] for group in folder.groups for name in group}
            size += folder.bytes
            duplicates += sum(max(0, len(own.keys() & group) - 1) for group in folder.groups)

    answers = {name: job for name in objects if (job := job_of(name))}
    missing = [job for job in target.jobs if job.name not in answers.values()]
    unexpected = []
    for name, serves in objects.items():
        if name in answers or (name.endswith("_relocatable") and name.removesuffix("_relocatable") in objects):
            continue
        alike = (
            job for job in missing if serves and serves[0] == job.column and {*serves} == {job.column, *job.served}
        )
        if found := next(alike, None):
            missing.remove(found)
            answers[name] = found.name
        else:
            unexpected.append((name, serves[0] if serves else None))
    kernels: dict[str, tuple[str, ...]] = {}
    for name in sorted(answers):  # so that the modes of two jobs come in the same order
        kernels[answers[name]] = (*kernels.get(answers[name], ()), code[name])
    return Built(package, tuple(objects), size, duplicates, tuple(missing), tuple(unexpected), kernels)


def contradiction(target: Target, built: Built, log: str) -> Finding | None:
    if not built.missing and not built.unexpected:
        return None
    columns = [job.column for job in target.jobs]
    columns += (column for _, column in built.unexpected if column and len(column.types) == len(target.params))
    rows = varying_rows(columns)

    def named(name: str, column: Column | None) -> str:
        return f"({spell(target.params, column, rows, 3)})" if column and column in columns else name

    missing = series((named(job.name, job.column) for job in built.missing), 4)
    unexpected = series((named(*each) for each in built.unexpected), 4)
    message = f"{count(len(target.jobs), 'binary')} predicted, but {count(len(built.objects), 'object')} built"
    if missing:
        message += f"; not built as predicted: {missing}"
    if unexpected:
        message += f"; not predicted: {unexpected}"
    cause = "ignore queries" if not target.folds else "keep folds that binopt could not take out"
    advice = f"see {log}; this build may {cause}, or skip the operator. Do not apply the suggestion until it agrees"
    return Finding("prediction-wrong", message, Span(target.path), advice, target.op.name, target.soc)


def _shortenings(name: str) -> Iterator[str]:
    """`Op_1a_high_precision`, `Op_1a_high`, `Op_1a`, `Op`."""
    while name:
        yield name
        name = name.rpartition("_")[0]
