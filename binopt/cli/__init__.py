"""The command line: arguments, reports and exit status."""

from .app import main

__all__ = ["main"]
