"""Compile for the NPU with an installed CANN toolkit, and count the result."""

from .driver import run_build
from .results import BuildResult

__all__ = ["BuildResult", "run_build"]
