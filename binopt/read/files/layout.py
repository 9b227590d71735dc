"""Where an operator's files lie: its own folder, and the project around it. No answer depends on where binopt runs."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import NamedTuple

from .cache import SourceTree, remembered, searched
from .folders import entries, listing, real_path
from .text import content

HOST, KERNEL = "op_host", "op_kernel"
HOST_DIRECTORIES = (HOST, "ophost")
OPERATOR_PARTS = frozenset({*HOST_DIRECTORIES, KERNEL})

_BUILD_FILES = frozenset({
    "CMakeLists.txt", "CMakePresets.json", "Makefile", "build.sh", "build.py", "install.sh", "setup.py",
    "pyproject.toml", "binopt.toml", ".gitmodules", ".github",
})  # fmt: skip
_ROOT = re.compile(rb"(?m)(?:(?![ \t]*\[).*\n)*?(?:\xef\xbb\xbf)?[ \t]*root\s*=\s*true\b")  # before the first table


class Project(NamedTuple):
    root: str  # of the build
    top: str  # the outermost folder that may build or call its operators; hazards are searched below it
    is_library: bool  # it has the build scripts of CANN's operator libraries


@remembered
def project_around(tree: SourceTree, folder: str) -> Project:
    """For an absolute path.

    The root is the nearest library or repository; with neither, the outermost folder with a CMakeLists.txt. The top is
    the outermost repository. With none, it is the outermost folder that has a build file or that the user has named,
    or the one that holds the root beside an operator.
    """
    around = _folders_around(tree, folder)
    repositories = [each for each in around if ".git" in entries(tree, each)]
    libraries = [each for each in around if _has_library_scripts(tree, each)]
    with_cmake = [each for each in around if "CMakeLists.txt" in entries(tree, each)]
    root = max((*repositories, *libraries), key=len, default=with_cmake[-1] if with_cmake else folder)
    if root != folder:
        return project_around(tree, root)
    tops = repositories or [each for each in around if _may_be_a_project(tree, each)]
    if not repositories and around[1:] and (is_operator_folder(tree, root) or not with_cmake):
        beside = (around[1], *(os.path.join(around[1], name) for name in listing(tree, around[1]).folders))
        if any(each != root and not OPERATOR_PARTS.isdisjoint(entries(tree, each)) for each in beside):
            tops.append(around[1])
    return Project(root, min((root, *tops), key=len), root in libraries)


def project_of(tree: SourceTree, definition: str) -> Project:
    return project_around(tree, operator_directory(tree, definition))


@searched
def named_folders(tree: SourceTree) -> set[str]:
    """The run fills this in before it asks for a project."""
    return set()


def _may_be_a_project(tree: SourceTree, folder: str) -> bool:
    return folder in named_folders(tree) or not _BUILD_FILES.isdisjoint(entries(tree, folder))


@remembered
def _folders_around(tree: SourceTree, folder: str) -> tuple[str, ...]:
    """The folder itself, then those above it that can be a project's."""
    above = os.path.dirname(folder)
    if above == folder or is_declared_root(tree, folder):
        return (folder,)
    if is_system_or_home_folder(above) and "CMakeLists.txt" not in entries(tree, above):
        return (folder,)
    return (folder, *_folders_around(tree, above))


@remembered
def is_declared_root(tree: SourceTree, folder: str) -> bool:
    """With `root = true` in its binopt.toml, the user says that nothing outside builds or calls the operators."""
    return "binopt.toml" in entries(tree, folder) and _ROOT.match(content(f"{folder}/binopt.toml")) is not None


@remembered
def _has_library_scripts(tree: SourceTree, folder: str) -> bool:
    return "cmake" in entries(tree, folder) and "gen_ops_info.cmake" in entries(tree, os.path.join(folder, "cmake"))


def is_system_or_home_folder(folder: str) -> bool:
    """The top of the file system, the user's home, or a folder for everyone's temporary files."""
    is_sticky = os.path.isdir(folder) and bool(os.stat(folder).st_mode & 0o1000)
    return is_sticky or folder in (os.path.dirname(folder), os.path.expanduser("~"))


def is_operator_folder(tree: SourceTree, folder: str) -> bool:
    return not entries(tree, folder).isdisjoint(HOST_DIRECTORIES)


@remembered
def operator_around(tree: SourceTree, folder: str) -> str | None:
    """The nearest folder with an `op_host/` that an absolute path is, or lies in. The path need not exist."""
    if is_operator_folder(tree, folder):
        return folder
    above = os.path.dirname(folder)
    is_root = above == folder or ".git" in entries(tree, folder) or _has_library_scripts(tree, folder)
    return None if is_root else operator_around(tree, above)


def is_of_another_operator(tree: SourceTree, path: str, home: str) -> bool:
    """Whether a file lies in the folder of an operator that is not at `home`, nor around it."""
    owner = operator_around(tree, os.path.dirname(path))
    return owner is not None and not (home + os.sep).startswith(owner + os.sep)


def host_of(path: str) -> str | None:
    """The `op_host/` that holds a file, at most two levels further down, as an absolute path."""
    return _host_around(os.path.abspath(path).rpartition(os.sep)[0])


@lru_cache(maxsize=4096)
def _host_around(folder: str) -> str | None:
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
    folder = os.path.dirname(host_of(definition) or os.path.abspath(definition))
    real = real_path(tree, folder)
    stays = real == folder or project_around(tree, folder).is_library or project_around(tree, real).root == real
    return folder if stays else real


def host_directory(folder: str) -> str:
    """Of the operator in `folder`, whether it is there or not."""
    paths = [os.path.join(folder, name) for name in HOST_DIRECTORIES]
    return next(filter(os.path.isdir, paths), paths[0])


def kernel_directory(folder: str) -> str:
    """`op_kernel/`; but beside an `ophost/`, the kernel lies in the operator's directory itself."""
    usual = os.path.join(folder, KERNEL)
    return folder if not os.path.lexists(usual) and os.path.isdir(os.path.join(folder, "ophost")) else usual


def lists_directory(folder: str) -> str:
    """Where the operator in `folder` keeps a folder of build lists for each SoC."""
    return os.path.join(folder, HOST, "config")


def split_at_kernels(path: str) -> tuple[str, str]:
    """The operator's folder, and the rest of a path inside its `op_kernel/`; for any other path, two empty strings."""
    home, inside, rest = (path + os.sep).rpartition(f"{os.sep}{KERNEL}{os.sep}")
    return (home, rest) if inside else ("", "")


def kernel_home(folder: str) -> str:
    """The operator's directory, for one inside its `op_kernel/`; else `folder`."""
    return split_at_kernels(folder)[0] or folder


def owners_near(home: str) -> list[str | None]:
    """Whose files may concern the operator at `home`: its own, those of one around it, and (None) those of none."""
    return [*ancestry(home, os.sep), None]


def ancestry(folder: str, root: str) -> list[str]:
    """The directory and those above it, up to `root`."""
    folders = [folder]
    while len(folders[-1]) > len(root):
        folders.append(os.path.dirname(folders[-1]))
    return folders


@lru_cache(maxsize=256)
def snake_case(op_type: str) -> str:
    """An operator type as CANN spells it in file names: `AddRmsNormV2` is `add_rms_norm_v2`."""
    return re.sub(r"(?<=[^A-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", op_type).lower()
