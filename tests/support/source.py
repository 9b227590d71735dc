"""Small kernels on disk, and the folds that source evidence finds in them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from binopt.base.findings import Span
from binopt.evidence.source import view_kernel
from binopt.evidence.views import KernelView
from binopt.model import Column, Operator, Param, SocConfig

TOOLKIT = '#include "kernel_operator.h"\n'
TYPES = ("float16", "bfloat16", "int16", "float32", "int32")
X = (Param("x", "input", "required"),)

ALL_ONE = (0, 0, 0, 0, 0)
BY_WIDTH = (0, 0, 0, 1, 1)
ALL_APART = (0, 1, 2, 3, 4)


def write(root: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def columns_of(rows: Iterable[Sequence[str | None] | str]) -> list[Column]:
    types = [(row,) if isinstance(row, str) else tuple(row) for row in rows]
    return [Column(row, tuple(name and "ND" for name in row)) for row in types]


def operator_in(folder: Path, name: str = "Pick", configs: Sequence[SocConfig] = ()) -> Operator:
    return Operator(name, configs=configs, span=Span(str(folder / "op_host" / "pick_def.cpp"), 1))


def view_of(
    root: Path,
    text: str | bytes,
    types: Iterable[Sequence[str | None] | str] = TYPES,
    params: Sequence[Param] = X,
    files: Mapping[str, str | bytes] | None = None,
) -> KernelView:
    """The view of the operator `Pick`, whose directory is `root`. `files` are named from there."""
    write(root, {"op_kernel/pick.cpp": text, **(files or {})})
    return view_kernel(operator_in(root), "ascend910b", params, columns_of(types))


def unexplained(view: KernelView, columns: Sequence[Column]) -> list[tuple[int, int]]:
    """Pairs of equal formats in different classes that no use of a type separates on a row where they differ."""
    classes = view.classes or ()
    return [
        (a, b)
        for a in range(len(classes))
        for b in range(a)
        if classes[a] != classes[b]
        and columns[a].formats == columns[b].formats
        and not any(
            columns[a].types[type_use.row] != columns[b].types[type_use.row]
            and (type_use.classes is None or type_use.classes[a] != type_use.classes[b])
            for type_use in view.type_uses
        )
    ]
