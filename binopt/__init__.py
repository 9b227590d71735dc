"""Check and minimise the kernel binaries of Ascend C operators.

The names in `__all__` are the public API. Every module, and every name with a leading underscore, is private.
"""

from .base.findings import BinoptError, Finding
from .commands.api import (
    Run,
    build,
    check,
    check_paths,
    column_graph,
    explain_error,
    load,
    suggest,
    suggest_paths,
    wrap,
)
from .commands.package.audit import Audit, audit
from .commands.package.shrink import Shrunk, shrink
from .model import Operator, Tensor
from .pipeline.results import CheckedTable, CheckResult, Suggestion

__version__ = "0.2.0"

__all__ = [
    "Audit",
    "BinoptError",
    "CheckResult",
    "CheckedTable",
    "Finding",
    "Operator",
    "Run",
    "Shrunk",
    "Suggestion",
    "Tensor",
    "audit",
    "build",
    "check",
    "check_paths",
    "column_graph",
    "explain_error",
    "load",
    "shrink",
    "suggest",
    "suggest_paths",
    "wrap",
]
