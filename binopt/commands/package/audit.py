"""Check that every call of a built package finds a binary, and say where its bytes go."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ...base.arguments import text, texts
from ...base.findings import Finding, Span, error
from ...base.wording import hint, plain_name
from ...model import Column
from .download import Contents, Download, Library, contents, estimate, host_libraries
from .since import Comparison, Offers, changes_between, loss_findings, offers

if TYPE_CHECKING:
    from ...read.package.folders import Folder
    from ...read.package.indexes import Indexes
    from ...read.package.kernels import BuiltOperator
    from ...read.package.members import Container
    from .crosscheck import Prediction
    from .gate import Gate

GAP_CODES = ("kernel-missing", "column-not-built")  # of the findings about a call with no binary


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
    columns_checked: int = 0  # the declared columns that were followed to their files
    since: Comparison | None = None

    def __fspath__(self) -> str:
        """So that it can stand for its package, as in `objects=audit`."""
        return self._location


def audit(
    package: str | os.PathLike[str],
    *,
    cross_check: bool = False,
    soc: str | None = None,
    op: str | Iterable[str] | None = None,
    since: str | os.PathLike[str] | None = None,
) -> Audit:
    """Audit a wheel, a `.run` installer, or a built or installed directory; nothing in it is run.

    `soc` and `op` (one or more types or directory names) narrow the audit. `cross_check` also predicts the duplicates
    from the kernel sources in the package, and compares that with the objects. `since` is an older package to compare
    with. A call with no binary and a damaged object are findings. Raises BinoptError if a package cannot be opened or
    holds no kernel objects.
    """
    path = text("package", package)
    choice = _Choice(soc and text("soc", soc), () if op is None else texts("op", op))
    predictions: dict[str, Prediction] = {}
    total = comparison = None
    reading_older = nullcontext() if since is None else _reading(text("since", since), choice)
    with reading_older as older, _reading(path, choice, with_sources=cross_check) as read:
        container, built = read.container, read.built
        choice.require([*read.places, *(older.places if older else ())], path)
        findings = [*container.findings, *(finding for each in built for finding in each.findings), *read.gate.findings]
        if cross_check:
            from . import crosscheck

            predictions, contradictions = crosscheck.cross_check(container, [each for each in built if each.objects])
            findings += contradictions
            total = sum(predictions.values(), crosscheck.Prediction())
        if older:
            changes = changes_between(_offers_of(older), _offers_of(read))
            comparison = Comparison(older.container.path, older.container.size, container.size, changes)
            findings += loss_findings(comparison, path)
        return Audit(
            path,
            ranked_operators(container, built, predictions),
            tuple(findings),
            total,
            os.path.abspath(path),
            download=estimate(container, read.indexes, built),
            contents=contents(container, read.folders),
            host_libraries=host_libraries(container),
            columns_checked=read.gate.columns_checked,
            since=comparison,
        )


class _Place(NamedTuple):
    """An operator that a package holds or declares."""

    soc: str | None
    names: tuple[str, ...]  # its directory and its type, as far as it has them


class _Choice(NamedTuple):
    soc: str | None
    ops: Sequence[str]

    def takes(self, place: _Place) -> bool:
        on_soc = self.soc is None or (place.soc or "").lower() == self.soc.lower()
        return on_soc and (not self.ops or not {*map(plain_name, self.ops)}.isdisjoint(map(plain_name, place.names)))

    def require(self, places: Sequence[_Place], path: str) -> None:
        """Raises BinoptError if a name matches nothing."""
        on_soc = list(filter(self._replace(ops=()).takes, places))
        if self.soc is not None and not on_soc:
            advice = hint(self.soc, (place.soc for place in places if place.soc))
            raise error("bad-setting", f"the package has no objects for the SoC {self.soc!r}", Span(path), advice)
        for op in self.ops:
            if not any(map(self._replace(ops=[op]).takes, on_soc)):
                message = f"the package has no objects of the operator {op!r}" + (
                    f" for {self.soc}" if self.soc else ""
                )
                advice = hint(op, (place.names[0] for place in reversed(on_soc)))
                raise error("bad-setting", message, Span(path), advice)


class _Read(NamedTuple):
    container: Container
    indexes: Indexes
    folders: list[Folder]
    places: list[_Place]
    built: list[BuiltOperator]  # the chosen ones
    gate: Gate


@contextmanager
def _reading(path: str, choice: _Choice, with_sources: bool = False) -> Iterator[_Read]:
    from ...read.package.catalog import shelves
    from ...read.package.containers import open_container
    from ...read.package.folders import is_object_or_sidecar
    from ...read.package.indexes import Indexes
    from ...read.package.kernels import kernel_folders, read_operator
    from ...read.package.lookups import Kernels
    from ...read.package.sources import is_object_or_source
    from .gate import run_gate

    with open_container(path, is_object_or_source if with_sources else is_object_or_sidecar) as container:
        indexes = Indexes(container)
        folders = kernel_folders(container, indexes)
        places = [_Place(folder.soc, (folder.op, folder.op_type)) for folder in folders]
        chosen = [folder for folder, place in zip(folders, places) if choice.takes(place)]
        built = [read_operator(container, folder, indexes) for folder in chosen]
        kernels = Kernels(container, [each for operator in built for each in operator.objects])
        catalog = shelves(kernels, indexes) if folders[0].vendor else []  # a build's own output has no indexes yet
        if choice.ops:  # a directory's name stands for the type too
            choice = choice._replace(ops=[*choice.ops, *(folder.op_type for folder in chosen)])
        gate = run_gate(container, catalog, lambda name, soc: choice.takes(_Place(soc, (name,))))
        places += [_Place(each.soc, (each.name,)) for each in gate.operators]
        yield _Read(container, indexes, folders, places, built, gate)


def _offers_of(read: _Read) -> Offers:
    if not read.indexes.files:
        message = "the package has no indexes in kernel/config/, so its calls cannot be compared"
        raise error("bad-setting", message, read.container.span(""), "give the whole package")
    return offers(read.gate.operators, read.built)


def ranked_operators(
    container: Container, built: Iterable[BuiltOperator], predictions: Mapping[str, Prediction] | None = None
) -> tuple[AuditedOperator, ...]:
    operators = (
        _summary(each, container.relative(each.folder.directory), (predictions or {}).get(each.folder.directory))
        for each in built
        if each.compiled
    )
    return tuple(sorted(operators, key=lambda each: (-each.bytes_saved, each.op, each.soc or "", each.directory)))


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
