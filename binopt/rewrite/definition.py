"""Write queries into a file of either kind."""

from __future__ import annotations

from ..model import Query
from ..read.files import is_cpp
from ..read.options import ReadOptions
from ..read.text import Text


def edit_definition(source: Text, wanted: dict[str, tuple[Query, ...]], options: ReadOptions) -> str:
    if is_cpp(source):
        from .cpp import edit_cpp

        return edit_cpp(source, wanted, options.include_paths)
    from .opjson import edit_opjson

    return edit_opjson(source, wanted)
