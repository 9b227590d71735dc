"""Compile for the NPU with an installed CANN toolkit, and count the result."""

from .driver import BuildResult, build

__all__ = ["BuildResult", "build"]
