"""What the kernel's source and the built objects say about a list of columns. Plain data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from ..base.bitset import class_numbers
from ..base.findings import Finding, Span

# Where a type is seen. Compiling can show that a use in the code is harmless, and says nothing about the others.
UseKind = Literal[
    "code",  # in the kernel's own text
    "key",  # by the driver, which keeps only the tiling keys of the column's type
    "driver",  # by the driver, which writes it into the object or its sidecar
    "build",  # in a build file, from where it may reach the kernel unseen
    "setting",  # in a macro that the toolkit's headers may expand
    "unread",  # perhaps, in text that binopt could not read
]


class TypeUse(NamedTuple):
    """A place where the compilation sees the type of one tensor."""

    row: int  # of the table
    span: Span
    how: str  # completes "the kernel ...": "uses DTYPE_X as a type"
    text: str = ""  # the source line
    classes: tuple[int, ...] | None = None  # per column, what this place can tell apart; None: every two types
    kind: UseKind = "unread"


@dataclass(frozen=True)
class KernelView:
    """One kernel, on one SoC, against a list of columns."""

    path: str | None = None  # the entry file; None if it was not found
    expected: bool = False  # the operator has kernel sources, even if this SoC's were not found
    classes: tuple[int, ...] | None = None  # per column: equal numbers compile to the same code; None: unknown
    type_uses: tuple[TypeUse, ...] = ()  # where types are seen, also when `classes` is unknown
    proof: str = ""  # why equal classes are equal, in one sentence for a reviewer
    unknown: str = ""  # why `classes` is None
    unknown_at: Span | None = None
    read: tuple[str, ...] = ()  # the paths of the files that the answer rests on, the entry file first
    trusted: tuple[str, ...] = ()  # what the proof takes on trust; each completes "it is taken on trust that ..."
    entries: tuple[str, ...] = ()  # `path`, and any other file that may be compiled in its place


@dataclass(frozen=True)
class ObjectsView:
    """One operator's built objects, on one SoC, against a list of columns."""

    classes: tuple[int | None, ...] | None = None  # per column; None for one not built as itself, or if none is usable
    sizes: dict[int, int] = field(default_factory=dict)  # bytes on disk, per column built as itself
    verified: bool = False  # the package's kernel sources equal the tree's
    findings: tuple[Finding, ...] = ()  # why objects are stale
    shrunk: bool = False  # columns with the same kernel share one file already; `sizes` are as the build made them


def common_view(views: Sequence[KernelView]) -> KernelView:
    """A query is for every SoC, so two columns are alike only if they are in each view."""
    first = next((view for view in views if view.classes is None), views[0])
    classes = class_numbers(zip(*(view.classes or () for view in views)))
    return replace(
        first,
        classes=first.classes and classes,
        type_uses=tuple(dict.fromkeys(use for view in views for use in view.type_uses)),
        read=tuple(dict.fromkeys(path for view in views for path in view.read)),
        trusted=tuple(dict.fromkeys(item for view in views for item in view.trusted)),
    )
