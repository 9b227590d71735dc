"""Write queries into a file of either kind."""

from __future__ import annotations

from ..base.findings import Span, error
from ..model import Query
from ..read.definitions.load import is_cpp
from ..read.definitions.options import ReadOptions
from ..read.files.text import STANDARD_INPUT, Text


def edit_definition(source: Text, wanted: dict[str, tuple[Query, ...]], options: ReadOptions) -> str:
    if source.path == STANDARD_INPUT:
        advice = "copy the code that `binopt suggest -` prints, or save the input as a file"
        raise error("no-safe-edit", "standard input cannot be edited", Span(source.path), advice)
    if is_cpp(source):
        from .cpp import edit_cpp

        return edit_cpp(source, wanted, options)
    from .opjson import edit_opjson

    return edit_opjson(source, wanted)
