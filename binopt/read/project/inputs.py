"""The build files behind an operator."""

from __future__ import annotations

import os
from collections.abc import Sequence

from .cmake import operator_build
from .launchers import find_launchers
from .layout import operator_directory, project_root
from .opconfig import CONFIG, MODES
from .tree import SourceTree


def build_files(tree: SourceTree, definition: str) -> tuple[str, ...]:
    """The absolute paths of the files that decide how the operator is built."""
    build = operator_build(tree, operator_directory(tree, definition))
    others = (os.path.join(build.root, name) for name in (CONFIG, MODES, ".gitmodules"))
    return (*build.files, *filter(os.path.isfile, others))


def prepare(tree: SourceTree, definitions: Sequence[str]) -> None:
    """Do the work that the operators of a project share, so that worker processes inherit it."""
    folders = (operator_directory(tree, path) for path in definitions)
    for root, folder in {project_root(tree, folder): folder for folder in folders}.items():
        operator_build(tree, folder)
        find_launchers(tree, root)
