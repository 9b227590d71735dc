"""Where an operator's files lie: its own directory, and the root of the project around it."""

from __future__ import annotations

import os
import re
from functools import lru_cache

from ...base import limits
from .cache import SourceTree, remembered

HOST_DIRECTORIES = ("op_host", "ophost")
OPERATOR_PARTS = frozenset({*HOST_DIRECTORIES, "op_kernel"})


@lru_cache(maxsize=4096)
def host_around(folder: str) -> str | None:
    """The `op_host/` that an absolute path is, or lies at most two levels below."""
    for _ in range(3):
        above, name = os.path.split(folder)
        if name.lower() in HOST_DIRECTORIES:
            return folder
        folder = above
    return None


@remembered
def operator_directory(tree: SourceTree, definition: str) -> str:
    """The parent of the `op_host/` or `ophost/` that holds the file; with none, the file's own directory.

    A link that leads into a project is followed, since that project decides how the operator is built and called.
    """
    folder = os.path.dirname(os.path.abspath(definition))
    return _home(tree, os.path.dirname(host) if (host := host_around(folder)) else folder)


def host_directory(folder: str) -> str:
    """Of the operator in `folder`, whether it is there or not."""
    paths = [os.path.join(folder, name) for name in HOST_DIRECTORIES]
    return next(filter(os.path.isdir, paths), paths[0])


def kernel_directory(folder: str) -> str:
    """`op_kernel/`; but beside an `ophost/`, the kernel lies in the operator's directory itself."""
    usual = os.path.join(folder, "op_kernel")
    return folder if not os.path.lexists(usual) and os.path.isdir(os.path.join(folder, "ophost")) else usual


def kernel_home(folder: str) -> str:
    """The operator's directory, for one inside its `op_kernel/`; else `folder`."""
    return (folder + os.sep).rpartition(f"{os.sep}op_kernel{os.sep}")[0] or folder


def ancestry(folder: str, root: str) -> list[str]:
    """The directory and those above it, up to `root`."""
    folders = [folder]
    while len(folders[-1]) > len(root):
        folders.append(os.path.dirname(folders[-1]))
    return folders


@remembered
def real_path(tree: SourceTree, path: str) -> str:
    """`os.path.realpath`, with one look at each directory in a run."""
    above, _, name = path.rpartition(os.sep)
    if not above or name in ("", ".", "..") or above.count(os.sep) > limits.NESTING:
        return os.path.realpath(path)
    path = os.path.join(real_path(tree, above), name)
    return os.path.realpath(path) if os.path.islink(path) else path


@remembered
def _home(tree: SourceTree, folder: str) -> str:
    real = real_path(tree, folder)
    return (
        folder if real == folder or is_library(project_root(tree, folder)) or project_root(tree, real) == real else real
    )


def is_library(root: str) -> bool:
    """Whether the directory has the build scripts of CANN's operator libraries."""
    return os.path.exists(os.path.join(root, "cmake", "gen_ops_info.cmake"))


@remembered
def project_root(tree: SourceTree, folder: str) -> str:
    """The root of the build that the absolute path `folder` belongs to.

    That is the nearest directory with CANN's build scripts or a repository of its own; else the top of the unbroken
    run of directories with a CMakeLists.txt; else `folder` itself.
    """
    top, unbroken, above = folder, True, folder
    while True:
        is_root, has_cmake, starts_build = _signs(tree, above)
        if is_root:
            return above
        if starts_build:
            top, unbroken = (above if unbroken or top == folder else top), False
        unbroken = unbroken and (has_cmake or above == folder)
        if unbroken:
            top = above
        if above == os.path.dirname(above):
            return top
        above = os.path.dirname(above)


@remembered
def _signs(tree: SourceTree, folder: str) -> tuple[bool, bool, bool]:
    """Whether the directory is certainly a root; has a CMakeLists.txt; and has a way to start the build beside it."""
    has_cmake = os.path.isfile(os.path.join(folder, "CMakeLists.txt"))
    starters = (os.path.join(folder, name) for name in ("CMakePresets.json", "build.sh"))
    is_root = is_library(folder) or os.path.exists(os.path.join(folder, ".git"))
    return is_root, has_cmake, has_cmake and any(map(os.path.exists, starters))


@lru_cache(maxsize=256)
def snake_case(op_type: str) -> str:
    """An operator type as CANN spells it in file names: `AddRmsNormV2` is `add_rms_norm_v2`."""
    return re.sub(r"(?<=[^A-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", op_type).lower()
