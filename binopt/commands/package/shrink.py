"""Write a built package again with each distinct kernel stored once, and check the result before it is kept."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ...base.arguments import flag, text, texts
from ...base.codes import RULES
from ...base.findings import BinoptError, Finding, Span
from ...base.wording import count
from .audit import GAP_CODES, AuditedOperator, ranked_operators

if TYPE_CHECKING:
    from ...read.package.members import Container


@dataclass(frozen=True)
class Shrunk:
    package: str
    output: str  # the file or directory that was written
    operators: tuple[AuditedOperator, ...]  # of the original, as `audit` gives them
    findings: tuple[Finding, ...]
    bytes_before: int  # of the file; for a directory, of all its files
    bytes_after: int
    replaced: Mapping[str, str]  # each object that was removed, and the one that serves in its place

    @property
    def objects_before(self) -> int:
        return sum(each.objects for each in self.operators)

    @property
    def objects_after(self) -> int:
        return self.objects_before - len(self.replaced)


def shrink(
    package: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    across_socs: bool = False,
    ignore: str | Iterable[str] = (),
) -> Shrunk:
    """Write a wheel, a `.run` installer or a directory to `output`, without the objects that are duplicates.

    For an archive, `output` may be a directory. `across_socs` also stores once what several SoCs have in common.
    The package is not changed, and nothing in it is run. Raises BinoptError, and then nothing is written: also if a
    call finds no binary, unless `ignore` has that finding's code.
    """
    from ...read.package.catalog import shelves
    from ...read.package.containers import open_container
    from ...read.package.folders import is_object_or_sidecar
    from ...read.package.indexes import Indexes
    from ...read.package.kernels import kernel_folders, read_operator
    from ...read.package.lookups import Kernels
    from ...rewrite.package.output import output_path, staged
    from ...rewrite.package.plan import Planner
    from ...rewrite.package.readback import read_back
    from ...rewrite.package.record import is_record
    from ...rewrite.package.write import changes_for, require_rewritable, write_package
    from .gate import run_gate

    flag("across_socs", across_socs)
    path, ignored = text("package", package), texts("ignore", ignore)
    with open_container(path, lambda name: is_object_or_sidecar(name) or is_record(name)) as container:
        target = output_path(path, text("output", output))
        require_rewritable(container)
        indexes = Indexes(container)
        built = [read_operator(container, folder, indexes) for folder in kernel_folders(container, indexes)]
        findings = [finding for each in built for finding in each.findings]
        for finding in findings:
            if RULES[finding.code].stops:
                raise BinoptError(finding)
        original = Kernels(container, [each for operator in built for each in operator.objects])
        planner = Planner(container, indexes, built)
        planner.hold_mentioned(container.files, across_socs)
        moves = planner.moves(across_socs)
        changes = changes_for(container, indexes, moves)
        if built[0].folder.vendor:
            findings += run_gate(container, shelves(original, indexes), lambda *_: True).findings
        _require_intact([finding for finding in findings if finding.code not in ignored], path)
        with staged(target) as scratch:
            write_package(container, changes, scratch)
            bytes_after = read_back(original, indexes, scratch)
        replaced = {container.relative(old) + ".o": container.relative(new) + ".o" for old, new in moves.items()}
        findings += [*planner.findings(), *_notes(container, replaced, target)]
        operators = ranked_operators(container, built)
        kept = tuple(finding for finding in findings if finding.code not in ignored)
        return Shrunk(path, target, operators, kept, container.size, bytes_after, replaced)


def _require_intact(findings: Sequence[Finding], package: str) -> None:
    if gaps := [finding for finding in findings if finding.code in GAP_CODES]:
        more = f", and `binopt audit {shlex.quote(package)}` shows {len(gaps) - 1:,} more" if gaps[1:] else ""
        raise BinoptError(replace(gaps[0], help=f"nothing was written{more}; {gaps[0].help}"))


def _notes(container: Container, replaced: Mapping[str, str], target: str) -> Iterator[Finding]:
    for name in container.files:
        if name.endswith((".run", ".whl")):
            advice = "if it holds kernels, shrink it before it is packed"
            yield Finding("not-shrunk", "a package inside the package is copied as it is", container.span(name), advice)
    if shared := sum(os.path.dirname(old) != os.path.dirname(new) for old, new in replaced.items()):
        message = f"another SoC's directory now holds the code of {count(shared, 'object')}"
        advice = "install and replace the package only as a whole: never delete or overwrite one SoC's directory"
        yield Finding("socs-share-files", message, Span(target), advice)
