"""The operators that CANN's libraries leave out of an ordinary build."""

from __future__ import annotations

import os
import re

from ...base.paths import is_within
from ...model import Operator
from ..files.cache import SourceTree, remembered
from ..files.layout import project_of
from ..files.text import content

_OFF_BY_DEFAULT = re.compile(rb"option\s*\(\s*ENABLE_EXPERIMENTAL\b[^()]*\bOFF\s*\)")


def is_experimental(tree: SourceTree, op: Operator) -> bool:
    if op.span is None or "experimental" not in (path := os.path.abspath(op.span.path)):
        return False
    root = project_of(tree, path).root
    return is_within(path, os.path.join(root, "experimental")) and _has_the_option(tree, root)


@remembered
def _has_the_option(tree: SourceTree, root: str) -> bool:
    return _OFF_BY_DEFAULT.search(content(os.path.join(root, "CMakeLists.txt"))) is not None
