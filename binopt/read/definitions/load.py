"""Read one named file, whichever kind it is."""

from __future__ import annotations

from ...base.findings import Finding, Span
from ...model import Loaded
from ..files.kinds import HEADER_SUFFIXES, SOURCE_SUFFIXES
from ..files.text import Text
from .options import ReadOptions


def is_cpp(source: Text) -> bool:
    """By the file's ending; with an unusual one, by how it starts."""
    name = source.path.lower()
    if name.endswith((*SOURCE_SUFFIXES, *HEADER_SUFFIXES, ".json")):
        return not name.endswith(".json")
    return not source.text.lstrip().startswith(("[", "{"))


def read_operators(source: Text, options: ReadOptions) -> Loaded:
    """Never raises. A file with nothing in it gives a `not-an-operator` finding."""
    if is_cpp(source):
        from .cpp import read_cpp

        loaded = read_cpp(source, options)
    else:
        from .opjson import read_opjson

        loaded = read_opjson(source)
    if loaded.operators or loaded.findings:
        return loaded
    message = "the file defines no operator" if source.text.strip() else "the file is empty"
    advice = "give an op.json, a C++ file with an OpDef class or its builder calls, or a directory"
    return Loaded((), (Finding("not-an-operator", message, Span(source.path, 1), advice),))
