"""Find the kernel objects of a built package that are the same code, and say where its bytes go."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING

from ...base.arguments import text, texts
from ...base.findings import Finding, Span, error
from ...base.wording import hint
from ...model import Column
from .download import Contents, Download, Library, contents, estimate, host_libraries

if TYPE_CHECKING:
    from ...read.package.folders import Folder
    from ...read.package.kernels import BuiltOperator
    from ...read.package.members import Container
    from .crosscheck import Prediction


@dataclass(frozen=True)
class AuditedOperator:
    """One operator's objects for one SoC. An object goes by its file name without `.o`."""

    soc: str | None  # None if the directories above the objects name none
    op: str  # the name of its directory
    directory: str  # within the package
    objects: int
    bytes: int
    groups: tuple[tuple[str, ...], ...]  # every object is in one; those of a group are the same kernel
    bytes_saved: int  # by keeping one object of each group
    tensors: tuple[str, ...]  # inputs, then outputs: the rows of each column in `serves`
    serves: Mapping[str, tuple[Column, ...]]  # per object: the column compiled, then the others that it serves
    prediction: Prediction | None = None  # with `cross_check`
    entry_points: int = 0  # the most tiling keys in one object
    repeated_functions: int = 0  # entry functions with the same code as another in their object; each kernel once
    repeated_bytes: int = 0  # of those

    @property
    def removable(self) -> int:
        return self.objects - len(self.groups)


@dataclass(frozen=True)
class Audit:
    package: str
    operators: tuple[AuditedOperator, ...]  # the most wasted bytes first
    findings: tuple[Finding, ...]
    prediction: Prediction | None = None  # with `cross_check`: the sum over the operators
    _location: str = field(default="", compare=False, repr=False)  # the package's absolute path
    _: KW_ONLY
    download: Download = field(default=Download(0, 0, 0))
    contents: Contents = field(default=Contents(0, 0, 0))
    host_libraries: tuple[Library, ...] = ()

    def __fspath__(self) -> str:
        """So that it can stand for its package, as in `objects=audit`."""
        return self._location


def audit(
    package: str | os.PathLike[str],
    *,
    cross_check: bool = False,
    soc: str | None = None,
    op: str | Iterable[str] | None = None,
) -> Audit:
    """Audit a wheel, a `.run` installer, or a built or installed directory; nothing in it is run.

    `soc` and `op` (one or more types or directory names) narrow the audit. `cross_check` also predicts the duplicates
    from the kernel sources in the package, and compares that with the objects. A damaged object is a finding. Raises
    BinoptError if the package cannot be opened or holds no kernel objects.
    """
    from ...read.package.containers import open_container
    from ...read.package.folders import is_object_or_sidecar
    from ...read.package.indexes import Indexes
    from ...read.package.kernels import kernel_folders, read_operator
    from ...read.package.sources import is_object_or_source

    path, soc, ops = text("package", package), soc and text("soc", soc), () if op is None else texts("op", op)
    predictions: dict[str, Prediction] = {}
    total = None
    with open_container(path, is_object_or_source if cross_check else is_object_or_sidecar) as container:
        indexes = Indexes(container)
        folders = kernel_folders(container, indexes)
        built = [read_operator(container, folder, indexes) for folder in _chosen(folders, soc, ops, path)]
        findings = [*container.findings, *(finding for each in built for finding in each.findings)]
        if cross_check:
            from . import crosscheck

            predictions, contradictions = crosscheck.cross_check(container, [each for each in built if each.objects])
            findings += contradictions
            total = sum(predictions.values(), crosscheck.Prediction())
        return Audit(
            path,
            ranked_operators(container, built, predictions),
            tuple(findings),
            total,
            os.path.abspath(path),
            download=estimate(container, indexes, built),
            contents=contents(container, folders),
            host_libraries=host_libraries(container),
        )


def ranked_operators(
    container: Container, built: Iterable[BuiltOperator], predictions: Mapping[str, Prediction] | None = None
) -> tuple[AuditedOperator, ...]:
    operators = (
        _summary(each, container.relative(each.folder.directory), (predictions or {}).get(each.folder.directory))
        for each in built
        if each.compiled
    )
    return tuple(sorted(operators, key=lambda each: (-each.bytes_saved, each.op, each.soc or "", each.directory)))


def _chosen(folders: list[Folder], soc: str | None, ops: Sequence[str], path: str) -> list[Folder]:
    on_soc = [folder for folder in folders if soc is None or (folder.soc or "").lower() == soc.lower()]
    if soc is not None and not on_soc:
        known = (folder.soc for folder in folders if folder.soc)
        raise error("bad-setting", f"the package has no objects for the SoC {soc!r}", Span(path), hint(soc, known))
    for op in ops:
        if not any(folder.holds(op) for folder in on_soc):
            message = f"the package has no objects of the operator {op!r}" + (f" for {soc}" if soc else "")
            raise error("bad-setting", message, Span(path), hint(op, (folder.op for folder in on_soc)))
    return [folder for folder in on_soc if not ops or any(map(folder.holds, ops))]


def _summary(built: BuiltOperator, directory: str, prediction: Prediction | None) -> AuditedOperator:
    groups = defaultdict(list)
    for each in built.objects:
        groups[each.kernel].append(each)
    serves: dict[str, dict[Column, None]] = defaultdict(dict)
    for each in built.compiled:
        serves[each.name] |= dict.fromkeys(each.sidecar.serves)
    total = sum(each.size for each in built.objects)
    return AuditedOperator(
        soc=built.folder.soc,
        op=built.folder.op,
        directory=directory or ".",
        objects=len(built.objects),
        bytes=total,
        groups=tuple(tuple(each.name for each in group) for group in groups.values()),
        bytes_saved=total - sum(max(each.size for each in group) for group in groups.values()),
        tensors=tuple(param.name for param in built.params),
        serves={name: tuple(columns) for name, columns in serves.items()},
        prediction=prediction,
        entry_points=max((each.sidecar.entry_points for each in built.objects), default=0),
        repeated_functions=built.repeats.functions,
        repeated_bytes=built.repeats.bytes,
    )
