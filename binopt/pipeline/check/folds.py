"""Folds in words: the name that a record keeps, and the start of a finding's message."""

from __future__ import annotations

from collections.abc import Sequence

from ...model import Column, Param, cell, label


def column_name(params: Sequence[Param], own: Column, binary: Column | None = None) -> str:
    """'x=int16 as int32, index=int64'. It has no number in it, so it stays the same when columns are reordered."""
    words = []
    for row in range(len(params)):
        ours, theirs = cell(own, row), cell(binary or own, row)
        if ours != theirs:
            words.append(f"{label(params, row)}={ours} as {theirs}")
        elif own.types[row]:
            words.append(f"{label(params, row)}={ours}")
    return ", ".join(words)
