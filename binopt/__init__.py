"""Check and minimise the kernel binaries of Ascend C operators.

The names in `__all__` are the public API. Every module, and every name with a leading underscore, is private.
"""

from .api import check, load, suggest
from .auditing import Audit, audit
from .findings import BinoptError, Finding
from .model import Operator, Tensor
from .results import CheckedTable, CheckResult, Suggestion

__version__ = "0.1.0"

__all__ = [
    "Audit",
    "BinoptError",
    "CheckResult",
    "CheckedTable",
    "Finding",
    "Operator",
    "Suggestion",
    "Tensor",
    "audit",
    "check",
    "load",
    "suggest",
]
