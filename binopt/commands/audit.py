"""Find the kernel objects of a built package that are the same code, and the bytes that they cost."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..base.findings import Finding, Span, error
from ..base.wording import hint
from ..model import Column

if TYPE_CHECKING:
    from ..read.package.folders import Folder
    from ..read.package.kernels import BuiltOperator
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
    serves: Mapping[str, tuple[Column, ...]]  # per object: the column compiled, then those that its queries add
    prediction: Prediction | None = None  # with `cross_check`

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


def audit(
    package: str | os.PathLike[str], *, cross_check: bool = False, soc: str | None = None, op: str | None = None
) -> Audit:
    """Audit a wheel, a `.run` installer, or a built or installed directory; nothing in it is run.

    `soc` and `op` (a type or a directory name) narrow the audit. `cross_check` also predicts the duplicates from the
    kernel sources in the package, and holds that against the objects. A damaged object is a finding. Raises
    BinoptError if the package cannot be opened or holds no kernel objects.
    """
    from ..read.package.containers import open_container
    from ..read.package.folders import is_object_or_sidecar
    from ..read.package.kernels import kernel_folders, read_operator
    from ..read.package.sources import is_object_or_source
    from .options import text

    path, soc, op = text("package", package), soc and text("soc", soc), op and text("op", op)
    predictions: dict[str, Prediction] = {}
    total = None
    with open_container(path, is_object_or_source if cross_check else is_object_or_sidecar) as container:
        built = [read_operator(container, folder) for folder in _chosen(kernel_folders(container), soc, op, path)]
        findings = [*container.findings, *(finding for each in built for finding in each.findings)]
        built = [each for each in built if each.objects]
        if cross_check:
            from . import crosscheck

            predictions, contradictions = crosscheck.cross_check(container, built)
            findings += contradictions
            total = sum(predictions.values(), crosscheck.Prediction())
    operators = [
        _summary(each, container.relative(each.folder.directory), predictions.get(each.folder.directory))
        for each in built
    ]
    operators.sort(key=lambda each: (-each.bytes_saved, each.op, each.soc or "", each.directory))
    return Audit(path, tuple(operators), tuple(findings), total, os.path.abspath(path))


def _chosen(folders: list[Folder], soc: str | None, op: str | None, path: str) -> list[Folder]:
    on_soc = [folder for folder in folders if soc is None or (folder.soc or "").lower() == soc.lower()]
    if soc is not None and not on_soc:
        known = (folder.soc for folder in folders if folder.soc)
        raise error("bad-setting", f"the package has no objects for the SoC {soc!r}", Span(path), hint(soc, known))
    chosen = [folder for folder in on_soc if op is None or folder.holds(op)]
    if op is not None and not chosen:
        message = f"the package has no objects of the operator {op!r}" + (f" for {soc}" if soc else "")
        raise error("bad-setting", message, Span(path), hint(op, (folder.op for folder in on_soc)))
    return chosen


def _summary(built: BuiltOperator, directory: str, prediction: Prediction | None) -> AuditedOperator:
    groups = defaultdict(list)
    for each in built.objects:
        groups[each.kernel].append(each)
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
        serves={each.name: each.sidecar.serves for each in built.objects},
        prediction=prediction,
    )
