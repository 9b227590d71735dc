"""Work that is done once for a project, before its operators are shared out."""

from __future__ import annotations

from collections.abc import Sequence

from .cmake import operator_build
from .launchers import find_launchers
from .layout import operator_directory, project_root
from .tree import SourceTree


def prepare(tree: SourceTree, definitions: Sequence[str]) -> None:
    """Do the work that the operators of a project share, so that worker processes inherit it."""
    folders = (operator_directory(tree, path) for path in definitions)
    for root, folder in {project_root(tree, folder): folder for folder in folders}.items():
        operator_build(tree, folder)
        find_launchers(tree, root)
