"""Hold the objects that a build made against the jobs that were predicted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...base.findings import Finding, Span
from ...base.wording import count, series
from ...model import Column, spell, varying_rows
from ..audit import AuditedOperator
from .jobs import Job
from .plan import Target


@dataclass(frozen=True)
class Built:
    """What came out for one operator on one SoC."""

    package: str
    objects: tuple[str, ...]  # one job may make several: a relocatable twin, or one for each implementation mode
    bytes: int
    duplicates: int  # objects that are the same code as another
    missing: tuple[Job, ...]
    unexpected: tuple[tuple[str, Column | None], ...]  # each with the column that it is compiled as, if it says


def compare(target: Target, package: str, audited: Iterable[AuditedOperator]) -> Built:
    """An object answers a job by its name; failing that, by its columns, as another toolkit may name it otherwise."""
    jobs = {job.name: job for job in target.jobs}

    def job_of(name: str) -> str | None:
        return next((stem for stem in _shortenings(name) if stem in jobs), None)

    objects: dict[str, Sequence[Column]] = {}
    size = duplicates = 0
    for folder in audited:
        own = {
            name: folder.serves[name] for name in folder.serves if job_of(name) or name.startswith(f"{target.op.name}_")
        }
        if own and (folder.soc or "").lower() == target.soc.lower():
            objects |= own
            size += folder.bytes
            duplicates += sum(max(0, len(own.keys() & group) - 1) for group in folder.groups)

    answered = set(map(job_of, objects))
    missing = [job for job in target.jobs if job.name not in answered]
    unexpected = []
    for name, serves in objects.items():
        if job_of(name) or (name.endswith("_relocatable") and name.removesuffix("_relocatable") in objects):
            continue
        alike = (
            job for job in missing if serves and serves[0] == job.column and {*serves} == {job.column, *job.serves}
        )
        if job := next(alike, None):
            missing.remove(job)
        else:
            unexpected.append((name, serves[0] if serves else None))
    return Built(package, tuple(objects), size, duplicates, tuple(missing), tuple(unexpected))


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
    message += f"; not built as predicted: {missing}" * bool(missing) + f"; not predicted: {unexpected}" * bool(
        unexpected
    )
    advice = (
        f"see {log}; this build may ignore queries, or skip the operator. Do not apply the suggestion until it agrees"
    )
    return Finding("prediction-wrong", message, Span(target.path), advice, target.op.name, target.soc)


def _shortenings(name: str) -> Iterator[str]:
    """`Op_1a_high_precision`, `Op_1a_high`, `Op_1a`, `Op`."""
    while name:
        yield name
        name = name.rpartition("_")[0]
