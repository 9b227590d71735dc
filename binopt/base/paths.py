"""Paths: as they are shown to the user, and how they nest."""

from __future__ import annotations

import os

from .findings import Span


def shown(path: str) -> str:
    """Relative to the working directory if the path lies below it."""
    return path.removeprefix(os.getcwd().rstrip(os.sep) + os.sep) if os.path.isabs(path) else path


def where(span: Span) -> str:
    return str(Span(shown(span.path), *span[1:]))


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. Links are not followed."""
    return (os.path.abspath(path) + os.sep).startswith(os.path.abspath(folder).rstrip(os.sep) + os.sep)
