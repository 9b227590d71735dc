"""What a file is, going by its name."""

from __future__ import annotations

import os
from typing import Literal

# A fragment is a header, a template, or any other text that may get into a source.
Kind = Literal["source", "fragment", "script", "inert"]

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++")  # of the host's C++
HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".hxx", ".inc", ".inl")
COMPILED_SUFFIXES = (*SOURCE_SUFFIXES, ".asc", ".cce", ".c")
CXX_SUFFIXES = (*COMPILED_SUFFIXES, *HEADER_SUFFIXES)
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.xz", ".tar.bz2")

_SCRIPTS = (
    "sh bash py ipynb cmake mk bazel bzl gn build ps1 bat pl patch diff yml yaml toml json xml ini cfg conf env spec"
)
_INERT = (
    "md rst pdf html log xlsx docx lock png jpg jpeg gif svg o a so pyc whl run zip gz xz bz2 tar bin "
    "npy npz pt pth pb om onnx safetensors"
)
_KINDS: dict[str, Kind] = {
    **dict.fromkeys((suffix[1:] for suffix in COMPILED_SUFFIXES), "source"),
    **dict.fromkeys(_SCRIPTS.split(), "script"),
    **dict.fromkeys(_INERT.split(), "inert"),
}


def kind_of(path: str) -> Kind:
    """A configuration counts as a script, and so does a file with no suffix. Prose, data and binaries are inert."""
    name = path[path.rfind(os.sep) + 1 :].lower()
    _, dot, suffix = name.rpartition(".")
    if not dot or name == "cmakelists.txt":
        return "script"
    return _KINDS.get(suffix, "fragment")


def is_source(path: str) -> bool:
    return path.lower().endswith(SOURCE_SUFFIXES)


def is_cmake(path: str) -> bool:
    return path.lower().endswith(("cmakelists.txt", ".cmake"))
