"""Find the entry file of an operator's kernel for one SoC."""

from __future__ import annotations

import os
import re

from ...base.findings import Span, error
from ...model import Operator
from ...read.project.discovery import SOURCE_SUFFIXES, searchable, span_of
from ...read.project.layout import is_library, operator_directory, project_root, snake_case
from ...read.project.tree import SourceTree
from .includes import listing
from .options import named_kernels


def has_kernel_sources(tree: SourceTree, op: Operator) -> bool:
    return op.span is not None and os.path.lexists(os.path.join(operator_directory(tree, op.span.path), "op_kernel"))


def entry_files(tree: SourceTree, op: Operator, soc: str | None) -> tuple[str, ...]:
    """The file that is compiled, then any other that may be in its place. Raises BinoptError if one is not there."""
    if op.span is None or not has_kernel_sources(tree, op):
        raise error("kernel-unknown", "there is no op_kernel directory beside the definition", op.span)
    folder = operator_directory(tree, op.span.path)
    if op._language == "json":
        _require_plain_definition(op, os.path.join(folder, "op_host"))
    named = named_kernels(tree, folder, op.name, soc)
    files = [_source(kernel.directory, kernel.file or _usual_name(op, soc)) for kernel in named]
    if not any(kernel.certain for kernel in named):
        usual = _source(os.path.join(folder, "op_kernel"), _usual_name(op, soc))
        variants = [] if named else _variants(tree, usual, folder)
        files += [usual] if os.path.lexists(usual) or not (named or variants) else []
        own_variant = os.path.basename(os.path.dirname(os.path.abspath(op.span.path)))
        files = sorted(files + variants, key=lambda path: os.path.basename(os.path.dirname(path)) != own_variant)
    for path in files:
        if not os.path.lexists(path):
            raise error("kernel-unknown", f"the kernel file {os.path.relpath(path, folder)} is not there", op.span)
    return tuple(dict.fromkeys(files))


def _require_plain_definition(op: Operator, host: str) -> None:
    """An op.json cannot say what a definition beside it may: that another file is compiled, or an output is filled."""
    for name in sorted(name for name in listing(host) if name.lower().endswith(SOURCE_SUFFIXES)):
        data = searchable(path := os.path.join(host, name))
        if op.name.encode() in data and (call := re.search(rb"InitValue|opFile\.value", data)):
            message = (
                f"the definition has {call[0].decode()}, which an op.json cannot say; run binopt on the definition"
            )
            raise error("kernel-unknown", message, span_of(path, call))


def _usual_name(op: Operator, soc: str | None) -> str:
    config = next((config for config in op.configs if config.soc == soc), None)
    name = dict(config.info if config else ()).get("opFile.value", snake_case(op.name))
    if name is None:
        place: Span | None = config.span if config and config.span else op.span
        raise error("kernel-unknown", "opFile.value, which names the kernel file, could not be evaluated", place)
    return name


def _source(directory: str, name: str) -> str:
    return os.path.normpath(os.path.join(directory, name if name.endswith((".cpp", ".asc")) else name + ".cpp"))


def _variants(tree: SourceTree, path: str, folder: str) -> list[str]:
    """Files of the same name in `arch*/`. A project with a build of its own may compile those for some SoCs."""
    if is_library(project_root(tree, folder)):
        return []
    directory, name = os.path.split(path)
    found = (os.path.join(directory, sub, name) for sub in sorted(listing(directory)) if re.fullmatch(r"arch\d+", sub))
    return [variant for variant in found if os.path.lexists(variant)]
