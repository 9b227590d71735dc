"""Which generator a project turns its definitions into compile jobs with."""

from __future__ import annotations

import glob
import os

from ...model import Operator
from ...toolchain.project import Generator
from ..cmake.cann import LIST_GENERATOR
from ..cmake.survey import shared_code_calls
from ..files.cache import SourceTree, remembered
from ..files.layout import ancestry, lists_directory, operator_directory, project_around
from ..files.text import read_bytes

_SCRIPT = "ascendc_bin_param_build.py"
_SCRIPT_FOLDERS = ("cmake/util", "cmake/scripts/util")


def find_generator(tree: SourceTree, op: Operator) -> Generator:
    if op.language != "cpp" or op.span is None:
        return Generator()
    folder = operator_directory(tree, op.span.path)
    root, _, is_library = project_around(tree, folder)
    if shared_code_calls(tree, root, root, LIST_GENERATOR) if is_library else _has_lists(folder):
        return Generator(reads_lists=True)
    outdated = (_outdated_script(tree, each) for each in ancestry(folder, root))
    return Generator(outdated=next(filter(None, outdated), None))


def _has_lists(folder: str) -> bool:
    return bool(glob.glob(os.path.join(glob.escape(lists_directory(folder)), "*", "*_binary.json")))


@remembered
def _outdated_script(tree: SourceTree, root: str) -> str | None:
    paths = (os.path.join(root, *folder.split("/"), _SCRIPT) for folder in _SCRIPT_FOLDERS)
    return next((path for path in paths if os.path.isfile(path) and b"for_bin" not in read_bytes(path)), None)
