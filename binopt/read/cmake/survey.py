"""Quick searches of CMake text, which tell what need not be evaluated."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from ...base.findings import BinoptError
from ..files.cache import SourceTree, remembered
from ..files.folders import entries, listing, walk
from ..files.kinds import is_cmake
from ..files.layout import OPERATOR_PARTS, ancestry
from . import cann
from .syntax import script_text

_COMMAND = re.compile(r"\n[ \t]*(\w+)[ \t]*\(")
_COMMENT = re.compile(r"#(?<![^\n]#)(?!\[).*")
_OUTWARD = [  # each starts with a plain word, which is far quicker to search for than one of several
    re.compile(pattern)
    for pattern in (
        "parent_scope",
        r"cache(?<=\scache)\s",
        r"env\{",
        r"global(?<!\wglobal)\s",
        "op_host_aclnn",
        "_opdef_",
        r"\]\]",
        r"file\s*\(\s*(?!glob|\s)",
        r"add_subdirectory\s*\(\s*\"?(?:\.\.|/|\$\{(?:cmake|project)_source_dir)",
    )
]
_QUIET = cann.LOCAL | cann.INERT | {"file", "add_subdirectory", "target_sources", cann.OWN_KERNEL}
_SIDE_DIRECTORIES = frozenset({"op_api", "op_graph", "op_kernel_aicpu", "framework"})
_NEVER_ENTERED = re.compile(rf"\..*|docs?|build|build_out|{cann.TEST_DIRECTORY.pattern}")


@remembered
def _text(tree: SourceTree, path: str) -> str:
    """In lower case. A file that cannot be read has a command that nobody knows."""
    if not os.path.lexists(path):
        return ""
    try:
        return _COMMENT.sub("", script_text(tree, path).replace("\r", "\n")).lower()
    except BinoptError:
        return "unreadable()"


def _is_quiet(command: str) -> bool:
    return command in _QUIET or bool(cann.OWN_MODULES.fullmatch(command) or cann.STOCK.fullmatch(command))


def keeps_to_itself(tree: SourceTree, folder: str) -> bool:
    """Whether the directory's CMakeLists.txt has only commands that cannot affect another directory."""
    return _is_local(tree, _text(tree, folder + "/CMakeLists.txt"))


@remembered
def _is_local(tree: SourceTree, text: str) -> bool:
    quiet = all(map(_is_quiet, set(_COMMAND.findall("\n" + text))))
    return quiet and not any(pattern.search(text) for pattern in _OUTWARD)


@remembered
def only_adds_directories(tree: SourceTree, folder: str) -> bool:
    """Whether the directory's CMakeLists.txt says nothing of an operator itself."""
    text = _text(tree, folder + "/CMakeLists.txt")
    return keeps_to_itself(tree, folder) and not re.search(r"_sources\w*\s*\(|install\s*\(", text)


@remembered
def far_reaching(tree: SourceTree, root: str) -> frozenset[str]:
    """The directories that may affect others."""
    return frozenset(folder for folder in _directories(tree, root) if not keeps_to_itself(tree, folder))


def side_directories(tree: SourceTree, folder: str) -> Iterator[str]:
    """An operator's directories for other things than its kernel, which yet may set up the kernel or its calls."""
    for name in sorted(_SIDE_DIRECTORIES & entries(tree, folder)):
        text = _text(tree, f"{folder}/{name}/CMakeLists.txt")
        if any(word in text for word in (*cann.KERNEL_COMMANDS, "op_host_aclnn", "aclnntype", "include(", "include (")):
            yield f"{folder}/{name}"


def _directories(tree: SourceTree, folder: str) -> Iterator[str]:
    """Those that a build of kernels may enter."""
    found = listing(tree, folder)
    for name in found.folders:
        if name not in found.links and name not in _SIDE_DIRECTORIES and not _NEVER_ENTERED.fullmatch(name):
            yield f"{folder}/{name}"
            if name not in OPERATOR_PARTS:
                yield from _directories(tree, f"{folder}/{name}")


def calls_command(tree: SourceTree, folder: str, command: str) -> bool:
    """Whether the directory's CMakeLists.txt has a call of the command, under any condition."""
    return _calls(tree, folder + "/CMakeLists.txt", command)


@remembered
def shared_code_calls(tree: SourceTree, folder: str, root: str, command: str) -> bool:
    """Whether a CMakeLists.txt from `folder` up has a call, or a CMake file beside one or in a `cmake/` there."""
    beside = (f"{folder}/{name}" for name in listing(tree, folder).files)
    paths = [path for path in (*beside, *walk(tree, f"{folder}/cmake", [])) if is_cmake(path)]
    above = ancestry(folder, root)[1:2]
    return any(_calls(tree, path, command) for path in paths) or any(
        shared_code_calls(tree, each, root, command) for each in above
    )


def _calls(tree: SourceTree, path: str, command: str) -> bool:
    text = _text(tree, path)
    return command in text and re.search(rf"(?m)^[ \t]*_*{command}[ \t]*\(", text) is not None
